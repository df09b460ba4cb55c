"""Codes that can be read over the phone: a host's, and that of a guest with no password."""

import re
from collections.abc import Callable

LETTERS, DIGITS = "abcdefghjkmnpqrstuvwxyz", "23456789"  # none can be taken for another

_CODE = re.compile(f"(?:[{LETTERS}]{{3}}[{DIGITS}]{{2}}){{1,2}}")


def new_code(entropy: Callable[[int], bytes], groups: int) -> str:
    """Each group is three letters and two digits, and holds 19 bits."""
    alphabets = (LETTERS, LETTERS, LETTERS, DIGITS, DIGITS)
    return "-".join(
        "".join(each[int.from_bytes(entropy(4)) % len(each)] for each in alphabets)
        for _ in range(groups)
    )


def as_secret(text: str) -> str:
    """A code is the same in any letter case and with any spacing. Other text is left as it is."""
    bare = re.sub(r"[\s-]", "", text).lower()
    return bare if _CODE.fullmatch(bare) else text
