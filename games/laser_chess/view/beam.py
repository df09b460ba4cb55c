"""A shot's animation: which parts of the beam are lit at each frame."""

from itertools import pairwise
from typing import Self

from teled.games.laser_chess.grid import RAYS, STRAIGHT, Facing, Square
from teled.games.laser_chess.optics import strike, trace
from teled.games.laser_chess.pieces import PIECES


class BeamAnimation:
    """The beam enters one more square of each branch at every frame."""

    def __init__(self, cells: bytes, laser: Square) -> None:
        self.cells = cells  # as they stood when the laser fired
        self._frame = 0
        shot = trace(cells, laser)
        self._arms = [(0, laser, PIECES[cells[laser]].facing)]  # (frame, square, side of it)
        self._reached = {laser: 0}
        for branch in shot.branches:
            self._follow(branch)
        self.dead = shot.dead
        self._last_frame = max(frame for frame, _, _ in self._arms) + 1

    def _follow(self, branch: tuple[Square, ...]) -> None:
        first = self._reached[branch[0]] + 1
        for frame, (start, end) in enumerate(pairwise(branch), first):
            heading = next(way for way in STRAIGHT if end in RAYS[start][way])
            piece = PIECES.get(self.cells[end])
            exits = strike(piece, heading)[1] if piece else (heading,)
            self._arms += [(frame, end, side) for side in (heading.turned(4), *exits)]
            self._reached.setdefault(end, frame)

    @property
    def finished(self) -> bool:
        return self._frame == self._last_frame

    def advance(self) -> bool:
        if self.finished:
            return False
        self._frame += 1
        return True

    def finish(self) -> Self:
        self._frame = self._last_frame
        return self

    def arms(self) -> dict[Square, frozenset[Facing]]:
        """For each square that the beam has reached, the sides of it that the beam crosses."""
        lit: dict[Square, frozenset[Facing]] = {}
        for frame, square, side in self._arms:
            if frame <= self._frame:
                lit[square] = lit.get(square, frozenset()) | {side}
        return lit
