"""A guest's call is recorded without its private parts, and replays in both modes."""

import re

import pytest

from teled.daemon.api import methods
from teled.daemon.line.io import KnownTerminal, Resized
from teled.daemon.replay import files
from tests.daemon.replay.copies import Copy
from tests.daemon.replay.taping import holds, replayed
from tests.daemon.seats.guest.callers import AnsiTerminal, Teletype, called, connected, visiting
from tests.simulation.world import World

# Nothing else in a recording has a |, and a modem's driver holds back an N after CR LF.
SECRET, PASSWORD, NEW = "|secret|", "N|pass|word|", "|another|one|"
every_medium = pytest.mark.parametrize("medium", ["modem", "cable", "listen"])


def typed(folder):
    """All the bytes that the recordings say were received."""
    return "".join(text for path in files.find(folder) for _, text in Copy(path).all("in"))


def is_clean(folder):
    words = ("secret|", "|pass", "word|", "another")
    return "|" not in typed(folder) and not any(holds(folder, word.encode()) for word in words)


def hang_up(home):
    home.station.stop(home.now)
    home.world.run(10)


@pytest.mark.parametrize("kind", [Teletype, AnsiTerminal])
@every_medium
def test_nothing_of_the_login_is_recorded(tapes, medium, kind):
    home, guest = called(kind, medium=medium, enter=b"\r\n", station={"secret": SECRET.encode()})
    guest.sign_in("Guest", PASSWORD, secret=SECRET)
    hang_up(home)
    (path,) = files.find(tapes)
    assert is_clean(tapes)
    assert "Guest" not in typed(tapes)
    assert not any(holds(path, words) for words in (b"Press Return", b"Name:", b"Password:"))
    assert Copy(path).events("status", lambda event: event["status"]["state"] == "connected")
    assert replayed(tapes)[0].mode == "exact"


def test_the_account_name_that_ssh_gives_is_not_recorded(tapes):
    home, _ = called(medium="listen")
    guest = connected(home, known=KnownTerminal(name="jsmith", speaks_ansi=False))
    guest.expect("Name: ")
    guest.command("Ada\r")
    assert home.status.peer.name == "Ada"
    hang_up(home)
    assert not holds(tapes, b"jsmith")
    replayed(tapes)


@every_medium
def test_the_length_of_a_password_leaves_no_trace(tapes, medium):
    def shape(password):
        home, guest = called(medium=medium, station={"name": f"Home{len(password)}"})
        guest.sign_in("Guest", password)
        hang_up(home)
        copy = Copy(*files.find(tapes / home.name))
        links = [event["status"].get("link") for _, event in copy.events("status")]
        return len(copy.lines), links

    assert shape("x" * 10) == shape("x" * 40)


@every_medium
def test_a_passing_guests_code_is_not_recorded(tapes, medium):
    home, guest = called(medium=medium)
    guest.sign_in()
    code = re.search(r"code(?::|\s+is)\s+([^.]+)\.", guest.text)[1]
    guest.command("play")
    hang_up(home)
    assert not holds(tapes, code.encode())
    assert replayed(tapes)[0].games == 1


@every_medium
def test_a_password_that_is_typed_ahead_is_not_recorded(tapes, medium):
    _, guest = called(medium=medium, station={"secret": SECRET.encode()})
    guest.command(f"\r{SECRET}\rGuest\r{PASSWORD}\r{PASSWORD}\rplay\rk10\rbye")
    guest.world.run(10)
    assert is_clean(tapes)
    assert [(verdict.mode, verdict.moves) for verdict in replayed(tapes)] == [("exact", 1)]


@every_medium
@pytest.mark.parametrize("lines_before", [None, 0, 30], ids=["asked", "ahead", "far-ahead"])
def test_a_change_of_password_is_left_out_and_the_call_goes_on(tapes, medium, lines_before):
    home, guest = visiting(medium=medium, password=PASSWORD, baud=19200)
    guest.command("play")
    change = ["password", PASSWORD, NEW, NEW]
    at_once = ["\r".join([*["who"] * (lines_before or 0), *change])]
    for line in change if lines_before is None else at_once:
        guest.command(line)
    assert "password is set" in guest.text
    guest.command("k10")
    hang_up(home)
    assert is_clean(tapes)
    assert "k10" in typed(tapes)
    assert [(verdict.mode, verdict.moves) for verdict in replayed(tapes)] == [("exact", 1)]


@every_medium
def test_a_change_of_password_that_is_typed_ahead_of_the_login(tapes, medium):
    home, guest = called(medium=medium)
    guest.command(f"\rGuest\r{PASSWORD}\r{PASSWORD}\rwho\rpassword\r{PASSWORD}\r{NEW}\r{NEW}")
    guest.world.run(10)
    assert "password is set" in guest.text
    hang_up(home)
    assert is_clean(tapes)
    replayed(tapes)


@pytest.mark.parametrize("has_dcd", [True, False])
@pytest.mark.parametrize("later", [False, True], ids=["login", "change"])
def test_a_call_that_ends_at_a_password_prompt(tapes, has_dcd, later):
    home, guest = called(station={"has_dcd": has_dcd})
    if later:
        guest.sign_in()
        guest.type(f"password\r{PASSWORD}")
    else:
        guest.expect("Press Return")
        guest.type(f"\rGuest\r{PASSWORD}")
    guest.settle()
    guest.port.drop_carrier()
    guest.world.reach("idle", home)
    assert is_clean(tapes)
    assert [(verdict.mode, verdict.notes) for verdict in replayed(tapes)] == [("exact", ())]


@every_medium
def test_what_a_refused_caller_typed_is_not_recorded(tapes, medium):
    _, guest = called(medium=medium, station={"secret": b"other"})
    guest.command(f"\r{SECRET}\r{SECRET}\r{SECRET}\r{PASSWORD}")
    guest.line(PASSWORD)
    guest.world.run(10)
    assert "Goodbye" in guest.text
    assert is_clean(tapes)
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
    hang_up(home)
    (verdict,) = replayed(tapes)
    assert (verdict.mode, verdict.games, verdict.moves) == ("exact", 3, 3)


def test_a_terminal_that_ssh_describes_and_resizes(tapes):
    home = World().add("Home", modems=0, listens=True, ssh=True)
    guest = connected(home, AnsiTerminal, known=KnownTerminal(name="ann", is_sealed=True))
    guest.expect("Name")
    for line in ("", PASSWORD, PASSWORD):
        guest.command(line)
    home.feed(home.sockets[-1].connection, Resized(100, 30))
    guest.settle()
    hang_up(home)
    assert is_clean(tapes)
    assert holds(tapes, b"Resized")
    assert replayed(tapes)[0].mode == "exact"
