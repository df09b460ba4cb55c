"""A friend with only OpenSSH's client calls a real `teled host`."""

import fcntl
import os
import re
import select
import signal
import socket
import struct
import subprocess
import termios
from itertools import takewhile

import pyte
import pytest

from tests.support.processes import PATIENCE, TELED
from tests.support.ssh import needs_ssh, ssh_command

pytestmark = needs_ssh


def spare_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


class Host:
    def __init__(self, lab, *flags):
        self.port = spare_port()
        self.lab, self.log = lab, lab.folder / "host.log"
        command = [*TELED, "host", f"127.0.0.1:{self.port}", "--headless", "--name", "Grace"]
        with self.log.open("w") as log:
            self.process = lab.spawn(
                [*command, *flags], stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.invitation = "".join(takewhile(str.strip, self.process.stdout))
        assert self.invitation, self.log.read_text()
        self.code = re.search(r"teled join \S+ ?(.*)", self.invitation)[1]

    def pipe(self, typed, *options, code=None):
        command, env = ssh_command(self.lab.folder, self.port, *options, code=code or self.code)
        return subprocess.run(command, env=env, input=typed, capture_output=True, timeout=PATIENCE)


class Window:
    """ssh in a terminal of its own."""

    def __init__(self, host, term="vt100"):
        self.master, slave = os.openpty()
        self.screen = pyte.Screen(80, 24)
        self.screen.write_process_input = self.type
        self._stream = pyte.ByteStream(self.screen)
        self.resize(80, 24)
        command, env = ssh_command(host.lab.folder, host.port, code=host.code)
        env["TERM"] = term
        self.ssh = host.lab.spawn(command, env, stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.master, text.encode())

    def until(self, condition):
        while not condition(self.screen.display):
            assert select.select([self.master], [], [], PATIENCE)[0], "\n".join(self.screen.display)
            self._stream.feed(os.read(self.master, 4096))

    def answer(self, prompt, text):
        self.until(lambda rows: prompt in rows[self.screen.cursor.y])
        self.type(text + "\r")


@pytest.fixture
def host(lab):
    return Host(lab, "--bot", "1")


def test_the_code_leads_to_the_screen_which_follows_the_window(host):
    window = Window(host)
    window.answer("Name", "Ada")
    window.answer("Password:", "")
    window.until(lambda rows: "Grace" in "".join(rows) and rows[23].strip())
    window.resize(100, 30)
    window.ssh.send_signal(signal.SIGWINCH)
    window.until(lambda rows: rows[29].strip())
    host.process.terminate()
    assert (window.ssh.wait(PATIENCE), host.process.wait(PATIENCE)) == (0, 0)
    os.close(window.master)
    assert host.code not in host.log.read_text()


def test_wrong_codes_get_nothing_and_then_neither_does_the_right_one(host):
    for _ in range(12):
        done = host.pipe(b"Ada\n\n", code="wrong")
        assert (done.returncode, done.stdout) == (255, b"")
    assert b"not accepted" in host.pipe(b"Ada\n\n").stderr
    assert host.log.read_text().count("by ssh from 127.0.0.1: a wrong code") == 10


def test_a_blocked_address_cannot_test_a_code(lab, host):
    assert lab.spawn([*TELED, "block", "127.0.0.1"]).wait(PATIENCE) == 0
    done = host.pipe(b"")
    assert (done.returncode, done.stdout) == (255, b"")


@pytest.mark.parametrize("term", ["", "dumb", "unknown"])
def test_a_plain_terminal_gets_line_mode_and_sees_what_it_types(host, term):
    window = Window(host, term)
    window.answer("Name", "Ada")
    window.answer("Password:", "")
    window.until(lambda rows: rows[window.screen.cursor.y].strip() == ">")
    assert "Name: Ada" in "".join(window.screen.display)
    os.close(window.master)


def test_an_open_host_asks_for_no_code_and_has_the_key_that_it_announced(lab):
    host = Host(lab, "--open")
    done = host.pipe(b"", "-v")
    assert re.search(r"SHA256:\S+", host.invitation)[0].encode() in done.stderr
    assert done.returncode == 0
    assert not (lab.folder / "asked").exists()


def test_a_listener_that_takes_no_guests_takes_no_ssh(lab):
    port = spare_port()
    lab.daemon("home", f"listen://127.0.0.1:{port}").reach("listening")
    command, env = ssh_command(lab.folder, port, code="")
    assert lab.spawn(command, env).wait(PATIENCE) == 255
    assert not (lab.folder / "known_hosts").exists()
