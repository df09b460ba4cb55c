"""The running terminal: urwid's loop, the flashing and the beeps, around the models."""

from collections.abc import Sequence

import trio
import urwid

from teled.daemon.screen import layout
from teled.daemon.screen.display import Display
from teled.daemon.screen.input import press
from teled.daemon.screen.model import Model, to_move
from teled.daemon.screen.rows import span_at
from teled.daemon.terminal.connection import DaemonConnection, HallAddress
from teled.daemon.terminal.device import Device, keys_of, until_closed
from teled.daemon.terminal.paint import has_unicode, is_monochrome, paint
from teled.daemon.terminal.thinking import answer
from teled.games.view import Look, Row

FLASH_SECONDS = 0.5
FRAME_SECONDS = 0.04
BEEP_GAP_SECONDS = 0.25  # terminals merge bells that come closer

_LEFT_BUTTON, _RIGHT_BUTTON = 1, 3
_WHEEL = {4: "up", 5: "down"}


class Terminal(urwid.Widget):
    """The one widget. It shows a model, and passes it the keys and clicks."""

    _selectable = True
    _sizing = frozenset([urwid.Sizing.BOX])

    def __init__(
        self, halls: Sequence[HallAddress], display: Display, game: str | None, ascii_only: bool
    ) -> None:
        super().__init__()
        self._screen = Device()
        if is_monochrome():
            self._screen.set_terminal_properties(colors=1)
        display.look = Look(has_unicode() and not ascii_only, colour=self._screen.colors > 1)
        display.hotseat = len(halls) > 1
        self._display = display
        self._models = [Model(display, game) for _ in range(len(halls) or 1)]
        self._connections = [
            DaemonConnection(hall, model, self._changed)
            for hall, model in zip(halls, self._models, strict=False)
        ]
        self._model = self._models[0]
        self._rows: list[Row] = []
        self._lit = True
        self._change = trio.Event()
        self._advice_wanted = trio.Event()
        self._done = trio.CancelScope()

    async def run(self) -> None:
        event_loop = urwid.TrioEventLoop()
        loop = urwid.MainLoop(self, screen=self._screen, event_loop=event_loop)
        # Control-C, -Q and -S must arrive as keys.
        self._screen.tty_signal_keys("undefined", "undefined", "undefined", "undefined", keep=True)
        with until_closed(), self._done:
            async with trio.open_nursery() as nursery:
                for connection in self._connections:
                    nursery.start_soon(connection.run)
                    await connection.tried.wait()
                with loop.start():
                    for task in (self._flash, self._animate, self._beep, self._advise):
                        nursery.start_soon(task)
                    await event_loop.run_async()

    def render(self, size: tuple[int, ...], focus: bool = False) -> urwid.Canvas:
        columns, height = size
        self._model.now = trio.current_time()
        self._rows = layout.screen(self._model, columns, height, self._lit)
        if self._display.adviser.wanted:
            self._advice_wanted.set()
        return paint(self._rows, columns, self._screen.colors, unicode=self._display.look.unicode)

    def keypress(self, size: tuple[int, ...], key: str) -> str | None:
        if key in ("ctrl l", "focus in", "focus out"):
            return key  # urwid redraws for the first, and the others are not the player's doing
        # While the window is too small to show the board, keys do not act on it.
        if key == "ctrl c" or layout.fits(*size):
            for each in keys_of(key):
                self._press(each)
        return None

    def mouse_event(
        self, size: tuple[int, ...], event: str, button: int, col: int, row: int, focus: bool
    ) -> bool:
        if event == "mouse press" and button in _WHEEL and self._display.pages:
            self._press(_WHEEL[button])
            return True
        if event != "mouse press" or button not in (_LEFT_BUTTON, _RIGHT_BUTTON):
            return False
        span = span_at(self._rows[row], col) if row < len(self._rows) else None
        key = span and (span.key if button == _LEFT_BUTTON else span.other_key)
        if key:
            self._press(key)
        return True

    def _press(self, key: str) -> None:
        self._model.now = trio.current_time()
        press(self._model, key)
        self._lit = True
        self._changed()

    def _changed(self) -> None:
        for connection in self._connections:
            connection.wake()
        self._model = to_move(self._models, self._model)
        self._invalidate()
        self._change.set()
        self._change = trio.Event()
        if self._display.farewell is not None or not (self._connections or self._display.pages):
            self._done.cancel()

    async def _flash(self) -> None:
        while True:
            await trio.sleep(FLASH_SECONDS)
            self._lit = not self._lit
            self._invalidate()

    async def _animate(self) -> None:
        while True:
            if self._model.view and self._model.view.advance():
                self._invalidate()
                await trio.sleep(FRAME_SECONDS)
            else:
                await self._change.wait()

    async def _advise(self) -> None:
        adviser = self._display.adviser
        while True:
            await self._advice_wanted.wait()
            self._advice_wanted = trio.Event()
            if (question := adviser.wanted) is None:
                continue
            found = await trio.to_thread.run_sync(answer, question, abandon_on_cancel=True)
            adviser.learn(question, found)
            self._changed()

    async def _beep(self) -> None:
        model = self._models[0]
        while True:
            if model.beeps and self._screen.started:
                model.beeps -= 1
                self._screen.bell()
                await trio.sleep(BEEP_GAP_SECONDS)
            else:
                await self._change.wait()
