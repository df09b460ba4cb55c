"""A session with a guest who has signed in: it joins the terminal, a mode and the guest's seat."""

from contextlib import suppress

from msgspec.structs import replace

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import Log
from teled.daemon.line.session import Stage
from teled.daemon.seats.guest.context import Context
from teled.daemon.seats.guest.conversation import Conversation
from teled.daemon.seats.guest.full_screen import FullScreen, affordable
from teled.daemon.seats.guest.line_mode import LineMode
from teled.daemon.seats.guest.login import Login
from teled.daemon.seats.guest.mode import Mode, ModeChoice, usual_palette
from teled.daemon.seats.guest.start import GuestStart
from teled.daemon.seats.guest.terminal.charsets import ASCII
from teled.daemon.seats.guest.terminal.device import GuestTerminal

FAREWELL_S = 3.0  # with less time than this left, a screen is not finished before the farewell
XOFF_GRACE_S = 5.0  # once XOFF has held up a move for this long, any byte starts the guest's clock

GUEST_LEFT = Ending("peer_hangup", "the guest hung up")
TOO_MUCH = "That was too much at once, so the end of it was dropped."

# The news that keeps a call from being idle. Others' shouts and seeks do not.
_PLAY = (schema.ChatText, schema.GameStarted, schema.GameMoved, schema.GameOffered)


class GuestSession(Conversation):
    def __init__(self, context: Context, start: GuestStart, now: float) -> None:
        terminal = GuestTerminal.restored(start.terminal, now)
        super().__init__(context, start.carrier, terminal, now)
        self.stage, self.peer, self.is_private = start.stage, start.peer, False
        self._start = start
        self._mode: Mode | None = None  # from the first step in which the call is open
        self._choice = start.choice  # of that mode
        self._suited = start.choice and self._suitable()  # what the terminal last called for
        self._is_shown = False  # the seat knows that all the news has been shown
        self._idle_at = now  # when the terminal was last seen to have taken everything
        self._paused_when_shown = 0.0  # the output's `paused_for` at that time

    def following(self, now: float) -> Conversation:
        if not self.is_private or self.ending:
            return self
        before = replace(self._start, choice=self._choice)
        return Login(self._context, self._carrier, self.terminal, now, before)

    # What the guest does

    def receive(self, data: bytes, now: float) -> None:
        super().receive(data, now)
        if self.terminal.output.paused_for(now) - self._paused_when_shown > XOFF_GRACE_S:
            self._note_shown(now, is_written=False)  # or XOFF could stop the guest's clock

    @property
    def _own_deadline(self) -> float | None:
        if self._mode is None:
            return 0.0
        ready_at = self.terminal.output.ready_at
        due = self._mode.deadline if self._idle_at >= ready_at else ready_at
        return earliest((None if due is None else max(due, ready_at), self.terminal.deadline))

    def _proceed(self, now: float) -> None:
        if self.stage is not Stage.OPEN or self.is_private:
            return
        if self._mode is None:
            self._begin(now)
        self._pass_on_news(now)
        while self._mode and self.ending is None and (keys := self.terminal.take_keys(now)):
            self._press(self._mode, keys, now)
        if self._mode and self.ending is None:
            if self.terminal.take_overflow():
                self.warn(TOO_MUCH, now)
            self._suit_the_terminal(now)
            self._pass_on_news(now)

    def _press(self, mode: Mode, keys: list[str], now: float) -> None:
        self.active_at = now
        self._note_shown(now, is_written=False)  # or a busy line could stop the guest's clock
        mode.press(keys, now)
        if mode.has_hung_up:
            self._end(GUEST_LEFT, now)
        elif mode.wants_password:
            self._close_mode(now)
            self.is_private = True
        elif mode.wanted:
            self._switch(mode.wanted, now)

    # Modes

    def _begin(self, now: float) -> None:
        """A mode starts from a snapshot, so it is shown only the news that a snapshot lacks."""
        if self._start.stage is Stage.READY:
            self._seat.open()
        news = self._seat.news()
        if self._choice:
            self._switch(self._choice, now)
        self._suit_the_terminal(now)
        assert self._mode
        in_lines = isinstance(self._mode, LineMode)
        for event in news:
            is_chat = isinstance(event, schema.ChatText | schema.ChatCleared)
            if in_lines if is_chat else isinstance(event, schema.Told | schema.Challenged):
                self._mode.show(event, now)
        if self._start.notice and not in_lines:
            self.warn(self._start.notice, now)

    def _suitable(self) -> ModeChoice:
        terminal = self.terminal
        charset = terminal.probe.charset or ASCII
        return ModeChoice(
            terminal.suits_full_screen, charset, usual_palette(charset, terminal.baud)
        )

    def _suit_the_terminal(self, now: float) -> None:
        """Choose the mode, and choose again after a late answer or a new size."""
        if (choice := self._suitable()) != self._suited:
            self._suited = choice
            if choice.full_screen:
                choice = affordable(self._context, choice, self.terminal.baud)
            self._switch(choice, now)

    def _switch(self, choice: ModeChoice, now: float) -> None:
        self._close_mode(now)
        self._choice = choice
        self.terminal.set_charset(choice.charset)
        if choice.full_screen:
            self._mode = FullScreen(self._context, self.terminal, choice, now)
        else:
            self._mode = LineMode(self._context, self.terminal, self._printer)

    def _close_mode(self, now: float) -> None:
        self._pass_on_news(now)
        if self._mode:
            self._mode.close()
        self._mode = None

    # What the guest is shown

    def hear_news(self, now: float) -> None:
        self._is_shown = False

    def warn(self, text: str, now: float) -> None:
        if self._mode:
            self._mode.show(schema.Told("notice", "", text), now)

    def _pass_on_news(self, now: float) -> None:
        if self._mode and self.ending is None:
            for event in self._seat.news():
                self._is_shown = False
                if isinstance(event, _PLAY):
                    self.active_at = now
                self._mode.show(event, now)

    def _write_more(self, now: float) -> bool:
        mode, output = self._mode, self.terminal.output
        self._idle_at = now
        must_finish = self._give_up_at is not None and now >= self._give_up_at - FAREWELL_S
        if mode and not (self.ending and (mode.is_up_to_date or must_finish)):
            mode.write(now)
            if mode.wanted and self.ending is None:
                self._switch(mode.wanted, now)
        if output.waiting:
            return True
        if self._mode and self._mode.is_up_to_date:
            self._note_shown(now, is_written=True)
        if self.ending:
            self._close_mode(now)
        return super()._write_more(now)

    def _note_shown(self, now: float, *, is_written: bool) -> None:
        self._paused_when_shown = self.terminal.output.paused_for(now)
        if not self._is_shown:
            self._is_shown = is_written
            self._seat.note_shown(is_written)

    # Ending

    def drop(self, ending: Ending) -> None:
        unsent = self.terminal.output.waiting
        if unsent and isinstance(self._mode, LineMode) and not self.over:
            self._context.emit(Log("warning", f"{unsent} bytes of text did not reach the guest"))
        super().drop(ending)

    def _end(self, ending: Ending, now: float, words: str = "") -> None:
        with suppress(ApiError):
            self._pass_on_news(now)
        if self.ending is None and ending.reason != "blocked" and self._seat.has_open_game():
            how_long = "your next call" if self._start.is_kept else "ten minutes"
            words = f"Your game is kept for {how_long}."
        super()._end(ending, now, words)
