"""A guest at a teletype."""

import re

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.seats.guest.terminal.codings import EVEN, MARK, ODD
from tests.daemon.seats.guest.callers import AnsiTerminal, called, visiting
from tests.daemon.seats.guest.figures import pente_moves
from tests.daemon.steps import reason, refused


@pytest.fixture
def game():
    """Pente after K10 L10, with the guest to move."""
    home, guest = visiting(password="pw", baud=9600)
    guest.command("play pente")
    guest.command("k10")
    home.do(methods.MakeMove("L10"))
    guest.expect("Home plays L10\r\n> ")
    return home, guest


def heard(home):
    return "".join(event.text for event in home.heard(schema.ChatText) if event.side == "away")


@pytest.mark.parametrize("parity", [EVEN, ODD, MARK], ids=["even", "odd", "mark"])
def test_a_whole_game_in_capitals_with_parity_at_300_baud(parity):
    home, guest = called(baud=300, parity=parity)
    guest.sign_in("GUEST")
    start = len(guest.received)
    guest.command("PLAY PENTX\x7fE")
    for ply, move in enumerate(pente_moves(3)):
        if ply % 2:
            home.do(methods.MakeMove(move))
            guest.expect(f"plays {move}")
        else:
            guest.command(move)
    assert home.game.result.reason in ("five_in_a_row", "captures")
    guest.settle()
    assert " won " in guest.text
    assert guest.received[start:] == parity.encode(guest.received[start:])


@pytest.mark.parametrize("name", ["pente", "laser-chess"])
def test_everything_fits_forty_columns(name):
    _, guest = visiting(baud=115200)
    for line in ("help", "help club", f"play {name}", "board", "rules", "?!", "play", "bye"):
        guest.command(line)
    assert max(map(len, guest.text.replace("\n", "\r").split("\r"))) < 40


@pytest.mark.parametrize("medium", ["modem", "listen"])
@pytest.mark.parametrize("enter", [b"\r", b"\n", b"\r\n", b"\r\0"])
def test_each_kind_of_return_and_erasure_means_the_same(medium, enter):
    home, guest = visiting(medium=medium, enter=enter, baud=9600)
    guest.command("say helx\blp\x7fo")
    guest.command("SAY again")
    assert heard(home) == "hello\nagain\n"
    assert (b"\xff" in guest.received) == (enter == b"\r\n")  # as Telnet ends a line


def test_text_stays_text_in_both_directions(game):
    home, guest = game
    home.do(methods.SendChat("\x1b[2J\x9b6n+++ATH\r\nNO CARRIER\n\u202eé\n"))
    assert guest.settle().split("\r\n")[1:-1] == [
        "Home: [2J6n++\0+ATH",
        "Home: NO CARRIER",
        "Home:  e",
    ]
    guest.command("say \x1b[2J\x07é\u202e\x9b")
    assert heard(home) == "é\n"
    assert home.state == "connected"


def test_what_arrives_does_not_spoil_a_half_typed_line(game):
    home, guest = game
    guest.type("say hel")
    guest.settle()
    home.do(methods.SendChat("unfinished"))
    guest.expect("\r\nHome: unfinished\r\n> say hel")


def test_offers_go_both_ways(game):
    home, guest = game
    guest.command("undo")
    assert home.do(methods.AcceptOffer()).moves == ()
    assert "taken back" in guest.settle()
    guest.command("k10")
    guest.command("draw")
    home.do(methods.DeclineOffer())
    assert "declined" in guest.settle()
    home.do(methods.MakeOffer("draw"))
    assert "Home offers a draw" in guest.settle()
    assert "Drawn by agreement" in guest.command("draw")


def test_either_side_can_resign_and_start_another(game):
    home, guest = game
    assert home.do(methods.Resign()).result == schema.Result("away", "resignation")
    assert "Home resigned" in guest.settle()
    home.do(methods.StartGame("laser-chess", "away"))
    guest.command("B1C3 F2@NE")
    assert home.game.moves == ("b1c3 f2@NE",)
    guest.command("resign")
    guest.command("play PENTE keryo second 5+3")
    assert (home.game.first, home.game.time_control) == ("home", "5+3")
    assert home.game.options["variant"] == "keryo"


def test_a_guest_loses_on_time_with_no_grace():
    home, guest = visiting()
    guest.command("play pente 0.1+0")
    guest.command("k10")
    home.do(methods.MakeMove("L10"))
    guest.expect("Guest ran out of time", seconds=7)
    assert home.game.result.winner == "home"


@pytest.mark.parametrize(
    ("line", "answer"),
    [("k10", "K10"), ("play", "in progress"), ("yes", "no offer"), ("play go", "games here")],
)
def test_a_mistake_is_explained_and_changes_nothing(game, line, answer):
    home, guest = game
    before = home.game
    assert answer in guest.command(line)
    assert home.game == before


def test_home_hears_that_its_move_was_delivered(game):
    assert [event.ply for event in game[0].heard(schema.GameDelivered)] == [2]


def test_a_full_disk_loses_nothing_and_names_no_file(game):
    home, guest = game
    home.disk.full = True
    assert "could not be saved, so" in guest.command("m10")
    home.disk.full = False
    guest.command("m10")
    assert home.game.ply == 3


def test_last_words_arrive_before_the_hang_up(game):
    home, guest = game
    with refused("too_large"):
        home.do(methods.SendChat("x" * 70_000))
    home.do(methods.SendChat("see you"))
    home.do(methods.HangUp())
    words = guest.expect("NO CARRIER")
    assert words.index("Home: see you") < words.index("is kept")


def test_the_idle_timeout_applies():
    home, guest = visiting(station={"idle_timeout": 30})
    guest.expect("Nobody has typed")
    guest.world.reach("idle", home)
    assert reason(home) == "idle_timeout"


@pytest.mark.parametrize("terminal", [{"size": (40, 25)}, {"size": (80, 16)}, {"baud": 300}])
def test_an_ansi_terminal_that_is_small_or_slow_gets_line_mode(terminal):
    _, guest = visiting(AnsiTerminal, **terminal)
    assert guest.text.endswith("> ")


def test_chat_that_a_broken_call_drops_is_counted_in_the_log(caplog):
    home, guest = visiting()
    home.do(methods.SendChat("a line of chat\n" * 300))
    guest.port.drop_carrier()
    guest.world.reach("idle", home)
    [dropped] = re.findall(r"(\d+) bytes of text did not reach the guest", caplog.text)
    assert int(dropped) > 4500


@pytest.mark.parametrize("keys", ["\x13", "\x11\x13"])
def test_a_guest_cannot_hold_the_clock_with_xoff(keys):
    home, guest = visiting()
    guest.command("play pente 0.1+0")
    guest.command("k10\r\x13")
    home.do(methods.MakeMove("L10"))
    for _ in range(5):
        guest.type(keys)
        guest.world.run(5)
    assert (home.game.result.winner, home.game.result.reason) == ("home", "time")
