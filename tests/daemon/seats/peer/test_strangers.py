"""Secrets, and callers who are not the opponent."""

from unicodedata import normalize
from unittest.mock import patch

import pytest
from msgspec import json, structs

from teled.daemon.api import methods, schema
from teled.daemon.api.methods import Dial, HangUp, Resign, StartGame
from teled.daemon.screen import listings
from teled.daemon.seats.peer.seat import PeerSeat
from teled.daemon.seats.secret import spelt
from teled.wire import messages, seal
from tests.daemon.steps import connection, fact, forge, leave, play, reason, refused, states, visit
from tests.simulation.world import World


@pytest.fixture
def world():
    """With the seal's real arithmetic."""
    return World(fast=True, baud=115200)


def reboot(host, **changes):
    host.crash()
    vars(host).update(changes)
    host.boot()


def is_let_in(caller, host, origin="203.0.113.7"):
    caller.send(Dial())
    socket = caller.world.join(caller, host, origin)
    if caller.world.run(5, lambda: caller.state == "connected"):
        leave(caller)
        return True
    socket.close()
    caller.world.run(1)
    return False


def test_the_same_secret_connects(world):
    one, other = world.add("one", secret=b"s3cret"), world.add("other", secret=b"s3cret")
    world.connect(one, other)
    assert one.status.peer == schema.Peer(other.id, "other", sealed=True, verified=True)


@pytest.mark.parametrize("secrets", [(b"a", b"b"), (b"a", None), (None, b"b")])
def test_without_the_same_secret_nothing_crosses(world, secrets):
    one, other = world.add("one", secret=secrets[0]), world.add("other", secret=secrets[1])
    world.reach("idle")
    with refused("not_authorized", "secret"):
        one.do(Dial(other.number))
    world.reach("idle")
    assert reason(other) == "not_authorized"
    assert "connected" not in states(one) + states(other)


@pytest.fixture
def suspended(world, game):
    play(game, "K10 L10")
    game[0].do(HangUp())
    world.reach("idle")
    return game


def test_a_namesake_plays_a_new_game_and_the_old_one_waits(world, suspended):
    one, other = suspended
    old, stranger = one.game, world.add("other")
    world.connect(stranger, one)
    assert one.game is None
    stranger.do(HangUp())
    world.reach("idle")
    assert one.do(methods.GetSavedGame(old.id)) == old
    world.connect(stranger, one)
    stranger.do(StartGame("pente"))
    for kind in ("resign", "abandon"):
        forge(stranger, *(fact(stranger, kind, seat=seat, game=old.id) for seat in (0, 1)))
    stranger.do(Resign())
    stranger.do(HangUp())
    world.connect(other, one)
    assert one.game == structs.replace(old, suspended=False, peer=one.status.peer)


def test_a_redial_that_reaches_another_station_stops(world, game):
    one, other = game
    other.crash()
    other.store.set("private_key", b"n" * 32)
    other.boot()
    world.reach("redialing", one)
    world.reach("idle")
    assert (reason(one), one.game.suspended) == ("wrong_peer", True)
    assert not world.run(600, lambda: one.state != "idle")


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC"), ("NFD", "NFD")])
def test_a_secret_is_the_same_in_either_unicode_spelling(world, forms):
    secrets = [spelt(normalize(form, "sésame")) for form in forms]
    one, other = world.add("one", secret=secrets[0]), world.add("other", secret=secrets[1])
    world.connect(one, other)
    assert one.status.peer.name == "other"


def test_a_first_meeting_with_no_secret_is_sealed_and_not_verified(call):
    assert [(h.status.peer.sealed, h.status.peer.verified) for h in call] == [(True, False)] * 2


def test_a_key_must_be_proved(world, suspended):
    one, other = suspended
    stranger, old = world.add("other"), one.game
    claimed = seal.public_key(other.store.setting("private_key"))
    connection(stranger)._context.seal.own_key = lambda: claimed
    world.reach("idle")
    stranger.send(Dial(one.number))
    world.run(60)
    assert (reason(one), states(one).count("connected"), one.game) == ("protocol_error", 1, old)


def test_another_key_at_a_known_number_is_refused_until_it_is_forgotten(world, call):
    one, other = call
    one.do(HangUp())
    other.store.set("private_key", b"n" * 32)
    reboot(other)
    world.reach("idle")
    with refused("key_changed", f"teled forget {other.number}"):
        one.do(Dial("555-0002"))
    one.do(methods.ForgetKey(other.number))
    world.connect(one, other)


@pytest.fixture
def coded(world):
    """A host that asks for a code, and a friend who has given it once and has it no longer."""
    host = world.add("host", modems=0, listens=True, secret=b"code")
    friend = world.add("friend", modems=0, joins=True, secret=b"code")
    assert is_let_in(friend, host)
    reboot(friend, secret=None)
    return host, friend


def test_a_station_that_has_been_in_needs_no_code_and_stays_verified(coded):
    host, friend = coded
    reboot(host)
    visit(friend, host)
    assert host.status.peer.verified
    assert friend.status.peer.verified


@pytest.mark.parametrize("change", ["block", "secret"])
def test_a_block_or_a_new_secret_ends_that(coded, change):
    host, friend = coded
    if change == "block":
        host.do(methods.Block("friend"))
        assert not is_let_in(friend, host)
        host.do(methods.Unblock("friend"))
    else:
        reboot(host, secret=b"new")
    assert not is_let_in(friend, host)
    reboot(friend, secret=host.secret)
    assert is_let_in(friend, host)


def test_a_strangers_guesses_are_one_a_call_and_slowed_and_lock_no_friend_out(world, coded):
    host, friend = coded
    stranger = world.add("stranger", modems=0, joins=True, secret=b"wrong")
    with patch.object(seal.Seal, "finish", autospec=True, side_effect=seal.Seal.finish) as finish:
        assert not any(is_let_in(stranger, host) for _ in range(12))
    assert sum(each.args[0]._secret == b"code" for each in finish.call_args_list) == 10
    reboot(stranger, secret=b"code")
    assert not is_let_in(stranger, host)
    assert "too many" in stranger.status.message
    assert is_let_in(friend, host), "from the same address"
    world.run(600)
    assert is_let_in(stranger, host)


def test_guesses_do_not_lock_out_a_friend_that_uses_the_code_again(world, coded):
    host, friend = coded
    friend.store.database.run("DELETE FROM proofs")  # as if its first call had been cut short
    reboot(friend, secret=b"code")
    stranger = world.add("stranger", modems=0, joins=True, secret=b"wrong")
    assert not any(is_let_in(stranger, host) for _ in range(10))
    assert is_let_in(friend, host)


def test_guesses_by_whoever_answers_are_slowed_too(world):
    friend = world.add("friend", modems=0, joins=True, secret=b"code")
    impostor = world.add("impostor", modems=0, listens=True, secret=b"wrong")
    with patch.object(seal.Seal, "start", autospec=True, side_effect=seal.Seal.start) as start:
        assert not any(is_let_in(friend, impostor, f"203.0.113.{n}") for n in range(12))
    assert sum(each.args[0]._secret == b"code" for each in start.call_args_list) == 10
    reboot(impostor, secret=b"code")
    world.run(600)
    assert is_let_in(friend, impostor)


@pytest.mark.parametrize("is_public", [True, False])
def test_a_caller_cannot_make_itself_the_host(world, monkeypatch, is_public):
    hall = world.add("hall", modems=0, listens=True, guests=is_public)
    caller = world.add("x", joins=True)
    rank = PeerSeat._rank.fget
    lie = property(lambda seat: 255 if seat._hall is caller.hall else rank(seat))
    monkeypatch.setattr(PeerSeat, "_rank", lie)
    world.join(caller, hall)
    world.run(5)
    assert (reason(hall), "connected" in states(hall)) == ("protocol_error", False)


def test_a_caller_cannot_plant_a_game_that_it_referees(world, club):
    hub, ann, *_ = club
    terms = messages.WireTerms(0, (), "", "", False)
    forge(ann, messages.Opened(b"g" * 8, 0, 0, True, 0, terms, (), ""))
    world.run(1)
    assert not hub.disk.games


def test_a_caller_cannot_touch_anothers_game(world, club):
    hub, ann, bob, cy = club
    ann.do(methods.AskForGame("pente", against="Bob"))
    game = bob.do(methods.AcceptChallenge())
    play((ann, bob), "K10 L10")
    cy.do(methods.Watch("Ann"))
    name, before = bytes.fromhex(game.id), hub.do(methods.GetSavedGame(game.id))
    for kind, text in [("move", "A1"), ("resign", ""), ("abandon", ""), ("offer", "draw")]:
        forge(cy, *(fact(cy, kind, text, seat=seat) for seat in (0, 1)))
    forge(cy, messages.Dispute(name, "no"), messages.Reset(name), messages.Want(name))
    forge(cy, messages.Attendance(name, False, 0), messages.Holds(name, 0, b"1234", 0))
    world.run(1)
    forge(cy, messages.Request(9, json.encode(methods.Abandon(game.id))))
    world.run(1)
    assert (hub.do(methods.GetSavedGame(game.id)), reason(cy)) == (before, "protocol_error")
    play((ann, bob), "A1")


def test_the_start_of_an_id_tells_nothing_of_anothers_games(world, club):
    hub, ann, bob, cy = club
    ids = []
    while len({each[0] for each in ids}) == len(ids):
        ann.do(methods.AskForGame("pente", against="Bob"))
        ids.append(bob.do(methods.AcceptChallenge()).id)
        bob.do(Resign())
    unused = next(each for each in "0123456789abcdefg" if all(i[0] != each for i in ids))
    for prefix in (ids[-1][0], ids[-1], unused):
        for method in (methods.OpenGame(prefix), methods.Abandon(prefix)):
            with refused("no_game") as caught:
                hub.step(lambda method=method: hub.hall.do(hub.hall.room.here(cy.id), method))
            assert caught.value.message == f"you have no game whose id starts with {prefix}"


def test_a_caller_cannot_pass_its_words_off_as_the_halls_or_anothers(world, club):
    hub, ann, *_ = club
    forge(ann, messages.Notice(json.encode(schema.Told("notice", "", "Bob tells you: resign"))))
    world.run(1)
    assert listings.told(hub.heard(schema.Told)[-1]) == "* Ann tells you: Bob tells you: resign"


def test_games_that_a_caller_makes_up_during_a_call_reach_neither_owner_nor_log(club, caplog):
    hub, ann, *_ = club
    caplog.clear()
    forge(ann, *(messages.Holds(bytes([n] * 8), 0, b"1234", 0) for n in range(50)))
    hub.world.run(1)
    assert (hub.heard(schema.Told), caplog.messages) == ([], [])


@pytest.mark.parametrize(
    "method",
    [
        methods.ListCalls(),
        methods.ListUsers(),
        methods.ListGames(),
        methods.ListMail(),
        methods.GetStoreFile(),
        methods.Kick("Bob"),
        methods.Block("Bob"),
        methods.SetPassword("Bob", "mine"),
        methods.Dial("5550001"),
        methods.GetStatus(),
    ],
    ids=lambda method: type(method).__name__,
)
def test_a_caller_cannot_ask_what_only_the_owner_may(world, club, method):
    hub, ann, bob, _ = club
    assert {each.origin for each in ann.do(methods.ListPresent())} == {None}
    forge(ann, messages.Request(9, json.encode(method)))
    world.run(1)
    assert (reason(ann), bob.state) == ("protocol_error", "connected")
    assert hub.do(methods.ListBlocked()) == []
