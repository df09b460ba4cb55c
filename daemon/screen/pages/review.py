"""Steps through one game, and can show what the computer makes of each move."""

from dataclasses import replace

from teled.daemon.screen import boxes, views
from teled.daemon.screen.boxes import Box
from teled.daemon.screen.display import Display
from teled.daemon.screen.page import BODY_COLUMNS, BODY_ROWS, Page, Sheet, scrolled
from teled.daemon.screen.pages import review_boxes
from teled.daemon.screen.pages.practice import PracticePage
from teled.daemon.screen.rows import wrap
from teled.games.boards import board_of
from teled.games.protocol import GameError
from teled.games.view import Hue, Scene

MOVES_A_PAGE = 10


class ReviewPage:
    """With `is_proof` the game ends in a forced win's line, and is not analysed again."""

    def __init__(
        self,
        display: Display,
        game: views.ShownGame,
        ply: int | None = None,
        *,
        may_advise: bool = True,
        other_games: Page | None = None,
        is_proof: bool = False,
    ) -> None:
        self._display, self._game, self._other_games = display, game, other_games
        self._ply = len(game.moves) if ply is None else max(0, min(ply, len(game.moves)))
        self._may_advise = may_advise and game.allows_help and not display.guest
        self._is_proof = is_proof
        self._notice = ""  # why the last key did nothing
        self._shown: tuple[object, Scene] | None = None  # the last scene, after what it is of
        try:
            board_of(game)
            self._has_rules = True
        except GameError:
            self._has_rules = self._may_advise = False

    def press(self, key: str) -> Page | None:
        display, key, self._notice = self._display, key.lower(), ""
        if key in ("esc", "q", "ctrl b"):
            return None
        if key == "tab" and self._other_games:
            return self._other_games
        if key in ("c", "n", "b", "w", "p") and not self._may_advise:
            self._notice = "The computer gives no help with this game."
        elif key in ("t", "p") and self._has_rules:
            return PracticePage(
                display, self._so_far, against_computer=key == "p", may_advise=self._may_advise
            )
        elif key in ("c", "n", "b", "w"):
            return self._press_for_analysis(key)
        elif key == "f":
            display.flipped = not display.flipped
        elif key.startswith("ply "):
            self._ply = int(key.removeprefix("ply "))
        else:
            self._ply = scrolled(key, self._ply, len(self._game.moves), MOVES_A_PAGE)
        return self

    def draw(self, lit: bool) -> Sheet:
        game, assessments = self._game, self._assessments()
        assessment = assessments[self._ply]
        scene = self._scene((assessment and assessment.best) or "")
        about = " ".join(filter(None, (game.date, game.result or "Unfinished.")))
        moves = review_boxes.moves(game, assessments, self._ply)
        margin = [Box("GAME", wrap(about, boxes.INNER)[:3]), moves]
        if self._advising:
            graph = review_boxes.graph(game, assessments, self._ply)
            margin = [moves, review_boxes.computer(game, assessments, self._ply)]
            margin += [graph] if graph else []
        margin += [Box(title, rows) for title, rows in scene.panels]
        available = (
            ("arrows", "step", True),
            ("c", "computer", self._may_advise and not self._is_proof),
            ("t", "try", self._has_rules),
            ("p", "play on", self._may_advise),
            ("f", "turn", views.can_flip(game.game)),
            ("tab", "past games", self._other_games is not None),
            ("esc", "close", True),
        )
        title = "{}: {} against {}".format(views.title(game.game, game.options), *game.names)
        return Sheet(
            self._notice or title,
            boxes.beside(margin, scene.board, BODY_COLUMNS, BODY_ROWS),
            [(key, meaning) for key, meaning, offered in available if offered],
        )

    @property
    def _advising(self) -> bool:
        return self._may_advise and self._display.advising and not self._is_proof

    @property
    def _so_far(self) -> views.ShownGame:
        return replace(self._game, moves=self._game.moves[: self._ply])

    def _assessments(self) -> review_boxes.Assessments:
        if self._advising:
            return self._display.adviser.assessments(self._game)
        return [None] * (len(self._game.moves) + 1)

    def _press_for_analysis(self, key: str) -> Page:
        if self._is_proof:
            self._notice = "Esc goes back to the game and its analysis."
        elif key == "c" or not self._advising:
            self._display.advising = not self._display.advising
        elif key == "w":
            return self._proof()
        else:
            self._jump(onward=key == "n")
        return self

    def _jump(self, *, onward: bool) -> None:
        """To the position before a marked move, where the better one can be shown."""
        assessments = self._assessments()
        plies = range(self._ply + 1, len(assessments)) if onward else reversed(range(self._ply))
        for ply in plies:
            if (assessment := assessments[ply]) and assessment.mark:
                self._ply = ply
                return
        which = "later" if onward else "earlier"
        self._notice = f"No {which} move is marked{' yet' if None in assessments else ''}."

    def _proof(self) -> Page:
        assessment = self._assessments()[self._ply]
        if not (assessment and assessment.forced and assessment.forced.line):
            self._notice = "No forced win is proved from here."
            return self
        winner = self._game.names[assessment.forced.winner]
        proof = replace(
            self._game,
            moves=self._so_far.moves + assessment.forced.line,
            result=f"A forced win for {winner}. Right steps on, and T tries another defence.",
            date="",
        )
        return ReviewPage(self._display, proof, self._ply, is_proof=True)

    def _scene(self, hint: str) -> Scene:
        look, flipped = self._display.look, self._display.flipped
        wanted = (self._ply, hint, flipped)
        if self._shown is None or self._shown[0] != wanted:
            try:
                view = views.open_view(
                    self._so_far, look, flipped=flipped, hint=hint, animated=False
                )
                scene = view.draw(True)
            except GameError as error:
                scene = Scene(wrap(f"This game cannot be shown here: {error}.", 41, Hue.RED))
            self._shown = (wanted, scene)
        return self._shown[1]
