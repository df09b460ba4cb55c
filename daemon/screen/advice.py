"""The computer's choice of move, for hints and reviews. The shell does the thinking."""

from teled.daemon.screen.views import ShownGame

REMEMBERED = 1000  # positions


class Adviser:
    def __init__(self) -> None:
        self.wanted: ShownGame | None = None  # the latest position asked about and not yet known
        self._known: dict[object, str] = {}

    def choice(self, position: ShownGame) -> str | None:
        """The move, or "" if there is none, or None until `learn` has been told it."""
        move = self._known.get(_key(position))
        if move is None:
            self.wanted = position
        return move

    def learn(self, position: ShownGame, move: str) -> None:
        if len(self._known) >= REMEMBERED:
            self._known.clear()
        self._known[_key(position)] = move
        if self.wanted == position:
            self.wanted = None


def _key(position: ShownGame) -> object:
    return position.game, position.start, tuple(position.options.items()), position.moves
