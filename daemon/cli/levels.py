"""The type of every option that names one of the computer's levels."""

import click

from teled.games.players import LEVEL_NAMES, Level, parse_level
from teled.games.protocol import GameError

LEVEL_HELP = f"From the weakest: {LEVEL_NAMES}."


def level_type(text: str) -> Level:
    try:
        return parse_level(text)
    except GameError as error:
        raise click.BadParameter(str(error)) from None
