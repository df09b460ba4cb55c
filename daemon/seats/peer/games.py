"""Gives each message about a game to the referee's side or to the copy's."""

from teled.daemon.api.errors import ApiError
from teled.daemon.seats.peer import translate
from teled.daemon.seats.peer.channel import explanation
from teled.daemon.seats.peer.copies import CopySide
from teled.daemon.seats.peer.referee import RefereeSide
from teled.daemon.seats.peer.sharing import MAX_SENT_FACTS, Sharing
from teled.daemon.table import actions
from teled.daemon.table.state import GameState
from teled.daemon.table.table import Table
from teled.wire import messages
from teled.wire.messages import BadMessage


class SharedGames:
    """Each method raises BadMessage or StorageFailed."""

    def __init__(self, sharing: Sharing) -> None:
        self._sharing = sharing
        self._hall, self._channel = sharing.hall, sharing.channel
        self.referee = RefereeSide(sharing)
        self.copies = CopySide(sharing)
        self._game_id = ""  # that the peer last named
        self._opened: messages.Opened | None = None  # while its facts are coming
        self._facts: list[messages.Fact | messages.BareMove] = []
        self._is_resetting = False

    def attends(self, table: Table) -> bool:
        return (
            self.copies.is_live(table) if table.referee else table.id not in self.referee.unshared
        )

    def follow(self, before: Table, after: Table) -> None:
        if after.referee is None:
            self.referee.follow(before, after)
        elif after.referee == self._sharing.peer.id:
            self.copies.follow(before, after)
        if after.cleared > before.cleared and after.serial and not self._is_resetting:
            self._channel.send(messages.Reset(bytes.fromhex(after.id)))

    def read(self, message: messages.Message) -> None:
        match message:
            case messages.Fact() | messages.BareMove():
                self._read_fact(message)
            case _ if self._opened:
                raise BadMessage("too few facts")
            case messages.Opened():
                if message.facts > MAX_SENT_FACTS:
                    raise BadMessage("too long a game")
                self._opened, self._facts, self._game_id = message, [], message.game.hex()
                self._finish_opening()
            case messages.Done() | messages.Refused():
                self.copies.answered(is_taken=isinstance(message, messages.Done))
            case messages.Holds():
                self.referee.compare_again(message)
            case (
                messages.Attendance()
                | messages.Dispute()
                | messages.Want()
                | messages.Board()
                | messages.Reset()
            ):
                table = self._hall.tables.get(message.game.hex())
                if table and table.concerns(self._sharing.peer.id):
                    self._read_about(table, message)
            case _:
                raise BadMessage(f"{type(message).__name__} out of place")

    def _read_about(self, table: Table, message: messages.Message) -> None:
        seating, owner = self._hall.seating, self._hall.room.owner
        is_copy = table.referee == self._sharing.peer.id
        match message:
            case messages.Dispute(_, text) if is_copy:
                self.copies.disputed(table, explanation(text))
            case messages.Dispute(_, text) if table.referee is None:
                self.referee.disputed(table, explanation(text))
            case messages.Attendance() if is_copy:
                self.copies.attend(table, message)
            case messages.Want() if is_copy:
                self._send_copy(table)
            case messages.Board() if is_copy and seating.host() is self._sharing.peer:
                seating.show(table, owner)
            case messages.Reset() if not table.serial and owner.board == table.id:
                seating.show(None, owner)
            case messages.Reset() if table.serial and table.state.result and not table.cleared:
                self._is_resetting = True
                try:
                    seating.clear(table)
                finally:
                    self._is_resetting = False

    def _send_copy(self, table: Table) -> None:
        self.copies.pause(table)
        try:
            if table.state.unreadable or not self._sharing.can_play(table):
                raise ApiError("wrong_state", "the copy here cannot be read either")
            self._sharing.send_whole(table, live=False)
        except ApiError as error:
            self._sharing.dispute(table, actions.told_to_caller(error).message)

    def _read_fact(self, message: messages.Fact | messages.BareMove) -> None:
        if self._opened:
            self._facts.append(message)
            self._finish_opening()
            return
        if isinstance(message, messages.Fact):
            self._channel.wants_prompt_receipt |= message.kind not in ("move", "level", "offer")
            self._game_id = message.game.hex() or self._game_id
        if table := self.copies.own(self._game_id):
            self.copies.told(table, message)
        else:
            self.referee.judge(self._game_id, message)

    def _finish_opening(self) -> None:
        if (opened := self._opened) is None or len(self._facts) < opened.facts:
            return
        self._opened = None
        try:
            state = self._whole(opened)
        except ApiError as error:
            why = actions.told_to_caller(error).message
            self._channel.send(messages.Dispute(opened.game, f"the rules here refuse it: {why}"))
            self._channel.answered(opened.ticket, messages.Refused(0, error.name, why))
            self.referee.unanswered.discard(opened.game.hex())
            return
        if self.referee.is_wanted(state.opening.id):
            self.referee.take_copy(state)
            return
        self._channel.wants_prompt_receipt |= not opened.ticket
        if table := self.copies.opened(opened, state):
            self._channel.answered(opened.ticket, f'"{table.id}"'.encode())

    def _whole(self, opened: messages.Opened) -> GameState:
        state = self._sharing.read_opening(opened)
        for message in self._facts:
            state = actions.play(state, translate.read_fact(state, message).fact)
        return state
