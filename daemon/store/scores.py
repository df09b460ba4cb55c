"""Keeps each game's result, the players' totals and their ratings."""

from collections.abc import Collection

from teled.daemon.api.schema import Score, Tally
from teled.daemon.store.database import Database
from teled.daemon.table import ratings
from teled.daemon.table.ratings import Rating
from teled.daemon.table.table import Table

ALL_GAMES = ""

_SUMS = "sum(points = 2) AS wins, sum(points = 1) AS draws, sum(points = 0) AS losses"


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
        for seat, user in enumerate(ids):
            points = 1 if result.winner is None else 2 * (result.winner == seat)
            self._database.run(
                "INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(user, ids[1 - seat], table.serial, terms.game, state.level, points, now),
            )
            for game in (terms.game, ALL_GAMES):
                self._add(game, user, points)
            if terms.rated and table.referee is None:
                rated = ratings.after_game(before[seat], before[1 - seat], points / 2, now)
                self._database.run(
                    "UPDATE scores SET rating = ?, deviation = ?, volatility = ?, rated_at = ?"
                    " WHERE user = ? AND game IN (?, ?)",
                    *(*rated, user, terms.game, ALL_GAMES),
                )

    def _add(self, game: str, user: str, points: int) -> None:
        self._database.run(
            "INSERT INTO scores (game, user, wins, draws, losses) VALUES (?1, ?2, ?3, ?4, ?5)"
            " ON CONFLICT (game, user) DO UPDATE"
            " SET wins = wins + ?3, draws = draws + ?4, losses = losses + ?5",
            *(game, user, points == 2, points == 1, points == 0),
        )

    def _rating(self, game: str, user: str) -> Rating:
        rows = self._database.rows(
            "SELECT rating, deviation, volatility, rated_at FROM scores"
            " WHERE game = ? AND user = ? AND rating IS NOT NULL",
            *(game, user),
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

        `but` holds the ids of those to leave out.
        """
        totals = "scores AS totals"
        if since is not None:
            totals = (
                f"(SELECT user, {_SUMS} FROM results INDEXED BY results_by_end"
                f" WHERE ended >= {since} AND ?1 IN (game, '') GROUP BY user) AS totals"
                " JOIN scores USING (user)"
            )
        new = Rating()
        rows = self._database.rows(
            "SELECT user, name, totals.wins, totals.draws, totals.losses,"
            f" round(coalesce(rating, ?2), 1), round(coalesce(deviation, ?3), 1) FROM {totals}"
            " JOIN users ON id = user WHERE game = ?1 ORDER BY 3 DESC, 4 DESC, 5, 2",
            *(game, new.rating, new.deviation),
        )
        ranked = (row for row in rows if row[0] not in but)
        return [
            Score(*row[1:], place)  # type: ignore[call-arg]
            for place, row in enumerate(ranked, 1)
            if limit is None or place <= limit or row[0] == user
        ]

    def tally(self, user: str, opponent: str) -> list[Tally]:
        query = f"SELECT game, level, {_SUMS} FROM results WHERE user = ? AND opponent = ?"
        rows = self._database.rows(f"{query} GROUP BY game, level", user, opponent)
        return [Tally(*row) for row in rows]
