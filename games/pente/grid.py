"""The 19x19 grid: its points, their names and the lines through them."""

from typing import TypeAlias

Point: TypeAlias = int  # A1 is 0, B1 is 1, T19 is 360

SIZE = 19
COLUMNS = "ABCDEFGHJKLMNOPQRST"
POINTS = range(SIZE * SIZE)
NAMES = tuple(f"{column}{row + 1}" for row in range(SIZE) for column in COLUMNS)
CENTRE: Point = NAMES.index("K10")


def point_at(column: int, row: int) -> Point:
    """Both count from 0, at the bottom left."""
    return row * SIZE + column


def distance(a: Point, b: Point) -> int:
    """Steps from one point to the other, diagonal ones included."""
    return max(abs(a % SIZE - b % SIZE), abs(a // SIZE - b // SIZE))


def _ray(point: Point, across: int, up: int) -> tuple[Point, ...]:
    row, column = divmod(point, SIZE)
    columns = (column, SIZE, SIZE - 1 - column)[across + 1]
    rows = (row, SIZE, SIZE - 1 - row)[up + 1]
    step = point_at(across, up)
    return tuple(range(point + step, point + step * (min(columns, rows) + 1), step))


# For each point, the four lines through it, each as its two rays out to the edge.
LINES = tuple(
    tuple(
        (_ray(point, -across, -up), _ray(point, across, up))
        for across, up in ((1, 0), (0, 1), (1, 1), (-1, 1))
    )
    for point in POINTS
)
