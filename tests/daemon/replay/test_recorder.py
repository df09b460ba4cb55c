"""Recording stations on virtual time, and replaying what they wrote."""

import base64
import errno
import gc
import os
import stat
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.session.chat import ChatReader, clean_chat
from teled.daemon.core.station import Station
from teled.daemon.line.io import Log, Received
from teled.daemon.replay import files, report
from teled.daemon.replay.recording import recorder
from teled.daemon.replay.recording.format import RecordedCommand, RecordedEvent, spell
from teled.daemon.replay.verify.chat import ChatCheck
from teled.daemon.table.facts import Abandoned, Moved
from teled.games import catalog
from teled.wire import messages
from tests.daemon.replay.copies import Copy
from tests.daemon.replay.taping import connected, long_call, play, taping
from tests.simulation.seeds import simulate
from tests.simulation.world import World

SLOW = {"baud": 300, "paced": True}


@pytest.fixture
def tapes(folder):
    with taping(folder):
        yield folder


def replayed(folder):
    """The ordinary verdict on each file, all of which must pass in both modes."""
    verdicts = [files.replay(p, exact=exact) for p in files.find(folder) for exact in (False, True)]
    assert verdicts
    assert [report.describe(verdict) for verdict in verdicts if verdict.outcome != "ok"] == []
    return verdicts[::2]


def hang_up(world, host):
    host.do(methods.HangUp())
    world.reach("idle")


def opening(world, plies=2):
    play(world, "pente", catalog.load("pente").player(1, 0), plies)


def warnings(host):
    heard = []
    host.watchers.append(lambda _, out: isinstance(out, Log) and heard.append(out.text))
    return heard


def test_calls_full_of_faults_replay(tapes):
    for seed in range(2, 6):
        simulate(seed)
    assert sum(verdict.moves for verdict in replayed(tapes)) > 0


def test_each_call_has_a_private_file_from_its_dial_or_ring_to_its_end(tapes):
    world, home, away = connected()
    hang_up(world, home)
    with pytest.raises(ApiError):
        home.do(methods.Dial(home.number))
    first, failed = map(Copy, files.find(tapes / "home"))
    (answered,) = map(Copy, files.find(tapes / "away"))
    assert first.lines[1]["command"]["number"] == away.number
    assert failed.all("refusal")[0][1]["name"] == "busy"
    assert "RING" in "".join(text for _, text in answered.all("in"))
    assert [copy.lines[-1]["call"] for copy in (first, failed, answered)] == ["ended"] * 3
    assert {stat.S_IMODE(path.stat().st_mode) for path in files.find(tapes)} == {0o600}
    assert stat.S_IMODE((tapes / "home").stat().st_mode) == 0o700


def test_a_step_is_in_the_file_before_it_is_acted_on(tapes):
    _, home, _ = connected()
    (path,) = files.find(tapes / "home")
    seen = []
    home.watchers.append(lambda *_: seen.append(b"hello" in path.read_bytes()))
    home.send(methods.SendChat("hello"))
    assert set(seen) == {True}


def test_no_secret_or_private_key_is_recorded(tapes):
    secret = b"correct horse battery staple"
    world = World(fast=True, paced=False)
    home, away = world.add("home", secret=secret), world.add("away", secret=secret)
    for _ in range(2):  # the second call resumes a game
        world.connect(home, away)
        if home.game is None:
            opening(world)
        hang_up(world, home)
    text = b"".join(path.read_bytes() for path in files.find(tapes))

    def recorded(data):
        forms = (data, data.hex().encode(), base64.b64encode(data), spell(data).encode())
        return any(form in text for form in forms)

    assert recorded(home.keys.public_key)
    assert b"ProveSecret" in text
    assert not any(map(recorded, (secret, home.keys._private_key, away.keys._private_key)))
    assert len(replayed(tapes)) == 4


@pytest.mark.parametrize("direct", [False, True], ids=["modem", "cable"])
def test_a_file_holds_no_chat_of_an_earlier_call(tapes, direct):
    world = World(direct=direct, paced=False)
    home, away = world.add("home"), world.add("away")
    world.connect(home, away)
    for host in (home, away):
        host.do(methods.SendChat("confidential"))
    hang_up(world, home)
    world.connect(home, away)
    texts = [path.read_text() for path in files.find(tapes)]
    assert ["confidential" in text for text in texts] == [True, False] * 2
    replayed(tapes)


def test_a_name_cannot_lead_out_of_the_folder(folder):
    world = World(fast=True)
    home = world.add("../x\n/y")
    tape = recorder.Recorder(folder, home.settings)
    world.reach("idle")
    tape.feed(home.station, Received(b"\r\nRING\r\n"), world.now)
    tape.close()
    (path,) = folder.iterdir()
    assert path.name.endswith("-x-y.jsonl")


def test_a_file_cannot_steer_a_terminal(tapes):
    _, home, _ = connected()
    home.do(methods.SendChat("\x1b[2J\x9b2J\x7f"))
    (path,) = files.find(tapes / "home")
    assert path.read_text().replace("\n", "").isprintable()
    assert Copy(path).commands("chat.send")[0][1]["text"] == "\x1b[2J\x9b2J\x7f"


def test_a_folder_that_cannot_be_made(folder):
    (folder / "file").touch()
    with pytest.raises(NotADirectoryError):
        recorder.Recorder(folder / "file" / "calls", World().add("home").settings)


def test_a_full_disk_stops_the_recording_and_not_the_call(tapes, monkeypatch):
    world, home, away = connected()
    heard, write, room = warnings(home), os.write, iter([10])

    def nearly_full(descriptor, data):
        if size := next(room, 0):
            return write(descriptor, data[:size])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", nearly_full)
        opening(world, 4)
        hang_up(world, home)
        world.connect(home, away)  # no room even for a header
        hang_up(world, home)
    world.connect(home, away)
    hang_up(world, home)
    warning = f"stopped recording this call in {tapes / 'home'}: No space left on device"
    assert heard.count(warning) == 2
    assert [len(verdict.notes) for verdict in replayed(tapes / "home")] == [1, 0]


def test_a_file_is_bounded(tapes, monkeypatch):
    world, home, _ = connected()
    (path,) = files.find(tapes / "home")
    monkeypatch.setattr(recorder, "MAX_FILE", limit := path.stat().st_size + 2000)
    heard = warnings(home)
    opening(world, 8)
    assert path.stat().st_size <= limit
    assert sum(text.endswith("File too large") for text in heard) == 1


def test_the_input_that_crashes_a_station_is_recorded(tapes, monkeypatch):
    _, home, _ = connected()
    with monkeypatch.context() as patch:
        patch.setattr(Station, "feed", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            home.feed(Received(b"poison"))
    assert Copy(*files.find(tapes / "home")).lines[-1]["in"] == "poison"


def test_after_too_long_a_lead_in_only_the_ordinary_replay_is_left(tapes, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_LEAD_IN", 2000)
    world = World(direct=True, paced=False)
    home = world.add("home")
    for _ in range(100):
        home.feed(Received(b"login: " * 10))
    world.connect(home, world.add("away"))
    opening(world)
    (path,) = files.find(tapes / "home")
    verdict = files.replay(path, exact=True)
    assert (verdict.outcome, verdict.mode, verdict.moves) == ("ok", "ordinary", 2)
    assert recorder.LONG_LEAD_IN in verdict.notes[0]
    assert path.read_text().count("login: ") < 2000 / len("login: ")


def test_a_game_resumed_with_no_idle_moment_before_it_has_the_ordinary_replay(tapes, monkeypatch):
    world, home, away = connected()
    opening(world)
    monkeypatch.setattr(Station, "idle_state", lambda _: None)
    hang_up(world, home)
    world.connect(home, away)
    home.do(methods.MakeMove("A1"))
    hang_up(world, home)
    verdict = files.replay(files.find(tapes / "away")[-1], exact=True)
    assert (verdict.outcome, verdict.mode, verdict.moves) == ("ok", "ordinary", 1)
    assert verdict.notes == (
        f"it has no starting state: {recorder.NOT_IDLE}, so this was the ordinary replay",
    )


@pytest.mark.parametrize("full", ["home", "away"])
def test_a_move_that_could_not_be_saved(tapes, full):
    world, home, away = connected()
    opening(world)
    {"home": home, "away": away}[full].disk.full = True
    home.send(methods.MakeMove("A1"))
    world.run(1)
    assert b'"storage_failed"' in files.find(tapes / full)[0].read_bytes()
    assert [verdict.moves for verdict in replayed(tapes / full)] == [2]


@pytest.mark.parametrize(
    "move",
    [messages.Move(0, b"jj"), messages.Move(0, b"aa"), messages.Move(0, b"?")],
    ids=["illegal", "another-board", "no-move"],
)
@pytest.mark.parametrize("plies", [2, 3], ids=["in-turn", "out-of-turn"])
def test_a_disputed_move(tapes, move, plies):
    world, home, away = connected()
    opening(world, plies)
    home.station._call.session._send(move)
    home.do(methods.SendChat("so there"))
    world.wait(lambda: home.heard(schema.GameDisputed))
    hang_up(world, away)
    assert [verdict.moves for verdict in replayed(tapes / "away")] == [plies]
    assert files.replay(*files.find(tapes / "home")).differences[0].came == (
        "home has no move to send"
    )


def test_a_peer_that_agrees_to_a_start_that_its_own_has_displaced(tapes):
    world, *hosts = connected(**SLOW)
    yielding, rogue = sorted(hosts, key=lambda host: host.station._call.session._nonce)
    rogue.station._call.session._send(messages.Start("unknown", True, 0, (), ""))
    with pytest.raises(ApiError, match="at the same moment"):
        yielding.do(methods.StartGame("pente"))
    hang_up(world, rogue)
    assert rogue.game
    assert [verdict.games for verdict in replayed(tapes / yielding.name)] == [0]


def test_boards_that_differ_when_a_game_is_resumed(tapes):
    world, home, away = connected()
    opening(world)
    hang_up(world, home)
    home.archive.append(home.game.id, Moved("A1"))
    away.archive.append(away.game.id, Moved("A2"))
    world.connect(home, away)
    assert home.game.disputed
    home.do(methods.Abandon(home.game.id))
    hang_up(world, home)
    assert away.game.result.reason == "abandoned"
    assert len(replayed(tapes)) == 4


def test_a_finished_game_that_the_ends_differ_on_and_then_a_new_one(tapes):
    world, home, away = connected()
    opening(world)
    hang_up(world, home)
    for host, entries in [(home, [Moved("A1"), Moved("A2")]), (away, [Moved("A3")])]:
        for entry in (*entries, Abandoned()):
            host.archive.append(host.game.id, entry)
    world.connect(home, away)
    opening(world, 3)
    hang_up(world, home)
    assert [verdict.moves for verdict in replayed(tapes)] == [2, 3] * 2


def test_a_call_for_which_the_saved_games_could_not_be_read(tapes, monkeypatch):
    world = World(fast=True, paced=False)
    home, away = world.add("home"), world.add("away")
    monkeypatch.setattr(home.archive, "latest", lambda _: "Input/output error")
    with pytest.raises(ApiError, match="Input/output error"):
        world.connect(home, away)
    assert len(replayed(tapes)) == 2


def test_a_resignation_that_crosses_a_move(tapes):
    world, home, away = connected(**SLOW)
    opening(world)
    home.send(methods.MakeMove("A1"))
    away.do(methods.Resign())
    hang_up(world, home)
    assert [verdict.moves for verdict in replayed(tapes)] == [3, 3]


def test_chat_that_a_lost_carrier_cut_off(tapes):
    world, home, away = connected(**SLOW)
    home.do(methods.SendChat("♞" * 200))
    world.wait(lambda: away.heard(schema.ChatText))
    home.port.drop_carrier()
    world.reach("redialing", home)
    world.reach("connected")
    hang_up(world, home)
    heard, heard_later, said, said_later = (verdict.chat for verdict in replayed(tapes))
    assert (0 < heard < 200, heard + heard_later, said, said_later) == (True, 200, 200, 0)


@given(st.text(st.characters(max_codepoint=0x2100)), st.binary())
def test_the_frozen_rule_for_chat_is_still_the_stations(text, data):
    """If this fails, recordings need a new format version, and the old rule must stay."""
    chat = ChatCheck()
    chat.command(RecordedCommand(1, "chat.send", text=text))
    chat.event(RecordedEvent("chat.text", side="home", text=clean_chat(text)))
    chat.received(data)
    for event in ChatReader("away").read(data):
        chat.event(
            RecordedEvent(event.__struct_config__.tag, side="away", text=getattr(event, "text", ""))
        )
    chat.end_step(None, ending=False)


def test_a_move_takes_little_of_the_file_and_none_of_a_replays_memory(folder):
    def measure(_):
        gc.collect()  # each Python leaves a different amount of garbage about
        held.append(tracemalloc.get_traced_memory()[0])

    path, held = long_call(folder, "pente", 250), []
    files.replay(path)  # fills the caches
    tracemalloc.start()
    try:
        verdict = files.replay(path, progress=measure)
    finally:
        tracemalloc.stop()
    assert path.stat().st_size / verdict.moves < 1000
    assert len(held) > 4
    assert held[-1] < held[0] + 30_000
