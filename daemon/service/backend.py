"""The socket's methods: commands go to the station, and the others read its state."""

import math
from functools import partial
from typing import cast

import trio

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Command, Method
from teled.daemon.api.schema import Chat, Diagram, Game, Status
from teled.daemon.line.io import Evict
from teled.daemon.service.hosting.admission import BLOCKED
from teled.daemon.service.hosting.callers import Callers
from teled.daemon.service.runner import Runner
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.saved import only_match
from teled.daemon.service.who import covers, parse


class StationBackend:
    """An `api.server.Backend`."""

    def __init__(self, runner: Runner, archive: Archive, callers: Callers) -> None:
        self._runner = runner
        self._station = runner.station
        self._game = runner.station.game
        self._archive = archive
        self._callers = callers
        self._one_listing = trio.CapacityLimiter(1)

    def view(self) -> tuple[Status, Game | None, Chat]:
        return self._station.status(), self._on_the_board(), self._runner.transcript.view()

    async def handle(self, method: Method) -> object:
        match method:
            case methods.GetStatus():
                return self._station.status()
            case methods.GetChat():
                return self._runner.transcript.view()
            case methods.GetGame():
                return self._on_the_board()
            case methods.GetLegalMoves():
                return self._game.legal_moves()
            case methods.PreviewMove(move):
                return self._game.preview(move)
            case methods.DrawBoard():
                return Diagram(self._game.diagram())
            case methods.WaitForTurn(timeout, after):
                return await self._wait(timeout, after)
            case methods.GetSavedGame(game_id):
                return self._saved_game(game_id)
            case methods.ListGames(limit, offset):
                return await self._list(offset, limit)
            case methods.ListCalls(limit):
                return self._callers.calls(limit)
            case methods.ListBlocked():
                return self._callers.blocked()
            case methods.Block(who):
                return await self._block(who)
            case methods.Unblock(who):
                return self._callers.set_blocked(who, blocked=False)
        return await self._runner.request(cast(Command, method))

    def _on_the_board(self) -> Game | None:
        return self._game.view(self._runner.now())

    def _saved_game(self, prefix: str) -> Game:
        game = only_match(prefix, self._archive.saved.games(prefix) if prefix else ())
        return self._as_on_the_board([game])[0]

    async def _block(self, who: str) -> list[str]:
        entries = self._callers.set_blocked(who, blocked=True)
        status = self._station.status()
        if covers(parse(who), status.origin, status.peer.id if status.peer else None):
            self._runner.feed(Evict(BLOCKED))
            await self._runner.until(lambda: not self._station.engaged)
        return entries

    async def _wait(self, timeout: float | None, after: str | None) -> Game:
        earlier = self._runner.last_ended

        def result() -> Game | None:
            # A reset or the next start can come in the same read as the last move.
            ended = self._runner.last_ended
            if ended and ended is not earlier and ended.id != after:
                return ended
            return self._on_the_board() if self._game.awaits_home(after) else None

        with trio.move_on_after(math.inf if timeout is None else timeout):
            return await self._runner.until(result)
        raise ApiError("timeout", f"it was not home's turn within {timeout:g} s")

    async def _list(self, offset: int, limit: int) -> list[Game]:
        page = partial(self._archive.saved.page, offset, limit, trio.from_thread.check_cancelled)
        games = await trio.to_thread.run_sync(
            page, abandon_on_cancel=True, limiter=self._one_listing
        )
        return self._as_on_the_board(games)

    def _as_on_the_board(self, games: list[Game]) -> list[Game]:
        current = self._on_the_board()
        return [current if current and current.id == game.id else game for game in games]
