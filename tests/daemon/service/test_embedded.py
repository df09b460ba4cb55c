"""Daemons inside the test's own trio loop: their listeners, their syncing and their stopping."""

import os
import socket
from contextlib import AsyncExitStack

import pytest
import trio
import trio.testing

from teled.daemon.api import methods, paths
from teled.daemon.client import Client
from teled.daemon.line.endings import BUSY_LINE
from teled.daemon.seats.peer.session import WireSession
from teled.daemon.service import config, syncing
from teled.daemon.service.daemon import running
from teled.daemon.service.ports import PortHeld
from tests.daemon.service.ports.rigs import reserve_port
from tests.daemon.store.older import write_folder


@pytest.fixture(autouse=True)
def _own_folders(folder, monkeypatch):
    for variable in ("XDG_STATE_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(folder))


@pytest.fixture
def address():
    with reserve_port() as reservation:
        yield reservation.getsockname()


def daemon(name, scheme, address, **more):
    line = {"port": "{}://{}:{}".format(scheme, *address), "direct": True, "baud": 115200}
    return running(config.load(None, line | config.station_paths(name) | {"name": name} | more))


async def reach(each, state):
    await each.runner.until(lambda: each.station.statuses.current().state == state)


async def callers(host, count):
    await host.runner.until(lambda: len(host.station.hall.room.everyone()) == count + 1)


async def read_until(stream, words):
    heard = b""
    while words not in heard and (data := await stream.receive_some()):
        heard += data
    return heard


async def test_a_cancelled_daemon_says_goodbye_and_a_held_port_is_a_plain_error(address):
    async with daemon("host", "listen", address) as host:
        with pytest.raises(PortHeld, match=rf"in use by .*\(pid {os.getpid()}\)"):
            async with daemon("second", "listen", address):
                pass
        with trio.CancelScope() as scope:
            async with daemon("join", "socket", address) as friend:
                await reach(host, "connected")
                await reach(friend, "connected")
                scope.cancel()
                await trio.sleep_forever()
        assert not friend.socket.exists()
        await reach(host, "listening")
        async with Client(host.socket) as client:
            assert (await client.calls())[0].reason == "peer_hangup"


async def test_a_listener_on_an_unknown_host_is_waited_for(monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    async with daemon("host", "listen", ("nowhere.invalid", 23)) as host:
        status = host.station.statuses.current()
        assert status.state == "no_port"
        assert "cannot find the host nowhere.invalid" in status.message


async def test_a_full_listener_says_so_and_has_room_again_once_a_caller_goes(address):
    async with daemon("host", "listen", address, max_callers=2) as host, AsyncExitStack() as stack:
        await stack.enter_async_context(daemon("one", "socket", address))
        async with daemon("two", "socket", address):
            await callers(host, 2)
            async with await trio.open_tcp_stream(*address) as third:
                assert await read_until(third, BUSY_LINE) == BUSY_LINE
        await host.runner.until(lambda: len(host.station.hall.room.present) == 2)
        await reach(
            await stack.enter_async_context(daemon("three", "socket", address)), "connected"
        )


async def test_a_new_connection_does_not_displace_one_that_is_reading_the_welcome(address):
    async with daemon("host", "listen", address, guests=True), AsyncExitStack() as stack:
        streams = [
            await stack.enter_async_context(await trio.open_tcp_stream(*address)) for _ in range(3)
        ]
        for stream in streams:
            assert b"Press Return" in await read_until(stream, b"Press Return")
        for stream in streams:
            await stream.send_all(b"\r\n")
            assert b"Name:" in await read_until(stream, b"Name:")


async def test_dead_connections_leave_nothing_behind_and_hold_up_no_caller(address):
    async with daemon("host", "listen", address) as host:
        for _ in range(300):
            await (await trio.open_tcp_stream(*address)).aclose()
        async with daemon("join", "socket", address) as friend:
            await reach(friend, "connected")
            await host.runner.until(lambda: len(host.station.lines[0]) == 2)


async def test_a_bug_in_one_call_ends_only_that_call(address, monkeypatch, caplog):
    async with daemon("host", "listen", address) as host, daemon("one", "socket", address) as one:
        await reach(one, "connected")
        receive = WireSession.receive

        def faulty(session, data, now):
            assert b"trouble" not in data
            receive(session, data, now)

        monkeypatch.setattr(WireSession, "receive", faulty)
        async with await trio.open_tcp_stream(*address) as stranger:
            await stranger.send_all(b"trouble")
            assert await read_until(stranger, b"never") == b""
        assert "failed" in caplog.text
        assert (await one.backend.handle(methods.StartGame("pente"))).peer.name == "host"
        assert host.station.statuses.current().peer.name == "one"


async def test_nothing_is_told_or_sent_until_it_is_on_the_disk(address, monkeypatch):
    async with (
        daemon("host", "listen", address) as host,
        daemon("join", "socket", address) as friend,
        Client(host.socket) as client,
    ):
        await reach(friend, "connected")
        await reach(host, "connected")
        await client.start("pente")
        entered, released, happened = trio.Event(), trio.Event(), []
        sync = syncing.Syncer._sync

        def slow_disk(syncer):
            if syncer is host.runner.syncer and not released.is_set():
                trio.from_thread.run_sync(entered.set)
                trio.from_thread.run(released.wait)
            sync(syncer)

        async def note(what, wait, *arguments):
            await wait(*arguments)
            happened.append((what, released.is_set()))

        monkeypatch.setattr(syncing.Syncer, "_sync", slow_disk)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(note, "reply", client.move, "K10")
            nursery.start_soon(note, "move", friend.backend.handle, methods.WaitForTurn())
            await entered.wait()
            await host.runner.until(lambda: host.backend.view()[1].ply == 1)
            await trio.testing.wait_all_tasks_blocked(cushion=0.05)
            released.set()
        assert sorted(happened) == [("move", True), ("reply", True)]


async def test_a_ports_folder_that_is_not_brought_over_is_named(folder, caplog):
    ports = [str(folder / name) for name in ("one", "other")]
    first, second = (
        write_folder(paths.state_root() / paths.port_slug(port), bytes([key]) * 32)
        for key, port in enumerate(ports)
    )
    async with running(config.load(None, {"port": ports})):
        assert f"{second} has other games" in caplog.text
        assert f"{first} has other games" not in caplog.text
