"""The local terminal's size and keys, where urwid's own screen reads them wrongly."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import urwid

from teled.daemon.screen.layout import SMALLEST

ESC = 0x1B
# The longest pause within one key's bytes. After an ESC it is short, as that may be the Esc key.
ESC_GAP_SECONDS = 0.3
KEY_GAP_SECONDS = 3.0


class Device(urwid.display.raw.Screen):
    def get_cols_rows(self) -> tuple[int, int]:
        """A serial console does not know its size, and says 0 by 0."""
        columns, rows = super().get_cols_rows()
        return columns or SMALLEST[0], rows or SMALLEST[1]

    def parse_input(
        self, event_loop: Any, callback: Any, codes: list[int], wait_for_more: bool = True
    ) -> Any:
        gap = ESC_GAP_SECONDS if codes[-1:] == [ESC] else KEY_GAP_SECONDS
        self.set_input_timeouts(complete_wait=gap)
        return super().parse_input(event_loop, callback, codes, wait_for_more)


def keys_of(name: str) -> list[str]:
    """urwid takes Esc and a key that follows soon for that key with Alt. They are two keys."""
    return ["esc", name.removeprefix("meta ")] if name.startswith("meta ") else [name]


@contextmanager
def until_closed() -> Iterator[None]:
    """Ends quietly if the window closes, whether a read or a write is the first to find that."""
    try:
        yield
    except ExceptionGroup as errors:
        if errors.split(_means_closed)[1]:
            raise
        # Python flushes what is left as it exits, and would fail again.
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())


def _means_closed(error: BaseException) -> bool:
    is_hang_up = isinstance(error, OSError) and error.errno == errno.EIO
    return is_hang_up or isinstance(error, urwid.InputClosedError)
