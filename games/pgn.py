"""Referees games in pente.org's form of PGN as it reads them, and offers the other PGN names."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from teled.games import catalog
from teled.games import pgn_swaps as swaps
from teled.games import pgn_syntax as syntax
from teled.games.pente import SwapBoard
from teled.games.pgn_record import Fault, Record
from teled.games.pgn_syntax import (
    SCORES,
    UNDECIDED,
    UNKNOWN,
    NotPgn,
    OfferNote,
    Token,
    Type,
    move_number,
    read_lines,
)
from teled.games.pgn_writer import write
from teled.games.protocol import BadNotation, Board, Game, GameError, Options, UnknownGame, quote

__all__ = ["Fault", "NotPgn", "OfferNote", "Record", "read_lines", "referee", "write"]

TAGS_A_GAME = 100
TAG_CHARACTERS = 8192
OFFERS_A_GAME = 10_000  # later ones are skipped, like any other comment

_OFF_THE_BOARD = ("resignation", "abandoned", "agreement", "time", "absence")
# Words that pente.org reads among the moves, and the reasons that they give.
_ENDING_WORDS = {"resign": "resignation", "forfeit": "forfeit"}
# A file's first game must have one of these tags or a move, or the file is some other format.
_USUAL_TAGS = {"game", "gametype", "event", "site", "date", "result", "player 1 name", "white"}
_USUAL_TAGS |= {"rulesversion", "options", "position"}  # these can be faulted before any move
_OTHER_WINNER = {"1-0": "0-1", "0-1": "1-0"}


def referee(text: str | Iterable[str]) -> Iterator[Record]:
    """Play each game of a text, or of its lines, one game at a time.

    A fault in one game does not stop the rest. Raises NotPgn if there is no game at all.
    """
    lines = syntax.split_lines(text) if isinstance(text, str) else text
    reading: _Reading | None = None
    count = 0
    for token in chain(syntax.tokens(syntax.tidied(lines)), [None]):
        if reading and (token is None or reading.is_ended_by(token)):
            if count or reading.is_pgn:
                count += 1
                yield reading.finish()
            reading = None
        if token is None or (reading is None and not _starts_a_game(token, first=count == 0)):
            continue
        reading = reading or _Reading(Record(count + 1, token.line))
        reading.take(token)
        if not (count or reading.is_pgn) and (reading.has_ended or token.type is Type.MOVE):
            reading = None  # a numbered list, or a section of a configuration file
        elif reading.has_ended:
            count += 1
            yield reading.finish()
            reading = None
    if count == 0:
        raise NotPgn('it holds no PGN game: one starts with a tag like [Game "Pente"] or with K10')


def _starts_a_game(token: Token, *, first: bool) -> bool:
    """Words between games are skipped. Anything else starts a game, so no move is missed."""
    if first:
        return token.type is Type.TAG or (token.type is Type.NUMBER and token.text == "1.")
    return token.type in (Type.TAG, Type.BAD_TAG, Type.UNCLOSED, Type.NUMBER)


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
        self._ending: Token | None = None  # the result after the moves
        self._has_illegal_move = False
        self._words = 0  # the moves as the file counts them, which may be single stones
        self._stones: swaps.StoneReader | None = None

    @property
    def has_ended(self) -> bool:
        return self._ending is not None

    @property
    def is_pgn(self) -> bool:
        has_a_move = self._words > 0 or self._has_illegal_move
        return has_a_move or not _USUAL_TAGS.isdisjoint(self._tag_lines)

    def is_ended_by(self, token: Token) -> bool:
        """Whether the token belongs to the next game, this one having no closing result."""
        if token.type is Type.TAG:
            return self._in_moves or token.text.lower() in self._tag_lines
        return token.type is Type.BAD_TAG and self._in_moves

    def take(self, token: Token) -> None:
        if token.type is Type.UNKNOWN_RESULT:
            if self._record.tags.get("result", "").strip() == UNKNOWN:
                self._ending = token
            return
        if token.type is Type.RESULT:
            self._ending = token
            return
        self._line = token.line
        self._in_moves |= token.type in (Type.NUMBER, Type.MOVE)
        if self._record.fault is None:
            try:
                self._take(token)
            except _Refused as refusal:
                self._record.fault = refusal.fault

    def finish(self) -> Record:
        if self._record.fault is None:
            try:
                self._set_up()
                self._play_silent_choice()
                self._check_result()
            except _Refused as refusal:
                self._record.fault = refusal.fault
        if self._record.is_swapped:
            self._record.result = _OTHER_WINNER.get(self._record.result, self._record.result)
            self._record.offers = swaps.exchanged(self._record.offers)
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
        if token.type is Type.CLOCK:
            if record.times and record.times[-1] is not None:
                self._play_silent_choice()
            if record.times:
                record.times[-1] = syntax.read_clock(token)
        elif token.type is Type.OFFER:
            if len(record.offers) < OFFERS_A_GAME:
                record.offers.append(syntax.read_offer(token, len(record.moves)))
        elif token.type is Type.MOVE:
            self._read_move(token.line, token.text)
        else:
            self._check_number(token)

    def _read_move(self, line: int, text: str) -> None:
        game, _ = self._set_up()
        try:
            move = game.parse(text)
            for whole in self._stones.take(move) if self._stones else [move]:
                self._play(whole)
            self._words += 1
        except GameError as error:
            self._has_illegal_move |= not isinstance(error, BadNotation)
            if isinstance(error, BadNotation) and text.lower() in _ENDING_WORDS:
                self._record.reason = _ENDING_WORDS[text.lower()]
            elif isinstance(error, BadNotation) and "," in text:
                for part in filter(None, text.split(",")):
                    self._read_move(line, part)
            else:
                message = f"move {move_number(self._words)} {quote(text)}: {error}"
                raise _Refused(line, message) from None

    def _play(self, move: object) -> None:
        game, board = self._set_up()
        board.push(move)
        self._record.moves.append(game.format(move))
        self._record.times.append(None)

    def _play_silent_choice(self) -> None:
        if self._stones and (choice := self._stones.tagged_silent_choice()):
            self._play(choice)

    def _check_number(self, token: Token) -> None:
        self._set_up()
        line, due = token.line, move_number(self._words)
        if token.text.rstrip(".").lstrip("0") != due.rstrip("."):
            raise _Refused(
                line,
                f"found move number {token.text} where {due} is due: a move is missing or extra,"
                " or one that holds a space lacks its quotes",
            )

    def _set_up(self) -> tuple[Game[Any], Board[Any]]:
        record = self._record
        if record.game is None or record.board is None:
            tag = "game" if "game" in record.tags else "gametype"
            try:
                game, implied = _titled(record.tags.get(tag, catalog.DEFAULT))
                tag = "rulesversion"
                game = _under_rules(game, record.tags.get(tag))
                tag = "options"
                chosen = {**implied, **_options(record.tags.get(tag, "{}"))}
                options = game.board(None, chosen).options
                tag = "position"
                record.board, record.game = game.board(record.tags.get(tag), options), game
            except GameError as error:
                line = self._tag_lines.get(tag, record.line)
                unknown = isinstance(error, UnknownGame)
                raise _Refused(line, str(error), unknown_game=unknown) from None
            if isinstance(record.board, SwapBoard):
                self._stones = swaps.StoneReader(record.board, record.tags)
                record.is_swapped = self._stones.is_swapped
        return record.game, record.board

    def _check_result(self) -> None:
        record, ending, (_, board) = self._record, self._ending, self._set_up()
        claims = [(ending.line, ending.text)] if ending and ending.text != UNKNOWN else []
        if (tagged := record.tags.get("result", UNKNOWN)).strip() != UNKNOWN:
            line = self._tag_lines["result"]
            if not (score := syntax.result(tagged)):
                raise _Refused(line, f"the Result {quote(tagged)} is not 1-0, 0-1, 1/2-1/2 or *")
            claims.insert(0, (line, score))
        if outcome := board.outcome:
            record.result, record.reason = SCORES[outcome.winner], outcome.reason
            if record.is_swapped:
                record.result = _OTHER_WINNER.get(record.result, record.result)
            last = move_number(self._words - 1)
            source = f"move {last} makes it {record.result} ({outcome.reason})"
        else:
            record.result = claims[0][1] if claims else UNDECIDED
            source = f"the Result tag says {record.result}"
            if record.result != UNDECIDED:
                # teled always closes the moves with the result, but pente.org's database does not.
                if not ending and "rulesversion" in record.tags:
                    raise _Refused(
                        self._line, f"the moves stop short of the result, {record.result}"
                    )
                is_drawn = record.result == SCORES[None]
                record.reason = record.reason or ("agreement" if is_drawn else "resignation")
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
        self._record.reason = reason or claim.lower()


def _titled(title: str) -> tuple[Game[Any], Options]:
    """The game that has this title or name, and the variant that the title stands for."""
    words = title.lower().split()
    plain = words[1:] if words[:1] == ["speed"] else words  # pente.org's word for a fast game
    for name in catalog.names():
        game = catalog.load(name)
        if "-".join(words) == name or game.title.lower().split() in (words, plain):
            return game, {}
        for value, variant in catalog.variants(game).items():
            if variant.lower().split() in (words, plain):
                return game, {"variant": value}
    return catalog.load("-".join(words)), {}


def _under_rules(game: Game[Any], version: str | None) -> Game[Any]:
    if version is None:
        return game
    installed = [str(each) for each in catalog.versions(game.name)]
    if version not in installed:
        raise UnknownGame(
            f"it was played by version {quote(version)} of the rules;"
            f" installed: {', '.join(installed)}"
        )
    return catalog.load(game.name, int(version))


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
