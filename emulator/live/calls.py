"""Calls that leave the exchange for a TCP host, and TCP connections that ring a modem."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import trio

from teled.emulator.live.addresses import Endpoint, keep_alive
from teled.emulator.live.protocols.raw import RawProtocol
from teled.emulator.live.protocols.telnet import TelnetCall, TelnetOrRaw
from teled.emulator.live.realtime import RealTime, Relay
from teled.emulator.modem.dial_string import TELNET_PORT
from teled.emulator.modem.modem import Modem
from teled.emulator.network.trunk import Trunk

LAST_BYTES_S = 30.0  # how long a finished call's data waits for a host that does not read
BUSY_LINGER_S = 2.0  # closing with input unread would reset the connection, and lose the notice
BUSY_TEXT = "BUSY"
OUT_OF_AREA = "O"  # caller ID's word for a caller with no number

_MakeProtocol = Callable[[Trunk], RawProtocol]
_TELNET_OUT: _MakeProtocol = partial(TelnetCall, answering=False)


class OutgoingCalls:
    """The exchange calls these methods for a trunk, which answers once the host has."""

    def __init__(self, realtime: RealTime, nursery: trio.Nursery) -> None:
        self._realtime = realtime
        self._nursery = nursery

    def to_book_entry(self, number: str, address: Endpoint) -> Trunk:
        return self._start(number, address, _TELNET_OUT if address.telnet else RawProtocol)

    def to_host(self, host: str, port: int) -> Trunk:
        address = Endpoint(host, port)
        return self._start(
            str(address), address, _TELNET_OUT if port == TELNET_PORT else TelnetOrRaw
        )

    def _start(self, number: str, address: Endpoint, make_protocol: _MakeProtocol) -> Trunk:
        trunk = Trunk(self._realtime.exchange, number, address.host)
        self._nursery.start_soon(self._connect, trunk, address, make_protocol)
        return trunk

    async def _connect(self, trunk: Trunk, address: Endpoint, make_protocol: _MakeProtocol) -> None:
        realtime = self._realtime
        with trio.CancelScope() as connecting:
            with realtime:
                realtime.watch(trunk, lambda: connecting.cancel() if trunk.ended else None)
            try:
                stream = await trio.open_tcp_stream(address.host, address.port)
            except (OSError, ValueError, OverflowError):  # the last two for a malformed address
                with realtime:
                    realtime.exchange.note(f"{address} cannot be reached")
                    trunk.hang_up()
                return
        if not connecting.cancelled_caught:
            async with stream:
                with realtime:
                    trunk.answer()
                await _carry(realtime, trunk, stream, make_protocol(trunk))


async def call_in(
    realtime: RealTime,
    modems: Sequence[Modem],
    telnet: bool,
    busy_text: str | None,
    stream: trio.SocketStream,
) -> None:
    """Ring the first free modem that has a computer, or else the first free one."""
    try:
        host = stream.socket.getpeername()[0]
    except OSError:
        return
    trunk = Trunk(realtime.exchange, OUT_OF_AREA, host)
    with realtime:
        free = [modem for modem in modems if not (modem.busy or modem.faults.no_dialtone)]
        if free:
            trunk.dial(max(free, key=lambda modem: (modem.plugged, modem.dtr)).number)
    if free:
        protocol = TelnetCall(trunk, answering=True) if telnet else RawProtocol(trunk)
        await _carry(realtime, trunk, stream, protocol)
        return
    realtime.exchange.note(f"{host} finds every modem busy")
    if busy_text is None:  # a lone modem on plain TCP carries nothing but a call's own bytes
        busy_text = BUSY_TEXT if telnet or len(modems) > 1 else ""
    with trio.move_on_after(BUSY_LINGER_S), suppress(trio.BrokenResourceError):
        lines = busy_text.splitlines()
        await stream.send_all("".join(f"{line}\r\n" for line in lines).encode(errors="replace"))
        await stream.send_eof()
        async for _ in stream:
            pass


async def _carry(
    realtime: RealTime, trunk: Trunk, stream: trio.SocketStream, protocol: RawProtocol
) -> None:
    keep_alive(stream)
    async with trio.open_nursery() as nursery:

        def take() -> bytes:
            data = protocol.take()
            if trunk.ended:
                seconds = LAST_BYTES_S if data else 0
                nursery.cancel_scope.deadline = trio.current_time() + seconds
            return data

        relay = Relay(realtime, trunk, stream.socket.fileno(), take)
        nursery.start_soon(relay.keep_flushing)
        try:
            await relay.feed_from(stream, protocol)
            with realtime:
                trunk.hang_up()
            await relay.until(lambda: trunk.ended)
            nursery.cancel_scope.cancel()
        finally:
            relay.discard_output()
