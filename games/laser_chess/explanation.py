"""Laser Chess's rules in words, with a key to the small diagram. They read alike in capitals."""

_PARAGRAPHS = (
    "Take or shoot the enemy king. In a turn, move a piece or fire a laser. Before or after that,"
    " you may also rotate one piece. A beam treats both sides alike.",
    "Write E2E3 to move, D1* to fire, D2@SW to rotate, D2@SW D1* to do both, E8E9=Q to promote,"
    " or PASS.",
    "The board shows a piece's letter, facing and side. NV2 is a knight facing south, of side 2,"
    " Black. S^1 is a shield pawn facing north, of side 1, White. North is up: ^N >E VS <W.",
    "K, Q, R, B and N move as in chess, with no check or castling. L moves as K. The pawns P, S"
    " and M step or take one square forward, straight or diagonally.",
    "A beam kills what it hits, except:",
    "K king, L laser: no exception.",
    "Q queen: hit in front, it jumps her and the next square.",
    "R rook: a mirror. R- and R! send back a beam that hits a face; R/ and R\\ turn any beam.",
    "B bishop: from a side it leaves by the front; from behind it rebounds.",
    "N knight: from the front or behind it splits left and right.",
    "P super pawn: from the front or a side it leaves by the front.",
    "S shield pawn: the front absorbs it.",
    "M mirror pawn: the stroke is its mirror, which turns it. M\\ faces NE, M/ SE, \\M SW, /M NW.",
)
TEXT = "\n".join(_PARAGRAPHS)
