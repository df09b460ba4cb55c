"""The messages that wait to be sent to a station, and what waits for their answers."""

from collections import deque
from collections.abc import Callable
from itertools import cycle

from teled.daemon.api.errors import ERRORS, ApiError
from teled.daemon.hall.room import Room
from teled.daemon.table.actions import told_to_caller
from teled.games.text import clean_line
from teled.wire import messages
from teled.wire.link import MAX_MESSAGE

DONE_DELAY_S = 1.0  # on a slow line, so that a quick reply can stand for the Done of a move
MAX_TICKETS = 64
MAX_EXPLANATION = 300  # characters


class Channel:
    """`wake` tells the line that there is something to take."""

    def __init__(self, room: Room, wake: Callable[[], None], *, is_slow: bool) -> None:
        self._room = room
        self.wake = wake
        self._is_slow = is_slow
        self._waiting: list[bytes] = []
        self._sent = self._delivered = self._last_fact = 0  # counts of messages
        self._receipts: deque[tuple[int, Callable[[bool], None]]] = deque()
        self._tickets: dict[int, Callable[[bytes | ApiError], None]] = {}
        self._numbers = cycle(range(1, 256))
        self.owes_done = False
        self.wants_prompt_receipt = False  # the peer's owner is waiting to hear that it arrived
        self.has_play = False  # something that keeps the call from being idle is waiting

    def send(self, message: messages.Message) -> None:
        """Raises too_large."""
        data = fitted(message)
        self.pay_done()
        self._waiting.append(data)
        self._sent += 1
        if isinstance(message, messages.Fact | messages.BareMove):
            self._last_fact = self._sent
        self.has_play |= not isinstance(message, messages.Notice | messages.Post)
        self.wake()

    def take(self) -> list[bytes]:
        waiting, self._waiting = self._waiting, []
        return waiting

    def send_done(self, *, for_move: bool) -> None:
        if for_move and self._is_slow:
            self.pay_done()
            self.owes_done = True
            self._room.set_timer(self, self._room.now + DONE_DELAY_S, self.pay_done)
        else:
            self.send(messages.Done())

    def pay_done(self) -> None:
        if self.owes_done:
            self.owes_done = False
            self.send(messages.Done())

    # Receipts

    @property
    def has_undelivered_fact(self) -> bool:
        return self._last_fact > self._delivered

    def when_delivered(self, then: Callable[[bool], None]) -> None:
        if self._delivered >= self._sent:
            then(True)
        else:
            self._receipts.append((self._sent, then))

    def note_delivered(self, count: int) -> None:
        self._delivered = count
        while self._receipts and self._receipts[0][0] <= count:
            self._receipts.popleft()[1](True)

    # Tickets

    def ask(
        self, message: Callable[[int], messages.Message], then: Callable[[bytes | ApiError], None]
    ) -> None:
        """Send a message with a new ticket. `then` is given the Response's JSON, or the refusal."""
        if len(self._tickets) >= MAX_TICKETS:
            raise ApiError("too_large", f"{MAX_TICKETS} requests already wait for the other end")
        ticket = next(each for each in self._numbers if each not in self._tickets)
        self.send(message(ticket))
        self._tickets[ticket] = then

    def answered(self, ticket: int, answer: bytes | messages.Refused) -> None:
        if then := self._tickets.pop(ticket, None):
            then(answer if isinstance(answer, bytes) else _error(answer))

    def refuse(self, ticket: int, error: ApiError) -> None:
        told = told_to_caller(error)
        self.send(messages.Refused(ticket, told.name, told.message[:MAX_EXPLANATION]))

    def close(self) -> None:
        self._room.set_timer(self, None, self.pay_done)
        while self._receipts:
            self._receipts.popleft()[1](False)
        for ticket in list(self._tickets):
            why = "the call ended before the other end answered"
            self._tickets.pop(ticket)(ApiError("not_connected", why))


def fitted(message: messages.Message) -> bytes:
    """The message's bytes. Raises too_large."""
    try:
        if len(data := messages.encode(message)) <= MAX_MESSAGE:
            return data
    except messages.BadMessage:
        pass
    raise ApiError("too_large", f"that does not fit in a message of {MAX_MESSAGE} bytes")


def explanation(text: str) -> str:
    """A peer's words, as one bounded line."""
    return clean_line(text)[:MAX_EXPLANATION]


def _error(refused: messages.Refused) -> ApiError:
    is_known = refused.name in (*ERRORS, "invalid_params")
    return ApiError(refused.name if is_known else "wrong_state", explanation(refused.text))
