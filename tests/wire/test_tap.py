import json
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest

from teled.wire.events import Aborted, Established, Message, Stream, Violation
from teled.wire.link.frames import Kind
from teled.wire.tap import Damaged, Seen, Tap
from tests.wire.line import Call
from tests.wire.peer import AWAY, HOME, from_away, hello
from tests.wire.test_line_faults import converse, random_call


def tapped(call):
    """All that a tap makes of the bytes that reach each end."""
    tap = Tap((call.a, call.b))
    items = {call.a: [], call.b: []}
    call.watch = lambda end, data: items[end].extend(tap.feed(end, data))
    return items


def only(kinds, items):
    return [item for item in items if isinstance(item, kinds)]


@pytest.fixture
def tap():
    tap = Tap()
    tap.feed("out", hello(HOME, AWAY))
    assert tap.feed("in", from_away(Kind.ACK))[0] == Established(AWAY)
    return tap


@pytest.mark.parametrize("seed", range(8))
def test_it_hands_over_what_the_link_does(seed):
    call = random_call(seed)
    items = tapped(call)
    converse(call, 50)
    for end in (call.a, call.b):
        kinds = (Established, Message, Stream)
        assert only(kinds, items[end]) == end.events(kinds)
        assert len(only(Seen, items[end])) == end.link.stats.frames_received


def test_it_follows_a_restart():
    call = Call()
    items = tapped(call)
    for word in (b"first", b"second"):
        call.a.link, call.b.link = call.new_link(), call.new_link()
        call.a.link.send(word)
        call.drain()
    assert only(Message, items[call.b]) == [Message(b"first"), Message(b"second")]


@pytest.mark.parametrize("seed", range(5))
def test_it_follows_a_restart_through_heavy_noise(seed):
    call = Call(seed)
    items = tapped(call)
    call.connect()
    call.set(ber=1e-2)
    call.a.link, call.b.link = call.new_link(), call.new_link()
    call.a.link.send(b"second")
    call.drain()
    assert only(Message, items[call.b])[1:] == [Message(b"second")]
    assert len(only(Established, items[call.b])) == 2


RELEASED = Path(__file__).parents[1] / "recordings" / "released"
# Messages, and bytes of chat, as the tap of 0.2.0 counted them in both directions.
COUNTS = {
    "0.1.0/cable": (25, 16),
    "0.1.0/crossed-starts-caller": (19, 0),
    "0.1.0/heavy-noise": (25, 87),
    "0.1.0/laser-chess-king-shot": (16, 0),
    "0.1.0/lost-carrier": (17, 128),
    "0.1.0/pente-captures": (38, 0),
    "0.1.0/pente-resignation": (17, 0),
    "0.1.0/resumed-callee": (17, 0),
    "0.1.0/resumed-caller": (17, 0),
    "0.2.0/300-baud": (22, 15),
    "0.2.0/cable": (29, 16),
    "0.2.0/clock-and-offers": (27, 0),
    "0.2.0/crossed-starts-caller": (23, 0),
    "0.2.0/heavy-noise": (29, 87),
    "0.2.0/laser-chess-king-shot": (20, 0),
    "0.2.0/lost-carrier": (21, 256),
    "0.2.0/pente-captures": (42, 0),
    "0.2.0/pente-resignation": (21, 0),
    "0.2.0/resumed-callee": (18, 440),
    "0.2.0/resumed-caller": (18, 440),
}


@pytest.mark.parametrize(("name", "counts"), COUNTS.items())
def test_it_reads_the_calls_that_releases_recorded(name, counts):
    tap, items = Tap(), []
    for line in (RELEASED / f"{name}.jsonl").read_text().splitlines():
        for direction, data in json.loads(line).items():
            if direction in ("in", "out"):
                items += tap.feed(direction, unquote_to_bytes(data))
    chat = b"".join(item.data for item in only(Stream, items))
    assert (len(only(Message, items)), len(chat)) == counts


def test_a_plus_that_noise_inserted_is_dropped_as_the_first_release_dropped_it():
    tap = Tap()
    tap.feed("out", hello(HOME, AWAY, version=1))
    line = from_away(Kind.MESSAGE, payload=b"move")
    assert Message(b"move") in tap.feed("in", line[:4] + b"+" + line[4:])


def test_a_frame_that_repeats_or_fills_a_gap_is_a_resend(tap):
    line = b"".join(from_away(Kind.STREAM, seq, payload=b"x") for seq in (0, 0, 2, 1, 3))
    resends = [seen.resend for seen in only(Seen, tap.feed("in", line))]
    assert resends == [False, True, False, True, False]


def test_an_echo_is_not_taken_for_the_peer(tap):
    tap.feed("in", hello(HOME, AWAY))
    assert only(Damaged, tap.feed("out", from_away(Kind.MESSAGE, payload=b"echo")))


def test_damage_is_shown(tap):
    assert tap.feed("in", b"junk~") == [Damaged(b"junk")]


@pytest.mark.parametrize(
    ("last", "event"),
    [
        (from_away(Kind.ABORT, payload=b"\x02"), Aborted(2)),
        (from_away(Kind.STREAM), Violation("a numbered frame has no payload")),
    ],
)
def test_nothing_is_handed_over_after_the_end(tap, last, event):
    items = tap.feed("in", last * 2 + from_away(Kind.MESSAGE, payload=b"late"))
    assert only((Aborted, Violation, Message), items) == [event]


@pytest.mark.parametrize(
    ("frame", "detail"),
    [
        (hello(AWAY), "version 2 nonce 617761792e2e2e31"),
        (hello(AWAY, HOME), "version 2 nonce 617761792e2e2e31 heard 686f6d652e2e2e31"),
        (hello(AWAY, version=9), "version 9"),
        (from_away(Kind.HELLO), "malformed"),
        (from_away(Kind.ANSWER, ack=126, payload=b"\x05\x0a"), "token 5 holds 127 1"),
        (from_away(Kind.ABORT, payload=b"\x03"), "reason 3"),
        (from_away(Kind.STREAM, payload=b"text"), ""),
    ],
)
def test_the_links_own_frames_are_put_into_words(tap, frame, detail):
    assert tap.feed("in", frame)[0].detail == detail
