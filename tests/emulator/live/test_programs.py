"""Unmodified Debian programs against the emulator.

Each is told which pty to use, for left alone they would open a real serial port.
"""

import os
import subprocess
import termios
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.emulator.live import CONTENT, PATIENCE_S, Client, becomes, connect, running
from tests.emulator.virtual import NO_CARRIER
from tests.support.processes import eventually

pytestmark = pytest.mark.modems(baud=57600)


def test_chat_dials_and_answers(program, modem_pair):
    chat = program("chat"), "-t", str(PATIENCE_S), "ABORT", "NO CARRIER", "", "ATZ", "OK"
    with (
        Client(modem_pair[0].path) as a,
        Client(modem_pair[1].path) as b,
        running(*chat, r"\c", "RING", "ATA", "CONNECT", r"login:\c", "guest", on=b) as answering,
        running(*chat, "ATDT5550002", "CONNECT", r"\c", "login:", "guest", on=a) as dialing,
    ):
        assert (dialing.wait(), answering.wait()) == (0, 0)


def test_sz_and_rz_move_a_binary_file(program, modem_pair, sent):
    with Client(modem_pair[0].path) as a, Client(modem_pair[1].path) as b:
        connect(a, b)
        with (
            running(program("rz"), "-b", "-q", on=b, cwd=sent.parent / "in") as receiving,
            running(program("sz"), "-b", "-q", sent, on=a) as sending,
        ):
            assert (sending.wait(), receiving.wait()) == (0, 0)
    assert (sent.parent / "in" / sent.name).read_bytes() == CONTENT


def test_kermit_dials_with_its_hayes_driver_and_sends_a_file(program, modem_pair, sent):
    first, second = modem_pair
    kermit = program("kermit"), "-Y", "-B", "-C"
    receive = (
        f"set carrier-watch off,set line {second.path},if failure exit 1,"
        "receive,input 60 CARRIER,exit"
    )
    send = (
        f"set modem type hayes,set line {first.path},if failure exit 1,set speed 57600,"
        "set dial hangup off,set exit hangup off,"  # each would wait three seconds more
        f"dial 5550002,if failure exit 1,send /binary {sent},if failure exit 1,hangup,exit 0"
    )
    with Client(second.path) as b:
        b.command(b"ATS0=1")
        with running(*kermit, send) as sending:
            b.expect(b"CONNECT")
            with running(*kermit, receive, cwd=sent.parent / "in") as receiving:
                assert (sending.wait(), receiving.wait()) == (0, 0)
        becomes(second, state="idle")
    assert (sent.parent / "in" / sent.name).read_bytes() == CONTENT


def test_minicom_dials_and_hangs_up(program, modem_pair, folder):
    first, second = modem_pair
    (folder / ".minirc.test").write_text(
        f"pu port {first.path}\npu lock {folder}\npu mdropdtr 0\npu mdialpre ATDT\n"
    )
    screen = bytearray()
    keyboard, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))

    def watch_screen():
        with suppress(OSError):
            while data := os.read(keyboard, 4096):
                screen.extend(data)

    def press(keys, once_shown):
        eventually(lambda: once_shown in screen)
        screen.clear()
        os.write(keyboard, keys)

    watcher = threading.Thread(target=watch_screen, daemon=True)
    watcher.start()
    environment = {"HOME": str(folder), "TERM": "vt100", "LC_ALL": "C"}
    with Client(second.path) as b, Client(os.ttyname(terminal)) as console:
        os.close(terminal)
        b.command(b"ATS0=1")
        command = program("minicom"), "-D", first.path, "test"
        with running(*command, on=console, env=environment) as minicom:
            press(b"\x01d", b"Welcome")
            press(b"m", b"Dialing Directory")
            press(b"5550002\r", b"Enter number")
            press(b" ", b"Connected")
            b.send(b"greetings")
            press(b"\x01h", b"greetings")
            press(b"\r", b"Hang-up line?")
            assert b.expect(NO_CARRIER).endswith(b"+++" + NO_CARRIER)
            assert (minicom.poll(), first.state()["dtr"]) == (None, True)
    watcher.join()
    os.close(keyboard)


# mgetty's paths are compiled in, and it can write to the console.
PRIVATE_MGETTY = """
mount --bind /dev/null /dev/console 2>/dev/null || test ! -e /dev/console
mount --bind "$1" /etc/mgetty
mount --bind "$1/log" /var/log
mount -t tmpfs none /run
mkdir /run/lock
exec "$2" -s 57600 "$3"
"""


def test_mgetty_answers_a_ring(program, modem_pair, folder):
    mgetty = program("mgetty")
    unshare = [program("unshare"), "--mount", "--propagation", "private"]
    if os.geteuid():
        unshare.append("--map-root-user")
    if subprocess.run([*unshare, "true"]).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("mgetty needs a mount namespace")
    (folder / "mgetty.config").write_text(
        "data-only yes\nlogin-conf-file /etc/mgetty/login.config\nlogin-prompt login:\n"
    )
    (folder / "login.config").write_text("*\t-\t-\t/bin/sh /etc/mgetty/login.sh @\n")
    (folder / "login.config").chmod(0o600)
    (folder / "login.sh").write_text('echo "welcome $1"\n')
    log = folder / "log" / "mgetty"
    log.mkdir(parents=True)
    first, second = modem_pair
    device = Path(second.path).resolve().relative_to("/dev")
    assert device.parent.name == "pts"
    command = *unshare, "sh", "-ec", PRIVATE_MGETTY, "sh", folder, mgetty, device
    with running(*command, start_new_session=True), Client(first.path) as a:
        eventually(lambda: any("waiting..." in path.read_text() for path in log.glob("*")))
        a.command(b"ATDT5550002", b"CONNECT")
        a.expect(b"login:")
        a.send(b"guest\r")
        assert b"welcome guest" in a.expect(NO_CARRIER)
