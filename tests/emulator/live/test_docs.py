"""The emulator's pages agree with the code, and their examples run."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from click.testing import CliRunner

from teled.daemon.cli.emulate import emulate
from teled.emulator.faults import Faults
from teled.emulator.live.methods import METHODS
from teled.emulator.pytest_plugin import OPTIONS
from tests.emulator.live import emulating

DOCS = Path(__file__).parents[3] / "docs"
PAGE, VINTAGE = ((DOCS / name).read_text() for name in ("emulator.md", "vintage.md"))


def table(heading):
    """Each name in a table's first column, with its second column."""
    rows = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE)[1]
    cells = (row.split("|") for row in rows.splitlines())
    return {name: row[2].strip() for row in cells for name in re.findall("`(.+?)`", row[1])}


def examples(language, page=PAGE):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_tables_name_all_that_there_is():
    assert table("Method").keys() == METHODS.keys()
    assert all(f"`{fault.name}`" in PAGE for fault in fields(Faults))
    assert all(f"`{option}`" in PAGE for option in OPTIONS)


def test_the_pytest_examples_pass_in_another_project(folder):
    (folder / "test_example.py").write_text("".join(examples("python")[:2]))
    command = sys.executable, "-m", "pytest", "-p", "no:hypothesispytest"  # it is slow to load
    done = subprocess.run(command, cwd=folder, capture_output=True)
    assert b"2 passed" in done.stdout, done.stdout.decode()


def test_the_python_example(capsys):
    exec(examples("python")[2], {})
    assert "'rfc2217': 'rfc2217://127.0.0.1:" in capsys.readouterr().out


@pytest.mark.parametrize("example", examples("sh"), ids=range(len(examples("sh"))))
def test_the_shell_examples(program, folder, example):
    example = example.replace("/tmp/modems", str(folder))
    if "--run" in example:
        program("socat")
        path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        assert b'"ber":0.001' in subprocess.check_output(example, shell=True, env=path)
    else:
        with emulating(*shlex.split(example)[2:]):
            assert (folder / "5550002").is_char_device()


def test_every_flag_explains_itself():
    assert all(option.help for option in emulate.params if option.opts[0].startswith("--"))


def test_the_recipes_and_the_configuration_are_accepted(folder, monkeypatch):
    """They name other programs and fixed ports, so each stops short of starting."""
    monkeypatch.setattr("teled.daemon.cli.emulate.run.serve", lambda *_: 0)
    page = VINTAGE.replace("/dev/tty", f"{folder}/tty")
    (folder / "emulator.toml").write_text(examples("toml", page)[0])
    recipes = [shlex.split(recipe)[2:] for recipe in examples("sh", page)]
    for arguments in (*recipes, ["--config", str(folder / "emulator.toml")]):
        result = CliRunner().invoke(emulate, arguments)
        assert result.exit_code == 0, result.output


def test_the_service_s_unit_is_valid(program, folder):
    unit = folder / "teled-emulator.service"
    unit.write_text(examples("ini", VINTAGE)[0].replace("/usr/local/bin/teled", sys.executable))
    done = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True)
    assert (done.returncode, unit.name.encode() in done.stderr) == (0, False), done.stderr


def test_the_plugin_is_light():
    check = "import sys, teled.emulator.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert not {"trio", "teled.emulator.modem"} & set(loaded)


def test_a_modem_says_when_its_emulator_has_stopped():
    names = {}
    exec(examples("python")[2], names)
    with pytest.raises(RuntimeError, match="emulator of modem 5550001 has stopped"):
        names["emulator"].modems["5550001"].state()
