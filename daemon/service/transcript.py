"""The recent chat of both sides, for a client that was not listening."""

from collections.abc import Iterator

from teled.daemon.api.schema import AnyEvent, Chat, ChatCleared, ChatText, Side
from teled.games.text import apply_backspaces

MAX_CHARACTERS = 64 << 10  # of each side; older ones are forgotten


class Transcript:
    """Follows chat events, and applies their erasures."""

    def __init__(self) -> None:
        self._text: dict[Side, str] = {"home": "", "away": ""}

    def view(self) -> Chat:
        return Chat(self._text["home"], self._text["away"])

    def follow(self, event: AnyEvent) -> None:
        if isinstance(event, ChatCleared):
            self._text[event.side] = ""
        elif isinstance(event, ChatText):
            text = apply_backspaces(self._text[event.side], event.text)
            self._text[event.side] = text[-MAX_CHARACTERS:]

    def wipe(self) -> Iterator[ChatCleared]:
        """The events that would leave it empty."""
        return (ChatCleared(side) for side, text in tuple(self._text.items()) if text)
