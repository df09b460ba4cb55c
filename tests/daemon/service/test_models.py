"""Whole games on every model of the emulator, which was written apart from the driver."""

import pytest

from teled.daemon.api.methods import Dial, HangUp, StartGame
from teled.daemon.api.schema import GameResumed
from teled.daemon.line.modem import ModemSettings
from teled.emulator.models import MODEL_NAMES
from tests.daemon.steps import FOUR_IN_A_ROW, play, reason
from tests.simulation.world import World
from tests.support.processes import AWAY, HOME

MODELS = [name for name in MODEL_NAMES if name != "plain"]
NETWORK = ("zimodem", "wifi232", "retro-wifi", "tcpser")
MOVES = FOUR_IN_A_ROW.split()


@pytest.mark.parametrize("family", ["auto", "generic"])
@pytest.mark.parametrize("has_dcd", [True, False], ids=["DCD", "no DCD"])
@pytest.mark.parametrize("model", MODELS)
def test_a_game_outlasts_a_lost_carrier_and_a_hang_up_from_each_side(model, has_dcd, family):
    world = World(fast=True, model=model)
    settings = {"has_dcd": has_dcd, "modem": ModemSettings(family=family)}
    hosts = home, away = [world.add(name, **settings) for name in ("Home", "Away")]
    numbers = {home: home.number, away: away.number}
    if model in NETWORK:  # Zimodem would read this name's first letter as a modifier
        numbers = {home: "raspberrypi.local:6400", away: "192.0.2.15"}
        for host in hosts:
            world.line.alias(numbers[host], host.number)

    def call(caller, callee):
        world.reach("idle")
        caller.do(Dial(numbers[callee]))
        world.reach("connected")

    call(home, away)
    home.do(StartGame("pente"))
    play(hosts, " ".join(MOVES[:2]))

    lost_at = world.now
    home.port.drop_carrier()
    world.wait(lambda: all(host.state != "connected" for host in hosts))
    assert world.now - lost_at < 5
    world.reach("connected")
    assert reason(home) == reason(away) == "no_carrier"
    play(hosts, " ".join(MOVES[2:4]))

    for leaver, other, moves in ((home, away, MOVES[4:6]), (away, home, MOVES[6:])):
        left_at = world.now
        leaver.do(HangUp())
        world.reach("idle")
        assert world.now - left_at < 5
        assert (reason(leaver), reason(other)) == ("hangup", "peer_hangup")
        call(other, leaver)
        play(hosts, " ".join(moves))

    play(hosts, "O10")
    assert (home.game.result.winner, away.game.result.winner) == ("home", "away")


def test_real_daemons_play_such_a_game(lab):
    ports = lab.emulate("--unpaced", "--baud", 115200, "--model", "zimodem")
    daemons = home, away = [
        lab.daemon(port.name, port, "--baud", 115200, "--auto-answer") for port in ports
    ]
    moves = [*MOVES, "O10"]

    def call(caller, number):
        for daemon in daemons:
            daemon.reach("idle")
        caller.client.dial(number)
        for daemon in daemons:
            daemon.reach("connected")

    def play_until(last):
        for ply in range(home.client.game().ply, last):
            daemons[ply % 2].client.wait()
            daemons[ply % 2].client.move(moves[ply], ply=ply)
        daemons[last % 2].client.wait()

    call(home, AWAY)
    home.client.start("pente")
    play_until(2)
    lab.control("line.drop", number=AWAY)
    for daemon in daemons:
        daemon.event(GameResumed)
    play_until(4)
    home.client.hangup()
    call(away, HOME)
    play_until(6)
    away.client.hangup()
    call(home, AWAY)
    play_until(9)
    assert [daemon.client.wait().result.winner for daemon in daemons] == ["home", "away"]
