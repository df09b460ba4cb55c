"""The full screen: the model, keys and layout of `teled play`, painted on a guest's terminal."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.line.io import Log
from teled.daemon.screen import layout
from teled.daemon.screen.chat import CARET
from teled.daemon.screen.display import Display
from teled.daemon.screen.input import press
from teled.daemon.screen.model import Model
from teled.daemon.seats.guest.context import Context
from teled.daemon.seats.guest.mode import FAST_BAUD, ModeChoice
from teled.daemon.seats.guest.terminal.charsets import ASCII
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.seats.guest.terminal.painter import Painter
from teled.daemon.seats.guest.terminal.pens import Palette
from teled.games.view import Look

REDRAW_KEY, LINE_MODE_KEY = "ctrl l", "ctrl z"
TICK_LATE_S = 0.001  # so that a clock has surely reached its next second
FIRST_SCREEN_BYTES = 2200  # on a slower line; at 2400 baud, with a modem's pauses, under 10 s


def affordable(context: Context, choice: ModeChoice, baud: int) -> ModeChoice:
    """The choice, or a plainer one if its first screen would be slow, as a board can be."""
    if baud >= FAST_BAUD:
        return choice
    snapshot = context.guest.snapshot()
    for each in (choice, choice._replace(palette=Palette.MONO)):
        if _first_screen_bytes(snapshot, each) <= FIRST_SCREEN_BYTES:
            return each
    return ModeChoice(True, ASCII, Palette.MONO)


def _first_screen_bytes(snapshot: schema.Snapshot, choice: ModeChoice) -> int:
    painter = Painter(choice.charset, choice.palette, layout.SMALLEST)
    with suppress(Exception):  # a view's bug is reported when the screen is really drawn
        (model := _model(choice)).attach(snapshot)
        painter.show(layout.screen(model, *painter.size, lit=True), CARET)
    return len(painter.paint(FIRST_SCREEN_BYTES + 1).encode(choice.charset, "replace"))


def _model(choice: ModeChoice) -> Model:
    in_colour = choice.palette is Palette.FULL
    look = Look(unicode=in_colour and choice.charset != ASCII, colour=in_colour)
    return Model(Display(look, guest=True))


class FullScreen:
    """A `Mode`."""

    def __init__(
        self, context: Context, terminal: GuestTerminal, choice: ModeChoice, now: float
    ) -> None:
        self.wanted: ModeChoice | None = None
        self.wants_password = self.has_hung_up = False
        self._seat, self._emit, self._terminal = context.guest, context.emit, terminal
        self._choice = choice
        self._painter = Painter(choice.charset, choice.palette, self._size)
        self._model = _model(choice)
        self._model.now = now
        snapshot = self._seat.snapshot()
        with self._guarding():
            self._model.attach(snapshot)
        self._has_changed = True  # since the painter was last given a screen
        self._tick_at: float | None = None  # when a clock or a message changes
        self._last_key = ""
        terminal.decoder.doorway = True

    @property
    def _size(self) -> tuple[int, int]:
        """A larger screen takes longer to draw, so only a fast line gets one."""
        size = self._terminal.screen_size
        return size if self._terminal.baud >= FAST_BAUD else layout.SMALLEST

    @property
    def deadline(self) -> float | None:
        return self._tick_at if self.is_up_to_date else 0.0

    @property
    def is_up_to_date(self) -> bool:
        return self._painter.is_done and not self._has_changed

    def press(self, keys: list[str], now: float) -> None:
        model = self._model
        model.now, self._has_changed = now, True
        for key in keys:
            if self.wanted or self.wants_password or self.has_hung_up:
                break
            self._press(key)
            if not all(isinstance(command, methods.SendChat) for command in model.commands):
                self._obey(now)  # the next key may depend on the outcome
        self._obey(now)

    def _press(self, key: str) -> None:
        was_asked, self._last_key = self._last_key == LINE_MODE_KEY, key
        if key == REDRAW_KEY:
            self._painter.start_afresh()
        elif was_asked and key in (LINE_MODE_KEY, "enter"):
            self._want_line_mode()
        elif key == LINE_MODE_KEY:
            self._model.asking, self._model.notice = "", "Line mode? Enter confirms."
        else:
            with self._guarding():
                press(self._model, key)
            self.wants_password = self._model.wants_password

    def _want_line_mode(self) -> None:
        self.wanted = ModeChoice(False, self._terminal.charset, Palette.MONO)

    @contextmanager
    def _guarding(self) -> Iterator[None]:
        """A plug-in's view runs inside the daemon here, and its bug must not stop that."""
        try:
            yield
        except Exception as error:
            why = f"a guest's screen failed, so it gets line mode: {error!r:.200}"
            self._emit(Log("warning", why))
            self._want_line_mode()

    def _obey(self, now: float) -> None:
        model = self._model
        while model.commands:
            command = model.commands.popleft()
            if isinstance(command, methods.HangUp):
                self.has_hung_up = True
                return
            try:
                result = self._seat.do(command)
            except ApiError as error:
                with self._guarding():
                    model.refused(command, error.message)
            else:
                with self._guarding():
                    model.replied(command, result)
            for event in self._seat.news():
                self.show(event, now)

    def show(self, event: schema.Event, now: float) -> None:
        self._model.now, self._has_changed = now, True
        with self._guarding():
            self._model.apply(event)

    def write(self, now: float) -> None:
        model = self._model
        self._obey(now)  # the model asks for lists by itself
        if self._painter.size != self._size:
            self._painter = Painter(self._choice.charset, self._choice.palette, self._size)
            self._has_changed = True
        if self._has_changed or (self._tick_at is not None and now >= self._tick_at):
            model.now, self._has_changed = now, False
            # The guest's clock does not run from the event, but from when it has been drawn.
            with suppress(ApiError):  # the call may be ending
                game = model.game and model.game.clock and self._seat.do(methods.GetGame())
                if game and game.clock:
                    model.set_clock(game.clock)
            with self._guarding():
                self._painter.show(layout.screen(model, *self._painter.size, lit=True), CARET)
            due = model.next_change
            self._tick_at = None if due is None else due + TICK_LATE_S
        if not self._painter.is_done:
            bell, model.beeps = "\a" * bool(model.beeps), 0
            self._terminal.write(bell + self._painter.paint(self._terminal.output.piece_bytes))

    def close(self) -> None:
        self._terminal.decoder.doorway = False
        self._terminal.write(self._painter.leave())
