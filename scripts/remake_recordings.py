#!/usr/bin/env python3
"""Remake tests/recordings/current from real daemons on emulated modems.

    python scripts/remake_recordings.py
    python scripts/remake_recordings.py --freeze

Run it after a deliberate change to what a line does, and read the diff. For a release, --freeze
also copies a few calls into tests/recordings/released/VERSION. Nothing else ever changes those.
Nothing is replaced unless every call replays in both modes. The call on a cable needs socat.
"""

import argparse
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import serial

from teled.daemon.api import schema
from teled.daemon.client import ApiError
from teled.daemon.replay import files, report
from teled.games import catalog
from teled.games.protocol import Board

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.processes import AWAY, HOME, PATIENCE, Daemon, Lab  # noqa: E402

RECORDINGS = ROOT / "tests" / "recordings"
FROZEN = ("clock-and-offers", "resumed-callee", "guest")
GUESTS_CALL = (  # what a terminal waits for, and what it then types
    (b"", f"ATDT{AWAY}\r".encode()),
    (b"Press Return", b"\r"),
    (b"Name:", b"Guest\r"),
    (b"Password:", b"an example\r"),
    (b"Again:", b"an example\r"),
    (b"> ", b"say hello\rplay pente\rk10\r"),
)
AT_ONCE = 3  # calls; each is three processes
SEEDS_TRIED = 5000


class Studio:
    """Two daemons that record. The callee answers by itself."""

    caller: Daemon
    callee: Daemon

    def __init__(self, lab: Lab, out: Path) -> None:
        self.lab = lab
        self.out = out

    def daemon(self, name: str, port: Path, *flags: object) -> Daemon:
        daemon: Daemon = self.lab.daemon(name, port, "--record", self.lab.folder / name, *flags)
        return daemon

    def ready(self, *faults: object, baud: int = 9600, both: Sequence[object] = ()) -> None:
        one, other = self.lab.emulate("--baud", baud, *faults)
        self.caller = self.daemon("caller", one, "--baud", baud, *both)
        self.callee = self.daemon("callee", other, "--baud", baud, "--auto-answer", *both)
        self.reach("idle")

    def call(self, *faults: object, baud: int = 9600, both: Sequence[object] = ()) -> None:
        self.ready(*faults, baud=baud, both=both)
        self.caller.client.dial(AWAY)
        self.reach("connected")

    def reach(self, state: str) -> None:
        self.caller.reach(state)
        self.callee.reach(state)

    def play(self, moves: Sequence[str], ply: int = 0) -> None:
        """The caller has the first move of the game."""
        for turn, move in enumerate(moves, ply):
            client = (self.caller, self.callee)[turn % 2].client
            client.wait(PATIENCE)
            client.move(move)
        (self.caller, self.callee)[(ply + len(moves)) % 2].client.wait(PATIENCE)

    def game(self, name: str, moves: Sequence[str], **start: Any) -> None:
        self.caller.client.start(name, **start)
        self.play(moves)

    def hang_up(self) -> None:
        self.caller.client.hangup()
        self.reach("idle")

    def keep(self, name: str, station: str = "caller", call: int = 0) -> None:
        made = sorted((self.lab.folder / station).iterdir())[call]
        shutil.copyfile(made, self.out / f"{name}.jsonl")


def game_of(name: str, ending: str, plies: int, also: Callable[[Board[Any]], object]) -> list[str]:
    """The first short game between level 1 players that ends so, and in which `also` happens."""
    rules = catalog.load(name)
    for seed in range(SEEDS_TRIED):
        board, player, moves, happened = rules.board(), rules.player(1, seed), [], False
        while board.outcome is None and board.ply < plies:
            board.push(move := player.choose(board))
            moves.append(rules.format(move))
            happened = happened or bool(also(board))
        if board.outcome and board.outcome.reason == ending and happened:
            return moves
    raise LookupError(f"no game of {name} ended by {ending} within {plies} plies")


def took(board: Board[Any]) -> bool:
    return bool(board.report().removed)


def bent(board: Board[Any]) -> bool:
    """A mirror turned the beam."""
    return any(way[0][0] != way[-1][0] and way[0][1:] != way[-1][1:] for way in board.report().beam)


def short_pente() -> list[str]:
    return game_of("pente", "five_in_a_row", 16, took)


def pente_captures(studio: Studio) -> None:
    studio.call()
    studio.game("pente", game_of("pente", "captures", 36, took))
    studio.hang_up()
    studio.keep("pente-captures", "callee")


def laser_chess(studio: Studio) -> None:
    studio.call()
    studio.game("laser-chess", game_of("laser-chess", "king_shot", 16, bent))
    studio.hang_up()
    studio.keep("laser-chess")


def chat(studio: Studio) -> None:
    studio.call("--personality", "chatty", baud=2400)
    for key in "helo\blo\n":
        studio.caller.client.say(key)
        studio.callee.event(schema.ChatText, lambda event: event.side == "away")
    studio.callee.client.say('+++ATH\r\nNO CARRIER\r\n\x1b[2J100% "ゲーム" ♞ ~}\n')
    studio.callee.client.clear_chat()
    studio.caller.event(schema.ChatCleared)
    studio.caller.client.clear_chat()
    studio.caller.client.say("bye\n")
    studio.hang_up()
    studio.keep("chat")


def slow_line(studio: Studio) -> None:
    studio.call(baud=300)
    studio.callee.client.say("just like 1987\n")
    studio.game("pente", short_pente()[:4])
    studio.callee.client.resign()
    studio.hang_up()
    studio.keep("300-baud")


def heavy_noise(studio: Studio) -> None:
    studio.call("--ber", 2e-3, "--junk", 12, "--seed", 1, baud=2400)
    studio.caller.client.say("is somebody running a vacuum cleaner?\n")
    studio.callee.client.say("it is the thunderstorm, and it is getting closer\n")
    studio.game("pente", short_pente())
    studio.hang_up()
    studio.keep("heavy-noise")


def failed_calls(studio: Studio) -> None:
    config = studio.lab.folder / "impatient.toml"
    config.write_text("[modem]\ndial_timeout = 2\n")
    one, other = studio.lab.emulate()
    studio.caller = studio.daemon("caller", one, "--config", config)
    studio.callee = studio.daemon("callee", other)
    for call, (number, name) in enumerate([(HOME, "busy"), (AWAY, "no-answer")]):
        studio.reach("idle")
        with suppress(ApiError):
            studio.caller.client.dial(number)
        studio.keep(name, call=call)
    studio.reach("idle")
    studio.keep("missed-call", "callee")


def lost_carrier_and_resumed(studio: Studio) -> None:
    moves = short_pente()
    studio.call("--delay", 0.2)
    studio.game("pente", moves[:6])
    studio.caller.client.move(moves[6])  # these two are still on their way when the line drops
    studio.caller.client.say("this may never arrive, since it takes a while to send. " * 8)
    studio.lab.control("line.drop", number=HOME)
    for end in (studio.caller, studio.callee):
        end.event(schema.GameResumed)
    studio.play(moves[7:], 7)
    studio.hang_up()
    studio.keep("lost-carrier")
    studio.keep("resumed-callee", "callee", call=-1)


def cable(studio: Studio) -> None:
    one, other = studio.lab.cable()
    studio.caller = studio.daemon("caller", one, "--direct", "--baud", 19200)
    studio.callee = studio.daemon("callee", other, "--direct", "--baud", 19200)
    studio.reach("connected")
    studio.callee.client.say("no modem needed\n")
    studio.game("pente", short_pente())
    studio.hang_up()
    studio.keep("cable")


def secret_then_killed(studio: Studio) -> None:
    secret = studio.lab.folder / "secret"
    secret.write_text("an example, and no good as a real secret\n")
    studio.call(both=("--secret-file", secret))
    studio.game("pente", short_pente()[:4])
    studio.caller.stop(signal.SIGKILL)
    studio.keep("killed-daemon")


def clock_and_offers(studio: Studio) -> None:
    studio.call()
    caller, callee = studio.caller, studio.callee
    studio.game("pente", ["K10", "L10", "A1"], clock="5+3", options={"variant": "keryo"})
    for asker, asked, kind, answer in [
        (callee, caller, "draw", "decline"),
        (caller, callee, "takeback", "accept"),
        (caller, callee, "draw", "accept"),
    ]:
        asker.client.offer(kind)
        asked.event(schema.GameOffered, lambda event: event.game.offer.side == "away")
        getattr(asked.client, answer)()
    studio.hang_up()
    studio.keep("clock-and-offers")


def guest(studio: Studio) -> None:
    one, other = studio.lab.emulate("--baud", 9600)
    callee = studio.daemon("callee", other, "--baud", 9600, "--auto-answer", "--guests")
    callee.reach("idle")
    with serial.Serial(str(one), timeout=PATIENCE) as terminal:
        for awaited, keys in GUESTS_CALL:
            assert terminal.read_until(awaited).endswith(awaited)
            terminal.write(keys)
        callee.event(schema.GameMoved, lambda event: event.game.peer.guest)
        callee.client.move("L10")
        terminal.read_until(b"L10")
        terminal.write(b"bye\r")
        callee.reach("idle")
    studio.keep("guest", "callee")
    callee.stop()


CALLS = (  # the slowest first
    slow_line,
    guest,
    heavy_noise,
    lost_carrier_and_resumed,
    failed_calls,
    chat,
    clock_and_offers,
    pente_captures,
    laser_chess,
    cable,
    secret_then_killed,
)


def make(call: Callable[[Studio], None], out: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="teled-") as folder, closing(Lab(Path(folder))) as lab:
        call(Studio(lab, out))


def make_all(out: Path) -> Iterator[str]:
    """Make every call, and yield whatever is wrong."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        making = {pool.submit(make, call, out): call.__name__ for call in CALLS}
        for count, made in enumerate(as_completed(making), 1):
            print(f"{count}/{len(CALLS)} {making[made]}", file=sys.stderr)
            if error := made.exception():
                yield f"{making[made]} failed: {error!r}"
    for path in files.find(out):
        for verdict in (files.replay(path), files.replay(path, exact=True)):
            if verdict.outcome != "ok":
                yield report.describe(verdict)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--freeze", action="store_true", help="keep a few for this release")
    freeze = parser.parse_args().freeze
    current, released = RECORDINGS / "current", RECORDINGS / "released" / version("teled")
    if freeze and released.exists():
        sys.exit(f"{released} is frozen already; remove it only if that release never went out")
    with tempfile.TemporaryDirectory(prefix="teled-") as folder:
        (out := Path(folder, "calls")).mkdir()
        if faults := list(make_all(out)):
            sys.exit("\n".join([*faults, "The recordings are as they were."]))
        for path in out.iterdir():  # calls that were added by hand stay
            shutil.copy(path, current)
        print(f"remade {current}")
        if freeze:
            released.mkdir(parents=True)
            for name in FROZEN:
                shutil.copy(current / f"{name}.jsonl", released)
            print(f"froze {released}")


if __name__ == "__main__":
    main()
