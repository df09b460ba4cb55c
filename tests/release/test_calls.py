"""Each release plays today's code."""

from unicodedata import normalize

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.replay import files
from tests.daemon.steps import refused
from tests.support.processes import AWAY, HOME, PATIENCE

FAST = ("--baud", 115200, "--auto-answer")


def play(daemons, moves):
    for move in moves.split():
        mover = next(end for end in daemons if end.client.game().turn == "home")
        ply = mover.client.move(move).ply
        for end in daemons:
            end.event(schema.GameMoved, lambda event, ply=ply: event.game.ply == ply)


@pytest.fixture
def ends(lab, release):
    """An old daemon and a new one, on hook. Both record."""
    ports = lab.emulate("--unpaced", "--baud", 115200)
    old = lab.daemon("old", ports[0], *FAST, "--record", lab.folder / "calls", env=release)
    new = lab.daemon("new", ports[1], *FAST, "--record", lab.folder / "calls", "--guests")
    old.reach("idle")
    new.reach("idle")
    return old, new


@pytest.mark.parametrize("old_dials", [True, False])
def test_a_game_survives_a_dropped_call(lab, ends, old_dials):
    old, new = ends
    caller, callee = ends if old_dials else ends[::-1]
    caller.client.dial(AWAY if old_dials else HOME)
    callee.reach("connected")
    assert "rules_version" not in str(old.client.request("rpc.discover")), "it is not the old code"
    caller.client.start("pente")
    callee.event(schema.GameStarted)
    play(ends, "K10 A1 L10 A2")

    lab.control("line.drop", number=HOME)
    for end in ends:
        assert end.event(schema.GameResumed).game.ply == 4
    play(ends, "M10 A3 N10 B5 O10")
    assert [end.client.wait(PATIENCE).result.winner for end in (caller, callee)] == ["home", "away"]

    callee.client.start("laser-chess")
    assert callee.client.resign().result.winner == "away"
    for end in ends:
        end.client.say("gg ♞\n")
    caller.client.hangup()
    callee.reach("idle")
    assert [end.client.chat().away for end in ends] == ["gg ♞\n"] * 2
    assert [game.moves for game in old.client.games()] == [g.moves for g in new.client.games()]
    verdicts = [files.replay(path) for path in files.find(lab.folder / "calls")]
    assert [verdict.outcome for verdict in verdicts] == ["ok"] * len(verdicts)
    assert sum(verdict.moves for verdict in verdicts) == 2 * 9


def test_what_an_old_peer_lacks_is_refused_by_name(ends):
    old, new = ends
    new.client.dial(HOME)
    with refused("unsupported"):
        new.client.call(methods.StartGame("pente", clock="5+3"))
    with refused("unsupported", "upgrade: Pente has no option 'variant'"):
        new.client.start("pente", options={"variant": "keryo"})
    new.client.start("pente", options={"tournament": True})
    with refused("unsupported"):
        new.client.call(methods.MakeOffer("draw"))
    assert old.client.game().options == {"tournament": True}


@pytest.mark.parametrize("forms", [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_old_peer_may_spell_the_secret_either_way(lab, release, forms):
    for form in forms:
        (lab.folder / form).write_text(normalize(form, "sésame"))
    ports = lab.emulate("--unpaced", "--baud", 115200)
    old = lab.daemon("old", ports[0], *FAST, "--secret-file", lab.folder / forms[0], env=release)
    new = lab.daemon("new", ports[1], *FAST, "--secret-file", lab.folder / forms[1])
    old.reach("idle")
    assert new.client.dial(HOME).peer.name == "old"
