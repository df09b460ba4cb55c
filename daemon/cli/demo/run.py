"""The demo's forms. All but the club start the same two daemons."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import click
import trio

from teled.daemon.cli.demo import show
from teled.daemon.cli.demo.daemons import AWAY_NUMBER, DemoClients, open_daemons
from teled.daemon.client import run_bot
from teled.daemon.system import stop_signals
from teled.games import catalog

Form = Literal["show", "play", "hotseat", "serve", "club"]
SHOW_SEED = 1987

_NAMES = {
    "show": show.NAMES,
    "play": ("You", "Bot"),
    "hotseat": ("Player 1", "Player 2"),
    "serve": ("Script", "Bot"),
}


@dataclass(frozen=True, slots=True)
class Demo:
    form: Form
    game: str | None
    level: float
    seed: int | None
    fast: bool
    record: Path | None

    async def run(self) -> bool:
        """Gives False if a signal cut it short. Either way nothing is left running."""
        with trio.open_signal_receiver(*stop_signals()) as signals:
            async with trio.open_nursery() as nursery:

                async def stop_on_signal() -> None:
                    await anext(signals)
                    nursery.cancel_scope.cancel()

                nursery.start_soon(stop_on_signal)
                await (self._visit_club() if self.form == "club" else self._run_form())
                nursery.cancel_scope.cancel()
                return True
        return self.form == "serve"  # which has no other end

    async def _run_form(self) -> None:
        watched = self.form == "show"
        intro = "Two teled daemons set up their emulated modems, and home calls away."
        click.secho(intro, bold=True, err=not watched)
        log = show.tell_dialogue if watched else lambda _: None
        fast = self.fast or not watched
        async with open_daemons(
            _NAMES[self.form], fast=fast, record=self.record, log=log
        ) as clients:
            if watched:
                seed = SHOW_SEED if self.seed is None else self.seed
                await show.show(clients, self.game or catalog.DEFAULT, self.level, seed, fast=fast)
                return
            async with trio.open_nursery() as nursery:
                if self.form != "hotseat":
                    bot = partial(run_bot, clients.away.path, level=self.level, seed=self.seed)
                    await nursery.start(bot)
                await clients.connect()
                await (
                    self._serve(clients) if self.form == "serve" else self._open_terminal(clients)
                )
                nursery.cancel_scope.cancel()

    async def _visit_club(self) -> None:
        from teled.daemon.cli.demo.club import open_club
        from teled.daemon.screen.display import Display
        from teled.daemon.service import logs
        from teled.daemon.terminal import play

        logs.discard()
        async with open_club(self.game, self.seed, fast=self.fast) as hall:
            await play([hall.backend], Display(), game=self.game)
        click.echo("The demo is over. `teled host --open` opens a club of your own.")

    async def _open_terminal(self, clients: DemoClients) -> None:
        from teled.daemon.screen.display import Display
        from teled.daemon.terminal import play

        seats = [clients.home, clients.away] if self.form == "hotseat" else [clients.home]
        await play(
            [client.path for client in seats], Display(demo_number=AWAY_NUMBER), game=self.game
        )
        click.echo("The demo is over, and its games go with it. `teled solo` keeps them.")

    async def _serve(self, clients: DemoClients) -> None:
        if self.game:
            await clients.home.start(self.game)
        click.echo(clients.home.path)
        click.echo(
            f"A level {self.level} bot is on the line, and answers at {AWAY_NUMBER}."
            f" Control-C stops it. In another terminal:\n"
            f"  export TELED_SOCKET={clients.home.path}\n"
            f"  teled {'board' if self.game else 'start ' + catalog.DEFAULT}",
            err=True,
        )
        await trio.sleep_forever()
