"""Pente's rules in words, for a player who has only lines of text."""

from teled.games.pente.variants import Variant

_PLAY = "Take turns to put a stone on an empty point."
_CENTRE = "X moves first, on the centre."
_D_PENTE = (
    "To begin, the first player places X, O, X and O anywhere: K10 L10 K11 M12."
    " The second answers KEEP to play O, or SWAP N9 to play X and place the fifth stone."
)
_SWAP2 = (
    "To begin, the first player places X, O and X anywhere: K10 L10 K11."
    " The second answers KEEP N9 to play O and place the fourth stone, SWAP to play X,"
    " or two more stones: M12 N9. After two more, the first player answers KEEP to play X,"
    " or SWAP J8 to play O and place the sixth stone."
)
_CAPTURE = "In X O O . an X on the dot captures both O's, along a row, a column or a diagonal."
_SAFE = "Moving in between two enemies is safe."
_POOF = "If your stone completes such a line of your own between two enemies, you lose the line."
_TOURNAMENT = "X's second stone must lie outside H8 to M12."
_WIDE = "Nor may it go three or four points from the centre along its row or column."
_NOTATION = "A move is a column, A to T without I, and a row, 1 to 19. The centre is K10."


def explain(variant: Variant, *, tournament: bool) -> str:
    opening = _CENTRE + f" {_TOURNAMENT}" * tournament + f" {_WIDE}" * variant.wide_opening
    if variant.opening_stones:
        opening = _SWAP2 if variant.may_pass_choice else _D_PENTE
    paragraphs = [
        f"{_PLAY} {opening}",
        variant.aim,
        f"{_CAPTURE} {_POOF if variant.poof else _SAFE}",
        _NOTATION,
    ]
    return "\n".join(paragraphs)
