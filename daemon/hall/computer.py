"""The computer as a player: at its own seats, and at the owner's if the hall has a bot."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import COMPUTER, Job, Room
from teled.daemon.hall.seating import Seating
from teled.daemon.hall.tables import Tables
from teled.daemon.hall.talk import Talk
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.scores import ALL_GAMES
from teled.daemon.table import actions, computer
from teled.daemon.table.facts import Fact
from teled.daemon.table.table import Table
from teled.daemon.table.view import view
from teled.games.players import LEVEL_NAMES, LEVELS, Level, parse_level
from teled.games.protocol import GameError

USUAL_LEVEL = 2
RESULT_ROWS = 10
NAME_COLUMNS = 12  # so that a row fits in 40 columns behind the speaker's name

# Short lines, which a guest's 40 columns do not break.
HINT = "Say help for the bot's words.\n"
HELP = "level 1 to 3: my strength\nresults: the callers' table\nmessage TEXT: for the owner\n"

log = logging.getLogger(__name__)


class Computer:
    def __init__(self, room: Room, tables: Tables, seating: Seating, talk: Talk) -> None:
        self._room = room
        self._tables = tables
        self._seating = seating
        self._talk = talk
        self._thinking: set[str] = set()  # the ids of games, and of those who await a hint
        tables.followers.append(self._follow)
        talk.line_readers.append(self._read)

    def level(self, user_id: str) -> Level:
        """At which it plays against this user."""
        return parse_level(self._room.user(user_id).level or self._room.settings.bot or USUAL_LEVEL)

    def set_level(self, presence: Presence, level: str | float) -> None:
        try:
            self._room.save_user(presence.user, level=parse_level(level))
        except GameError as error:
            raise ApiError("bad_option", str(error)) from error

    # Playing

    def _seat(self, table: Table) -> int | None:
        is_played = [self._room.is_computer(each.id) for each in table.opening.players]
        return is_played.index(True) if True in is_played and table.serial else None

    def _follow(self, before: Table, after: Table) -> None:
        if (seat := self._seat(after)) is None:
            return
        opponent = self._room.here(after.referee or after.opening.players[1 - seat].id)
        if after.state.result and not before.state.result and opponent:
            self._say(opponent, computer.closing_words(view(after, seat, self._room.now)) + "\n")
        self._think(after.id)

    def _think(self, game_id: str) -> None:
        room, table = self._room, self._tables.get(game_id)
        if table is None or game_id in self._thinking or (seat := self._seat(table)) is None:
            return
        state, offer = table.state, table.state.offer
        is_held_up = state.result or state.unreadable or table.dispute or table.is_waiting
        if is_held_up or (table.opening.terms.is_timed and not table.live):
            return
        if offer and offer.seat != seat:
            work = partial(computer.accepts_offer, view(table, seat, room.now))
            self._work(game_id, work, partial(self._answer, table, seat))
        elif state.turn == seat:
            level = self.level(table.opening.players[1 - seat].id)
            search = partial(computer.choose_move, view(table, seat, room.now), level, self._seed())
            self._work(game_id, search, partial(self._move, table, seat, level))

    def _seed(self) -> int:
        return int.from_bytes(self._room.entropy(4))

    def _work(self, key: str, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        def done(result: object) -> None:
            self._thinking.discard(key)
            if isinstance(result, Exception):
                log.error("the computer cannot play: %s", result)
            else:
                self._room.attempt(("computer", key), partial(then, result))

        self._thinking.add(key)
        self._room.jobs.append(Job(work, done))

    def _unchanged(self, then: Table) -> Table | None:
        """The table, if nothing has happened at it. Otherwise the computer thinks afresh."""
        table = self._tables.get(then.id)
        can_play = table and (table.live or not table.opening.terms.is_timed) and not table.dispute
        if table and can_play and table.state.check == then.state.check:
            return table
        self._think(then.id)
        return None

    def _answer(self, then: Table, seat: int, accepts: bool) -> None:
        if (table := self._unchanged(then)) and (offer := table.state.offer):
            self._tables.submit(table, Fact("accept" if accepts else "decline", seat, offer.kind))

    def _move(self, then: Table, seat: int, level: Level, move: str) -> None:
        if (table := self._unchanged(then)) is None:
            return
        self._thinking.add(table.id)  # or noting the level would start another search
        try:
            if table.state.level is None or level < table.state.level:
                table = self._tables.submit(table, Fact("level", seat, str(level)))
            left_ms = table.left_ms(seat, self._room.now) if table.opening.terms.is_timed else 0
            self._tables.submit(table, actions.move_fact(table.state, move, max(left_ms, 1)))
        except StorageFailed:
            raise
        except ApiError as error:
            log.error("the computer cannot play %r: %s", move, error.message)
        finally:
            self._thinking.discard(table.id)

    def hint(self, presence: Presence, table: Table) -> None:
        seat = table.seat_of(presence.id)
        if seat is None or not self._room.is_computer(table.opponent_of(presence.id)):
            raise ApiError("wrong_state", "a hint is only for a game against the computer")
        if table.state.turn != seat or table.state.unreadable:
            raise ApiError("not_your_turn", "a hint is for your own turn")
        if presence.id not in self._thinking:
            game = view(table, seat, self._room.now)
            search = partial(computer.choose_move, game, LEVELS[-1], self._seed())
            hinted = partial(schema.Hinted, game.id, game.ply)
            self._work(presence.id, search, lambda move: presence.send(hinted(move)))

    # Talking

    def greet(self, presence: Presence) -> None:
        table = self._seating.board(presence)
        if self._room.settings.bot is not None:
            game = view(table, self._seat(table), self._room.now) if table else None
            words = computer.greeting(self.level(presence.id), tuple(presence.rules), game)
            self._say(presence, f"{words}\n{HINT}")

    def _read(self, presence: Presence, line: str) -> None:
        match line.lower().strip(".!").replace("level", "level ", 1).split():
            case ["help" | "?"]:
                self._say(presence, HELP)
            case ["results"]:
                self._say(presence, self._results(presence))
            case ["level", level]:
                try:
                    self.set_level(presence, level)
                    self._say(presence, f"Playing at level {self.level(presence.id)} now.\n")
                except ApiError:
                    self._say(presence, f"The levels are {LEVEL_NAMES}.\n")
            case ["message" | "message:"]:
                self._say(presence, "Put your note after the word message, on the same line.\n")
            case ["message" | "message:", *_]:
                try:
                    self._talk.send_letter(presence, self._room.owner.user, line.split(None, 1)[1])
                    self._say(presence, "Thank you. The owner will find that in the mail.\n")
                except ApiError as error:
                    why = (
                        "the disk has failed" if isinstance(error, StorageFailed) else error.message
                    )
                    self._say(presence, f"That was not saved: {why}.\n")

    def _results(self, presence: Presence) -> str:
        room = self._room
        hosts = (room.owner.id, COMPUTER.id)
        scores = room.store.scores.standings(ALL_GAMES, None, RESULT_ROWS, presence.id, hosts)
        if not scores:
            return "No game has been finished here yet.\n"
        rows = [f"{'No':2} {'Caller':{NAME_COLUMNS}}   W   D   L"]
        rows += [
            f"{each.place:<2} {each.name:{NAME_COLUMNS}.{NAME_COLUMNS}}"
            f"{each.wins:4}{each.draws:4}{each.losses:4}"
            for each in scores
        ]
        return "\n".join(rows) + "\n"

    def _say(self, presence: Presence, text: str) -> None:
        """It speaks to a caller whose chat is for it. The owner sees that as home's chat."""
        room, partner = self._room, self._seating.partner(presence)
        if presence is room.owner or partner is None or not room.is_computer(partner):
            return
        self._seating.set_partner(presence, partner)  # or it would pass for one who has left
        with suppress(ApiError):  # its queue of chat may be full
            presence.take_chat(text, is_kept=False)
            if partner == room.owner.id and room.owner.partner == presence.id:
                room.owner.show_chat(schema.ChatText("home", text))
