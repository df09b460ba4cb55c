"""A suspended game goes on once both ends have upgraded, whatever either of them lacked."""

import pytest

from teled.daemon.api.methods import GetSavedGame, MakeMove
from teled.daemon.store.folder import open_to_read
from teled.wire.seal import public_key, station_id
from tests.daemon.store.older import GAME_ID, journal, write_folder

KEYS = [bytes([9]) * 32, bytes([17]) * 32]
FOUR = "K10, A1, L10, A2, M10, A3, N10, B5"
ASKED = "K10, L10, offered {} takeback"
ASKED_TWICE = "K10, offered {0} takeback, declined {0} takeback 1, offered {0} takeback"
TIMED = "K10 59000, L10 58000"

# The first player's journal, the second's, and then the moves and the ending that both must have.
CASES = {
    "nothing": ("K10, L10", "K10, L10", 2, None),
    "a move": ("K10, L10, M10", "K10, L10", 3, None),
    "a winning move": (f"{FOUR}, O10", FOUR, 9, "five_in_a_row"),
    "a resignation": ("K10, resigned home", "K10", 1, "resignation"),
    "a move and a resignation": ("K10, resigned home", "", 1, "resignation"),
    "the answer to a resignation": ("K10, resigned home", "K10, resigned away", 1, "resignation"),
    "an accepted resignation": ("K10, resigned home, accepted", "K10", 1, "resignation"),
    "a resignation and the other's move": ("K10, resigned home", "K10, L10", None, "resignation"),
    "an abandonment": ("K10, abandoned", "K10", 1, "abandoned"),
    "an abandonment and the other's move": ("K10, abandoned", "K10, L10", None, "abandoned"),
    "an offer": ("K10, offered home draw", "K10", 1, None),
    "an offer and the other's move": ("K10, offered home draw", "K10, L10", 2, None),
    "a draw": (
        "K10, offered home draw, drawn home",
        "K10, offered away draw, consented away",
        *(1, "agreement"),
    ),
    "a take-back": (
        ASKED.format("home") + ", taken_back home 0",
        ASKED.format("away") + ", consented away",
        *(0, None),
    ),
    "a take-back and a move": (
        ASKED_TWICE.format("home") + ", taken_back home 0, K10",
        ASKED_TWICE.format("away") + ", consented away",
        *(1, None),
    ),
    "a timed move": (f"{TIMED}, M10 50000", f"{TIMED}, clock_stopped 51000", 3, None),
    "a fallen flag": (f"{TIMED}, timed_out home", TIMED, 2, "time"),
}


@pytest.mark.parametrize("caller", [0, 1])
@pytest.mark.parametrize("keys", [KEYS, KEYS[::-1]], ids=["one referees", "the other referees"])
@pytest.mark.parametrize("lacked", CASES)
def test_both_ends_agree(world, pair, folder, lacked, keys, caller):
    *entries, ply, reason = CASES[lacked]
    ids = [station_id(public_key(key)) for key in keys]
    terms = {"clock": {"start_ms": 60_000, "increment_ms": 0}} if TIMED in entries[0] else {}
    for seat, host in enumerate(pair):
        data = journal(ids[1 - seat], entries[seat], ("home", "away")[seat], **terms)
        host.crash()
        host.store = open_to_read(write_folder(folder / host.name, keys[seat], data))
        host.boot()
    world.connect(pair[caller], pair[1 - caller])
    world.run(2)
    one, other = (host.do(GetSavedGame(GAME_ID)) for host in pair)
    assert one.moves == other.moves
    assert ply in (None, one.ply)
    for game in (one, other):
        assert (game.disputed, game.suspended, game.undelivered) == (None, False, 0)
        assert (game.result and game.result.reason) == reason
    if reason is None:
        pair[one.ply % 2].do(MakeMove("T19" if one.ply else "K10"))
        world.wait(lambda: all(host.game.ply == one.ply + 1 for host in pair))
