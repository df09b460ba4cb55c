"""Sums up each call from the station's outputs. No I/O."""

from collections.abc import Callable
from dataclasses import dataclass, field

from teled.daemon.api import schema
from teled.daemon.line.io import CallBegan, CallEnded, Output
from teled.games.text import apply_backspaces

MAX_CHAT = 8000  # characters of one call: the last ones
MAX_GAMES = 50  # of one call: the last ones
REPEAT_S = 600.0  # a caller who fails again in the same way within this time is not logged again


@dataclass(slots=True)
class _CallSoFar:
    started: str
    began_at: float
    peer: schema.Peer | None = None
    origin: str | None = None
    reason: str | None = None
    games: dict[str, schema.PlayedGame] = field(default_factory=dict)
    chat: str = ""


class CallSummary:
    """`date` gives the time of day, in ISO 8601."""

    def __init__(self, date: Callable[[], str]) -> None:
        self._date = date
        self._call: _CallSoFar | None = None
        self._last_failure: tuple[str | None, str, float] = None, "", 0.0

    def follow(self, output: Output, now: float) -> schema.PastCall | None:
        """Take in one output. Gives the call that it ends, if that is worth logging."""
        if isinstance(output, CallBegan):
            self._call = _CallSoFar(self._date(), now)
        if (call := self._call) is None:
            return None
        match output:
            case schema.StatusChanged(status=status, reason=reason):
                call.peer = status.peer or call.peer
                call.origin = status.origin or call.origin
                call.reason = call.reason or reason or None
            case schema.Ring(number=str(number)):
                call.origin = number
            case schema.ChatText(side="away", text=text):
                call.chat = apply_backspaces(call.chat, text)[-MAX_CHAT:]
            case schema.ChatCleared(side="away") if call.chat and call.chat[-1] != "\n":
                call.chat += "\n"  # it was typed, so the log keeps it
            case schema.GameResumed(game=game) if game.result:
                pass  # it is only on show, and was played in an earlier call
            case (
                schema.GameStarted(game=game)
                | schema.GameResumed(game=game)
                | schema.GameMoved(game=game)
                | schema.GameTakenBack(game=game)
                | schema.GameEnded(game=game)
            ) if call.peer is None or game.peer.id == call.peer.id:
                call.games[game.id] = schema.PlayedGame(game.id, game.game, game.ply, game.result)
                if len(call.games) > MAX_GAMES:
                    del call.games[next(iter(call.games))]
            case CallEnded():
                self._call = None
                return self._finish(call, now)
        return None

    def _finish(self, call: _CallSoFar, now: float) -> schema.PastCall | None:
        reason = call.reason or "missed"
        if call.peer is None:
            # Port scans and a cable's unanswered greetings must not push real calls out of the log.
            origin, last_reason, at = self._last_failure
            repeated = (origin, last_reason) == (call.origin, reason) and now - at < REPEAT_S
            if call.origin is None or repeated:
                return None
            self._last_failure = call.origin, reason, now
        return schema.PastCall(
            started=call.started,
            seconds=round(now - call.began_at, 1),
            peer=call.peer,
            origin=call.origin,
            reason=reason,
            games=tuple(call.games.values()),
            chat=call.chat,
        )
