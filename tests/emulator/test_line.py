"""Pacing and faults, on a call and on a cable."""

import doctest
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.emulator import cable, exchange
from teled.emulator.cable import Cable, misread
from teled.emulator.faults import Faults, Noise
from tests.emulator.virtual import CONNECT, NO_CARRIER, Pair, ask


@pytest.mark.parametrize("module", [cable, exchange])
def test_docstring_example(module):
    failed, attempted = doctest.testmod(module)
    assert failed == 0 < attempted


@given(
    st.sampled_from([300, 2400, 115200]),
    st.sampled_from([0, 0.01, 0.25]),
    st.sampled_from([0, 0.3]),
    st.lists(st.tuples(st.integers(1, 60), st.floats(0, 1)), min_size=1, max_size=6),
)
def test_no_byte_is_early_or_over_a_tick_late_and_the_last_is_on_time(baud, tick, delay, writes):
    line = Cable(baud=baud, tick=tick, faults=Faults(delay=delay), now=12_345.678)
    left, right = line.ends
    due, arrived, free_at = [], [], 0

    def run_until(end):
        while line.deadline is not None and line.deadline <= end:
            line.advance(line.deadline)
            arrived.extend([line.now] * len(right.read()))

    for count, pause in writes:
        left.write(bytes(count))
        for _ in range(count):
            free_at = max(free_at, line.now) + 10 / baud
            due.append(free_at + delay)
        end = line.now + pause
        run_until(end)
        line.advance(end)
    run_until(math.inf)
    assert all(-1e-5 < got - true <= tick + 1e-5 for got, true in zip(arrived, due, strict=True))
    assert arrived[-1] == pytest.approx(due[-1], abs=1e-5)


def test_a_busy_line_wakes_once_a_tick():
    pair, wakes = Pair(baud=115200).connect(), []
    pair.a.write(bytes(2304))
    assert pair.until(lambda: wakes.append(1) or pair.a.room == 4096) == pytest.approx(0.2)
    assert len(wakes) <= 22


def test_unpaced_bytes_cross_at_once():
    pair = Pair(paced=False).connect()
    pair.a.write(b"now")
    assert (pair.b.read(), pair.exchange.deadline) == (b"now", None)


def test_fast_connects_in_milliseconds():
    pair = Pair(fast=True)
    pair.dial()
    assert pair.exchange.now < 0.02


@pytest.mark.parametrize(
    ("faults", "measure", "expected"),
    [
        (Faults(ber=1e-3), lambda data: int.from_bytes(data).bit_count(), 1600),
        (Faults(drop=0.01), lambda data: 200_000 - len(data), 2000),
        (Faults(insert=0.01), lambda data: len(data) - 200_000, 2000),
        (Faults(burst=0.005, burst_length=4), lambda data: len(data) - data.count(0), 3950),
    ],
)
def test_faults_come_at_their_rates(faults, measure, expected):
    assert measure(Noise(faults, "").damage(bytes(200_000))) == pytest.approx(expected, rel=0.1)


def test_the_extreme_rates():
    assert Noise(Faults(ber=1), "").damage(b"\x0f\x00") == b"\xf0\xff"
    assert Noise(Faults(drop=1), "").damage(b"abc") == b""
    assert Noise(Faults(ber=5e-324), "").damage(b"abc") == b"abc"


@given(st.lists(st.binary(max_size=40)), st.text(max_size=3))
def test_damage_does_not_depend_on_how_the_stream_is_cut(pieces, seed):
    faults = Faults(ber=0.01, burst=0.05, drop=0.1, insert=0.1)
    whole = Noise(faults, seed).damage(b"".join(pieces))
    assert b"".join(map(Noise(faults, seed).damage, pieces)) == whole


def test_the_seed_picks_the_damage():
    def received(seed):
        return Pair(faults=Faults(ber=0.01), seed=seed).connect().carry(bytes(500))

    assert received(1) == received(1) != received(2)


def test_a_fault_on_both_lines_counts_once():
    pair = Pair(baud=115200, paced=False, faults=Faults(ber=0.01)).connect()
    assert int.from_bytes(pair.carry(bytes(20_000))).bit_count() == pytest.approx(1600, rel=0.1)


def test_a_change_to_one_line_covers_both_directions_and_later_calls(call):
    call.b.set_faults(ber=1)
    call.a.write(b"\0"), call.b.write(b"\0")
    call.wait(1)
    assert call.a.read() == call.b.read() == b"\xff"
    call.a.drop_carrier()
    call.wait(2)
    assert call.connect().carry(b"\0") == b"\xff"
    call.a.set_faults(ber=0)
    assert call.carry(b"\0") == b"\0"


def test_a_call_has_the_worse_of_its_lines():
    one, other = Faults(burst=0.1, burst_length=2, lose_after=9), Faults(ber=0.1, lose_after=99)
    assert one.with_worse_of(other) == one.changed(ber=0.1)


@pytest.mark.parametrize(
    "changes",
    [{"ber": 2}, {"ber": -1}, {"ber": math.nan}, {"ber": "1"}, {"junk": 0.5}, {"bre": 0}],
)
def test_a_bad_fault_is_named(pair, changes):
    with pytest.raises(ValueError, match=next(iter(changes))):
        pair.a.set_faults(**changes)


def test_junk_follows_connect_and_leads_no_carrier():
    pair = Pair(faults=Faults(junk=5))
    pair.dial()
    assert len(pair.a.read().partition(CONNECT)[2]) == 5
    pair.a.drop_carrier()
    assert pair.next_words(pair.a)[0][5:] == NO_CARRIER


def test_a_gap_shorter_than_s10_loses_only_what_falls_in_it(call):
    call.a.write(bytes(480))
    call.wait(0.25)
    call.a.interrupt_carrier(1.25)
    assert (call.carry(b""), call.a.dcd, call.b.dcd) == (bytes(180), True, True)


def test_a_gap_longer_than_s10_ends_the_call_at_each_end_in_its_own_time(pair):
    ask(pair.b, "ATS10=50")
    pair.connect().a.interrupt_carrier(1.5)
    assert pair.next_words(pair.a) == (NO_CARRIER, pytest.approx(1.4))
    assert pair.next_words(pair.b) == (NO_CARRIER, pytest.approx(3.6))


@pytest.mark.parametrize("cut", [lambda m: m.drop_carrier(), lambda m: m.interrupt_carrier(9)])
def test_all_that_was_received_is_delivered_before_no_carrier(call, cut):
    for _ in range(2):
        call.a.write(bytes(3000))
        call.wait(15)
    cut(call.a)
    call.wait(15)
    assert call.b.read() + call.carry(b"") == bytes(6000) + NO_CARRIER


def test_random_gaps_and_loss():
    gappy = Pair(faults=Faults(gap_every=2, gap_length=0.5)).connect()
    gappy.a.write(bytes(4000))
    gappy.wait(20)
    assert (2000 < len(gappy.b.read()) < 3900, gappy.b.dcd) == (True, True)
    lives = []
    for seed in range(100):
        pair = Pair(faults=Faults(lose_after=30), seed=seed)
        pair.dial()
        lives.append(pair.until(lambda: not pair.a.dcd))  # noqa: B023
    assert sum(lives) / 100 == pytest.approx(31.4, rel=0.25)


def test_an_unplugged_modem_is_deaf_and_dumb_and_forgets(call):
    call.b.unplug()
    assert call.next_words(call.a)[0] == NO_CARRIER
    ask(call.a, "ATD5550002")
    assert (call.next_words(call.a)[0], ask(call.b, "AT")) == (NO_CARRIER, b"")
    call.b.plug()
    assert b"000" in ask(call.b, "ATS0?")


def test_a_cable_crosses_dtr_to_dcd_and_can_be_unplugged():
    left, right = Cable(paced=False).ends
    left.set_dtr(False)
    assert (left.dcd, right.dcd) == (True, False)
    right.unplug()
    left.write(b"lost")
    assert not left.dcd
    right.plug()
    left.write(b"kept")
    assert right.read() == b"kept"


def test_ends_at_different_speeds_hear_garbage():
    left, right = Cable(baud=1200, paced=False).ends
    right.set_baud(2400)
    left.write(b"\r")
    assert right.read() == b"\xe6\x80"  # each bit is heard twice


@given(st.binary())
def test_a_uart_bears_a_small_difference_in_speed(data):
    assert misread(data, 1.0) == misread(data, 0.98) == data
