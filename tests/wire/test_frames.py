import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.wire.link import frames
from teled.wire.link.frames import Frame, Hello, Kind, decode, encode

numbers = st.integers(0, 127)
seeds = st.integers(0, 2**32 - 1)
nonces = st.binary(min_size=8, max_size=8)


@given(st.sampled_from(Kind), numbers, numbers, st.binary(max_size=256), seeds)
def test_a_frame_round_trips(kind, seq, ack, payload, seed):
    frame = Frame(kind, seq if kind.sequenced else 0, ack, payload)
    assert decode(encode(frame, seed), seed) == frame


def test_every_flipped_bit_and_every_cut_is_noticed():
    data = encode(Frame(Kind.MESSAGE, 5, 9, b"move"), 77)
    for bit in range(len(data) * 8):
        assert decode((int.from_bytes(data) ^ 1 << bit).to_bytes(len(data)), 77) is None
    for size in range(len(data)):
        assert decode(data[:size], 77) is None


def test_a_frame_of_another_call_or_direction_is_shut_out():
    one, two, three = b"1" * 8, b"2" * 8, b"3" * 8
    data = encode(Frame(Kind.STREAM, payload=b"hi"), frames.crc_seed(one, two))
    assert decode(data, frames.crc_seed(two, one)) is None
    assert decode(data, frames.crc_seed(one, three)) is None
    assert decode(data, None) is None


def test_a_payload_over_the_limit_is_damage():
    assert decode(encode(Frame(Kind.STREAM, payload=bytes(1024)), 1), 1)
    assert decode(encode(Frame(Kind.STREAM, payload=bytes(1025)), 1), 1) is None


@given(nonces, st.none() | nonces, st.binary(max_size=9))
def test_a_hello_round_trips_whatever_a_later_release_appends(nonce, heard, extra):
    hello = Hello(nonce, heard)
    assert frames.decode_hello(frames.encode_hello(hello) + extra) == hello


def test_a_hello_that_is_cut_off_or_lacks_the_magic_is_none():
    whole = frames.encode_hello(Hello(b"1" * 8, b"2" * 8))
    assert [frames.decode_hello(whole[:size]) for size in range(len(whole))] == [None] * len(whole)
    assert frames.decode_hello(b"xx" + whole[2:]) is None


@given(st.sets(st.integers(1, 63)), st.binary(max_size=3))
def test_the_map_of_held_segments_round_trips(offsets, extra):
    payload = frames.encode_held(offsets)
    assert frames.decode_held(payload) == sorted(offsets)
    assert frames.decode_held(payload.ljust(8, b"\0") + extra) == sorted(offsets)


@pytest.mark.parametrize(
    ("kind", "size", "expected"),
    [
        (Kind.MESSAGE, 32, [(Kind.MESSAGE, 32)]),
        (Kind.MESSAGE, 65, [(Kind.FRAGMENT, 32), (Kind.FRAGMENT, 32), (Kind.MESSAGE, 1)]),
        (Kind.FRAGMENT, 33, [(Kind.FRAGMENT, 32), (Kind.FRAGMENT, 1)]),
        (Kind.STREAM, 64, [(Kind.STREAM, 32), (Kind.STREAM, 32)]),
    ],
)
def test_a_payload_is_cut_into_segments(kind, size, expected):
    assert [(each.kind, len(each.data)) for each in frames.segments(kind, bytes(size))] == expected
