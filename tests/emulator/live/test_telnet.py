"""Calls that speak Telnet, hosts that are dialled by name, and a port that modems share."""

import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from teled.emulator.live.addresses import Endpoint, parse_address
from teled.emulator.live.emulator import Emulator
from teled.emulator.live.protocols.telnet import TelnetCall
from teled.emulator.network.trunk import Trunk
from tests.daemon.service.ports.rigs import reserve_port
from tests.emulator.live import CONTENT, EVERY_BYTE, Client, becomes, exchange, reach, running
from tests.emulator.virtual import NO_CARRIER

WILL, WONT, DO, DONT = (bytes([255, verb]) for verb in range(251, 255))
OFFERS = WILL + b"\0" + DO + b"\0" + WILL + b"\3" + DO + b"\3"
CONNECT = b"CONNECT 115200\r\n"


@contextmanager
def one_modem(**options):
    with Emulator(exchange(baud=115200), **options) as emulator:
        modem = emulator.modems["5550001"]
        with Client(modem.path) as client:
            client.command(b"ATE0S0=1")
            yield modem, client


@pytest.mark.parametrize(
    ("text", "endpoint"),
    {
        "6400": ("127.0.0.1", 6400),
        "[::1]:23": ("::1", 23),
        "TELNET://bbs.example": ("bbs.example", 23, True),
        "telnet://[::1]": ("::1", 23, True),
        "telnet://192.0.2.1:2323/": ("192.0.2.1", 2323, True),
        "telnet://:0": ("127.0.0.1", 0, True),
        "socket://bbs.example:1": ("bbs.example", 1),
    }.items(),
)
def test_addresses(text, endpoint):
    assert parse_address(text) == Endpoint(*endpoint)


@pytest.mark.parametrize(
    ("sent", "data", "reply"),
    [
        (DO + b"\0" + WILL + b"\0a\r\0\xff\xff", b"a\r\0\xff", b"\r\xff\xff"),
        (DONT + b"\0" + WONT + b"\0a\r\0\0\r\n", b"a\r\0\r\n", b"\r\0\xff\xff"),
        (WILL + b"\1" + WILL + b"\1" + DO + b"\x18", b"", DO + b"\1" + WONT + b"\x18\r\xff\xff"),
        (b"a\xff\xfa\x18\1\xff\xf0\xff\xf9b", b"ab", b"\r\xff\xff"),
    ],
)
def test_negotiation_cut_anywhere(sent, data, reply):
    trunk = Trunk(exchange(), "9", "")
    call, received = TelnetCall(trunk, answering=False), b""
    assert call.take() == OFFERS
    for byte in sent:
        call.receive(bytes([byte]))
        received += b"".join(iter(call.next_data, b""))
    trunk.emit(b"\r\xff")
    assert (received, call.take()) == (data, reply)


def test_zmodem_crosses_a_telnet_call_between_two_exchanges(program, sent):
    with (
        one_modem(listen={"5550001": "telnet://:0"}) as (board, b),
        one_modem(book={"9": board.listening}) as (_, a),
    ):
        a.command(b"ATDT9", b"CONNECT")
        b.expect(CONNECT)
        with (
            running(program("rz"), "-b", "-q", on=b, cwd=sent.parent / "in") as receiving,
            running(program("sz"), "-b", "-q", sent, on=a) as sending,
        ):
            assert (sending.wait(), receiving.wait()) == (0, 0)
    assert (sent.parent / "in" / sent.name).read_bytes() == CONTENT


def test_debian_s_telnet_calls_in_and_every_byte_crosses(program):
    with one_modem(listen={"5550001": "telnet://:0"}) as (modem, client):
        command = program("telnet"), "-8", "-E", "127.0.0.1", str(urlsplit(modem.listening).port)
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as telnet:
            client.expect(CONNECT)
            data = b"start" + EVERY_BYTE + b"\r\0\r\nend"
            client.send(data)
            shown = b""
            while not shown.endswith(b"end"):
                shown += telnet.stdout.read1()
            assert shown.endswith(data)
            telnet.stdin.write(data)
            telnet.stdin.flush()
            assert client.expect(b"end") == data
            client.close()


def test_a_break_crosses_a_telnet_call(host):
    address = "telnet://{}:{}".format(*host.getsockname())
    with (
        Emulator(exchange(), book={"9": address}, rfc2217={"5550001": 0}) as emulator,
        reach(emulator.modems["5550001"].rfc2217) as a,
    ):
        a.command(b"ATDT9", b"CONNECT")
        with Client(host.accept()[0]) as far:
            a.send(b"\xff\xfa,\x0a\x10\xff\xf0a\xff\xfa,\5\5\xff\xf0b")
            assert far.expect(b"b") == OFFERS + b"a\xff\xf3b"
            far.send(b"\xff\xf3")
            a.expect(b"\xff\xfa,\x6a\x10\xff\xf0")


@pytest.mark.parametrize(
    ("greeting", "shown", "heard"),
    [
        (DO + b"\0hi\xff\xff", b"hi\xff", OFFERS + b"\xff\xff."),
        (b"hi\xff", b"hi\xff", b"\xff."),
        (b"\xff\xffhi", b"\xff\xffhi", b"\xff."),
    ],
)
def test_a_dialled_host_gets_telnet_only_if_it_negotiates(host, greeting, shown, heard):
    with one_modem(dial_hosts=True) as (_, client):
        client.command(b"ATDT127.0.0.1:%d" % host.getsockname()[1], b"CONNECT")
        with Client(host.accept()[0]) as far:
            far.send(greeting)
            assert client.expect(shown) == shown
            client.send(b"\xff.")
            assert far.expect(b".") == heard


@pytest.mark.parametrize("dial_hosts", [False, True])
def test_a_host_that_cannot_be_dialled_fails_at_once(dial_hosts):
    with reserve_port() as deaf, one_modem(dial_hosts=dial_hosts) as (_, client):
        dial = b"ATS7=255DT127.0.0.1:%d" % deaf.getsockname()[1]
        assert client.command(dial, b"NO CARRIER") == NO_CARRIER


def test_callers_share_a_port_until_all_are_busy():
    with Emulator(exchange(2), listen={"5550001,5550002": 0}) as emulator:
        first, second = emulator.modems.values()
        with Client(second.path) as attended:
            attended.command(b"AT")
            with reach(first.listening):
                attended.expect(b"RING")
                with reach(second.listening):
                    becomes(first, state="ringing")
                    with reach(first.listening) as late:
                        late.send(b"hello")
                        assert (late.expect(b"\n"), late.read()) == (b"BUSY\r\n", b"")


def test_modems_that_are_given_one_address_share_it():
    with reserve_port() as reservation:
        listen = dict.fromkeys(("5550001", "5550002"), reservation.getsockname())
        with Emulator(exchange(2), listen=listen, busy_text="All busy.\nCall later.") as emulator:
            for modem in emulator.modems.values():
                modem.ring(rings=1000)
            with reach(modem.listening) as late:
                assert late.expect(b"later.\r\n") == b"All busy.\r\nCall later.\r\n"
