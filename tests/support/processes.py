"""Real daemons, emulators and cables, as processes that no test or benchmark leaves behind."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

from teled.daemon.api.schema import StatusChanged
from teled.daemon.client import BlockingClient, Disconnected

TELED = [sys.executable, "-m", "teled.daemon.cli"]
HOME, AWAY = "5550001", "5550002"
PATIENCE = 60  # seconds; only a failing test ever waits this long


def eventually(condition):
    """Poll for what gives no event, such as another process's file."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


class Daemon:
    """One `teled --port`. `client` is a BlockingClient, subscribed from the start."""

    def __init__(self, lab, name, port, flags, env):
        self.socket = lab.folder / f"{name}.sock"
        self.state_dir = lab.folder / f"{name}.state"
        self.log_file = lab.folder / f"{name}.log"
        places = ["--port", port, "--socket", self.socket, "--state-dir", self.state_dir]
        self._command = [*TELED, "--name", name, *places, *flags]
        self._lab, self._env, self._client = lab, env, None
        self.start()

    def start(self):
        with self.log_file.open("ab") as log:
            self.process = self._lab.spawn(self._command, env=self._env, stderr=log)

    @property
    def client(self):
        if self._client is None:
            self._client = eventually(self._connect)
            self._client.subscribe()
        return self._client

    def _connect(self):
        assert self.process.poll() is None, self.log
        with suppress(Disconnected):
            return BlockingClient(self.socket)

    @property
    def log(self):
        return self.log_file.read_text()

    def event(self, kind, condition=lambda event: True):
        """The next such event. Earlier ones are passed over."""
        events = self.client.events(PATIENCE)
        return next(event for event in events if isinstance(event, kind) and condition(event))

    def reach(self, state):
        """Wait until the daemon is in a state now, and give its status."""
        while (status := self.client.status()).state != state:
            self.event(StatusChanged)
        return status

    def stop(self, how=signal.SIGTERM):
        """Signal it, and give its exit status."""
        self.process.send_signal(how)
        status = self.process.wait(PATIENCE)
        self.close()
        return status

    def close(self):
        if self._client:
            self._client.close()
        self._client = None


class Lab:
    """Starts processes in one scratch folder, away from the user's own configuration."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("TELED_", "NOTIFY_"))}
        for kind in ("CONFIG_HOME", "STATE_HOME", "RUNTIME_DIR"):
            self.env[f"XDG_{kind}"] = str(folder)
        self._processes = []
        self._daemons = []

    def spawn(self, command, env=None, **options):
        options.setdefault("stdin", subprocess.DEVNULL)
        process = subprocess.Popen(list(map(str, command)), env=self.env | (env or {}), **options)
        self._processes.append(process)
        return process

    def run(self, *arguments, env=None):
        """A `teled` command, to its end."""
        return subprocess.run(
            [*TELED, *map(str, arguments)],
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def emulate(self, *flags):
        """Start `teled emulate --fast`, and give the two default ports."""
        modems = self.folder / "modems"
        process = self.spawn([*TELED, "emulate", modems, "--fast", *flags], stdout=subprocess.PIPE)
        assert process.stdout.readline().startswith(b"ready")
        return modems / HOME, modems / AWAY

    def control(self, method, **params):
        """Call a method of the emulator's control socket."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(self.folder / "modems" / "control.sock"))
            control.sendall(json.dumps(request).encode() + b"\n")
            with control.makefile() as replies:
                return json.loads(replies.readline())["result"]

    def cable(self, socat="socat"):
        """Start a null-modem cable, and give its two ends."""
        ends = self.folder / "cable-a", self.folder / "cable-b"
        self.spawn([socat, *(f"pty,rawer,link={end}" for end in ends)])
        eventually(lambda: all(end.exists() for end in ends))
        return ends

    def daemon(self, name, port, *flags, env=None):
        self._daemons.append(Daemon(self, name, port, flags, env))
        return self._daemons[-1]

    def pair(self, *flags, env=None):
        """Two daemons on unpaced modems, on hook. The second answers by itself."""
        ports = self.emulate("--unpaced", "--baud", 115200)
        flags = ("--baud", 115200, *flags)
        home = self.daemon("home", ports[0], *flags, env=env)
        away = self.daemon("away", ports[1], "--auto-answer", *flags, env=env)
        home.reach("idle")
        away.reach("idle")
        return home, away

    def call(self, *flags, env=None):
        """The same two, connected."""
        home, away = self.pair(*flags, env=env)
        home.client.dial(AWAY)
        away.reach("connected")
        return home, away

    def terminate(self):
        for process in reversed(self._processes):
            process.terminate()

    def close(self):
        for daemon in self._daemons:
            daemon.close()
        self.terminate()
        for process in self._processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
            with process:  # closes its pipes, and reaps it
                pass
