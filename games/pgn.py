"""Game records in pente.org's form of PGN: writing them, and refereeing them as they are read."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from io import StringIO
from typing import Any

from teled.games import catalog
from teled.games import pgn_syntax as syntax
from teled.games.pgn_syntax import NotPgn, Token, Type, read_lines
from teled.games.protocol import Board, Game, GameError, Options, Seat, UnknownGame, quote

__all__ = ["Fault", "NotPgn", "Record", "read_lines", "referee", "write"]

WIDTH = 80
TAGS_A_GAME = 100
TAG_CHARACTERS = 8192

_SCORES = {Seat.FIRST: "1-0", Seat.SECOND: "0-1", None: "1/2-1/2"}
_UNDECIDED = "*"
_OFF_THE_BOARD = ("resignation", "abandoned")


def write(
    game: Game[Any],
    moves: Sequence[str],
    *,
    players: tuple[str, str] = ("?", "?"),
    started: datetime | None = None,
    position: str | None = None,
    options: Options | None = None,
    winner: Seat | None = None,
    reason: str | None = None,
) -> str:
    """One game, ending in a blank line so that games can be joined into one file.

    `players` go by seat. With no `winner` the game is a draw, unless it is still going on
    (no `reason`) or was `abandoned`.
    """
    score = _UNDECIDED if winner is None and reason in (None, "abandoned") else _SCORES[winner]
    usual = game.board()
    chosen = {
        key: value for key, value in (options or {}).items() if usual.options.get(key) != value
    }
    tags = {
        "Game": game.title,
        "Site": "teled",
        "Event": "Live Game",
        "Round": "-",
        "Section": "-",
        "Date": f"{started:%m/%d/%Y}" if started else None,
        "Time": f"{started:%H:%M:%S}" if started else None,
        "Rated": "N",
        "Player 1 Name": players[0],
        "Player 2 Name": players[1],
        "RulesVersion": str(game.rules_version),
        "Options": json.dumps(chosen, sort_keys=True) if chosen else None,
        "Position": position if position != usual.position() else None,
        "Termination": reason,
        "Result": score,
    }
    head = [f"[{name} {syntax.string(value)}]" for name, value in tags.items() if value is not None]
    lines = [""]
    for word in _movetext(moves, score):
        if lines[-1] and len(lines[-1]) + 1 + len(word) > WIDTH:
            lines.append("")
        lines[-1] += f" {word}" if lines[-1] else word
    return "\n".join([*head, "", *lines, "", ""])


def _movetext(moves: Sequence[str], score: str) -> Iterator[str]:
    for ply, move in enumerate(moves):
        if ply % 2 == 0:
            yield _move_number(ply)
        yield syntax.symbol(move)
    yield score


def _move_number(ply: int) -> str:
    return f"{ply // 2 + 1}{'...' if ply % 2 else '.'}"


@dataclass(frozen=True, slots=True)
class Fault:
    """The first thing wrong with a game. The message is one printable line."""

    line: int
    message: str
    unknown_game: bool = False  # its rules are not installed, so it could not be checked


@dataclass(slots=True)
class Record:
    """One game of a file, played through to its end or its first fault."""

    number: int  # in the file, from 1
    line: int  # where it starts
    tags: dict[str, str] = field(default_factory=dict)  # by name in lower case
    game: Game[Any] | None = None  # None, like `board`, if the tags are at fault
    board: Board[Any] | None = None
    moves: list[str] = field(default_factory=list)  # those played, in standard spelling
    result: str = _UNDECIDED  # 1-0, 0-1, 1/2-1/2 or *
    fault: Fault | None = None


def referee(text: str | Iterable[str]) -> Iterator[Record]:
    """Play each game of a text, or of its lines, holding one game in memory at a time.

    A fault in one game does not stop the rest. Raises NotPgn if there is no game at all.
    """
    lines = StringIO(text, newline=None) if isinstance(text, str) else text
    reading: _Reading | None = None
    count = 0
    for token in syntax.tokens(lines):
        if reading and reading.is_ended_by(token):
            yield reading.finish(None)
            reading = None
        if reading is None:
            if not _starts_a_game(token, first=count == 0):
                continue
            count += 1
            reading = _Reading(Record(count, token.line))
        if token.type is Type.RESULT:
            yield reading.finish(token)
            reading = None
        else:
            reading.take(token)
    if reading:
        yield reading.finish(None)
    if count == 0:
        raise NotPgn('it holds no game: PGN starts with a tag like [Game "Pente"] or with move 1.')


def _starts_a_game(token: Token, *, first: bool) -> bool:
    """Words between games are skipped. Anything else starts a game, so no move is missed."""
    if first:
        return token.type is Type.TAG or (token.type is Type.NUMBER and token.text == "1.")
    return token.type not in (Type.MOVE, Type.RESULT)


class _Refused(Exception):
    """Carries a Fault out of the referee's checks."""

    def __init__(self, line: int, message: str, *, unknown_game: bool = False) -> None:
        self.fault = Fault(line, message, unknown_game)


class _Reading:
    """The game whose tokens are arriving."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._tag_lines: dict[str, int] = {}
        self._in_moves = False
        self._line = record.line

    def is_ended_by(self, token: Token) -> bool:
        """Whether the token belongs to the next game, this one having no closing result."""
        if token.type is Type.TAG:
            return self._in_moves or token.text.lower() in self._tag_lines
        return token.type is Type.BAD_TAG and self._in_moves

    def take(self, token: Token) -> None:
        self._line = token.line
        self._in_moves |= token.type in (Type.NUMBER, Type.MOVE)
        if self._record.fault is None:
            try:
                self._take(token)
            except _Refused as refusal:
                self._record.fault = refusal.fault

    def finish(self, ending: Token | None) -> Record:
        if self._record.fault is None:
            try:
                self._check_result(ending)
            except _Refused as refusal:
                self._record.fault = refusal.fault
        return self._record

    def _take(self, token: Token) -> None:
        line, record = token.line, self._record
        if token.type is Type.BAD_TAG:
            raise _Refused(line, f'{quote(token.text)} is not a tag like [Result "1-0"]')
        if token.type is Type.UNCLOSED:
            raise _Refused(line, f"the '{token.text}' on this line is never closed")
        if token.type is Type.TAG:
            if len(record.tags) == TAGS_A_GAME or len(token.value) > TAG_CHARACTERS:
                limit = f"{TAGS_A_GAME} tags of {TAG_CHARACTERS} characters"
                raise _Refused(line, f"a game has at most {limit}")
            record.tags[token.text.lower()] = token.value
            self._tag_lines[token.text.lower()] = line
            return
        game, board = self._set_up()
        due = _move_number(board.ply)
        if token.type is Type.MOVE:
            try:
                move = game.parse(token.text)
                board.push(move)
            except GameError as error:
                raise _Refused(line, f"move {due} {quote(token.text)}: {error}") from None
            record.moves.append(game.format(move))
        elif token.text.rstrip(".").lstrip("0") != due.rstrip("."):
            raise _Refused(
                line,
                f"found move number {token.text} where {due} is due: a move is missing or extra,"
                " or one that holds a space lacks its quotes",
            )

    def _set_up(self) -> tuple[Game[Any], Board[Any]]:
        record = self._record
        if record.game is None or record.board is None:
            tag = "game"
            try:
                game = _titled(record.tags.get(tag, catalog.DEFAULT))
                tag = "rulesversion"
                if (version := record.tags.get(tag)) not in (None, str(game.rules_version)):
                    raise UnknownGame(
                        f"it was played by version {quote(version)} of the rules,"
                        f" and this is version {game.rules_version}"
                    )
                tag = "options"
                options = game.board(None, _options(record.tags.get(tag, "{}"))).options
                tag = "position"
                record.board, record.game = game.board(record.tags.get(tag), options), game
            except GameError as error:
                line = self._tag_lines.get(tag, record.line)
                unknown = isinstance(error, UnknownGame)
                raise _Refused(line, str(error), unknown_game=unknown) from None
        return record.game, record.board

    def _check_result(self, ending: Token | None) -> None:
        record, (_, board) = self._record, self._set_up()
        claims = [(ending.line, ending.text)] if ending else []
        if (tagged := record.tags.get("result")) is not None:
            line = self._tag_lines["result"]
            if not (score := syntax.result(tagged)):
                raise _Refused(line, f"the Result {quote(tagged)} is not 1-0, 0-1, 1/2-1/2 or *")
            claims.insert(0, (line, score))
        if outcome := board.outcome:
            record.result = _SCORES[outcome.winner]
            source = (
                f"move {_move_number(board.ply - 1)} makes it {record.result} ({outcome.reason})"
            )
        else:
            record.result = claims[0][1] if claims else _UNDECIDED
            source = f"the Result tag says {record.result}"
            if not ending and record.result != _UNDECIDED:
                raise _Refused(self._line, f"the moves stop short of the result, {record.result}")
        for line, score in claims:
            if score != record.result:
                raise _Refused(line, f"the result is given as {score}, but {source}")
        self._check_termination(outcome.reason if outcome else None)

    def _check_termination(self, reason: str | None) -> None:
        """Checked only in games that teled wrote: other programs use the tag differently."""
        tags = self._record.tags
        if "rulesversion" not in tags or (claim := tags.get("termination")) is None:
            return
        if claim.lower() not in ([reason.lower()] if reason else _OFF_THE_BOARD):
            shown = f"ends by {reason}" if reason else "is not over"
            message = f"the Termination is {quote(claim)}, but on the board the game {shown}"
            raise _Refused(self._tag_lines["termination"], message)


def _titled(title: str) -> Game[Any]:
    """The game that has this title, or this name."""
    words = title.lower().split()
    try:
        return catalog.load("-".join(words))
    except GameError:
        for game in map(catalog.load, catalog.names()):
            if game.title.lower().split() == words:
                return game
        raise


def _options(text: str) -> Options:
    try:
        options = json.loads(text)
    except (ValueError, RecursionError):
        options = None
    if isinstance(options, Mapping) and all(
        isinstance(value, int | str) for value in options.values()
    ):
        return options
    raise GameError(f"the Options {quote(text)} are not a JSON object of plain values")
