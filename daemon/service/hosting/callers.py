"""Joins the rules about callers to the station, the clock and the state folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import trio

from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import GameMoved, PastCall
from teled.daemon.line.io import Output
from teled.daemon.service import who
from teled.daemon.service.config import Config
from teled.daemon.service.hosting.admission import Admission
from teled.daemon.service.hosting.summary import CallSummary
from teled.daemon.service.performer import today
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.blocked import BlockListError, read_blocked, set_blocked
from teled.daemon.service.storage.calls import UnreadableCallLog, add_call, read_calls
from teled.daemon.service.storage.disk import Folder

log = logging.getLogger(__name__)


class Callers:
    """Screens callers and logs their calls. Raises BlockListError if that list cannot be read."""

    def __init__(self, folder: Folder, archive: Archive, config: Config) -> None:
        self._folder = folder
        public = config.guests or config.bot is not None
        self._admission = Admission(config.game_limit, archive.count, public=public)
        self._summary = CallSummary(today) if config.call_log else None
        self._blocked = read_blocked(folder)

    def check_caller(self, origin: str | None, station: str | None) -> str | None:
        """The result of the CheckCaller effect."""
        return self._admission.refusal(origin, station, self._block_list(), trio.current_time())

    def is_blocked(self, origin: str) -> bool:
        """The result of the CheckBlocked effect."""
        return any(who.covers(entry, origin, None) for entry in self._block_list())

    def _block_list(self) -> list[str]:
        try:
            self._blocked = read_blocked(self._folder)
        except BlockListError as error:
            log.error("%s; using the list as it last was", error)
        return self._blocked

    def follow(self, output: Output) -> None:
        """Take in each of the station's outputs."""
        if isinstance(output, GameMoved) and output.game.last and output.game.last.side == "home":
            self._admission.home_moved()
        if self._summary and (call := self._summary.follow(output, trio.current_time())):
            add_call(self._folder, call)

    def calls(self, limit: int) -> list[PastCall]:
        with _as_api_error():
            return read_calls(self._folder)[:limit]

    def blocked(self) -> list[str]:
        with _as_api_error():
            return read_blocked(self._folder)

    def set_blocked(self, caller: str, *, blocked: bool) -> list[str]:
        with _as_api_error():
            self._blocked = set_blocked(self._folder, who.parse(caller), blocked=blocked)
        return self._blocked


@contextmanager
def _as_api_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ApiError("invalid_params", str(error)) from error
    except (BlockListError, UnreadableCallLog) as error:
        raise ApiError("storage_failed", str(error)) from error
