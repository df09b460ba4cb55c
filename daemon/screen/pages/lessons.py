"""A game's lessons: the learner makes one move on a real board, and is told if it was right."""

from dataclasses import replace

from teled.daemon.screen import boxes, views
from teled.daemon.screen.boxes import Box
from teled.daemon.screen.page import BODY_COLUMNS, BODY_ROWS, Page, Sheet
from teled.daemon.screen.rows import wrap
from teled.daemon.screen.wording import sentence
from teled.games.boards import board_of
from teled.games.protocol import GameError
from teled.games.view import Hue, Look, NotABoardKey


class LessonsPage:
    def __init__(self, game: str, look: Look) -> None:
        self._game, self._look = game, look
        self._lessons = views.lessons(game)
        self._begin(0)

    def press(self, key: str) -> Page | None:
        self._objection = ""
        if key == "f8" or (self._solved and key in ("enter", " ")):
            if self._at + 1 == len(self._lessons):
                return None
            self._begin(self._at + 1)
        elif key == "ctrl b":
            return None
        elif key == "ctrl a":
            self._begin(self._at, hint=self._lessons[self._at].answer)
        elif self._solved is None:
            self._steer(key)
        elif key == "esc":
            return None
        elif key in ("enter", " "):
            self._begin(self._at)
        return self

    def draw(self, lit: bool) -> Sheet:
        lesson, scene = self._lessons[self._at], self._view.draw(lit)
        is_last = self._at + 1 == len(self._lessons)
        if self._solved is None:
            hint = f"One answer is {self._hint}. " if self._hint else ""
            said = (
                (self._objection, Hue.RED) if self._objection else (hint + scene.prompt, Hue.YELLOW)
            )
            available = list(scene.keys)
        elif self._solved:
            said = ("Right! That was the last lesson." if is_last else "Right!", Hue.GREEN)
            available = [("enter", "finish" if is_last else "next lesson")]
        else:
            said = (f"{self._move} does not do it.", Hue.RED)
            available = [("enter", "try again")]
        margin = [
            Box("TASK", boxes.padded(wrap(lesson.task, boxes.INNER), 4)),
            Box("SYSTEM MESSAGE", boxes.padded(wrap(said[0], boxes.INNER, said[1], bold=True), 4)),
            Box("KEYS", boxes.two_columns(available, boxes.INNER, 3)),
            *(Box(title, rows) for title, rows in scene.panels),
        ]
        return Sheet(
            f"Lesson {self._at + 1} of {len(self._lessons)}: {lesson.title}",
            boxes.beside(margin, scene.board, BODY_COLUMNS, BODY_ROWS),
            [("ctrl a", "show an answer"), ("f8", "skip"), ("ctrl b", "leave the lessons")],
        )

    def _begin(self, at: int, hint: str = "") -> None:
        self._at, self._hint = at, hint
        self._move = self._objection = ""
        self._solved: bool | None = None  # None until the learner has moved
        position = self._lessons[at].position
        self._played = views.ShownGame(self._game, position, {}, (), ("You", "Opponent"))
        self._view = views.open_view(self._played, self._look, can_move=True, hint=hint)

    def _steer(self, key: str) -> None:
        try:
            move = self._view.press(key)
        except NotABoardKey:
            return
        except GameError as error:
            self._objection = sentence(str(error))
            return
        if move is not None:
            after = replace(self._played, moves=(move,))
            self._move, self._solved = move, self._lessons[self._at].is_solved(board_of(after)[1])
            self._view = views.open_view(after, self._look)
