"""What a guest's login and a guest's session share: the terminal's bytes, and the farewell."""

from abc import ABC, abstractmethod

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.accounts import TOO_MANY_GUESSES
from teled.daemon.line import endings
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.endings import Ending
from teled.daemon.line.session import Carrier, Stage
from teled.daemon.screen.wording import sentence
from teled.daemon.seats.causes import turned_away
from teled.daemon.seats.guest.context import Context
from teled.daemon.seats.guest.start import GuestStart
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.seats.guest.terminal.printer import Printer
from teled.daemon.table.actions import told_to_caller
from teled.games import catalog

LEAVING_S = 45.0  # the longest that last words may take
LAST_BYTE_S = 0.2  # for the farewell to get through the modems

_FAREWELLS = {
    endings.HANGUP: "The host has hung up.",
    endings.SHUTDOWN: "This line is closing down.",
    endings.IDLE: "Nobody has typed or moved for a while.",
    endings.CALL_LIMIT: "That is all the time that one call may take.",
}


class Conversation(ABC):
    """A `Session` with a person at a terminal."""

    stage: Stage
    is_private: bool  # nothing that is typed or sent may be recorded

    def __init__(
        self, context: Context, carrier: Carrier, terminal: GuestTerminal, now: float
    ) -> None:
        self.baud = carrier.baud
        self.peer: schema.Peer | None = None
        self.games = catalog.names()
        self.clue: str | None = None
        self.ending: Ending | None = None
        self.over = self.speaks_wire = False
        self.unfinished = False  # nobody can call a guest back
        self.active_at = now
        self.terminal = terminal
        self._context, self._seat, self._carrier = context, context.guest, carrier
        self._printer = Printer(terminal)
        self._give_up_at: float | None = None  # on the last words
        self._farewell: str | None = None  # once the call is ending, until it is written
        self._bytes_sent = self._bytes_received = 0

    @property
    def successor(self) -> GuestStart | None:
        """What the guest's session should now be made from."""
        return None

    @property
    def stats(self) -> schema.LinkStats:
        received = 0 if self.is_private else self._bytes_received  # or a password's length shows
        return schema.LinkStats(self._bytes_sent, received, queued=self.terminal.output.waiting)

    @property
    def deadline(self) -> float | None:
        output = self.terminal.output
        writing = output.ready_at if output.waiting or self._farewell is not None else None
        if self.ending:
            last = output.clear_at + LAST_BYTE_S if writing is None else writing
            return earliest((last, self._give_up_at))
        return earliest((writing, self._own_deadline))

    def receive(self, data: bytes, now: float) -> None:
        self._bytes_received += len(data)
        if self.ending is None:
            self.terminal.receive(data, now)

    def advance(self, now: float) -> bytes:
        terminal, output = self.terminal, self.terminal.output
        if self.ending and self._give_up_at is not None and now >= self._give_up_at:
            self.drop(self.ending)
        if self.over:
            return b""
        data = b""
        try:
            if self.ending is None:
                self._proceed(now)
            data += terminal.transmit(now)
            while output.is_idle(now) and self._write_more(now):
                data += terminal.transmit(now)
        except ApiError as error:
            self._fail(error, now)
        self._bytes_sent += len(data)
        if self.ending and self._has_said_goodbye and now >= output.clear_at + LAST_BYTE_S:
            self.drop(self.ending)
        return data

    def following(self, now: float) -> "Conversation":
        """The conversation that goes on from here with the same terminal."""
        return self

    def open(self, now: float) -> None:
        self.stage = Stage.OPEN

    def hear_news(self, now: float) -> None:  # noqa: B027
        """The news is fetched in `advance`, which follows."""

    def warn(self, text: str, now: float) -> None:
        self._printer.say(text)

    def leave(self, ending: Ending, now: float, by: float | None = None) -> None:
        self._end(ending, now)
        self._give_up_at = earliest((by, self._give_up_at))

    def drop(self, ending: Ending) -> None:
        if not self.over:
            said_goodbye = self._has_said_goodbye
            self.over, self.ending = True, self.ending or ending
            self._seat.leave(self.ending, said_goodbye)

    @property
    @abstractmethod
    def _own_deadline(self) -> float | None:
        """When to call `_proceed` or `_write_more`."""

    @abstractmethod
    def _proceed(self, now: float) -> None:
        """Act on what has been typed, on the hall's news and on the time."""

    def _write_more(self, now: float) -> bool:
        """This is called when the terminal is idle. Gives whether there was more."""
        if self._farewell is not None:
            self._printer.stop_asking()
            self._printer.say(self._farewell)
            self._farewell = None
        return self.terminal.output.waiting > 0

    @property
    def _has_said_goodbye(self) -> bool:
        return bool(self.ending) and self._farewell is None and not self.terminal.output.waiting

    def _fail(self, error: ApiError, now: float) -> None:
        """The hall turns the guest away, or cannot serve the call."""
        if self.ending:
            self.drop(self.ending)
        elif error.name == "not_authorized":
            self._end(turned_away(error.message), now)
        else:
            reason = "not_authorized" if error.message == TOO_MANY_GUESSES else error.name
            ending = Ending(reason, f"ended a guest's call: {error.message}")
            self._end(ending, now, sentence(told_to_caller(error).message))

    def _end(self, ending: Ending, now: float, words: str = "") -> None:
        if self.ending:
            return
        self.ending, self._give_up_at = ending, now + LEAVING_S
        if ending.reason in ("blocked", "busy"):
            why = sentence(ending.message.partition(": ")[2])
        else:
            why = _FAREWELLS.get(ending, "")
        self._farewell = " ".join(filter(None, (why, words, "Goodbye.")))
        self._seat.stop_play(ending)
