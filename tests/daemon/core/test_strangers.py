"""Secrets, and callers who are not the opponent."""

from unicodedata import normalize
from unittest.mock import patch

import pytest
from msgspec import structs

from teled.daemon.api import schema
from teled.daemon.api.methods import Dial, HangUp, Resign, StartGame
from teled.daemon.core.session import session
from teled.daemon.core.session.auth import Handshake, NotAuthorized
from teled.daemon.service.storage.keys import Keys
from teled.wire import messages
from teled.wire.greeting import Feature, Greeting
from tests.daemon.steps import forge, play, reason, refused, states

SEND = session.WireSession._send


def test_the_same_secret_connects(world):
    one, other = world.add("one", secret=b"s3cret"), world.add("other", secret=b"s3cret")
    world.connect(one, other)
    assert one.station.status().peer.name == "other"


@pytest.mark.parametrize("secrets", [(b"a", b"b"), (b"a", None), (None, b"b")])
def test_without_the_same_secret_nothing_crosses(world, secrets):
    one, other = world.add("one", secret=secrets[0]), world.add("other", secret=secrets[1])
    world.reach("idle")
    with refused("not_authorized", "--secret-file"):
        one.do(Dial(other.number))
    world.reach("idle")
    assert reason(other) == "not_authorized"
    assert "connected" not in states(one) + states(other)


@pytest.mark.parametrize("early", [messages.Start("pente", True, 0, (), ""), b"chat"])
def test_a_caller_cannot_skip_the_proof(world, early):
    one, other = world.add("one", secret=b"a"), world.add("other", secret=b"a")
    world.reach("idle")
    other.send(Dial(one.number))
    world.wait(lambda: other.station._call.session)
    if isinstance(early, bytes):
        other.station._call.session._link.write(early)
    else:
        forge(other, early)
    world.wait(lambda: not one.station.in_call)
    assert reason(one) == "protocol_error"
    assert not one.heard(schema.ChatText | schema.GameStarted)


def test_a_proof_cannot_be_reflected_or_used_again(world):
    one = world.add("one", secret=b"a")
    greeting = Greeting("x", one.keys.public_key, (), Feature.SECRET)

    def shake(nonce, peer_nonce, *proof):
        handshake = Handshake(one.performer, greeting, nonce * 8, peer_nonce * 8, short=False)
        sent = [answer for message in (greeting, *proof) for answer in handshake.read(message)]
        return handshake.parties, sent[0]

    _, honest = shake(b"B", b"A")
    assert shake(b"A", b"B", honest)[0].peer.name == "x"
    for nonces in ((b"B", b"A"), (b"C", b"B")):
        with pytest.raises(NotAuthorized):
            shake(*nonces, honest)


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
    assert one.game == old
    world.connect(stranger, one)
    stranger.do(StartGame("pente"))
    for message in (messages.Resign, messages.Abandon):
        forge(stranger, message(bytes.fromhex(old.id)))
    stranger.do(Resign())
    stranger.do(HangUp())
    world.connect(other, one)
    assert one.game == structs.replace(old, suspended=False)


@pytest.mark.parametrize("key", ["the opponent's", bytes(32)])
def test_a_key_must_be_proved(world, suspended, key):
    one, other = suspended
    stranger, old = world.add("other"), one.game
    claimed = key if isinstance(key, bytes) else other.keys.public_key
    stranger.settings = structs.replace(stranger.settings, key=claimed)
    stranger.boot()
    world.reach("idle")
    with refused("not_authorized"):
        stranger.do(Dial(one.number))
    assert "claims" in one.station.status().message
    assert one.game == old


def test_a_peer_with_no_key_plays_as_a_stranger_each_time(world, pair):
    one, other = pair
    own = session.own_greeting
    keyless = Greeting("DOS\x1b[2J", None, (("pente", 1),))
    peers = []
    with patch.object(session, "own_greeting", lambda s: keyless if s.name == "other" else own(s)):
        for _ in range(2):
            world.connect(other, one)
            peers.append(one.station.status().peer)
            one.do(HangUp())
    assert peers[0].id != peers[1].id
    assert peers[0].name == "DOS[2J"


def test_a_redial_that_reaches_another_station_stops(world, game):
    one, other = game
    other.crash()
    other.keys = Keys(b"n" * 32, None)
    other.settings = structs.replace(other.settings, key=other.keys.public_key)
    other.boot()
    world.reach("redialing", one)
    world.reach("idle")
    assert (reason(one), one.game.suspended) == ("wrong_peer", True)
    assert not world.run(600, lambda: one.state != "idle")


def test_an_empty_proof_does_not_pass_for_a_key_with_which_none_can_be_made(world):
    one = world.add("one")
    own, theirs = Greeting("one", one.keys.public_key), Greeting("x", bytes(32))
    handshake = Handshake(one.performer, own, b"A" * 8, b"B" * 8, short=False)
    list(handshake.read(theirs))
    with pytest.raises(NotAuthorized, match="claims"):
        list(handshake.read(messages.Proof(b"", b"")))


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC"), ("NFD", "NFD")])
def test_a_secret_is_the_same_in_either_unicode_spelling(world, forms):
    secrets = [normalize(form, "sésame").encode() for form in forms]
    one, other = world.add("one", secret=secrets[0]), world.add("other", secret=secrets[1])
    world.connect(one, other)
    assert one.station.status().peer.name == "other"


@pytest.mark.parametrize("forgetful", [None, 0, 1])
def test_stations_that_have_met_send_no_greeting_unless_one_has_forgotten(world, call, forgetful):
    one, other = call
    one.do(HangUp())
    if forgetful is not None:
        (name,) = call[forgetful].peers_disk.files
        call[forgetful].peers_disk.files[name] = b"{damaged"
    for expected in ([] if forgetful is None else [call[1 - forgetful].name], []):
        with patch.object(session.WireSession, "_send", autospec=True, side_effect=SEND) as send:
            world.connect(one, other)
        sent = [each.args[1] for each in send.call_args_list]
        assert [each.name for each in sent if isinstance(each, Greeting)] == expected
        assert one.station.status().peer.name == "other"
        one.do(HangUp())
