"""PGN's syntax: bytes to lines, lines to tokens, and text to quoted strings."""

import codecs
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from io import BufferedReader, TextIOWrapper
from typing import NamedTuple

from teled.games.protocol import GameError

LINE_CHARACTERS = 1 << 20  # some programs write a whole game on one line

# Each spelling of a result, and its standard spelling.
RESULTS = {"1-0": "1-0", "0-1": "0-1", "1/2-1/2": "1/2-1/2", "½-½": "1/2-1/2", "*": "*"}

_WORD = r'[^\s\[\]{}();"]+'
_TOKEN = re.compile(
    rf"""
      \[ \s* (?P<name> [^"\[\]]{{1,64}} ) " (?P<value> (?: [^\\] | \\. )*? ) " \s* \]
    | (?P<bad_tag> \[ .* )
    | (?P<comment> \{{ [^}}]* \}}? )
    | ; .* | \$ [0-9]+
    | (?P<bracket> [()] )
    | (?P<number> [0-9]{{1,6}} ) \s? (?P<dots> [.…]+ )
    | " (?P<string> (?: [^"\\] | \\. )* ) "
    | (?P<word> {_WORD} | \S+ )
    """,
    re.VERBOSE,
)
# What editors and DOS leave behind: a byte order mark and Control-Z.
_STRAY = str.maketrans({"\ufeff": " ", "\x1a": " "})
_DASHES = str.maketrans("–—−", "---")


class NotPgn(GameError):
    """The text is not PGN at all."""


class Type(Enum):
    TAG = auto()
    BAD_TAG = auto()
    UNCLOSED = auto()  # a comment or a variation
    NUMBER = auto()
    MOVE = auto()
    RESULT = auto()


class Token(NamedTuple):
    line: int
    type: Type
    text: str  # a tag's name, a move, a result, or a move number with its dots
    value: str = ""  # a tag's


def read_lines(file: BufferedReader) -> Iterator[str]:
    """The lines of a file opened with "rb", in UTF-8 or marked UTF-16, with any line ends."""
    marked = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    text = TextIOWrapper(file, "utf-16" if marked else "utf-8", errors="replace")
    try:
        yield from iter(lambda: text.readline(LINE_CHARACTERS + 1), "")
    finally:
        if not file.closed:
            text.detach()  # or it would close the caller's file


def string(text: str) -> str:
    """Text in quotes, on one line whatever it holds."""
    printable = "".join(character if character.isprintable() else "?" for character in text)
    return '"' + re.sub(r'(["\\])', r"\\\1", printable) + '"'


def symbol(move: str) -> str:
    """A move as one token: bare if it would read back as itself, else in quotes."""
    bare = list(tokens([move])) == [Token(1, Type.MOVE, move)]
    return move if bare and move.isprintable() else string(move)


def tokens(lines: Iterable[str]) -> Iterator[Token]:
    """All but comments, variations and annotations."""
    comment = 0  # the line on which an open one began
    variation, depth = 0, 0  # the line on which an open one began, and how many are open
    for number, line in enumerate(lines, start=1):
        if len(line) > LINE_CHARACTERS:
            raise NotPgn(f"line {number} is longer than {LINE_CHARACTERS} characters")
        line = line.translate(_STRAY).rstrip()
        if comment:
            _, closed, line = line.partition("}")
            comment = 0 if closed else comment
        elif line.startswith("%"):
            continue
        for match in _TOKEN.finditer(line):
            if match["comment"]:
                comment = 0 if match[0].endswith("}") else number
            elif match["bracket"] == "(":
                variation, depth = variation if depth else number, depth + 1
            elif match["bracket"] and depth:
                depth -= 1
            elif depth and match["name"]:
                depth = 0
                yield Token(variation, Type.UNCLOSED, "(")
            if not depth and (token := _token(number, match)):
                yield token
    if comment or depth:
        yield Token(comment or variation, Type.UNCLOSED, "{" if comment else "(")


def result(text: str) -> str | None:
    """The standard spelling of a result, or None if the text is not one."""
    return RESULTS.get(text.strip().translate(_DASHES))


def _token(line: int, match: re.Match[str]) -> Token | None:
    if match["name"]:
        return Token(line, Type.TAG, " ".join(match["name"].split()), _unescaped(match["value"]))
    if match["bad_tag"]:
        return Token(line, Type.BAD_TAG, match[0])
    if match["number"]:
        return Token(line, Type.NUMBER, match["number"] + ("." if match["dots"] == "." else "..."))
    if match["string"] is not None:
        return Token(line, Type.MOVE, _unescaped(match["string"]))
    word = (match["word"] or "").rstrip("!?,")
    if ending := result(word):
        return Token(line, Type.RESULT, ending)
    return Token(line, Type.MOVE, word) if word.strip(".") else None


def _unescaped(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text)
