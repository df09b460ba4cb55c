"""One game as a replay keeps it, with the real rules and nothing of the station."""

from typing import Any

from teled.daemon.replay.recording.format import Options, Saved, Side
from teled.daemon.replay.recording.reader import RecordingError
from teled.daemon.replay.verify.findings import Mismatch, show
from teled.games import guard
from teled.games.protocol import Game, GameError, IllegalMove, UnknownGame
from teled.wire import messages
from teled.wire.digests import position_check
from teled.wire.messages import MOVE_CHECK_MASK

OTHER: dict[Side, Side] = {"home": "away", "away": "home"}


def load_rules(name: str) -> Game[Any]:
    """A game that is not installed is no fault of the call's, so this raises RecordingError."""
    try:
        return guard.load(name)
    except UnknownGame as error:
        raise RecordingError(f"it cannot be replayed here: {error}") from error


class Scoresheet:
    """Raises GameError if the rules refuse its start."""

    def __init__(
        self, game_id: str, name: str, first: Side, start: str | None, options: Options | None
    ) -> None:
        self.rules = load_rules(name)
        self.id = game_id
        self.first = first
        self.board = self.rules.board(start, options)
        self.start = self.board.position()
        self.moves: list[Any] = []
        self.checks = [self._check()]  # by ply
        self.resigned: set[Side] = set()
        self.accepted = self.abandoned = self.cleared = self.disputed = False

    @classmethod
    def proposed(cls, game_id: str, start: messages.Start, sender: Side) -> "Scoresheet":
        first = sender if start.sender_first else OTHER[sender]
        return cls(game_id, start.name, first, start.position or None, dict(start.options))

    @classmethod
    def restored(cls, saved: Saved) -> "Scoresheet":
        sheet = cls(saved.id, saved.game, saved.first, saved.start, saved.options)
        for move in saved.moves:
            sheet.play(sheet.rules.parse(move))
        sheet.resigned = set(saved.resigned)
        sheet.accepted = saved.accepted
        sheet.abandoned = saved.abandoned
        sheet.cleared = saved.cleared
        return sheet

    @property
    def ply(self) -> int:
        return len(self.moves)

    def side(self, ply: int) -> Side:
        """Who moves when `ply` moves have been made."""
        return OTHER[self.first] if ply % 2 else self.first

    @property
    def verdict(self) -> dict[str, Any] | None:
        """The result that nothing can overturn. One on the board beats a resignation."""
        if outcome := self.board.outcome:
            winner = None if outcome.winner is None else self.side(outcome.winner)
            row = {"row": list(outcome.row)} if outcome.row else {}
            return {"winner": winner, "reason": outcome.reason, **row}
        if "away" in self.resigned:
            return {"winner": None if "home" in self.resigned else "home", "reason": "resignation"}
        return {"winner": "away", "reason": "resignation"} if self.accepted else None

    @property
    def result(self) -> dict[str, Any] | None:
        return self.verdict or ({"winner": None, "reason": "abandoned"} if self.abandoned else None)

    def play(self, move: Any) -> None:
        if self.verdict:
            raise IllegalMove("the game is over")
        self.board.push(move)
        self.moves.append(move)
        self.checks.append(self._check())

    def message(self, ply: int) -> messages.Move:
        """The move that led to that ply, as it crosses the line."""
        move = self.rules.encode(self.moves[ply - 1])
        return messages.Move(self.checks[ply] & MOVE_CHECK_MASK, move)

    def allows(self, move: str | messages.Move) -> bool:
        """Whether a move could be played now and, if it bears a check, would give that."""
        try:
            self.play(
                self.rules.parse(move) if isinstance(move, str) else self.rules.decode(move.move)
            )
        except GameError:
            return False
        check = self.checks.pop() & MOVE_CHECK_MASK
        self.moves.pop()
        self.board.pop()
        return isinstance(move, str) or check == move.check

    def compare(self, shown: dict[str, Any], changes: dict[str, Any]) -> None:
        """Raise Mismatch unless the game that clients were shown is this one."""
        result, captures = self.result, self.board.captures
        own: dict[str, Any] = {
            "id": self.id,
            "game": self.rules.name,
            "first": self.first,
            "start": self.start,
            "ply": self.ply,
            "last": self._last(),
            "captures": {self.side(0): captures[0], self.side(1): captures[1]},
            "position": self.board.position(),
            "result": result,
            "turn": None if result else self.side(self.ply),
        }
        if "moves" in changes:
            own["moves"] = list(map(self.rules.format, self.moves))
        if isinstance(options := changes.get("options"), dict):  # a later release may have more
            own["options"] = {name: self.board.options.get(name) for name in options}
        _compare(shown, own, "")

    def _last(self) -> dict[str, Any] | None:
        if not self.moves:
            return None
        report = self.board.report()
        return {
            "side": self.side(self.ply - 1),
            "move": self.rules.format(self.moves[-1]),
            "removed": [{"square": square, "piece": piece} for square, piece in report.removed],
            "beam": list(map(list, report.beam)),
        }

    def _check(self) -> int:
        return position_check(self.id, self.ply, self.board.digest())


def _compare(shown: dict[str, Any], own: dict[str, Any], path: str) -> None:
    for name, value in own.items():
        recorded = shown.get(name)
        if recorded == value:
            continue
        if isinstance(recorded, dict) and isinstance(value, dict):
            _compare(recorded, value, f"{path}{name}.")
        raise Mismatch(f"{path}{name} {show(recorded)}", f"{path}{name} {show(value)}")
