"""Serial-port ioctls on emulated ptys, from this process and from its children."""

import errno
import fcntl
import platform
import struct
import subprocess
import sys
import termios
from concurrent.futures import ThreadPoolExecutor

import pytest
import serial

from teled.emulator.live.emulator import Emulator, EmulatorError
from teled.emulator.live.ioctls.uart import TIOCGICOUNT, TIOCMIWAIT
from tests.emulator.live import COMMAND, PATIENCE_S, Client, exchange, reach
from tests.emulator.virtual import NO_CARRIER, OK
from tests.support.processes import eventually

pytestmark = pytest.mark.modems(control_lines=True, baud=115200)
CONNECT = b"CONNECT 115200\r\n"


@pytest.fixture
def ports(modem_pair):
    with (
        serial.Serial(modem_pair[0].path, timeout=PATIENCE_S) as a,
        serial.Serial(modem_pair[1].path, timeout=PATIENCE_S) as b,
    ):
        yield a, b


@pytest.fixture
def call(ports):
    a, b = ports
    b.write(b"ATS0=1\r")
    b.read_until(OK)
    a.write(b"ATDT5550002\r")
    assert all(port.read_until(b"CONNECT ") and port.readline() and port.cd for port in ports)
    return ports


def counts(port):
    values = struct.unpack("20i", fcntl.ioctl(port, TIOCGICOUNT, bytes(80)))
    return {"ri": values[2], "dcd": values[3], "breaks": values[9]}


def test_pyserial_sees_the_lines_and_hangs_up_by_dtr(ports):
    a, b = ports
    assert (b.cd, b.ri, b.cts, b.dsr) == (False, False, True, True)
    a.write(b"ATDT5550002\r")
    eventually(lambda: b.ri)
    b.write(b"ATA\r")
    assert all(port.read_until(CONNECT).endswith(CONNECT) for port in ports)
    assert (a.cd, b.cd, b.ri) == (True, True, False)
    a.write(b"last words")
    a.dtr = False
    assert (a.read_until(OK), a.cd) == (OK, False)
    assert (b.read_until(NO_CARRIER), counts(b)["dcd"]) == (b"last words" + NO_CARRIER, 2)


def test_setting_one_line_leaves_the_other(modem_pair):
    with Client(modem_pair[0].path) as a:
        for request, bits, outputs in [
            (termios.TIOCMBIC, termios.TIOCM_RTS, termios.TIOCM_DTR),
            (termios.TIOCMSET, termios.TIOCM_RTS, termios.TIOCM_RTS),
            (termios.TIOCMBIS, termios.TIOCM_DTR, termios.TIOCM_DTR | termios.TIOCM_RTS),
        ]:
            fcntl.ioctl(a.fd, request, struct.pack("i", bits))
            [lines] = struct.unpack("i", fcntl.ioctl(a.fd, termios.TIOCMGET, bytes(4)))
            assert lines == outputs | termios.TIOCM_CTS | termios.TIOCM_DSR
        for address in (0, -1):
            with pytest.raises(OSError, match="Bad address"):
                fcntl.ioctl(a.fd, termios.TIOCMGET, address)


def test_low_rts_holds_data_back(call):
    a, b = call
    b.rts = False
    a.write(b"held")
    a.flush()
    assert (b.cd, b.in_waiting) == (True, 0)
    b.rts = True
    assert b.read(4) == b"held"


def test_a_wait_ends_at_a_change_or_an_unplug(modem_pair, ports):
    with ThreadPoolExecutor() as threads:
        ring, carrier = (
            threads.submit(fcntl.ioctl, ports[0], TIOCMIWAIT, line)
            for line in (termios.TIOCM_RI, termios.TIOCM_CD)
        )
        modem_pair[0].ring(rings=1000)
        assert (ring.result(PATIENCE_S), carrier.done()) == (0, False)
        modem_pair[0].unplug()
        assert carrier.exception(PATIENCE_S).errno in (errno.EIO, errno.ENOTTY)


def test_a_signal_interrupts_a_child_s_wait(modem_pair):
    script = f"""if True:
        import fcntl, os, signal
        port = os.open({modem_pair[0].path!r}, os.O_RDWR | os.O_NOCTTY)
        signal.signal(signal.SIGALRM, lambda *_: os._exit(7))
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        fcntl.ioctl(port, {TIOCMIWAIT}, {termios.TIOCM_CD})
    """
    assert subprocess.run([sys.executable, "-S", "-c", script], timeout=PATIENCE_S).returncode == 7


def test_a_break_crosses_in_its_place(call):
    a, b = call
    a.write(b"one")
    a.send_break()
    a.write(b"two")
    a.break_condition = True
    a.break_condition = False
    a.write(b".")
    assert (b.read_until(b"."), counts(b)["breaks"]) == (b"one\0two\0.", 2)


def test_draining_waits_for_the_modem(call):
    a, b = call
    a.write(bytes(6000))
    a.flush()
    assert a.out_waiting == 0
    a.dtr = False
    assert b.read_until(NO_CARRIER) == bytes(6000) + NO_CARRIER


@pytest.mark.modems(baud=300)
def test_output_is_counted_and_can_be_discarded(call):
    a, _ = call
    a.write(bytes(10_000))
    assert a.out_waiting > 0
    a.reset_output_buffer()
    assert a.out_waiting == 0


def test_other_terminals_are_left_to_the_kernel(modem_pair):
    with Emulator(exchange()) as plain, Client(plain.modems["5550001"].path) as a:
        with pytest.raises(OSError, match="Inappropriate ioctl"):
            fcntl.ioctl(a.fd, termios.TIOCMGET, bytes(4))
        termios.tcdrain(a.fd)


def test_a_modem_that_has_another_client_is_busy(modem_pair):
    with reach(modem_pair[0].rfc2217) as holder:
        holder.command(b"AT")
        with Client(modem_pair[0].path) as late, pytest.raises(OSError, match="busy"):
            fcntl.ioctl(late.fd, termios.TIOCMGET, bytes(4))


def test_a_program_that_outlives_the_emulator_keeps_its_terminals(folder):
    child = "import os, sys, termios; sys.stdin.read(); termios.tcdrain(os.openpty()[1]); print(1)"
    script = f"exec 3<&0; {sys.executable} -S -c '{child}' <&3 &"
    command = [*COMMAND, folder, "--control-lines", "--run", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as emulator:
        assert emulator.wait() == 0
        assert emulator.communicate()[0] == b"1\n"


@pytest.mark.parametrize(
    ("fact", "value", "words"),
    [("release", "4.19.0", "need Linux 5.8"), ("machine", "s390x", "this is s390x")],
)
def test_a_system_that_cannot_says_why(monkeypatch, fact, value, words):
    monkeypatch.setattr(platform, fact, lambda: value)
    with pytest.raises(EmulatorError, match=words):
        Emulator(exchange(), control_lines=True).__enter__()
