"""Takes a guest's ssh connection, and gives trio the terminal at the other end of it.

asyncssh needs asyncio, so it runs in a thread, which `ssh_thread` holds. Two socket pairs join the
two: one carries the connection's bytes, and the other the session's.
"""

import base64
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING

import trio
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from teled.wire.seal import derive_key

if TYPE_CHECKING:
    from teled.daemon.service.ssh_thread import SshThread

LOGIN_S = 120.0  # to accept the host key, give the code and ask for a session
CLOSE_S = 5.0  # for the last output to reach the client
STALL_S = 120.0  # in which a client takes no output, before it is given up
CHUNK = 4096  # bytes
MAX_UNSENT = 64 * 1024  # bytes of the session's output that asyncssh may hold

Size = tuple[int, int]  # columns and rows
_GONE = (trio.BrokenResourceError, trio.ClosedResourceError)


class Gateway:
    """One station's ssh server. It costs nothing until its first connection."""

    def __init__(self, private_key: bytes) -> None:
        seed = derive_key(private_key, b"teled ssh host key")
        self._host_key = Ed25519PrivateKey.from_private_bytes(seed)
        self._thread: SshThread | None = None
        self._starting = trio.Lock()

    @property
    def fingerprint(self) -> str:
        """Of the host key, as ssh shows it at a first connection."""
        key = self._host_key.public_key().public_bytes_raw()
        blob = b"".join(len(part).to_bytes(4) + part for part in (b"ssh-ed25519", key))
        return "SHA256:" + base64.b64encode(sha256(blob).digest()).decode().rstrip("=")

    async def thread(self) -> "SshThread":
        async with self._starting:
            self._thread = self._thread or await trio.to_thread.run_sync(self._start)
        return self._thread

    def close(self) -> None:
        if self._thread:
            self._thread.stop()
            self._thread = None

    def _start(self) -> "SshThread":
        from teled.daemon.service.ssh_thread import SshThread

        return SshThread(self._host_key)


class _Pump:
    """Copies between the client and asyncssh, which would itself buffer output without limit."""

    def __init__(self, client: trio.abc.Stream, server: trio.SocketStream) -> None:
        self._client, self._server = client, server
        self._sending = trio.Lock()
        self._unsent = 0  # bytes of the session's output, at most
        self._progress = trio.Event()
        self.ended = trio.Event()

    async def inward(self, data: bytes) -> None:
        with suppress(*_GONE):
            while data:
                async with self._sending:  # a client that reads no replies may ask for no more
                    pass
                await self._server.send_all(data)
                data = bytes(await self._client.receive_some(CHUNK))
        self.end_input()

    def end_input(self) -> None:
        """Have asyncssh close the connection."""
        with suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_WR)

    async def outward(self) -> None:
        with suppress(*_GONE, trio.TooSlowError):
            while data := await self._server.receive_some(CHUNK):
                async with self._sending:
                    with trio.fail_after(STALL_S):
                        await self._client.send_all(data)
                self._unsent = max(self._unsent - len(data), 0)
                self._progress.set()
        self.end_input()
        with suppress(*_GONE):  # closing now would have asyncio log each write that then fails
            while await self._server.receive_some():
                pass
        self.ended.set()
        self._progress.set()

    async def reserve(self, size: int) -> None:
        """Wait until the session may write so many more bytes."""
        while self._unsent > MAX_UNSENT and not self.ended.is_set():
            self._progress = trio.Event()
            await self._progress.wait()
        self._unsent += size


class Terminal(trio.abc.Stream):
    """A session's bytes. `user` is whatever the caller gave to ssh, and proves nothing."""

    def __init__(self, stream: trio.SocketStream, pump: _Pump) -> None:
        self._stream, self._pump = stream, pump
        self._resized = trio.Event()
        self.user = ""
        self.term = ""  # empty if the client has no terminal
        self.size: Size = (0, 0)  # 0 for what the client does not know

    async def next_size(self) -> Size:
        """Wait for the window to change. Changes that come together count as one."""
        await self._resized.wait()
        self._resized = trio.Event()
        return self.size

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        for start in range(0, len(data), CHUNK):
            chunk = data[start : start + CHUNK]
            await self._pump.reserve(len(chunk))
            await self._stream.send_all(chunk)

    async def wait_send_all_might_not_block(self) -> None:
        await self._pump.reserve(0)
        await self._stream.wait_send_all_might_not_block()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        return await self._stream.receive_some(max_bytes)

    async def aclose(self) -> None:
        await self._stream.aclose()

    def note_resize(self) -> None:
        self._resized.set()


class _Reports:
    """What the thread tells trio of one connection. It calls all but `log_in`."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._token = trio.lowlevel.current_trio_token()
        # At most one guess, and then whether a session began.
        self._send, self._receive = trio.open_memory_channel[tuple[str, Future[bool]] | bool](3)

    def guessed(self, text: str, verdict: Future[bool]) -> None:
        self._in_trio(self._send.send_nowait, (text, verdict))

    def began(self, user: str, term: str, size: Size) -> None:
        self._terminal.user, self._terminal.term, self._terminal.size = user, term, size
        self._in_trio(self._send.send_nowait, True)

    def resized(self, size: Size) -> None:
        self._terminal.size = size
        with suppress(trio.RunFinishedError):
            self._token.run_sync_soon(self._terminal.note_resize, idempotent=True)

    def ended(self) -> None:
        self._in_trio(self._send.send_nowait, False)

    async def log_in(self, check: Callable[[str], bool] | None) -> bool:
        """Whether a session began in time."""
        with trio.move_on_after(LOGIN_S):
            while isinstance(report := await self._receive.receive(), tuple):
                text, verdict = report
                if verdict.set_running_or_notify_cancel():
                    verdict.set_result(check is not None and check(text))
            return report
        return False

    def _in_trio(self, function: Callable[..., None], *arguments: object) -> None:
        with suppress(trio.RunFinishedError):
            self._token.run_sync_soon(function, *arguments)


async def serve(
    stream: trio.abc.Stream,
    first_bytes: bytes,
    gateway: Gateway,
    check: Callable[[str], bool] | None,
    run: Callable[[Terminal], Awaitable[None]],
) -> None:
    """Speak ssh on a connection from which `first_bytes` were read, and close it afterwards.

    `check` is given one guess at the code, and None asks for no code. `run` is called only for a
    caller who gets in, and the session ends when it returns.
    """
    async with stream:
        thread = await gateway.thread()
        (server, servers_end), (session, sessions_end) = _pair(), _pair()
        async with server, session, trio.open_nursery() as nursery:
            pump = _Pump(stream, server)
            terminal = Terminal(session, pump)
            reports = _Reports(terminal)
            thread.serve(servers_end, sessions_end, reports, asks_code=check is not None)
            nursery.start_soon(pump.inward, first_bytes)
            nursery.start_soon(pump.outward)
            if await reports.log_in(check):
                await run(terminal)
                with suppress(*_GONE):
                    await session.send_eof()
            else:
                pump.end_input()
            with trio.move_on_after(CLOSE_S):
                await pump.ended.wait()
            nursery.cancel_scope.cancel()


def _pair() -> tuple[trio.SocketStream, socket.socket]:
    ours, theirs = socket.socketpair()
    return trio.SocketStream(trio.socket.from_stdlib_socket(ours)), theirs
