"""Pente: five in a row or five captured pairs, on a 19x19 grid."""

from teled.games.pente import explanation, notation, variants
from teled.games.pente.grid import CENTRE, COLUMNS, NAMES, SIZE, Point, point_at
from teled.games.pente.moves import Choice, Move, Opening
from teled.games.pente.rules import Board
from teled.games.pente.swap import SwapBoard
from teled.games.protocol import BadOption, BadPosition, Game, Option, Options, Player, quote

__all__ = [
    "CENTRE",
    "COLUMNS",
    "GAME",
    "NAMES",
    "SIZE",
    "Board",
    "Choice",
    "Move",
    "Opening",
    "Point",
    "SwapBoard",
    "point_at",
]


class Pente:
    """The encoding and the players load on first use: most programs need only one of them."""

    name = "pente"
    title = "Pente"
    rules_version = 1
    offered_options = (
        Option("variant", "Variant", tuple((each.name, each.title) for each in variants.TABLE)),
        Option("tournament", "Tournament rule", ((False, "off"), (True, "on"))),
    )

    def board(
        self, position: str | None = None, options: Options | None = None
    ) -> Board | SwapBoard:
        if position and position.strip():
            raise BadPosition("Pente always starts from the empty board")
        unread = dict(options or {})
        tournament = unread.pop("tournament", False)
        name = str(unread.pop("variant", variants.PLAIN.name))
        if unread:
            raise BadOption(
                f"Pente has no option {quote(min(unread))}, only 'tournament' and 'variant'"
            )
        if (variant := variants.find(name)) is None:
            names = ", ".join(each.name for each in variants.TABLE)
            raise BadOption(f"Pente has no variant {quote(name)}; choose from {names}")
        if not isinstance(tournament, bool):
            raise BadOption("the option 'tournament' is either true or false")
        if variant.opening_stones:
            return SwapBoard(variant)
        return Board(tournament=tournament, variant=variant)

    def rated_options(self, options: Options) -> Options:
        """The tournament rule, in the variants that have one."""
        return {"tournament": not self.board(None, options).variant.opening_stones}

    def rules(self, options: Options) -> str:
        board = self.board(None, options)
        return explanation.explain(board.variant, tournament=bool(board.options["tournament"]))

    def parse(self, text: str, /) -> Move:
        return notation.parse(text)

    def format(self, move: Move, /) -> str:
        return notation.write(move)

    def encode(self, move: Move, /) -> bytes:
        from teled.games.pente.encoding import encode

        return encode(move)

    def decode(self, data: bytes, /) -> Move:
        from teled.games.pente.encoding import decode

        return decode(data)

    def player(self, level: float, seed: int) -> Player[Move]:
        from teled.games.pente.players import novice, opening, search
        from teled.games.players import SeededPlayer, parse_level

        effort = search.EFFORTS[parse_level(level)]
        return opening.OpeningPlayer(SeededPlayer(novice.choose, search.choose, effort, seed), seed)


GAME = Pente()
_: Game[Move] = GAME  # has mypy check it against the protocol
