"""The ssh server, called on loopback by OpenSSH's client."""

import asyncio
import fcntl
import os
import signal
import struct
import subprocess
import sys
import termios
from functools import partial

import asyncssh
import pytest
import trio
import trio.testing

from teled.daemon.service import ssh
from tests.support.ssh import needs_ssh, ssh_command

pytestmark = needs_ssh
CODE = "7-crossbow-tuba"


class Host:
    """A listener on loopback, whose sessions greet the caller and echo one line."""

    def __init__(self, folder):
        self.folder = folder
        self.gateway = ssh.Gateway(b"k" * 32)
        self.guesses, self.terminals = [], []
        self.asks_code = True
        self.ended = trio.Event()

    def check(self, text):
        self.guesses.append(text)
        return text == CODE

    async def run(self, terminal):
        await terminal.send_all(b"hello " + await terminal.receive_some())

    async def take(self, stream):
        async def run(terminal):
            self.terminals.append(terminal)
            await self.run(terminal)

        check = self.check if self.asks_code else None
        await ssh.serve(stream, await stream.receive_some(4), self.gateway, check, run)
        self.ended.set()

    def command(self, *options, code=CODE, remote=()):
        return ssh_command(self.folder, self.port, *options, code=code, remote=remote)

    async def call(self, *options, **how):
        command, env = self.command(*options, **how)
        return await trio.run_process(
            command, env=env, stdin=b"there", capture_stdout=True, capture_stderr=True, check=False
        )

    async def with_asyncssh(self, use):
        async def connect():
            nothing = {"known_hosts": None, "config": None, "client_keys": None, "agent_path": None}
            async with asyncssh.connect(
                "127.0.0.1", self.port, username="ada", password=CODE, encoding=None, **nothing
            ) as connection:
                return await use(connection)

        return await trio.to_thread.run_sync(asyncio.run, connect())


@pytest.fixture
async def host(tmp_path, nursery):
    host = Host(tmp_path)
    (listener,) = await nursery.start(partial(trio.serve_tcp, host.take, 0, host="127.0.0.1"))
    host.port = listener.socket.getsockname()[1]
    yield host
    host.gateway.close()


@pytest.mark.parametrize("method", ["keyboard-interactive", "password"])
async def test_the_code_gets_a_session(host, method):
    done = await host.call(f"-oPreferredAuthentications={method}")
    assert (done.returncode, done.stdout, host.guesses) == (0, b"hello there", [CODE])
    assert [(each.user, each.term, each.size) for each in host.terminals] == [("ada", "", (0, 0))]
    await host.ended.wait()


async def test_a_connection_has_one_guess(host):
    done = await host.call(code="wrong")
    assert (done.returncode, host.guesses, host.terminals) == (255, ["wrong"], [])
    assert b"That code was not accepted" in done.stderr
    assert (host.folder / "asked").read_text().strip().endswith("Code:")
    await host.ended.wait()


async def test_an_open_line_asks_nothing(host):
    host.asks_code = False
    assert (await host.call()).stdout == b"hello there"
    assert not (host.folder / "asked").exists()


async def test_the_host_key_comes_from_the_stations_key(host):
    done = await host.call("-v")
    assert ssh.Gateway(b"k" * 32).fingerprint.encode() in done.stderr
    assert ssh.Gateway(b"j" * 32).fingerprint != host.gateway.fingerprint


async def test_the_window_and_its_changes(host):
    host.asks_code, sizes = False, []
    master, slave = os.openpty()

    def resize(columns, rows):
        fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    async def run(terminal):
        sizes.append(terminal.size)
        resize(5000, 50)
        client.send_signal(signal.SIGWINCH)
        sizes.append(await terminal.next_size())

    host.run = run
    resize(100, 30)
    command, env = host.command()
    client = await trio.lowlevel.open_process(command, env=env, stdin=slave, stdout=slave)
    assert await client.wait() == 0
    assert (host.terminals[0].term, sizes) == ("vt100", [(100, 30), (1000, 50)])
    os.close(master)
    os.close(slave)


@pytest.mark.parametrize(
    ("options", "remote", "complaint"),
    [
        ([], ["true"], b"exec request failed"),
        (["-s"], ["sftp"], b"subsystem request failed"),
        (["-W", "127.0.0.1:{port}"], [], b"stdio forwarding failed"),
        (
            ["-oExitOnForwardFailure=yes", "-NR127.0.0.1:0:127.0.0.1:{port}"],
            [],
            b"forwarding failed",
        ),
        (
            ["-oExitOnForwardFailure=yes", "-NR{folder}/s:127.0.0.1:{port}"],
            [],
            b"forwarding failed",
        ),
    ],
)
async def test_there_is_nothing_but_the_terminal(host, options, remote, complaint):
    done = await host.call(*(option.format(**vars(host)) for option in options), remote=remote)
    assert (done.returncode, host.terminals) == (255, [])
    assert complaint in done.stderr
    await host.ended.wait()


async def test_a_connection_has_one_session(host):
    async def use(connection):
        first = await connection.create_process()
        with pytest.raises(asyncssh.ChannelOpenError):
            await connection.create_process()
        return await first.communicate(b"you")

    assert await host.with_asyncssh(use) == (b"hello you", b"")


async def test_all_output_arrives_before_the_end(host):
    host.run = lambda terminal: terminal.send_all(bytes(3_000_000))
    assert len((await host.call()).stdout) == 3_000_000


async def test_output_waits_for_a_client_that_has_stopped_and_ends_when_it_is_gone(host):
    sent, began = 0, trio.Event()

    async def run(terminal):
        nonlocal sent
        client.send_signal(signal.SIGSTOP)
        began.set()
        with pytest.raises(trio.BrokenResourceError):  # noqa: PT012
            while True:
                await terminal.send_all(bytes(4096))
                sent += 4096

    host.run = run
    command, env = host.command()
    client = await trio.lowlevel.open_process(
        command, env=env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    )
    await began.wait()
    await trio.testing.wait_all_tasks_blocked(0.3)
    assert 0 < sent < 4_000_000
    client.kill()
    await client.wait()
    await host.ended.wait()


async def test_a_caller_who_never_logs_in_is_dropped(host, monkeypatch):
    monkeypatch.setattr(ssh, "LOGIN_S", 0)
    async with await trio.open_tcp_stream("127.0.0.1", host.port) as stream:
        await stream.send_all(b"SSH-2.0-silent\r\n")
        await host.ended.wait()
    assert host.terminals == []


async def test_nonsense_after_the_banner_ends_the_connection(host):
    async with await trio.open_tcp_stream("127.0.0.1", host.port) as stream:
        await stream.send_all(b"SSH-2.0-x\r\n" + b"\xff" * 100)
        await host.ended.wait()
    assert host.terminals == []


def test_asyncssh_is_not_imported_until_it_is_needed():
    code = "import sys, teled.daemon.service.ssh as s; s.Gateway(bytes(32)).fingerprint\n"
    done = subprocess.run([sys.executable, "-c", code + "sys.exit('asyncssh' in sys.modules)"])
    assert done.returncode == 0
