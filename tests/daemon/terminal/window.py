"""A program on a pty of its own, with the screen that a person would see."""

import contextlib
import fcntl
import os
import queue
import select
import signal
import socket
import struct
import subprocess
import termios
import threading
import time

import pyte

from tests.support.processes import TELED

PATIENCE_SECONDS = 60

# As xterm sends them.
KEYS = {
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[H",
    "end": "\x1b[F",
    "pgup": "\x1b[5~",
    "pgdn": "\x1b[6~",
    "enter": "\r",
    "tab": "\t",
    "space": " ",
    "backspace": "\x7f",
    "esc": "\x1b",
    **{f"f{n}": f"\x1bO{letter}" for n, letter in enumerate("PQRS", 1)},
    **{f"f{n}": f"\x1b[{code}~" for n, code in enumerate((15, 17, 18, 19, 20, 21), 5)},
    **{f"^{chr(64 + code)}": chr(code) for code in range(1, 27)},
}
COLOUR_SETTINGS = ("NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE")


class Screen(pyte.Screen):
    bells = 0

    def bell(self):
        self.bells += 1

    def report_device_status(self, *args, **kwargs):
        """pyte fails on the private forms of this query, and nobody reads its answers."""


class Window:
    def __init__(self, command, columns=80, rows=24, **environment):
        self.screen = Screen(columns, rows)
        self.output = b""
        self._stream = pyte.ByteStream(self.screen)
        self.master, slave = os.openpty()
        self.set_size(columns, rows)
        self.settings_before = termios.tcgetattr(self.master)
        inherited = {k: v for k, v in os.environ.items() if k not in COLOUR_SETTINGS}
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=inherited | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | environment,
            start_new_session=True,
        )
        os.close(slave)
        self._chunks = queue.SimpleQueue()
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._drain)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.close()

    def close(self):
        """As when the window is closed, but with no SIGHUP."""
        if not self._closing.is_set():
            self._closing.set()
            self._reader.join()
            os.close(self.master)

    @property
    def lines(self):
        buffer, screen = self.screen.buffer, self.screen
        return [
            "".join(buffer[y][x].data for x in range(screen.columns)) for y in range(screen.lines)
        ]

    @property
    def text(self):
        return "\n".join(self.lines)

    def box(self, title):
        """The lines inside one of the margin's boxes."""
        lines = self.lines
        top = next((y for y, line in enumerate(lines) if f" {title} " in line[:20]), len(lines))
        inside = []
        for line in lines[top + 1 :]:
            if line[0] not in "│|":
                break
            inside.append(line[1:].split(line[0])[0].strip())
        return inside or [""]  # the first frame may be only half drawn

    @property
    def message(self):
        return " ".join(filter(None, self.box("SYSTEM MESSAGE")))

    def find(self, text):
        """(column, row) of the text's first character."""
        self.see(text)
        return next((line.index(text), y) for y, line in enumerate(self.lines) if text in line)

    def cell(self, column, row):
        return self.screen.buffer[row][column]

    def type(self, text):
        os.write(self.master, text.encode())

    def press(self, *keys):
        self.type("".join(KEYS[key] for key in keys))

    def click(self, column, row, button=0):
        self.type("".join(f"\x1b[<{button};{column + 1};{row + 1}{end}" for end in "Mm"))

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.set_size(columns, rows)
        self.process.send_signal(signal.SIGWINCH)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            alive = self._read(0.05)
            if (not alive or time.monotonic() > deadline) and not condition():
                raise AssertionError(f"the screen never got there:\n{self.text}")

    def settled(self):
        """Whether nothing more came for a moment, so that no frame is half drawn."""
        before = len(self.output)
        self._read(0.1)
        return len(self.output) == before

    def see(self, text):
        self.until(lambda: text in self.text)

    def hear(self, text):
        """Wait for words in the SYSTEM MESSAGE box, however they are wrapped."""
        self.until(lambda: text in self.message)

    def exit_status(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._read(0.05):
            assert time.monotonic() < deadline, f"it never left:\n{self.text}"
        return self.process.wait(PATIENCE_SECONDS)

    def _read(self, timeout):
        """Show all that has come. False once the program has closed its terminal."""
        with contextlib.suppress(queue.Empty):
            while data := self._chunks.get(timeout=timeout):
                self.output += data
                self._stream.feed(data)
                timeout = 0
            self._chunks.put(b"")
            return False
        return True

    def _drain(self):
        """A terminal never stops reading, and a program that writes to one counts on that."""
        with contextlib.suppress(OSError):
            while not self._closing.is_set():
                if select.select([self.master], [], [], 0.02)[0]:
                    self._chunks.put(os.read(self.master, 65536))
        self._chunks.put(b"")

    def set_size(self, columns, rows):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))


def user_environment(lab, user):
    """Of a user who has folders of their own."""
    folders = {
        name: lab.folder / user / name[4:7] for name in ("XDG_STATE_HOME", "XDG_RUNTIME_DIR")
    }
    for path in folders.values():
        path.mkdir(0o700, parents=True, exist_ok=True)
    wanted = {name: value for name, value in lab.env.items() if name.startswith(("XDG", "TELED"))}
    return wanted | {name: str(path) for name, path in folders.items()} | {"LOGNAME": user}


def window(lab, *arguments, user="home", teled=TELED):
    return Window([*teled, *arguments], **user_environment(lab, user))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
