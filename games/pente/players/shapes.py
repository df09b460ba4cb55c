"""The shapes that the Pente player looks for along a line.

`X` is a stone of the shape's owner, `O` the opponent's, `.` an empty point, and `*` an empty
point where the owner would play. Every shape also stands for its mirror image.
"""

from enum import IntEnum

from teled.games.pente.grid import LINES as RAYS
from teled.games.pente.grid import POINTS

WINDOW = 6  # points: enough to tell an open three from a closed one

# Every row, column and diagonal that is long enough for a capture.
LINES = tuple(
    (point, *ahead)
    for direction in range(4)
    for point in POINTS
    for behind, ahead in [RAYS[point][direction]]
    if not behind and len(ahead) >= 3
)


class Tactic(IntEnum):
    """What a move can make."""

    FIVE = 0
    FOUR = 1
    OPEN_FOUR = 2
    CAPTURE = 3
    CAPTURE_THREAT = 4


FIVE, FOUR, OPEN_FOUR, CAPTURE, CAPTURE_THREAT = Tactic

TACTICS = {
    FIVE: ("*XXXX", "X*XXX", "XX*XX"),
    FOUR: ("**XXX", "*X*XX", "*XX*X", "*XXX*", "X**XX", "X*X*X"),
    OPEN_FOUR: (".*XXX.", ".X*XX."),
    CAPTURE: ("*OOX",),
    CAPTURE_THREAT: ("*OO*",),
}

# What a position is judged by. weights.py gives each its worth.
ASSETS = {
    "room for five, one placed": ("X....", ".X...", "..X.."),
    "room for five, two placed": ("XX...", "X.X..", "X..X.", "X...X", ".XX..", ".X.X."),
    "room for five, three placed": ("..XXX", ".X.XX", ".XX.X", ".XXX.", "X..XX", "X.X.X"),
    "open one": (".X....", "..X..."),
    "open two": (".XX...", "..XX.."),
    "open two, one apart": (".X.X..",),
    "open two, two apart": (".X..X.",),
    "open three": (".XXX..",),
    "open split three": (".X.XX.",),
    "pair": (".XX.",),
    "pair under attack": ("OXX.",),
    "pair between enemies": ("OXXO",),
    "stone beside an enemy": ("OX..",),
    "split two beside an enemy": ("OX.X.",),
    "gap between enemies": ("OX.O",),
    "three": (".XXX.",),
    "three beside an enemy": ("OXXX.",),
    "blocked four": ("OXXXXO",),
}


def both_ways(shapes: tuple[str, ...]) -> list[str]:
    return sorted({way for shape in shapes for way in (shape, shape[::-1])})


def as_seen_by_opponent(shape: str) -> str:
    return shape.translate(str.maketrans("XO", "OX"))
