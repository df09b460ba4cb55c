"""Frames on the line in each form, and what the decoder makes of them after damage."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.wire.link import frames, framing, protection, reed_solomon, repair
from teled.wire.link.frames import Frame, Kind
from teled.wire.link.framing import MAX_RUN, Context, Damaged, Decoded, Decoder
from teled.wire.link.reed_solomon import NO_FAULTS, STRENGTHS, Faults

SEED = 77
TEXT = Frame(Kind.STREAM, 3, 5, b"0123456789" * 50)
MOVE = Frame(Kind.MESSAGE, 3, 5, b"mv tag")


def context(**changes):
    return Context(**{"seed": SEED, "seq": 3, "ack": 1} | changes)


def decode(line, **changes):
    return list(Decoder(context(**changes)).feed(line))


def frames_in(line, **changes):
    return [item.frame for item in decode(line, **changes) if isinstance(item, Decoded)]


def protected(frame=TEXT, strength=8):
    return framing.protected(frame, context(), strength, NO_FAULTS)


def changed(line, at, byte):
    return line[:at] + bytes([byte]) + line[at + 1 :]


def repair_of(line):
    return framing.plain(Frame(Kind.REPAIR, 0, 6, repair.build(line[:-1], 24)), context())


@given(
    st.binary(max_size=1024),
    st.sampled_from(STRENGTHS),
    st.builds(Faults, st.integers(0, 255), st.integers(0, 15), st.integers(0, 15)),
)
def test_a_protected_frame_round_trips(payload, strength, faults):
    frame = Frame(Kind.STREAM, 9, 100, payload)
    (item,) = decode(framing.protected(frame, context(), strength, faults))
    assert (item.frame, item.strength, item.reported, item.mended) == (frame, strength, faults, 0)


@given(st.lists(st.tuples(st.binary(max_size=9), st.integers(0, 4))), st.integers(1, 9))
def test_the_result_is_the_same_however_reads_are_cut(pieces, size):
    def form(payload, how):
        frame = Frame(Kind.STREAM, 3, 5, payload)
        short = framing.short(frame, context(), omit_flag=True)
        return (payload, framing.plain(frame, context()), short, short, protected(frame))[how]

    line = b"".join(form(*piece) for piece in pieces)
    decoder = Decoder(context())
    found = [item for at in range(0, len(line), size) for item in decoder.feed(line[at:][:size])]
    assert found == decode(line)


@pytest.mark.parametrize(
    ("frame", "size"),
    [
        (Frame(Kind.ACK, 0, 5), 5),
        (Frame(Kind.STREAM, 3, 5, b"1k tag"), 11),
        (MOVE, 11),
        (Frame(Kind.MESSAGE, 3, 5, b"a longer one"), 18),
        (Frame(Kind.STREAM, 3, 5, b"many keys"), 15),
    ],
)
def test_short_frames_follow_each_other_with_as_few_flags_as_they_need(frame, size):
    line = framing.short(frame, context(), omit_flag=True)
    assert len(framing.LIGHT.unstuff(line)) == size
    assert frames_in(line * 2) == [frame, frame]
    assert frames_in(b"\x11".join(bytes([byte]) for byte in line)) == [frame]


@pytest.mark.parametrize("wrong", [{"seq": 2}, {"seq": 4}, {"ack": 6}, {"ack": 125}])
def test_a_short_frame_whose_numbers_are_guessed_wrongly_is_damage(wrong):
    assert frames_in(framing.short(MOVE, context(), omit_flag=False), **wrong) == []


def test_an_endless_run_is_cut_short():
    decoder = Decoder(context())
    for _ in range(100):
        assert list(decoder.feed(b"x" * 100)) == []
    assert list(decoder.feed(b"~")) == [Damaged(b"x" * MAX_RUN)]


def test_any_one_wrong_bit_in_the_body_the_strength_or_a_flag_is_mended():
    line = b"~" + protected(MOVE, 4)
    _, parity = protection._split(line[1:-1], 4)
    assert line[-6:-2] == parity  # it has no escapes
    for at in (*range(len(line) - 6), len(line) - 2, len(line) - 1):
        for bit in range(8):
            after = protected(TEXT)
            assert frames_in(changed(line, at, line[at] ^ 1 << bit) + after) == [MOVE, TEXT]


DAMAGE = {
    "errors": (lambda line: changed(changed(line, 20, 0), 400, 0), 2, Faults(errors=2)),
    "an escape": (lambda line: changed(line, 20, 0x7D), 1, Faults(errors=1)),
    "an XON": (lambda line: changed(line, 20, 0x11), 1, Faults(errors=1)),
    "a flag": (lambda line: changed(line, 20, 0x7E), 1, Faults(errors=1)),
    "a burst": (lambda line: line[:99] + bytes(12) + line[111:], 12, Faults(bursts=1)),
    "a drop": (lambda line: line[:99] + line[100:], 1, Faults(slips=1)),
    "an insertion": (lambda line: line[:99] + b"x" + line[99:], 1, Faults(slips=1)),
}


@pytest.mark.parametrize(("damage", "count", "faults"), DAMAGE.values(), ids=DAMAGE)
def test_a_frames_own_parity_mends(damage, count, faults):
    item = decode(damage(protected()))[-1]
    assert (item.frame, item.mended, item.faults) == (TEXT, count, faults)


@pytest.mark.parametrize(("damage", "count", "faults"), DAMAGE.values(), ids=DAMAGE)
def test_a_repair_mends(damage, count, faults):
    line = framing.plain(TEXT, context())
    item = decode(damage(line) + framing.plain(MOVE, context()) + repair_of(line))[-1]
    assert (item.frame, item.mended, item.faults, item.late) == (TEXT, count, faults, True)


def test_a_repair_mends_two_frames_that_a_burst_has_joined():
    one, other = (
        protected(strength=2),
        framing.plain(Frame(Kind.STREAM, 19, 5, bytes(300)), context()),
    )
    joined = one[:-9] + b"x" * 16 + other[7:]
    found = frames_in(joined + repair_of(one) + repair_of(other))
    assert [frame.seq for frame in found if frame.kind is Kind.STREAM] == [3, 19]


@pytest.mark.parametrize("payload", [b"", b"\0\x09\0\0\0", b"\0\x09\0\0\x07" + bytes(7), bytes(40)])
def test_a_malformed_repair_mends_nothing(payload):
    frame = Frame(Kind.REPAIR, payload=payload)
    assert frames_in(b"123456789~" + framing.plain(frame, context())) == [frame]


def test_repairs_cannot_make_a_reader_work_on_the_same_damage_for_ever(monkeypatch):
    tries = []
    line = framing.plain(TEXT, context())
    monkeypatch.setattr(reed_solomon, "mend", lambda *given: tries.append(given))
    decode(bytes(len(line) - 1) + b"~" + repair_of(line) * 50)
    assert len(tries) == repair.TRIES


def test_what_parity_mends_wrongly_must_still_pass_both_checks():
    """Each of these is a perfect codeword, as a wrong correction is."""
    good = frames.encode(MOVE, SEED)
    wrong = good.replace(b"mv", b"MV")
    assert frames_in(changed(protection.protect(wrong, 4, NO_FAULTS), 0, 0) + b"~") == []
    body = framing.LIGHT.stuff(good) + b"\0\0no"
    assert frames_in(changed(body, 0, 0) + reed_solomon.parity(body, 4) + b"\x9f~") == []


def test_damage_beyond_the_parity_never_gives_another_frame():
    rng, line, found = random.Random(1), protected(MOVE, 2), set()
    for _ in range(2000):
        damaged = bytearray(line)
        for at in rng.sample(range(len(line) - 2), rng.randint(1, 4)):
            damaged[at] = rng.randrange(256)
        found.update(frames_in(bytes(damaged)))
    assert found == {MOVE}


def test_old_damage_saves_up_no_work_for_later_repairs(monkeypatch):
    tries = []
    monkeypatch.setattr(reed_solomon, "mend", lambda *arguments: tries.append(arguments))
    line = framing.plain(TEXT, context())
    decode((bytes(len(line) - 1) + b"~") * 30 + repair_of(line) * 50)
    assert 0 < len(tries) <= repair.TRIES * repair.KEPT_RUNS
