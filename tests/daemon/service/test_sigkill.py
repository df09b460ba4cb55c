"""Real daemons, killed at random moments. TELED_KILL_GAMES sets how many games they play."""

import os
import signal
import threading
from contextlib import suppress
from random import Random

import pytest

from teled.daemon.client import ApiError, Disconnected
from teled.daemon.client.bot import choose_move
from tests.support.processes import AWAY, HOME, PATIENCE

GAMES = int(os.environ.get("TELED_KILL_GAMES", 3))
LONGEST_FUSE_S = 0.1  # about as long as a game takes


def play_out(daemons, name, finished, accepted, patience):
    """Start a game unless one is under way, and play it to its end."""
    game = daemons[0].client.game()
    if game is None or game.id == finished:
        game = daemons[0].client.start(name)
    while game.result is None:
        mover = daemons[game.turn == "away"].client
        seen = mover.wait(timeout=patience, after=finished)
        moves = mover.move(choose_move(seen, 1, seen.ply)).moves
        accepted[game.id] = moves
        while (game := daemons[0].client.game()).ply < len(moves):
            daemons[0].client.wait(timeout=patience, after=finished)
    return game


def reconnect(daemons, random):
    for daemon in daemons:
        daemon.reach("idle")
    caller, number = random.choice([(daemons[0], AWAY), (daemons[1], HOME)])
    caller.client.dial(number)
    for daemon in daemons:
        daemon.reach("connected")


@pytest.mark.timeout(120 + 30 * GAMES)
def test_no_accepted_move_is_lost(lab):
    daemons = lab.call("--auto-answer", "--redial", 0)
    random, accepted, finished = Random(1), {}, None
    for number in range(GAMES):
        name = ("pente", "laser-chess")[number % 2]
        victims = [daemons, daemons[:1], daemons[1:]][number % 3]
        fuse = threading.Timer(
            random.uniform(0, LONGEST_FUSE_S),
            lambda victims=victims: [victim.process.kill() for victim in victims],
        )
        fuse.start()
        with suppress(ApiError, Disconnected):
            play_out(daemons, name, finished, accepted, 5 * LONGEST_FUSE_S)
        fuse.join()
        for victim in victims:
            assert victim.stop(signal.SIGKILL) == -signal.SIGKILL
            victim.start()
        reconnect(daemons, random)

        for daemon in daemons:
            saved = {game.id: game.moves for game in daemon.client.games()}
            assert all(saved[each][: len(moves)] == moves for each, moves in accepted.items())
        game = play_out(daemons, name, finished, accepted, PATIENCE)
        theirs = daemons[1].client.wait(after=finished)
        assert (theirs.id, theirs.moves, theirs.position) == (game.id, game.moves, game.position)
        assert theirs.result.reason == game.result.reason != "abandoned"
        finished = game.id
    assert len(accepted) == GAMES
