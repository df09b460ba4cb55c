import random
import zlib

import pytest

from teled.wire.events import Echoed, Ending, Established, Incompatible, Message, Restarted
from teled.wire.link import Heard, Link, frames
from teled.wire.link.frames import Hello, Kind
from teled.wire.link.stuffing import FULL
from tests.wire.line import Call
from tests.wire.peer import AWAY, HOME, STRANGER, Peer, hello


def hellos(sent):
    return [(frame.kind, frames.decode_hello(frame.payload)) for frame in sent]


def test_the_hello_is_repeated_ever_more_slowly_and_nothing_else_is_sent():
    peer = Peer()
    peer.link.send(b"early")
    peer.link.write(b"bird")
    sent = peer.listen(300)
    assert set(hellos(sent)) == {(Kind.HELLO, Hello(HOME))}
    assert 90 < len(sent) < 110
    assert peer.events == []


def test_a_hello_without_proof_is_answered_but_not_believed():
    peer = Peer()
    peer.listen(0.2)
    assert peer.feed(hello(AWAY) + hello(AWAY, b"an older")) == []
    assert hellos(peer.listen()) == [(Kind.HELLO, Hello(HOME, AWAY))]


def test_a_seeded_frame_is_proof_enough():
    peer = Peer()
    peer.feed(hello(AWAY))
    assert peer.say(Kind.MESSAGE, payload=b"hi") == [Established(AWAY), Message(b"hi")]


def test_a_peer_that_missed_our_answer_gets_another():
    peer = Peer().connect()
    assert peer.feed(hello(AWAY, HOME)) == []
    assert [frame.kind for frame in peer.listen(0.2)] == [Kind.ACK]
    assert peer.feed(hello(AWAY, b"an older")) == []
    assert hellos(peer.listen(5)) == [(Kind.HELLO, Hello(HOME, AWAY))]


def test_a_backlog_of_stale_hellos_draws_one_answer_and_wedges_nothing():
    peer = Peer()
    peer.feed(b"".join(hello(bytes([count]) * 8) for count in range(200)))
    assert len(peer.listen(0.3)) == 1
    assert peer.feed(hello(AWAY, HOME)) == [Established(AWAY)]


def test_a_stale_hello_does_not_end_a_call():
    peer = Peer().connect()
    assert peer.feed(hello(STRANGER) + hello(STRANGER, HOME, Kind.BUSY)) == []
    assert hellos(peer.listen(5)) == [(Kind.BUSY, Hello(HOME, STRANGER))]
    assert peer.say(Kind.MESSAGE, payload=b"still here") == [Message(b"still here")]


def test_a_live_new_nonce_ends_it():
    peer = Peer().connect()
    assert peer.feed(hello(STRANGER, HOME) * 2) == [Restarted()]
    assert peer.listen(60) == []
    assert peer.link.deadline is None


def test_busy_establishes_nothing():
    peer = Peer()
    assert peer.feed(hello(AWAY, HOME, Kind.BUSY)) == []
    assert hellos(peer.listen()) == [(Kind.HELLO, Hello(HOME, AWAY))]


def test_an_echo_is_reported_once():
    peer = Peer()
    events = [event for _ in range(5) for event in peer.feed(peer.listen_raw(3))]
    assert events == [Echoed()]


def test_another_version_is_reported_once_and_may_fall_back():
    peer = Peer()
    assert peer.feed(hello(AWAY, HOME, version=3) * 2) == [Incompatible(3)]
    assert peer.feed(hello(AWAY, HOME)) == [Established(AWAY)]


@pytest.mark.parametrize(
    ("data", "heard"),
    [
        (b"", Heard.NOTHING),
        (b"\r\nWelcome to \x1b[1mthe BBS\x1b[0m ~ 1987 ~\r\nlogin: ", Heard.TEXT),
        (random.Random(1).randbytes(60), Heard.NOISE),
        (b"\x00\x80\xf8\x80x\x00", Heard.NOISE),
        (b"junk" + hello(AWAY), Heard.FRAMES),
    ],
)
def test_what_a_caller_sounded_like(data, heard):
    peer = Peer()
    assert peer.feed(data) == []
    assert peer.link.heard is heard
    assert peer.link.stats.bad_frames == 0


@pytest.mark.parametrize(
    "line",
    [
        b"~\xc0\0tl\1\1\2\3\4\5\6\7\x08\0\x0a\xb3\x0b\x5e~",
        b"~\xc0\0tl\1\1\2\3\4\5\6\7\x08\0\2\x0c\x6c\x87\xdc~",
    ],
    ids=["0.1.0", "0.2.0"],
)
def test_an_older_teled_is_told_apart_from_noise(line):
    peer = Peer()
    assert peer.feed(line) == [Incompatible(1)]
    assert peer.link.heard is Heard.FRAMES


def test_crossed_hellos_are_answered_by_an_ack_and_then_by_a_hello_if_that_fails():
    peer = Peer()
    peer.listen(0.2)
    peer.feed(hello(AWAY))
    assert [frame.kind for frame in peer.listen(0.1)] == [Kind.ACK]
    assert hellos(peer.listen(0.2)) == [(Kind.HELLO, Hello(HOME, AWAY))]


def test_an_end_that_has_not_yet_spoken_answers_with_a_whole_hello():
    peer = Peer()
    peer.feed(hello(AWAY))
    assert [frame.kind for frame in peer.listen()] == [Kind.HELLO]


def test_in_noise_some_hellos_stay_readable_to_a_teled_of_any_version():
    peer = Peer()
    peer.link = Link(b"+++ ~ ++", 2400, 0)
    peer.feed(b"noise~")
    runs = [FULL.unstuff(run) for run in peer.listen_raw(30).split(b"~") if run]
    plain = [zlib.crc32(run[:-4]) == int.from_bytes(run[-4:], "little") for run in runs]
    assert plain[:9] == [True, True, False, False, True, False, False, False, True]
    assert runs[0].startswith(b"\xc0\0tl\2")


@pytest.mark.parametrize("seed", range(10))
def test_a_greeting_gets_through_one_wrong_bit_in_a_hundred(seed):
    call = Call(seed, ber=1e-2)
    for end in (call.a, call.b):
        end.link.send(bytes(85))
    call.until(lambda: call.a.messages and call.b.messages, limit=12)


def test_a_nonce_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match="8 bytes, not 5"):
        Link(b"short", 2400, 0.0)


@pytest.mark.parametrize("seed", range(10))
def test_junk_after_connect_only_delays_the_greeting(seed):
    call = Call(seed, ber=1e-3)
    for end in (call.a, call.b):
        end.wire.write(call.rng.randbytes(call.rng.randrange(400)), 0.0)
    call.connect()
    assert [len(end.events(Established)) for end in (call.a, call.b)] == [1, 1]


@pytest.mark.parametrize("seed", range(40))
def test_ends_that_restart_at_any_moment_settle_on_one_call(seed):
    rng = random.Random(seed)
    call = Call(seed, rng.choice([300, 9600]), delay=rng.choice([0, 1]), ber=rng.choice([0, 1e-3]))

    def renew(end):
        end.link = call.new_link()
        end.link.send(b"greeting")

    for end in (call.a, call.b):
        renew(end)
        end.react = lambda event, end=end: isinstance(event, Ending) and renew(end)
    for _ in range(6):
        call.wait(rng.expovariate(rng.choice([0.3, 3, 30])))
        renew(rng.choice([call.a, call.b]))
    call.wait(25)  # less than the silence that would end a link whose peer is gone
    links = (call.a.link, call.b.link)
    call.a.link.send(b"from a")
    call.b.link.send(b"from b")
    call.wait(45)
    assert (call.a.link, call.b.link) == links
    assert (call.a.messages[-1], call.b.messages[-1]) == (b"from b", b"from a")
