"""Writes a game as PGN that pente.org can read."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import count
from typing import Any

from teled.games import catalog
from teled.games import pgn_swaps as swaps
from teled.games import pgn_syntax as syntax
from teled.games.pente import SwapBoard
from teled.games.pgn_syntax import SCORES, UNDECIDED, OfferNote
from teled.games.protocol import Game, Options, Seat

WIDTH = 80
LINE_END = "\r\n"  # pente.org's reader knows no other


def write(
    game: Game[Any],
    moves: Sequence[str],
    *,
    players: tuple[str, str] = ("?", "?"),
    started: datetime | None = None,
    position: str | None = None,
    options: Options | None = None,
    winner: Seat | None = None,
    reason: str | None = None,
    clock: str | None = None,
    rated: bool = False,
    level: float | None = None,
    abandoned_by: Seat | None = None,
    times: Sequence[float | None] = (),
    offers: Sequence[OfferNote] = (),
) -> str:
    """One game, ending in a blank line so that games can be joined into one file.

    `players` go by seat. With no `winner` the game is a draw, unless it is still going on
    (no `reason`) or was `abandoned`. `clock` is such as "5+3" or "3d", and `times`
    gives the mover's seconds left after each move. `level` is the computer's, if it played.
    """
    options = options or {}
    abandoner = None if abandoned_by is None else players[abandoned_by]
    titled = options.get("variant") in catalog.variants(game)
    implied = {"variant": options["variant"]} if titled else {}
    usual = game.board(None, implied or None)
    defaults = {**usual.options, **implied}
    chosen = {key: value for key, value in options.items() if defaults.get(key) != value}
    control = clock and _time_control(clock)
    words: Sequence[Sequence[str]] = [[move] for move in moves]
    choice_tags: dict[str, str] = {}
    if isinstance(usual, SwapBoard):
        words, choice_tags = swaps.as_stones(moves)
    if choice_tags.get(swaps.SWAPPED_TAG) == swaps.YES:
        players, offers = (players[1], players[0]), swaps.exchanged(offers)
        winner = None if winner is None else Seat(1 - winner)
    score = UNDECIDED if winner is None and reason in (None, "abandoned") else SCORES[winner]
    tags = {
        "Game": catalog.title(game, options),
        "Site": "teled",
        "Event": "Live Game",
        "Round": "-",
        "Section": "-",
        "Date": f"{started:%m/%d/%Y}" if started else None,
        "Time": f"{started:%H:%M:%S}" if started else None,
        "TimeControl": control,
        "Clock": clock if clock != control else None,
        "Rated": "Y" if rated else "N",
        "Player 1 Name": players[0],
        "Player 2 Name": players[1],
        "ComputerLevel": f"{level:g}" if level else None,
        "RulesVersion": str(game.rules_version),
        "Options": json.dumps(chosen, sort_keys=True) if chosen else None,
        "Position": position if position != usual.position() else None,
        "Termination": reason,
        "AbandonedBy": abandoner,
        "Result": score,
        **choice_tags,
    }
    head = [f"[{name} {syntax.string(value)}]" for name, value in tags.items() if value is not None]
    lines = [""]
    for word in (*_movetext(words, times, offers), score):
        if lines[-1] and len(lines[-1]) + 1 + len(word) > WIDTH:
            lines.append("")
        lines[-1] += f" {word}" if lines[-1] else word
    return LINE_END.join([*head, "", *lines, "", ""])


def _time_control(clock: str) -> str:
    """pente.org refuses a game whose TimeControl has a fraction, so it is rounded up."""
    if clock.endswith("d"):
        return f"{clock[:-1]} days"
    return "+".join(str(math.ceil(float(part))) for part in clock.split("+"))


def _movetext(
    moves: Sequence[Sequence[str]], times: Sequence[float | None], offers: Sequence[OfferNote]
) -> Iterator[str]:
    """Each move is given as its words. It is the words that are numbered."""
    notes = defaultdict(list)  # by the number of moves before them
    for ply, seconds in enumerate(times, 1):
        if seconds is not None:
            notes[ply].append(syntax.clock_comment(seconds))
    for offer in offers:
        notes[min(offer.ply, len(moves))].append(syntax.offer_comment(offer))
    yield from notes[0]
    numbers = count()
    for ply, words in enumerate(moves, 1):
        for word in words:
            if (number := next(numbers)) % 2 == 0:
                yield syntax.move_number(number)
            yield syntax.symbol(word)
        yield from notes[ply]
