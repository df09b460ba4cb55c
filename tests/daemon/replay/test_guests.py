"""A guest's call is recorded without its password, and replays in both modes."""

import json
from random import Random

import pytest

from teled.daemon.api import methods
from teled.daemon.replay import files, report
from tests.daemon.replay.taping import taping
from tests.daemon.seats.guest.callers import AnsiTerminal, Teletype, called, visiting

# Nothing else in a recording has a Q, and a modem's driver holds back an N after CR LF.
SECRET, PASSWORD = "QQ", "NQQéQ\bQ"


@pytest.fixture
def tapes(folder):
    with taping(folder):
        yield folder


def replayed(folder):
    """Replays every call, and gives the last one's verdict."""
    for path in files.find(folder):
        for exact in (True, False):
            verdict = files.replay(path, exact=exact)
            assert verdict.outcome == "ok", report.describe(verdict)
    return verdict


def typed(folder):
    """All the bytes that the recording says were received, and the effects' questions."""
    lines = [json.loads(line) for line in files.find(folder)[0].read_text().splitlines()[1:]]
    questions = [line["asked"]["question"] for line in lines if "asked" in line]
    hidden = [each for each in questions if each["type"] in ("SignIn", "CheckSecret")]
    return "".join(line.get("in", "") for line in lines), json.dumps(hidden)


@pytest.mark.parametrize("kind", [Teletype, AnsiTerminal])
@pytest.mark.parametrize("medium", ["modem", "cable", "listen"])
def test_neither_the_password_nor_its_length_is_recorded(tapes, medium, kind):
    home, guest = called(kind, medium=medium, enter=b"\r\n", station={"secret": SECRET.encode()})
    guest.sign_in("Guest", PASSWORD, secret=SECRET)
    home.do(methods.HangUp())
    received, questions = typed(tapes)
    assert "Q" not in received + questions
    assert received.count("*") == 2
    assert "Guest\r\n*\r\n" in received or kind is AnsiTerminal
    replayed(tapes)


@pytest.mark.parametrize("medium", ["modem", "listen"])
def test_a_password_that_is_typed_ahead_is_not_recorded(tapes, medium):
    home, guest = called(medium=medium, station={"secret": SECRET.encode()})
    guest.command(f"\r{SECRET}\rGuest\r{PASSWORD}\rplay\rk10\rbye")
    guest.world.run(5)
    assert "\r*\rGuest\r*\rplay\r" in typed(tapes)[0]
    assert (replayed(tapes).moves, home.game.ply) == (1, 1)


@pytest.mark.parametrize("has_dcd", [True, False])
def test_a_password_that_is_cut_short_is_not_recorded(tapes, has_dcd):
    home, guest = called(station={"has_dcd": has_dcd})
    guest.expect("Press Return")
    guest.type(f"\rGuest\r{PASSWORD}")
    guest.expect("Password:")
    guest.port.drop_carrier()
    guest.world.reach("idle", home)
    assert "Q" not in typed(tapes)[0]
    replayed(tapes)


NOISE = (
    b"\x1b",
    b"\x1b[",
    b"\x1b[2;8",
    b"\x1bO",
    b"\xff",
    b"\xb0",
    b"\0",
    b"\b",
    b"\x11",
    b"q",
    b"\n",
)


@pytest.mark.parametrize("seed", [*range(12), 62, 231])
def test_a_secret_with_line_noise_in_it_replays(tapes, seed):
    """A hidden byte may cut short a key's code, which the replay must then drop too."""
    random, medium = Random(seed), ("modem", "cable", "listen")[seed % 3]
    home, guest = called(medium=medium, station={"secret": SECRET.encode()})
    guest.expect("Press Return")
    guest.line("")
    guest.expect("Secret:")
    for _ in range(2):
        for noise in random.choices(NOISE, k=6):
            guest.type(noise)
            guest.world.run(random.choice((0, 0.05, 0.4)))
        guest.command("")
    home.do(methods.HangUp())
    replayed(tapes)


def test_all_that_a_guest_can_do_replays(tapes):
    home, guest = visiting(baud=115200)
    for line in ("say hello", "play pente keryo 5+3", "k10", "k10", "undo"):
        guest.command(line)
    home.do(methods.AcceptOffer())
    guest.command("k10")
    for answer in ("no", "yes"):
        home.do(methods.MakeOffer("draw"))
        guest.command(answer)
        home.send(methods.MakeMove("L10"))
    home.do(methods.StartGame("laser-chess"))
    home.do(methods.Resign())
    for line in ("play pente second", "resign", "screen"):
        guest.command(line)
    guest.type("\x0ehi\b\x05\x04\x04")
    guest.world.reach("idle", home)
    verdict = replayed(tapes)
    assert (verdict.games, verdict.moves, home.game) == (3, 3, None)


def test_a_changed_move_of_a_guest_is_found(tapes):
    home, guest = visiting(baud=115200)
    guest.command("play")
    guest.command("k10")
    home.do(methods.MakeMove("L10"))
    guest.command("m10")
    home.do(methods.HangUp())
    (path,) = files.find(tapes)
    path.write_text(path.read_text().replace('"game.move","move":"m10"', '"game.move","move":"a1"'))
    assert "ok" not in [files.replay(path, exact=exact).outcome for exact in (False, True)]


@pytest.mark.parametrize("typed_ahead", ["\rGuest\rQQ\r", "\ra\rb\rc\rQQ\r"])
def test_what_a_refused_caller_typed_ahead_is_not_recorded(tapes, typed_ahead):
    home, guest = called(medium="listen", station={"secret": b"other"})
    home.kept_out.add("192.0.2.1" if "Guest" in typed_ahead else "")
    guest.command(typed_ahead)
    assert "Goodbye" in guest.text
    assert "Q" not in typed(tapes)[0]
    replayed(tapes)
