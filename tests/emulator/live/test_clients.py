"""Computers that reach their modem by plain TCP or by ip232."""

from hypothesis import given
from hypothesis import strategies as st

from teled.emulator.live.emulator import Emulator
from teled.emulator.live.protocols.ip232 import Ip232Protocol
from tests.emulator.live import EVERY_BYTE, Client, becomes, connect, exchange, reach
from tests.emulator.virtual import CONNECT, NO_CARRIER, OK, Pair


def test_plain_tcp_carries_every_byte_and_closing_hangs_up():
    with Emulator(exchange(2, paced=False), tcp={"5550001": 0}) as emulator:
        first, second = emulator.modems.values()
        with Client(second.path) as b:
            with reach(first.tcp) as a:
                connect(a, b)
                a.send(EVERY_BYTE), b.send(EVERY_BYTE)
                assert a.expect(b"\xff") == b.expect(b"\xff") == EVERY_BYTE
            assert b.expect(NO_CARRIER) == NO_CARRIER


def test_ip232_carries_ri_dcd_and_dtr():
    with Emulator(exchange(2, paced=False), ip232={"5550001": "127.0.0.1:0"}) as emulator:
        first, second = emulator.modems.values()
        with reach(first.ip232) as a, Client(second.path) as b:
            a.command(b"ATE0")
            assert not first.state()["dtr"]
            a.send(b"\xff\x01")
            becomes(first, dtr=True)
            b.send(b"ATDT5550001\r")
            a.expect(b"\xff\x02")
            a.send(b"ATA\r")
            assert a.expect(b"\xff\x01").endswith(CONNECT + b"\xff\x01")
            b.expect(CONNECT)
            a.send(b"\xff\xff\x00."), b.send(b"\xff\x00.")
            assert (a.expect(b"."), b.expect(b".")) == (b"\xff\xff\x00.", b"\xff\x00.")
            a.send(b"\xff\x00")
            assert (a.expect(OK), b.expect(NO_CARRIER)) == (b"\xff\x00" + OK, NO_CARRIER)


@given(st.lists(st.booleans() | st.sampled_from([b"\xff", b"\0", b"\1a"])), st.integers(1, 5))
def test_ip232_may_be_cut_anywhere(items, size):
    modem = Pair().a
    protocol = Ip232Protocol(modem)
    stream = b"".join(
        bytes([255, item]) if isinstance(item, bool) else item.replace(b"\xff", b"\xff\xff")
        for item in items
    )
    data = b""
    for start in range(0, len(stream), size):
        protocol.receive(stream[start : start + size])
        data += b"".join(iter(protocol.next_data, b""))
    assert data == b"".join(item for item in items if isinstance(item, bytes))
    assert modem.dtr == [True, *(item for item in items if isinstance(item, bool))][-1]
