"""Modems on real ptys."""

import contextlib
import os
import random
import select
import termios
import threading
import time
from pathlib import Path

import pytest
import serial
import trio

from teled.emulator.live import opens, polling, pty
from teled.emulator.live.emulator import Emulator, EmulatorError
from teled.emulator.live.pty import Pty
from tests.emulator.live import PATIENCE_S, Client, becomes, connect, exchange
from tests.emulator.virtual import NO_CARRIER, OK
from tests.support.processes import eventually


@pytest.fixture
def clients(modem_pair):
    with Client(modem_pair[0].path) as a, Client(modem_pair[1].path) as b:
        connect(a, b)
        yield a, b


@pytest.mark.modems(paced=False)
def test_a_megabyte_crosses_unchanged(clients):
    a, b = clients
    data = random.Random(0).randbytes(1 << 20) + b"the end"
    threading.Thread(target=a.send, args=[data], daemon=True).start()
    assert b.expect(b"the end") == data


@pytest.mark.modems(baud=9600)
def test_bytes_never_run_ahead_of_the_line(clients):
    a, b = clients
    start, count = time.monotonic(), 0
    a.send(bytes(200))
    while count < 200:
        count += len(b.read())
        assert count <= (time.monotonic() - start) * 960


@pytest.mark.modems(baud=115200)
def test_closing_sends_what_is_left_and_hangs_up(clients):
    a, b = clients
    a.send(bytes(10_000))
    a.close()
    assert b.expect(NO_CARRIER) == bytes(10_000) + NO_CARRIER


def test_a_quick_close_and_reopen_hangs_up(modem_pair):
    first, second = modem_pair
    with Client(second.path) as b:
        a = Client(first.path)
        for _ in range(10):
            connect(a, b)
            a.send(b"bye")
            a.close()
            a = Client(first.path)
            assert b.expect(NO_CARRIER) == b"bye" + NO_CARRIER
        a.close()


def test_last_bytes_are_sent_when_an_open_is_not_yet_reported(modem_pair, clients, monkeypatch):
    """The close and the next open are placed in the emulator's own thread, at the worst moments."""
    (a, b), path, real_flags = clients, modem_pair[0].path, Pty._flags
    last = Client(path)
    device, next_client, is_last = os.ttyname(last.fd), [], threading.Event()

    def flags(pty):
        if str(pty._device) == device and is_last.is_set():
            is_last.clear()
            last.send(b"bye")
            last.close()
        elif str(pty._device) == device and pty._session is None and not next_client:
            next_client.append(Client(path))
        return real_flags(pty)

    a.close()
    monkeypatch.setattr(Pty, "_flags", flags)
    is_last.set()
    os.close(os.open(path, os.O_RDWR | os.O_NOCTTY))  # which makes the emulator look
    assert b.expect(NO_CARRIER) == b"bye" + NO_CARRIER
    next_client[0].close()


def test_a_second_opener_does_not_hang_up(modem_pair, clients):
    a, b = clients
    for _ in range(5):
        with Client(modem_pair[0].path), Client(modem_pair[0].path):
            pass
    a.send(b"still here")
    assert b.expect(b"here") == b"still here"


def test_under_d0_a_call_outlives_its_client(modem_pair):
    with Client(modem_pair[1].path) as b:
        with Client(modem_pair[0].path) as a:
            a.command(b"AT&D0")
            connect(a, b)
        becomes(modem_pair[0], dtr=False, state="online")
        with Client(modem_pair[0].path) as a:
            a.send(b"back")
            assert b.expect(b"back") == b"back"


@pytest.mark.modems(baud=230400)
def test_speed_zero_drops_dtr_after_what_was_written(modem_pair, clients):
    a, b = clients
    a.send(bytes(12_000))
    usual = termios.tcgetattr(a.fd)
    termios.tcsetattr(a.fd, termios.TCSANOW, [*usual[:4], termios.B0, termios.B0, usual[6]])
    assert (a.expect(OK), b.expect(NO_CARRIER)) == (OK, bytes(12_000) + NO_CARRIER)
    termios.tcsetattr(a.fd, termios.TCSANOW, usual)
    becomes(modem_pair[0], dtr=True)


def test_a_new_client_gets_nothing_stale(modem_pair):
    first, second = modem_pair
    with Client(second.path) as b:
        b.send(b"ATI3\rATS7=")
        assert os.read(b.fd, 1) == b"A"
    becomes(second, dtr=False)
    with Client(first.path) as a:
        a.send(b"ATD5550002\r")
        becomes(second, state="ringing")
    becomes(second, state="idle")
    with Client(second.path) as b:
        assert b.command(b"AT") == b"AT\r" + OK


def test_a_command_from_a_client_that_has_already_gone_is_obeyed(modem_pair):
    with Client(modem_pair[0].path) as a:
        a.send(b"AT&D0H1\r")
    becomes(modem_pair[0], state="off_hook", dtr=False)


@pytest.mark.modems(baud=300)
def test_a_flood_blocks_the_writer(clients):
    a, _ = clients
    os.set_blocking(a.fd, False)
    taken = 0
    for _ in range(100):
        with contextlib.suppress(BlockingIOError):
            taken += os.write(a.fd, bytes(65536))
        time.sleep(0.001)
    assert taken < 100_000


@pytest.mark.modems(paced=False)
def test_a_far_end_that_never_reads_cannot_keep_a_closed_port_in_its_call(
    modem_pair, clients, monkeypatch
):
    monkeypatch.setattr(pty, "CLOSING_WAIT_S", 0)
    a, _ = clients
    os.set_blocking(a.fd, False)
    while select.select([], [a.fd], [], 0.1)[1]:
        with contextlib.suppress(BlockingIOError):
            os.write(a.fd, bytes(4096))
    a.close()
    becomes(modem_pair[0], state="idle")


def test_unplug_and_plug(modem_pair, clients):
    a, b = clients
    first = modem_pair[0]
    first.unplug()
    assert not os.path.lexists(first.path)
    with contextlib.suppress(OSError):
        assert a.read() == b""
    b.expect(NO_CARRIER)
    for _ in range(20):
        first.plug(), first.unplug(), first.plug()
    with Client(first.path) as again:
        connect(again, b)


async def test_the_fixture_serves_trio_tests(modem_pair):
    modem_pair[0].set_faults(no_dialtone=True)
    async with trio.lowlevel.FdStream(Client(modem_pair[0].path).fd) as port:
        await port.send_all(b"ATD5550002\r")
        said = b""
        while not said.endswith(b"\r\n"):
            said += await port.receive_some()
    assert said == b"ATD5550002\r\r\nNO DIALTONE\r\n"


def test_without_inotify_polling_does_the_work(monkeypatch):
    monkeypatch.setattr(opens.ctypes, "CDLL", lambda name: object())
    with Emulator(exchange(2)) as emulator, Client(emulator.modems["5550002"].path) as b:
        with Client(emulator.modems["5550001"].path) as a:
            connect(a, b)
        assert b.expect(NO_CARRIER) == NO_CARRIER


def test_a_folder_has_one_emulator_and_is_left_clean(folder):
    deep = folder / ("x" * 120)
    deep.mkdir()
    (deep / "5550001").symlink_to("/dev/pts/999999")
    with Emulator(exchange(2), deep) as emulator:
        with pytest.raises(EmulatorError, match="another emulator"):
            Emulator(exchange(2), deep).__enter__()
        assert emulator.control.stat().st_mode & 0o777 == 0o600
        with Client(deep / "5550001") as a:
            a.command(b"AT")
    assert not list(deep.iterdir())


@pytest.mark.parametrize("name", ["5550002", "control.sock"])
def test_a_file_in_the_way_is_kept(folder, name):
    (folder / name).write_text("mine")
    with pytest.raises(EmulatorError, match=f"cannot make {folder / name}"):
        Emulator(exchange(2), folder).__enter__()
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(name, "mine")]


def test_a_pty_opens_again_and_again_at_7e1(modem_pair):
    for _ in range(20):
        with serial.Serial(modem_pair[0].path, 2400, 7, "E", timeout=PATIENCE_S) as port:
            port.write(b"AT\r")
            assert port.read_until(OK).endswith(OK)


@pytest.mark.modems(mode=0o666)
def test_mode_opens_a_pty_to_other_users_after_a_replug_too(modem_pair):
    first = modem_pair[0]
    first.unplug(), first.plug()
    link = Path(first.path)
    assert [path.stat().st_mode & 0o777 for path in (link, link.parent)] == [0o666, 0o711]


@pytest.mark.modems(model="conexant", baud=9600)
def test_the_modem_learns_the_speed_that_a_client_sets(modem_pair):
    with Client(modem_pair[1].path) as b, serial.Serial(modem_pair[0].path, 57600) as a:
        b.command(b"ATS0=1")
        a.write(b"ATDT5550002\r")
        a.read_until(b"CONNECT ")
        assert a.readline() == b"57600\r\n"


def test_an_idle_emulator_sleeps_and_a_call_wakes_it(monkeypatch):
    checks = []
    check = pty.Pty.check
    monkeypatch.setattr(polling, "IDLE_S", 3600)
    monkeypatch.setattr(pty.Pty, "check", lambda self: checks.append(check(self)))
    with Emulator(exchange()) as emulator, Client(emulator.modems["5550001"].path) as a:
        a.command(b"AT")
        before = len(checks)
        time.sleep(10 * polling.QUICK_S)
        assert len(checks) <= before + 2
        a.command(b"ATH1")
        eventually(lambda: len(checks) > before + 5)
