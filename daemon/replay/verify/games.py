"""Checks a call's games: each event needs a cause, and each cause its event.

A cause is a client's command or a message from the peer. It waits until the step's next event,
and only then touches the board, because a station that is hanging up or cannot save may rightly
ignore it. Where a station has a choice, the event that is coming shows which it made.
"""

from collections import deque
from dataclasses import dataclass
from typing import Any, TypeAlias

from teled.daemon.replay.recording.format import (
    RecordedCommand,
    RecordedEvent,
    RecordedRefusal,
    Saved,
    Side,
)
from teled.daemon.replay.recording.reader import RecordedLine
from teled.daemon.replay.verify.findings import Mismatch, Tally, show
from teled.daemon.replay.verify.scoresheet import Scoresheet
from teled.daemon.replay.verify.sent import Promises
from teled.wire import messages
from teled.wire.messages import MOVE_CHECK_MASK

STARTED, MOVED, ENDED, DISPUTED = "game.started", "game.moved", "game.ended", "game.disputed"


@dataclass(frozen=True, slots=True)
class Offer:
    """A start, with the id that its place in the call gives it."""

    id: str
    start: messages.Start


@dataclass(frozen=True, slots=True)
class _LastMove:
    """The move just played has decided the game."""


Cause: TypeAlias = RecordedCommand | messages.Message | Offer | _LastMove


class Umpire:
    """Raises Mismatch, or GameError where the rules refuse what the station took."""

    def __init__(self, promises: Promises, tally: Tally) -> None:
        self.sheet: Scoresheet | None = None
        self.offered: Offer | None = None  # home's latest
        self._promises = promises
        self._tally = tally
        self._causes: deque[Cause] = deque()
        self._starting: int | None = None  # the ticket of a start that awaits its answer
        self._shown: dict[str, Any] = {}  # the game as clients last saw it
        self._proposal: Scoresheet | None = None  # from an earlier call
        self._peer_ply: int | None = None  # while settling a game that both ends have
        self._claim: tuple[int, int] | None = None  # the peer's latest check, and its mask

    def load(self, saved: Saved) -> None:
        sheet = Scoresheet.restored(saved)
        if saved.proposal:
            self._proposal = sheet
        else:
            self.sheet = sheet
            self._promises.restore(sheet)

    def add(self, cause: Cause) -> None:
        self._causes.append(cause)

    def refused_later(self, refusal: RecordedRefusal) -> None:
        """A command of an earlier step came to nothing."""
        if refusal.ticket == self._starting:
            self._starting = None

    def refused(self, refusal: RecordedRefusal) -> None:
        """This step's command came to nothing. If the rules were blamed, they must agree."""
        command, sheet = self._causes.pop() if self._causes else None, self.sheet
        if not (sheet and isinstance(command, RecordedCommand) and command.do == "game.move"):
            return
        if refusal.name == "illegal_move" and sheet.allows(command.move):
            raise Mismatch(f"illegal_move: {refusal.message}", f"{show(command.move)} is legal")
        if refusal.name == "not_your_turn" and sheet.side(sheet.ply) == "home":
            raise Mismatch("not_your_turn", "it is home's turn")

    def event(self, event: RecordedEvent) -> None:
        if event.game is None:
            return
        self._show(event.game)
        # Between calls, the board may hold a game with somebody else.
        if event.type in (ENDED, "game.suspended") and not self._showing_own:
            return
        if event.type in (STARTED, MOVED, ENDED, DISPUTED):
            self._explain(event.type)
        if self.sheet is None:
            raise Mismatch(event.type, "no game is on the board")
        self.sheet.compare(self._shown, event.game)
        self._test_claim(self.sheet)
        self._tally.games += event.type in (STARTED, "game.resumed")
        self._tally.moves += event.type == MOVED

    def replied(self, game: dict[str, Any]) -> None:
        repeats_an_event = game == {"ply": self._shown.get("ply")}
        self._show(game)
        if self.sheet and self._showing_own and not repeats_an_event:
            self.sheet.compare(self._shown, game)

    def end_step(self, step: RecordedLine, *, ending: bool) -> None:
        """A station that is `ending` its call may have stopped listening."""
        if due := self._advance(None):
            if not ending:
                raise Mismatch("no event", f"{due}, from {self._describe(self._causes[0])}", step)
            self._causes.clear()

    @property
    def _showing_own(self) -> bool:
        return self.sheet is not None and self._shown.get("id") == self.sheet.id

    def _show(self, game: dict[str, Any]) -> None:
        if "id" in game:
            self._shown.clear()
        self._shown.update(game)

    def _explain(self, event: str) -> None:
        due = self._advance(event)
        if due is None:
            raise Mismatch(event, "no command or message that would cause it")
        if due != event:
            raise Mismatch(event, f"{due}, from {self._describe(self._causes[0])}")
        self._apply(self._causes.popleft(), due)

    def _advance(self, coming: str | None) -> str | None:
        """Apply causes up to the first that needs an event, and give that event's type."""
        while self._causes:
            due = self._due(self._causes[0], coming)
            hidden = due in (MOVED, ENDED) and self.sheet is not None and self.sheet.cleared
            if due and not hidden:
                return due
            self._apply(self._causes.popleft(), due)
        return None

    def _describe(self, cause: Cause) -> str:
        if isinstance(cause, RecordedCommand):
            return f"the command {cause.do}"
        if isinstance(cause, _LastMove):
            return "the last move"
        return f"the opponent's {type(cause).__name__}"

    def _test_claim(self, sheet: Scoresheet) -> None:
        # After the boards have been compared, which tells a user more than two hashes do.
        claim, self._claim = self._claim, None
        if claim and claim[0] != (own := sheet.checks[-1] & claim[1]):
            raise Mismatch(f"the position's check {claim[0]:#x}, as on the line", f"{own:#x}")

    # Which event a cause needs

    def _due(self, cause: Cause, coming: str | None) -> str | None:
        match cause:
            case Offer(game_id):
                return STARTED if coming == STARTED and self._shown.get("id") == game_id else None
            case messages.Agree(game) if self.offered and self.offered.id == game.hex():
                return None if self._starting is None else STARTED
            case messages.Standing(game) if self._proposal and self._proposal.id == game.hex():
                return STARTED
            case _ if self.sheet:
                due = self._due_in_game(self.sheet, cause, coming)
                settling = self._peer_ply is not None or isinstance(cause, messages.Standing)
                # A station may leave it to the peer to dispute a game that was over already.
                optional = due == DISPUTED and settling and self.sheet.result is not None
                return None if optional and coming != DISPUTED else due
        return None

    def _due_in_game(self, sheet: Scoresheet, cause: Cause, coming: str | None) -> str | None:
        match cause:
            case RecordedCommand(do="game.move"):
                return MOVED
            case messages.Move() if not sheet.disputed:
                # Only while settling may the peer give home back a move that home has lost.
                in_turn = sheet.side(sheet.ply) == "away"
                if coming == MOVED and (in_turn or self._peer_ply is not None):
                    return MOVED
                return MOVED if in_turn and sheet.allows(cause) else DISPUTED
            case _LastMove() | RecordedCommand(do="game.abandon", id=sheet.id):
                return ENDED
            case messages.Standing():
                return _due_on_standing(sheet, cause, coming)
            case messages.Settled() if (self._peer_ply or 0) > sheet.ply and not sheet.disputed:
                return DISPUTED
            case _ if isinstance(cause, messages.AboutGame) and cause.game.hex() == sheet.id:
                return self._due_when_told(sheet, cause, coming)
        return None

    def _due_when_told(
        self, sheet: Scoresheet, message: messages.AboutGame, coming: str | None
    ) -> str | None:
        match message:
            case messages.Resign() if sheet.verdict is None:
                return ENDED
            case messages.Accept() if sheet.verdict is None:
                restoring = self._peer_ply is not None and coming == ENDED
                if "home" in sheet.resigned or restoring:
                    return ENDED
                return None if sheet.disputed else DISPUTED
            case messages.Abandon() if sheet.result is None:
                return ENDED
            case messages.Dispute() if not sheet.disputed:
                return DISPUTED
        return None

    # What it does

    def _apply(self, cause: Cause, due: str | None) -> None:
        if due == STARTED:
            self._start(cause)
        elif isinstance(cause, RecordedCommand) and cause.do == "game.start":
            self._starting = cause.ticket
            self._promises.propose(cause)
        elif self.sheet and due == DISPUTED:
            self.sheet.disputed = True
            self._note(self.sheet, cause)
        elif self.sheet and due == MOVED:
            self._move(self.sheet, cause)
        elif self.sheet and due == ENDED:
            self._end(self.sheet, cause)
        elif self.sheet:
            self._note(self.sheet, cause)

    def _start(self, cause: Cause) -> None:
        offer, self.offered = cause if isinstance(cause, Offer) else self.offered, None
        if offer is None:
            self.sheet, self._proposal = self._proposal, None
            self._causes.appendleft(cause)  # the standing may also say that home is behind
            return
        sender: Side = "away" if offer is cause else "home"
        self.sheet = Scoresheet.proposed(offer.id, offer.start, sender)
        self._claim = offer.start.check, ~0
        if sender == "away":
            self._promises.allow(messages.Agree, self.sheet)

    def _move(self, sheet: Scoresheet, cause: Cause) -> None:
        if isinstance(cause, messages.Move):
            sheet.play(sheet.rules.decode(cause.move))
            self._claim = None if sheet.cleared else (cause.check, MOVE_CHECK_MASK)
        elif isinstance(cause, RecordedCommand):
            if sheet.side(sheet.ply) != "home":
                raise Mismatch(f"home's move {show(cause.move)}", "it is the opponent's turn")
            sheet.play(sheet.rules.parse(cause.move))
            self._promises.owe(sheet, sheet.ply)
        if sheet.board.outcome:
            self._causes.appendleft(_LastMove())

    def _end(self, sheet: Scoresheet, cause: Cause) -> None:
        match cause:
            case messages.Resign():
                sheet.resigned.add("away")
                self._promises.allow(messages.Accept, sheet)
            case messages.Accept():
                sheet.accepted = True
            case RecordedCommand() | messages.Abandon() | messages.Standing():
                sheet.abandoned = True

    def _note(self, sheet: Scoresheet, cause: Cause) -> None:
        match cause:
            case RecordedCommand(do="game.resign"):
                sheet.resigned.add("home")
                self._promises.allow(messages.Resign, sheet)
            case RecordedCommand(do="game.reset"):
                sheet.cleared = True
            case messages.Reset(game) if game.hex() == sheet.id and sheet.result:
                sheet.cleared = True
            case messages.Standing() if (peer_ply := _peer_ply(sheet, cause)) is not None:
                self._peer_ply = peer_ply
                self._promises.repeat(sheet, peer_ply)
            case messages.Settled():
                self._peer_ply = None


def _peer_ply(sheet: Scoresheet, standing: messages.Standing) -> int | None:
    """How far the peer has this game, if it has it at all."""
    if standing.game.hex() == sheet.id:
        return standing.ply
    return 0 if standing.proposal.hex() == sheet.id else None


def _due_on_standing(
    sheet: Scoresheet, standing: messages.Standing, coming: str | None
) -> str | None:
    ply = _peer_ply(sheet, standing)
    if ply is None:
        return ENDED if sheet.result is None else None
    if standing.game.hex() == sheet.id and ply <= sheet.ply and standing.check != sheet.checks[ply]:
        return DISPUTED
    # How far apart two ends may be is for the station to say.
    return DISPUTED if coming == DISPUTED and ply != sheet.ply else None
