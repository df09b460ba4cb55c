"""docs/emulator.md agrees with the code, and its examples run."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from teled.emulator.faults import Faults
from teled.emulator.live.methods import METHODS
from tests.emulator.live import emulating

PAGE = (Path(__file__).parents[3] / "docs" / "emulator.md").read_text()


def table(heading):
    """Each name in a table's first column, with its second column."""
    rows = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE)[1]
    cells = (row.split("|") for row in rows.splitlines())
    return {name: row[2].strip() for row in cells for name in re.findall("`(.+?)`", row[1])}


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_tables_name_all_that_there_is():
    assert table("Method").keys() == METHODS.keys()
    assert table("Fault").keys() == {fault.name for fault in fields(Faults)}


def test_the_pytest_example_passes_in_another_project(folder):
    (folder / "test_example.py").write_text(examples("python")[0])
    command = sys.executable, "-m", "pytest", "-p", "no:hypothesispytest"  # it is slow to load
    done = subprocess.run(command, cwd=folder, capture_output=True)
    assert b"1 passed" in done.stdout, done.stdout.decode()


def test_the_python_example(capsys):
    exec(examples("python")[1], {})
    assert "'rfc2217': 'rfc2217://127.0.0.1:" in capsys.readouterr().out


@pytest.mark.parametrize("example", examples("sh"), ids=range(len(examples("sh"))))
def test_the_shell_examples(program, folder, example):
    example = example.replace("/tmp/modems", str(folder))
    if "--run" in example:
        program("socat")
        path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        assert b'"ber": 0.001' in subprocess.check_output(example, shell=True, env=path)
    else:
        with emulating(*shlex.split(example)[2:]):
            assert (folder / "5550002").is_char_device()


def test_the_plugin_is_light():
    check = "import sys, teled.emulator.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert not {"trio", "teled.emulator.modem"} & set(loaded)


def test_a_mistaken_mark_is_named(folder):
    marks = ("300", "bauds=300", "personality=['chatty', 'picky']")
    tests = (f"@mark.modems({m})\ndef test_{n}(modem_pair): pass\n" for n, m in enumerate(marks))
    (folder / "test_marks.py").write_text("from pytest import mark\n" + "".join(tests))
    command = sys.executable, "-m", "pytest", "-p", "no:hypothesispytest"
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    assert "takes keywords" in said
    assert "no option 'bauds': choose from baud, " in said
    assert "1 passed, 2 errors" in said


def test_a_modem_says_when_its_emulator_has_stopped():
    names = {}
    exec(examples("python")[1], names)
    with pytest.raises(RuntimeError, match="emulator of modem 5550001 has stopped"):
        names["emulator"].modems["5550001"].state()
