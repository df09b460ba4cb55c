"""The log of calls, the block list and the table of results."""

import codecs

import msgspec
import pytest
from msgspec.structs import replace

from teled.daemon.api import schema
from teled.daemon.line.io import CallBegan, CallEnded
from teled.daemon.service.hosting import summary
from teled.daemon.service.hosting.results import Results
from teled.daemon.service.storage import blocked, calls
from teled.daemon.service.storage.disk import Folder
from tests.daemon.api.fakes import PEER, a_game

WON = schema.Result("away", "five_in_a_row")
CALL = schema.PastCall(
    started="1987",
    seconds=61.0,
    peer=PEER,
    origin="5550002",
    reason="peer_hangup",
    games=(schema.PlayedGame("a1b2c3d4", "pente", 9, WON),),
    chat="hi\nbye\u2028",
)


def status(state, reason="", **fields):
    event = schema.StatusChanged(schema.Status(state=state, baud=2400, **fields))
    return replace(event, reason=reason) if reason else event


def follow(follower, now, *outputs):
    for output in (CallBegan(), *outputs):
        assert follower.follow(output, now) is None
    return follower.follow(CallEnded(), now + 61)


def test_a_call_is_summed_up_from_its_events():
    outputs = [
        schema.Ring(1, number="5550002"),
        status("connected", peer=PEER),
        schema.ChatText("away", "ho\bi"),
        schema.ChatCleared("away"),
        schema.ChatText("home", "not theirs"),
        schema.ChatText("away", "bye\u2028"),
        schema.GameResumed(a_game(id="earlier", result=WON)),
        schema.GameStarted(a_game()),
        schema.GameEnded(a_game(ply=9, result=WON)),
        status("hanging_up", "peer_hangup"),
        status("idle"),
    ]
    assert follow(summary.CallSummary(lambda: "1987"), 5, *outputs) == CALL


def test_one_call_cannot_take_much_of_the_log():
    games = [schema.GameStarted(a_game(id=str(number))) for number in range(99)]
    chat = schema.ChatText("away", "x" * 9000 + "end")
    call = follow(summary.CallSummary(str), 0, status("connected", peer=PEER), chat, *games)
    assert (len(call.chat), call.chat[-3:]) == (summary.MAX_CHAT, "end")
    assert [game.id for game in call.games] == list(map(str, range(49, 99)))


def test_failed_calls_are_logged_if_their_origin_is_known_and_not_over_and_over():
    follower = summary.CallSummary(str)
    refused = status("idle", "not_authorized", origin="203.0.113.7")
    assert follow(follower, 0, status("idle", "no_opponent")) is None
    assert follow(follower, 0, refused).reason == "not_authorized"
    assert follow(follower, 599, refused) is None
    assert follow(follower, 600, refused).origin == "203.0.113.7"


def test_the_log_is_private_and_drops_its_older_half(folder, monkeypatch):
    monkeypatch.setattr(calls, "MAX_BYTES", 2000)
    for number in range(30):
        calls.add_call(Folder(folder), replace(CALL, seconds=number))
        (file,) = folder.iterdir()
        assert file.stat().st_size <= 2000
        assert file.stat().st_mode & 0o077 == 0
        kept = [call.seconds for call in calls.read_calls(Folder(folder))]
        assert kept == list(range(number, -1, -1))[: len(kept)]
        assert len(kept) >= min(number + 1, 3)


@pytest.mark.parametrize(
    "change",
    [
        lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n\r\n"),
        bytes.rstrip,
        lambda data: data + b'{"started":"19',
    ],
    ids=["edited", "no last newline", "torn"],
)
def test_an_untidy_log_goes_on(folder, change):
    calls.add_call(Folder(folder), CALL)
    file = folder / calls.CALLS_FILE
    file.write_bytes(change(file.read_bytes()))
    calls.add_call(Folder(folder), CALL)
    assert calls.read_calls(Folder(folder)) == [CALL, CALL]


def test_a_damaged_line_is_reported_and_costs_one_call(caplog):
    line = msgspec.json.encode(CALL) + b"\n"
    assert calls.decode(calls.HEADER + line.replace(b"61.0", b"n/a") + line) == [CALL]
    assert "a line of calls.jsonl is damaged" in caplog.text


def test_a_later_log_is_left_whole(folder, caplog):
    file = folder / calls.CALLS_FILE
    file.write_bytes(data := calls.HEADER.replace(b"1", b"2") + b"[]\n")
    calls.add_call(Folder(folder), CALL)
    assert "the call was not logged" in caplog.text
    assert file.read_bytes() == data
    with pytest.raises(calls.UnreadableCallLog, match="version 2 needs a later teled"):
        calls.read_calls(Folder(folder))


def test_the_block_list_is_bounded_and_may_be_edited(folder, monkeypatch):
    monkeypatch.setattr(blocked, "MAX_ENTRIES", 2)
    disk, file = Folder(folder), folder / blocked.BLOCKED_FILE
    for _ in range(2):
        assert blocked.set_blocked(disk, "5550002", blocked=True) == ["5550002"]
    file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b'"5550002"', b'"555-0002", "p"'))
    with pytest.raises(blocked.BlockListError, match="2 callers are blocked already"):
        blocked.set_blocked(disk, "O", blocked=True)
    assert (
        blocked.set_blocked(disk, "5550002", blocked=False) == blocked.read_blocked(disk) == ["P"]
    )
    file.write_bytes(later := file.read_bytes().replace(b"1", b"2"))
    with pytest.raises(blocked.BlockListError, match=r"blocked\.json: it is not version 1"):
        blocked.set_blocked(disk, "O", blocked=True)
    assert file.read_bytes() == later


def test_the_table_has_the_leaders_and_the_caller():
    def game(number, player, winner, reason="resignation"):
        peer = schema.Peer(str(player), f"Caller {player} with a long name")
        return a_game(id=f"{player}-{number}", peer=peer, result=schema.Result(winner, reason))

    wins = [game(number, player, "away") for player in range(12) for number in range(player)]
    others = [game("a", 0, None), game("b", 0, "home"), game("c", 0, None, "abandoned"), a_game()]
    lines = Results(wins + others).table("0").splitlines()
    assert lines[:2] == [
        "No Caller         W   D   L",
        "1  Caller 11 wi  11   0   0",
    ]
    assert lines[11:] == ["12 Caller 0 wit   0   1   1"]
