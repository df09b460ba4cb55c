"""socket:// and listen://."""

import os
import socket
from contextlib import ExitStack

import pytest
import trio

from teled.daemon.line.endings import BUSY_LINE
from teled.daemon.line.io import Disconnect, PortOpened, Received, Reconnect, SetDtr, Write
from teled.daemon.service.ports import PortHeld, listener, supervisor, tcp
from tests.daemon.service.ports.rigs import Kept, keeping

OPENED = PortOpened("127.0.0.1")


async def test_the_two_kinds_find_each_other_again_and_again(tcp_port):
    async with keeping(f"socket://127.0.0.1:{tcp_port}") as caller:
        for _ in range(2):
            assert "(connection refused)" in await caller.lost()
            async with keeping(f"listen://127.0.0.1:{tcp_port}") as callee:
                assert "nobody has connected" in await callee.lost()
                assert (await caller.next(), await callee.next()) == (PortOpened(), OPENED)
                for one, other in ((caller, callee), (callee, caller)):
                    one.put(SetDtr(False))
                    one.put(Write(bytes(range(256))))
                    assert await other.read(256) == bytes(range(256))
            assert "has closed" in await caller.lost()


@pytest.fixture
async def line(tcp_port):
    """A listener, with `dial` to call it."""
    async with keeping(f"listen://127.0.0.1:{tcp_port}") as port:
        await port.lost()
        with ExitStack() as stack:
            port.dial = lambda: stack.enter_context(
                socket.create_connection(("127.0.0.1", tcp_port))
            )
            yield port


async def all_sent_to(caller):
    with caller.makefile("rb") as reader:
        return await trio.to_thread.run_sync(reader.read)


async def test_a_line_in_a_call_says_that_it_is_busy(line, monkeypatch):
    monkeypatch.setattr(listener, "BUSY_AFTER_S", 0)
    first = line.dial()
    assert await line.next() == OPENED
    line.engaged = True
    second = line.dial()
    second.sendall(b"a hello that is never read")
    assert await all_sent_to(second) == BUSY_LINE
    first.sendall(b"still here")
    assert await line.read(10) == b"still here"


async def test_a_caller_who_comes_as_a_call_ends_gets_the_line(line, monkeypatch):
    monkeypatch.setattr(listener, "BUSY_AFTER_S", 600)
    first = line.dial()
    assert await line.next() == OPENED
    line.engaged = True
    line.dial()
    first.close()
    assert "has closed" in await line.lost()
    assert await line.next() == OPENED


@pytest.mark.parametrize(("chatter", "greeting_s"), [(b"", 600), (b"junk", 0)])
async def test_a_connection_in_no_call_gives_way(line, monkeypatch, chatter, greeting_s):
    monkeypatch.setattr(listener, "GREETING_S", greeting_s)
    idle = line.dial()
    assert await line.next() == OPENED
    idle.sendall(chatter)
    assert await line.read(len(chatter)) == chatter
    line.dial()
    assert await all_sent_to(idle) == b""
    assert "gave way" in await line.lost()
    assert await line.next() == OPENED


@pytest.mark.parametrize("closed", [False, True])
async def test_300_dead_connections_do_not_hold_up_a_caller(line, closed, monkeypatch):
    monkeypatch.setattr(listener, "HALF_CLOSED_S", 600)
    for _ in range(300):
        dead = line.dial()
        if closed:
            dead.sendall(b"too late")
            dead.close()
    line.dial().sendall(b"hello")
    seen = []
    while (item := await line.next()) != Received(b"hello"):
        seen.append(item)
    assert OPENED in seen
    assert Received(b"too late") not in seen


async def test_a_script_that_sends_all_its_input_and_half_closes_is_heard(line):
    script = line.dial()
    script.sendall(b"all of it")
    script.shutdown(socket.SHUT_WR)
    assert [await line.next(), await line.next()] == [OPENED, Received(b"all of it")]


async def test_a_connection_does_not_give_way_to_one_that_has_closed(line):
    first = line.dial()
    assert await line.next() == OPENED
    script = line.dial()
    script.sendall(b"x")
    script.shutdown(socket.SHUT_WR)
    assert await all_sent_to(script) == BUSY_LINE
    first.sendall(b"still here")
    assert await line.read(10) == b"still here"


async def test_a_listener_hangs_up_after_its_last_words_and_takes_the_next_caller(line):
    for _ in range(2):
        caller = line.dial()
        assert await line.next() == OPENED
        caller.sendall(b"unread")
        line.put(Write(b"goodbye"))
        line.put(Disconnect())
        assert await all_sent_to(caller) == b"goodbye"
        await line.lost()


async def test_a_port_that_calls_out_stays_closed_until_it_is_asked(line, tcp_port):
    async with keeping(f"socket://127.0.0.1:{tcp_port}") as caller:
        for _ in range(2):
            assert (await caller.next(), await line.next()) == (PortOpened(), OPENED)
            caller.put(Disconnect())
            await line.lost()
            await trio.sleep(10 * supervisor.FIRST_RETRY_S)
            assert line.waiting == caller.waiting == 0
            caller.put(Reconnect())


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
