import hashlib
import re
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.games import catalog
from teled.wire import digests
from teled.wire import messages as m
from teled.wire.greeting import Greeting

ids = st.binary(min_size=8, max_size=8)
maybe_id = st.just(b"") | ids
words = st.integers(0, 2**32 - 1)
short = st.text(max_size=16)
values = st.booleans() | st.integers(-(2**63), 2**63 - 1) | short

any_message = st.one_of(
    st.builds(
        Greeting,
        short,
        st.none() | st.binary(min_size=32, max_size=32),
        st.lists(st.tuples(short, st.integers(1, 255)), max_size=4).map(tuple),
        st.integers(0, 255),
    ),
    st.builds(m.Proof, st.binary(max_size=16), st.binary(max_size=16)),
    st.builds(m.Standing, maybe_id, words, words, maybe_id),
    st.just(m.Settled()),
    st.builds(
        m.Start,
        short,
        st.booleans(),
        words,
        st.lists(st.tuples(short, values), max_size=4).map(tuple),
        st.text(),
    ),
    st.builds(m.Refuse, ids, st.integers(0, 255), st.text()),
    st.builds(m.Move, st.integers(0, m.Move.CHECK_MASK), st.binary(max_size=64)),
    *(st.builds(kind, ids) for kind in (m.Agree, m.Resign, m.Accept, m.Abandon, m.Reset)),
    st.builds(m.Dispute, ids, st.text()),
    st.builds(m.Goodbye, st.integers(0, 255)),
)


@given(any_message)
def test_a_message_comes_back_as_it_went(message):
    assert repr(m.decode(m.encode(message))) == repr(message)  # repr tells True from 1


@given(st.integers(0x7E, 0x8E), st.binary(max_size=40))
def test_any_bytes_are_a_message_or_a_bad_one(tag, body):
    try:
        message = m.decode(bytes([tag]) + body)
    except m.BadMessage:
        return
    assert m.decode(m.encode(message)) == message


@pytest.mark.parametrize(
    "message",
    [m.Proof(b"k" * 16, b""), m.Standing(b"g" * 8, 1, 2, b""), m.Resign(b"g" * 8), m.Goodbye(0)],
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
        (b"\x80\x02\x05abc", "malformed"),  # a greeting's field runs off the end
        (b"\x80\x03\x02ab", "malformed"),  # a short key
        (b"\x84\x01g\x01\0\0\0\0\x01\x01o\x07", "malformed"),  # an option of no known type
    ],
)
def test_a_bad_message_says_why(data, cause):
    with pytest.raises(m.BadMessage, match=cause):
        m.decode(data)


def test_a_greeting_skips_the_fields_of_later_versions():
    greeting = Greeting("Home", bytes(32), (("tiny", 1),), 1)
    assert m.decode(m.encode(greeting) + b"\x63\x03new") == greeting


def test_later_versions_may_add_reasons():
    assert m.Parting(200) is m.Parting.HANGUP
    assert m.Objection(200) is m.Objection.WRONG_STATE


def test_a_move_costs_two_bytes_more_than_its_own():
    assert m.encode(m.Move(0xFFFF1234, b"\x09\x09")) == b"\x12\x34\x09\x09"


def test_the_specifications_examples_are_what_the_code_sends():
    page = (Path(__file__).parents[2] / "docs" / "wire.md").read_text()
    rows = re.findall(r"^\| (\w+) \| `(.*)` \|$", page.partition("Example messages")[2], re.M)
    pente = catalog.load("pente")
    board, move = pente.board(), pente.parse("K10")
    nonces = bytes(range(0x01, 0x09)) + bytes(range(0x11, 0x19))
    game = hashlib.sha256(b"teled game" + nonces + bytes(4)).digest()[:8]
    assert digests.game_id(nonces[:8], nonces[8:], 0) == game.hex()
    opening = zlib.crc32(game + bytes(4) + board.digest())
    board.push(move)
    sent = [
        Greeting("Home", None, (("pente", 1),)),
        m.Proof(b"", b""),
        m.Standing(b"", 0, 0, b""),
        m.Settled(),
        m.Start("pente", True, opening, (), ""),
        m.Move(digests.position_check(game.hex(), 1, board.digest()), pente.encode(move)),
        m.Resign(game),
        m.Goodbye(m.Parting.HANGUP),
    ]
    assert rows == [(type(each).__name__, m.encode(each).hex(" ").upper()) for each in sent]
