"""Pente's rules in words, for a player who has only lines of text."""

from teled.games.pente.variants import Variant

_PLAY = "Take turns to put a stone on an empty point. X moves first, on the centre."
_CAPTURE = "In X O O . an X on the dot captures both O's, along a row, a column or a diagonal."
_SAFE = "Moving in between two enemies is safe."
_POOF = "If your stone completes such a line of your own between two enemies, you lose the line."
_TOURNAMENT = "X's second stone must lie outside H8 to M12."
_WIDE = "Nor may it go three or four points from the centre along its row or column."
_NOTATION = "A move is a column, A to T without I, and a row, 1 to 19. The centre is K10."


def explain(variant: Variant, *, tournament: bool) -> str:
    paragraphs = [
        _PLAY + f" {_TOURNAMENT}" * tournament + f" {_WIDE}" * variant.wide_opening,
        variant.aim,
        f"{_CAPTURE} {_POOF if variant.poof else _SAFE}",
        _NOTATION,
    ]
    return "\n".join(paragraphs)
