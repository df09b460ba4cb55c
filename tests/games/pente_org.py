"""A model of how pente.org reads PGN, from the behaviour of its PGNGameFormat."""

import re


def read_as_pente_org(text):
    """The tags and the stones of one game. It fails on what that reader would refuse."""
    head, _, body = text.strip().partition("\r\n\r\n")
    tags = dict(re.fullmatch(r'\[([^"]*) "(.*)"\]', line).groups() for line in head.split("\r\n"))
    assert "Result" in tags
    assert re.fullmatch(r"-|\d+(\+\d+| days?)?", tags.get("TimeControl", "-"))
    # It skips every third word, and takes any other that starts with a letter for a stone.
    stones = [word for at, word in enumerate(body.split()) if at % 3 and word[0].isalpha()]
    assert all(stone[1:].isdecimal() for stone in stones)
    return tags, stones
