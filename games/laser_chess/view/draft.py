"""A turn that is being entered: its actions are tried on the board before any is sent."""

from teled.games.laser_chess.grid import NAMES, Square
from teled.games.laser_chess.pieces import FACINGS, KINGS, Kind, Piece, army
from teled.games.laser_chess.rules import Board
from teled.games.laser_chess.turns import Fire, Move, Rotate, Turn, parts
from teled.games.laser_chess.view.beam import BeamAnimation
from teled.games.protocol import IllegalMove


class Draft:
    """While it has any action, the draft stands on the board as that board's last turn."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.seat = board.turn
        self.turn: Turn = ()

    @property
    def move_or_shot(self) -> Move | Fire | None:
        return parts(self.turn)[0]

    @property
    def rotation(self) -> Rotate | None:
        return parts(self.turn)[1]

    @property
    def kills_a_king(self) -> bool:
        removed = self.board.report().removed if self.turn else ()
        return any(letter.upper() == Kind.KING for _, letter in removed)

    def own(self, square: Square) -> Piece | None:
        piece = self.board.piece_at(square)
        return piece if piece and piece.seat == self.seat else None

    def lasers(self) -> list[Square]:
        pieces = {square: self.own(square) for square in army(self.board.cells, self.seat)}
        return [square for square, piece in pieces.items() if piece and piece.kind is Kind.LASER]

    def add(self, action: Move | Fire) -> None:
        self._become((*self.turn, action))

    def take_back(self) -> None:
        self._become(self.turn[:-1])

    def can_rotate(self, square: Square) -> bool:
        piece, rotation = self.own(square), self.rotation
        if piece is None or piece.kind is Kind.KING:
            return False
        return rotation is None or (self.turn[-1] is rotation and rotation.square == square)

    def rotate(self, square: Square) -> None:
        """One step clockwise. All the way round is no rotation, and leaves it free."""
        piece = self.own(square)
        if piece is None:
            raise IllegalMove(f"you have no piece on {NAMES[square]} to rotate")
        if piece.kind is Kind.KING:
            raise IllegalMove("rotating the king has no effect")
        if not self.can_rotate(square):
            raise IllegalMove("a turn has only one rotation")
        facings = FACINGS[piece.kind]
        facing = facings[(facings.index(piece.facing) + 1) % len(facings)]
        if self.rotation:
            self.take_back()
        if self.own(square) != piece._replace(facing=facing):
            self._become((*self.turn, Rotate(square, facing)))

    def _become(self, turn: Turn) -> None:
        if self.turn:
            self.board.pop()
        try:
            if turn:
                self.board.push(turn)
        except IllegalMove:
            if self.turn:
                self.board.push(self.turn)
            raise
        self.turn = turn


def last_beam(board: Board) -> BeamAnimation | None:
    """None unless a laser was fired in it."""
    turn = board.moves[-1] if board.moves else ()
    for at, action in enumerate(turn):
        if isinstance(action, Fire):
            board.pop()
            board.push(turn[:at])
            cells = board.cells
            board.pop()
            board.push(turn)
            return BeamAnimation(cells, action.square)
    return None


def played(board: Board, turn: Turn) -> tuple[bytes, BeamAnimation | None]:
    """The pieces and the beam that a turn would give, with the beam's victims still standing."""
    board.push(turn)
    cells, beam = board.cells, last_beam(board)
    board.pop()
    if beam:
        cells = bytes(beam.cells[at] if at in beam.dead else code for at, code in enumerate(cells))
    return cells, beam and beam.finish()


def winning_turn(board: Board) -> Turn | None:
    """A shortest turn with which the side to move would win at once."""
    seat = board.turn
    for turn in sorted(board.legal_moves(), key=len):
        last = turn[-1] if turn else None
        if isinstance(last, Fire) or (isinstance(last, Move) and board.cells[last.target] in KINGS):
            board.push(turn)
            outcome = board.outcome
            board.pop()
            if outcome and outcome.winner == seat:
                return turn
    return None


def squares_of(turn: Turn) -> list[Square]:
    """Where a turn moves from and to, fires and rotates."""
    return [
        square
        for action in turn
        for square in (action[:2] if isinstance(action, Move) else (action.square,))
    ]
