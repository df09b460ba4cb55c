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

STATION = "solo"
OPPONENT = "Computer"
OPPONENT_FOLDER = "computer"  # inside the player's state folder
BAUD = 115200


@dataclass(frozen=True, slots=True)
class Solo:
    """Clients connect to `socket`. `bot.level` may be set at any time."""

    socket: Path
    state_dir: Path
    bot: Bot


@asynccontextmanager
async def running_solo(name: str, level: int, state_dir: Path | None = None) -> AsyncIterator[Solo]:
    """Enter once the two are connected. Raises ConfigError or one of START_ERRORS."""
    settings = {
        "port": STATION,
        "baud": BAUD,
        "direct": True,
        "name": name,
        "call_log": False,
        "game_limit": 0,
    }
    chosen = {"state_dir": str(state_dir)} if state_dir else {}
    player = config.load(None, settings | config.station_paths(STATION) | chosen)
    near, far = joined_ports()
    bot = Bot(level, greet=False)
    async with running(player, port=near) as home:
        folder = str(home.state_dir / OPPONENT_FOLDER)
        computer = msgspec.structs.replace(player, name=OPPONENT, state_dir=folder)
        async with running(computer, port=far, opponent_bot=bot):
            await home.connected()
            yield Solo(home.socket, home.state_dir, bot)
