"""A daemon whose opponent is the computer: two stations in one process, joined in memory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from teled.daemon.client.bot import Bot
from teled.daemon.service import config
from teled.daemon.service.daemon import running
from teled.daemon.service.ports.memory import joined_ports
from teled.daemon.service.storage.disk import Folder
from teled.daemon.service.storage.level import keep_level, read_level

STATION = "solo"
OPPONENT = "Computer"
OPPONENT_FOLDER = "computer"  # inside the player's state folder
BAUD = 115200


@dataclass(frozen=True, slots=True)
class Solo:
    """Clients connect to `socket`."""

    socket: Path
    state_dir: Path
    bot: Bot

    def set_level(self, level: float) -> None:
        """Have the computer play at this level, now and the next time."""
        self.bot.level = level
        keep_level(Folder(self.state_dir, create=False), level)


@asynccontextmanager
async def running_solo(
    name: str, level: float | None, state_dir: Path | None = None
) -> AsyncIterator[Solo]:
    """Enter once the two are connected. Raises ConfigError or one of START_ERRORS.

    Without a `level`, the computer plays at the last one.
    """
    settings = {
        "port": STATION,
        "baud": BAUD,
        "direct": True,
        "name": name,
        "call_log": False,
        "game_limit": 0,
    }
    player = config.load(None, settings | config.station_paths(STATION, state_dir))
    near, far = joined_ports()
    bot = Bot(greet=False)
    async with running(player, port=near) as home:
        solo = Solo(home.socket, home.state_dir, bot)
        solo.set_level(level or read_level(Folder(home.state_dir, create=False)) or bot.level)
        folder = str(home.state_dir / OPPONENT_FOLDER)
        computer = msgspec.structs.replace(player, name=OPPONENT, state_dir=folder)
        async with running(computer, port=far, opponent_bot=bot):
            await home.connected()
            yield solo
