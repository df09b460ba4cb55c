"""Draw offers and take-backs, also when they cross other things or a broken call."""

from unittest.mock import patch

import pytest

from teled.daemon.api import schema
from teled.daemon.api.methods import (
    AcceptOffer,
    DeclineOffer,
    HangUp,
    MakeMove,
    MakeOffer,
    Resign,
    StartGame,
)
from teled.daemon.core.session import auth
from teled.daemon.table import actions
from teled.wire import messages
from teled.wire.greeting import Feature
from tests.daemon.steps import FOUR_IN_A_ROW, forge, play, refused, restart

DRAW, TAKEBACK = MakeOffer("draw"), MakeOffer("takeback")
AGREED = schema.Result(None, "agreement")


def offer(asker, other, command):
    assert asker.do(command).offer == schema.Offer(command.kind, "home")
    asker.world.wait(lambda: other.game.offer)
    assert other.heard(schema.GameOffered)[-1].game.offer == schema.Offer(command.kind, "away")


@pytest.mark.parametrize("answer", [AcceptOffer(), DRAW])
def test_an_accepted_draw_ends_the_game_at_both_ends(game, answer):
    one, other = game
    offer(one, other, DRAW)
    ended = other.do(answer)
    assert (ended.result, ended.offer, one.game.result) == (AGREED, None, AGREED)
    assert one.game.offers == (schema.PastOffer("draw", "home", 0, "accepted"),)


@pytest.mark.parametrize(("moves", "left"), [("K10 L10 A1", 2), ("K10 L10 A1 A2", 2), ("K10", 0)])
def test_a_takeback_undoes_the_askers_move_and_any_reply(world, game, moves, left):
    one, other = game
    play(game, moves)
    offer(one, other, TAKEBACK)
    assert other.do(AcceptOffer()).moves == one.game.moves == tuple(moves.split()[:left])
    assert [host.heard(schema.GameTakenBack)[0].game.turn for host in game] == ["home", "away"]
    play(game, "K10" if not left else "T19")
    restart(world, *game)
    assert [(host.game.ply, host.game.takebacks) for host in game] == [(left + 1, 1)] * 2


def test_a_takeback_puts_captured_stones_back(game):
    one, other = game
    play(game, "K10 L10 A1 M10")
    before = other.game.position
    play(game, "N10")
    offer(one, other, TAKEBACK)
    undone = other.do(AcceptOffer())
    assert (undone.position, undone.captures) == (before, schema.Captures(0, 0))


def test_a_declined_offer_waits_for_another_move(game):
    one, other = game
    offer(one, other, DRAW)
    assert other.do(DeclineOffer()).offer is None
    assert one.heard(schema.GameDeclined)[0].game.offer is None, "the reply waits for both ends"
    with refused("wrong_state", "move before asking again"):
        one.do(DRAW)
    play(game, "K10")
    offer(one, other, DRAW)


def test_a_take_back_does_not_let_a_declined_offer_be_repeated(game):
    one, other = game
    play(game, "K10 L10")
    offer(one, other, DRAW)
    other.do(DeclineOffer())
    offer(other, one, TAKEBACK)
    one.do(AcceptOffer())
    with refused("wrong_state", "move before asking again"):
        one.do(DRAW)


def test_what_cannot_be_offered_or_answered(game, monkeypatch):
    one, other = game
    with refused("wrong_state", "no move to take back"):
        one.do(TAKEBACK)
    play(game, "K10 L10")
    for answer in (AcceptOffer(), DeclineOffer()):
        with refused("no_offer"):
            one.do(answer)
    with monkeypatch.context() as patched, refused("wrong_state", "at most 0 take-backs"):
        patched.setattr(actions, "MAX_TAKEBACKS", 0)
        one.do(TAKEBACK)
    offer(one, other, DRAW)
    with refused("no_offer"):
        one.do(AcceptOffer())
    with refused("wrong_state", "already stands"):
        one.do(TAKEBACK)
    with refused("wrong_state", "accept or decline it first"):
        other.do(TAKEBACK)


def test_a_draw_offer_outlasts_the_askers_move_but_not_the_opponents(game):
    one, other = game
    offer(one, other, DRAW)
    play(game, "K10")
    assert one.game.offer.kind == other.game.offer.kind == "draw"
    play(game, "L10")
    assert one.game.offer is other.game.offer is None


def test_an_offer_lapses_with_the_call(world, game):
    one, other = game
    offer(one, other, DRAW)
    one.do(HangUp())
    assert one.game.offer is None
    world.connect(one, other)
    assert other.game.offer is None
    with refused("no_offer"):
        other.do(AcceptOffer())


def test_an_offer_that_crosses_the_opponents_move_lapses(world, game):
    one, other = game
    one.do(MakeMove("K10"))
    other.do(DRAW)
    world.run(5)
    assert one.game.offer is other.game.offer is None


def test_two_draw_offers_that_cross_are_a_draw(world, game):
    for host in game:
        host.do(DRAW)
    world.run(5)
    assert [host.game.result for host in game] == [AGREED] * 2


@pytest.mark.parametrize("offers", [(DRAW, TAKEBACK), (TAKEBACK, DRAW), (TAKEBACK, TAKEBACK)])
def test_of_two_other_offers_that_cross_the_first_players_stands(world, game, offers):
    play(game, "K10 L10")
    for host, command in zip(game, offers, strict=True):
        host.do(command)
    world.run(5)
    kind = offers[0].kind
    assert [h.game.offer for h in game] == [schema.Offer(kind, "home"), schema.Offer(kind, "away")]


@pytest.mark.parametrize("command", [DRAW, TAKEBACK])
@pytest.mark.parametrize(
    ("crossing", "reason"), [(MakeMove("O10"), "five_in_a_row"), (Resign(), "resignation")]
)
def test_a_result_beats_an_acceptance_that_it_crosses(world, game, command, crossing, reason):
    one, other = game
    play(game, FOUR_IN_A_ROW)
    offer(one, other, command)
    one.send(crossing)
    with refused("no_offer"):
        other.do(AcceptOffer())
    world.run(5)
    assert [host.game.result.reason for host in game] == [reason] * 2


def test_a_side_that_has_accepted_does_nothing_until_it_knows_the_outcome(game):
    one, other = game
    play(game, "K10")
    offer(one, other, TAKEBACK)
    other.send(AcceptOffer())
    assert not other.station.game.awaits_home(None)
    for command in (MakeMove("L10"), Resign(), DeclineOffer()):
        with refused("wrong_state", "awaits the outcome"):
            other.do(command)


@pytest.mark.parametrize("command", [DRAW, TAKEBACK])
@pytest.mark.parametrize("granted", [False, True])
@pytest.mark.parametrize("caller", [0, 1])
def test_an_acceptance_that_a_broken_call_cuts_holds_at_both_ends_or_neither(
    world, game, command, granted, caller
):
    one, other = game
    play(game, "K10 L10 A1")
    offer(one, other, command)
    other.send(AcceptOffer())
    if granted:
        world.wait(lambda: one.game.offer is None)
    world.set_faults(drop=1)
    if granted and command is TAKEBACK:
        one.do(MakeMove("T19"))
    restart(world, *game)
    world.set_faults(drop=0)
    world.connect(game[caller], game[1 - caller])
    last = "T19" if granted and command is TAKEBACK else "A1"
    result = AGREED if granted and command is DRAW else None
    assert [(h.game.moves, h.game.result) for h in game] == [(("K10", "L10", last), result)] * 2
    assert not one.game.disputed
    if not result:
        play(game, "B2")


@pytest.mark.parametrize("kind", ["draw", "takeback"])
@pytest.mark.parametrize("offered", [False, True])
def test_a_peer_cannot_grant_its_own_offer(world, game, kind, offered):
    one, other = game
    play(game, "K10 L10")
    if offered:
        offer(other, one, MakeOffer(kind))
    forge(other, messages.Grant(bytes.fromhex(one.game.id), kind, 1))
    world.run(5)
    assert (one.game.ply, one.game.result) == (2, None)
    assert "nobody had agreed" in one.game.disputed


def test_a_peer_that_repeats_a_declined_offer_is_not_heard(world, game):
    one, other = game
    offer(other, one, DRAW)
    one.do(DeclineOffer())
    saved = dict(one.disk.files)
    forge(other, messages.Offer(bytes.fromhex(one.game.id), "draw", 0))
    world.run(5)
    assert (one.game.offer, one.disk.files) == (None, saved)


@pytest.mark.parametrize("features", [0, Feature.RESUMED_CHAT | Feature.NORMAL_SECRET])
def test_a_peer_that_announces_neither_gets_no_offer_and_no_clock(world, pair, features):
    one, other = pair
    with patch.object(auth, "FEATURES", features):
        world.connect(one, other)
    with refused("unsupported", "clocks"):
        one.do(StartGame("pente", clock="5+3"))
    one.do(StartGame("pente"))
    with refused("unsupported", "offers"):
        one.do(DRAW)
    play(pair, "K10 L10")
