"""The configuration file, and the stored profiles."""

import json
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.cli.emulate import emulate
from teled.daemon.cli.emulate.options import FILE_TYPES, parse_file
from teled.emulator.live.emulator import Emulator, EmulatorError
from tests.emulator.live import Client, converse, emulating, exchange, request

CONFIGURATION = """\
version = 1
dir = "ptys"
State-Dir = "state"
fast = true
baud = 300
mode = 666
personality = "no-echo"

[modems.7]
model = "USR"
delay = 0

[modems.8]
baud = 1200

[book]
"""


def test_a_file_with_a_long_phone_book_and_flags_on_top(folder, host):
    book = "".join(f'"555-{n:04}" = "telnet://localhost:1"\n' for n in range(5000))
    (folder / "emulator.toml").write_text(CONFIGURATION + book)
    entry = "555-4999={}:{}".format(*host.getsockname())
    with emulating("--config", folder / "emulator.toml", "--baud", "9600", "--book", entry):
        [reply] = converse(folder / "ptys", request("modem.list"))
        assert [modem["model"] for modem in reply["result"]] == ["usr", "plain"]
        assert (folder / "ptys" / "7").stat().st_mode & 0o777 == 0o666
        with Client(folder / "ptys" / "7") as a:
            a.command(b"AT&W")
            assert b"CONNECT 9600" in a.command(b"ATDT5554999", b"CONNECT")
    assert [path.name for path in (folder / "state").iterdir()] == ["7.json"]


def test_every_flag_has_a_key():
    flags = {parameter.name for parameter in emulate.params} - {"config", "show_model"}
    assert flags == FILE_TYPES.keys()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_accents_survive(encoding):
    assert parse_file('busy_text = "Occupé"'.encode(encoding)) == {"busy_text": "Occupé"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_files_as_editors_save_them(encoding, end):
    saved = CONFIGURATION.replace("\n", end).encode(encoding)
    assert parse_file(saved) == parse_file(CONFIGURATION.encode())


@pytest.mark.parametrize(
    ("text", "words"),
    {
        "version = 2\nnew = 1": "reads version 1, not 2",
        "bauds = 300": "no option 'bauds'",
        "baud = true": "baud must be a whole number",
        "fast = true\nFAST = true": "fast is given twice",
        "personality = [1]": "must be a name or a list of names",
        "[modems]\n1 = 2": "modem 1 must be a table",
        "[modems.1]\nmode = 1": "modem 1 has no option 'mode'",
        "[book]\n555.1234 = 'localhost:1'": "each in quotes: see '555'",
        "dir = /tmp": "not TOML",
        "#" * 600_000: "over 512 KiB",
    }.items(),
    ids=range(10),
)
def test_a_mistake_names_the_file(folder, text, words):
    (folder / "bad.toml").write_text(text)
    result = CliRunner().invoke(emulate, ["--config", str(folder / "bad.toml")])
    assert (result.exit_code, result.output.count("\n")) == (2, 1)
    assert f"{folder}/bad.toml: " in result.output
    assert words in result.output


@given(st.sampled_from(list(FILE_TYPES)), st.sampled_from(["1", "''", "[[]]", "{1={}}", "nan"]))
def test_any_value_is_read_or_refused_by_its_key(key, value):
    try:
        outcome = list(parse_file(f"{key} = {value}".encode()))
    except ValueError as error:
        outcome = str(error)
    assert key in outcome


def commands(folder, *lines):
    with (
        Emulator(exchange(), state_dir=folder) as emulator,
        Client(emulator.modems["5550001"].path) as a,
    ):
        return b"".join(map(a.command, lines))


def test_what_is_stored_outlasts_the_emulator(folder):
    commands(folder, b"ATS7=99&W", b"AT&Z1=5559000", b"ATS7=1")
    said = commands(folder, b"ATS7?", b"AT&V")
    assert b"\n099\r" in said
    assert b"5559000" in said
    stored = folder / "5550001.json"
    assert (json.loads(stored.read_text())["version"], stored.stat().st_mode & 0o777) == (1, 0o600)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"version": 2}', '{"version": 1}', "[" * 9999], ids=range(5)
)
def test_a_damaged_file_is_named_and_kept(folder, text):
    (folder / "5550001.json").write_text(text)
    with pytest.raises(EmulatorError, match=r"cannot load .*5550001\.json"):
        commands(folder)
    assert (folder / "5550001.json").read_text() == text


def test_a_folder_that_vanishes_does_not_stop_the_modem(folder, caplog):
    with Emulator(exchange(), state_dir=folder / "state") as emulator:
        shutil.rmtree(folder / "state")
        with Client(emulator.modems["5550001"].path) as a:
            a.command(b"AT&W")
    assert "cannot save" in caplog.text
