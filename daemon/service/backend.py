"""The socket's methods: commands go to the station, and the others read its state."""

import math
from typing import cast

import trio

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Command, Method
from teled.daemon.api.schema import Chat, Diagram, Game, Status
from teled.daemon.service.runner import Runner
from teled.daemon.service.storage.archive import Archive

MODEM_READY_S = 15.0  # a dial waits this long for a modem that is starting or hanging up


class StationBackend:
    """An `api.server.Backend`."""

    def __init__(self, runner: Runner, archive: Archive) -> None:
        self._runner = runner
        self._station = runner.station
        self._game = runner.station.game
        self._archive = archive
        self._one_listing = trio.CapacityLimiter(1)
        self._hang_ups = 0

    def view(self) -> tuple[Status, Game | None, Chat]:
        return self._station.status(), self._game.view(), self._runner.transcript.view()

    async def handle(self, method: Method) -> object:
        match method:
            case methods.GetStatus():
                return self._station.status()
            case methods.GetChat():
                return self._runner.transcript.view()
            case methods.GetGame():
                return self._game.view()
            case methods.GetLegalMoves():
                return self._game.legal_moves()
            case methods.PreviewMove(move):
                return self._game.preview(move)
            case methods.DrawBoard():
                return Diagram(self._game.diagram())
            case methods.WaitForTurn(timeout, after):
                return await self._wait(timeout, after)
            case methods.GetSavedGame(game_id):
                return self._game.describe(self._game.find(game_id))
            case methods.ListGames(limit, offset):
                return await self._list(offset, limit)
            case methods.Dial() | methods.Answer() | methods.ModemCommand():
                await self._await_modem()
            case methods.HangUp():
                self._hang_ups += 1
        return await self._runner.request(cast(Command, method))

    async def _await_modem(self) -> None:
        hang_ups = self._hang_ups
        with trio.move_on_after(MODEM_READY_S):
            await self._runner.until(self._modem_has_settled)
        if self._hang_ups != hang_ups:
            raise ApiError("not_connected", "hung up")

    def _modem_has_settled(self) -> bool:
        status = self._station.status()
        return status.state != "hanging_up" and (status.state != "starting" or bool(status.message))

    async def _wait(self, timeout: float | None, after: str | None) -> Game:
        earlier = self._runner.last_ended

        def result() -> Game | None:
            # A reset or the next start can come in the same read as the last move.
            ended = self._runner.last_ended
            if ended and ended is not earlier and ended.id != after:
                return ended
            return self._game.view() if self._game.awaits_home(after) else None

        with trio.move_on_after(math.inf if timeout is None else timeout):
            return await self._runner.until(result)
        raise ApiError("timeout", f"it was not home's turn within {timeout:g} s")

    async def _list(self, offset: int, limit: int) -> list[Game]:
        games = await trio.to_thread.run_sync(
            self._archive.views, offset, limit, limiter=self._one_listing
        )
        current = self._game.view()
        return [current if current and current.id == game.id else game for game in games]
