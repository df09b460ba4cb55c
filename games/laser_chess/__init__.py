"""Laser Chess: chess with mirrors and a beam, after Peter Venable's game of 1990."""

from teled.games.laser_chess import explanation, notation
from teled.games.laser_chess.grid import FILES, NAMES, SIZE, Facing, Square, square_at
from teled.games.laser_chess.pieces import FACINGS, PROMOTIONS, Kind, Piece
from teled.games.laser_chess.rules import Board
from teled.games.laser_chess.turns import PASS, Fire, Move, Rotate, Turn
from teled.games.protocol import BadOption, Game, Options, Player, quote

__all__ = [
    "FACINGS",
    "FILES",
    "GAME",
    "NAMES",
    "PASS",
    "PROMOTIONS",
    "SIZE",
    "Board",
    "Facing",
    "Fire",
    "Kind",
    "Move",
    "Piece",
    "Rotate",
    "Square",
    "Turn",
    "square_at",
]


class LaserChess:
    """The encoding and the players load on first use: most programs need only one of them."""

    name = "laser-chess"
    title = "Laser Chess"
    rules_version = 1

    def board(self, position: str | None = None, options: Options | None = None) -> Board:
        if options:
            raise BadOption(f"Laser Chess has no option {quote(min(options))}, nor any other")
        return Board() if position is None else Board(position)

    def rules(self, options: Options) -> str:
        return explanation.TEXT

    def parse(self, text: str, /) -> Turn:
        return notation.parse(text)

    def format(self, move: Turn, /) -> str:
        return notation.write(move)

    def encode(self, move: Turn, /) -> bytes:
        from teled.games.laser_chess.encoding import encode

        return encode(move)

    def decode(self, data: bytes, /) -> Turn:
        from teled.games.laser_chess.encoding import decode

        return decode(data)

    def player(self, level: float, seed: int) -> Player[Turn]:
        from teled.games.laser_chess.players import novice, search
        from teled.games.players import SeededPlayer, parse_level

        return SeededPlayer(novice.choose, search.choose, search.EFFORTS[parse_level(level)], seed)


GAME = LaserChess()
_: Game[Turn] = GAME  # has mypy check it against the protocol
