"""Pente: five in a row or five captured pairs, on a 19x19 grid."""

from teled.games.pente import explanation, notation, variants
from teled.games.pente.grid import CENTRE, COLUMNS, NAMES, SIZE, Point, point_at
from teled.games.pente.rules import Board
from teled.games.protocol import BadOption, BadPosition, Game, Option, Options, Player, quote

__all__ = ["CENTRE", "COLUMNS", "GAME", "NAMES", "SIZE", "Board", "Point", "point_at"]


class Pente:
    """The encoding and the players load on first use: most programs need only one of them."""

    name = "pente"
    title = "Pente"
    rules_version = 1
    offered_options = (
        Option("variant", "Variant", tuple((each.name, each.title) for each in variants.TABLE)),
        Option("tournament", "Tournament rule", ((False, "off"), (True, "on"))),
    )

    def board(self, position: str | None = None, options: Options | None = None) -> Board:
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
            reason = variants.why_not_played(name) or f"Pente has no variant {quote(name)}"
            raise BadOption(f"{reason}; choose from {', '.join(v.name for v in variants.TABLE)}")
        if not isinstance(tournament, bool):
            raise BadOption("the option 'tournament' is either true or false")
        return Board(tournament=tournament, variant=variant)

    def rated_options(self, options: Options) -> Options:
        return {"tournament": True}

    def rules(self, options: Options) -> str:
        board = self.board(None, options)
        return explanation.explain(board.variant, tournament=board.tournament)

    def parse(self, text: str, /) -> Point:
        return notation.parse(text)

    def format(self, move: Point, /) -> str:
        return NAMES[move]

    def encode(self, move: Point, /) -> bytes:
        from teled.games.pente.encoding import encode

        return encode(move)

    def decode(self, data: bytes, /) -> Point:
        from teled.games.pente.encoding import decode

        return decode(data)

    def player(self, level: float, seed: int) -> Player[Point]:
        from teled.games.pente.players import novice, search
        from teled.games.players import SeededPlayer, parse_level

        return SeededPlayer(novice.choose, search.choose, search.EFFORTS[parse_level(level)], seed)


GAME = Pente()
_: Game[Point] = GAME  # has mypy check it against the protocol
