"""The recent chat of both sides, for a client that was not listening."""

from collections.abc import Iterator

from teled.daemon.api.schema import AnyEvent, Chat, ChatCleared, ChatText, Side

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
            self._text[event.side] = _typed(self._text[event.side], event.text)[-MAX_CHARACTERS:]

    def wipe(self) -> Iterator[ChatCleared]:
        """The events that would leave it empty."""
        return (ChatCleared(side) for side, text in tuple(self._text.items()) if text)


def _typed(before: str, keys: str) -> str:
    kept: list[str] = []
    erased = 0
    for key in keys:
        if key != "\b":
            kept.append(key)
        elif kept:
            kept.pop()
        else:
            erased += 1
    return before[: max(len(before) - erased, 0)] + "".join(kept)
