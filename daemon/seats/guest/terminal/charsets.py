"""The character sets that a guest's terminal may have."""

UTF8, CP437, ASCII = "utf-8", "cp437", "ascii"  # as Python's codecs are named
