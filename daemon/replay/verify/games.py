"""Checks each game that a recording shows against the game's own rules."""

from typing import Any

from msgspec import Struct, convert

from teled.daemon.replay.recording.encoder import as_json
from teled.daemon.replay.recording.format import ENDINGS, OTHER, Fields, Side, changed_game
from teled.daemon.replay.recording.reader import RecordingError
from teled.daemon.replay.verify.findings import Mismatch, show
from teled.daemon.table.boards import SharedBoard
from teled.games import guard
from teled.games.protocol import Board, UnknownGame


class _Played(Struct):
    """What the rest of a game follows from."""

    game: str
    options: dict[str, bool | int | str]
    start: str
    first: Side
    moves: tuple[str, ...]
    rules_version: int = 1


class GameCheck:
    """Raises Mismatch, ValidationError, or GameError where the rules refuse a move."""

    def __init__(self) -> None:
        self.board: Board[Any] | None = None
        self._shared: SharedBoard | None = None
        self._game: Fields = {}
        self._endings: set[tuple[str, Side | None]] = set()  # each reason and winner with a cause

    def allow(self, kind: str, side: Side | None) -> None:
        """Something has happened that may end the game off the board."""
        reason, wins = ENDINGS.get(kind, ("", None))
        winner = None if wins is None or side is None else side if wins else OTHER[side]
        self._endings.add((reason, winner))
        if {(reason, "home"), (reason, "away")} <= self._endings:  # the two crossed
            self._endings.add((reason, None))

    def forget_endings(self) -> None:
        self._endings.clear()

    def take(self, changes: Fields) -> None:
        self._game = game = changed_game(self._game, changes)
        if "id" not in game:
            raise Mismatch("a change to a game", "no game has begun")
        if game.get("unreadable"):
            self.board = self._shared = None
            return
        played = convert(game, _Played)
        if self._shared is None or changes.keys() & {"game", "options", "start", "rules_version"}:
            self._shared = _begin(played)
        self.board = board = self._shared.after(played.moves)
        sides = played.first, OTHER[played.first]
        ply, report, outcome = len(played.moves), board.report(), board.outcome
        own: Fields = {"ply": ply, "last": None}
        if ply:
            removed = [{"square": square, "piece": piece} for square, piece in report.removed]
            last = {"side": sides[(ply - 1) % 2], "move": played.moves[-1]}
            own["last"] = last | {"removed": removed, "beam": report.beam}
        own["captures"] = dict(zip(sides, board.captures, strict=True))
        own["position"] = board.position()
        own["result"] = game.get("result") if self._has_cause(game.get("result")) else None
        if outcome:
            winner = None if outcome.winner is None else sides[outcome.winner]
            row = {"row": outcome.row} if outcome.row else {}
            own["result"] = {"winner": winner, "reason": outcome.reason, **row}
        own["turn"] = None if own["result"] else sides[ply % 2]
        _compare(game, as_json(own), "")

    def _has_cause(self, result: Any) -> bool:
        ending = (result.get("reason"), result.get("winner")) if isinstance(result, dict) else None
        return any(ending == each for each in self._endings)


def _begin(played: _Played) -> SharedBoard:
    try:
        rules = guard.load(played.game, played.rules_version)
    except UnknownGame as error:  # that is no fault of the call's
        raise RecordingError(f"it cannot be replayed here: {error}") from error
    return SharedBoard(rules, played.start or None, played.options)


def _compare(shown: Fields, own: Fields, path: str) -> None:
    for name, value in own.items():
        recorded = shown.get(name)
        if recorded == value:
            continue
        if isinstance(recorded, dict) and isinstance(value, dict):
            _compare(recorded, value, f"{path}{name}.")
        raise Mismatch(f"{path}{name} {show(recorded)}", f"{path}{name} {show(value)}")
