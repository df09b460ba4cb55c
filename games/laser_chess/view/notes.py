"""What is written beside the Laser Chess board: players, a piece's optics, the damage report."""

from teled.games.laser_chess import notation
from teled.games.laser_chess.grid import NAMES, STRAIGHT, Facing
from teled.games.laser_chess.optics import FACING_DIAGONALLY, FACING_STRAIGHT, Effect
from teled.games.laser_chess.pieces import PIECES, Kind, Piece
from teled.games.laser_chess.rules import Board
from teled.games.laser_chess.turns import Fire, Rotate, Turn
from teled.games.laser_chess.view.beam import BeamAnimation
from teled.games.laser_chess.view.board import INKS, badge
from teled.games.pgn_syntax import move_number
from teled.games.protocol import Report, Seat
from teled.games.view import Hue, Look, Row, Span, Table

DAMAGE_ROWS = 2  # at least; with more dead than this, they are listed without their names
DEAD_IN_A_ROW = 4

_BY_LETTER = {piece.letter: piece for piece in PIECES.values()}


def players(table: Table[Board]) -> Row:
    """Who has which colour, and how many pieces each has taken."""
    row = [Span("  ")]
    for seat in Seat:
        taken = table.board.captures[seat]
        row += [
            badge(Piece(seat, Kind.KING, Facing.N), table.look),
            Span(f" {table.names[seat]}", INKS[seat], bold=True),
            Span(f" +{taken:<3}" if taken else "     ", Hue.DIM),
        ]
    return row


def last_turn(board: Board) -> Row:
    if not board.moves:
        return []
    move = Span(notation.write(board.moves[-1]), INKS[1 - board.turn], bold=True)
    return [Span(f"{move_number(board.ply - 1)} ", Hue.DIM), move]


def caption(piece: Piece | None) -> list[Row]:
    """Two rows that say what a beam does to the piece."""
    if piece is None:
        return [[], []]
    straight = piece.facing in STRAIGHT
    sides = ("front", "side", "back") if straight else ("front", "back")
    effects = (FACING_STRAIGHT if straight else FACING_DIAGONALLY)[piece.kind]
    optics = []
    for side, effect in zip(sides, effects, strict=True):
        ink = Hue.RED if effect is Effect.DIES else Hue.GREEN
        optics += [Span(f"  {side}: ", Hue.DIM), Span(effect.name.lower(), ink)]
    facing = "" if piece.kind is Kind.KING else f" facing {piece.facing.name}"
    name = Span(f"  {piece.kind.noun.capitalize()}{facing}", INKS[piece.seat], bold=True)
    return [[name, Span(", hit by a beam on the", Hue.DIM)], optics]


def damage(report: Report | None, look: Look) -> list[Row]:
    """`report` is None while the beam is on its way."""
    dead = [(name, _BY_LETTER[letter]) for name, letter in report.removed] if report else []
    rows: list[Row] = []
    if len(dead) > DAMAGE_ROWS:
        for at in range(0, len(dead), DEAD_IN_A_ROW):
            rows.append(
                [
                    span
                    for name, piece in dead[at : at + DEAD_IN_A_ROW]
                    for span in (badge(piece, look), Span(f" {name} ", Hue.RED))
                ]
            )
    elif report:
        fate = "shot" if report.beam else "taken"
        for name, piece in dead:
            rows.append([badge(piece, look), Span(f" {piece.kind.noun} {fate} on {name}", Hue.RED)])
        rows = rows or [[Span("No damage", Hue.DIM)]]
    return rows + [[]] * (DAMAGE_ROWS - len(rows))


def in_words(turn: Turn) -> str:
    """A turn as an instruction, for a player who does not know the notation."""
    parts = []
    for action in turn:
        if isinstance(action, Fire):
            parts.append("fire")
        elif isinstance(action, Rotate):
            parts.append(f"turn {NAMES[action.square]} to face {action.facing.name}")
        else:
            promotion = f" as a {action.promotion.noun}" if action.promotion else ""
            parts.append(f"move {NAMES[action.origin]} to {NAMES[action.target]}{promotion}")
    words = ", then ".join(parts) or "pass"
    return f"{words[0].upper()}{words[1:]}."


def forecast(beam: BeamAnimation, home: Seat) -> str:
    """What a shot that has not been fired would destroy."""
    dead = {square: PIECES[beam.cells[square]] for square in beam.dead}
    if len(dead) > 1:
        own = [piece.kind for piece in dead.values() if piece.seat == home]
        losses = "YOUR KING" if Kind.KING in own else f"{len(own)} of yours"
        return f"It destroys {len(dead)} pieces, {losses} among them."
    for square, piece in dead.items():
        owner = "YOUR" if piece.seat == home else "their"
        return f"It destroys {owner} {piece.kind.noun} on {NAMES[square]}."
    return "It destroys nothing."
