"""The game on show, in a call or between calls. Nothing changes on it before it is saved."""

from msgspec import Struct

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.effects import Append, Create, LoadGame, Perform
from teled.daemon.core.game.facts import Abandoned, Cleared, Fact, Journal, Moved
from teled.daemon.core.game.state import GameState, refereed
from teled.daemon.core.io import Log, Output


class StorageFailed(ApiError):
    """The disk failed, so what needed it has not happened."""

    def __init__(self, message: str) -> None:
        super().__init__("storage_failed", message)


class IdleGame(Struct, frozen=True):
    """A table between calls."""

    journal: Journal | None = None
    dispute: str | None = None


class CurrentGame:
    """Holds one match, and tells clients what happens to it."""

    def __init__(self, perform: Perform, out: list[Output], rest: IdleGame) -> None:
        self._perform = perform
        self._out = out
        self.match = GameState(rest.journal) if rest.journal else None
        if self.match:
            self.match.dispute = rest.dispute
        self._live = False
        self._before: schema.Game | None = None  # what was on show when this call began
        self._shelved: GameState | None = None  # another peer's suspended game, during this call

    def rest(self) -> IdleGame:
        return IdleGame(self.match.journal, self.match.dispute) if self.match else IdleGame()

    # What clients may look at

    def view(self) -> schema.Game | None:
        if self.match is None or self.match.cleared:
            return None
        return self.match.view(live=self._live)

    def shown(self) -> GameState:
        """The match on the board; raises no_game."""
        if self.match is None or self.match.cleared:
            raise ApiError("no_game", "there is no game on the board")
        return self.match

    def unfinished(self) -> GameState:
        """The match on the board; raises no_game if it is over."""
        match = self.shown()
        if match.result:
            raise ApiError("no_game", "the game is over")
        return match

    def awaits_home(self, after: str | None) -> bool:
        """Home can move, or there is a result that is not the game `after`'s."""
        match = self.match
        if match is None or match.cleared:
            return False
        if match.result:
            return match.id != after
        playable = self._live and not (match.dispute or match.resigning)
        return playable and match.side(match.ply) == "home"

    def legal_moves(self) -> list[str]:
        match = self.shown()
        with refereed():
            return [] if match.result else list(map(match.rules.format, match.board.legal_moves()))

    def diagram(self) -> str:
        with refereed():
            return self.shown().board.diagram()

    def preview(self, text: str) -> schema.Game:
        match = self.unfinished()
        with refereed(), match.trying(match.rules.parse(text)):
            return self.describe(match)

    def describe(self, match: GameState) -> schema.Game:
        return match.view(live=self._live and match is self.match)

    # Calls

    def seat(self, journal: Journal | None) -> None:
        """A peer has proved who it is: bring out the last game played with it."""
        match, before = GameState(journal) if journal else None, self.view()
        self._before = before
        if before and (match is None or match.id != before.id or match.cleared):
            self._shelved = self.match if before.suspended else None
            self._out.append(schema.GameReset())
        self.match = match

    def resume(self) -> None:
        """Both ends agree on where things stand, and play may go on."""
        self._live = True
        if (game := self.view()) and game != self._before:  # a finished game may be no news
            self._out.append(schema.GameResumed(game))

    def suspend(self) -> None:
        """The call is ending."""
        was_live, self._live = self._live, False
        if was_live and (game := self.view()) and game.suspended:
            self._out.append(schema.GameSuspended(game))

    def unseat(self) -> None:
        """The call is over. If it left the board empty, show what it displaced."""
        self.suspend()
        shelved, self._shelved = self._shelved, None
        if shelved and self.view() is None:
            self.match = shelved
            self._out.append(schema.GameSuspended(self.describe(shelved)))

    # Changes

    def create(self, journal: Journal) -> None:
        self._write(Create(journal))

    def save(self, match: GameState, entry: Fact) -> None:
        self._write(Append(match.id, entry))
        match.apply(entry)

    def _write(self, change: Create | Append) -> None:
        if why := self._perform(change):
            raise StorageFailed(f"the game could not be saved: {why}")

    def begin(self, match: GameState) -> schema.Game:
        """Put an agreed game on the board."""
        self.match = match
        game = self.describe(match)
        self._out += [schema.GameStarted(game), Log("info", f"game {game.id} of {game.game} began")]
        return game

    def record(self, match: GameState, entry: Fact) -> schema.Game:
        """Save an entry, apply it and announce what it changed."""
        before = match.result
        self.save(match, entry)
        game = self.describe(match)
        if isinstance(entry, Cleared):
            self._out.append(schema.GameReset())
        elif match is self.match and not match.cleared:
            if isinstance(entry, Moved):
                self._out.append(schema.GameMoved(game))
            if game.result != before:
                self._out.append(schema.GameEnded(game))
        if game.result and game.result != before:
            winner = game.result.winner or "nobody"
            self._out.append(Log("info", f"game {game.id}: {winner} won ({game.result.reason})"))
        return game

    def dispute(self, match: GameState, reason: str) -> None:
        """Stop play on a game about which the two ends disagree."""
        match.dispute = reason
        self._out.append(schema.GameDisputed(self.describe(match), reason))
        self._out.append(Log("warning", f"game {match.id} is disputed: {reason}"))

    def reset(self) -> GameState:
        match = self.shown()
        if match.result is None:
            raise ApiError("game_in_progress", "the game is not over: finish it or resign")
        self.record(match, Cleared())
        return match

    def abandon(self, game_id: str) -> GameState:
        match = self.find(game_id)
        if match.result:
            raise ApiError("wrong_state", "that game is already over")
        if not self.describe(match).suspended:
            raise ApiError("game_in_progress", "that game is being played: resign it instead")
        self.record(match, Abandoned())
        if match is self._shelved:
            self._shelved = None
        return match

    def find(self, game_id: str) -> GameState:
        for match in (self.match, self._shelved):
            if match and match.id == game_id:
                return match
        if journal := self._perform(LoadGame(game_id)):
            return GameState(journal)
        raise ApiError("no_game", f"no saved game has the id {game_id[:40]!r}")
