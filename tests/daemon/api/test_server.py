"""What honest clients can count on."""

import json

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from teled.daemon.api import methods
from teled.daemon.api.schema import ChatText, Ring
from teled.daemon.api.server import event_log
from tests.daemon.api.fakes import Raw, a_game, error_name, line, serving


async def test_a_result_and_a_refusal(connect):
    client = connect()
    assert (await client.ask("status"))["result"]["state"] == "idle"
    assert await client.ask("game.move", move="K10") == {
        "jsonrpc": "2.0",
        "id": 1,
        "error": {"code": -32000, "message": "there is no game", "data": {"name": "no_game"}},
    }


async def test_a_batch_gets_one_reply_and_notifications_get_none(daemon, connect):
    client = connect()
    quiet = line("chat.send", ..., text="a").strip()
    await client.send(b"[%b,%b]\n" % (quiet, quiet) + line("nope", ...) + line("game.reset", ...))
    await client.send(b"[%b,%b,5]" % (line("game.state", "x").strip(), quiet))
    await client.stream.send_eof()
    (replies,) = await client.read_all()
    assert {reply["id"]: "result" in reply for reply in replies} == {"x": True, None: False}
    assert daemon.calls.count(methods.SendChat("a")) == 3


async def test_thousands_of_requests_start_in_order_though_none_is_read_till_the_end(
    daemon, connect, autojump_clock
):
    client, count = connect(), 3000
    await client.send(b"".join(line("chat.send", n, text=f"{n:200}") for n in range(count)))
    await client.stream.send_eof()
    replies = await client.read_all()
    assert sorted(reply["id"] for reply in replies if "result" in reply) == list(range(count))
    assert [int(call.text) for call in daemon.calls] == list(range(count))


async def test_a_slow_method_holds_up_no_later_one_and_outlasts_a_half_close(
    daemon, connect, autojump_clock
):
    client = connect()
    await client.send(line("game.wait", 1) + line("status", 2))
    await client.stream.send_eof()
    assert (await client.read())["id"] == 2
    await trio.sleep(60)
    daemon.turn.set()
    assert [reply["id"] for reply in await client.read_all()] == [1]


@pytest.mark.parametrize("half_close_first", [False, True])
async def test_a_wait_is_cancelled_once_its_client_has_gone(
    daemon, connect, autojump_clock, half_close_first
):
    client = connect()
    await client.send(line("game.wait"))
    if half_close_first:
        await client.stream.send_eof()
    await trio.sleep(5)
    assert daemon.waiting == 1
    client.close()
    await trio.sleep(5)
    assert daemon.waiting == 0


@pytest.mark.parametrize("waits", [0, 100])
async def test_commands_sent_just_before_a_close_take_effect(
    daemon, connect, autojump_clock, waits
):
    client = connect()
    await client.send(line("status"))
    await wait_all_tasks_blocked()  # an unread reply turns the close into a reset
    says = b"".join(line("chat.send", text=str(n)) for n in range(500))
    await client.send(line("game.wait") * waits + says.strip())
    client.close()
    await trio.sleep(10)
    said = [call.text for call in daemon.calls if isinstance(call, methods.SendChat)]
    assert said == [str(n) for n in range(500)]
    assert daemon.waiting == 0


@pytest.mark.parametrize("answer", [KeyError("oops"), object()], ids=["raised", "not JSON"])
async def test_a_bug_in_a_method_is_logged_and_answered(daemon, connect, caplog, answer):
    daemon.answers[methods.HangUp] = answer
    client = connect()
    assert (await client.ask("call.hangup"))["error"]["code"] == -32603
    assert "HangUp failed" in caplog.text
    assert "Traceback" in caplog.text
    assert "result" in await client.ask("status")


async def test_lists_larger_than_every_limit_reach_a_client_that_reads(
    daemon, connect, autojump_clock
):
    daemon.answers[methods.ListGames] = [a_game(position="x" * 9000)] * 1000
    client = connect()
    await client.send(line("games.list") * 3)
    for _ in range(3):
        assert len((await client.read())["result"]) == 1000


async def test_events_follow_the_snapshot_and_go_only_to_subscribers(daemon, connect):
    subscriber, other = connect(), connect()
    daemon.server.publish(Ring(1))
    snapshot = (await subscriber.ask("events.subscribe"))["result"]
    assert (snapshot["run"], snapshot["seq"], snapshot["game"]) == ("run-1", 1, None)
    assert "result" in await other.ask("chat.send", text="é\n")
    assert await subscriber.read() == {
        "jsonrpc": "2.0",
        "method": "event",
        "params": {"seq": 2, "type": "chat.text", "side": "home", "text": "é\n"},
    }


async def test_the_events_that_a_command_causes_come_before_its_reply(connect):
    client = connect()
    await client.ask("events.subscribe")
    for _ in range(20):
        assert (await client.ask("chat.send", text="a"))["method"] == "event"
        assert "result" in await client.read()


async def test_a_subscriber_that_half_closes_keeps_getting_events(daemon, connect, autojump_clock):
    client = connect()
    await client.ask("events.subscribe")
    await client.stream.send_eof()
    await trio.sleep(60)
    daemon.server.publish(Ring(1))
    assert (await client.read())["params"]["type"] == "ring"


async def test_since_gives_the_missed_events_and_then_the_new(daemon, connect):
    for count in range(1, 6):
        daemon.server.publish(Ring(count))
    client = connect()
    assert (await client.ask("events.subscribe", since=3, run="run-1"))["result"]["seq"] == 5
    daemon.server.publish(Ring(6))
    assert [(await client.read())["params"]["seq"] for _ in range(3)] == [4, 5, 6]


async def test_subscribing_twice_doubles_nothing(daemon, connect):
    client = connect()
    await client.ask("events.subscribe")
    await client.ask("events.subscribe")
    daemon.server.publish(Ring(1))
    assert (await client.read())["params"]["seq"] == 1
    assert "result" in await client.ask("status")


@pytest.mark.parametrize(
    ("events", "since", "run"),
    [
        ([], 0, "run-0"),
        ([], 1, "run-1"),
        ([Ring(1)] * (event_log.MAX_EVENTS + 1), 0, "run-1"),
        ([ChatText("away", "x" * 60_000)] * 20, 0, "run-1"),
    ],
    ids=["another run", "the future", "too many", "too large"],
)
async def test_events_lost(daemon, connect, events, since, run):
    for event in events:
        daemon.server.publish(event)
    client = connect()
    assert error_name(await client.ask("events.subscribe", since=since, run=run)) == "events_lost"
    daemon.server.publish(Ring(1))
    assert "result" in await client.ask("status")


async def test_stopping_sends_the_last_replies_and_events(folder, autojump_clock):
    async def finish_soon(method):
        await trio.sleep(0.01)

    async with serving(folder / "api.sock") as daemon:
        daemon.answers[methods.HangUp] = finish_soon
        client = Raw(daemon.path)
        await client.ask("events.subscribe")
        await client.send(line("game.wait", 2) + line("call.hangup", 3))
        await wait_all_tasks_blocked()
        daemon.server.publish(Ring(1))
    event, reply = await client.read_all()
    client.close()
    assert (event["params"]["type"], reply["id"]) == ("ring", 3)


async def test_discover_describes_every_method_with_no_loose_reference(connect):
    document = (await connect().ask("rpc.discover"))["result"]
    described = {method["name"]: method for method in document["methods"]}
    assert list(described) == list(methods.METHODS)
    move = described["game.move"]
    assert [(p["name"], p["required"]) for p in move["params"]] == [
        ("move", True),
        ("id", False),
        ("ply", False),
    ]
    assert move["result"]["schema"] == {"$ref": "#/components/schemas/Game"}
    assert described["game.reset"]["result"]["schema"] == {"type": "null"}
    assert "game.moved" in document["x-events"]
    references = json.dumps(document).split('"#/components/schemas/')[1:]
    assert {text.split('"')[0] for text in references} == set(document["components"]["schemas"])


async def test_stopping_is_prompt_at_any_moment_of_a_request(folder, autojump_clock):
    for steps in range(30):
        with trio.fail_after(5):
            async with serving(folder / "api.sock") as daemon:
                client = Raw(daemon.path)
                await client.send(line("game.wait") * 30)
                for _ in range(steps):
                    await trio.lowlevel.checkpoint()
        client.close()
        assert daemon.waiting == 0
