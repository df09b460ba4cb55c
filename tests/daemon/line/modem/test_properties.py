"""What holds for any bytes from the modem, in any order with any requests."""

import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.api.errors import ERRORS, ApiError
from teled.daemon.line.io import PortOpened, Received, Signals
from teled.daemon.line.modem import (
    CarrierLost,
    Connected,
    Data,
    Driver,
    Failed,
    ModemSettings,
    Rang,
    Ready,
    ResultWords,
)
from teled.daemon.line.modem.carrier import CarrierWatch
from teled.daemon.line.modem.replies import MAX_LINE_BYTES, ReplyReader
from teled.emulator.models import MODEL_NAMES
from tests.daemon.line.modem.rigs import Office, Scripted, verbose

WORDS = ["OK", "ERROR", "RING", "CONNECT 1200", "NO CARRIER", "BUSY", "VOICE", "NMBR=1", "RINGING"]
FRAGMENTS = [
    *map(verbose, WORDS),
    *(b"\r", b"\n", b"\r\n", b"0", b"0\r", b"1\r", b"NO CARR", b"IER", b"\xff\x00", b"x" * 300),
]
pieces = st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=4), max_size=12)


def read_all(reads):
    reader, replies = ReplyReader(ResultWords()), []
    for data in reads:
        reader.feed(data, 0)
        replies += iter(reader.next_reply, None)
    replies += filter(None, [reader.expire()])
    assert reader.deadline is None
    return replies


def bytewise(data):
    return [bytes([byte]) for byte in data]


@given(pieces)
def test_lines_do_not_depend_on_where_reads_are_cut(reads):
    whole = b"".join(reads)
    replies = read_all([whole])
    assert read_all(reads) == read_all(bytewise(whole)) == replies
    assert all(r.text.isprintable() and 0 < len(r.text) <= MAX_LINE_BYTES for r in replies)


@given(pieces)
def test_the_carrier_watch_passes_all_that_comes_before_the_mark(reads):
    mark = verbose("NO CARRIER")
    whole = b"".join(reads) + mark
    for cut in ([whole], [*reads, mark], bytewise(whole)):
        watch, passed = CarrierWatch(ResultWords(), 0, bare=False, line_feed_due=False), b""
        for data in cut:
            theirs, after = watch.feed(data, 0, dcd_high=False)
            passed += theirs
            if after is not None:
                break
        assert after is not None
        before = whole[: whole.index(mark)]
        assert passed in (before, before + b"\r", before + b"\r\n")


def random_step(rng):
    return rng.choice(
        [
            ("feed", Received(rng.choice(FRAGMENTS))),
            ("feed", Received(b"".join(rng.choices(FRAGMENTS, k=3)))),
            ("feed", Signals(rng.random() < 0.5)),
            ("wait", rng.choice([0.01, 0.1, 1, 10])),
            ("wait", rng.choice([0.3, 3, 100])),
            rng.choice([("dial", "1"), ("answer",), ("hang_up",), ("send", b"x")]),
            rng.choice([("command", "ATZ"), ("command", "ATD1"), ("feed", PortOpened())]),
        ]
    )


def perform(end, step):
    with suppress(ApiError):
        getattr(end, step[0])(*step[1:])


@pytest.mark.parametrize("hayes", [True, False])
def test_any_history_keeps_events_in_order_and_can_be_hung_up(hayes):
    for seed in range(150):
        rng = random.Random(seed)
        end, online = Scripted(hayes=hayes), False
        for _ in range(50):
            step = random_step(rng)
            online &= step not in (("hang_up",), ("feed", PortOpened()))
            perform(end, step)
            for event in end.events:
                if not isinstance(event, Connected):
                    assert online == isinstance(event, Data | CarrierLost), seed
                assert not isinstance(event, Failed) or event.name in ERRORS, seed
                online = isinstance(event, Connected | Data)
            end.events.clear()
        end.hang_up()
        end.expect(Ready)
        end.wait(60)
        end.hang_up()
        end.wait(60)
        assert end.driver.idle_state(), seed


def test_a_driver_made_from_its_idle_state_behaves_the_same():
    compared = 0
    for seed in range(100):
        rng = random.Random(seed)
        steps = [random_step(rng) for _ in range(60)]
        kept, remade = (Scripted({b"ATE0\r": verbose("ERROR")}, init=("ATE0",)) for _ in "ab")
        for step in steps:
            if idle := remade.driver.idle_state():
                remade.driver = Driver(ModemSettings(init=("ATE0",)), 2400, "none", idle)
                compared += 1
            perform(kept, step)
            perform(remade, step)
            assert remade.driver.deadline == kept.driver.deadline, seed
        assert (remade.events, remade.port) == (kept.events, kept.port), seed
    assert compared > 100


@pytest.mark.parametrize(
    "modem",
    [{"personality": name} for name in ("no-dtr,abort-no-carrier", "double-ok,junk")]
    + [{"model": name} for name in MODEL_NAMES],
    ids=str,
)
def test_two_drivers_can_always_call_after_any_races(modem):
    for seed in range(8):
        rng = random.Random(seed)
        office = Office(fast=seed % 2, lines=seed % 3, **modem)
        a, b = office.ready()
        for _ in range(30):
            end, other = rng.choice([(a, "5550002"), (b, "5550001")])
            steps = [("dial", other), ("answer",), ("hang_up",), ("command", "ATZ")]
            perform(end, rng.choice([*steps, ("send", b"data\r+++")]))
            end.wait(rng.choice([0, 0.03, 0.12, 0.5, 4, 12]))
        for end in (a, b):
            end.hang_up()
        a.wait(30)
        assert all(end.driver.idle_state() and not end.modem.dcd for end in (a, b)), seed
        a.events.clear()
        b.events.clear()
        a.dial("5550002")
        b.expect(Rang)
        b.answer()
        assert a.expect(Connected | Failed) == Connected(2400), seed
