"""Steps through one game, and can show what the computer would have played."""

from dataclasses import replace

from teled.daemon.screen import boxes, views
from teled.daemon.screen.boxes import Box
from teled.daemon.screen.display import Display
from teled.daemon.screen.page import BODY_COLUMNS, BODY_ROWS, Page, Sheet, scrolled
from teled.daemon.screen.rows import shorten, wrap
from teled.games.boards import board_of
from teled.games.protocol import GameError
from teled.games.view import Hue, Row, Scene, Span

MOVES_SHOWN = 7
MOVES_A_PAGE = 10


class ReviewPage:
    def __init__(
        self,
        display: Display,
        game: views.ShownGame,
        ply: int | None = None,
        *,
        may_advise: bool = True,
        other_games: Page | None = None,
    ) -> None:
        self._display, self._game, self._other_games = display, game, other_games
        self._ply = len(game.moves) if ply is None else max(0, min(ply, len(game.moves)))
        self._may_advise = may_advise and not display.guest
        self._shown: tuple[object, Scene] | None = None  # the last scene, after what it is of
        try:
            over = board_of(game)[1].outcome is not None
        except GameError:
            over = self._may_advise = False
        self._last_choice = len(game.moves) - over  # the last ply with a move to choose

    def press(self, key: str) -> Page | None:
        display, key = self._display, key.lower()
        if key in ("esc", "q", "ctrl b"):
            return None
        if key == "tab" and self._other_games:
            return self._other_games
        if key == "c" and self._may_advise:
            display.advising = not display.advising
        elif key == "f":
            display.flipped = not display.flipped
        elif key.startswith("ply "):
            self._ply = int(key.removeprefix("ply "))
        else:
            self._ply = scrolled(key, self._ply, len(self._game.moves), MOVES_A_PAGE)
        return self

    def draw(self, lit: bool) -> Sheet:
        game, advising = self._game, self._may_advise and self._display.advising
        so_far = replace(game, moves=game.moves[: self._ply])
        can_choose = advising and self._ply <= self._last_choice
        choice = self._display.adviser.choice(so_far) if can_choose else ""
        scene = self._scene(so_far, choice or "")
        about = " ".join(filter(None, (game.date, game.result or "Unfinished.")))
        margin = [
            Box("GAME", wrap(about, boxes.INNER)[:3]),
            Box("MOVES", self._moves()),
            *([Box("COMPUTER", self._advice(choice))] if advising else []),
            *(Box(title, rows) for title, rows in scene.panels),
        ]
        available = (
            ("left", "back", True),
            ("right", "on", True),
            ("home", "start", True),
            ("c", "computer", self._may_advise),
            ("f", "turn", views.can_flip(game.game)),
            ("tab", "past games", self._other_games is not None),
            ("esc", "close", True),
        )
        return Sheet(
            "{}: {} against {}".format(views.title(game.game, game.options), *game.names),
            boxes.beside(margin, scene.board, BODY_COLUMNS, BODY_ROWS),
            [(key, meaning) for key, meaning, offered in available if offered],
        )

    def _scene(self, so_far: views.ShownGame, hint: str) -> Scene:
        look, flipped = self._display.look, self._display.flipped
        wanted = (self._ply, hint, flipped)
        if self._shown is None or self._shown[0] != wanted:
            try:
                view = views.open_view(so_far, look, flipped=flipped, hint=hint, animated=False)
                scene = view.draw(True)
            except GameError as error:
                scene = Scene(wrap(f"This game cannot be shown here: {error}.", 41, Hue.RED))
            self._shown = (wanted, scene)
        return self._shown[1]

    def _moves(self) -> list[Row]:
        moves = self._game.moves
        first = max(0, min(self._ply - MOVES_SHOWN // 2, len(moves) + 1 - MOVES_SHOWN))
        rows: list[Row] = []
        for ply in range(first, min(first + MOVES_SHOWN, len(moves) + 1)):
            mover = shorten(self._game.names[(ply - 1) % 2], 9)
            text = f"{ply:3}. {moves[ply - 1]:14} {mover:9}" if ply else "     the start".ljust(29)
            ink, paper = (Hue.BLACK, Hue.CYAN) if ply == self._ply else (Hue.TEXT, Hue.SCREEN)
            rows.append([Span(text, ink, paper, key=f"ply {ply}")])
        return boxes.padded(rows, MOVES_SHOWN)

    def _advice(self, choice: str | None) -> list[Row]:
        if not choice:
            why = "The game is over." if self._ply > self._last_choice else "It has no move."
            return [[Span("Thinking..." if choice is None else why, Hue.DIM)], []]
        played = self._game.moves[self._ply : self._ply + 1]
        actual = "The same was played." if played == (choice,) else f"Played: {''.join(played)}"
        return [
            [Span("Would play "), Span(choice, Hue.YELLOW, bold=True)],
            [Span(actual if played else "", Hue.DIM)],
        ]
