"""What the full screen costs on a line, for the tests and the benchmark."""

from typing import NamedTuple

from teled.daemon.api.methods import HangUp, MakeMove
from teled.games import catalog
from tests.daemon.seats.guest.callers import AnsiTerminal, called

CHAT = "Hello from the garage.\rMind your pairs!\r"


class Figures(NamedTuple):
    first_screen_s: float
    resumed_screen_s: float  # with a game of Pente near its end
    move_bytes: list[int]  # for each move of that game but the last, by either side
    echo_bytes: list[int]  # for each character of CHAT but Return


def aim(move):
    """The arrows that lead from the centre of a Pente board to a point."""
    right, up = "ABCDEFGHJKLMNOPQRST".index(move[0]) - 9, int(move[1:]) - 10
    return ["right"] * right + ["left"] * -right + ["up"] * up + ["down"] * -up


def pente_moves(seed=0):
    """A whole game of the computer against itself."""
    rules = catalog.load("pente")
    board, player, moves = rules.board(), rules.player(1, seed), []
    while board.outcome is None:
        board.push(move := player.choose(board))
        moves.append(rules.format(move))
    return moves


def answer_the_login(guest, *, is_new=False):
    guest.expect("Press Return")
    answers = {"": "", "Name:": "Guest", "Password:": "pw"} | ({"Again:": "pw"} if is_new else {})
    for prompt, answer in answers.items():
        guest.expect(prompt)
        guest.line(answer)


def first_screen_s(guest, *, is_new=False):
    """From the Return behind the password until the last byte of the screen."""
    answer_the_login(guest, is_new=is_new)
    began = guest.world.now
    guest.settle()
    return guest.received_at - began


def measure(charset, baud=2400, seed=0):
    home, guest = called(AnsiTerminal, charset=charset, baud=baud)
    first = first_screen_s(guest, is_new=True)
    guest.press("f3")
    move_bytes = []
    for ply, move in enumerate(pente_moves(seed)[:-1]):
        if ply % 2:
            home.do(MakeMove(move))
            move_bytes.append(guest.press())
        else:
            guest.press(*aim(move))
            move_bytes.append(guest.press("f1"))
    assert home.game.ply == len(move_bytes)
    echoes = [(key, guest.press(key)) for key in CHAT]
    home.do(HangUp())
    guest.expect("NO CARRIER")
    resumed = first_screen_s(guest.dial(home))
    return Figures(first, resumed, move_bytes, [size for key, size in echoes if key != "\r"])
