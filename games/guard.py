"""Checks each answer of a plug-in game, so that its bugs harm only its own games."""

import logging
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any, cast

from msgspec import ValidationError, convert

from teled.games import catalog
from teled.games.protocol import Game, GameError, Option, Options, Outcome, Report

MAX_MOVE_BYTES = 64

# What each member must give, where a daemon sends or saves the answer.
_PROPERTIES: dict[str, Any] = {
    "name": str,
    "title": str,
    "rules_version": int,
    "ply": int,
    "outcome": Outcome | None,
    "captures": tuple[int, int],
    "options": Options,
    "fixed_plies": int,
}
_METHODS: dict[str, Any] = {
    "report": Report,
    "position": str,
    "digest": bytes,
    "diagram": str,
    "small_diagram": str,
    "turn_prompt": str,
    "format": str,
    "encode": bytes,
    "rated_options": Options,
    "rules": str,
}
_OPTIONAL = ("fixed_plies", "rated_options", "rules", "turn_prompt")

log = logging.getLogger(__name__)


class BrokenGame(GameError):
    """A game's code raised what it should not, or gave a wrong kind of answer."""


def load(name: str, rules_version: int | None = None) -> Game[Any]:
    """As `catalog.load`, but the game and its boards raise nothing except GameError."""
    game = catalog.load(name, rules_version)
    return game if game.name in catalog.BUILT_IN else cast(Game[Any], _Game(game, game.name))


class _Guard:
    def __init__(self, inner: object, game: str) -> None:
        self._inner = inner
        self._game = game

    def __getattr__(self, member: str) -> Any:
        if member in _OPTIONAL and member not in dir(self._inner):
            raise AttributeError(member)
        if member in _PROPERTIES:
            return self._ask(member, lambda: getattr(self._inner, member), _PROPERTIES[member])
        return partial(self._call, member)

    def _call(self, member: str, *arguments: object) -> Any:
        return self._ask(
            f"{member}()", lambda: getattr(self._inner, member)(*arguments), _METHODS.get(member)
        )

    def _ask(self, what: str, question: Callable[[], object], kind: Any = None) -> Any:
        try:
            answer = question()
        except GameError:
            raise
        except Exception as error:
            log.exception("the game %s has a bug", self._game)
            raise self._broken(f"{what} raised {error!r:.200}") from error
        if kind is None:
            return answer
        # msgspec takes an instance of a dataclass on trust, but checks each of a dict's fields.
        fields = asdict(answer) if isinstance(answer, Outcome | Report) else answer
        try:
            convert(fields, kind, builtin_types=(bytes,))
        except ValidationError as error:
            raise self._broken(f"{what} gave {answer!r:.200}: {error}") from None
        return answer

    def _broken(self, how: str) -> BrokenGame:
        return BrokenGame(f"the game {self._game} has a bug: {how}")


class _Game(_Guard):
    @property
    def offered_options(self) -> tuple[Option, ...]:
        return catalog.options(cast(Game[Any], self._inner))  # the catalog has checked them

    def board(self, position: str | None = None, options: Options | None = None) -> "_Board":
        return _Board(self._call("board", position, options), self)

    def player(self, level: float, seed: int) -> "_Player":
        """A plug-in has only the whole levels."""
        return _Player(self._call("player", int(level), seed), self._game)

    def encode(self, move: object) -> bytes:
        data: bytes = self._call("encode", move)
        if len(data) > MAX_MOVE_BYTES:
            raise self._broken(f"encode() gave over {MAX_MOVE_BYTES} bytes")
        return data


class _Player(_Guard):
    def choose(self, board: "_Board") -> object:
        """A player knows more of its own game's board than the guard passes on."""
        return self._call("choose", board._inner)


class _Board(_Guard):
    """Takes a move back if the board could not then be shown, saved or sent."""

    def __init__(self, inner: object, rules: _Game) -> None:
        super().__init__(inner, rules.name)
        self._rules = rules
        self._check_state()

    def legal_moves(self) -> list[object]:
        moves: list[object] = self._ask("legal_moves()", lambda: list(self._call("legal_moves")))
        return moves

    def small_diagram(self) -> object:
        return self._call("small_diagram" if hasattr(self._inner, "small_diagram") else "diagram")

    def push(self, move: object) -> None:
        self._call("push", move)
        try:
            self._check_state()
            self.report()
            self._rules.encode(move)
            self._rules.parse(self._rules.format(move))
        except GameError:
            self.pop()
            raise

    def _check_state(self) -> tuple[object, ...]:
        return self.ply, self.outcome, self.captures, self.options, self.position(), self.digest()
