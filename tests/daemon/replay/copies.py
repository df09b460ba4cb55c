"""The recorded calls, and copies of them with one thing changed."""

import json
from pathlib import Path

RECORDINGS = Path(__file__).parents[2] / "recordings"
CURRENT = RECORDINGS / "current"
RELEASED = RECORDINGS / "released"


def find(name):
    """Such as "cable", or "0.1.0/cable"."""
    return (RELEASED if "/" in name else CURRENT) / f"{name}.jsonl"


class Copy:
    """A recording as a list of objects, in which `lines[n - 1]` is line n."""

    def __init__(self, source):
        self.path = find(source) if isinstance(source, str) else source
        self.lines = [json.loads(line) for line in self.path.read_bytes().splitlines()]

    def all(self, kind, condition=lambda value: True):
        """The number and the value of each such line."""
        lines = enumerate(self.lines[1:], 2)
        return [(n, line[kind]) for n, line in lines if kind in line and condition(line[kind])]

    def events(self, name, condition=lambda event: True):
        return self.all("event", lambda event: event["type"] == name and condition(event))

    def commands(self, name):
        return self.all("command", lambda command: command["do"] == name)

    def asked(self, method):
        return self.all("seat", lambda asked: asked[0] == method)

    def moves(self, side=None):
        return self.events("game.moved", lambda e: side in (None, e["game"]["last"]["side"]))

    def before(self, number, kind):
        return [line for line in self.all(kind) if line[0] < number][-1]

    def after(self, number, kind, condition=lambda value: True):
        return next(line for line in self.all(kind, condition) if line[0] > number)

    def drop(self, number):
        """Blank a line, so that the others keep their numbers."""
        self.lines[number - 1] = {}

    def __bytes__(self):
        return "".join(f"{json.dumps(line) if line else ''}\n" for line in self.lines).encode()

    def save(self, folder, name="copy.jsonl"):
        (folder / name).write_bytes(bytes(self))
        return folder / name
