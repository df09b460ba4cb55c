"""Methods that wait, against a station whose outputs are scripted."""

from types import SimpleNamespace

import pytest
from trio.testing import wait_all_tasks_blocked

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.line.io import Tick
from teled.daemon.service.backend import StationBackend
from teled.daemon.service.runner import Runner


@pytest.fixture
async def rig():
    rig = SimpleNamespace(outputs=[])
    station = SimpleNamespace(
        deadline=None,
        game=SimpleNamespace(awaits_home=lambda after: False),
    )

    def step(item, now):
        return rig.outputs

    def emit(*outputs):
        rig.outputs = outputs
        runner.feed(Tick())

    runner = Runner(station, step)
    rig.handle, rig.emit = StationBackend(runner, None, None).handle, emit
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
