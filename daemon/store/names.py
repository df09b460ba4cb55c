"""The forms by which names are compared, so that two that look alike are one name."""

from unicodedata import category, normalize

# Letters that have no ink, though Unicode counts them as letters or symbols.
_BLANK = frozenset("\u115f\u1160\u3164\uffa0\u2800")
_ALIKE_IN_ASCII = str.maketrans("I1|0", "lllO")


def folded(name: str) -> str:
    """The same in any letter case, with any spacing and with any invisible characters."""
    return _in_latin(_visible(normalize("NFKC", name).casefold())).casefold()


def shape(name: str) -> str:
    """The same for names that are drawn alike, such as Al, A1 and AI."""
    return _in_latin(_visible(normalize("NFKC", name))).translate(_ALIKE_IN_ASCII)


def _visible(name: str) -> str:
    return normalize("NFC", "".join(each for each in name if _has_ink(each)))


def _has_ink(character: str) -> bool:
    kind = category(character)
    is_selector = kind == "Mn" and character in "\u034f\u17b4\u17b5\u180b\u180c\u180d\u180f"
    is_selector |= "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"
    return kind[0] not in "CZ" and character not in _BLANK and not is_selector


def _in_latin(name: str) -> str:
    """Each character as the ASCII letter that Unicode says it can be taken for, if there is one."""
    if name.isascii():
        return name
    from confusable_homoglyphs.confusables import confusables_data  # large, and seldom needed

    def latin(character: str) -> str:
        alike = (each["c"] for each in confusables_data.get(character, ()))
        return next((each for each in alike if each.isascii() and each.isalnum()), character)

    return "".join(each if each.isascii() else latin(each) for each in name)
