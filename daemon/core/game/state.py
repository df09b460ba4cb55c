"""One game between home and away: its journal's facts, and the board and result they give."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import UNSET

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import Side
from teled.daemon.core.game.facts import (
    Abandoned,
    Accepted,
    Cleared,
    Fact,
    Journal,
    Moved,
    Resigned,
)
from teled.games import guard
from teled.games.protocol import (
    BadNotation,
    BadOption,
    BadPosition,
    GameError,
    IllegalMove,
    UnknownGame,
)
from teled.wire.digests import position_check

OTHER: dict[Side, Side] = {"home": "away", "away": "home"}

_ERROR_NAMES = {
    UnknownGame: "unknown_game",
    BadNotation: "bad_notation",
    BadPosition: "bad_position",
    BadOption: "bad_option",
    guard.BrokenGame: "internal_error",
}


@contextmanager
def refereed() -> Iterator[None]:
    """Report a game's refusal under its API name."""
    try:
        yield
    except GameError as error:
        names = (name for kind, name in _ERROR_NAMES.items() if isinstance(error, kind))
        raise ApiError(next(names, "illegal_move"), str(error)) from error


class GameState:
    """A game in memory. Raises GameError if the installed rules cannot follow the journal."""

    def __init__(self, journal: Journal) -> None:
        self.opening = opening = journal.opening
        self.id = opening.id
        self.rules = guard.load(opening.game)
        if self.rules.rules_version != opening.rules:
            raise UnknownGame(f"it was played by version {opening.rules} of the rules")
        self.board = self.rules.board(opening.position, opening.options)
        self.moves: list[str] = []
        self.dispute: str | None = None  # lasts for one call; the next compares the boards anew
        self._entries: list[Fact] = []
        self._facts: set[Fact] = set()
        for entry in journal.entries:
            self.apply(entry)
        self.torn = journal.torn

    def apply(self, entry: Fact) -> None:
        """Take in an entry that is already on the disk."""
        if isinstance(entry, Moved):
            self.board.push(self.rules.parse(entry.move))
            self.moves.append(entry.move)
        else:
            self._facts.add(entry)
        self._entries.append(entry)
        self.torn = False

    def __contains__(self, fact: Fact) -> bool:
        return fact in self._facts

    @property
    def journal(self) -> Journal:
        return Journal(self.opening, tuple(self._entries), self.torn)

    @property
    def ply(self) -> int:
        return self.board.ply

    @property
    def cleared(self) -> bool:
        return Cleared() in self

    def side(self, ply: int) -> Side:
        """Who moves when `ply` moves have been made."""
        return OTHER[self.opening.first] if ply % 2 else self.opening.first

    @property
    def verdict(self) -> schema.Result | None:
        """The result that nothing can overturn. One on the board beats a resignation."""
        if outcome := self.board.outcome:
            winner = None if outcome.winner is None else self.side(outcome.winner)
            return schema.Result(winner, outcome.reason, outcome.row or UNSET)
        if Resigned("away") in self:
            return schema.Result(None if Resigned("home") in self else "home", "resignation")
        if Accepted() in self:
            return schema.Result("away", "resignation")
        return None

    @property
    def result(self) -> schema.Result | None:
        """An abandoned game is over too, though a verdict that only away had still counts."""
        return self.verdict or (schema.Result(None, "abandoned") if Abandoned() in self else None)

    @property
    def resigning(self) -> bool:
        """Home has resigned, and awaits away's answer."""
        return Resigned("home") in self and self.verdict is None

    def check(self) -> int:
        """What the peer's board must give too."""
        return position_check(self.id, self.ply, self.board.digest())

    @contextmanager
    def trying(self, move: Any) -> Iterator[str]:
        """Play a move for the length of a block, and give its written form."""
        if self.verdict:
            raise IllegalMove("the game is over")
        self.board.push(move)
        self.moves.append(self.rules.format(move))
        try:
            yield self.moves[-1]
        finally:
            self.moves.pop()
            self.board.pop()

    def since(self, ply: int) -> tuple[int, list[tuple[Any, int]]]:
        """The check at an earlier ply, and each later move with the check that it gave."""
        taken_back = [self.board.pop() for _ in range(self.ply - ply)]
        check, later = self.check(), []
        for move in reversed(taken_back):
            self.board.push(move)
            later.append((move, self.check()))
        return check, later

    def view(self, *, live: bool) -> schema.Game:
        """The game as clients see it; `live` says that its peer is on the line."""
        opening, result = self.opening, self.result
        taken = dict(zip((self.side(0), self.side(1)), self.board.captures, strict=True))
        return schema.Game(
            id=self.id,
            game=opening.game,
            options=opening.options,
            start=opening.position,
            peer=opening.peer,
            suspended=result is None and (not live or self.dispute is not None),
            first=opening.first,
            ply=self.ply,
            turn=None if result else self.side(self.ply),
            moves=tuple(self.moves),
            position=self.board.position(),
            captures=schema.Captures(taken["home"], taken["away"]),
            last=self._last_move(),
            result=result,
            name=opening.name,
            started=opening.started,
            disputed=self.dispute,
        )

    def _last_move(self) -> schema.LastMove | None:
        if not self.moves:
            return None
        report = self.board.report()
        removed = tuple(schema.Removed(square, piece) for square, piece in report.removed)
        return schema.LastMove(self.side(self.ply - 1), self.moves[-1], removed, report.beam)
