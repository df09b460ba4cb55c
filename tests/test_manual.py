"""What holds for the docs and the help as a whole. A page's examples are tested with its code."""

import re
import runpy
from pathlib import Path

import click
import msgspec
import pytest
from click.testing import CliRunner

from teled.daemon.cli.main import COMMANDS, main
from teled.daemon.line.modem import ModemSettings
from teled.daemon.service.config import Config, LineConfig, load
from teled.daemon.table.facts import Fact, Opening, Terms
from teled.daemon.table.state import check_after

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SERVICE = (ROOT / "docs" / "service.md").read_text()
MODEMS = (ROOT / "docs" / "modems.md").read_text()


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=" ".join)
def test_every_help_has_an_example(command):
    result = CliRunner().invoke(main, [*command, "--help"])
    assert result.exit_code == 0
    assert " ".join(["teled", *command]) in result.output.partition("Example")[2]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_tables_are_up_to_date():
    reference = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    pages = [page.read_text() for page in PAGES]
    assert [reference["up_to_date"](page) for page in pages] == pages, "run scripts/reference.py"
    assert all(f"<!-- {name} -->" in "".join(pages) for name in reference["TABLES"])


def test_only_the_changelog_speaks_of_earlier_releases():
    assert not [page.name for page in PAGES if re.search(r"\b0\.[12]\.0\b", page.read_text())]


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def test_every_setting_is_a_flag_and_is_documented():
    flags = {option.name for option in main.params if isinstance(option, click.Option)}
    assert {*Config.__struct_fields__, *LineConfig.__struct_fields__} - flags == {"modem", "line"}
    for kind, page in ((Config, SERVICE), (LineConfig, SERVICE), (ModemSettings, MODEMS)):
        for key in set(kind.__struct_fields__) - {"line"}:
            assert re.search(rf"^\|[^|]*`\[?{key}\]?`", page, re.M), key


def test_the_configurations_in_the_docs_load(folder):
    examples = re.findall(r"```toml\n(.*?)```", SERVICE + MODEMS, re.S)
    assert examples
    for text in examples:
        (folder / "teled.toml").write_text(text)
        assert load(folder / "teled.toml", {"port": "x"}) != load(None, {"port": "x"})


def test_the_check_of_the_example_game_is_the_codes():
    page = (ROOT / "docs" / "wire.md").read_text()
    first, fact, check = re.search(
        r"```json\n(.*)\n(.*)\n```\n\nThose two give `(.*?)`", page
    ).groups()
    game, terms = msgspec.json.decode(first, type=tuple[str, Terms])
    facts = [msgspec.json.decode(fact, type=Fact)]
    assert check_after(Opening(game, terms, (), ""), facts)[:4] == bytes.fromhex(check)
