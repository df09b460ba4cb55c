"""Sharing a device with other programs."""

import fcntl
import os
import subprocess
import sys
import termios

import pytest

from teled.daemon.line.io import PortOpened
from teled.daemon.service.ports import PortHeld, holders, locks
from tests.daemon.service.ports.rigs import Kept, keeping, until


@pytest.fixture
def lock_file(pty):
    return locks.lock_files(pty.link.resolve())[0]


@pytest.fixture
def other():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"started\n")
        process.stdin.flush()
        process.stdout.readline()
        yield process


async def refusal(pty):
    with pytest.raises(PortHeld) as held:
        await Kept(pty.link, 300, "none").supervisor.run()
    return str(held.value)


def can_flock(pty):
    try:
        fcntl.flock(pty.near, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


async def test_both_locks_are_taken_on_the_resolved_path_and_given_back(pty, lock_file):
    async with keeping(pty.link):
        assert lock_file.name == f"LCK..pts_{pty.link.resolve().name}"
        assert lock_file.read_text() == f"{os.getpid():10d}\n"
        assert not can_flock(pty)
    await until(lambda: not lock_file.exists())
    assert can_flock(pty)


@pytest.mark.parametrize(
    "form",
    [
        lambda pid: b"%10d\n" % pid,
        lambda pid: b"%10d minicom root\r\n" % pid,
        lambda pid: pid.to_bytes(4, sys.byteorder),
    ],
)
@pytest.mark.parametrize("name", [0, 1])
async def test_a_lock_file_names_its_holder(pty, other, form, name):
    path = locks.lock_files(pty.link.resolve())[name]
    path.write_bytes(form(other.pid))
    assert f"in use by cat (pid {other.pid})" in await refusal(pty)
    assert path.read_bytes() == form(other.pid)


async def test_flock_names_its_holder_whose_port_is_left_as_it_was(pty, lock_file):
    assert can_flock(pty)
    before = termios.tcgetattr(pty.fd)
    assert f"(pid {os.getpid()})" in await refusal(pty)
    assert termios.tcgetattr(pty.fd) == before
    assert not lock_file.exists()


async def test_without_proc_the_refusal_stands(pty, other, lock_file, folder, monkeypatch):
    monkeypatch.setattr(holders, "PROC", folder / "closed")
    assert can_flock(pty)
    assert "in use by another program" in await refusal(pty)
    lock_file.write_text(f"{other.pid}\n")
    assert f"in use by pid {other.pid}" in await refusal(pty)


@pytest.mark.parametrize(
    "content", [b"", b"junk here", b"0\n", b"-1\n", b"9" * 40, b"  99999999\n"]
)
async def test_a_stale_lock_file_is_replaced(pty, lock_file, content):
    lock_file.write_bytes(content)
    async with keeping(pty.link) as port:
        assert await port.next() == PortOpened()
        assert int(lock_file.read_text()) == os.getpid()


async def test_a_lock_on_an_earlier_pty_of_the_same_number_is_stale(pty, other, lock_file):
    lock_file.write_text(f"{other.pid}\n")
    os.utime(lock_file, (0, 0))
    async with keeping(pty.link) as port:
        assert await port.next() == PortOpened()


async def test_a_link_or_a_pipe_in_the_lock_folder_is_not_followed(pty, lock_file, folder):
    (victim := folder / "victim").write_text("1\n")
    lock_file.symlink_to(victim)
    os.mkfifo(locks.lock_files(pty.link.resolve())[1])
    async with keeping(pty.link) as port:
        assert await port.next() == PortOpened()
    assert victim.read_text() == "1\n"


async def test_the_port_opens_where_no_lock_file_can_be_made(pty, folder, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_FOLDER", folder / "closed")
    async with keeping(pty.link) as port:
        assert await port.next() == PortOpened()
        assert not can_flock(pty)


async def test_a_holder_who_comes_later_is_waited_for(pty):
    pty.unplug()
    async with keeping(pty.link) as port:
        assert "does not exist" in await port.lost()
        staged = pty.link.with_name("staged")
        link, pty.link = pty.link, staged
        pty.plug()
        assert can_flock(pty)
        pty.link = staged.rename(link)
        assert "in use by" in await port.lost()
        fcntl.flock(pty.near, fcntl.LOCK_UN)
        assert await port.next() == PortOpened()
