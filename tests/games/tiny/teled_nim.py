"""Nim: take one to three of ten sticks. Whoever takes the last one wins."""

from teled.games.protocol import (
    BadNotation,
    BadOption,
    BadPosition,
    IllegalMove,
    Outcome,
    Report,
    Seat,
)

STICKS = 10


class Board:
    def __init__(self):
        self.moves = []
        self.options = {}

    @property
    def left(self):
        return STICKS - sum(self.moves)

    @property
    def ply(self):
        return len(self.moves)

    @property
    def captures(self):
        return sum(self.moves[0::2]), sum(self.moves[1::2])

    @property
    def outcome(self):
        return None if self.left else Outcome(Seat((self.ply - 1) % 2), "last_stick")

    def legal_moves(self):
        return [take for take in (1, 2, 3) if take <= self.left]

    def push(self, take):
        if take not in self.legal_moves():
            raise IllegalMove(f"cannot take {take} of {self.left}")
        self.moves.append(take)

    def pop(self):
        return self.moves.pop()

    def report(self):
        return Report()

    def position(self):
        return str(self.left)

    def digest(self):
        return bytes(self.moves)

    def diagram(self):
        return "|" * self.left + "." * (STICKS - self.left)


class Player:
    def choose(self, board):
        return board.left % 4 or 1


class Nim:
    name = "nim"
    title = "Nim"
    rules_version = 1

    def board(self, position=None, options=None):
        if position not in (None, str(STICKS)):
            raise BadPosition(f"Nim starts from {STICKS} sticks")
        if options:
            raise BadOption("Nim has no options")
        return Board()

    def parse(self, text):
        if text.strip() not in ("1", "2", "3"):
            raise BadNotation("a move is 1, 2 or 3")
        return int(text)

    def format(self, take):
        return str(take)

    def encode(self, take):
        return bytes([take])

    def decode(self, data):
        if data not in (b"\1", b"\2", b"\3"):
            raise BadNotation("a move is one byte, 1 to 3")
        return data[0]

    def player(self, level, seed):
        return Player()


GAME = Nim()
