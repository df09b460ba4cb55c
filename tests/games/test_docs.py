"""The pages about games show what the code does."""

import doctest
import re
from pathlib import Path

import pytest

from teled.games import laser_chess, pente
from teled.games.laser_chess import Facing, Kind, Piece
from teled.games.laser_chess.diagram import glyph
from teled.games.laser_chess.optics import strike
from teled.games.protocol import Seat

GAMES, WIRE, BOTS, PLUGINS = (
    (Path(__file__).parents[2] / "docs" / f"{name}.md").read_text()
    for name in ("games", "wire", "bots", "plugins")
)
TINY = Path(__file__).parent / "tiny"
N, E, S, W = Facing.N, Facing.E, Facing.S, Facing.W


def optics(kind, facing):
    """A piece hit from the north, the west and the south, with its fate under each."""
    piece = Piece(Seat.FIRST, kind, facing)
    rows = [f"{label:15}" for label in ("", f"{kind.noun} {facing.name}", "", "")]
    for heading in (S, E, N):
        effect, exits = strike(piece, heading)
        arrows = {N: "", E: "", S: "", W: ""}
        arrows[heading.turned(4)] = {S: "v", E: "-->", N: "^"}[heading]
        for way in exits:
            arrows[way] += {N: "^", E: "-->", S: "v", W: "<--"}[way]
        tile = (
            f"    {arrows[N]}",
            f"{arrows[W]:>3} {glyph(piece)} {arrows[E]}",
            f"    {arrows[S]}",
            f"  {effect.name.lower()}",
        )
        rows = [f"{row}{part:16}" for row, part in zip(rows, tile, strict=True)]
    return "\n".join(row.rstrip() for row in rows)


PIECES = [(kind, N) for kind in Kind if kind not in (Kind.KING, Kind.MIRROR_PAWN)]
PIECES += [(Kind.ROOK, Facing.NE), (Kind.MIRROR_PAWN, Facing.NE)]


@pytest.mark.parametrize(("kind", "facing"), PIECES)
def test_the_optics(kind, facing):
    assert optics(kind, facing) in GAMES


def test_the_setup():
    assert laser_chess.GAME.board().diagram() in GAMES


def test_the_encodings():
    section = WIRE.partition("## The games' bytes")[2]
    rows = re.findall(r"^\| `([^`]+)` \| `([0-9a-f ]+)` \|", section, re.MULTILINE)
    assert len(rows) == 14
    for text, data in rows:
        game = pente.GAME if text[0].isupper() or text[:4] in ("keep", "swap") else laser_chess.GAME
        assert game.encode(game.parse(text)).hex(" ") == data


def test_the_python_examples():
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", BOTS, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, "bots.md", None, 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert (failed, tried > 10) == (0, True)


def test_the_third_game_is_the_one_that_the_tests_play():
    assert "(../tests/games/tiny/teled_nim.py)" in PLUGINS
    assert "nim = teled_nim:GAME" in (TINY / "teled_nim-1.0.dist-info/entry_points.txt").read_text()
    assert '[project.entry-points."teled.games"]\nnim = "teled_nim:GAME"' in PLUGINS
