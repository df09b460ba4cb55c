"""The options of the `modems` mark, and what a failed test shows."""

import subprocess
import sys

import pytest
import serial

from tests.emulator.live import Client, reach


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


@pytest.mark.modems(
    baud=[9600, 1200], delay={"5550002": 0.01}, listen=[False, True], rfc2217=False, init="S0=1"
)
def test_each_modem_has_its_own_speed_faults_and_ports(modem_pair):
    first, second = modem_pair
    assert [modem.state()["faults"]["delay"] for modem in modem_pair] == [0, 0.01]
    assert (first.rfc2217, second.rfc2217, first.listening) == (None, None, None)
    with Client(second.path), reach(second.listening):
        second.wait_for("online", dcd=True)
        assert second.state()["baud"] == 1200


@pytest.mark.modems(init="S0=1", paced=False)
def test_waiting_for_states_and_signals_and_reading_a_call_s_data(modem_pair):
    first, second = modem_pair
    with pytest.raises(TimeoutError, match=r"has .'dcd': False., not .'dcd': True"):
        first.wait_for(dcd=True, timeout=0)
    with pytest.raises(ValueError, match="no signal 'cd': choose from dtr, rts"):
        first.wait_for(cd=True)
    with serial.serial_for_url(first.rfc2217) as a, Client(second.path) as b:
        second.wait_for("idle", dtr=True)
        a.write(b"ATDT5550002\r")
        first.wait_for("online"), second.wait_for("online")
        a.write(b"ping")
        b.expect(b"ping")
        assert (first.sent(), first.received(), second.received()) == (b"ping", b"", b"ping")
        a.rts = False
        first.wait_for(rts=False)
        b.send(b"x" * 8000)
        second.wait_for(cts=False)
        a.rts = True
        second.wait_for(cts=True)
    assert {"RTS off", "RTS on"} <= {entry.text for entry in first.transcript()}
    assert {"CTS off", "CTS on"} <= {entry.text for entry in second.transcript()}


def test_modems_that_last_the_whole_run(folder):
    (folder / "test_run.py").write_text("""
import pytest, serial

@pytest.fixture(scope="session")
def modem(make_modems):
    return make_modems(numbers=[7])[0]

@pytest.mark.parametrize("command", [b"ATS7=77", b"ATS7?"])
def test_it(modem, command):
    with serial.Serial(modem.path) as port:
        port.write(command + b"\\r")
        assert b"077" not in port.read_until(b"OK")
""")
    command = sys.executable, "-m", "pytest", "-p", "no:hypothesispytest"
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    for words in ("1 failed, 1 passed", "Transcript of modem 7", "< 077\n"):
        assert words in said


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
