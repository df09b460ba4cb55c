#!/usr/bin/env python3
"""Remake the manual's pictures of the screen from teled itself.

    python scripts/pictures.py [FOLDER]

Two daemons call each other over emulated modems, the client runs on a pty, and its screen is
written out cell by cell. It needs the `test` extra.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

import urwid
from pyte.screens import Char, Screen

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from teled.daemon.api.methods import MakeMove, SendChat  # noqa: E402
from tests.daemon.seats.guest.callers import AnsiTerminal, called  # noqa: E402
from tests.daemon.seats.guest.figures import aim  # noqa: E402
from tests.daemon.terminal.window import Window  # noqa: E402
from tests.support.processes import AWAY, TELED, Daemon, Lab  # noqa: E402

Ready: TypeAlias = Callable[[], bool]  # whether the screen now shows the picture

PENTE = """
    K10 J11 K11 K9 K12 K13 J10 L12 L11 M11 N10 L10 N12 K11 L11 J12 J13 M10 H14 G15
    J14 M9 M8 N8 O7 L9 L8 L10 L9 K8 M8 J8 H7 N7 K7 K9 J9 H8 K8 J7
"""
LASER_CHESS = """
    d2e3a1@E h9i7f8@SE f2f3d1@E b9c7b8@SW f3f4a2@S h8h7a9@SE b2c3a1@N f8e7c8@W f4f5b1@W e7d6i8@E
    h1i3h2@NE e8d7g8@E c3c4c2@S c7a6d8@SE d1d2e3@NE d8e7g9@W e3f4c1@E d6c5a9@E d2d3g2@W f9f8g8@W
"""
PC_COLOURS = {  # plain and bright
    "black": ("000000", "555555"),
    "red": ("aa0000", "ff5555"),
    "green": ("00aa00", "55ff55"),
    "brown": ("aa5500", "ffff55"),
    "blue": ("0000aa", "5555ff"),
    "magenta": ("aa00aa", "ff55ff"),
    "cyan": ("00aaaa", "55ffff"),
    "white": ("aaaaaa", "ffffff"),
}


def pente(window: Window, home: Daemon, away: Daemon) -> Ready:
    play_out(home, away, "pente", PENTE)
    window.see("Move 20...")
    window.type("2400 baud feels fast today\rthree pairs each. my turn")
    away.client.say("hello from the garage\nI saw that row coming\nmind your pairs :)")
    window.see("pairs :)")
    window.press("pgdn", "pgdn", "pgdn", "pgdn", "left", "left", "left")
    column, row = window.find("(●)")
    return lambda: window.cell(column + 4, row + 1).bg != window.cell(column, row).bg


def laser_chess(window: Window, home: Daemon, away: Daemon) -> Ready:
    play_out(home, away, "laser-chess", LASER_CHESS)
    window.hear("Your move")
    window.press("f2")
    window.type("nice mirrors\rmind if I borrow one?")
    away.client.say("you can't hit a thing\nfrom there\nwait")
    window.see("wait")
    window.press("f2")
    window.type("dddddp \r")
    window.press("f9", "f9")
    return lambda: " shot on " in window.text


def play_out(home: Daemon, away: Daemon, game: str, moves: str) -> None:
    home.client.start(game)
    for ply, move in enumerate(moves.split()):
        mover = (home, away)[ply % 2].client
        mover.wait()
        mover.move(move)


def guest() -> Screen:
    """A DOS terminal program's screen, in a call on virtual time."""
    home, caller = called(AnsiTerminal, charset="cp437", baud=9600, station={"name": "Attic"})
    caller.sign_in("Garage")
    caller.press("f3")
    for ply, move in enumerate(PENTE.split()):
        if ply % 2:
            home.do(MakeMove(move))
        else:
            caller.press(*aim(move), "f1")
    home.do(SendChat("what are you calling from?\nmind your pairs :)"))
    caller.press("a 286 and a terminal program\rno teled here", *["down", "right"] * 4)
    return in_pc_colours(caller.screen)


def in_pc_colours(screen: Screen) -> Screen:
    for y in range(screen.lines):
        for x in range(screen.columns):
            cell = screen.buffer[y][x]
            ink = PC_COLOURS[cell.fg.replace("default", "white")][cell.bold]
            paper = PC_COLOURS[cell.bg.replace("default", "black")][False]
            ink, paper = (paper, ink) if cell.reverse else (ink, paper)
            screen.buffer[y][x] = cell._replace(fg=ink, bg=paper, bold=False)
    return screen


def club() -> list[list[Char]]:
    """The top of the page of who is here, above the game that is being watched."""
    with Window([*TELED, "demo", "--club", "--seed", 1]) as window:
        window.until(lambda: "Move 9" in window.text and window.settled())
        watched = cells(window.screen)
        window.press("f1")
        window.until(lambda: "- Computer" in window.text and window.settled())
        return cells(window.screen)[:12] + watched


def cells(screen: Screen) -> list[list[Char]]:
    return [[screen.buffer[y][x] for x in range(screen.columns)] for y in range(screen.lines)]


def svg(rows: list[list[Char]]) -> str:
    canvas = urwid.TextCanvas(
        ["".join(cell.data for cell in row).encode() for row in rows],
        [[(style(cell), len(cell.data.encode())) for cell in row] for row in rows],
    )
    return urwid.display.canvas_to_svg(canvas, colors=2**24)


def style(cell: Char) -> urwid.AttrSpec:
    return urwid.AttrSpec(f"#{cell.fg}{',bold' * cell.bold}", f"#{cell.bg}", 2**24)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "docs")
    folder = parser.parse_args().folder
    urwid.set_encoding("utf-8")
    for name, scene in (("pente", pente), ("laser-chess", laser_chess)):
        with tempfile.TemporaryDirectory() as scratch, closing(Lab(Path(scratch))) as lab:
            ports = lab.emulate("--unpaced")
            home = lab.daemon("Attic", ports[0])
            away = lab.daemon("Garage", ports[1], "--auto-answer")
            home.reach("idle")
            away.reach("idle")
            home.client.dial(AWAY)
            away.reach("connected")
            with Window([*TELED, "play", "--socket", home.socket]) as window:
                window.hear("on the line")
                ready = scene(window, home, away)
                window.until(lambda ready=ready: window.settled() and ready())
                (folder / f"{name}.svg").write_text(svg(cells(window.screen)), encoding="utf-8")
        print(folder / f"{name}.svg")
    for name, rows in (("guest", cells(guest())), ("club", club())):
        (folder / f"{name}.svg").write_text(svg(rows), encoding="utf-8")
        print(folder / f"{name}.svg")


if __name__ == "__main__":
    main()
