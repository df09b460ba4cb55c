"""A board that counts for nothing: try moves from a position, or play on against the computer."""

from dataclasses import replace

from teled.daemon.screen import boxes, views, wording
from teled.daemon.screen.boxes import Box
from teled.daemon.screen.display import Display
from teled.daemon.screen.page import BODY_COLUMNS, BODY_ROWS, Page, Sheet
from teled.daemon.screen.rows import wrap
from teled.games.boards import board_of
from teled.games.players import LEVELS
from teled.games.protocol import GameError, Seat
from teled.games.view import Hue, NotABoardKey, View

USUAL_LEVEL = 2


class PracticePage:
    """With `against_computer`, the player has the side that is to move."""

    def __init__(
        self,
        display: Display,
        position: views.ShownGame,
        *,
        against_computer: bool = False,
        may_advise: bool = True,
    ) -> None:
        self._display, self._position, self._may_advise = display, position, may_advise
        self._level = display.level or USUAL_LEVEL
        self._computer = Seat(1 - len(position.moves) % 2) if against_computer else None
        self._objection = ""
        self._show(position.moves)

    def press(self, key: str) -> Page | None:
        self._objection, game = "", self._game
        board_takes_esc = self._can_move and self._view.takes_letters
        if key == "ctrl b" or (key == "esc" and not board_takes_esc):
            return None
        if key == "ctrl u":
            self._take_back()
        elif key in ("f", "F") and views.can_flip(game.game):
            self._display.flipped = not self._display.flipped
            self._show(game.moves)
        elif key == "f3" and self._may_advise:
            self._computer = Seat(len(game.moves) % 2) if self._computer is None else None
            self._show(game.moves)
        elif key == "f4" and self._may_advise:
            self._level = LEVELS[(LEVELS.index(self._level) + 1) % len(LEVELS)]
        elif not self._can_move:
            self._objection = "The game is over." if self._result else "It is the computer's turn."
        elif key == "ctrl a" and self._may_advise:
            self._wants_hint = True
        else:
            self._steer(key)
        return self

    def draw(self, lit: bool) -> Sheet:
        self._take_answers()
        scene, game = self._view.draw(lit), self._game
        mover = game.names[len(game.moves) % 2]
        hint = f"Hint: {self._hint}. " if self._hint else ""
        said = self._result or f"{hint}{scene.prompt}"
        if self._wants_hint or not (self._can_move or self._result):
            said = "Thinking..."
        message = wrap(self._objection or said, boxes.INNER, Hue.YELLOW, bold=True)
        margin = [
            Box("PRACTICE", boxes.padded(message, 4), note="" if self._result else mover),
            Box("KEYS", boxes.two_columns(scene.keys, boxes.INNER, 3)),
            *(Box(title, rows) for title, rows in scene.panels),
        ]
        both_sides = self._computer is None
        available = (
            ("ctrl u", "take back", True),
            ("ctrl a", "hint", self._may_advise),
            ("f3", "computer moves" if both_sides else "move both sides", self._may_advise),
            ("f4", f"level {self._level}", self._may_advise),
            ("ctrl b", "close", True),
        )
        how = "you move for both sides" if both_sides else "against the computer"
        return Sheet(
            f"{views.title(game.game, game.options)}: {how}. Nothing is kept.",
            boxes.beside(margin, scene.board, BODY_COLUMNS, BODY_ROWS),
            [(key, meaning) for key, meaning, offered in available if offered],
        )

    def _show(self, moves: tuple[str, ...], hint: str = "") -> None:
        turn, names = Seat(len(moves) % 2), self._position.names
        home = turn if self._computer is None else Seat(1 - self._computer)
        if self._computer is not None:
            names = ("Computer", "You") if home else ("You", "Computer")
        self._game = game = replace(self._position, moves=moves, home=home, names=names)
        self._result = ""
        if outcome := board_of(game)[1].outcome:
            seat = outcome.winner
            winner, loser = (None, None) if seat is None else (names[seat], names[1 - seat])
            self._result = wording.result(outcome.reason, winner, loser)
        self._can_move = turn == home and not outcome
        self._hint, self._wants_hint = hint, False
        look, flipped = self._display.look, self._display.flipped
        self._view: View = views.open_view(
            game, look, can_move=self._can_move, flipped=flipped, hint=hint, animated=False
        )

    def _take_answers(self) -> None:
        """Ask for the computer's move or the hint, and use it once the shell has found it."""
        adviser, game = self._display.adviser, self._game
        if self._wants_hint:
            if (hint := adviser.choice(game)) is not None:
                self._show(game.moves, hint)
        elif not (self._can_move or self._result):
            if move := adviser.choice(game, self._level):
                self._show((*game.moves, move))
            elif move is not None:
                self._computer, self._objection = None, "The computer has no move."
                self._show(game.moves)

    def _take_back(self) -> None:
        """Back to the player's last turn, even into the game that this began from."""
        moves = self._game.moves
        kept = len(moves) - (2 if (len(moves) - 1) % 2 == self._computer else 1)
        if kept < 0:
            self._objection = "There is no move to take back."
        else:
            self._show(moves[:kept])

    def _steer(self, key: str) -> None:
        try:
            if (move := self._view.press(key)) is not None:
                self._show((*self._game.moves, move))
        except NotABoardKey:
            self._objection = "That key does nothing here."
        except GameError as error:
            self._objection = wording.sentence(str(error))
