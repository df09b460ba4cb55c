"""What the daemon says to systemd: its unit, its readiness and that it is alive."""

import os
import re
import socket
from contextlib import suppress
from pathlib import Path

import trio

NOTIFY_TIMEOUT_S = 0.5  # its queue is short, and a lost READY would fail the start
TEMPLATE = Path(__file__).with_name("teled@.service")


def unit(command: list[str]) -> str:
    """The unit template, starting the daemon with this program."""
    return TEMPLATE.read_text().replace("@TELED@", " ".join(map(_quote, command)))


def _quote(word: str) -> str:
    # systemd.syntax(7) and systemd.unit(5): quotes, backslashes and specifiers.
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return escaped if escaped == word and " " not in word else f'"{escaped}"'


def instance_defaults(instance: str) -> dict[str, str]:
    """The settings of `teled@INSTANCE`. Its folders do not change when its port does."""
    # systemd.unit(5): a dash stands for a slash, and \x2d for a dash.
    path = instance.replace("-", "/")
    device = re.sub(r"\\x([0-9a-f]{2})", lambda code: chr(int(code[1], 16)), path)
    defaults = {"port": f"/dev/{device}", "socket_group": "dialout"}
    if runtime := os.environ.get("RUNTIME_DIRECTORY"):
        defaults["socket"] = f"{runtime}/teled.sock"
    if state := os.environ.get("STATE_DIRECTORY"):
        defaults["state_dir"] = state
    return defaults


def notify(message: str) -> None:
    """Send a message of sd_notify(3), if a service manager is listening."""
    address = os.environ.get("NOTIFY_SOCKET", "")
    if address.startswith(("/", "@")):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.settimeout(NOTIFY_TIMEOUT_S)
            abstract = address.startswith("@")
            manager.sendto(message.encode(), "\0" + address[1:] if abstract else address)


async def feed_watchdog() -> None:
    """Tell systemd's watchdog, if there is one, that the event loop is running."""
    microseconds = os.environ.get("WATCHDOG_USEC", "")
    ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
    while ours and microseconds.isdecimal() and int(microseconds):
        notify("WATCHDOG=1")
        await trio.sleep(int(microseconds) / 1e6 / 3)
