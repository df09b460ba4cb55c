"""The Python client of a daemon's socket, in blocking and trio forms, and the bot runner."""

from importlib import import_module
from typing import TYPE_CHECKING

from teled.daemon.api.errors import ApiError
from teled.daemon.client.blocking import BlockingClient
from teled.daemon.client.discovery import Disconnected, find_socket

__all__ = [
    "ApiError",
    "BlockingClient",
    "Client",
    "Disconnected",
    "board_of",
    "find_socket",
    "run_bot",
]

if TYPE_CHECKING:
    from teled.daemon.client.bot import run_bot
    from teled.daemon.client.concurrent import Client
    from teled.games.boards import board_of
else:
    # trio and the games take longer to import than a one-shot command takes to run.
    _LAZY = {"Client": ".concurrent", "board_of": "teled.games.boards", "run_bot": ".bot"}

    def __getattr__(name):
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LAZY[name], __name__), name)
