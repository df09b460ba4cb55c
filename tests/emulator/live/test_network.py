"""RFC 2217, the phone book and listeners, all on loopback."""

import socket

import pytest
import serial
from hypothesis import given
from hypothesis import strategies as st

from teled.emulator.live.emulator import Emulator, EmulatorError
from teled.emulator.live.protocols.rfc2217 import ComPortServer
from tests.emulator.live import EVERY_BYTE, PATIENCE_S, Client, becomes, exchange, reach
from tests.emulator.virtual import CONNECT, NO_CARRIER, OK, Pair
from tests.support.processes import eventually


@pytest.mark.filterwarnings("ignore::DeprecationWarning:serial")
@pytest.mark.modems(paced=False)
def test_pyserial_sees_ri_and_dcd_and_hangs_up_by_dtr(modem_pair):
    first, second = modem_pair
    url = f"{second.rfc2217}?timeout={PATIENCE_S}"
    with Client(first.path) as a, serial.serial_for_url(url, 2400, timeout=PATIENCE_S) as b:
        assert (b.cd, b.ri, b.cts, b.dsr) == (False, False, True, True)
        a.send(b"ATD5550002\r")
        eventually(lambda: b.ri)
        b.write(b"ATA\r")
        assert b.read_until(CONNECT).endswith(CONNECT)
        eventually(lambda: b.cd and not b.ri)
        a.expect(CONNECT)
        a.send(EVERY_BYTE), b.write(EVERY_BYTE)
        assert b.read(256) == a.expect(b"\xff") == EVERY_BYTE
        b.dtr = False
        assert (b.read_until(OK), b.cd, a.expect(NO_CARRIER)) == (OK, False, NO_CARRIER)


def test_a_modem_has_one_client_and_unplugging_drops_it(modem_pair):
    first = modem_pair[0]
    with reach(first.rfc2217) as client:
        client.command(b"ATH1")
        with reach(first.rfc2217) as late:
            assert late.read() == b""
    becomes(first, state="idle", dtr=False)
    with reach(first.rfc2217) as client:
        client.command(b"AT")
        first.unplug()
        assert client.read() == b""
    with reach(first.rfc2217) as client:
        assert client.read() == b""
    first.plug()
    with reach(first.rfc2217) as client:
        client.command(b"AT")


def option(*body):
    return b"\xff\xfa," + bytes(body) + b"\xff\xf0"


@pytest.mark.parametrize(
    ("sent", "reply"),
    [
        (b"\xff\xfb,\xff\xfb,", option(107, 0x30)),
        (b"\xff\xfd\x03\xff\xfd\x03", b"\xff\xfb\x03"),
        (b"\xff\xfd\x18\xff\xfc\x18", b"\xff\xfc\x18"),
        (option(1, 0, 0, 0, 0), option(101, 0, 0, 9, 0x60)),
        (option(1, 0, 0, 1, 255, 255), option(101, 0, 0, 1, 255, 255)),
        (option(5, 9) + option(5, 7), option(105, 9) * 2),
        (option(11, 0x80) + option(7), option(111, 0x80) + option(107, 0)),
        (option(0), option(100, *b"teled emulator")),
        (option(8) + b"A", b""),
        (option(8) + b"A" + option(9), b"A"),
        (option() + option(5) + option(99, 1) + b"\xff\xf1", b""),
    ],
)
def test_com_port_commands_cut_anywhere(sent, reply):
    modem = Pair().a
    server = ComPortServer(modem)
    server.take()
    for byte in sent:
        server.receive(bytes([byte]))
        modem.write(server.next_data())
    assert server.take() == reply


@given(st.lists(st.sampled_from([b"\xff", b"\xfa,", b"\xf0", b"\xfd"]) | st.binary(max_size=2)))
def test_junk_cannot_wedge_the_telnet_parser(pieces):
    server = ComPortServer(Pair().a)
    server.receive(b"".join(pieces) + bytes(600) + b"end")
    assert b"".join(iter(server.next_data, b"")).endswith(b"end")


@pytest.fixture
def caller(host):
    with (
        Emulator(exchange(baud=115200), book={"555-9000": host.getsockname()}) as emulator,
        Client(emulator.modems["5550001"].path) as client,
    ):
        client.command(b"ATE0")
        yield client


def test_a_call_out_carries_data_and_the_last_of_it(host, caller):
    caller.command(b"ATDT5559000", b"CONNECT")
    with Client(host.accept()[0]) as far:
        far.send(EVERY_BYTE)
        assert caller.expect(b"\xff") == EVERY_BYTE
        caller.send(bytes(5000) + b"+++ATH\r")
        caller.close()
        assert (far.expect(b"\r"), far.read()) == (bytes(5000) + b"+++ATH\r", b"")


def test_a_host_that_speaks_and_closes_at_once_is_heard(host, caller):
    caller.send(b"ATDT5559000\r")
    with Client(host.accept()[0]) as far:
        far.send(bytes(6000))
    assert caller.expect(NO_CARRIER) == b"\r\nCONNECT 115200\r\n" + bytes(6000) + NO_CARRIER


def test_a_host_that_refuses_gives_no_carrier():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with (
            Emulator(exchange(), book={"9": deaf.getsockname()}) as emulator,
            Client(emulator.modems["5550001"].path) as client,
        ):
            assert client.command(b"ATS7=255D9", b"NO CARRIER").endswith(b"9\r" + NO_CARRIER)


def test_a_number_that_is_not_in_the_book_is_no_host(host, caller):
    caller.command(b"ATS7=1DT127.0.0.1:%d" % host.getsockname()[1], b"NO CARRIER")
    host.setblocking(False)
    with pytest.raises(BlockingIOError):
        host.accept()


def test_a_listener_rings_the_modem():
    with Emulator(exchange(), listen={"5550001": 0}) as emulator:
        modem = emulator.modems["5550001"]
        with Client(modem.path) as client:
            client.command(b"AT+VCID=1")
            with reach(modem.listening):
                client.expect(b"NMBR = O\r\nNAME = 127.0.0.1\r\n")
            becomes(modem, state="idle")
            with reach(modem.listening) as far:
                far.send(b"early")
                becomes(modem, state="ringing")
                client.command(b"ATA", b"CONNECT")
                assert client.expect(b"early") == b"early"
                with reach(modem.listening) as second:
                    assert second.read() == b""
            assert client.expect(NO_CARRIER) == NO_CARRIER


def test_a_port_in_use_is_named(host):
    port = host.getsockname()[1]
    with pytest.raises(EmulatorError, match=f"cannot listen on 127.0.0.1:{port}"):
        Emulator(exchange(), listen={"5550001": port}).__enter__()
