from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.wire import messages as m
from tests.fuzz import peer

GAME = b"g" * 8


def test_a_message_of_every_kind_comes_back_as_it_went():
    random = Random(0)
    sent = [m.BareMove(b"\x7f\xff"), *(peer.random_message(random) for _ in range(1000))]
    assert {type(each) for each in sent} == set(m.Message.__args__)
    for message in sent:
        assert repr(m.decode(m.encode(message))) == repr(message)  # repr tells True from 1


@given(st.integers(0x7E, 0x96), st.binary(max_size=40))
def test_any_bytes_are_a_message_or_a_bad_one(tag, body):
    try:
        message = m.decode(bytes([tag]) + body)
    except m.BadMessage:
        return
    assert m.decode(m.encode(message)) == message


@pytest.mark.parametrize(
    "message", [m.Holds(GAME, 1, b"1234", 2), m.Want(GAME), m.Notice(b"{}"), m.Goodbye(0)]
)
def test_a_cut_or_padded_message_is_bad(message):
    data = m.encode(message)
    for wrong in [*(data[:length] for length in range(len(data))), data + b"\0"]:
        with pytest.raises(m.BadMessage):
            m.decode(wrong)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\xf0", "unknown tag 0xf0"),
        (b"\x81\x01\x05abc", "malformed Rules"),  # a name runs off the end
        (b"\x85\x01\x01\0\x01\x01o\x07\0\0\0\0", "malformed Start"),  # an option of no known type
        (m.encode(m.Notice(bytes(m.MAX_JSON + 1))), "malformed Notice"),
        (m.encode(m.Fact(b"", "move", 0, 2**64, 0, b"")), "malformed Fact"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_says_why(data, cause):
    with pytest.raises(m.BadMessage, match=cause):
        m.decode(data)


def test_later_versions_may_add_reasons():
    assert m.Parting(200) is m.Parting.HANGUP


def test_a_bare_move_costs_nothing_but_its_own_bytes():
    assert m.encode(m.BareMove(b"\x09\x09")) == b"\x09\x09"
