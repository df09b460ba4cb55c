"""Device paths, on ptys."""

import errno
import os
import termios
import threading
from types import SimpleNamespace

import pytest
import serial
import trio

from teled.daemon.core.io import PortOpened, SetBaud, SetDtr, Signals, Write
from teled.daemon.service.ports import device, supervisor, write_queue
from tests.daemon.service.ports.rigs import keeping, until

EVERY_BYTE = bytes(range(256))


def speed(pty):
    return termios.tcgetattr(pty.fd)[5]


@pytest.fixture
def uart(monkeypatch):
    """Gives pyserial the modem lines and the output queue that a pty lacks."""
    uart = SimpleNamespace(cd=False, out_waiting=0, dtr=[], discarded=False)
    monkeypatch.setattr(device, "DCD_POLL_S", 0.005)
    monkeypatch.setattr(serial.Serial, "cd", property(lambda _: uart.cd))
    monkeypatch.setattr(serial.Serial, "out_waiting", property(lambda _: uart.out_waiting))
    monkeypatch.setattr(serial.Serial, "_update_dtr_state", lambda port: uart.dtr.append(port.dtr))
    monkeypatch.setattr(
        serial.Serial, "reset_output_buffer", lambda _: setattr(uart, "discarded", True)
    )
    return uart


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


async def test_real_lines(pty, uart):
    async with keeping(pty.link) as port:
        assert await port.next() == PortOpened()
        for level in (True, False):
            uart.cd = level
            assert await port.next() == Signals(level)
        port.put(SetDtr(False))
        port.put(SetDtr(True))
        await until(lambda: uart.dtr == [True, False, True])
    await until(lambda: uart.dtr == [True, False, True, False])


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


async def test_stalled_output_and_a_blocking_close_do_not_hold_up_the_end(pty, uart, monkeypatch):
    release, closed = threading.Event(), threading.Event()
    close = serial.Serial.close

    def blocking_close(port):
        release.wait()
        close(port)
        closed.set()

    monkeypatch.setattr(serial.Serial, "close", blocking_close)
    uart.out_waiting = 1
    async with keeping(pty.link) as port:
        port.put(Write(bytes(60_000)))
        port.put(SetDtr(False))
    assert not closed.is_set()
    release.set()
    await until(closed.is_set)
    assert uart.discarded
