"""The ordinary replay: a call's bytes, decoded and checked against its commands and events.

It must hold for every recording in every later release. So it reads only what `format` freezes,
and knows nothing of timers or of the modem.
"""

from collections.abc import Iterable

from msgspec import ValidationError

from teled.daemon.api.errors import ApiError
from teled.daemon.replay.recording.format import INPUTS, RecordedEvent, unspell
from teled.daemon.replay.recording.reader import RecordedLine
from teled.daemon.replay.verify.chat import ChatCheck
from teled.daemon.replay.verify.findings import Mismatch, Tally
from teled.daemon.replay.verify.games import GameCheck, GuestCommand, Proposal
from teled.daemon.replay.verify.sent import SentCheck
from teled.games.protocol import GameError
from teled.wire import events, messages
from teled.wire.digests import game_id
from teled.wire.greeting import Greeting
from teled.wire.tap import Tap

_LISTENING = ("waiting", "connected")  # in any other state a station may ignore the line


def replay(lines: Iterable[RecordedLine], tally: Tally) -> None:
    """Go through the lines as far as the first difference."""
    call = _CallCheck(tally)
    for line in lines:
        try:
            call.take(line)
        except (Mismatch, GameError, ApiError, ValidationError) as error:
            mismatch = error if isinstance(error, Mismatch) else _refused(error)
            tally.differences.append(mismatch.difference(line, call.diagram()))
            return


def _refused(error: Exception, line: RecordedLine | None = None) -> Mismatch:
    return Mismatch("that the rules allow it", str(error), line)


class _CallCheck:
    """Hands each line to whichever check it concerns."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._tap = Tap(("in", "out"))
        self._chat = ChatCheck()
        self._sent = SentCheck()
        self._games = GameCheck(self._sent, tally)
        self._nonces = {"in": b"", "out": b""}
        self._starts = {"in": 0, "out": 0}
        self._step: RecordedLine | None = None  # the input whose consequences are being read
        self._step_sent: list[tuple[RecordedLine, messages.Message]] = []  # in this step
        self._ending = False

    def diagram(self) -> str | None:
        state = self._games.state
        return state.board.diagram() if state and not state.unreadable else None

    def take(self, line: RecordedLine) -> None:
        # The driver holds back bytes that may begin NO CARRIER until a tick, so the step goes on.
        goes_on = line.kind == "tick" and self._step is not None and self._step.kind == "in"
        if line.kind in INPUTS and not goes_on:
            self._end_step()
            self._step = None if line.kind == "tick" else line
        match line.kind:
            case "in" | "out" if not self._chat.with_guest:
                self._decode(line)
            case "event":
                self._event(line.value)
            case "command":
                self._chat.command(line.value)
                self._games.add(line.value)
            case "guest":
                self._chat.command(line.value, "away")
                self._games.add(GuestCommand(line.value))
            case "saved_chat":
                self._chat.saved = line.value
            case "reply" if line.value.game is not None:
                self._games.replied(line.value.game)
            case "refusal" if self._obeying(line.value.ticket):
                self._chat.refused()
                self._games.refused(line.value)
            case "refusal":
                self._games.refused_later(line.value)
            case "saved":
                self._games.load(line.value)
            case "call" if line.value == "ended":
                self._end_step()
                self._tally.whole = True

    def _obeying(self, ticket: int) -> bool:
        step = self._step
        return step is not None and step.kind == "command" and step.value.ticket == ticket

    def _event(self, event: RecordedEvent) -> None:
        if event.type in ("chat.text", "chat.cleared"):
            self._chat.event(event)
            self._tally.chat += len(event.text)
        elif event.type == "game.delivered":
            self._sent.delivered(event.id, event.ply)
        elif event.status:
            if event.status.peer and event.status.peer.get("guest"):
                self._chat.with_guest = True
                self._games.meet_guest()
            self._ending = event.status.state not in _LISTENING or event.reason is not None
        else:
            self._games.event(event)

    def _decode(self, line: RecordedLine) -> None:
        way = line.kind
        for item in self._tap.feed(way, unspell(line.value)):
            match item:
                case events.Message(data):
                    self._message(line, data)
                case events.Stream(data) if way == "in":
                    self._chat.received(data)
                case events.Stream(data):
                    self._chat.sent(data)
                case events.Established(nonce):
                    self._nonces[way] = nonce
                case events.Violation(why) if way == "out":
                    raise Mismatch("a frame that keeps to the protocol", why)

    def _message(self, line: RecordedLine, data: bytes) -> None:
        try:
            message = messages.decode(data)
        except messages.BadMessage as error:
            if line.kind == "out":  # a peer may send anything
                raise Mismatch("a message that keeps to the protocol", str(error)) from error
            return
        if isinstance(message, messages.ResumeChat):
            self._chat.resumed("home" if line.kind == "out" else "away", message)
        elif line.kind == "out":
            self._step_sent.append((line, message))
            if isinstance(message, Greeting):
                self._games.rules = dict(message.games)
            elif isinstance(message, messages.Standing):
                self._games.stood(message)
        elif isinstance(message, messages.Start):
            self._games.add(self._proposal(message, "in", "out"))
        else:
            self._games.add(message)

    def _proposal(self, start: messages.Start, way: str, back: str) -> Proposal:
        serial = self._starts[way]
        self._starts[way] += 1
        new_id = game_id(self._nonces[way], self._nonces[back], serial)
        return Proposal(new_id, start, "home" if way == "out" else "away")

    def _end_step(self) -> None:
        if step := self._step:
            self._chat.end_step(step, ending=self._ending)
            self._games.end_step(step, ending=self._ending)
        # Only now, since a message can be the first sign of what the step's input did.
        for line, message in self._step_sent:
            try:
                self._check_sent(message)
            except Mismatch as mismatch:
                mismatch.line = line
                raise
            except GameError as error:
                raise _refused(error, line) from error
        self._step_sent.clear()

    def _check_sent(self, message: messages.Message) -> None:
        self._sent.sent(message)
        if isinstance(message, messages.Start):
            self._games.proposal = self._proposal(message, "out", "in")
        elif isinstance(message, messages.Goodbye):
            self._chat.said_goodbye()
