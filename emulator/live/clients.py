"""A computer that reaches its modem over TCP: by RFC 2217, by ip232 or with plain bytes."""

from collections.abc import Callable

import trio

from teled.emulator.live.addresses import keep_alive
from teled.emulator.live.connector import HANDOVER_S, Connector
from teled.emulator.live.protocols.ip232 import Ip232Protocol
from teled.emulator.live.protocols.raw import RawProtocol
from teled.emulator.live.protocols.rfc2217 import ComPortServer
from teled.emulator.modem.modem import Modem

# By the option's name: the scheme of its URL, and its protocol.
PROTOCOLS: dict[str, tuple[str, Callable[[Modem], RawProtocol]]] = {
    "rfc2217": ("rfc2217", ComPortServer),
    "tcp": ("socket", RawProtocol),
    "ip232": ("ip232", Ip232Protocol),
}


async def serve_client(
    connector: Connector, make_protocol: Callable[[Modem], RawProtocol], stream: trio.SocketStream
) -> None:
    """Serve one client, or turn it away if the modem is unplugged or has another."""
    realtime, modem = connector.realtime, connector.modem
    with trio.move_on_after(HANDOVER_S) as waiting:
        await connector.lock.acquire()
    if waiting.cancelled_caught:
        realtime.exchange.note(f"{modem.number} refuses a second client")
        return
    try:
        if not modem.plugged:
            return
        keep_alive(stream)
        protocol = make_protocol(modem)
        with connector.held(stream.socket.fileno(), protocol.take) as relay:
            with realtime:  # an ip232 client raises DTR by a message
                modem.set_dtr(not isinstance(protocol, Ip232Protocol))
            async with trio.open_nursery() as nursery:
                nursery.start_soon(relay.keep_flushing)
                await relay.feed_from(stream, protocol)
                nursery.cancel_scope.cancel()
    finally:
        connector.lock.release()
