"""Lets a bot program play in a match.

The program is an ordinary client of a real daemon, which it finds through $TELED_SOCKET. That
daemon is in a call over loopback with a second one, where the match makes the opposing moves.
"""

import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from teled.daemon.api.schema import Side
from teled.daemon.cli.bot import python_command
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.match.contest import OUT_OF_TIME, Forfeit, MatchGame
from teled.daemon.client import ApiError, BlockingClient, Disconnected
from teled.daemon.system import require_posix
from teled.games.protocol import quote

PATIENCE_SECONDS = 60  # for a daemon to start, to connect or to pass on a move
POLL_SECONDS = 0.05
EXIT_SECONDS = 0.3  # for a program to see the result and exit, before it is told to
STOP_SECONDS = 6  # between SIGTERM and SIGKILL


class ProgramContestant:
    """A command that is started once for each game, after the opening.

    Everything that it starts is ended when `stack` closes.
    """

    def __init__(self, command: str, move_seconds: float, stack: ExitStack) -> None:
        require_posix("a match with a program")
        self.name = command
        self.seconds: list[float] = []
        self.failures: Counter[str] = Counter()
        self._words = _split(command)
        self._move_seconds = move_seconds
        self._program: subprocess.Popen[bytes] | None = None
        self._seat = 0
        self._own, self._opposite = _connected_daemons(stack)
        stack.callback(self._stop_program)

    def choose(self, game: MatchGame) -> Any:
        with suppress(ApiError):  # it resigned out of turn, which the wait below reports
            if self._program is not None:
                self._opposite.move(game.moves[-1])
        program = self._program or self._begin(game)
        start = time.monotonic()
        while True:
            exited = program.poll() is not None
            try:
                state = self._opposite.wait(1 if exited else POLL_SECONDS)
                break
            except ApiError as error:
                if error.name != "timeout":
                    raise
            if exited and not self.seconds:
                raise CommandFailed(
                    f"{quote(self.name)} exited with status {program.returncode} before its first"
                    " move; a bot must play home's side at the socket in $TELED_SOCKET"
                )
            if time.monotonic() - start > game.seconds_left:
                raise Forfeit(self._seat, "time", OUT_OF_TIME)
            if exited or time.monotonic() - start > self._move_seconds:
                too_slow = f"took over {self._move_seconds:g} s for a move"
                failure = f"exited with status {program.returncode}" if exited else too_slow
                raise Forfeit(self._seat, "resignation" if exited else "time", failure)
        if state.result and state.result.reason == "time":  # by the daemons' clocks
            loser = self._seat if state.result.winner == "home" else 1 - self._seat
            raise Forfeit(loser, "time", OUT_OF_TIME)
        if state.ply <= game.board.ply:
            raise Forfeit(self._seat, "resignation")
        self.seconds.append(time.monotonic() - start)
        return game.rules.parse(state.moves[game.board.ply])

    def finish(self, game: MatchGame) -> None:
        """End the daemons' game as the match's ended, so that the program sees the result."""
        if self._program is None:
            return
        with suppress(ApiError):  # it has ended there already
            if not game.board.outcome:
                (self._opposite if game.winner == self._seat else self._own).resign()
            elif game.board.ply % 2 == self._seat:
                self._opposite.move(game.moves[-1])
        with suppress(subprocess.TimeoutExpired):
            self._program.wait(EXIT_SECONDS)
        self._stop_program()

    def _begin(self, game: MatchGame) -> subprocess.Popen[bytes]:
        self._seat = game.board.ply % 2
        first: Side = "home" if self._seat else "away"
        clock = str(game.clock) if game.clock else None
        self._opposite.start(game.rules.name, first, None, dict(game.board.options), clock)
        for ply, move in enumerate(game.moves):
            mover = self._own if ply % 2 == self._seat else self._opposite
            mover.wait(PATIENCE_SECONDS)
            mover.move(move)
        try:
            self._program = _spawn(self._words, TELED_SOCKET=str(self._own.path))
        except OSError as error:
            raise BadInput(
                f"cannot run {quote(self._words[0])}: {error.strerror};"
                " a player is a level from 1 to 3, a Python file or a command"
            ) from None
        return self._program

    def _stop_program(self) -> None:
        if self._program is not None:
            _stop(self._program)
        self._program = None


def _split(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise BadInput(f"cannot read the command {quote(command)}: {error}") from None
    if not words:
        raise BadInput("a player is a level from 1 to 3, or a command; this one is empty")
    return python_command(words[0], words[1:]) if words[0].endswith(".py") else words


def _connected_daemons(stack: ExitStack) -> tuple[BlockingClient, BlockingClient]:
    """Clients of the program's daemon and of the opposite one, once the two are in a call."""
    folder = Path(stack.enter_context(TemporaryDirectory(prefix="teled-match-")))
    (folder / "empty.toml").touch()  # in place of the user's own configuration
    (folder / "secret").touch(0o600)  # keeps other users of this machine out of the call
    (folder / "secret").write_text(secrets.token_hex())
    with socket.create_server(("127.0.0.1", 0)) as unused:
        address = f"127.0.0.1:{unused.getsockname()[1]}"
    opposite = _daemon(stack, folder, "match", f"listen://{address}", "listening")
    own = _daemon(stack, folder, "bot", f"socket://{address}", "connected")
    _wait_for(opposite, "connected")
    return own, opposite


def _daemon(stack: ExitStack, folder: Path, name: str, port: str, state: str) -> BlockingClient:
    path, log = folder / f"{name}.sock", folder / f"{name}.log"
    command = [
        sys.executable,
        "-m",
        "teled.daemon.cli",
        "--direct",
        "--baud=115200",
        "--game-limit=0",
    ]
    command += [f"--name={name}", f"--port={port}", f"--socket={path}"]
    command += [f"--state-dir={folder / name}", f"--secret-file={folder / 'secret'}"]
    with log.open("wb") as errors:
        daemon = _spawn([*command, f"--config={folder / 'empty.toml'}"], errors.fileno())
    stack.callback(_stop, daemon)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while daemon.poll() is None and time.monotonic() < deadline:
        with suppress(Disconnected):
            client = stack.enter_context(BlockingClient(path))
            _wait_for(client, state)
            return client
        time.sleep(POLL_SECONDS)
    why = log.read_text(errors="replace").strip().rpartition("\n")[2]
    raise CommandFailed(f"cannot start a daemon for the match: {why}")


def _wait_for(client: BlockingClient, state: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (status := client.status()).state != state:
        if time.monotonic() > deadline:
            raise CommandFailed(f"the match's daemons cannot connect: {status.message}")
        time.sleep(POLL_SECONDS)


def _spawn(words: list[str], errors: int | None = None, **env: str) -> subprocess.Popen[bytes]:
    """In a session of its own, so that whatever it starts can be ended with it."""
    return subprocess.Popen(
        words,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=errors,
        env=os.environ | env,
        start_new_session=True,
    )


def _stop(process: subprocess.Popen[bytes]) -> None:
    for how in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, how)
            process.wait(STOP_SECONDS)
