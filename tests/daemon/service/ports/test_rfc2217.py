"""rfc2217://, against pyserial's server and, with the driver, against the emulator."""

import os
import socket
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st
from serial.rfc2217 import PortManager

from teled.daemon.line import modem
from teled.daemon.line.io import PortLost, PortOpened, Received, SetBaud, SetDtr, Signals, Write
from teled.daemon.service.check import Bench, running
from teled.daemon.service.ports import PortSettings, rfc2217
from teled.daemon.service.ports.telnet import TelnetClient, escape
from tests.daemon.service.ports.rigs import keeping, until


class PyserialServer:
    """pyserial's own server, which shares nothing with our client, on a port that echoes."""

    def __init__(self):
        self.port = SimpleNamespace(cts=True, dsr=True, ri=False, cd=False, dtr=False)
        vars(self.port).update(baudrate=0, bytesize=7, parity="E", stopbits=2, rtscts=False)

    async def serve(self, stream):
        with socket.socket(fileno=os.dup(stream.socket.fileno())) as raw:
            self.write = raw.send
            self.manager = PortManager(self.port, self)
            with trio.CancelScope() as self.connection, suppress(OSError, trio.BrokenResourceError):
                async for data in stream:
                    echo = b"".join(self.manager.filter(data))
                    self.write(b"".join(self.manager.escape(echo)))


async def listen(nursery, handler):
    listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
    await nursery.start(trio.serve_listeners, handler, listeners)
    return f"rfc2217://127.0.0.1:{listeners[0].socket.getsockname()[1]}"


async def test_settings_lines_data_and_reconnecting(nursery):
    server = PyserialServer()
    remote = server.port
    async with keeping(await listen(nursery, server.serve), 9600, "rtscts") as port:
        assert await port.next() == PortOpened()
        port.put(Write(bytes(range(256))))
        assert await port.read(256) == bytes(range(256))
        assert (remote.baudrate, remote.bytesize, remote.parity) == (9600, 8, "N")
        assert (remote.stopbits, remote.rtscts, remote.dtr) == (1, True, True)
        for level in (True, False):
            remote.cd = level
            server.manager.check_modem_lines()
            assert await port.next() == Signals(level)
        port.put(SetDtr(False))
        port.put(SetBaud(65535))  # holds the byte that Telnet must escape
        await until(lambda: (remote.dtr, remote.baudrate) == (False, 65535))
        server.connection.cancel()
        assert "has closed" in await port.lost()
        assert await port.next() == PortOpened()
        await until(lambda: (remote.dtr, remote.baudrate) == (True, 9600))
    await until(lambda: not remote.dtr)


@pytest.mark.parametrize("greeting", [b"login: ", b"\xff\xfe\x2c"])
async def test_a_server_without_rfc_2217(nursery, monkeypatch, greeting):
    async def serve(stream):
        await stream.send_all(greeting)
        await trio.sleep_forever()

    monkeypatch.setattr(rfc2217, "NEGOTIATE_S", 0.05)
    async with keeping(await listen(nursery, serve)) as port:
        assert "use socket://" in await port.lost()


@pytest.mark.parametrize("scheme", ["rfc2217", "socket"])
@pytest.mark.parametrize("options", [b"", b"\xff\xfb\x03\xff\xfd\x2c"])
async def test_a_server_that_refuses_is_quoted(nursery, scheme, options):
    async def serve(stream):
        await stream.send_all(options + b"Port already in use\r\n")

    async with keeping((await listen(nursery, serve)).replace("rfc2217", scheme)) as port:
        while not isinstance(item := await port.next(), PortLost):
            pass
        assert 'the server said "Port already in use"' in item.message


def flatten(items):
    return [x for item in items for x in (item.data if isinstance(item, Received) else [item])]


telnet_bytes = st.lists(st.sampled_from(b"\xff\xff\xff\xfa\xf0\xfb\xfc\xfd\xfe\x2c\x6b\x80\0\1x"))
DCD_UP = b"\xff\xfa\x2c\x6b\x80\xff\xf0"


@given(telnet_bytes.map(bytes), st.binary())
def test_any_stream_reads_the_same_however_it_is_cut(junk, data):
    stream = escape(data) + DCD_UP + junk
    whole, cut = TelnetClient(), TelnetClient()
    items = flatten(whole.feed(stream))
    assert items[: len(data) + 1] == [*data, Signals(True)]
    assert flatten(item for byte in stream for item in cut.feed(bytes([byte]))) == items
    assert cut.take_output() == whole.take_output()


def test_negotiation_comes_to_an_end():
    client, twin = TelnetClient(), TelnetClient()
    client.feed(b"\xff\xfb\x01\xff\xfd\x18")
    output = client.take_output()
    assert output.endswith(b"\xff\xfe\x01\xff\xfc\x18")
    for _ in range(3):
        twin.feed(output)
        client.feed(twin.take_output())
        output = client.take_output()
    assert output == b""
    assert client.com_port


@asynccontextmanager
async def in_a_call(modems):
    """Two drivers with a carrier between them, and DCD high."""
    settings = modem.ModemSettings(guard_time=5)  # so a slow machine is never a reason to escape
    benches = [
        Bench(PortSettings(one.rfc2217, 115200), modem.Driver(settings, 115200)) for one in modems
    ]
    caller, callee = benches

    async def dial():
        await caller.next(modem.Ready)
        caller.take(caller.driver.dial(trio.current_time(), number=modems[1].number, command=None))
        await caller.next(modem.Connected)

    async with running(caller), running(callee):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(dial)
            await callee.next(modem.Rang)
            callee.take(callee.driver.answer(trio.current_time()))
            await callee.next(modem.Connected)
        for bench in benches:
            while not bench.dcd:
                await bench.next(Signals)
        yield benches


@pytest.mark.modems(baud=115200)
async def test_dtr_alone_hangs_up_and_dcd_alone_tells_the_other_end(modem_pair, monkeypatch):
    async with in_a_call(modem_pair) as (caller, callee):
        feed = callee.driver.feed

        def deaf_to_no_carrier(item, now):
            return [] if isinstance(item, Received) else feed(item, now)

        with monkeypatch.context() as patch:
            patch.setattr(callee.driver, "feed", deaf_to_no_carrier)
            # The caller's driver is not ticked meanwhile, so it sends no command.
            outputs = caller.driver.hang_up(trio.current_time())
            assert outputs == [SetDtr(False)]
            caller.take(outputs)
            await callee.next(modem.CarrierLost)
        await callee.next(modem.Ready)
        await caller.next(modem.Ready)
        assert (caller.dcd, callee.dcd) == (False, False)
