"""Turns the bytes of a file that somebody saved into text."""

import math

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes) -> str:
    """The text, without a byte order mark and with its line ends as they were.

    Raises UnicodeError if the bytes are in none of the encodings.
    """
    from charset_normalizer import from_bytes  # slow to import, and most commands read no file

    # By default the library also judges how much the text looks like prose. It then refuses some
    # lists of moves and takes some UTF-8 for cp1252, so it is given one character to judge.
    match = from_bytes(
        data,
        cp_isolation=ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise UnicodeError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)
