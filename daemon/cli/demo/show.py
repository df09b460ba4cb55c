"""One whole call, told as it happens."""

import click
import trio

from teled.daemon.api.schema import ChatText, Game
from teled.daemon.cli.demo.daemons import HOME_NUMBER, DemoClients
from teled.daemon.client import Client
from teled.daemon.client.wording import describe_last_move, describe_standing
from teled.daemon.table.computer import choose_move
from teled.games import catalog

NAMES = ("Home", "Away")
KEYSTROKE_S = 0.05
MOVE_PAUSE_S = 0.3
PLIES_A_BOARD = 12
AWAY_LEVEL = 1  # an uneven game is a short one


def tell_dialogue(report: str) -> None:
    """Print those of the exchange's reports that are the AT dialogue, each modem in a column."""
    number, _, said = report.partition(" ")
    if said.startswith(("> ", "< ")):
        indent = 2 if number == HOME_NUMBER else 40
        click.echo(f"{'':{indent}}{'home' if number == HOME_NUMBER else 'away'} {said}")


async def show(clients: DemoClients, game: str, level: float, seed: int, *, fast: bool) -> None:
    """Dial, chat, play a game to its end and hang up."""
    home, away = clients.home, clients.away
    await home.subscribe()
    status = await clients.connect()
    assert status.peer
    _heading(f"Connected to {status.peer.name} at {status.baud} baud. Chat crosses key by key.")
    title = catalog.load(game).title
    await _chat("home", home, away, f"Hello! A game of {title}?\n", fast)
    await _chat("away", away, home, "Gladly. You go first.\n", fast)

    _heading(f"{title}. Each end referees every move, and saves it.")
    state = await home.start(game)
    while state.result is None:
        mover, strength = (home, level) if state.turn == "home" else (away, AWAY_LEVEL)
        move = await trio.to_thread.run_sync(choose_move, await mover.wait(), strength, seed)
        await mover.move(move)
        state = await _arrival(clients, mover)
        click.echo(f"  {state.ply:3}. {describe_last_move(state)}")
        if state.result or state.ply % PLIES_A_BOARD == 0:
            click.echo(f"\n{(await home.diagram()).text}\n")
        await trio.sleep(0 if fast else MOVE_PAUSE_S)
    taken = f"captures: home {state.captures.home}, away {state.captures.away}"
    _heading(f"{describe_standing(state).capitalize()} ({taken}).")
    await _chat("away", away, home, "Good game.\n", fast)

    _heading("Hanging up.")
    link = (await home.hangup()).link
    _heading(f"On hook. Home sent {link.bytes_sent} bytes and received {link.bytes_received}.")


async def _arrival(clients: DemoClients, mover: Client) -> Game:
    """The game as home sees it, once the move has crossed the line."""
    await (clients.away if mover is clients.home else clients.home).wait()
    state = await clients.home.game()
    assert state
    return state


async def _chat(side: str, typist: Client, reader: Client, text: str, fast: bool) -> None:
    """Type at one end, and print what comes out at the other."""

    async def type_it() -> None:
        for key in text:
            await typist.say(key)
            await trio.sleep(0 if fast else KEYSTROKE_S)

    click.echo(f"  {side}: ", nl=False)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(type_it)
        async for event in reader.events():
            if isinstance(event, ChatText) and event.side == "away":
                click.echo(event.text, nl=False)
                if event.text.endswith("\n"):
                    break


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)
