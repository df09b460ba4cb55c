"""The standings are right, and no query on a caller's path reads every game or user."""

from random import Random

import pytest

from teled.daemon.store.scores import ALL_GAMES, DAY_S
from teled.daemon.store.store import Store
from teled.daemon.store.users import User
from teled.daemon.table import state as states
from teled.daemon.table.facts import Fact, Opening, Player, Terms
from teled.daemon.table.table import Table

TODAY = 20_000 * DAY_S


def filled(users, games):
    """The games' second half was played today. Player 0 wins the most."""
    store, random = Store(":memory:"), Random(1)
    for number in range(users):
        store.users.save(User(f"u{number}", "guest", f"Name {number}"))
    for number in range(games):
        pair = sorted(random.sample(range(users), 2)) if number % 10 else (0, 1)
        players = tuple(Player(f"u{each}", "") for each in pair)
        opening = Opening(f"{number:016x}", Terms("pente", 1, {}, ""), players, "")
        state = states.load(opening, [Fact("resign", random.choice([0, 1, 1, None]))])
        table = store.games.add(Table(agreed=state, state=state))
        store.scores.count(table, TODAY - DAY_S * (number < games / 2))
    return store


@pytest.mark.parametrize(("since", "games"), [(None, 60), (TODAY, 30)])
def test_the_leaders_and_ones_own_row_are_those_of_the_whole_table(since, games):
    scores, but = filled(30, 60).scores, ["u0", "u5"]
    assert (
        sum(s.wins + s.draws + s.losses for s in scores.standings("", since, None, "")) == 2 * games
    )
    whole = scores.standings("pente", since, None, "", but)
    assert whole == sorted(whole, key=lambda s: (-s.wins, -s.draws, s.losses, s.name))
    assert [each.place for each in whole] == list(range(1, len(whole) + 1))
    for each in whole:
        shown = scores.standings("pente", since, 3, f"u{each.name.split()[1]}", but)
        assert shown == whole[:3] + [each] * (each.place > 3)


def test_the_count_of_names_follows_each_change():
    users = Store(":memory:").users
    for name, holds_name, count in [
        ("a", 1, 1),
        ("a", 1, 1),
        ("b", 0, 1),
        ("b", 1, 2),
        ("a", 0, 1),
    ]:
        users.save(User(name, "guest", name), holds_name=holds_name)
        assert users.count_kept() == count


QUERIES = {
    "a name": lambda store: store.users.named("Name 3"),
    "the count of names": lambda store: store.users.count_kept(),
    "passing guests": lambda store: store.users.passing(),
    "open games": lambda store: store.games.open_ids("u0"),
    "open copies": lambda store: store.games.open_copies("u0", "u1"),
    "the latest game": lambda store: store.games.latest_id("u1", "u0"),
    "the next clock": lambda store: store.games.next_due(),
    "an old page": lambda store: store.games.page(
        store.database.value("SELECT max(serial) FROM games") - 10, 5
    ),
    "the leader": lambda store: store.scores.standings(ALL_GAMES, None, 1, "u0"),
    "today's leader": lambda store: store.scores.standings("pente", TODAY, 1, "u0"),
}


@pytest.fixture(scope="module")
def small_and_large():
    return filled(20, 100), filled(200, 1000)


@pytest.mark.parametrize("name", QUERIES)
def test_ten_times_the_games_and_users_take_sqlite_no_more_steps(small_and_large, name):
    def steps(store):
        counted = []
        store.database.connection.set_progress_handler(lambda: counted.append(None), 1)
        QUERIES[name](store)
        return len(counted)

    small, large = small_and_large
    steps(small), steps(large)  # the first run prepares the statements
    assert 0 < steps(large) <= 1.5 * steps(small)
