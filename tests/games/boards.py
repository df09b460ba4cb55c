"""Boards for the game tests."""

from teled.games.laser_chess import FACINGS, NAMES, Kind
from teled.games.laser_chess import GAME as LASER_CHESS


def played(game, moves, position=None, **options):
    """A board after some moves: a list, or one string if none of them holds a space."""
    board = game.board(position, options)
    for move in moves.split() if isinstance(moves, str) else moves:
        board.push(game.parse(move))
    return board


def scattered(chance, pieces, letters="LLQRRBNNPMMS"):
    """A Laser Chess board with the kings and some other pieces anywhere, facing any way."""
    white, black, *others = chance.sample(NAMES, 2 + pieces)
    words = [f"K{white}", f"k{black}"]
    for square in others:
        kind = Kind(chance.choice(letters))
        letter = chance.choice([kind.value, kind.lower()])
        words.append(f"{letter}{square}@{chance.choice(FACINGS[kind]).name}")
    return LASER_CHESS.board(" ".join(words))


def everything(board):
    """All that can be seen of a board."""
    return (
        board.ply,
        board.outcome,
        board.captures,
        board.position(),
        board.digest(),
        board.report(),
        board.diagram(),
    )
