"""Sealed calls: who gets in, and what a relay on the line can and cannot do."""

import random

import pytest

from teled.wire.events import (
    Aborted,
    Delivered,
    Ending,
    Established,
    Guessing,
    Message,
    PeerKey,
    Sealed,
    SealFailed,
    Silent,
    Stream,
)
from teled.wire.link import MAX_MESSAGE, Link, LinkFull
from teled.wire.seal import Seal, public_key
from tests.wire.line import Call
from tests.wire.sealed import GREETING, Relay, SealedCall, Station, failures, private_key

CODE, WRONG = b"7-crossbow-tuba", b"7-crossbow-tube"


def kinds(end):
    return [type(event) for _, event in end.log]


def flipped(event, at=-1):
    data = bytearray(event.data)
    data[at] ^= 1
    return type(event)(bytes(data))


@pytest.fixture
def relay():
    """Two that share a code, talking through a relay that has so far passed everything on."""
    relay = Relay(Station("a", CODE), Station("b", CODE)).wait(2)
    for end in (relay.a, relay.b):
        assert end.messages == [GREETING]
        assert end.link.drained
        end.messages.clear()
    return relay


@pytest.mark.parametrize("called", [(True, False), (None, None), (True, None), (None, False)])
def test_a_first_meeting_without_a_secret(called):
    call = SealedCall(called=called).connect()
    assert kinds(call.a) == kinds(call.b) == [Established, PeerKey, Sealed, Message, Delivered]
    assert call.a.events(PeerKey | Sealed) == [PeerKey(public_key(private_key("b"))), Sealed(False)]


@pytest.mark.parametrize("demands", [(True, True), (True, False), (False, True)])
def test_the_secret_is_used_if_either_end_demands_it(demands):
    call = SealedCall(*(Station(n, CODE, demands=d) for n, d in zip("ab", demands, strict=True)))
    call.connect()
    for end in (call.a, call.b):
        assert end.events(Guessing | Sealed) == [Guessing(), Sealed(True)]


def test_two_that_have_met_need_no_secret_even_on_a_throttled_line():
    call = SealedCall(Station("a"), Station("b", CODE, demands=False, may_guess=False)).connect()
    assert call.b.events(Guessing | Sealed) == [Sealed(False)]


@pytest.mark.parametrize(
    ("a", "b", "why"),
    [
        ({"secret": WRONG}, {}, ["wrong_secret"] * 2),
        ({"secret": WRONG, "demands": False}, {}, ["wrong_secret"] * 2),
        ({}, {}, ["needs_secret", "peer_has_no_secret"]),
        ({"secret": CODE}, {"may_guess": False}, ["too_many_guesses"] * 2),
        ({"secret": CODE}, {"may_guess": False, "demands": False}, ["too_many_guesses"] * 2),
    ],
)
@pytest.mark.parametrize("ber", [0, 1e-3])
def test_both_ends_learn_why_they_were_refused(a, b, why, ber):
    call = SealedCall(Station("a", **a), Station("b", CODE, **b), ber=ber).settle()
    call.wait(5)
    assert failures(call.a, call.b) == why
    for end in (call.a, call.b):
        assert not end.events(Sealed | Message)
        assert end.link.quiet(call.now)
        assert end.link.deadline is None
    assert bool(call.b.events(Guessing)) == ("wrong_secret" in why)


def test_a_caller_that_only_watches_the_secret_being_used_has_still_guessed():
    call = SealedCall(Station("a", WRONG), Station("b", CODE))
    call.a.react = lambda event: None
    call.wait(5)
    assert kinds(call.b) == [Established, PeerKey, Guessing]


@pytest.mark.parametrize("guess", [CODE, WRONG])
@pytest.mark.parametrize("demands", [True, False])
def test_an_owner_that_aborts_at_guessing_gives_nothing_away(guess, demands):
    call = SealedCall(Station("a", guess), Station("b", CODE, demands=demands))
    greet = call.b.react

    def react(event):
        greet(event)
        if isinstance(event, PeerKey):  # so that the share and the guess are read together
            call.a.wire.stalled_until = call.now + 0.8
        elif isinstance(event, Guessing):
            call.b.link.abort(3)

    call.b.react = react
    call.wait(10)
    assert kinds(call.b) == [Established, PeerKey, Guessing]
    assert call.a.events(Sealed | Ending) == [Aborted(3)]


def test_an_owner_may_take_its_time_to_meet():
    call = SealedCall(Station("a", CODE), Station("b", CODE))
    greet, call.b.react = call.b.react, lambda event: None
    call.wait(20)
    assert kinds(call.b) == [Established, PeerKey]
    greet(call.b.events(PeerKey)[0])
    call.connect()


def test_an_ending_is_reported_while_the_owner_decides():
    call = SealedCall()
    call.b.react = lambda event: None
    call.wait(5)
    call.a.link.abort(1)
    call.wait(1)
    assert call.b.events(Ending) == [Aborted(1)]


def test_a_peer_that_never_finishes_the_handshake_is_given_up():
    call = SealedCall()
    call.b.link, call.b.react = call.new_link(), lambda event: None
    call.wait(125)
    assert call.a.events(Ending) == [Silent()]


def test_a_secret_cannot_be_demanded_without_one():
    with pytest.raises(ValueError, match="no secret"):
        SealedCall(Station("a", demands=True)).settle()


def test_one_seal_serves_call_after_call_with_new_keys():
    a, b = Station("a", CODE), Station("b", CODE)
    first, second = (SealedCall(a, b).connect().a.wire.written for _ in range(2))
    assert first[:20] == second[:20]  # even the nonces are the same
    assert first != second


@pytest.mark.parametrize(
    ("baud", "slow_tags", "size"),
    [(9600, (True, True), 4), (9600, (True, False), 16), (19200, (True, True), 16)],
)
def test_tags_are_short_only_if_both_ends_ask(baud, slow_tags, size):
    stations = (Station(name, slow_tags=slow) for name, slow in zip("ab", slow_tags, strict=True))
    relay = Relay(*stations, baud=baud).wait(2)
    relay.a.link.send(b"m")
    relay.wait(1)
    assert [len(message) for message in relay.near.messages[-2:]] == [12 + 16, 1 + size]


@pytest.mark.parametrize("seed", range(8))
def test_everything_arrives_and_is_counted_through_noise(seed):
    rng = random.Random(seed)
    baud, ber = rng.choice([300, 2400, 115200]), rng.choice([0, 1e-3])
    call = SealedCall(seed=seed, baud=baud, ber=ber, delay=rng.choice([0, 0.5])).connect()
    sent = {end: ([], bytearray()) for end in (call.a, call.b)}
    for _ in range(40):
        end = rng.choice([call.a, call.b])
        data = rng.randbytes(rng.choice([1, 2, 3, 47, 48, 59, 60, 300, 1100]))
        if rng.random() < 0.4:
            sent[end][0].append(data)
            assert end.link.send(data) == 1 + len(sent[end][0])
        else:
            sent[end][1].extend(data)
            end.link.write(data)
        call.wait(rng.expovariate(rng.choice([0.3, 10])))
    call.drain(limit=3000)
    for end, other in ((call.a, call.b), (call.b, call.a)):
        messages, stream = sent[end]
        assert (other.messages, other.stream) == (messages, stream)
        assert end.events(Delivered)[-1].count == 1 + len(messages)
        assert end.link.stream_delivered == other.link.stream_received == len(stream)
    call.wait(400)
    assert call.a.events(Ending) == call.b.events(Ending) == []


def test_the_queues_are_bounded_and_a_refusal_queues_nothing():
    call = SealedCall(baud=115200).connect()
    link = call.a.link
    link.write(bytes(64 * 1024))
    for _ in range(15):
        link.send(bytes(MAX_MESSAGE))
    with pytest.raises(LinkFull, match="64 KiB of chat"):
        link.write(b"a")
    with pytest.raises(LinkFull, match="64 KiB of messages"):
        link.send(bytes(MAX_MESSAGE))
    with pytest.raises(ValueError, match="1 to 4096 bytes"):
        link.send(bytes(MAX_MESSAGE + 1))
    call.drain()
    assert (len(call.b.messages), len(call.b.stream)) == (15, 64 * 1024)


def test_the_line_is_not_quiet_until_an_owed_receipt_has_gone():
    call = SealedCall(baud=300).connect()
    call.a.link.send(b"goodbye")
    call.until(lambda: call.b.messages)
    call.b.link.flush()
    assert call.until(lambda: call.b.link.quiet(call.now)) < 0.7
    call.set(cut=True)
    call.wait(0.01)
    assert call.a.link.drained


def test_what_the_owner_could_not_save_gets_no_receipt():
    call = SealedCall().connect()
    call.b.react = lambda event: call.b.link.abort(5)
    call.a.link.send(b"move")
    call.wait(5)
    assert call.a.events(Ending) == [Aborted(5)]
    assert not call.a.link.drained


def test_a_relay_reads_nothing(relay):
    relay.a.link.send(b"resign")
    relay.a.link.write(b"I owe you 100")
    relay.wait(1)
    assert (relay.b.messages, relay.b.stream) == ([b"resign"], b"I owe you 100")
    seen = b"".join(relay.near.messages) + relay.near.stream
    assert not any(text in seen for text in (b"resign", b"owe", GREETING, CODE))


TAMPERING = {
    "altered": (lambda one, two: [flipped(one, 1), two], 0),
    "tag altered": (lambda one, two: [flipped(one), two], 0),
    "replayed": (lambda one, two: [one, one, two], 1),
    "dropped": (lambda one, two: [two], 0),
    "reordered": (lambda one, two: [two, one], 0),
    "cut short": (lambda one, two: [type(one)(one.data[:-2]), two], 0),
}


@pytest.mark.parametrize(("tamper", "passed"), TAMPERING.values(), ids=TAMPERING)
@pytest.mark.parametrize("channel", ["send", "write"])
@pytest.mark.parametrize("size", [2, 100])
def test_tampering_ends_the_call_and_delivers_nothing_wrong(relay, tamper, passed, channel, size):
    relay.a.link.write(b">")  # the receipt that goes before the first text is not tampered with
    relay.wait(1).b.stream.clear()
    held = []
    relay.tamper = lambda event: held.append(event) or (tamper(*held) if len(held) == 2 else [])
    for text in (b"1", b"2"):
        getattr(relay.a.link, channel)(text * size)
        relay.wait(0.5)
    assert failures(relay.b) == ["forged"]
    assert b"".join(relay.b.messages) + relay.b.stream == b"1" * size * passed
    assert not relay.a.link.drained


@pytest.mark.parametrize("channel", ["send", "write"])
def test_what_is_reflected_is_refused(relay, channel):
    def reflect(event):
        getattr(relay.near.link, channel)(event.data)
        return []

    relay.tamper = reflect
    getattr(relay.a.link, channel)(b"resign")
    relay.wait(1)
    assert (failures(relay.a), relay.a.messages, relay.a.stream) == (["forged"], [], b"")


def test_text_cannot_overtake_a_message(relay):
    relay.tamper = lambda event: [event] if isinstance(event, Stream) else []
    relay.a.link.send(b"what follows is sent again")
    relay.a.link.write(b"hello")
    relay.wait(1)
    assert (failures(relay.b), relay.b.stream) == (["forged"], b"")


@pytest.mark.parametrize(("withheld", "other"), [("write", "send"), ("send", "write")])
def test_a_forged_acknowledgement_delivers_nothing_and_the_call_ends(relay, withheld, other):
    relay.tamper = lambda event: []
    getattr(relay.a.link, withheld)(b"lost")
    for _ in range(31):
        getattr(relay.b.link, other)(b"still here")
        relay.wait(10, step=5)
    assert (relay.a.link.stream_delivered, relay.a.events(Delivered)) == (0, [Delivered(1)])
    assert relay.a.events(Ending) == [Silent()]


def test_a_forged_abort_cannot_say_that_a_proved_secret_was_wrong(relay):
    relay.far.link.abort(0xF1)
    assert failures(relay.wait(1).b) == ["forged"]


@pytest.mark.parametrize(("place", "at"), [(0, 0), (0, 9), (1, 0), (1, 9), (2, 0)])
def test_an_altered_handshake_seals_nothing(place, at):
    relay = Relay(called=(None, None))
    relay.tamper = lambda e: [flipped(e, at) if len(relay.near.messages) == place + 1 else e]
    relay.wait(3)
    assert failures(relay.b)
    assert not relay.b.events(Sealed | Message)


def test_a_recorded_call_cannot_be_played_back(relay):
    call, station = Call(2, 9600), Station("b", CODE)
    station.seal = Seal(private_key("b"), CODE, random.Random("another day").randbytes)
    station.take(call.b, call, called=False)
    call.a.link = Link(relay.a.nonce, 9600, 0)
    assert call.b.nonce == relay.b.nonce
    for message in relay.near.messages:
        call.a.link.send(message)
    call.wait(3)
    assert (failures(call.b), call.b.messages) == (["wrong_secret"], [])


def test_a_station_cannot_pose_as_another_whose_public_key_it_knows():
    impostor = Station("impostor")
    impostor.seal.own_key = lambda: public_key(private_key("a"))
    call = SealedCall(impostor).settle()
    assert call.b.events(PeerKey) == [PeerKey(public_key(private_key("a")))]
    assert (failures(call.b), call.b.messages) == (["forged"], [])


def test_a_share_that_cancels_the_password_raises_nothing():
    cheat = Station("a", CODE)
    cheat.seal = Seal(private_key("a"), CODE, bytes)  # its random scalar is zero
    assert SealedCall(cheat, Station("b", CODE)).settle().b.events(Guessing)


def test_a_key_with_which_none_can_be_shared_is_refused():
    stranger = Station("stranger")
    stranger.seal.own_key = lambda: bytes(32)
    assert failures(SealedCall(stranger).settle().b) == ["forged"]


@pytest.mark.parametrize("called", [False, True])
def test_two_calls_cannot_be_cross_connected(called):
    relay = Relay(Station("a", CODE), Station("b", CODE), called=(called, called)).wait(3)
    assert failures(relay.a, relay.b) == ["forged"] * 2


def test_a_relay_that_hides_the_cross_connection_fails_too():
    relay = Relay(called=(False, False))
    relay.tamper = relay.tamper_back = lambda event: [
        Message(bytes([event.data[0] ^ 3]) + event.data[1:]) if event.data[0] == 6 else event
    ]
    relay.wait(3)
    for end in (relay.a, relay.b):
        assert kinds(end) == [Established, PeerKey, SealFailed]


def test_a_station_cannot_be_joined_to_itself():
    relay = Relay(Station("a", CODE), Station("a", CODE)).wait(3)
    assert failures(relay.a, relay.b) == ["forged"] * 2
