"""The keys' alternatives, and how a key is written on the screen."""

from teled.games.view import Hue, Row, Span

# Terminals and desktops steal function keys. These stand in for them everywhere.
ALTERNATIVES = {
    "f1": "ctrl p",
    "f2": "ctrl t",
    "f3": "ctrl f",
    "f4": "ctrl o",
    "f5": "ctrl k",
    "f6": "ctrl x",
    "f7": "ctrl y",
    "f8": "ctrl n",
    "f9": "ctrl e",
    "f10": "ctrl g",
}
_MEANINGS = {alternative: key for key, alternative in ALTERNATIVES.items()}
_LABELS = {" ": "Space", "backspace": "Bksp", "page up": "PgUp", "page down": "PgDn"}


def canonical(key: str) -> str:
    """The function key that an alternative stands for, or else the key itself."""
    return _MEANINGS.get(key, key)


def label(key: str) -> str:
    if key.startswith("ctrl ") and len(key) == len("ctrl x"):
        return "^" + key[-1].upper()
    return _LABELS.get(key, key.capitalize())


def hint(key: str, meaning: str, paper: Hue = Hue.SCREEN, *, alternative: bool = False) -> Row:
    """A key and what it does. A click on either presses it."""
    other = f" {label(ALTERNATIVES[key])}" if alternative and key in ALTERNATIVES else ""
    return [
        Span(label(key), Hue.YELLOW, paper, bold=True, key=key),
        Span(other, Hue.DIM, paper, key=key),
        Span(f" {meaning}", Hue.TEXT, paper, key=key),
    ]
