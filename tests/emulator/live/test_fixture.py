"""The options of the `modems` mark, and what a failed test shows."""

import subprocess
import sys

import pytest

from tests.emulator.live import Client


@pytest.mark.modems(
    numbers=["555-1000", 2000, "3000"],
    names={"555-1000": "HOME, SWEET"},
    model=["plain", "plain", "usr"],
    alias={"12000": "2000"},
    init={2000: "+VCID=1"},
)
def test_any_numbers_names_and_models(modem_pair):
    first, second, third = modem_pair
    assert third.state()["model"] == "usr"
    with Client(first.path) as a, Client(second.path) as b:
        b.command(b"AT")
        a.send(b"ATDT1-2000\r")
        b.expect(b"NMBR = 5551000\r\nNAME = HOME, SWEET\r\n")
        said = [(entry.kind, entry.text) for entry in first.transcript()]
        assert said[-3:] == [("line", "DTR on"), ("command", "ATDT1-2000"), ("line", "off hook")]


def test_a_person_notices_what_the_modem_does(modem_pair):
    modem = modem_pair[0]
    with Client(modem.path) as a:
        person = modem.ring("5551234", rings=1000)
        a.expect(b"RING")
        assert modem.ring().state == "busy"
        with pytest.raises(TimeoutError, match="is ringing, not answered"):
            person.wait_for("answered", timeout=0)
        a.send(b"ATH1\rATH\r")
        person.wait_for("hung_up_on"), person.wait_for("answered")
        assert person.rings > 0
        person = modem.ring()
        person.hang_up()
        assert (person.state, modem.state()["state"]) == ("gave_up", "idle")


def test_a_mistaken_mark_is_named_and_a_failure_shows_the_transcript(folder):
    marks = "300", "bauds=300", "names=['A']", "model='acme'", "personality=['chatty', 'picky']"
    tests = (f"@mark.modems({m})\ndef test_{n}(modem_pair): pass\n" for n, m in enumerate(marks))
    failing = """def test_failing(modem_pair):
        with serial.Serial(modem_pair[0].path) as port:
            port.write(b"AT" + b"S7=0\\r")
            assert b"OK" in port.read_until(b"ERR" + b"OR")
    """
    source = "import serial\nfrom pytest import mark\n" + "".join(tests) + failing
    (folder / "test_marks.py").write_text(source)
    command = sys.executable, "-m", "pytest", "-p", "no:hypothesispytest"
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    for words in (
        *("takes keywords", "no option 'bauds': choose from baud, ", "needs 2 values in names"),
        *("no model 'acme'", "Transcript of modem 5550001", "> ATS7=0\n", "< ERROR\n"),
        "1 failed, 1 passed, 4 errors",
    ):
        assert words in said
