"""What the wire shares with code that must start without its parser."""

from typing import Literal, TypeAlias

MAX_NAME = 64  # bytes of UTF-8

# The kinds of fact that make up a game, in the order of their numbers on the wire.
FactKind: TypeAlias = Literal[
    "move",
    "offer",  # the text is "draw" or "takeback"
    "accept",  # the other seat's offer, which the text names
    "decline",  # the other seat's offer, which the text names
    "lapse",  # the seat's offer ended with the call
    "resign",
    "abandon",  # with no loser
    "forfeit",  # the seat abandoned the game, and so lost it
    "time",  # the seat's clock ran out
    "claim",  # the seat took the win from an absent opponent
    "level",  # the computer plays the seat at the level in the text
]
