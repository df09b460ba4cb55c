"""The main job: one real daemon, two modems and a listener, and six callers who play at once."""

import socket

from teled.daemon.api import schema
from tests.daemon.terminal.window import free_port
from tests.support.processes import PATIENCE

MOVES = ["K10", "A1", "L10", "A2", "M10", "A3", "N10", "B5", "O10"]
NUMBERS = ["5550001", "5550002", "5550003", "5550004"]


class Station:
    def __init__(self, name, daemon):
        self.name, self.daemon = name, daemon

    def challenge(self, other):
        self.daemon.client.challenge("pente", against=other.name)

    def accept(self, other):
        self.daemon.event(schema.Challenged)
        self.daemon.client.accept_challenge(other.name)

    def move(self, move):
        self.daemon.client.wait(PATIENCE)
        self.daemon.client.move(move)

    def leave(self):
        assert self.daemon.client.wait(PATIENCE).moves == tuple(MOVES)
        self.daemon.client.hangup()


class Guest:
    def __init__(self, name, port):
        self.name, self._heard = name, b""
        self._socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        for prompt, reply in (("Press Return", ""), ("Name:", name), ("Password:", "")):
            self._answer(prompt, reply)
        self._expect("> ")

    def _expect(self, text):
        while text.encode() not in self._heard:
            self._heard += (data := self._socket.recv(4096))
            assert data, self._heard
        self._heard = self._heard.partition(text.encode())[2]

    def _answer(self, prompt, reply):
        self._expect(prompt)
        self._socket.sendall(reply.encode() + b"\n")

    def accept(self, other):
        self._answer(f"{other.name} challenges", "yes")

    def move(self, move):
        self._answer(f"plays {MOVES[MOVES.index(move) - 1]}", move)

    def leave(self):
        self._answer(f"plays {MOVES[-1]}", "bye")
        while self._socket.recv(4096):
            pass
        self._socket.close()


def test_six_callers_play_at_once_and_their_recordings_replay(lab):
    lab.emulate("--unpaced", "--baud", 115200, *NUMBERS)
    modems = [lab.folder / "modems" / number for number in NUMBERS]
    port, calls = free_port(), lab.folder / "calls"
    flags = ("--baud", 115200, "--record", calls)
    more_lines = ("--port", modems[1], "--port", f"listen://127.0.0.1:{port}")
    hall = lab.daemon("Hall", modems[0], *more_lines, *flags, "--auto-answer", "--guests")
    network = (f"socket://127.0.0.1:{port}", "--direct")
    places = {"Attic": [modems[2]], "Cellar": [modems[3]], "Garage": network, "Loft": network}
    attic, cellar, garage, loft = (
        Station(name, lab.daemon(name, *place, *flags)) for name, place in places.items()
    )
    while any(hall.client.status(line).state != "idle" for line in (1, 2)):
        hall.event(schema.StatusChanged)
    for caller, number in zip((attic, cellar), NUMBERS, strict=False):
        caller.daemon.reach("idle")
        caller.daemon.client.dial(number)
    for caller in (garage, loft):
        caller.daemon.reach("connected")
    tables = [(attic, garage), (cellar, Guest("Porch", port)), (loft, Guest("Shed", port))]

    for first, second in tables:
        first.challenge(second)
        second.accept(first)
    for ply, move in enumerate(MOVES):
        for table in tables:
            table[ply % 2].move(move)
    assert hall.client.status().callers == 6
    for table in tables:
        for caller in table:
            caller.leave()
    wins = {each.name: each.wins for each in hall.client.scores()}
    assert [wins[first.name] for first, _ in tables] == [1, 1, 1]

    for daemon in (hall, *(each.daemon for each in (attic, cellar, garage, loft))):
        assert daemon.stop() == 0
    assert len(list(calls.iterdir())) == 6 + 4
    for mode in ((), ("--exact",)):
        replayed = lab.run("replay", *mode, calls)
        assert replayed.returncode == 0, replayed.stdout
