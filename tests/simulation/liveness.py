"""What must come true once the faults stop."""

from teled.daemon.api.methods import Dial, HangUp, SendChat
from tests.simulation.safety import winner

CALM_S = 120  # for what the faults left behind to time out
DIALS = 3  # the first may cross a redial


def check(world, safety, play):
    """`play(host)` makes a move if that host can."""
    one, other = world.hosts
    _connect(world, one, other)
    world.wait(lambda: _archive(one) == _archive(other) if _at_rest(one, other) else False)
    games = _archive(one)
    for game_id, place in safety.accepted.items():
        assert games[game_id][0] >= place, f"accepted move {place} of {game_id} is lost"

    for _ in range(4):
        if one.game and not one.game.result:
            world.wait(lambda: one.game.result or play(one) or play(other))
    world.wait(lambda: not any(host.station.status().link.queued for host in world.hosts))
    for host in world.hosts:
        host.do(SendChat("gg\n"))
    one.do(HangUp())
    world.reach("idle")
    for host in world.hosts:
        assert safety.chat[host].complete, "chat is missing"
        assert not host.pending, "a command was never answered"
    assert _archive(one) == _archive(other), "the saved games differ"


def _connect(world, one, other):
    world.run(CALM_S)
    for _ in range(DIALS):
        if one.state == other.state == "connected":
            return
        one.send(Dial(other.number))
        world.run(CALM_S, lambda: one.state == other.state == "connected")
    raise AssertionError(f"no call on a perfect line: {one.state}, {other.state}")


def _at_rest(one, other):
    return not (one.pending or other.pending)


def _archive(host):
    return {
        game.id: (
            (game.takebacks, game.ply),
            game.moves,
            game.times,
            game.result and winner(host, game),
        )
        for game in host.archive.views(0, 1000)
    }
