"""A daemon inside another program's trio loop, and solo play."""

import shutil

import pytest
import trio

from teled.daemon.client import Client
from teled.daemon.service import config
from teled.daemon.service.daemon import running
from teled.daemon.service.ports import PortHeld
from teled.daemon.service.solo import running_solo
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.disk import Folder
from teled.daemon.service.storage.folder import StateError
from tests.daemon.service.ports.rigs import reserve_port


@pytest.fixture(autouse=True)
def _own_folders(folder, monkeypatch):
    for variable in ("XDG_STATE_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(folder))


async def test_two_solo_folders_are_two_stations_and_each_keeps_its_level(folder):
    async with running_solo("Home", 3) as one, running_solo("Home", None, folder / "b") as other:
        assert (one.bot.level, other.bot.level) == (3, 2)
        other.set_level(1)
    (one.state_dir / "level.json").write_text('{"format":"teled-level","version":1,"level":9}')
    async with running_solo("Home", None) as one, running_solo("Home", None, folder / "b") as other:
        assert (one.bot.level, other.bot.level) == (2, 1)


async def test_a_solo_game_is_saved_and_resumed_and_take_backs_are_granted():
    async with running_solo("Home", 1) as solo, Client(solo.socket) as client:
        assert (await client.status()).peer.name == "Computer"
        await client.start("pente")
        await client.move("K10")
        game = await client.wait()
        with pytest.raises(StateError, match="in use"):
            async with running(settings("other", "x", state_dir=str(solo.state_dir))):
                pass
    async with running_solo("Home", 1) as solo, Client(solo.socket) as client:
        assert (await client.wait()).moves == game.moves
        await client.subscribe()
        await client.request("game.offer", {"kind": "takeback"})
        async for event in client.events():
            if getattr(event, "game", game).ply == 0:
                break


def settings(name, port, **more):
    given = {"port": port, "direct": True, "baud": 115200} | config.station_paths(name) | more
    return config.load(None, given)


async def test_a_cancelled_daemon_says_goodbye_and_a_held_port_is_a_plain_error():
    with reserve_port() as reservation:
        address = "{}:{}".format(*reservation.getsockname())
        async with running(settings("host", f"listen://{address}")) as host:
            with pytest.raises(PortHeld):
                async with running(settings("second", f"listen://{address}")):
                    pass
            with trio.CancelScope() as scope:
                async with running(settings("join", f"socket://{address}")) as guest:
                    await host.connected()
                    await guest.connected()
                    scope.cancel()
                    await trio.sleep_forever()
            assert not guest.socket.exists()
            await host.runner.until(lambda: not host.runner.station.in_call)
            async with Client(host.socket) as client:
                assert (await client.request("calls.list"))[0]["reason"] == "peer_hangup"


async def test_a_backup_that_is_put_back_before_the_daemon_stops_loses_no_move(folder):
    async with running_solo("Home", 1) as solo, Client(solo.socket) as client:
        await client.start("pente")
        shutil.copytree(solo.state_dir / "games", folder / "backup")
        await client.move("K10")
        game = await client.wait()
        shutil.copytree(folder / "backup", solo.state_dir / "games", dirs_exist_ok=True)
    assert Archive(Folder(solo.state_dir / "games")).views(0, 1)[0].moves == game.moves
