"""Two links over a faulty line: everything arrives exactly once and in order."""

import random
import re

import pytest

from teled.wire.events import Delivered, Ending
from tests.wire.line import Call

HOSTILE = b"+++ATH\r\nNO CARRIER\r\nA/\x11\x13\xff~}"
FORBIDDEN = rb"[\r\x11\x13\x91\x93\xff]|[Aa\xc1\xe1][Tt/\xd4\xf4\xaf]|\+\+"


def random_call(seed):
    rng = random.Random(seed)
    baud = rng.choice([300, 1200, 2400, 9600, 115200])
    return Call(
        seed,
        baud,
        stated=rng.choice([baud, baud, 300, 2400, 115200]),
        delay=rng.choice([0, 0, 0.05, 1]),
        ber=rng.choice([0, 1e-4, 1e-3, 2e-3]),
        drop=rng.choice([0, 0, 2e-3]),
        insert=rng.choice([0, 0, 2e-3]),
        burst=rng.choice([0, 0, 1e-3]),
    )


def converse(call, steps):
    """Have both ends send at random, and return what each sent."""
    rng = call.rng
    sent = {end: ([], bytearray()) for end in (call.a, call.b)}
    for _ in range(steps):
        end = rng.choice([call.a, call.b])
        messages, stream = sent[end]
        data = rng.choice(
            [HOSTILE, rng.randbytes(rng.choice([1, 1, 4, 4, 32, 33, 64, 300, 2, 900]))]
        )
        if rng.random() < 0.4:
            messages.append(data)
            assert end.link.send(data) == len(messages)
        else:
            stream += data
            end.link.write(data)
        call.wait(rng.expovariate(rng.choice([1, 10, 1000])))
    call.drain(limit=3000)
    return sent


def check_call(seed, steps=60):
    call = random_call(seed)
    sent = converse(call, steps)
    for end, other in ((call.a, call.b), (call.b, call.a)):
        assert (other.messages, other.stream) == sent[end]
        counts = [event.count for event in end.events(Delivered)]
        assert counts == sorted(set(counts))
        assert counts[-1] == len(other.messages)
        assert not end.events(Ending)
        assert not re.search(FORBIDDEN, end.wire.written)


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_faults(seed):
    check_call(seed)


def test_numbers_wrap_around_many_times():
    check_call(100, steps=400)


def test_delivered_never_runs_ahead_of_the_receiver():
    call = Call(1, ber=2e-3)
    ahead = []
    call.a.react = lambda event: (
        isinstance(event, Delivered) and ahead.append(event.count - len(call.b.messages))
    )
    converse(call, 80)
    assert max(ahead) == 0


def test_the_longest_message_crosses_a_noisy_line():
    call = Call(2, 9600, ber=1e-3).connect()
    message = call.rng.randbytes(4096)
    call.a.link.send(message)
    call.drain()
    assert call.b.messages == [message]


def test_long_frames_lost_to_sudden_noise_are_resent_in_short_ones():
    call = Call(3, 9600).connect()
    paste = call.rng.randbytes(7000)
    call.a.link.write(paste)
    call.until(lambda: len(call.b.stream) > 5000)
    call.set(ber=5e-3)  # one frame of 256 bytes in 40,000 would survive
    call.drain(limit=60)
    assert call.b.stream == paste


@pytest.mark.parametrize("busy", [True, False])
def test_a_call_outlives_a_gap_of_fifteen_seconds(busy):
    call = Call(4).connect()
    call.a.link.write(bytes(2000 * busy))
    call.wait(8)
    call.set(cut=True)
    call.wait(15)
    call.set(cut=False)
    call.wait(60)
    assert call.b.stream == bytes(2000 * busy)
    assert call.a.events(Ending) == call.b.events(Ending) == []


def test_on_a_clean_line_each_end_counts_the_frames_that_the_other_sent():
    call = Call()
    call.connect()
    call.a.link.write(b"x" * 3000)
    call.drain()
    call.wait(1)
    one, other = call.a.link.stats, call.b.link.stats
    assert (one.frames_sent, other.frames_sent) == (other.frames_received, one.frames_received)
