"""TCP: modems served by RFC 2217, calls out through the phone book, and calls in."""

import socket
from collections.abc import Callable
from contextlib import suppress

import trio

from teled.emulator.live.connector import Connector
from teled.emulator.live.realtime import RealTime, Relay
from teled.emulator.live.rfc2217 import ComPortServer
from teled.emulator.network.channel import BUFFER_BYTES
from teled.emulator.network.trunk import Trunk

HANDOVER_S = 1.0  # how long a client waits for the last one's close to be noticed
LAST_BYTES_S = 30.0  # how long a finished call's data waits for a host that does not read
OUT_OF_AREA = "O"  # caller ID's word for a caller with no number
_GONE = (trio.BrokenResourceError, trio.ClosedResourceError)


async def serve_rfc2217(connector: Connector, stream: trio.SocketStream) -> None:
    """Serve one client, or turn it away if the modem is unplugged or has another."""
    with trio.move_on_after(HANDOVER_S) as waiting:
        await connector.lock.acquire()
    if waiting.cancelled_caught:
        connector.realtime.exchange.note(f"{connector.modem.number} refuses a second client")
        return
    try:
        if connector.modem.plugged:
            await _serve_com_port(connector, stream)
    finally:
        connector.lock.release()


async def _serve_com_port(connector: Connector, stream: trio.SocketStream) -> None:
    server = ComPortServer(connector.modem)
    with connector.held(stream.socket.fileno(), server.take) as relay:
        with connector.realtime:
            connector.modem.set_dtr(True)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(relay.keep_flushing)
            while received := await _receive(stream):
                server.receive(received)
                while True:
                    with connector.realtime:
                        data = server.next_data()
                        relay.flush()
                    if not data:
                        break
                    await relay.feed(bytearray(data))
                await relay.until(lambda: server.backlog < BUFFER_BYTES)
            nursery.cancel_scope.cancel()


def book_entry(
    realtime: RealTime, nursery: trio.Nursery, number: str, address: tuple[str, int]
) -> Callable[[], Trunk]:
    """What the exchange calls for a line when `number` is dialled."""

    def make_line() -> Trunk:
        trunk = Trunk(realtime.exchange, number, address[0])
        nursery.start_soon(_call_out, realtime, trunk, address)
        return trunk

    return make_line


async def _call_out(realtime: RealTime, trunk: Trunk, address: tuple[str, int]) -> None:
    with trio.CancelScope() as connecting:
        with realtime:
            realtime.watch(trunk, lambda: connecting.cancel() if trunk.ended else None)
        try:
            stream = await trio.open_tcp_stream(*address)
        except OSError:
            realtime.exchange.note(f"{address[0]}:{address[1]} cannot be reached")
            with realtime:
                trunk.hang_up()
            return
    if not connecting.cancelled_caught:
        async with stream:
            with realtime:
                trunk.answer()
            await _carry(realtime, trunk, stream)


async def call_in(realtime: RealTime, number: str, stream: trio.SocketStream) -> None:
    """Ring `number` for a client that has connected. If it is busy, the connection just ends."""
    try:
        host = stream.socket.getpeername()[0]
    except OSError:
        return
    trunk = Trunk(realtime.exchange, OUT_OF_AREA, host)
    with realtime:
        trunk.dial(number)
    await _carry(realtime, trunk, stream)


async def _carry(realtime: RealTime, trunk: Trunk, stream: trio.SocketStream) -> None:
    async with trio.open_nursery() as nursery:

        def take() -> bytes:
            data = trunk.read()
            if trunk.ended:
                seconds = LAST_BYTES_S if data else 0
                nursery.cancel_scope.deadline = trio.current_time() + seconds
            return data

        relay = Relay(realtime, trunk, stream.socket.fileno(), take)
        nursery.start_soon(relay.keep_flushing)
        try:
            while data := await _receive(stream):
                await relay.feed(bytearray(data))
            with realtime:
                trunk.hang_up()
            await relay.until(lambda: trunk.ended)
            nursery.cancel_scope.cancel()
        finally:
            relay.discard_output()


async def _receive(stream: trio.SocketStream) -> bytes:
    with suppress(*_GONE):
        return await stream.receive_some(BUFFER_BYTES)
    return b""


def url_of(scheme: str, listener: trio.SocketListener) -> str:
    host, port = listener.socket.getsockname()[:2]
    ipv6 = listener.socket.family == socket.AF_INET6
    return f"{scheme}://[{host}]:{port}" if ipv6 else f"{scheme}://{host}:{port}"
