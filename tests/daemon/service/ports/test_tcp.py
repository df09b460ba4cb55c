"""socket://."""

import socket

import pytest
import trio

from teled.daemon.line.io import Disconnect, PortOpened, Received, Reconnect, Write
from teled.daemon.service.ports import supervisor, tcp
from tests.daemon.service.ports.rigs import keeping


@pytest.fixture
async def server(tcp_port):
    [listener] = await trio.open_tcp_listeners(tcp_port, host="127.0.0.1")
    async with listener:
        yield listener


async def test_a_port_that_calls_out_connects_again_and_again(server, tcp_port):
    async with keeping(f"socket://127.0.0.1:{tcp_port}") as caller:
        for _ in range(3):
            async with await server.accept() as stream:
                assert await caller.next() == PortOpened()
                caller.put(Write(b"?"))
                await stream.send_all(await stream.receive_some() + b"!")
                assert await caller.next() == Received(b"?!")
            assert "has closed" in await caller.lost()


async def test_a_port_that_calls_out_stays_closed_until_it_is_asked(server, tcp_port):
    async with keeping(f"socket://127.0.0.1:{tcp_port}") as caller:
        for _ in range(2):
            async with await server.accept() as stream:
                assert await caller.next() == PortOpened()
                caller.put(Disconnect())
                assert await stream.receive_some() == b""
            await trio.sleep(3 * supervisor.FIRST_RETRY_S)
            assert caller.waiting == 0
            caller.put(Reconnect())


@pytest.mark.parametrize("scheme", ["socket", "rfc2217"])
async def test_an_unknown_host(scheme, monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    async with keeping(f"{scheme}://nowhere.invalid:23") as port:
        assert "cannot find the host nowhere.invalid" in await port.lost()


async def test_a_connection_that_hangs_does_not_hold_up_the_start(autojump_clock, monkeypatch):
    async def hang(*_):
        await trio.sleep_forever()

    monkeypatch.setattr(trio, "open_tcp_stream", hang)
    async with keeping("socket://127.0.0.1:23") as port:
        assert trio.current_time() < tcp.CONNECT_S
        assert "(no answer)" in await port.lost()


async def test_small_writes_are_not_delayed_and_a_vanished_peer_is_noticed(tcp_port):
    with socket.create_server(("127.0.0.1", tcp_port)):
        async with await trio.open_tcp_stream("127.0.0.1", tcp_port) as stream:
            tcp.TcpConnection("port", stream)
            assert stream.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
            assert stream.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
