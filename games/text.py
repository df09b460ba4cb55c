"""The rules for text that people type: what is safe to show, and what a backspace erases."""

import re
from unicodedata import category

# Controls, format characters, surrogates, and line and paragraph separators. A character that is
# newer than this Python's Unicode tables, such as a recent emoji, is in none of them.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
# Format characters that writing needs, and that act only on their neighbours: the joiners of
# Persian, Indic scripts and emoji, places to break a word or not, the marks of a letter's
# direction, and the tags that spell some flags.
_NEEDED = frozenset(
    "\u200c\u200d\u00ad\u200b\u2060\u200e\u200f\u061c" + "".join(map(chr, range(0xE0020, 0xE0080)))
)
_NOT_CHAT = re.compile(r"[\x00-\x07\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def is_printable(text: str) -> bool:
    """Whether the text is one line that cannot steer a terminal or reorder what is around it."""
    return text.isprintable() or all(
        each in _NEEDED or (category(each) not in _UNSAFE_CATEGORIES and each not in "\ufffe\uffff")
        for each in text
    )


def escape_unprintable(text: str) -> str:
    """The text with each character that is not printable written as a Python escape."""
    if is_printable(text):
        return text
    return "".join(each if is_printable(each) else ascii(each)[1:-1] for each in text)


def apply_backspaces(before: str, keys: str) -> str:
    """The text after typing `keys` behind `before`. Each backspace erases one character."""
    first, *rest = keys.split("\b")
    if not rest:
        return before + first
    kept = list(before + first)
    for typed in rest:
        del kept[-1:]
        kept += typed
    return "".join(kept)


def clean_chat(text: str) -> str:
    """The text without control characters, other than backspace, tab and newline."""
    return _NOT_CHAT.sub("", text)


def clean_line(text: str) -> str:
    """A name, a letter or an explanation as one printable line."""
    return "".join(filter(is_printable, " ".join(text.split()))).strip()
