"""One end's store is damaged, or is put back to an older copy. The other's is never harmed."""

import sqlite3

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.api.methods import HangUp, MakeMove
from tests.daemon.steps import at_either_end, leave, play, refused, visit

MOVES = ("K10", "L10", "M10", "N10")
GAME_COLUMNS = (
    "serial id first second referee opening outbox hash open cleared leaver spent_ms"
    " running_since due opening_crc outbox_crc progress_crc"
)
FACT_COLUMNS = "game number kind seat text"


@pytest.fixture
def ends(world):
    """The copy's station and the referee's, after a call in which the copy's player began."""
    copy, referee = world.add("Ann", modems=0, joins=True), world.add("Hub", modems=0, listens=True)
    visit(copy, referee)
    copy.do(methods.StartGame("pente", clock="3d"))
    play((copy, referee), " ".join(MOVES))
    leave(copy)
    return copy, referee


def flipped(value, place):
    """With one bit wrong, at a place from 0 to 1."""
    if isinstance(value, float):
        return value / 2
    if isinstance(value, int):
        return value ^ 1 << int(place * 30)
    data = bytearray(value.encode() if isinstance(value, str) else value)
    data[int(place * (len(data) - 1))] ^= 1
    return data.decode() if isinstance(value, str) else bytes(data)


def flip(host, table, column, place):
    database, where = host.store.database, "number = 3" if table == "facts" else "true"
    host.crash()
    if (value := database.value(f"SELECT {column} FROM {table} WHERE {where}")) is not None:
        database.run(
            f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {where}", flipped(value, place)
        )
    host.boot()


@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize("place", [0, 0.9])
@pytest.mark.parametrize(
    ("table", "column"),
    [*(("games", c) for c in GAME_COLUMNS.split()), *(("facts", c) for c in FACT_COLUMNS.split())],
)
def test_a_flipped_bit_is_mended_or_the_game_waits(world, ends, end, table, column, place):
    copy, referee = ends
    good, saved = ends[1 - end], ends[1 - end].disk.games
    flip(ends[end], table, column, place)
    visit(copy, referee)
    assert (good.disk.games, good.game.result) == (saved, None)
    if good.game.disputed:
        assert column in ("id", "referee"), "by which the game is found"
        assert ends[end].heard(schema.Told), "the other end is told too"
        return
    play(ends, "A1 A2")
    assert copy.game.moves == referee.game.moves == (*MOVES, "A1", "A2")


@pytest.mark.parametrize("place", [0.1, 0.5, 0.92])
def test_a_damaged_move_in_the_outbox_is_never_sent(world, ends, place, caplog):
    copy, referee = ends
    copy.do(MakeMove("B2"))
    flip(copy, "games", "outbox", place)
    visit(copy, referee)
    assert (copy.game.moves, referee.game.moves, "damaged" in caplog.text) == (MOVES, MOVES, True)


def test_a_move_that_only_a_damaged_referee_had_makes_the_game_wait(world, ends):
    copy, referee = ends
    copy.do(MakeMove("A1"))
    visit(copy, referee)
    leave(copy)
    referee.do(MakeMove("A2"))
    flip(referee, "facts", "text", 0)
    visit(copy, referee)
    [damaged] = referee.do(methods.ListGames())
    assert ("damaged" in copy.game.disputed, "damaged" in damaged.disputed) == (True, True)
    assert referee.do(methods.AcceptOffer(damaged.id)).moves == (*MOVES, "A1")
    world.run(1)
    referee.do(MakeMove("A2", damaged.id))
    world.wait(lambda: copy.game.ply == 6)


def back_up(host):
    """Gives a function that puts the store back as it is now."""
    backup = sqlite3.connect(":memory:")
    host.disk.backup(backup)

    def restore():
        host.crash()
        backup.backup(host.disk._connection)
        backup.close()
        host.boot()

    return restore


def play_on(ends, moves):
    visit(*ends)
    play(ends, moves)
    leave(ends[0])


@pytest.mark.parametrize("lost", ["A1", "A1 A2 A3"])
def test_an_older_copy_is_brought_up_to_date(ends, lost):
    restore = back_up(ends[0])
    play_on(ends, lost)
    restore()
    play_on(ends, "B1 B2")
    assert ends[0].game.moves == ends[1].game.moves == (*MOVES, *lost.split(), "B1", "B2")


def test_an_older_referee_is_sent_again_the_one_move_that_it_lacks(ends):
    restore = back_up(ends[1])
    play_on(ends, "A1")
    restore()
    play_on(ends, "B1 B2")
    assert ends[1].game.moves == (*MOVES, "A1", "B1", "B2")


@pytest.mark.parametrize("choice", ["accept", "abandon"])
def test_an_older_referee_waits_until_its_owner_takes_the_good_copy(world, ends, choice):
    copy, referee = ends
    restore = back_up(referee)
    play_on(ends, "A1 A2 A3")
    restore()
    saved = copy.disk.games
    for _ in range(2):
        leave(copy)
        visit(copy, referee)
        assert all(host.game.disputed and host.game.suspended for host in ends)
        assert (copy.disk.games, referee.game.ply) == (saved, 4)
    with refused("wrong_state", "abandon it"):
        referee.do(methods.Resign())
    if choice == "accept":
        assert referee.do(methods.AcceptOffer()).ply == 7
        world.run(1)
        play(ends, "B1 B2")
    else:
        referee.do(methods.Abandon(referee.game.id))
        world.run(1)
        assert (copy.game.ply, copy.game.result.winner) == (7, None)


@pytest.mark.parametrize("end", [0, 1])
def test_a_store_from_before_the_game_began(world, ends, end):
    copy, referee = ends
    visit(copy, referee)
    copy.do(methods.Resign())
    restore = back_up(ends[end])
    game = copy.do(methods.StartGame("pente"))
    play(ends, "K10 L10")
    leave(copy)
    restore()
    visit(copy, referee)
    kept = copy.do(methods.GetSavedGame(game.id))
    assert (kept.ply, kept.result, "no record" in (kept.disputed or "")) == (2, None, end == 1)
    assert bool(referee.heard(schema.Told)) == (end == 1)


@at_either_end
def test_a_finished_game_that_the_peer_has_lost_stays_as_it_ended(world, call):
    one, other = call
    restore = back_up(other)
    one.do(methods.StartGame("pente"))
    one.do(methods.Resign())
    one.do(HangUp())
    saved = one.disk.games
    restore()
    world.connect(one, other)
    assert (one.game.result.reason, one.disk.games) == ("resignation", saved)
