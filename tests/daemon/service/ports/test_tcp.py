"""socket:// and listen://."""

import os
import socket

import pytest
import trio

from teled.daemon.core.io import PortOpened, SetDtr, Write
from teled.daemon.service.ports import PortHeld, tcp
from tests.daemon.service.ports.rigs import Kept, keeping


async def test_the_two_kinds_find_each_other_again_and_again(tcp_port):
    async with keeping(f"socket://127.0.0.1:{tcp_port}") as caller:
        for _ in range(2):
            assert "(connection refused)" in await caller.lost()
            async with keeping(f"listen://127.0.0.1:{tcp_port}") as listener:
                assert "nobody has connected" in await listener.lost()
                assert await caller.next() == await listener.next() == PortOpened()
                for one, other in ((caller, listener), (listener, caller)):
                    one.put(SetDtr(False))
                    one.put(Write(bytes(range(256))))
                    assert await other.read(256) == bytes(range(256))
            assert "has closed" in await caller.lost()


async def test_a_second_caller_is_turned_away_and_a_later_one_is_not(tcp_port, monkeypatch):
    async with keeping(f"listen://127.0.0.1:{tcp_port}") as port:
        await port.lost()
        async with await trio.open_tcp_stream("127.0.0.1", tcp_port) as first:
            assert await port.next() == PortOpened()
            with monkeypatch.context() as patch:
                patch.setattr(tcp, "HANDOVER_S", 0.01)
                async with await trio.open_tcp_stream("127.0.0.1", tcp_port) as second:
                    assert await second.receive_some() == b""
            await first.send_all(b"still here")
            assert await port.read(10) == b"still here"
        assert "has closed" in await port.lost()
        monkeypatch.setattr(tcp, "HANDOVER_S", 60)
        async with await trio.open_tcp_stream("127.0.0.1", tcp_port):
            assert await port.next() == PortOpened()


async def test_a_silent_caller_cannot_keep_others_out(tcp_port, monkeypatch):
    monkeypatch.setattr(tcp, "SILENT_S", 0)
    monkeypatch.setattr(tcp, "HANDOVER_S", 60)
    async with keeping(f"listen://127.0.0.1:{tcp_port}") as port:
        await port.lost()
        async with await trio.open_tcp_stream("127.0.0.1", tcp_port) as silent:
            assert await port.next() == PortOpened()
            async with await trio.open_tcp_stream("127.0.0.1", tcp_port):
                assert await silent.receive_some() == b""
                assert "has closed" in await port.lost()
                assert await port.next() == PortOpened()


async def test_with_no_modem_dropping_dtr_hangs_up_on_the_caller(tcp_port):
    async with keeping(f"listen://127.0.0.1:{tcp_port}", direct=True) as port:
        await port.lost()
        async with await trio.open_tcp_stream("127.0.0.1", tcp_port) as caller:
            assert await port.next() == PortOpened()
            port.put(SetDtr(False))
            assert await caller.receive_some() == b""
        assert "has closed" in await port.lost()


async def test_an_address_in_use_names_its_holder(tcp_port):
    url = f"listen://127.0.0.1:{tcp_port}"
    async with keeping(url):
        with pytest.raises(PortHeld, match=rf"in use by .*\(pid {os.getpid()}\)"):
            await Kept(url, 300, "none").supervisor.run()


@pytest.mark.parametrize("scheme", ["socket", "listen", "rfc2217"])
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
