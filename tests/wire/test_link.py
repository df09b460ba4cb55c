"""One link against a peer that the test plays by hand."""

import pickle
import random
import zlib

import pytest

from teled.wire.events import Aborted, Delivered, Message, Silent, Stream, Violation
from teled.wire.link import MAX_MESSAGE, Link, LinkFull
from teled.wire.link.frames import MAX_SEALED_MESSAGE, Frame, Kind, crc_seed
from teled.wire.link.framing import Context, Decoder
from teled.wire.link.stuffing import FULL
from tests.wire.peer import AWAY, HOME, STRANGER, Peer, from_away, hello


@pytest.fixture
def peer():
    return Peer().connect()


def send_each(peer, *messages):
    for message in messages:
        peer.link.send(message)
        peer.listen(0.06)


def test_a_prompt_reply_carries_the_acknowledgement(peer):
    peer.say(Kind.MESSAGE, payload=b"move")
    assert peer.listen(0.03) == []
    peer.link.send(b"reply")
    assert peer.listen(0.5) == [Frame(Kind.MESSAGE, 0, 1, b"reply")]


def test_without_a_reply_the_acknowledgement_goes_alone(peer):
    peer.say(Kind.MESSAGE, payload=b"move")
    assert peer.listen(0.1) == [Frame(Kind.ACK, ack=1)]


def test_keys_merge_while_the_line_is_busy_and_a_move_goes_first(peer):
    peer.link.write(b"a")
    assert len(peer.listen()) == 1
    for key in b"bcd":
        peer.link.write(bytes([key]))
        assert peer.listen(0.001) == []
    peer.link.send(b"move")
    assert [frame.payload for frame in peer.listen(0.2)] == [b"move", b"bcd"]


def test_a_gap_is_reported_and_then_filled_in_order(peer):
    assert peer.say(Kind.MESSAGE, 2, payload=b"third") == []
    assert peer.say(Kind.STREAM, 1, payload=b"second") == []
    assert peer.listen() == [Frame(Kind.ACK, ack=0, payload=b"\x06")]
    events = peer.say(Kind.STREAM, 0, payload=b"first ")
    assert events == [Stream(b"first second"), Message(b"third")]


def test_a_repeat_is_acknowledged_again_but_not_handed_over(peer):
    assert peer.say(Kind.MESSAGE, payload=b"once") == [Message(b"once")]
    peer.listen(1)
    assert peer.say(Kind.MESSAGE, payload=b"once") == []
    assert peer.listen() == [Frame(Kind.ACK, ack=1)]


def test_the_stream_may_come_between_the_fragments_of_a_message(peer):
    events = peer.say(Kind.FRAGMENT, 0, payload=b"ab") + peer.say(Kind.STREAM, 1, payload=b"x")
    assert events + peer.say(Kind.MESSAGE, 2, payload=b"c") == [Stream(b"x"), Message(b"abc")]


def test_one_gap_resends_only_what_was_lost_and_held_is_not_delivered(peer):
    send_each(peer, b"lost", b"held", b"on its way")
    assert peer.say(Kind.ACK, ack=0, payload=b"\x02") == []
    assert peer.listen(0.1) == [Frame(Kind.MESSAGE, 0, 0, b"lost")]
    assert peer.say(Kind.ACK, ack=0, payload=b"\x06") == []
    assert peer.listen() == []  # the resend set out after both
    assert peer.say(Kind.ACK, ack=3) == [Delivered(3)]
    assert peer.link.drained
    assert peer.link.stats.resends == 1


def test_stream_bytes_wait_until_the_ack_passes_them(peer):
    link = peer.link
    link.send(b"move")
    link.write(bytes(70))
    assert (link.stream_delivered, link.stream_waiting) == (0, 70)
    peer.listen(0.5)
    peer.say(Kind.ACK, ack=2, payload=b"\x02")  # the last six bytes are held behind a gap
    assert (link.stream_delivered, link.stream_waiting) == (32, 38)
    peer.say(Kind.STREAM, ack=4, payload=b"reply")
    assert (link.stream_delivered, link.stream_waiting, link.stream_received) == (70, 0, 5)


def test_damage_draws_one_nak_for_each_good_frame(peer):
    peer.say(Kind.ACK)
    peer.feed(b"damage~")
    assert peer.listen(0.1) == [Frame(Kind.NAK)]
    peer.feed(b"more damage~")
    assert peer.listen(0.1) == []
    assert peer.link.stats.bad_frames == 2


def test_a_nak_draws_a_resend_at_once(peer):
    send_each(peer, b"move")
    peer.say(Kind.NAK)
    assert peer.listen() == [Frame(Kind.MESSAGE, 0, 0, b"move")]


def test_a_timeout_resends_one_segment_and_the_answer_to_its_poll_proves_the_rest_lost(peer):
    send_each(peer, b"one", b"two")
    resend, poll = peer.listen(1.5)
    assert (resend.payload, poll.kind) == (b"one", Kind.POLL)
    assert peer.say(Kind.ANSWER, ack=1, payload=poll.payload) == [Delivered(1)]
    assert peer.listen() == [Frame(Kind.MESSAGE, 1, 0, b"two")]


def test_the_back_off_is_capped(peer):
    send_each(peer, b"move")
    peer.listen(15)
    assert len(peer.listen(10.5)) >= 5


def test_a_silent_peer_is_polled_and_given_up_after_thirty_seconds(peer):
    assert peer.listen(9) == []
    assert {frame.kind for frame in peer.listen(20)} == {Kind.POLL}
    assert peer.events == []
    peer.listen(1)
    assert peer.events == [Silent()]
    assert peer.link.deadline is None


def test_on_a_network_a_silent_peer_is_polled_later_and_given_up_as_soon():
    peer = Peer()
    peer.link = Link(HOME, 2400, peer.now, on_network=True)
    peer.connect()
    assert peer.listen(19) == []
    assert {frame.kind for frame in peer.listen(10)} == {Kind.POLL}
    peer.listen(1)
    assert peer.events == [Silent()]


@pytest.mark.parametrize(
    "chatter", [from_away(Kind.POLL, payload=b"1"), hello(STRANGER)], ids=["polls", "hellos"]
)
def test_a_peer_that_talks_but_acknowledges_nothing_is_given_up(peer, chatter):
    peer.feed(chatter)
    peer.listen()
    peer.link.send(b"move")
    while peer.now < 95 and not peer.events:
        peer.feed(chatter + from_away(Kind.ACK))
        peer.listen(0.03)
    assert peer.events == [Silent()]
    assert peer.now > 90


def test_abort_acknowledges_nothing(peer):
    peer.say(Kind.MESSAGE, payload=b"unsaved")
    peer.link.send(b"never sent")
    peer.link.abort(7)
    assert not peer.link.quiet(peer.now)
    assert peer.say(Kind.POLL, payload=b"1") == []
    assert peer.listen(60) == [Frame(Kind.ABORT, ack=0, payload=b"\x07")] * 3
    assert peer.link.quiet(peer.now)


def test_an_abort_is_reported_once_and_its_ack_field_means_nothing(peer):
    send_each(peer, b"move")
    assert peer.feed(from_away(Kind.ABORT, ack=1, payload=b"\x07") * 3) == [Aborted(7)]
    assert not peer.link.drained


def test_flush_sends_at_once_and_wakes_the_owner_when_the_line_is_quiet(peer):
    peer.say(Kind.MESSAGE, payload=b"goodbye")
    peer.link.flush()
    assert not peer.link.quiet(peer.now)
    size = len(peer.listen_raw())
    assert not peer.link.quiet(peer.now)
    assert peer.link.deadline == pytest.approx(peer.now + size / 240)
    assert peer.link.quiet(peer.link.deadline)


@pytest.mark.parametrize("number", [8, 15])
def test_a_reserved_frame_is_ignored_whole(peer, number):
    body = (3 << 14 | number << 7 | 99).to_bytes(2) + b"from the future"
    crc = zlib.crc32(AWAY + HOME + body).to_bytes(4, "little")
    assert peer.feed(FULL.stuff(body + crc) + b"~") == []
    assert peer.listen(1) == []
    assert peer.link.stats.bad_frames == 0


@pytest.mark.parametrize(
    ("frame", "why"),
    [
        (from_away(Kind.ACK, ack=1), "never sent"),
        (from_away(Kind.ACK, payload=b"\x02"), "never sent"),
        (from_away(Kind.STREAM), "no payload"),
        (from_away(Kind.POLL), "POLL has no payload"),
        (from_away(Kind.ANSWER), "ANSWER has no payload"),
        (from_away(Kind.ABORT), "ABORT has no payload"),
    ],
)
def test_a_broken_rule_ends_the_link(peer, frame, why):
    (event,) = peer.feed(frame + from_away(Kind.MESSAGE, payload=b"too late"))
    assert isinstance(event, Violation)
    assert why in event.why


@pytest.mark.parametrize(
    ("last", "event"),
    [
        (16, Message(bytes(MAX_SEALED_MESSAGE))),
        (17, Violation("a message is longer than 4112 bytes")),
    ],
)
def test_the_longest_message(peer, last, event):
    for seq in range(128):
        assert peer.say(Kind.FRAGMENT, seq, payload=bytes(32)) == []
    assert peer.say(Kind.MESSAGE, 0, payload=bytes(last)) == [event]


def test_the_queues_are_bounded_and_a_refusal_queues_nothing(peer):
    peer.link.write(bytes(64 * 1024 - 1))
    with pytest.raises(LinkFull, match="64 KiB of chat"):
        peer.link.write(b"ab")
    peer.link.write(b"a")
    assert [peer.link.send(bytes(MAX_MESSAGE)) for _ in range(16)] == list(range(1, 17))
    with pytest.raises(LinkFull, match="64 KiB of messages"):
        peer.link.send(b"a")


@pytest.mark.parametrize("size", [0, MAX_SEALED_MESSAGE + 1])
def test_a_message_of_the_wrong_size_is_refused(peer, size):
    with pytest.raises(ValueError, match="1 to 4112 bytes"):
        peer.link.send(bytes(size))


def test_a_move_finds_a_number_when_the_stream_has_filled_the_window(peer):
    sent = []
    while len(sent) < 200 and peer.now < 20:
        peer.link.write(b"k")
        sent += [frame for frame in peer.listen(0.05) if frame.kind.sequenced]
    assert max(frame.seq for frame in sent) == 59
    peer.link.send(b"move")
    assert Frame(Kind.MESSAGE, 60, 0, b"move") in peer.listen(0.1)


@pytest.mark.parametrize("seed", range(8))
def test_no_frames_or_junk_can_raise_or_grow_the_link(seed):
    rng = random.Random(seed)
    peer = Peer(rng.choice([300, 115200])).connect()
    peer.link.write(bytes(3000))
    kinds = [kind for kind in Kind if kind is not Kind.ABORT]
    sent, decoder = 0, Decoder(Context(crc_seed(HOME, AWAY)))
    peer.feed(b"damage~")  # so that no frame is short
    for _ in range(200):
        kind = rng.choice(kinds)
        payload = b"\0" if kind.has_map else rng.randbytes(rng.randint(1, 256))
        peer.say(kind, rng.randrange(128), sent, payload)
        peer.feed(rng.randbytes(rng.randrange(2000)) + hello(rng.randbytes(8)))
        line = decoder.feed(peer.listen_raw(rng.random()))
        numbered = [item.frame for item in line if item.frame.kind.sequenced]
        if numbered and rng.random() < 0.5 and (numbered[-1].seq - sent) % 128 < 64:
            sent = numbered[-1].seq
    assert len(pickle.dumps(peer.link)) < 64 * 1024
