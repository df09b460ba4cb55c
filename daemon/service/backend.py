"""The socket's methods for a player on this computer, whether they come by the socket or not."""

import math
from collections.abc import Callable
from typing import Any

import trio
from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Method
from teled.daemon.hall.presence import Presence
from teled.daemon.service.runner import Runner

GAMES_AT_A_TIME = 10  # of a long list, so that callers get their turns in between


class StationBackend:
    """An `api.server.Backend`, for the owner unless it is given another presence."""

    def __init__(self, runner: Runner, presence: Presence | None = None) -> None:
        self._runner = runner
        self._station, self._hall = runner.station, runner.station.hall
        self._presence = presence or runner.station.owner
        self._last_ended: schema.Game | None = None
        self.listeners: list[Callable[[schema.AnyEvent], None]] = []
        if presence is None:
            runner.listen(self.publish)

    def publish(self, event: schema.AnyEvent) -> None:
        if isinstance(event, schema.GameEnded):
            self._last_ended = event.game
        for listen in self.listeners:
            listen(event)

    def view(self) -> tuple[schema.Status, schema.Game | None, schema.Chat]:
        game = self._runner.step(self._on_the_board)
        return self._station.statuses.current(), game, self._presence.transcript.view()

    async def saved(self) -> None:
        await self._runner.syncer.saved()

    async def handle(self, method: Method) -> Any:
        match method:
            case methods.WaitForTurn(timeout, after):
                return await self._wait(timeout, after)
            case methods.ListGames():
                return await self._list(method)
        return await self._runner.request(self._presence, method)

    def _on_the_board(self) -> schema.Game | None:
        return self._hall.play.shown(self._presence)

    async def _wait(self, timeout: float | None, after: str | None) -> schema.Game:
        earlier = self._last_ended

        def result() -> schema.Game | None:
            # A reset or the next start can come in the same read as the last move.
            ended = self._last_ended
            if ended and ended is not earlier and ended.id != after:
                return ended
            if (table := self._hall.seating.board(self._presence)) is None:
                return None
            is_turn = table.live and table.state.turn == table.seat_of(self._presence.id)
            is_due = table.id != after if table.state.result else is_turn and not table.is_waiting
            return self._on_the_board() if is_due else None

        with trio.move_on_after(math.inf if timeout is None else timeout):
            return await self._runner.until(result)
        raise ApiError("timeout", f"it was not home's turn within {timeout:g} s")

    async def _list(self, method: methods.ListGames) -> list[schema.Game]:
        games: dict[str, schema.Game] = {}  # a new game may shift the list meanwhile
        end = method.offset + method.limit
        for offset in range(method.offset, end, GAMES_AT_A_TIME):
            part = replace(method, offset=offset, limit=min(GAMES_AT_A_TIME, end - offset))
            found = await self._runner.request(self._presence, part)
            games |= {game.id: game for game in found}
            if not found:
                break
            await trio.lowlevel.checkpoint()
        return list(games.values())
