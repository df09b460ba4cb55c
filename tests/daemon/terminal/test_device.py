"""Terminals that have no size, send keys slowly, or go away."""

import errno
import signal

import pytest
import urwid

from teled.daemon.terminal.device import Device, keys_of, until_closed
from tests.daemon.terminal.test_commands import window


class Alarms:
    """Stands in for urwid's event loop. `wait` lets time pass."""

    def __init__(self):
        self.due = []

    def alarm(self, seconds, callback):
        self.due = [(seconds, callback)]
        return self

    def remove_alarm(self, handle):
        self.due = []

    def wait(self, seconds):
        for after, callback in self.due:
            if after <= seconds:
                callback()


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([b"\x1b", 0.2, b"[", 2, b"A"], ["up"]),
        ([b"\x1b[2", 2, b"0", 2, b"~"], ["f9"]),
        ([b"\x1bO", 1, b"P"], ["f1"]),
        ([b"\xe6", 1, b"\x97", 1, b"\xa5"], ["日"]),
        ([b"\x1b", 0.5, b"y"], ["esc", "y"]),
        ([b"\x1b", 0.1, b"\r"], ["esc", "enter"]),
    ],
)
def test_a_key_that_comes_in_pieces_is_read_whole(pieces, expected):
    device, alarms, keys, unread = Device(), Alarms(), [], []

    def take(names, used):
        keys.extend(key for name in names for key in keys_of(name))
        del unread[: len(used)]

    for piece in pieces:
        if isinstance(piece, bytes):
            unread += piece
            device.parse_input(alarms, take, list(unread))
        else:
            alarms.wait(piece)
    assert keys == expected


def test_a_terminal_of_no_size_is_80_by_24(lab):
    with window(lab, "solo") as solo:
        solo.see("Choose a game")
        solo.resize(100, 30)
        solo.until(lambda: "Quit" in solo.lines[29])
        solo.screen.reset()
        solo.set_size(0, 0)
        solo.process.send_signal(signal.SIGWINCH)
        solo.until(lambda: "Quit" in solo.lines[23])
        assert not any(line[80:].strip() for line in solo.lines)


def test_a_window_that_closes_while_it_is_drawn_on_is_no_failure(lab):
    with window(lab, "solo") as solo:
        solo.see("Choose a game")
        solo.process.send_signal(signal.SIGSTOP)
        solo.resize(100, 30)
        solo.close()
        solo.process.send_signal(signal.SIGCONT)
        assert solo.process.wait(60) == 0


def test_another_error_is_not_taken_for_a_closed_window():
    errors = [urwid.InputClosedError(), OSError(errno.ENOSPC, "full")]
    with pytest.raises(ExceptionGroup), until_closed():
        raise ExceptionGroup("both", errors)
