"""What was read of one game in a PGN file."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from teled.games.pgn_syntax import UNDECIDED, UNKNOWN, OfferNote
from teled.games.protocol import Board, Game

_CLOCK = re.compile(r"[0-9]{1,6}(\.[0-9]{1,6})?\+[0-9]{1,6}(\.[0-9]{1,6})?")
_DAYS = re.compile(r"([0-9]{1,3}) ?d(ays?)?")
_DATE_FORMATS = ("%m/%d/%Y", "%Y.%m.%d")


@dataclass(frozen=True, slots=True)
class Fault:
    """The first thing wrong with a game. The message is one printable line."""

    line: int
    message: str
    unknown_game: bool = False  # its rules are not installed, so it could not be checked


@dataclass(slots=True)
class Record:
    """One game of a file, played through to its end or its first fault.

    All but its tags and its fault go by seat, even where the file goes by colour.
    """

    number: int  # in the file, from 1
    line: int  # where it starts
    tags: dict[str, str] = field(default_factory=dict)  # by name in lower case
    game: Game[Any] | None = None  # None, like `board`, if the tags are at fault
    board: Board[Any] | None = None
    moves: list[str] = field(default_factory=list)  # those played, in standard spelling
    result: str = UNDECIDED  # 1-0, 0-1, 1/2-1/2 or *
    fault: Fault | None = None
    reason: str | None = None  # why it ended, if the board or the record says
    times: list[float | None] = field(default_factory=list)  # the seconds left after each move
    offers: list[OfferNote] = field(default_factory=list)
    is_swapped: bool = False  # the file's Player 1 sat second, and swapped to the first colour

    @property
    def rated(self) -> bool:
        return self.tags.get("rated", "").upper().startswith("Y")

    @property
    def players(self) -> tuple[str, str]:
        """By seat; `?` where the record has no name."""
        tags = self.tags
        first = tags.get("player 1 name", tags.get("white", UNKNOWN))
        second = tags.get("player 2 name", tags.get("black", UNKNOWN))
        return (second, first) if self.is_swapped else (first, second)

    @property
    def start(self) -> str | None:
        """The position before the first move, in standard spelling."""
        if self.game is None or self.board is None:
            return None
        return self.game.board(self.tags.get("position"), self.board.options).position()

    @property
    def started(self) -> datetime | None:
        """With no time zone, which PGN does not give."""
        date, time = self.tags.get("date", "").strip(), self.tags.get("time", "").strip()
        for form in _DATE_FORMATS:
            for text, pattern in ((f"{date} {time}", f"{form} %H:%M:%S"), (date, form)):
                with suppress(ValueError):
                    return datetime.strptime(text, pattern)
        return None

    @property
    def clock(self) -> str | None:
        """Minutes and seconds added a move, such as `5+3`, or days a move, such as `3d`.

        None for a lone number, which in pente.org's turn-based games counts days.
        """
        text = self.tags.get("clock", self.tags.get("timecontrol", "")).strip()
        if days := _DAYS.fullmatch(text):
            return f"{days[1]}d"
        return text if _CLOCK.fullmatch(text) else None
