"""Laser Chess on a terminal: the keys and modes of the 1990 game, and a mouse."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from teled.games.laser_chess import notation
from teled.games.laser_chess.grid import NAMES, SIZE, Square, square_at
from teled.games.laser_chess.pieces import KINGS, PROMOTIONS, Kind
from teled.games.laser_chess.rules import Board
from teled.games.laser_chess.turns import Fire, Move, Turn
from teled.games.laser_chess.view import learning, notes
from teled.games.laser_chess.view.beam import BeamAnimation
from teled.games.laser_chess.view.board import Mark, Picture
from teled.games.laser_chess.view.draft import Draft, last_beam, played, squares_of, winning_turn
from teled.games.protocol import IllegalMove
from teled.games.view import KEYPAD, Guide, Lesson, NotABoardKey, Scene, Table, View

# Key -> (right, up). The manual's three clusters are laid out as the keypad is.
_STEPS = (
    KEYPAD
    | dict(zip("qwesdzxc", KEYPAD.values(), strict=True))
    | dict(zip("78946123", KEYPAD.values(), strict=True))
    | {"i": (0, 1), "j": (-1, 0), "k": (0, -1), "l": (1, 0)}
)
_SYNONYMS = {"tab": "enter", "f5": "p"}


class LaserChessView:
    """A turn is drafted on the board, and only Esc or Enter sends it, unless it ends the game."""

    about: ClassVar[str] = (
        "Chess with mirrors. Capture the enemy king, or bounce your laser's beam into it."
        " Each turn, move or fire, and rotate."
    )
    guide: ClassVar[Guide] = (
        ("Arrows, 1-9", "move the cursor; so do"),
        ("", "QWE SD ZXC and I JL K"),
        ("Space", "select, or rotate, a piece"),
        ("Enter Tab", "move there; finish rotating"),
        ("P F5 ^K", "MOVE mode or ROTATE mode"),
        ("F9 ^E", "show a shot; Enter fires it"),
        ("Backspace", "undo part of the turn"),
        ("Esc Enter", "end the turn"),
        ("F", "turn the board round"),
        ("?", "the pieces, and lessons"),
        ("Click", "select, then move there"),
        ("Right click", "rotate"),
    )
    takes_letters: ClassVar[bool] = True
    can_flip: ClassVar[bool] = True
    lessons: ClassVar[Sequence[Lesson]] = learning.LESSONS
    legend = staticmethod(learning.legend)

    def __init__(self, table: Table[Board], /) -> None:
        self._table = table
        self._board = board = table.board
        self._draft = Draft(board)
        self._beam = last_beam(board)
        # Home watched its own shot when it fired.
        if self._beam and board.turn != table.home:
            self._beam.finish()
        self._last_turn = notes.last_turn(board)
        self._last_squares = squares_of(board.moves[-1]) if board.moves else []
        self._hint = notation.parse(table.hint) if table.hint else None
        self._hinted = squares_of(self._hint or ())
        self._played_hint = played(board, self._hint) if self._hint else None
        self._preview: BeamAnimation | None = None  # home's shot, or the one in `_threat`
        self._threat: Turn | None = None  # the winning reply that home has been warned of
        self._cursor = [*self._hinted, *self._draft.lasers(), board.cells.find(KINGS[table.home])][
            0
        ]
        self._selected: Square | None = None
        self._rotate_mode = False
        self._promoting: Move | None = None
        self._passing = False

    def press(self, key: str, /) -> str | None:
        confirms = key == "enter"  # Tab does all else that Enter does
        key = _SYNONYMS.get(key, key.lower())
        preview, threat, passing = self._preview, self._threat, self._passing
        self._preview, self._threat, self._passing = None, None, False
        self._played_hint = None
        if threat and (confirms or key == "esc"):
            return notation.write(self._draft.turn)
        if passing:
            return self._end_turn() if confirms or key == "y" else None
        if self._promoting:
            self._promote(self._promoting, key)
        elif preview and not threat and key in ("enter", "f9", "esc", "backspace"):
            if confirms or key == "f9":
                self._fire()
        elif (key == "esc" and self._draft.turn) or (confirms and self._is_ready):
            return self._end_turn()
        elif key in _STEPS:
            self._step(*_STEPS[key])
        elif key.startswith("click "):
            self._click(NAMES.index(key[-2:]), right="right" in key)
        elif key in _ACTIONS:
            _ACTIONS[key](self)
        elif len(key) == 1:
            raise NotABoardKey
        return notation.write(self._draft.turn) if self._draft.kills_a_king else None

    def advance(self) -> bool:
        return self._beam is not None and self._beam.advance()

    def draw(self, lit: bool, /) -> Scene:
        table, beam, preview = self._table, self._beam, self._preview
        cells = preview.cells if preview else self._board.cells
        marks, shown_beam = self._marks(lit), preview or beam
        if self._played_hint and lit:
            after, shot = self._played_hint
            # A piece is shown on its new square only where it flashes between the two.
            if shot or (table.can_move and not table.look.slow):
                cells, shown_beam = after, shot
                marks |= dict.fromkeys(shot.dead if shot else (), Mark.DOOMED)
        picture = Picture(cells, table.look, marks, shown_beam, table.flipped)
        piece = self._board.piece_at(self._cursor) if table.can_move else None
        board = [notes.players(table), *picture.whole(), *notes.caption(piece)]
        report = self._board.report() if beam is None or beam.finished else None
        panels = [("DAMAGE REPORT", [*notes.damage(report, table.look), self._last_turn])]
        if not self._table.can_move:
            return Scene(board, panels)
        return Scene(board, panels, self._keys(), self._prompt())

    @property
    def _is_ready(self) -> bool:
        """Whether Enter has nothing left to do but to end the turn."""
        return bool(self._draft.turn) and not self._rotate_mode and self._selected is None

    def _step(self, right: int, up: int) -> None:
        if self._table.flipped:
            right, up = -right, -up
        rank, file = divmod(self._cursor, SIZE)
        if 0 <= file + right < SIZE and 0 <= rank + up < SIZE:
            self._cursor = square_at(file + right, rank + up)

    def _click(self, square: Square, *, right: bool) -> None:
        self._cursor = square
        if right:
            self._rotate()
        elif self._selected is not None and not self._draft.own(square):
            self._enter()
        else:
            self._space()

    def _space(self) -> None:
        if self._rotate_mode:
            self._rotate()
            return
        self._require_no_move_or_shot()
        if not self._draft.own(self._cursor):
            raise IllegalMove(
                f"you have no piece on {NAMES[self._cursor]}"
                if self._selected is None
                else "Enter moves the selected piece"
            )
        self._selected = None if self._selected == self._cursor else self._cursor
        self._drafted()

    def _enter(self) -> None:
        if self._rotate_mode:
            self._rotate_mode = False
            return
        self._require_no_move_or_shot()
        if self._selected is None:
            raise IllegalMove("select a piece with Space first")
        move, piece = Move(self._selected, self._cursor), self._draft.own(self._selected)
        if piece and piece.may_promote(move.target) and move.target in self._destinations():
            self._promoting = move
        else:
            self._do(move)

    def _promote(self, move: Move, key: str) -> None:
        if key.upper() in PROMOTIONS:
            self._do(move._replace(promotion=Kind(key.upper())))
        elif key == "p":
            self._do(move)
        elif key in ("backspace", "esc"):
            self._promoting = None

    def _laser(self) -> Square:
        self._require_no_move_or_shot()
        lasers = self._draft.lasers()
        if not lasers:
            raise IllegalMove("you have no laser left")
        chosen = [square for square in lasers if square == self._cursor]
        if not chosen and len(lasers) > 1:
            raise IllegalMove("put the cursor on the laser that is to fire")
        return (chosen or lasers)[0]

    def _show_shot(self) -> None:
        self._preview = BeamAnimation(self._board.cells, self._laser()).finish()

    def _fire(self) -> None:
        self._do(Fire(self._laser()))
        self._beam = last_beam(self._board)

    def _end_turn(self) -> str | None:
        """The turn to send, or None after setting up a warning that it loses the king."""
        board, turn = self._board, self._draft.turn
        if self._table.warns:
            if not turn:
                board.push(turn)
            if threat := winning_turn(board):
                board.push(threat)
                beam = last_beam(board)
                board.pop()
                self._threat, self._preview = threat, beam and beam.finish()
            if not turn:
                board.pop()
        return None if self._threat else notation.write(turn)

    def _do(self, action: Move | Fire) -> None:
        self._draft.add(action)
        self._selected, self._promoting, self._rotate_mode = None, None, False
        self._drafted()

    def _rotate(self) -> None:
        self._draft.rotate(self._cursor)
        self._selected = None
        self._drafted()

    def _switch_mode(self) -> None:
        self._rotate_mode, self._selected = not self._rotate_mode, None

    def _undo(self) -> None:
        if self._selected is not None:
            self._selected = None
        elif self._draft.turn:
            self._draft.take_back()
            self._drafted()

    def _ask_to_pass(self) -> None:
        self._passing = True

    def _drafted(self) -> None:
        """The opponent's beam is stale once home handles a piece."""
        if not isinstance(self._draft.move_or_shot, Fire):
            self._beam = None

    def _require_no_move_or_shot(self) -> None:
        if self._draft.move_or_shot:
            raise IllegalMove("a turn has only one move or shot; Esc ends it")

    def _destinations(self) -> list[Square]:
        return [] if self._selected is None else self._board.destinations(self._selected)

    def _marks(self, lit: bool) -> dict[Square, Mark]:
        marks = dict.fromkeys([*self._last_squares, *squares_of(self._draft.turn)], Mark.LAST)
        marks |= dict.fromkeys(self._hinted, Mark.HINT)
        if self._table.can_move:
            marks |= dict.fromkeys(self._destinations(), Mark.LEGAL)
            if self._selected is not None:
                marks[self._selected] = Mark.SELECTED
            marks[self._cursor] = Mark.CURSOR if lit else Mark.DIM_CURSOR
        if self._threat:
            marks |= dict.fromkeys(squares_of(self._threat), Mark.DOOMED)
        return marks | dict.fromkeys(self._preview.dead if self._preview else (), Mark.DOOMED)

    def _keys(self) -> list[tuple[str, str]]:
        """As the manual has it, a key that is not listed is not available."""
        draft = self._draft
        if self._passing:
            return [("enter", "pass"), ("esc", "play on")]
        if self._threat:
            return [("backspace", "undo"), ("enter", "play it")]
        if self._preview:
            return [("enter", "fire"), ("esc", "cancel")]
        if self._promoting:
            return [*((kind.lower(), kind.noun) for kind in PROMOTIONS), ("p", "stay a pawn")]
        moving = not self._rotate_mode and not draft.move_or_shot
        offers = (
            (" ", "select", moving and self._selected is None),
            ("enter", "move", moving and self._selected is not None),
            (" ", "rotate", self._rotate_mode and self._may_rotate()),
            ("enter", "finish", self._rotate_mode),
            ("p", "MOVE mode", self._rotate_mode and not draft.move_or_shot),
            ("p", "ROTATE mode", not self._rotate_mode and self._may_rotate()),
            ("f9", "aim", not draft.move_or_shot and bool(draft.lasers())),
            ("esc", "end turn", True),
            ("backspace", "undo", bool(draft.turn) or self._selected is not None),
        )
        return [(key, meaning) for key, meaning, available in offers if available]

    def _may_rotate(self) -> bool:
        rotation = self._draft.rotation
        return rotation is None or self._draft.can_rotate(rotation.square)

    def _prompt(self) -> str:
        draft = self._draft
        if self._threat:
            fate, reply = "shot" if self._preview else "taken", notation.write(self._threat)
            return f"CAREFUL: your king can then be {fate}, by {reply}. Enter plays it anyway."
        if self._preview:
            return f"Enter fires. {notes.forecast(self._preview, self._table.home)}"
        if self._hint and self._played_hint:
            return notes.in_words(self._hint)
        prompts = (
            (self._passing, "You have done nothing yet. Pass the turn? Enter confirms."),
            (self._promoting, "Promote the pawn to what? Q, R, B, N or L."),
            (
                draft.move_or_shot and draft.rotation and not self._rotate_mode,
                "Enter or Esc ends your turn.",
            ),
            (self._rotate_mode, "ROTATE mode. Space turns the piece at the cursor."),
            (
                draft.move_or_shot,
                "Enter or Esc ends your turn. Or press P, and rotate a piece first.",
            ),
            (self._selected is not None, "MOVE mode. Go to a marked square and press Enter."),
            (draft.rotation, "MOVE mode. Move, fire, or end the turn with Esc."),
        )
        usual = "Your move. MOVE mode: Space selects a piece, F9 shows a shot."
        return next((prompt for applies, prompt in prompts if applies), usual)


_ACTIONS: dict[str, Callable[[LaserChessView], None]] = {
    " ": LaserChessView._space,
    "enter": LaserChessView._enter,
    "esc": LaserChessView._ask_to_pass,
    "p": LaserChessView._switch_mode,
    "f9": LaserChessView._show_shot,
    "backspace": LaserChessView._undo,
}

_: type[View] = LaserChessView  # has mypy check it against the protocol
