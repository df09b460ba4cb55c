"""PGN's syntax: bytes to lines, lines to tokens, and text to quoted strings."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import BinaryIO, NamedTuple

from teled.games import text_files
from teled.games.protocol import GameError, Seat
from teled.games.text import is_printable

FILE_BYTES = 256 << 20
LINE_CHARACTERS = 1 << 20  # some programs write a whole game on one line

SCORES = {Seat.FIRST: "1-0", Seat.SECOND: "0-1", None: "1/2-1/2"}  # by winner
UNDECIDED = "*"
UNKNOWN = "?"  # pente.org's result for a game whose winner it does not know
# Each spelling of a result, and its standard spelling. pente.org reads 0-0 as a draw.
RESULTS = {score: score for score in (*SCORES.values(), UNDECIDED)}
RESULTS |= {"½-½": SCORES[None], "0-0": SCORES[None]}

_WORD = r'[^\s\[\]{}();"]+'
# A tag or a string that is never closed takes the rest of its line. Otherwise each of its quotes
# would start another search to the end, and a long line would take quadratic time.
_TOKEN = re.compile(
    rf"""
      \[ \s*+ (?P<name> [^"\[\]]{{1,64}} ) " (?P<value> (?: [^\\] | \\. )*? ) " \s* \]
    | (?P<bad_tag> \[ .* )
    | (?P<comment> \{{ [^}}]* \}}? )
    | ; .* | \$ [0-9]+
    | (?P<bracket> [()] )
    | (?P<number> [0-9]{{1,6}} ) \s? (?P<dots> [.…]+ )
    | " (?P<string> (?: [^"\\] | \\. )*+ ) "
    | (?P<open_string> " .* )
    | (?P<word> {_WORD} | \S+ )
    """,
    re.VERBOSE,
)
_COMMAND = re.compile(
    r"""
      \[%clk \s+ (?P<clock> [0-9]{1,6} : [0-9]{1,2} : [0-9]{1,2} (?: \.[0-9]{1,6} )? ) \s* \]
    | \[%offer \s+ (?P<offer> [12] , [a-z]{1,16} , [a-z]{1,16} ) \s* \]
    """,
    re.VERBOSE,
)
# A line of points with no tags or numbers, as people pass games around. Pente starts on K10.
_BARE_LIST = re.compile(r"\s*K10(?P<more> ,.+ | (?: [;\s]++ [A-Z][0-9]++ )++ )? [,;]?", re.I | re.X)
_PGN_START = re.compile(r"\s*(\[|1\s?\.)")
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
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
    UNKNOWN_RESULT = auto()  # a lone ? at the end of a line, which may also be an annotation
    CLOCK = auto()  # [%clk 0:04:58] in a comment
    OFFER = auto()  # [%offer 1,draw,declined] in a comment


class Token(NamedTuple):
    line: int
    type: Type
    text: str  # a tag's name, a move, a result, or a move number with its dots
    value: str = ""  # a tag's


class OfferNote(NamedTuple):
    """An offer that was made during a game."""

    ply: int  # how many of the game's moves stand before it
    seat: Seat  # who made it
    kind: str  # draw or takeback
    answer: str  # accepted, declined or unanswered


def read_lines(file: BinaryIO) -> Iterator[str]:
    """The lines of a file opened with "rb". Raises NotPgn if it is not text."""
    data = file.read(FILE_BYTES + 1)
    if data.startswith(b"PK\3\4"):
        raise NotPgn("it is a zip archive: unpack it, and give the folder instead")
    if len(data) > FILE_BYTES:
        raise NotPgn(f"it is larger than {FILE_BYTES >> 20} MiB: split it between games")
    try:
        return split_lines(text_files.decode(data))
    except UnicodeError as error:
        raise NotPgn(str(error)) from None


def split_lines(text: str) -> Iterator[str]:
    """With any line ends. Unlike `str.splitlines`, it makes one line at a time."""
    return (line[0] for line in _LINE.finditer(text))


def string(text: str) -> str:
    """Text in quotes, on one line whatever it holds."""
    printable = "".join(character if is_printable(character) else "?" for character in text)
    return '"' + re.sub(r'(["\\])', r"\\\1", printable) + '"'


def symbol(move: str) -> str:
    """A move as one token: bare if it would read back as itself, else in quotes."""
    bare = list(tokens([move])) == [Token(1, Type.MOVE, move)]
    return move if bare and is_printable(move) else string(move)


def move_number(ply: int) -> str:
    return f"{ply // 2 + 1}{'...' if ply % 2 else '.'}"


def clock_comment(seconds: float) -> str:
    minutes, tenths = divmod(round(max(seconds, 0) * 10), 600)
    text = f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
    return _comment("clk", text.removesuffix(".0"))


def read_clock(token: Token) -> float:
    hours, minutes, seconds = map(float, token.text.split(":"))
    return round(3600 * hours + 60 * minutes + seconds, 6)


def offer_comment(offer: OfferNote) -> str:
    return _comment("offer", f"{offer.seat + 1},{offer.kind},{offer.answer}")


def read_offer(token: Token, ply: int) -> OfferNote:
    player, kind, answer = token.text.split(",")
    return OfferNote(ply, Seat(int(player) - 1), kind, answer)


def _comment(command: str, value: str) -> str:
    """Three words, none starting with a letter: pente.org's reader passes over only such a comment.

    It takes every third word for a move number, and any other that starts with a letter for a move.
    """
    return f"{{[%{command} {value}] }}"


def tidied(lines: Iterable[str]) -> Iterator[str]:
    """The lines without stray characters, and with a tag before each bare list of moves."""
    is_pgn = is_list = False
    for number, line in enumerate(lines, start=1):
        if len(line) > LINE_CHARACTERS:
            raise NotPgn(f"line {number} is longer than {LINE_CHARACTERS} characters")
        line = line.translate(_STRAY).rstrip()
        is_pgn = is_pgn or _PGN_START.match(line) is not None
        start = None if is_pgn else _BARE_LIST.fullmatch(line)
        if start and (start["more"] or not is_list):
            line, is_list = f'[Game "Pente"] {line}', True
        yield line.replace(";", " ") if is_list and not is_pgn else line


def tokens(lines: Iterable[str]) -> Iterator[Token]:
    """Leaves out variations, annotations, and all of a comment but its clock and offers."""
    comment = 0  # the line on which an open one began
    variation, depth = 0, 0  # the line on which an open one began, and how many are open
    for number, line in enumerate(lines, start=1):
        if comment:
            text, closed, line = line.partition("}")
            yield from _commands(number, "" if depth else text)
            comment = 0 if closed else comment
        elif line.startswith("%"):
            continue
        for match in _TOKEN.finditer(line):
            if match["comment"]:
                comment = 0 if match[0].endswith("}") else number
                yield from _commands(number, "" if depth else match[0])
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


def _commands(line: int, comment: str) -> Iterator[Token]:
    for match in _COMMAND.finditer(comment):
        kind = Type.CLOCK if match["clock"] else Type.OFFER
        yield Token(line, kind, match["clock"] or match["offer"])


def _token(line: int, match: re.Match[str]) -> Token | None:
    if match["name"]:
        return Token(line, Type.TAG, " ".join(match["name"].split()), _unescaped(match["value"]))
    if match["bad_tag"]:
        return Token(line, Type.BAD_TAG, match[0])
    if match["number"]:
        return Token(line, Type.NUMBER, match["number"] + ("." if match["dots"] == "." else "..."))
    if match["string"] is not None:
        return Token(line, Type.MOVE, _unescaped(match["string"]))
    if match["word"] == UNKNOWN and match.end() == len(match.string):
        return Token(line, Type.UNKNOWN_RESULT, UNKNOWN)
    word = (match["word"] or match["open_string"] or "").rstrip("!?,")
    if ending := result(word):
        return Token(line, Type.RESULT, ending)
    return Token(line, Type.MOVE, word) if word.strip(".") else None


def _unescaped(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text)
