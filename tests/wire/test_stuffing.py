import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.wire.link.stuffing import FULL, LIGHT

FORBIDDEN = b"\x7e\x11\x13\x91\x93\r+\xff"
awkward = st.lists(st.sampled_from(FORBIDDEN + b"\x7d\x5d\x5eAaTt/\xc1\xd4x"), min_size=1).map(
    bytes
)
payloads = awkward | st.binary(min_size=1)


both = pytest.mark.parametrize("stuffing", [FULL, LIGHT], ids=["full", "light"])


@both
@given(payloads)
def test_stuffing_round_trips(stuffing, data):
    assert stuffing.unstuff(stuffing.stuff(data)) == data


@given(payloads)
def test_no_byte_that_a_modem_acts_on_is_sent(data):
    assert not set(FULL.stuff(data)) & set(FORBIDDEN)
    assert set(LIGHT.stuff(data)) & set(FORBIDDEN) <= set(b"+")
    assert b"++" not in LIGHT.stuff(data)


@both
def test_no_pair_of_bytes_starts_a_modem_command_in_any_parity(stuffing):
    pairs = b"".join(bytes([first, second]) for first in range(256) for second in range(256))
    seven_bits = bytes(byte & 0x7F for byte in stuffing.stuff(pairs))
    assert not re.search(b"AT|A/", seven_bits, re.IGNORECASE)


@pytest.mark.parametrize(("stuffing", "free"), [(FULL, b""), (LIGHT, b"+")])
def test_only_a_few_bytes_cost_an_escape_by_themselves(stuffing, free):
    costly = {byte for byte in range(256) if len(stuffing.stuff(bytes([byte]))) > 1}
    assert costly == set(FORBIDDEN + b"\x7d") - set(free)


def test_raw_control_bytes_are_ignored_even_inside_an_escape():
    line = b"a\x11b}\x13\x91\x5e\r+\xff\x93"
    assert (FULL.unstuff(line), LIGHT.unstuff(line)) == (b"ab~", b"ab~+")
