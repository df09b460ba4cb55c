"""Keeps each game's result, the players' totals and their ratings."""

from collections.abc import Collection
from itertools import product
from typing import TypeAlias

from teled.daemon.api.schema import Score, Tally
from teled.daemon.store.database import Database
from teled.daemon.table import ratings
from teled.daemon.table.ratings import Rating
from teled.daemon.table.table import Table

ALL_GAMES = ""
ALL_TIME = -1  # in place of a day
DAY_S = 86_400

_SUMS = "sum(points = 2) AS wins, sum(points = 1) AS draws, sum(points = 0) AS losses"
_STANDINGS = (
    "SELECT user, name, totals.wins, totals.draws, totals.losses,"
    f" round(coalesce(ever.rating, {Rating().rating}), 1),"
    f" round(coalesce(ever.deviation, {Rating().deviation}), 1)"
    " FROM scores AS totals CROSS JOIN users ON id = totals.user CROSS JOIN scores AS ever"
    f" USING (game, user) WHERE totals.day = ?1 AND ever.day = {ALL_TIME} AND game = ?2"
)
_Standing: TypeAlias = tuple[str, str, int, int, int, float, float]


class ScoreStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def count(self, table: Table, now: float) -> None:
        """Add a finished game's result, if it is one that counts. Only its referee rates it."""
        state, terms = table.agreed, table.opening.terms
        if (result := state.result) is None or (
            result.reason == "abandoned" and result.winner is None
        ):
            return
        if (terms.clock or terms.rated) and not state.both_have_moved:
            return
        ids = [player.id for player in table.opening.players]
        before = [self._rating(terms.game, user) for user in ids]
        today = int(now // DAY_S)
        self._database.run("DELETE FROM scores WHERE day >= 0 AND day < ?", today)
        for seat, user in enumerate(ids):
            points = 1 if result.winner is None else 2 * (result.winner == seat)
            self._database.run(
                "INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(user, ids[1 - seat], table.serial, terms.game, state.level, points, now),
            )
            for day, game in product((ALL_TIME, today), (terms.game, ALL_GAMES)):
                self._add(day, game, user, points)
            if terms.rated and table.referee is None:
                rated = ratings.after_game(before[seat], before[1 - seat], points / 2, now)
                self._database.run(
                    "UPDATE scores SET rating = ?, deviation = ?, volatility = ?, rated_at = ?"
                    " WHERE day = ? AND user = ? AND game IN (?, ?)",
                    *(*rated, ALL_TIME, user, terms.game, ALL_GAMES),
                )

    def _add(self, day: int, game: str, user: str, points: int) -> None:
        self._database.run(
            "INSERT INTO scores (day, game, user, wins, draws, losses)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (day, game, user) DO UPDATE"
            " SET wins = wins + ?4, draws = draws + ?5, losses = losses + ?6",
            *(day, game, user, points == 2, points == 1, points == 0),
        )

    def _rating(self, game: str, user: str) -> Rating:
        rows = self._database.rows(
            "SELECT rating, deviation, volatility, rated_at FROM scores"
            " WHERE day = ? AND game = ? AND user = ? AND rating IS NOT NULL",
            *(ALL_TIME, game, user),
        )
        return Rating(*rows[0]) if rows else Rating()

    def standings(
        self,
        game: str,
        since: float | None,
        limit: int | None,
        user: str,
        but: Collection[str] = (),
    ) -> list[Score]:
        """The players with the most wins first. The user's own row follows, if it is not there.

        `since` is the start of today, if only today counts. `but` has the ids to leave out.
        """
        day = ALL_TIME if since is None else int(since // DAY_S)
        most = -1 if limit is None else min(limit + len(but), 1 << 62)
        order = "ORDER BY totals.wins DESC, totals.draws DESC, totals.losses, name LIMIT ?3"
        found = self._database.rows(f"{_STANDINGS} {order}", day, game, most)
        rows: list[_Standing] = [row for row in found if row[0] not in but][:limit]
        scores = [Score(*row[1:], place) for place, row in enumerate(rows, 1)]
        if user not in but and all(row[0] != user for row in rows):
            rows = self._database.rows(f"{_STANDINGS} AND user = ?3", day, game, user)
            for row in rows:
                scores.append(Score(*row[1:], self._ahead_of(day, game, row, but) + 1))
        return scores

    def _ahead_of(self, day: int, game: str, row: _Standing, but: Collection[str]) -> int:
        """Only those with the very same results are looked up by name."""
        _, name, wins, draws, losses = row[:5]
        return int(
            self._database.value(
                "SELECT count(*) FROM scores INDEXED BY scores_by_place"
                " WHERE day = ?1 AND game = ?2 AND wins >= ?3"
                " AND ((wins, draws, -losses) > (?3, ?4, -?5)"
                " OR ((wins, draws, losses) = (?3, ?4, ?5)"
                " AND (SELECT name FROM users WHERE id = user) < ?6))"
                f" AND user NOT IN ({', '.join('?' * len(but))})",
                *(day, game, wins, draws, losses, name, *but),
            )
        )

    def tally(self, user: str, opponent: str) -> list[Tally]:
        query = f"SELECT game, level, {_SUMS} FROM results WHERE user = ? AND opponent = ?"
        rows = self._database.rows(f"{query} GROUP BY game, level", user, opponent)
        return [Tally(*row) for row in rows]
