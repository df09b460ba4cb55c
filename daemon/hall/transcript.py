"""The recent chat of both sides, for a screen or a client that was not listening."""

from collections.abc import Iterator

from teled.daemon.api.schema import Chat, ChatCleared, ChatText, Side
from teled.games.text import apply_backspaces, clean_chat

CLEAR = "\f"  # in chat: wipe what this side has typed
MAX_CHARACTERS = 64 << 10  # of each side; older ones are forgotten


class Transcript:
    """Follows chat events, and applies their erasures."""

    def __init__(self, most: int = MAX_CHARACTERS) -> None:
        self._most = most
        self._text: dict[Side, str] = {"home": "", "away": ""}

    @staticmethod
    def events(side: Side, text: str) -> Iterator[ChatText | ChatCleared]:
        for index, part in enumerate(text.split(CLEAR)):
            if index:
                yield ChatCleared(side)
            if cleaned := clean_chat(part):
                yield ChatText(side, cleaned)

    def view(self) -> Chat:
        return Chat(self._text["home"], self._text["away"])

    def follow(self, event: ChatText | ChatCleared) -> None:
        if isinstance(event, ChatCleared):
            self._text[event.side] = ""
        else:
            text = apply_backspaces(self._text[event.side], event.text)
            self._text[event.side] = text[-self._most :]

    def sides_with_text(self) -> list[Side]:
        return [side for side, text in self._text.items() if text]
