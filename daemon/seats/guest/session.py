"""A session with a guest, from the first Return to the farewell."""

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.line import endings
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import Concealed, Log, Reply
from teled.daemon.line.session import Carrier, Context, Stage
from teled.daemon.screen.wording import sentence
from teled.daemon.seats.guest.full_screen import FullScreen, affordable
from teled.daemon.seats.guest.line_mode import LineMode
from teled.daemon.seats.guest.login import Login
from teled.daemon.seats.guest.mode import Mode, ModeChoice, usual_palette
from teled.daemon.seats.guest.terminal.charsets import ASCII
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.seats.guest.terminal.printer import Printer
from teled.daemon.seats.guest.visit import Visit
from teled.daemon.table.current import StorageFailed
from teled.daemon.table.facts import Fact
from teled.daemon.table.state import GameState

LOGIN_S = 60.0  # from the first Return until the guest is known
LEAVING_S = 45.0  # the longest that last words may take
FAREWELL_S = 3.0  # with less time than this left, a screen is not finished before the farewell
XOFF_GRACE_S = 5.0  # once XOFF has held up a move for this long, any byte starts the guest's clock
LAST_BYTE_S = 0.2  # for the farewell to get through the modems
MAX_CHAT_WAITING = 64 << 10  # bytes; home's chat is refused while more wait for the line
CHAT_LINE_BYTES = 20  # what line mode adds to each line of chat
STAND_IN = b"*"  # what a recording has in place of a whole password
CANCEL = b"\x1a"  # what it has in place of a hidden byte that cut a key's code short

UNREADABLE = "Your last game cannot be read for now. It waits, unless you start another."

GUEST_LEFT = Ending("peer_hangup", "the guest hung up")
NO_NAME = Ending(
    "no_opponent", f"a caller at a terminal did not sign in within {LOGIN_S:.0f} seconds"
)

_FAREWELLS = {
    endings.HANGUP: "The host has hung up.",
    endings.SHUTDOWN: "This line is closing down.",
    endings.IDLE: "Nobody has typed or moved for a while.",
    endings.CALL_LIMIT: "That is all the time that one call may take.",
    NO_NAME: "That took too long.",
}


class GuestSession:
    """A `Session` with a person at a terminal. It begins at the stage GREETING."""

    def __init__(
        self, context: Context, carrier: Carrier, terminal: GuestTerminal, now: float
    ) -> None:
        self.baud = carrier.baud
        self.stage = Stage.GREETING
        self.peer: schema.Peer | None = None
        self.games = context.settings.game_names
        self.clue: str | None = None
        self.ending: Ending | None = None
        self.over = False
        self.takes_offers = True
        self.speaks_wire = False
        self.active_at = now
        self.unfinished = False  # nobody can call a guest back
        self._context, self._carrier, self._terminal = context, carrier, terminal
        self._printer = Printer(terminal)
        self._login = Login(context, carrier, terminal, self._printer)
        self._visit: Visit | None = None
        self._mode: Mode | None = None
        self._suited: ModeChoice | None = None  # the mode that the terminal's answers called for
        self._early_keys: list[str] = []  # typed behind the password, before the call is open
        self._give_up_at: float | None = now + LOGIN_S  # on the login, or on the last words
        self._farewell: str | None = None  # once the session is ending, until it is written
        self._concealing = False  # the recorder was told that hidden text may follow
        self._bytes_sent = self._bytes_received = 0
        self._paused_when_delivered = 0.0  # the output's `paused_for`, when the guest had seen all
        if why := context.check_caller(carrier, None):
            self._end(endings.kept_out(why), now, sentence(why))

    @property
    def stats(self) -> schema.LinkStats:
        waiting = self._terminal.output.waiting
        return schema.LinkStats(self._bytes_sent, self._bytes_received, queued=waiting)

    @property
    def deadline(self) -> float | None:
        output = self._terminal.output
        if output.waiting or self._farewell is not None:
            writing: float | None = output.ready_at
        elif self.ending:
            writing = output.clear_at + LAST_BYTE_S
        elif self._mode and (due := self._mode.deadline) is not None:
            writing = max(due, output.ready_at)
        else:
            writing = None
        reading = (None,) if self.ending else (self._terminal.deadline, self._login.deadline)
        times = (writing, self._give_up_at, *reading)
        return earliest(times)

    # What the guest does

    def receive(self, data: bytes, now: float, skip: int = 0) -> None:
        """Take bytes, of which the first `skip` came before the guest's first Return."""
        terminal, keys, hidden = self._terminal, [], False
        paused_s = terminal.output.paused_for(now) - self._paused_when_delivered
        if paused_s > XOFF_GRACE_S and not self.ending:
            self._note_all_delivered(now)  # or a guest could stop the clock with XOFF
        recorded = bytearray(data[:skip])
        for byte in data[skip:]:
            was_within_code = terminal.is_within_code
            keys += terminal.read(byte, now)
            if self.peer is None:
                self._log_in(keys, now)
            if terminal.took_text and self._is_hiding:
                recorded += CANCEL if was_within_code else b""
                recorded += b"" if self._login.has_hidden_text else STAND_IN
                hidden = self._login.has_hidden_text = True
            else:
                recorded.append(byte)
                terminal.learn_from_pause(now)
        self._bytes_received += len(recorded)  # the true count would give a password's length away
        self._press(keys + terminal.due_keys(now), now)
        if hidden or self._concealing or self._may_hide:
            self._concealing = self._may_hide
            self._context.out.append(Concealed(data, bytes(recorded), self._concealing))

    def _log_in(self, keys: list[str], now: float) -> None:
        """Give the login its keys, and take those from the list."""
        login = self._login
        if self._terminal.took_text and not self.ending:
            login.begin(has_typed=True)
        while keys and self.peer is None:
            key = keys.pop(0)
            if self.ending is None:
                login.press(key, now)
            if login.refusal:
                self._end(login.refusal, now)
            elif login.peer and self.ending is None:
                self._admit(login.peer, now)

    def _admit(self, peer: schema.Peer, now: float) -> None:
        if why := self._context.check_caller(self._carrier, peer.id):
            self._end(endings.kept_out(why), now, sentence(why))
            return
        try:
            self._visit = Visit(self._context, self._carrier, peer)
        except StorageFailed as error:
            self._end_for_storage(error, now)
            return
        self.peer, self.stage, self._give_up_at = peer, Stage.READY, None
        self._context.out.append(Log("info", f"connected to the guest {peer.name!r} ({peer.id})"))
        self._printer.say(self._login.greeting)
        if (last := self._context.game.state) and last.unreadable and not last.cleared:
            self._printer.say(UNREADABLE)

    def _press(self, keys: list[str], now: float) -> None:
        if self.peer is None:
            self._log_in(keys, now)
        if not keys or self.ending:
            return
        if not (self._mode and self._visit):
            self._early_keys += keys
            return
        self.active_at = now
        self._note_all_delivered(now)  # or a guest could stop the clock by keeping the line busy
        self._mode.press(keys, now)
        if self._visit.has_hung_up:
            self._end(GUEST_LEFT, now)
        else:
            self._follow_wish(now)

    # The course of the call

    def open(self, now: float) -> None:
        assert self._visit
        self.stage, self.active_at = Stage.OPEN, now
        try:
            self._visit.open()
        except StorageFailed as error:
            self._end_for_storage(error, now)
            return
        self._suit_the_terminal(now)
        keys, self._early_keys = self._early_keys, []
        self._press(keys, now)

    def advance(self, now: float) -> bytes:
        terminal = self._terminal
        if self.ending is None:
            self._press(terminal.due_keys(now), now)
        if self.ending is None and self.peer is None:
            self._login.advance(now)
        if self._give_up_at is not None and now >= self._give_up_at:
            if self.ending:
                self.drop(self.ending)
            else:
                self._end(NO_NAME, now)
        if self.over:
            return b""
        if self._mode and self.ending is None:
            self._suit_the_terminal(now)
        self._pass_on_news(now)
        data = terminal.transmit(now)
        while terminal.output.is_idle(now) and self._write_more(now):
            data += terminal.transmit(now)
        self._bytes_sent += len(data)
        self._note_what_is_sent(now)
        self._note_hiding()
        return data

    def _write_more(self, now: float) -> bool:
        """Gives whether there was more."""
        mode = self._mode
        must_finish = self._give_up_at is not None and now >= self._give_up_at - FAREWELL_S
        if mode and not (self.ending and (mode.is_up_to_date or must_finish)):
            mode.write(now)
            self._follow_wish(now)
        if self._farewell is not None and not self._terminal.output.waiting:
            if mode:
                mode.close()
            self._printer.stop_asking()
            self._printer.say(self._farewell)
            self._mode = self._farewell = None
        return self._terminal.output.waiting > 0

    def _note_what_is_sent(self, now: float) -> None:
        output = self._terminal.output
        if output.waiting or self._farewell is not None:
            return
        if self.ending and now >= output.clear_at + LAST_BYTE_S:
            self.drop(self.ending)
        elif self._mode and self._mode.is_up_to_date:
            self._note_all_delivered(now)

    def _note_all_delivered(self, now: float) -> None:
        if self._visit and self._mode:
            self._paused_when_delivered = self._terminal.output.paused_for(now)
            self._visit.note_all_delivered()

    @property
    def _is_hiding(self) -> bool:
        """A caller who is being turned away may have typed a password ahead of its prompt."""
        return self.peer is None and (self._printer.hiding or self.ending is not None)

    @property
    def _may_hide(self) -> bool:
        """Whether the next byte may be hidden text. A Return that is held may lead to some."""
        is_about_to = self.peer is None and self._terminal.deadline is not None
        return not self.over and (self._is_hiding or is_about_to)

    def _note_hiding(self) -> None:
        """The modem's driver may hold a byte back, so the recorder must be told in advance."""
        if self._may_hide != self._concealing:
            self._concealing = self._may_hide
            self._context.out.append(Concealed(b"", b"", self._concealing))

    def _pass_on_news(self, now: float) -> None:
        if self._visit and self._mode and self.ending is None:
            for event in self._visit.news():
                self._mode.show(event, now)

    def _suit_the_terminal(self, now: float) -> None:
        """Choose the mode, and choose again if an answer of the terminal's comes late."""
        terminal = self._terminal
        charset = terminal.probe.charset or ASCII
        palette = usual_palette(charset, terminal.baud)
        choice = ModeChoice(terminal.suits_full_screen, charset, palette)
        if choice != self._suited:
            self._suited = choice
            if choice.full_screen and self._visit:
                choice = affordable(self._visit, choice, self._terminal.baud)
            self._switch(choice, now)

    def _follow_wish(self, now: float) -> None:
        if self._mode and self._mode.wanted and self.ending is None:
            self._switch(self._mode.wanted, now)

    def _switch(self, choice: ModeChoice, now: float) -> None:
        assert self._visit
        self._pass_on_news(now)
        if self._mode:
            self._mode.close()
        self._terminal.set_charset(choice.charset)
        if choice.full_screen:
            self._mode = FullScreen(self._visit, self._terminal, choice, now)
        else:
            self._mode = LineMode(self._visit, self._terminal, self._printer)

    # What home does. The guest is shown it through the station's events.

    def chat(self, text: str, now: float) -> None:
        size = len(text) + CHAT_LINE_BYTES * text.count("\n")
        if self._terminal.output.waiting + size > MAX_CHAT_WAITING:
            why = f"nothing was queued: at most {MAX_CHAT_WAITING} bytes can wait for the line"
            raise ApiError("too_large", why)
        self.active_at = now

    def start(self, ticket: int, command: methods.StartGame, now: float) -> None:
        assert self._visit
        self._context.out.append(Reply(ticket, self._visit.start(command, "home")))
        self.active_at = now

    def tell(self, state: GameState, fact: Fact, now: float) -> None:
        if self._visit and state.opening.peer.id == self._visit.peer.id:
            self.active_at = now
            try:
                self._visit.follow(state, fact)
            except StorageFailed as error:
                self._end_for_storage(error, now)
            self._pass_on_news(now)

    # Ending

    def leave(self, ending: Ending, now: float, by: float | None = None) -> None:
        self._end(ending, now)
        if by is not None:
            self._give_up_at = min(by, self._give_up_at or by)

    def drop(self, ending: Ending) -> None:
        if self.over:
            return
        self.over, self.ending = True, self.ending or ending
        self._note_hiding()
        if isinstance(self._mode, LineMode) and (unsent := self._terminal.output.waiting):
            text = f"{unsent} bytes of text had not reached the guest: they are dropped"
            self._context.out.append(Log("warning", text))
        if self._visit:
            self._context.game.end_call()

    def withdraw(self, data: bytes, frames: bytes) -> None:
        """The caller is a teled after all, so the recording needs frames that were hidden."""
        if self._concealing:
            self._context.out.append(Concealed(data, frames if self._printer.hiding else data))

    def _end_for_storage(self, error: StorageFailed, now: float) -> None:
        self._end(Ending(error.name, error.message), now, "The games here cannot be read or saved.")

    def _end(self, ending: Ending, now: float, why: str = "") -> None:
        if self.ending:
            return
        self._pass_on_news(now)
        self.ending, self._give_up_at = ending, now + LEAVING_S
        game = self._visit.game if self._visit else None
        if is_blocked := ending.reason == "blocked":
            why = why or "This line does not take your calls."
        is_kept = game and game.result is None and self._login.is_kept and not is_blocked
        kept = "Your game is kept for your next call." if is_kept else ""
        self._farewell = " ".join(filter(None, (why or _FAREWELLS.get(ending), kept, "Goodbye.")))
        if self._visit:
            self._context.game.suspend()
