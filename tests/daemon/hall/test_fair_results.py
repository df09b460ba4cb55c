"""Nobody wins by another's absence, or escapes a loss by leaving; and every result counts."""

from contextlib import nullcontext

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.api.methods import Abandon, AskForGame, Claim, HangUp, StartGame
from teled.daemon.hall.play import CLAIM_S
from tests.daemon.steps import at_either_end, leave, play, refused, restart, visit


def scores(host, **options):
    listed = host.do(methods.ListScores(**options))
    return {each.name: (each.wins, each.draws, each.losses) for each in listed}


@at_either_end
def test_a_timed_game_begun_while_the_opponent_is_away_costs_her_nothing(world, call):
    bob, ann = call
    bob.do(StartGame("pente", clock="0.1+0"))
    play(call, "K10")
    world.run(120)
    assert ann.game.result is None
    ann.do(methods.Resign())
    assert scores(ann) == scores(bob) == {}


@at_either_end
@pytest.mark.parametrize(("leaver", "winner"), [(0, "away"), (1, None), (None, "away")])
def test_abandoning_a_timed_game_loses_unless_the_opponent_left(world, call, leaver, winner):
    bob, ann = call
    bob.do(StartGame("pente", clock="5+0"))
    play(call, "K10 L10")
    restart(world, bob, ann) if leaver is None else call[leaver].do(HangUp())
    world.reach("idle")
    result = bob.do(Abandon(bob.game.id)).result
    assert result == schema.Result(winner, "abandoned", by="home")
    world.connect(ann, bob)
    assert bob.game.result == result
    assert scores(ann) == scores(bob) == ({"one": (0, 0, 1), "other": (1, 0, 0)} if winner else {})


@pytest.fixture
def rated(club):
    _, ann, bob, _ = club
    ann.do(AskForGame("pente", against="Bob", rated=True))
    assert bob.do(methods.AcceptChallenge()).options == {"tournament": True}
    play((ann, bob), "K10 L10")
    return club


def test_a_rated_game_moves_both_ratings_and_allows_no_hint(rated):
    hub, ann, bob, _ = rated
    with refused("wrong_state", "hint"):
        ann.do(methods.AskForHint())
    bob.do(methods.Resign())
    listed = [(each.name, each.rating, each.deviation) for each in ann.do(methods.ListScores())]
    assert listed == [("Ann", 1662.3, 290.3), ("Bob", 1337.7, 290.3)]
    assert (scores(hub, game="laser-chess"), len(scores(hub, today=True))) == ({}, 2)


def test_a_win_can_be_claimed_after_five_minutes_of_waiting(world, rated):
    hub, ann, bob, _ = rated
    with refused("wrong_state", "is here"):
        ann.do(Claim())
    leave(bob)
    world.run(CLAIM_S - 10)
    with refused("wrong_state", "long enough"):
        ann.do(Claim())
    world.run(10)
    assert ann.do(Claim()).result == schema.Result("home", "absence")
    visit(bob, hub)
    assert bob.game.result == schema.Result("away", "absence")


def test_only_time_that_the_claimant_spent_waiting_counts(world, rated):
    hub, ann, bob, _ = rated
    leave(bob)
    leave(ann)
    world.run(2 * CLAIM_S)
    with refused("not_connected"):
        ann.do(Claim())
    visit(ann, hub)
    with refused("wrong_state", "long enough"):
        ann.do(Claim())


@pytest.mark.parametrize("terms", [{}, {"clock": "5+0"}, {"rated": True, "clock": "3d"}])
def test_other_games_cannot_be_claimed(world, club, terms):
    _, ann, bob, _ = club
    ann.do(AskForGame("pente", against="Bob", **terms))
    bob.do(methods.AcceptChallenge())
    play((ann, bob), "K10 L10")
    leave(bob)
    with refused("wrong_state", "only a rated game"):
        ann.do(Claim())


def test_a_rated_game_needs_the_hosts_consent_too(world, club):
    hub, ann, *_ = club
    asked = ann.send(StartGame("pente", rated=True))
    assert not world.run(5, lambda: hub.game)
    assert hub.do(methods.DeclineOffer()) is None
    with refused("declined"):
        world.result(asked)


def test_scores_cover_every_game_however_many_follow(world):
    hub = world.add("Hub", modems=0, listens=True)
    visit(ann := world.add("Ann", modems=0, joins=True), hub)
    for _ in range(20):
        hub.do(StartGame("pente"))
        hub.do(methods.Resign())
    for _ in range(1001):
        hub.do(StartGame("pente", against="Computer"))
        hub.do(methods.Resign())
    assert scores(ann)["Ann"] == (20, 0, 0)
    assert hub.do(methods.ListGames(offset=1001))[-1].peer.name == "Ann"


def test_a_call_that_a_crash_cuts_short_is_in_the_log(world, game):
    one, other = game
    play(game, "K10")
    one.do(methods.SendChat("hello"))
    world.run(61)
    other.crash()
    other.boot()
    [call] = other.do(methods.ListCalls())
    assert (call.peer.name, call.reason, call.chat, call.games[0].ply) == (
        "one",
        "crash",
        "hello",
        1,
    )
    assert call.seconds >= 60


@pytest.mark.parametrize("leaver", [0, 1])
def test_an_owner_who_hung_up_cannot_claim(world, club, leaver):
    hub, ann, *_ = club
    ann.do(AskForGame("pente", against="Hub", rated=True))
    game = hub.do(methods.AcceptChallenge())
    play((hub, ann), "K10 L10")
    leave(ann) if leaver else hub.do(methods.Kick("Ann"))
    world.run(CLAIM_S + 10)
    with nullcontext() if leaver else refused("wrong_state", "you who ended the call"):
        assert hub.do(Claim(game.id)).result.winner == "home"


def test_nobody_can_claim_by_looking_away_from_an_opponent_who_waits(world, club):
    hub, ann, bob, _ = club
    other = ann.do(StartGame("pente"))
    ann.do(AskForGame("pente", against="Bob", rated=True, clock="5+0"))
    timed = bob.do(methods.AcceptChallenge())
    ann.do(methods.OpenGame(timed.id))
    play((ann, bob), "K10 L10")
    leave(bob)
    ann.do(methods.OpenGame(other.id))
    visit(bob, hub)
    world.run(CLAIM_S + 10)
    with refused("wrong_state"):
        ann.do(Claim(timed.id))
    assert bob.game.result is None
