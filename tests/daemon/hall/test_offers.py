"""Draw offers and take-backs, also when they cross other things or a broken call."""

from contextlib import nullcontext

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
from teled.daemon.table import actions
from tests.daemon.steps import (
    FOUR_IN_A_ROW,
    at_either_end,
    fact,
    forge,
    play,
    refused,
    restart,
    table,
)

DRAW, TAKEBACK = MakeOffer("draw"), MakeOffer("takeback")
AGREED = schema.Result(None, "agreement")


def offer(asker, other, command):
    assert asker.do(command).offer == schema.Offer(command.kind, "home")
    asker.world.wait(lambda: other.game.offer)
    assert other.heard(schema.GameOffered)[-1].game.offer == schema.Offer(command.kind, "away")


@pytest.mark.parametrize("answer", [AcceptOffer(), DRAW])
@at_either_end
def test_an_accepted_draw_ends_the_game_at_both_ends(game, answer):
    one, other = game
    offer(one, other, DRAW)
    ended = other.do(answer)
    assert (ended.result, ended.offer, one.game.result) == (AGREED, None, AGREED)
    assert one.game.offers == (schema.PastOffer("draw", "home", 0, "accepted"),)


@pytest.mark.parametrize(("moves", "left"), [("K10 L10 A1", 2), ("K10 L10 A1 A2", 2), ("K10", 0)])
@at_either_end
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


@at_either_end
def test_a_declined_offer_waits_for_another_move(game):
    one, other = game
    offer(one, other, DRAW)
    assert other.do(DeclineOffer()).offer is None
    assert one.heard(schema.GameDeclined)[0].game.offer is None, "the reply waits for both ends"
    with refused("wrong_state", "move before asking again"):
        one.do(DRAW)
    play(game, "K10")
    offer(one, other, DRAW)


@at_either_end
def test_a_take_back_does_not_let_a_declined_offer_be_repeated(game):
    one, other = game
    play(game, "K10 L10")
    offer(one, other, DRAW)
    other.do(DeclineOffer())
    offer(other, one, TAKEBACK)
    one.do(AcceptOffer())
    with refused("wrong_state", "move before asking again"):
        one.do(DRAW)


@at_either_end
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


@at_either_end
def test_a_draw_offer_outlasts_the_askers_move_but_not_the_opponents(game):
    one, other = game
    offer(one, other, DRAW)
    play(game, "K10")
    assert one.game.offer.kind == other.game.offer.kind == "draw"
    play(game, "L10")
    assert one.game.offer is other.game.offer is None


@at_either_end
def test_an_offer_that_crosses_the_opponents_move_lapses(world, game):
    one, other = game
    one.do(MakeMove("K10"))
    other.do(DRAW)
    world.run(5)
    assert one.game.offer is other.game.offer is None


@at_either_end
def test_two_draw_offers_that_cross_are_a_draw(world, game):
    for host in game:
        host.do(DRAW)
    world.run(5)
    assert [host.game.result for host in game] == [AGREED] * 2


@pytest.mark.parametrize("call", ["referee"], indirect=True)
def test_a_side_that_has_accepted_does_nothing_until_it_knows_the_outcome(game):
    one, other = game
    play(game, "K10")
    offer(one, other, TAKEBACK)
    other.send(AcceptOffer())
    for command in (MakeMove("L10"), Resign(), DeclineOffer()):
        with refused("wrong_state", "has yet to answer"):
            other.do(command)


@pytest.mark.parametrize("call", ["referee"], indirect=True)
def test_a_peer_that_repeats_a_declined_offer_is_not_heard(world, game):
    one, other = game
    offer(other, one, DRAW)
    one.do(DeclineOffer())
    saved = one.disk.games
    forge(other, fact(other, "offer", "draw"))
    world.run(5)
    assert (one.game.offer, one.disk.games) == (None, saved)


@at_either_end
@pytest.mark.parametrize(("clock", "stands"), [("5+0", False), (None, True), ("3d", True)])
def test_an_offer_lapses_with_the_call_unless_the_game_can_go_by_post(world, call, clock, stands):
    one, other = call
    one.do(StartGame("pente", clock=clock))
    offer(one, other, DRAW)
    one.do(HangUp())
    assert bool(one.game.offer) == stands
    world.connect(one, other)
    world.run(2)
    assert bool(other.game.offer) == stands
    with nullcontext() if stands else refused("no_offer"):
        assert other.do(AcceptOffer()).result == AGREED


@pytest.mark.parametrize("offers", [(DRAW, TAKEBACK), (TAKEBACK, DRAW), (TAKEBACK, TAKEBACK)])
def test_of_two_other_offers_that_cross_the_referees_stands(world, game, offers):
    play(game, "K10 L10")
    for host, command in zip(game, offers, strict=True):
        host.do(command)
    world.run(5)
    kind = offers[1].kind
    assert [h.game.offer for h in game] == [schema.Offer(kind, "away"), schema.Offer(kind, "home")]


@at_either_end
@pytest.mark.parametrize("command", [DRAW, TAKEBACK])
@pytest.mark.parametrize(
    ("crossing", "reason"), [(MakeMove("O10"), "five_in_a_row"), (Resign(), "resignation")]
)
def test_of_a_result_and_an_acceptance_that_cross_the_referees_comes_first(
    world, game, command, crossing, reason
):
    one, other = game
    play(game, FOUR_IN_A_ROW)
    offer(one, other, command)
    one.send(crossing)
    other.send(AcceptOffer())
    world.run(5)
    if table(one).referee and command is DRAW:
        reason = "agreement"
    elif table(one).referee and reason == "five_in_a_row":
        reason = None  # the move before it was taken back, as its player had asked
    assert [host.game.result and host.game.result.reason for host in game] == [reason] * 2
    assert one.game.moves == other.game.moves


@at_either_end
@pytest.mark.parametrize("command", [DRAW, TAKEBACK])
@pytest.mark.parametrize("heard", [False, True])
@pytest.mark.parametrize("caller", [0, 1])
def test_an_acceptance_that_a_broken_call_cuts_holds_at_both_ends(
    world, game, command, heard, caller
):
    one, other = game
    play(game, "K10 L10 A1")
    offer(one, other, command)
    other.send(AcceptOffer())
    world.wait(lambda: one.game.offer is None or not heard)
    world.set_faults(drop=1)
    moves = ("K10", "L10", "A1") if command is DRAW else ("K10", "L10")
    if heard and command is TAKEBACK:
        moves = one.do(MakeMove("T19")).moves
    restart(world, *game)
    world.set_faults(drop=0)
    world.connect(game[caller], game[1 - caller])
    result = AGREED if command is DRAW else None
    assert [(h.game.moves, h.game.result) for h in game] == [(moves, result)] * 2
    if not result:
        play(game, "B2")


@at_either_end
@pytest.mark.parametrize("kind", ["draw", "takeback"])
@pytest.mark.parametrize("offered", [False, True])
@pytest.mark.parametrize("as_seat", [0, 1])
def test_a_peer_cannot_grant_its_own_offer(world, game, kind, offered, as_seat):
    one, other = game
    play(game, "K10 L10")
    if offered:
        offer(other, one, MakeOffer(kind))
    forge(other, fact(other, "accept", kind, seat=as_seat))
    world.run(5)
    assert (one.game.ply, one.game.result) == (2, None)
