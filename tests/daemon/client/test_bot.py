import pytest
import trio
from msgspec.structs import replace

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import (
    ChatText,
    Clock,
    GameEnded,
    GameOffered,
    Offer,
    Result,
    StatusChanged,
)
from teled.daemon.client import Disconnected, board_of, run_bot
from teled.daemon.client import bot as runner
from teled.daemon.table import computer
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
        move = computer.choose_move(game, 1, 5)
        assert move == rules.format(player.choose(board))
        board.push(rules.parse(move))
        game = replace(game, moves=(*game.moves, move), ply=ply)
    assert board_of(game)[1].digest() == board.digest()


def test_without_a_seed_games_differ():
    game = a_game(moves=("K10",), ply=1)
    assert len({computer.choose_move(game, 1, None) for _ in range(40)}) > 1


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
            daemon.game = a_game(moves=("K10",), ply=1)
        status = replace(daemon.status, state=state, peer=PEER, games=("chess", "go"))
        daemon.server.publish(StatusChanged(status))
    await trio.sleep(1)
    first, second = calls(daemon, methods.SendChat)
    assert "goes on" in second.text
    assert "chess or go" in first.text


async def test_with_no_daemon_to_begin_with_it_fails(folder):
    with pytest.raises(Disconnected):
        await run_bot(folder / "none")


@pytest.mark.parametrize(("left", "level"), [(20, 3), (19, 2), (1.9, 1), (0, 1)])
def test_the_level_drops_as_the_clock_runs_low(monkeypatch, left, level):
    monkeypatch.setattr(computer, "best_move", lambda game, level, seed: level)
    assert computer.choose_move(a_game(clock=Clock(left, 600)), 3) == level
    assert computer.choose_move(a_game(clock=Clock(600, left), turn="away"), 3) == level


OPEN_FOUR = "K10 A1 D16 A3 D14 A19 L10 T1 M10 T3 N10"


@pytest.mark.parametrize(
    ("kind", "moves", "first", "accepted"),
    [
        ("takeback", OPEN_FOUR, "home", True),
        ("draw", OPEN_FOUR, "home", False),
        ("draw", OPEN_FOUR, "away", True),
        ("draw", "K10 A1 L10 A3 M10 A5 N10", "away", False),  # too early
    ],
)
def test_which_offers_are_accepted(kind, moves, first, accepted):
    moves = tuple(moves.split())
    game = a_game(moves=moves, ply=len(moves), first=first, offer=Offer(kind, "away"))
    assert computer.accepts_offer(game) is accepted


@pytest.mark.parametrize(
    ("winner", "reason", "words"),
    [
        ("home", "resignation", "You resigned."),
        ("away", "time", "I ran out of time."),
        ("away", "king_shot", "You won: my king was shot."),
        ("home", "king_shot", "I won: your king was shot."),
        (None, "agreement", "Drawn by agreement."),
    ],
)
async def test_it_says_how_a_game_ended(daemon, nursery, autojump_clock, winner, reason, words):
    await start_bot(nursery, daemon.path, [])
    await trio.sleep(1)
    daemon.server.publish(GameEnded(a_game(turn=None, result=Result(winner, reason))))
    await trio.sleep(1)
    assert calls(daemon, methods.SendChat) == [methods.SendChat(f"{words} Thanks for the game.\n")]


async def test_a_caller_picks_the_level_for_one_call(daemon):
    bot, levels = runner.Bot(level=1), []

    async def events():
        for event in (
            ChatText("away", "I like level 3\nLEV"),
            ChatText("home", "level 2\n"),
            ChatText("away", "EL 2\b3\n"),
            StatusChanged(replace(daemon.status, state="connected")),
        ):
            yield event
            levels.append(bot.level)
        scope.cancel()

    with trio.CancelScope() as scope:
        await bot.run(daemon.handle, events())
    assert levels == [1, 1, 3, 1]


@pytest.mark.parametrize("request_", ["level 9", "level0", "level 1.1.", "Level easy."])
async def test_a_caller_who_asks_for_a_level_that_does_not_exist_is_told(daemon, request_):
    bot = runner.Bot(level=2)

    async def events():
        yield ChatText("away", f"{request_}\n")
        scope.cancel()

    with trio.CancelScope() as scope:
        await bot.run(daemon.handle, events())
    assert bot.level == 2
    said = [chat.text for chat in calls(daemon, methods.SendChat)]
    assert said[-1] == "Choose level 1, 1.2, 1.4, 1.6, 1.8, 2, 2.3, 2.7 or 3.\n"


async def test_a_move_that_was_thought_out_before_a_take_back_is_dropped(daemon, monkeypatch):
    thinking, granted = trio.Event(), trio.Event()
    before, after = (a_game(moves=("K10", move), ply=2) for move in ("L10", "A1"))
    done = deal(daemon, [before, after])
    daemon.answers[methods.AcceptOffer] = a_game()

    def choose(game, level, seed):
        trio.from_thread.run_sync(thinking.set)
        trio.from_thread.run(granted.wait)
        return f"the reply to {game.moves[-1]}"

    async def events():
        await thinking.wait()
        daemon.game = replace(before, offer=Offer("takeback", "away"))
        yield GameOffered(daemon.game)
        granted.set()
        await done.wait()
        scope.cancel()

    monkeypatch.setattr(runner, "choose_move", choose)
    with trio.CancelScope() as scope:
        await runner.Bot().run(daemon.handle, events())
    assert [call.move for call in calls(daemon, methods.MakeMove)] == ["the reply to A1"]
