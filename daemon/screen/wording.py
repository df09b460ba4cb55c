"""The phrases that the screen, a guest's line mode and the commands have in common."""

import math

from teled.daemon.api.schema import OfferKind
from teled.games import results

# What follows the name of the player who made an offer, and what the offer is called.
WISHES: dict[OfferKind, str] = {"draw": "offers a draw", "takeback": "asks to take a move back"}
OFFERS: dict[OfferKind, str] = {"draw": "draw", "takeback": "take-back"}


def sentence(text: str) -> str:
    """A clause as a sentence. One that starts with a path or a square keeps its case."""
    if text.partition(" ")[0].removesuffix(":").isalpha():
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else f"{text}."


def time_left(seconds: float) -> str:
    """A clock's reading, such as 4:59."""
    return "{}:{:02}".format(*divmod(math.ceil(max(seconds, 0)), 60))


def result(reason: str, winner: str | None, loser: str | None) -> str:
    """How a game ended, as a sentence. One that begins with a name keeps that name's case."""
    words = results.describe(reason, winner, loser)
    return f"{words}." if winner else sentence(words)
