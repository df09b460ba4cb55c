"""Model files: copying one, laying one over another, and what is said of a bad one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teled.emulator.exchange import Exchange
from teled.emulator.models import MODEL_NAMES, model_text
from teled.emulator.models.conditions import Condition
from teled.emulator.models.file import FILE_BYTES, parse_model
from tests.emulator.virtual import ERROR, OK, ask

REPORT = r"""
version = 1
base = "conexant"

[replies]
"i 3" = "\r\nDesk \u00a9 1999\r\n\r\nOK\r\n"
"&K0" = "\r\nERROR\r\n"
"+VCID=?" = ""
E0 = "\r\nOK\r\n\r\nOK\r\n"

[registers]
s07 = 90
S6 = 1
S12 = false
"""


def modem_of(text):
    return Exchange().add("1", model=parse_model(text.encode()))


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_a_copy_of_a_model_answers_as_the_model(name, tmp_path):
    (tmp_path / "mine.toml").write_text(model_text(name))
    exchange = Exchange(model=tmp_path / "mine.toml")
    copy, original = exchange.add("1"), exchange.add("2", model=name.upper())
    assert (copy.model.name, original.model.name) == ("mine", name)
    for line in ("ATI3", "ATS0?", "AT&K3", "ATV0"):
        assert ask(copy, line) == ask(original, line)


def test_keys_are_read_in_any_letter_case():
    modem = modem_of('Version = 1\nBase = "USR"\n[Results]\nOK = "FINE"')
    assert ask(modem, "AT").split() == [b"FINE"]
    assert modem_of("version = 1\n[registers]\nS7 = { Factory = 5 }").profile.registers[7] == 5


def test_listed_replies_are_given_byte_for_byte():
    modem = modem_of(REPORT)
    assert ask(modem, "at I3") == b"\r\nDesk \xa9 1999\r\n" + OK
    assert ask(modem, "AT+VCID=?") == b""
    assert ask(modem, "ATI0") == b"\r\n56000\r\n" + OK
    assert (ask(modem, "AT&K0"), modem.profile.settings["&K"]) == (ERROR, 3)
    assert (ask(modem, "ATE0"), modem.profile.settings["E"]) == (OK + OK, 0)
    ask(modem, "ATV0")
    assert ask(modem, "ATI3") == b"Desk \xa9 1999\r\n0\r"


def test_registers_take_new_factory_values_and_keep_their_ranges():
    modem = modem_of(REPORT)
    assert ask(modem, "ATS7?S6?") == b"\r\n090\r\n\r\n001\r\n" + OK
    assert [ask(modem, f"AT{line}") for line in ("S7=0", "S7=5", "S12?")] == [ERROR, OK, ERROR]
    assert modem.profile.registers[12] == 50


def test_hiding_a_register_that_the_base_lacks_changes_nothing():
    modem = modem_of("version = 1\nbase = 'wifi232'\n[registers]\nS3 = false\nS4 = false")
    assert modem.write(b"AT\r")
    assert modem.read().endswith(OK)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"# café\n{text}".encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "  \n\n").rstrip().encode(),
    ],
)
def test_files_as_editors_save_them(save):
    assert parse_model(save(REPORT)).replies == parse_model(REPORT.encode()).replies


@pytest.mark.parametrize(
    ("text", "complaint"),
    {
        "base = 'rockwell'": "no model 'rockwell': choose from plain",
        "nmae = 'x'": "unknown field `nmae`",
        "name": "not TOML",
        "profiles = 99": "<= 10.*profiles",
        "replies = 3": "Expected `object`.*replies",
        "[replies]\nI3 = 5": r"'I3' under \[replies\]: Expected `str`",
        "[replies]\nI3 = '\u20ac'": r"'I3' under \[replies\]: it must be Latin-1",
        "[registers]\nS7 = 256": r"'S7' under \[registers\]: .*255",
        "[registers]\nS300 = 1": "S300: .* up to 255",
        "[settings]\nE = { factory = 2, values = '0-1' }": "factory value of E",
        "[settings]\nE = { factory = 0, values = 'on' }": "'on' is not a set of numbers",
        "[settings]\nX = false": "refers to X",
        "[commands]\nJ = 'jump'": r"'J' under \[commands\].*'jump'",
        "[when]\necho = 'EE=1'": "refers to EE",
        "[when]\necho = 1": "1 is not a condition",
        "[when]\nechoes = true": r"'echoes' under \[when\]",
        "#" * FILE_BYTES: "over 256 KiB",
    }.items(),
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        parse_model(f"version = 1\n{text}".encode())


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "no model '.*m.toml': name a file or plain, conexant"),
        (b"", "m.toml is not a usable model: .*`version = 1`, and the file has none"),
        (b"version = 2", "has version 2"),
        (b"\x81", "not text in UTF-8"),
    ],
)
def test_a_file_that_is_no_model_is_named(tmp_path, content, complaint):
    if content is not None:
        (tmp_path / "m.toml").write_bytes(content)
    with pytest.raises(ValueError, match=complaint):
        Exchange(model=tmp_path / "m.toml")


@pytest.mark.parametrize(
    ("written", "holds"),
    [
        *[(True, True), (False, False), ("X", True), ("Q", False), ("!Q", True), ("X Q", False)],
        *[(["Q", "X"], True), ("X=1,3-4", True), ("X=0-3", False), ("X&4", True), ("X&3", False)],
        *[("&K=3", True), ("!&K&1", False), ("absent=0", False)],
    ],
)
def test_conditions(written, holds):
    assert Condition(written).holds({"X": 4, "Q": 0, "&K": 3}.get) == holds


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(MODEL_NAMES), st.randoms(use_true_random=False))
def test_an_edited_model_is_refused_or_runs(name, random):
    rows = model_text(name).splitlines()
    for _ in range(3):
        place = random.randrange(len(rows))
        key, equals, _ = rows[place].partition(" = ")
        value = random.choice(["0", "false", '""', '"{x}"', "[]", "{}", '"dial"', "255"])
        rows[place] = key + equals + value if equals else rows[place]
    try:
        model = parse_model("\n".join(rows).encode())
    except ValueError:
        return
    exchange = Exchange(model=model)
    a, b = exchange.add("1"), exchange.add("2")
    for line in ("ATI3", "AT&V", " ", "AT+MS?", "AT&K3", "ATZ", "ATS0=1", "AT&W", "ATDT2", "ATH"):
        a.write(f"{line}\r".encode()), b.write(b"ATA\r")
        exchange.advance(exchange.now + 20)
    a.unplug(), b.unplug()
    assert not a.busy
