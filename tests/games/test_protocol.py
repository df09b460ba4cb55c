"""What every game promises."""

import subprocess
import sys
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.games import laser_chess, pente
from teled.games.protocol import BadNotation, GameError
from tests.games.boards import everything

pytestmark = pytest.mark.parametrize("game", [pente.GAME, laser_chess.GAME], ids=lambda g: g.name)


def test_a_board_accepts_its_own_start(game):
    board = game.board()
    assert everything(game.board(board.position(), board.options)) == everything(board)


def test_taking_back_a_whole_game_retraces_it(game):
    for seed in range(5):
        board, player, history = game.board(), game.player(1, seed), []
        while not board.outcome:
            history.append((everything(board), player.choose(board)))
            board.push(history[-1][1])
        assert len({seen[4] for seen, _ in history}) == len(history)
        for seen, move in reversed(history):
            assert board.pop() == move
            assert everything(board) == seen
            assert board.diagram().isascii()


@given(text=st.text() | st.text("aeiKknNw0189@*= \n\x1b", max_size=12))
def test_any_text_is_read_or_refused_in_one_printable_line(game, text):
    for read in (game.parse, game.board, lambda key: game.board(options={key: 1})):
        try:
            read(text * 50 if len(text) > 12 else text)
        except GameError as refusal:
            message = str(refusal)
            assert message.isprintable()
            assert len(message) < 600


def test_whatever_decodes_is_the_one_encoding_of_a_move(game):
    chance, decoded = Random(4), 0
    for _ in range(3000):
        data = chance.randbytes(chance.randrange(5))
        with suppress(BadNotation):
            move = game.decode(data)
            assert game.encode(game.parse(game.format(move))) == data
            decoded += 1
    assert decoded


def test_the_rules_load_without_the_heavy_modules(game):
    code = (
        "import sys; from teled.games import catalog\n"
        f"game = catalog.load({game.name!r}); board = game.board()\n"
        "board.push(game.parse(game.format(game.player(1, 0).choose(board)))); board.diagram()\n"
        "print(*(m for m in sys.modules if m in ('construct', 'importlib.metadata', 'urwid')))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
