"""The ssh server itself, on asyncio in a thread of its own. It offers one terminal and no more.

asyncssh refuses every command, subsystem and forwarding for which a server has no method.
"""

import asyncio
import logging
import socket
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Protocol, cast

import asyncssh
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

WINDOW = 32 * 1024  # bytes that a client may send before the session has read them
MAX_TERM = 40  # characters
MAX_SIDE = 1000  # columns or rows
KEEPALIVE_S = 30  # a client that misses three in a row is given up
PROMPT = "Code: "
REFUSAL = "That code was not accepted. After several wrong ones, wait before trying again."


class Reports(Protocol):
    """Called in this thread. Each but `resized` is called at most once."""

    def guessed(self, text: str, verdict: Future[bool]) -> None: ...
    def began(self, user: str, term: str, size: tuple[int, int]) -> None: ...
    def resized(self, size: tuple[int, int]) -> None: ...
    def ended(self) -> None: ...


class SshThread:
    def __init__(self, host_key: Ed25519PrivateKey) -> None:
        logging.getLogger("asyncssh").setLevel(logging.CRITICAL)  # it would log what callers type
        pem = host_key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        self._host_key = asyncssh.import_private_key(pem)
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        threading.Thread(target=self._run, name="ssh", daemon=True).start()

    def serve(
        self,
        connection: socket.socket,
        session: socket.socket,
        reports: Reports,
        *,
        asks_code: bool,
    ) -> None:
        """Take over both sockets, and close them when the connection ends."""
        serving = self._serve(connection, session, reports, asks_code)
        asyncio.run_coroutine_threadsafe(serving, self._loop)

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stopping.wait())

    async def _serve(
        self, connection: socket.socket, session: socket.socket, reports: Reports, asks_code: bool
    ) -> None:
        bridge = _Bridge(reports)
        await self._loop.create_connection(lambda: bridge.socket_end, sock=session)
        try:
            with suppress(asyncssh.Error, OSError):
                async with asyncssh.run_server(
                    connection,
                    config=None,
                    server_factory=lambda: _Server(bridge, reports, asks_code),
                    server_host_keys=[self._host_key],
                    server_version="teled",
                    kex_algs="-diffie-hellman-*,rsa*",  # which a stranger could use to waste time
                    compression_algs=None,
                    x509_trusted_certs=None,
                    gss_host=None,
                    public_key_auth=False,
                    host_based_auth=False,
                    agent_forwarding=False,
                    line_editor=False,
                    encoding=None,
                    window=WINDOW,
                    login_timeout=0,  # trio keeps this time
                    keepalive_interval=KEEPALIVE_S,
                ) as ssh:
                    await ssh.wait_closed()
        finally:
            bridge.socket_end.transport.close()
            reports.ended()


class _Server(asyncssh.SSHServer):
    """Allows one guess at the code, and then one session."""

    def __init__(self, bridge: "_Bridge", reports: Reports, asks_code: bool) -> None:
        self._bridge: _Bridge | None = bridge
        self._reports = reports
        self._asks_code = asks_code
        self._has_guessed = False

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connection = conn

    def begin_auth(self, username: str) -> bool:
        return self._asks_code

    def password_auth_supported(self) -> bool:
        return True

    def kbdint_auth_supported(self) -> bool:
        return True

    def get_kbdint_challenge(
        self, username: str, lang: str, submethods: str
    ) -> tuple[str, str, str, list[tuple[str, bool]]]:
        return "", "", "", [(PROMPT, False)]

    async def validate_kbdint_response(self, username: str, responses: Sequence[str]) -> bool:
        return await self.validate_password(username, "".join(responses))

    async def validate_password(self, username: str, password: str) -> bool:
        if not self._has_guessed:
            self._has_guessed = True
            verdict: Future[bool] = Future()
            self._reports.guessed(password, verdict)
            if await asyncio.wrap_future(verdict):
                return True
        self._connection.disconnect(asyncssh.DISC_NO_MORE_AUTH_METHODS_AVAILABLE, REFUSAL)
        return False

    def session_requested(self) -> "_Bridge | bool":
        bridge, self._bridge = self._bridge, None
        return bridge or False


class _Bridge(asyncssh.SSHServerSession[bytes]):
    """Joins the session's channel to its socket. Each is read only while the other takes more."""

    def __init__(self, reports: Reports) -> None:
        self._reports = reports
        self.socket_end = _SocketEnd()

    def connection_made(self, chan: asyncssh.SSHServerChannel[bytes]) -> None:
        self._channel = chan

    def shell_requested(self) -> bool:
        return True

    def session_started(self) -> None:
        channel = self.socket_end.channel = self._channel
        term = channel.get_terminal_type()  # None without a pty, when the client echoes by itself
        term = "" if term is None else "".join(filter(str.isprintable, term[:MAX_TERM])) or "dumb"
        size = _bounded(*channel.get_terminal_size()[:2])
        self._reports.began(channel.get_extra_info("username"), term, size)

    def terminal_size_changed(self, width: int, height: int, pixwidth: int, pixheight: int) -> None:
        self._reports.resized(_bounded(width, height))

    def data_received(self, data: bytes, datatype: asyncssh.DataType) -> None:
        if not self.socket_end.transport.is_closing():
            self.socket_end.transport.write(data)

    def eof_received(self) -> bool:
        with suppress(OSError):
            self.socket_end.transport.write_eof()
        return True  # the session may have more to say

    def pause_writing(self) -> None:
        self.socket_end.transport.pause_reading()

    def resume_writing(self) -> None:
        self.socket_end.transport.resume_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self._channel.get_connection().close()


class _SocketEnd(asyncio.Protocol):
    """trio writes to it only once the session has begun, and so has set `channel`."""

    transport: asyncio.Transport
    channel: asyncssh.SSHServerChannel[bytes] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self.channel and not self.channel.is_closing():
            self.channel.write(data)

    def pause_writing(self) -> None:
        if self.channel:
            self.channel.pause_reading()

    def resume_writing(self) -> None:
        if self.channel:
            self.channel.resume_reading()

    def eof_received(self) -> None:
        self.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        if self.channel:
            self.channel.exit(0)


def _bounded(columns: int, rows: int) -> tuple[int, int]:
    return min(columns, MAX_SIDE), min(rows, MAX_SIDE)
