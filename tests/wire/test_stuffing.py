import re

from hypothesis import given
from hypothesis import strategies as st

from teled.wire.link.stuffing import FLAG, Splitter, stuff, unstuff

FORBIDDEN = b"\x7e\x11\x13\x91\x93\r+\xff"
awkward = st.lists(st.sampled_from(FORBIDDEN + b"\x7d\x5d\x5eAaTt/\xc1\xd4x"), min_size=1).map(
    bytes
)
payloads = awkward | st.binary(min_size=1)


@given(payloads)
def test_stuffing_round_trips(data):
    assert unstuff(stuff(data)) == data


@given(payloads)
def test_no_byte_that_a_modem_acts_on_is_sent(data):
    assert not set(stuff(data)) & set(FORBIDDEN)


def test_no_pair_of_bytes_starts_a_modem_command_in_any_parity():
    pairs = b"".join(bytes([first, second]) for first in range(256) for second in range(256))
    seven_bits = bytes(byte & 0x7F for byte in stuff(pairs))
    assert not re.search(b"AT|A/", seven_bits, re.IGNORECASE)


def test_only_nine_bytes_cost_an_escape_by_themselves():
    costly = {byte for byte in range(256) if len(stuff(bytes([byte]))) > 1}
    assert costly == set(FORBIDDEN + b"\x7d")


@given(st.lists(payloads, max_size=5), st.integers(1, 9))
def test_frames_are_found_however_reads_are_cut(frames, size):
    line = b"".join(stuff(frame) + FLAG for frame in frames)
    splitter = Splitter(1000)
    found = [run for at in range(0, len(line), size) for run in splitter.feed(line[at:][:size])]
    assert found == frames


def test_raw_control_bytes_are_ignored_even_inside_an_escape():
    assert Splitter(10).feed(b"~a\x11b}\x13\x91\x5e\r+\xff\x93~~") == [b"ab~"]


def test_an_endless_run_is_cut_short_but_stays_too_long():
    splitter = Splitter(10)
    for _ in range(100):
        assert splitter.feed(b"}a" * 50) == []
    assert splitter.feed(b"~next~") == [b"A" * 11, b"next"]
