"""`teled door`: its drop files, and its callers in a real daemon."""

import os
import pty
import select
import socket
import subprocess
import sys

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.cli import drop_files
from teled.daemon.line.io import KnownTerminal
from tests.daemon.seats.guest.callers import connected
from tests.simulation.world import World
from tests.support.processes import PATIENCE, TELED, Lab, eventually

PASSWORD = "hunter2"
DOOR32 = {1: "2", 2: "-1", 3: "2400", 4: "Attic BBS", 5: "7", 6: "Renée Lee", 7: "Zoë"}
DOOR32 |= {8: "50", 9: "30", 10: "1", 11: "1"}
DOOR = dict.fromkeys(range(1, 53), "0") | {1: "COM1:", 2: "2400", 10: "Renée Lee", 14: PASSWORD}
DOOR |= {19: "30", 20: "GR", 21: "23", 36: "Zoë"}


def drop(folder, name, lines, end="\r\n"):
    (path := folder / name).write_bytes(
        "".join(f"{x}{end}" for x in lines.values()).encode("cp437")
    )
    return path


@pytest.mark.parametrize("end", ["\r\n", "\n", " \r"])
@pytest.mark.parametrize(
    ("name", "lines"), [("DOOR32.SYS", DOOR32), ("door.sys", DOOR), ("node1.drop", DOOR)]
)
def test_a_drop_file_gives_the_name_the_terminal_and_the_time(tmp_path, name, lines, end):
    caller = drop_files.read(drop(tmp_path, name, lines, end))
    assert (caller.name, caller.baud, caller.seconds_left) == ("Zoë", 2400, 1800)
    assert (caller.speaks_ansi, caller.charset) == (True, "cp437")
    assert caller.size == (0, 24 if lines is DOOR else 0)
    assert PASSWORD not in repr(caller)


def test_the_older_form_is_found_in_any_case_or_by_its_folder(tmp_path):
    drop(tmp_path, "door.sys", {n: DOOR[n] for n in range(1, 32)} | {2: "38400", 20: "ng"})
    caller = drop_files.read(tmp_path / "DOOR.SYS")
    assert (caller.name, caller.speaks_ansi, caller.baud) == ("Renée Lee", False, None)
    assert drop_files.read(tmp_path) == caller


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (DOOR32 | {9: "soon"}, "line 9: in a DOOR32.SYS this is the minutes left"),
        (DOOR32 | {6: "", 7: ""}, "line 6"),
        (DOOR32 | {10: "9"}, "line 10"),
        ({}, "line 3: .* only 0 lines"),
        ({n: DOOR[n] for n in range(1, 20)}, "line 20: .* only 19 lines"),
        (DOOR | {2: "\r\n".join(["2400"] * 6)}, "line 19"),  # which now holds the password
    ],
)
def test_a_bad_drop_file_is_refused_by_its_line(tmp_path, lines, words):
    with pytest.raises(drop_files.BadDropFile, match=words) as caught:
        drop_files.read(drop(tmp_path, "dropped", lines))
    assert PASSWORD not in str(caught.value)


def by_the_door(home, name, **terminal):
    known = KnownTerminal(name=name, is_vouched_for=True, speaks_ansi=False, **terminal)
    (guest := connected(home, origin=None, known=known)).settle()
    return guest


def test_no_name_is_taken_over_through_a_door_or_from_one():
    home = World().add("Home", modems=0, listens=True, guests=True)
    connected(home).sign_in("Ann", "pw")
    long = "Bartholomew the Younger"
    for name in ("ANN", "Home", "Bob", "B ob", long, f"{long} II"):
        by_the_door(home, name)
    names = [each.name for each in home.do(methods.ListPresent())]
    assert ["#" in name for name in names] == [False, False, True, True, False, True, False, True]
    other = connected(home)
    other.expect("Press Return")
    other.line("")
    other.expect("Name:")
    assert "taken" in other.command("bob")


def test_the_call_ends_when_the_time_left_runs_out():
    home = World().add("Home", modems=0, listens=True, guests=True)
    guest = by_the_door(home, "Ann", seconds_left=120)
    assert not home.world.run(115, lambda: guest.port.is_closed)
    assert home.world.run(10, lambda: guest.port.is_closed)


class Door:
    def __init__(self, lab, daemon, *flags, **streams):
        streams = streams or {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = lab.spawn([*TELED, "door", "--socket", daemon.socket, *flags], **streams)
        if self.process.stdin:
            self.keys, self.screen = self.process.stdin.fileno(), self.process.stdout.fileno()
        self.unread = b""

    def type(self, text):
        os.write(self.keys, text.encode())

    def expect(self, words):
        while words not in self.unread:
            assert select.select([self.screen], [], [], PATIENCE)[0], self.unread
            data = os.read(self.screen, 4096)
            assert data, self.unread
            self.unread += data
        before, _, self.unread = self.unread.partition(words)
        return before


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    """A daemon whose one line is a modem that takes no guests."""
    lab = Lab(tmp_path_factory.mktemp("door"))
    try:
        daemon = lab.daemon("home", lab.emulate("--unpaced")[0], "--max-callers", 2)
        daemon.reach("idle")
        yield lab, daemon
    finally:
        lab.close()


@pytest.fixture
def hall(club):
    eventually(lambda: club[1].client.status().callers == 0)
    return club


def test_two_doors_meet_and_a_third_finds_the_hall_full(hall, tmp_path):
    lab, daemon = hall
    zoe = Door(lab, daemon, "--drop-file", drop(tmp_path, "door.sys", DOOR | {20: "NG", 2: "0"}))
    bob = Door(lab, daemon, "--user", "Bob")
    assert b"Name:" not in zoe.expect(b"> ") + bob.expect(b"> ")
    status = daemon.client.status()
    assert (status.state, status.peer, status.callers) == ("idle", None, 2)
    Door(lab, daemon, "--user", "Cy").expect(b"full")
    zoe.type("challenge bob pente\r")
    bob.expect(b"challenges you")
    bob.type("yes\r")
    zoe.expect(b"Your move")
    zoe.type("k10\r")
    bob.expect(b"Zoe plays K10")
    for door in (zoe, bob):
        door.type("bye\r")
        assert door.process.wait(PATIENCE) == 0
    back = daemon.event(schema.StatusChanged, lambda event: event.status.line == 1)
    assert (back.status.state, back.status.current) == ("idle", True)
    assert PASSWORD not in daemon.log


def test_keys_typed_ahead_are_obeyed_and_a_block_holds(hall):
    lab, daemon = hall
    for answer in (b"- Dan", b"does not take your calls"):
        door = Door(lab, daemon, "--user", "Dan")
        door.type("who\nbye\n")
        door.process.stdin.close()
        door.expect(answer)
        door.process.wait(PATIENCE)
        daemon.client.call(methods.Block("dan"))


@pytest.mark.parametrize("has_drop_file", [True, False])
def test_an_ansi_terminal_on_a_pty_gets_the_full_screen(hall, tmp_path, has_drop_file):
    lab, daemon = hall
    path = drop(tmp_path, "door32.sys", DOOR32 | {3: "57600", 7: "Eve"})
    near, far = pty.openpty()
    flags = ("--drop-file", path) if has_drop_file else ("--user", "Eve")
    door = Door(lab, daemon, *flags, stdin=far, stdout=far)
    os.close(far)
    door.keys = door.screen = near
    if not has_drop_file:
        door.expect(b"\x1b[6n")
        door.type("\x1b[1;1R")
    assert (b"\xc4" in door.expect(b"F6")) == has_drop_file  # CP437's line
    door.type("x")
    assert daemon.event(schema.ChatText).text == "x"
    os.close(near)
    assert door.process.wait(PATIENCE) == 0


def test_a_connection_that_describes_nobody_is_closed(hall):
    _, daemon = hall
    with socket.socket(socket.AF_UNIX) as stranger:
        stranger.connect(str(path := daemon.socket.with_suffix(".door")))
        stranger.sendall(b"hello\n")
        assert stranger.recv(1) == b""
    assert path.stat().st_mode == daemon.socket.stat().st_mode


def test_the_door_is_light():
    script = "import sys, teled.daemon.cli.door; sys.exit('trio' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
