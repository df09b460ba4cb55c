"""What holds for the docs and the help as a whole. A page's examples are tested with its code."""

import re
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from teled.daemon.cli.main import COMMANDS, main
from teled.daemon.line.modem import ModemSettings
from teled.daemon.service.config import Config, load

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SERVICE = (ROOT / "docs" / "service.md").read_text()
MODEMS = (ROOT / "docs" / "modems.md").read_text()


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=" ".join)
def test_every_help_has_an_example(command):
    result = CliRunner().invoke(main, [*command, "--help"])
    assert result.exit_code == 0
    assert " ".join(["teled", *command]) in result.output.partition("Example")[2]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def test_every_setting_is_a_flag_and_is_documented():
    flags = {option.name for option in main.params if isinstance(option, click.Option)}
    assert set(Config.__struct_fields__) - flags == {"modem"}
    for kind, page in ((Config, SERVICE), (ModemSettings, MODEMS)):
        for key in kind.__struct_fields__:
            assert re.search(rf"^\|[^|]*`\[?{key}\]?`", page, re.M), key


def test_the_configurations_in_the_docs_load(folder):
    examples = re.findall(r"```toml\n(.*?)```", SERVICE + MODEMS, re.S)
    assert examples
    for text in examples:
        (folder / "teled.toml").write_text(text)
        assert load(folder / "teled.toml", {}) != Config()
