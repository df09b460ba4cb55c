"""Device paths, on bare ptys and on emulated modems that have control lines."""

import errno
import os
import termios
import threading
from types import SimpleNamespace

import pytest
import serial
import trio

from teled.daemon.line.io import PortLost, PortOpened, SetBaud, SetDtr, Signals, Write
from teled.daemon.service.ports import device, supervisor, write_queue
from tests.daemon.service.ports.rigs import keeping, until
from tests.emulator.live import EVERY_BYTE, Client, lines
from tests.emulator.virtual import NO_CARRIER


def speed(pty):
    return termios.tcgetattr(pty.fd)[5]


@pytest.fixture
def _quick_polls(monkeypatch):
    monkeypatch.setattr(device, "DCD_POLL_S", 0.005)


@pytest.fixture
def far(modem_pair):
    """A client of the second emulated modem, which answers by itself."""
    with Client(modem_pair[1].path) as client:
        client.command(b"ATS0=1")
        yield client


async def next_signals(port):
    while not isinstance(item := await port.next(), Signals):
        assert not isinstance(item, PortLost), item
    return item


async def test_every_byte_crosses_both_ways(pty):
    async with keeping(pty.link) as port:
        assert await port.next() == PortOpened()
        port.put(Write(EVERY_BYTE))
        os.write(pty.fd, EVERY_BYTE)
        assert await pty.read(256) == await port.read(256) == EVERY_BYTE


async def test_more_than_the_device_takes_at_once_keeps_its_order(pty):
    pieces = [bytes([count]) * 1000 for count in range(60)]
    async with keeping(pty.link) as port:
        for piece in pieces:
            port.put(Write(piece))
        assert await pty.read(60_000) == b"".join(pieces)


@pytest.mark.parametrize(
    ("flow", "software", "hardware"),
    [("none", False, False), ("xonxoff", True, False), ("rtscts", False, True)],
)
async def test_flow_control(pty, flow, software, hardware):
    async with keeping(pty.link, flow=flow):
        input_flags, _, control_flags, *_ = termios.tcgetattr(pty.fd)
    assert bool(input_flags & termios.IXON) == software
    assert bool(control_flags & termios.CRTSCTS) == hardware


async def test_speed_zero_stands_in_for_dtr(pty):
    async with keeping(pty.link, 1200) as port:
        assert speed(pty) == termios.B1200
        for output, wanted in [
            (SetDtr(False), termios.B0),
            (SetDtr(True), termios.B1200),
            (SetBaud(9600), termios.B9600),
        ]:
            port.put(output)
            port.put(Write(b"."))
            await pty.read(1)
            assert speed(pty) == wanted


@pytest.mark.modems(control_lines=True, baud=115200)
@pytest.mark.usefixtures("_quick_polls")
async def test_dcd_is_reported_and_dtr_drops_after_what_was_written(modem_pair, far):
    modem = modem_pair[0]
    async with keeping(modem.path) as port:
        port.put(Write(b"ATDT5550002\r"))
        assert await next_signals(port) == Signals(True)
        port.put(Write(bytes(6000)))
        port.put(SetDtr(False))
        assert await next_signals(port) == Signals(False)
        assert far.expect(NO_CARRIER).endswith(b"\r\n" + bytes(6000) + NO_CARRIER)
        with Client(modem.path) as onlooker:
            assert speed(onlooker) == termios.B2400  # so it was DTR that hung up, and not B0
        port.put(SetDtr(True))
        await until(lambda: lines(modem)[-1] == "DTR on")


@pytest.mark.modems(control_lines=True)
async def test_closing_drops_dtr_though_another_program_has_the_port_open(modem_pair):
    modem = modem_pair[0]
    with Client(modem.path):
        async with keeping(modem.path) as port:
            assert await port.next() == PortOpened()
            assert modem.state()["dtr"]
        await until(lambda: not modem.state()["dtr"])


@pytest.mark.modems(control_lines=True)
@pytest.mark.usefixtures("_quick_polls")
async def test_a_port_with_lines_is_unplugged_and_comes_back(modem_pair):
    async with keeping(modem_pair[0].path) as port:
        assert await port.next() == PortOpened()
        modem_pair[0].unplug()
        assert "has gone" in await port.lost()
        assert "does not exist" in await port.lost()
        modem_pair[0].plug()
        assert await port.next() == PortOpened()
        port.put(Write(b"AT&C0\r"))
        assert await next_signals(port) == Signals(True)


async def test_an_unplugged_port_is_reported_once_for_each_cause_and_reopened(pty, monkeypatch):
    pauses = []
    sleep = trio.sleep

    async def counting_sleep(seconds):
        pauses.append(seconds)
        await sleep(0)

    monkeypatch.setattr(
        supervisor, "trio", SimpleNamespace(**vars(trio) | {"sleep": counting_sleep})
    )
    async with keeping(pty.link) as port:
        assert await port.next() == PortOpened()
        pty.unplug()
        assert "has gone" in await port.lost()
        assert "does not exist" in await port.lost()
        port.put(Write(b"dropped"))
        await until(lambda: len(pauses) > 12)
        assert port.waiting == 0
        assert pauses[1] == 2 * pauses[0]
        assert pauses[-1] == supervisor.LAST_RETRY_S
        pty.plug()
        assert await port.next() == PortOpened()
        port.put(Write(b"again"))
        assert await pty.read(5) == b"again"


async def test_a_port_that_is_readable_with_no_bytes_has_gone(pty, monkeypatch):
    monkeypatch.setattr(device, "os", SimpleNamespace(**vars(os) | {"read": lambda *_: b""}))
    async with keeping(pty.link) as port:
        assert await port.next() == PortOpened()
        os.write(pty.fd, b".")
        assert "has gone" in await port.lost()


@pytest.mark.parametrize("name", ["file", ".", "/dev/null"])
async def test_what_is_not_a_terminal(folder, name):
    (folder / "file").touch()
    async with keeping(folder / name) as port:
        assert "is not a serial port" in await port.lost()


@pytest.mark.parametrize(
    ("code", "words"), [(errno.EACCES, "dialout group"), (errno.EIO, "Input/output error")]
)
async def test_a_device_that_will_not_open(pty, monkeypatch, lock_folder, code, words):
    def refuse(*_):  # since root may open anything
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(device, "os", SimpleNamespace(**vars(os) | {"open": refuse}))
    async with keeping(pty.link) as port:
        assert words in await port.lost()
    assert list(lock_folder.iterdir()) == []


async def test_a_stalled_port_is_given_up_at_the_bound(pty):
    async with keeping(pty.link) as port:
        assert await port.next() == PortOpened()
        for _ in range(8):
            port.put(Write(bytes(write_queue.MAX_QUEUED_BYTES // 2)))
        assert "takes no output" in await port.lost()
        assert await port.next() == PortOpened()


@pytest.mark.modems(control_lines=True, baud=300)
@pytest.mark.usefixtures("_quick_polls", "far")
async def test_stalled_output_is_discarded_at_the_end(modem_pair):
    with serial.Serial(modem_pair[0].path) as onlooker:
        async with keeping(modem_pair[0].path) as port:
            port.put(Write(b"ATDT5550002\r"))
            await next_signals(port)
            port.put(Write(bytes(60_000)))
            port.put(SetDtr(False))
            await until(lambda: onlooker.out_waiting > 1000)
        await until(lambda: onlooker.out_waiting == 0 and not modem_pair[0].state()["dtr"])


async def test_a_blocking_close_does_not_hold_up_the_end(pty, monkeypatch):
    release, closed = threading.Event(), threading.Event()
    close = serial.Serial.close

    def blocking_close(port):  # as a USB adapter's can
        release.wait()
        close(port)
        closed.set()

    monkeypatch.setattr(serial.Serial, "close", blocking_close)
    async with keeping(pty.link) as port:
        assert await port.next() == PortOpened()
    assert not closed.is_set()
    release.set()
    await until(closed.is_set)
