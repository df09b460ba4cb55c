"""Each release is upgraded in mid-game, and called by today's code."""

import signal

import pytest

from teled.daemon.api import schema
from teled.daemon.replay import files
from tests.support.processes import AWAY, HOME, PATIENCE, TELED, eventually

FAST = ("--baud", 115200, "--auto-answer")


def play(daemons, moves):
    for move in moves.split():
        mover = next(end for end in daemons if end.client.game().turn == "home")
        ply = mover.client.move(move).ply
        for end in daemons:
            end.event(schema.GameMoved, lambda event, ply=ply: event.game.ply == ply)


def test_a_game_goes_on_once_both_ends_have_upgraded(lab, release):
    ports = lab.emulate("--unpaced", "--baud", 115200)
    flags = (*FAST, "--record", lab.folder / "calls", "--redial", 0)

    def call(env):
        ends = [lab.daemon(n, port, *flags, env=env) for n, port in zip("ab", ports, strict=True)]
        for end in ends:
            end.reach("idle")
        ends[0].client.dial(AWAY)
        ends[1].reach("connected")
        return ends

    ends = call(release)
    assert "hall.who" not in str(ends[0].client.request("rpc.discover")), "it is not the old code"
    ends[0].client.start("pente")
    ends[1].event(schema.GameStarted)
    play(ends, "K10 A1 L10 A2")
    lab.control("line.noise", number=HOME, ber=0.5)
    ends[0].client.move("M10")  # which the other end never gets
    for end in ends:
        end.stop(signal.SIGKILL)
    lab.control("line.noise", number=HOME, ber=0)

    ends = call({})
    assert ends[1].client.wait(PATIENCE).moves[-1] == "M10"
    play(ends, "A3 N10 B5 O10")
    assert [end.client.wait(PATIENCE).result.winner for end in ends] == ["home", "away"]
    ends[0].client.hangup()
    ends[1].reach("idle")
    verdicts = [files.replay(path) for path in files.find(lab.folder / "calls")]
    assert [verdict.outcome for verdict in verdicts] == ["ok"] * 4


@pytest.mark.parametrize("old_dials", [True, False])
def test_an_old_peer_is_told_apart_from_noise(lab, release, old_dials):
    ports = lab.emulate("--unpaced", "--baud", 115200)
    old = lab.daemon("old", ports[0], *FAST, env=release)
    new = lab.daemon("new", ports[1], *FAST, "--guests")
    old.reach("idle")
    new.reach("idle")
    caller, number = (old, AWAY) if old_dials else (new, HOME)
    lab.spawn([*TELED, "dial", number, "--socket", caller.socket])
    eventually(lambda: new.client.status().message)
    old.client.hangup()
    ended = new.event(schema.StatusChanged, lambda event: event.reason)
    assert ended.reason == "no_opponent"
    assert "the other end's teled is older, and must upgrade" in ended.status.message
