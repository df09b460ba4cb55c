"""Clients that flood, send junk or stop reading hold up nobody, and are told why they go."""

import json
import resource
import tracemalloc
from contextlib import suppress

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from teled.daemon.api import methods
from teled.daemon.api.schema import ChatText
from teled.daemon.api.server import connection, server
from tests.daemon.api.fakes import a_game, error_name, line

MIB = 1 << 20


async def dawdle(method):
    await trio.sleep(1)


async def pour(client, data):
    with suppress(trio.BrokenResourceError):
        await client.send(data)


async def test_a_request_that_is_too_large_is_refused_before_it_ends(connect, autojump_clock):
    client = connect()
    await client.send(b"x" * (MIB + 100))
    assert error_name(await client.read()) == "too_large"
    await client.send(b"x" * MIB + b"\n")
    assert "result" in await client.ask("status")


async def test_a_little_junk_is_answered_and_a_stream_of_it_is_dropped(connect, autojump_clock):
    client = connect()
    await client.send((b"junk\n" * 99 + line("status")) * 2 + b"junk\n" * 1000)
    *replies, last = await client.read_all()
    assert sum("result" in reply for reply in replies) == 2
    assert len(replies) == 300
    assert last["error"]["message"] == "dropped: 100 lines were not JSON-RPC"


async def test_requests_beyond_those_in_flight_are_refused_until_one_ends(
    daemon, connect, autojump_clock
):
    client = connect()
    await client.send(b"".join(line("game.wait", n) for n in range(100)))
    refused = [await client.read() for _ in range(100 - connection.MAX_IN_FLIGHT)]
    assert {error_name(reply) for reply in refused} == {"too_large"}
    assert trio.current_time() <= connection.SLOT_SECONDS
    daemon.turn.set()
    for _ in range(connection.MAX_IN_FLIGHT):
        assert "result" in await client.read()
    assert "result" in await client.ask("status")


async def test_large_requests_in_flight_are_bounded_in_bytes(daemon, connect, autojump_clock):
    client = connect()
    await client.send(line("game.wait", after="x" * 900_000) * 6)
    assert [error_name(await client.read()) for _ in range(3)] == ["too_large"] * 3
    assert daemon.waiting == 3


async def test_a_flood_of_methods_that_take_a_while_is_slowed_and_not_refused(
    daemon, connect, autojump_clock
):
    daemon.answers[methods.HangUp] = dawdle
    client = connect()
    await client.send(line("call.hangup") * 300)
    assert all(["result" in await client.read() for _ in range(300)])


async def test_a_flooder_that_never_reads_is_dropped_and_can_read_why_much_later(
    daemon, connect, nursery, autojump_clock
):
    daemon.answers[methods.GetGame] = a_game(position="x" * 5000)
    flooder, other = connect(), connect()
    nursery.start_soon(pour, flooder, line("game.state") * 20_000)
    for _ in range(50):
        assert "result" in await other.ask("status")
    assert trio.current_time() == 0
    await trio.sleep(3600)
    *replies, last = await flooder.read_all()
    assert all("result" in reply for reply in replies)
    assert "does not read its replies" in last["error"]["message"]
    assert len(daemon.calls) < 1000


async def test_a_slow_reader_is_waited_for(daemon, connect, autojump_clock):
    daemon.answers[methods.GetGame] = a_game(position="x" * 100_000)
    client = connect()
    await client.send(line("game.state") * 100)
    for _ in range(100):
        assert "result" in await client.read()
        await trio.sleep(2)


async def test_a_subscriber_that_stops_reading_is_dropped_and_the_rest_miss_nothing(
    daemon, connect, autojump_clock
):
    stuck, lively = connect(), connect()
    for client in (stuck, lively):
        await client.ask("events.subscribe")
    for seq in range(1, 101):
        daemon.server.publish(ChatText("away", "x" * 30_000))
        assert (await lively.read())["params"]["seq"] == seq
    await trio.sleep(3600)
    *events, last = await stuck.read_all()
    assert [event["params"]["seq"] for event in events] == list(range(1, len(events) + 1))
    assert error_name(last) == "events_lost"


async def test_unfinished_requests_share_one_budget(connect, autojump_clock):
    honest, hoard = connect(), b"x" * (MIB - 1)
    hoarders = [connect() for _ in range(14)]
    tracemalloc.start()
    for hoarder in hoarders:
        await pour(hoarder, hoard)
        await trio.sleep(0.001)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < server.MAX_HELD_BYTES * 1.5
    assert "too much memory" in (await hoarders[0].read())["error"]["message"]
    assert "result" in await honest.ask("chat.send", text="x" * 900_000)


async def test_a_reply_that_is_cut_short_still_leaves_the_reason_on_its_own_line(
    daemon, connect, autojump_clock
):
    daemon.answers[methods.ListGames] = [a_game(position="x" * 5000)] * 1000
    stuck, lively = connect(), connect()
    await stuck.send(line("games.list"))
    await trio.sleep(1)
    assert len((await lively.ask("games.list"))["result"]) == 1000
    await trio.sleep(60)
    await stuck.read_line()
    assert error_name(json.loads(await stuck.read_line())) == "too_large"


@pytest.mark.parametrize("method", ["game.state", "games.list"])
async def test_the_replies_of_one_batch_are_bounded(daemon, connect, method, autojump_clock):
    game = a_game(position="x" * 20_000)
    daemon.answers |= {methods.GetGame: game, methods.ListGames: [game] * 50}
    client = connect()
    await client.send(b"[%b]\n" % b",".join([line(method).strip()] * 500))
    text = await client.read_line()
    assert len(text) < 6 * MIB
    assert len(json.loads(text)) == 500
    assert error_name(json.loads(text)[-1]) == "too_large"


async def test_one_client_too_many_is_told_so_and_a_place_comes_free(connect, autojump_clock):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[0] < 1024:
        pytest.skip("needs 1024 file descriptors")
    clients = [connect() for _ in range(server.MAX_CLIENTS)]
    assert "result" in await clients[-1].ask("status")
    refusal = await connect().ask("status")
    assert (error_name(refusal), refusal["id"]) == ("too_large", None)
    assert "256 clients" in refusal["error"]["message"]
    clients[0].close()
    await wait_all_tasks_blocked()
    assert "result" in await connect().ask("status")


async def test_requests_in_flight_share_the_budget_too(daemon, connect, autojump_clock):
    for _ in range(30):
        await connect().send(line("game.wait") * connection.MAX_IN_FLIGHT)
    await trio.sleep(10)
    assert 0 < daemon.waiting * connection.TASK_BYTES < server.MAX_HELD_BYTES
    assert "result" in await connect().ask("status")
