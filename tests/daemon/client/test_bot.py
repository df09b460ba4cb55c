import pytest
import trio
from msgspec.structs import replace

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import Result, StatusChanged
from teled.daemon.client import Disconnected, board_of, run_bot
from teled.daemon.client import bot as runner
from teled.games import catalog
from tests.daemon.api.fakes import PEER, a_game, serving


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    for name in ("RECONNECT_SECONDS", "STALE_SECONDS", "RETRY_SECONDS"):
        monkeypatch.setattr(runner, name, 0.001)


def deal(daemon, games, refusals=()):
    """Give the bot these games in turn. The event is set when it asks for more."""
    games, refusals, done = list(games), list(refusals), trio.Event()

    async def wait(method):
        if not games:
            done.set()
            await trio.sleep_forever()
        return games.pop(0)

    async def move(method):
        if refusals:
            raise ApiError(refusals.pop(0), "refused")
        return a_game()

    daemon.answers |= {methods.WaitForTurn: wait, methods.MakeMove: move}
    return done


def calls(daemon, kind):
    return [call for call in daemon.calls if isinstance(call, kind)]


def start_bot(nursery, path, lines):
    return nursery.start(
        lambda task_status: run_bot(
            path, level=1, seed=5, report=lines.append, task_status=task_status
        )
    )


@pytest.mark.parametrize("name", catalog.names())
def test_a_seed_gives_the_moves_of_one_unbroken_player(name):
    rules = catalog.load(name)
    board, player = rules.board(), rules.player(1, 5)
    game = a_game(game=name, start=board.position())
    for ply in range(1, 7):
        move = runner.choose_move(game, 1, 5)
        assert move == rules.format(player.choose(board))
        board.push(rules.parse(move))
        game = replace(game, moves=(*game.moves, move), ply=ply)
    assert board_of(game)[1].digest() == board.digest()


def test_without_a_seed_games_differ():
    game = a_game(moves=("K10",), ply=1)
    assert len({runner.choose_move(game, 1, None) for _ in range(40)}) > 1


async def test_it_outlasts_refusals_and_goes_on_to_the_next_game(daemon, nursery):
    over = a_game(turn=None, result=Result("home", "resignation"))
    refusals = ["not_connected", "stale_ply", "no_game", "storage_failed", "storage_failed"]
    strange = a_game(id="0", game="unheard-of")
    done = deal(daemon, [a_game()] * 5 + [over, strange, a_game(id="next")], refusals)
    await start_bot(nursery, daemon.path, lines := [])
    await done.wait()
    assert calls(daemon, methods.MakeMove)[-2:] == [
        methods.MakeMove("K10", "a1b2c3d4", 0),
        methods.MakeMove("K10", "next", 0),
    ]
    assert calls(daemon, methods.WaitForTurn)[-1].after == over.id
    storage, unknown = (line for line in lines if "cannot move" in line)
    assert "refused" in storage
    assert "unheard-of" in unknown


async def test_it_outlasts_a_restart(folder, nursery):
    lines = []
    for life in range(2):
        async with serving(folder / "api.sock") as daemon:
            done = deal(daemon, [a_game()])
            if life == 0:
                await start_bot(nursery, daemon.path, lines)
            await done.wait()
            assert len(calls(daemon, methods.MakeMove)) == 1
    assert "reconnected" in lines


async def test_each_caller_is_greeted_once(daemon, nursery, autojump_clock):
    await start_bot(nursery, daemon.path, [])
    for state in ("ringing", "connected", "connected", "idle", "connected"):
        await trio.sleep(1)
        if state == "idle":
            daemon.game = a_game()
        status = replace(daemon.status, state=state, peer=PEER, games=("chess", "go"))
        daemon.server.publish(StatusChanged(status))
    await trio.sleep(1)
    first, second = calls(daemon, methods.SendChat)
    assert "goes on" in second.text
    assert "chess or go" in first.text


async def test_with_no_daemon_to_begin_with_it_fails(folder):
    with pytest.raises(Disconnected):
        await run_bot(folder / "none")
