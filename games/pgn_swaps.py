"""D-Pente and Swap2 in pente.org's PGN, which lists single stones and goes by colour.

Player 1 is whoever ended up with the first colour, and the result is by colour too.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from teled.games.pente import GAME, NAMES, Choice, Move, Opening, Point, SwapBoard
from teled.games.pente.moves import points_of
from teled.games.pgn_syntax import OfferNote
from teled.games.protocol import Seat

SWAPPED_TAG = "Player's Swapped?"  # pente.org writes it for D-Pente alone
PASSED_TAG = "ChoicePassed"  # teled's own: in Swap2, the second player added two stones
YES, NO = "Yes", "No"


def as_stones(moves: Sequence[str]) -> tuple[list[list[str]], dict[str, str]]:
    """The stones of each move, and the tags that say how the colours were chosen."""
    stones, tags = [], {}
    for ply, move in enumerate(map(GAME.parse, moves)):
        stones.append([NAMES[point] for point in points_of(move)])
        if isinstance(move, Opening) and move.choice:
            tags[SWAPPED_TAG] = YES if move.choice is Choice.SWAP else NO
        elif ply == 1:
            tags[PASSED_TAG] = YES
    return stones, tags


def exchanged(offers: Iterable[OfferNote]) -> list[OfferNote]:
    return [offer._replace(seat=Seat(1 - offer.seat)) for offer in offers]


class StoneReader:
    """Gathers single stones into moves. Where no tag gives the choice, the colours were kept."""

    def __init__(self, board: SwapBoard, tags: Mapping[str, str]) -> None:
        swapped, passed = (
            tags.get(tag.lower(), "").strip().title() for tag in (SWAPPED_TAG, PASSED_TAG)
        )
        self.is_swapped = swapped == YES
        self._board = board
        self._is_tagged = bool(swapped)
        self._passes = passed == YES and board.variant.may_pass_choice
        self._points: list[Point] = []

    def take(self, move: Move) -> Iterator[Move]:
        """The moves that this one completes. The caller plays each before asking for the next."""
        if isinstance(move, Opening) and self._points:
            yield Opening(None, tuple(self._points))  # too few stones, which the rules refuse
        if isinstance(move, Opening) or self._board.choice:
            yield move
            return
        choice, count = self._due()
        if count == 0:
            yield Opening(choice, ())
            yield move
            return
        self._points.append(move)
        if len(self._points) == count:
            points, self._points = tuple(self._points), []
            yield Opening(choice, points)

    def tagged_silent_choice(self) -> Opening | None:
        """The choice, if it is due and places no stone, so that only its tag shows it."""
        choice, count = self._due()
        return Opening(choice, ()) if self._is_tagged and count == 0 else None

    def _due(self) -> tuple[Choice | None, int]:
        """The next move's choice and its number of stones."""
        forms = self._board.forms()
        choice = Choice.SWAP if self.is_swapped else Choice.KEEP
        if choice not in forms or (self._passes and None in forms):
            return None, forms[None]
        return choice, forms[choice]
