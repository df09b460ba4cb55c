"""The commands for meeting others: who is here, challenges, talk, letters and standings."""

import click

from teled.daemon.api import methods
from teled.daemon.api.methods import Method
from teled.daemon.cli.connecting import sends
from teled.daemon.cli.failure import BadInput
from teled.daemon.cli.playing import requested_game, terms_options
from teled.daemon.cli.stations import sends_to_a_station

name_argument = click.argument("name")
text_argument = click.argument("text", nargs=-1, required=True)


@sends("teled who")
def who() -> Method:
    """List who is here, and what they are playing."""
    return methods.ListPresent()


@sends("teled challenge Ann GAME --rated --clock 3d")
@name_argument
@terms_options
def challenge(name: str, **terms: object) -> Method:
    """Ask NAME for a game. The challenge waits for somebody who is away."""
    return requested_game(methods.AskForGame, against=name, **terms)


@sends("teled seek GAME --clock 5+3")
@terms_options
def seek(**terms: object) -> Method:
    """Ask anyone for a game. A matching seek starts it."""
    return requested_game(methods.AskForGame, **terms)


@sends("teled challenges")
def challenges() -> Method:
    """List the challenges to and from you, and every seek. `teled accept NAME` takes one."""
    return methods.ListChallenges()


@sends("teled withdraw")
def withdraw() -> Method:
    """Withdraw your challenges and your seek."""
    return methods.Withdraw()


@sends("teled rematch")
def rematch() -> Method:
    """Ask for the finished game again, with the seats exchanged."""
    return methods.Rematch()


@sends_to_a_station("teled tell Ann See you at eight")
@name_argument
@text_argument
def tell(name: str, text: tuple[str, ...]) -> Method:
    """Say a line to NAME, by a letter if they are away."""
    return methods.Tell(name, " ".join(text))


@sends("teled shout Closing in ten minutes")
@text_argument
def shout(text: tuple[str, ...]) -> Method:
    """Say a line to all who are here."""
    return methods.Shout(" ".join(text))


@sends("teled ignore Bob")
@name_argument
@click.option("--undo", is_flag=True, help="Hear them again.")
def ignore(name: str, undo: bool) -> Method:
    """Hear no more from NAME."""
    return methods.Ignore(name, not undo)


@sends_to_a_station("teled mail", "teled mail Ann Thanks for the game")
@click.argument("name", required=False)
@click.argument("text", nargs=-1)
@click.option("--limit", type=click.IntRange(1, 1000), default=1000, help="Only the newest N.")
@click.option("--offset", type=click.IntRange(0, 10**9), default=0, help="Skip the newest N.")
@click.option("--clear", is_flag=True, help="Delete the letters that you have read.")
def mail(name: str | None, text: tuple[str, ...], limit: int, offset: int, clear: bool) -> Method:
    """Read your letters, the newest first, or leave one for NAME."""
    if name is None:
        return methods.ClearMail() if clear else methods.ListMail(limit, offset)
    if clear or not text:
        raise BadInput("give a NAME and the letter's TEXT, or --clear, or neither")
    return methods.SendMail(name, " ".join(text))


@sends_to_a_station("teled scores GAME --today")
@click.argument("game", required=False)
@click.option("--today", is_flag=True, help="Count only the games that ended today (UTC).")
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help="Only the first N.")
def scores(game: str | None, today: bool, limit: int | None) -> Method:
    """Show the standings and ratings, over all games or one."""
    return methods.ListScores(game, today, limit)
