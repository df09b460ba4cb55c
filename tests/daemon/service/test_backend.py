"""Methods that wait, against a station whose outputs are scripted."""

from types import SimpleNamespace

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.io import Reply, Request, Tick
from teled.daemon.service.backend import StationBackend
from teled.daemon.service.runner import Runner


@pytest.fixture
async def rig():
    rig = SimpleNamespace(state="hanging_up", outputs=[], commands=[])
    station = SimpleNamespace(
        deadline=None,
        status=lambda: schema.Status(state=rig.state, baud=2400),
        game=SimpleNamespace(awaits_home=lambda after: False),
    )

    def step(item, now):
        if isinstance(item, Request):
            rig.commands.append(item.command)
            return [Reply(item.ticket, None)]
        return rig.outputs

    def emit(*outputs):
        rig.outputs = outputs
        runner.feed(Tick())

    runner = Runner(station, step)
    runner.publish = lambda event: None
    rig.handle, rig.emit = StationBackend(runner, None).handle, emit
    return rig


async def after_blocking(action):
    await wait_all_tasks_blocked()
    await action()


async def test_a_wait_sees_an_end_that_is_reset_in_the_same_read(rig, nursery):
    game = SimpleNamespace(id="ab")

    async def end_and_reset():
        rig.emit(schema.GameEnded(game), schema.GameReset())

    nursery.start_soon(after_blocking, end_and_reset)
    assert await rig.handle(methods.WaitForTurn()) is game
    with pytest.raises(ApiError, match="within 0 s"):
        await rig.handle(methods.WaitForTurn(timeout=0))


@pytest.mark.parametrize("hang_up", [False, True])
async def test_a_dial_waits_for_the_hook_unless_it_is_hung_up_on(rig, hang_up):
    async def go_on_hook():
        if hang_up:
            await rig.handle(methods.HangUp())
        rig.state = "idle"
        rig.emit(schema.StatusChanged(schema.Status(state="idle", baud=2400)))

    dial = methods.Dial("1")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(after_blocking, go_on_hook)
        try:
            await rig.handle(dial)
        except ApiError as error:
            rig.commands.append(error.name)
    assert rig.commands == ([methods.HangUp(), "not_connected"] if hang_up else [dial])
