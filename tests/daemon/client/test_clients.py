import inspect
import json
import re
import socket
from typing import Any

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from teled.daemon.api import methods, schema
from teled.daemon.api.schema import ChatText, Ring
from teled.daemon.api.server import server
from teled.daemon.client import ApiError, BlockingClient, Client, Disconnected, protocol
from teled.daemon.client.stubs import Stubs
from tests.daemon.api.fakes import a_game


def test_every_socket_method_has_a_python_one_with_the_right_result_type():
    names = vars(schema) | {"Any": Any}
    written = re.findall(r"_Gives\[(.+)\]\(\).by\(methods.(\w+)\)", inspect.getsource(Stubs))
    assert {
        getattr(methods, kind): eval(gives, names) for gives, kind in written
    } == methods.RESULTS


def test_blocking_results_errors_and_events(threaded):
    threaded.answers[methods.MakeMove] = a_game(ply=1, moves=("K10",))
    with BlockingClient(threaded.path) as client:
        events = client.events()
        assert client.move("K10", ply=0) == a_game(ply=1, moves=("K10",))
        client.say("hé")
        with pytest.raises(ApiError, match="there is no game") as refusal:
            client.resign()
        assert refusal.value.name == "no_game"
        assert next(events) == ChatText("home", "hé", seq=1)
        assert client.call(methods.GetGame()) is None
    assert threaded.calls[0] == methods.MakeMove("K10", ply=0)
    with pytest.raises(Disconnected, match="client is closed"):
        client.status()


@pytest.mark.parametrize("timeout", [0, 0.01])
def test_a_silence_does_not_end_the_events(threaded, timeout):
    with BlockingClient(threaded.path) as client:
        events = client.events(timeout)
        with pytest.raises(TimeoutError):
            next(events)
        client.say("a")
        assert next(events).text == "a"


def test_events_that_came_before_the_end_are_given_before_it_is_raised(threaded):
    with BlockingClient(threaded.path) as client:
        events = client.events()
        threaded.publish(Ring(1))
        threaded.stop()
        assert next(events) == Ring(1, seq=1)
        with pytest.raises(Disconnected, match="closed the connection"):
            next(events)


def test_a_refused_connection_gives_the_daemons_reason(threaded, monkeypatch):
    monkeypatch.setattr(server, "MAX_CLIENTS", 0)
    with BlockingClient(threaded.path) as client, pytest.raises(Disconnected, match="0 clients"):
        client.say("x" * 900_000)


@pytest.mark.parametrize(
    ("text", "name"), [("\udc80", "invalid_params"), ("x" * 2**20, "too_large")], ids=["odd", "big"]
)
def test_a_request_that_cannot_be_sent_leaves_the_client_usable(threaded, text, name):
    with BlockingClient(threaded.path) as client:
        with pytest.raises(ApiError) as refusal:
            client.say(text)
        assert refusal.value.name == name
        assert client.status().state == "idle"


@pytest.fixture
def scripted(folder):
    """A client whose daemon has said these lines and then closed."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "s"))
        listener.listen()
        with BlockingClient(folder / "s") as client, listener.accept()[0] as other_end:

            def script(*messages):
                other_end.sendall("".join(json.dumps(m) + "\n" for m in messages).encode())
                other_end.shutdown(socket.SHUT_WR)
                return client

            yield script


def test_what_a_later_daemon_adds_is_tolerated(scripted):
    status = {"state": "on_hold", "baud": 300, "mood": "fine"}
    chat = {"home": "", "away": ""}
    client = scripted(
        {"id": 1, "result": {"run": "r", "seq": 0, "status": status, "game": None, "chat": chat}},
        {"method": "weather", "params": [1]},
        {"method": "event", "params": {"seq": 1, "type": "fax"}},
        {"method": "event", "params": {"seq": 2, "type": "ring", "count": 1, "cadence": 2}},
    )
    assert client.subscribe().status.state == "on_hold"
    assert next(client.events()) == Ring(1, seq=2)


@pytest.mark.parametrize("message", ["HTTP/1.1 400", {"id": 1, "result": 5}])
def test_a_socket_that_is_not_a_daemons_is_named_as_such(scripted, message):
    with pytest.raises(Disconnected, match="a daemon's"):
        scripted(message).status()


def test_events_that_are_never_read_are_bounded(threaded, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_UNREAD_BYTES", 500)
    with BlockingClient(threaded.path) as client:
        events = client.events()
        for _ in range(3):
            client.say("x" * 300)
        with pytest.raises(ApiError, match="left unread"):
            next(events)
        assert next(events).seq == 3


async def test_tasks_share_a_client(daemon):
    got = {}

    async def keep(name, function):
        got[name] = await function()

    async with Client(daemon.path) as client, trio.open_nursery() as nursery:
        nursery.start_soon(keep, "game", client.wait)
        nursery.start_soon(keep, "event", client.events().__anext__)
        await wait_all_tasks_blocked()
        await client.say("a")
        await wait_all_tasks_blocked()
        assert got == {"event": ChatText("home", "a", seq=1)}
        daemon.turn.set()
    assert got["game"] == a_game()


async def test_a_refusal_leaves_the_block_as_itself(daemon):
    with pytest.raises(ApiError):
        async with Client(daemon.path) as client:
            await client.resign()


async def test_cancelling_at_any_step_loses_no_event_and_garbles_no_request(daemon):
    async def cancel_after(steps, function):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(function)
            for _ in range(steps):
                await trio.lowlevel.checkpoint()
            nursery.cancel_scope.cancel()

    async def take():
        seen.append((await anext(events)).seq)

    async with Client(daemon.path) as client:
        await client.subscribe()
        events, seen = client.events(), []
        for steps in range(12):
            daemon.server.publish(Ring(1))
            await cancel_after(steps, take)
            await cancel_after(steps, lambda: client.move("x" * 500_000, id="cancelled"))
            assert (await client.status()).state == "idle"
        while len(seen) < 12:
            await take()
    assert seen == list(range(1, 13))


async def test_a_call_cancelled_before_it_began_is_never_sent(daemon):
    async with Client(daemon.path) as client:
        with trio.CancelScope() as scope:
            scope.cancel()
            await client.resign()
        await client.status()
    assert daemon.calls == [methods.GetStatus()]


async def test_closing_wakes_every_waiter(daemon):
    async def wait():
        with pytest.raises(Disconnected, match="client is closed"):
            await client.wait()

    async with trio.open_nursery() as nursery, Client(daemon.path) as client:
        nursery.start_soon(wait)
        nursery.start_soon(wait)
        await wait_all_tasks_blocked()
