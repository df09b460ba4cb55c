"""What the link makes of a line, on virtual time, where the figures are exact."""

import base64
import statistics

import pytest

from teled.wire.events import Ending, Message, Stream
from teled.wire.link import Link
from teled.wire.link.stuffing import LIGHT
from tests.wire.line import Call
from tests.wire.sealed import GREETING, SealedCall


def paste(call, size):
    call.a.link.write(base64.b64encode(call.rng.randbytes(size * 3 // 4)))


def share_of_line(call, size=8000):
    paste(call, size)
    return size * call.a.wire.byte_time / call.until(lambda: len(call.b.stream) == size)


def move_delay(call, mover, other):
    count = len(other.messages)
    mover.link.send(call.rng.randbytes(2))
    return call.until(lambda: len(other.messages) > count)


def typing_delays(call, keys=300):
    """Both ends type five keys a second, and these are the delays of one."""
    typed = []
    for _ in range(keys):
        typed.append(call.now)
        for end, pause in ((call.a, 0.07), (call.b, 0.13)):
            end.link.write(b"k")
            call.wait(pause)
    call.drain()
    shown = [at for at, event in call.b.log if isinstance(event, Stream) for _ in event.data]
    return sorted(after - before for before, after in zip(typed, shown, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_two_that_have_met_are_ready_in_five_and_a_half_seconds_at_300_baud(seed):
    call = SealedCall(seed=seed, baud=300)
    for end in (call.a, call.b):

        def react(event, end=end, greet=end.react):
            greet(event)
            if event == Message(GREETING):
                end.link.send(b"!")

        end.react = react
    call.until(lambda: call.a.messages == call.b.messages == [GREETING, b"!"], limit=5.5)


def test_a_move_takes_eleven_bytes_and_their_escapes_at_300_baud():
    call = SealedCall(baud=300).connect()
    for _ in range(20):
        call.a.wire.written.clear()
        move_delay(call, call.a, call.b)
        assert len(LIGHT.unstuff(bytes(call.a.wire.written).removesuffix(b"~"))) == 11
        call.wait(6)


def test_a_move_during_a_long_paste_at_9600_baud():
    call = SealedCall(baud=9600).connect()
    paste(call, 40_000)
    for _ in range(40):
        call.wait(call.rng.random())
        assert move_delay(call, call.a, call.b) < 0.5
    assert len(call.b.stream) < 40_000


@pytest.mark.parametrize("thought", [0.01, 0.3, 2])
def test_a_move_at_300_baud(thought):
    call = SealedCall(baud=300).connect()
    delays = []
    for ends in [(call.a, call.b), (call.b, call.a)] * 10:
        delays.append(move_delay(call, *ends))
        call.wait(thought)
    assert statistics.median(delays) < (11 + 1.1) / 30
    assert call.a.link.stats.resends == 0


@pytest.mark.parametrize(
    ("baud", "ber", "median", "p99"),
    [(300, 0, 0.75, 1.3), (2400, 0, 0.06, 0.1), (2400, 1e-3, 0.1, 0.6)],
)
def test_typing(baud, ber, median, p99):
    delays = typing_delays(SealedCall(baud=baud, ber=ber).connect())
    assert statistics.median(delays) < median
    assert delays[len(delays) * 99 // 100] < p99


@pytest.mark.parametrize(
    ("faults", "share"),
    [
        ({}, 0.96),
        ({"ber": 1e-4}, 0.90),
        ({"ber": 1e-3}, 0.86),
        ({"ber": 1e-2}, 0.40),
        ({"drop": 5e-4, "insert": 5e-4}, 0.82),
        ({"burst": 2e-4}, 0.80),
    ],
)
def test_a_paste_at_9600_baud(faults, share):
    calls = [SealedCall(seed=seed, baud=9600).connect() for seed in range(5)]
    for call in calls:
        call.set(**faults)
    shares = [share_of_line(call) for call in calls]
    assert statistics.median(shares) > share


@pytest.mark.parametrize(
    ("baud", "stated", "delay", "share", "wait"),
    [
        (300, 300, 0, 0.7, 1.6),
        (2400, 2400, 0, 0.9, 1.1),
        (2400, 2400, 0.5, 0.9, 1.6),
        (300, 115200, 0, 0.7, 1.6),
        (2400, 115200, 0, 0.9, 1.5),
        (2400, 9600, 0.5, 0.9, 2.0),
        (9600, 115200, 0, 0.9, 1.1),
        (9600, 1200, 0, 0.9, 1.1),
    ],
)
def test_the_line_is_kept_full_but_a_move_never_waits_long(baud, stated, delay, share, wait):
    call = Call(0, baud, stated, delay=delay).connect()
    assert share_of_line(call, min(8000, baud * 4)) > share
    paste(call, 40_000)
    for _ in range(10):
        call.wait(call.rng.uniform(0.5, 2))
        assert move_delay(call, call.a, call.b) < wait


def test_typing_does_not_swamp_a_slow_line_whose_bytes_come_in_blocks():
    call = Call(0, 300, stated=2400)
    call.set(read_time=10)  # so the hello does not show the rate
    assert statistics.median(typing_delays(call.connect())) < 4


@pytest.mark.parametrize("stated", [0, 75])
def test_an_absurdly_low_rate_is_taken_as_300_baud(stated):
    call = Call(0, 300)
    call.a.link = Link(bytes(8), stated, call.now)
    assert share_of_line(call.connect(), 400) > 0.7


def test_parity_is_dropped_again_when_the_noise_stops():
    call = Call(0, 9600, ber=1e-3).connect()
    share_of_line(call, 4000)
    assert call.b.link.stats.mended > 5
    call.set(ber=0)
    for _ in range(2):
        call.b.stream.clear()
        share = share_of_line(call, 16_000)
    assert share > 0.98


def test_noise_in_one_direction_is_met_with_parity():
    call = Call(0, 9600).connect()
    call.a.wire.ber = 1e-3
    assert share_of_line(call) > 0.78


def test_pastes_in_both_directions_cause_no_resend():
    call = Call().connect()
    for end in (call.a, call.b):
        end.link.write(b"x" * 6000)
    assert call.until(lambda: len(call.a.stream) == len(call.b.stream) == 6000) < 25 / 0.9
    call.drain()
    assert call.a.link.stats.resends == call.b.link.stats.resends == 0


def test_a_stalled_process_is_not_taken_for_a_slow_line():
    call = Call(0, 9600, ber=1e-3).connect()
    paste(call, 9000)
    for _ in range(10):
        call.b.wire.stalled_until = call.now + 0.25
        call.wait(1)
    assert len(call.b.stream) / 9600 > 0.48


def test_a_path_that_grows_longer_is_learnt_again():
    call = Call().connect()
    call.set(delay=0.5)
    share_of_line(call)
    call.b.stream.clear()
    assert share_of_line(call) > 0.85
    assert call.a.link.stats.rtt == pytest.approx(1.0, abs=0.4)


@pytest.mark.parametrize("stated", [2400, 115200])
def test_moves_wait_for_no_timer_on_an_unpaced_line(stated):
    call = Call(0, 0, stated).connect()
    turns = [(call.a, call.b), (call.b, call.a)] * 200
    assert sum(move_delay(call, *ends) for ends in turns) < 0.005


def test_greeting_an_unpaced_line_takes_milliseconds():
    call = Call(0, 0, 115200)
    for end in (call.a, call.b):
        end.link.send(bytes(85))
    call.drain()
    assert call.now < 0.005


def test_a_quiet_call_wakes_rarely_and_stays_up():
    call = Call().connect()
    call.wait(600)
    assert max(call.a.wakes, call.b.wakes) < 600 / 4
    assert call.a.events(Ending) == call.b.events(Ending) == []
