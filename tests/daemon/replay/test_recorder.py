"""Recording stations on virtual time, and replaying what they wrote."""

import errno
import gc
import os
import stat
import tracemalloc
from contextlib import closing

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.line.call import Call
from teled.daemon.line.io import Received
from teled.daemon.line.settings import LineSettings
from teled.daemon.replay import files
from teled.daemon.replay.recording import recorder, writer
from teled.games import catalog
from teled.wire import seal
from tests.daemon.replay.copies import Copy
from tests.daemon.replay.taping import connected, holds, long_call, play, replayed
from tests.simulation.world import World

SLOW = {"baud": 300, "paced": True}


def hang_up(world, host):
    host.do(methods.HangUp())
    world.reach("idle")


def opening(world, plies=2):
    play(world, "pente", catalog.load("pente").player(1, 0), plies)


def test_each_call_has_a_private_file_from_its_dial_or_ring_to_its_end(tapes):
    world, home, away = connected()
    hang_up(world, home)
    with pytest.raises(ApiError):
        home.do(methods.Dial(home.number))
    first, failed = map(Copy, files.find(tapes / "home"))
    (answered,) = map(Copy, files.find(tapes / "away"))
    assert first.lines[2]["command"]["number"] == away.number
    assert failed.all("refusal")[0][1]["name"] == "busy"
    assert "RING" in "".join(text for _, text in answered.all("in"))
    assert [copy.lines[-1]["call"] for copy in (first, failed, answered)] == ["ended"] * 3
    assert {stat.S_IMODE(path.stat().st_mode) for path in files.find(tapes)} == {0o600}
    assert stat.S_IMODE((tapes / "home").stat().st_mode) == 0o700


def test_a_step_is_in_the_file_by_its_end(tapes):
    _, home, _ = connected()
    home.send(methods.SendChat("hello"))
    assert holds(tapes / "home", b"hello")


def test_no_secret_and_no_key_is_recorded(tapes, monkeypatch):
    secret, keys, derive = b"correct horse battery staple", [], seal.derive_key

    def noting(key, purpose):
        keys.extend([key, derive(key, purpose)])
        return keys[-1]

    monkeypatch.setattr(seal, "derive_key", noting)
    world = World(fast=True, paced=False)
    home, away = world.add("home", secret=secret), world.add("away", secret=secret)
    for _ in range(2):  # the second call resumes a game
        world.connect(home, away)
        if home.game is None:
            opening(world)
        hang_up(world, home)
    private_keys = [host.store.setting("private_key") for host in (home, away)]
    fingerprints = [each for host in (home, away) for each in host.store.users.proofs(home.id)]
    assert keys
    assert fingerprints
    assert holds(tapes, seal.public_key(private_keys[0]))
    assert not any(holds(tapes, each) for each in (secret, *private_keys, *keys, *fingerprints))
    assert [verdict.mode for verdict in replayed(tapes)] == ["exact"] * 4


@pytest.mark.parametrize("direct", [False, True], ids=["modem", "cable"])
def test_a_file_holds_no_chat_of_an_earlier_call(tapes, direct):
    world = World(direct=direct, paced=False)
    home, away = world.add("home"), world.add("away")
    world.connect(home, away)
    for host in (home, away):
        host.do(methods.SendChat("confidential"))
    hang_up(world, home)
    world.connect(home, away)
    assert [holds(path, b"confidential") for path in files.find(tapes)] == [True, False] * 2
    assert [verdict.mode for verdict in replayed(tapes)] == ["exact"] * 4


def test_calls_at_once_each_hold_only_their_own_games_and_letters(tapes):
    world = World()
    club = world.add("club", modems=0, listens=True)
    ann, bob, cy = (world.add(name, modems=0, joins=True) for name in ("ann", "bob", "cy"))
    for caller in (ann, bob, cy):
        world.join(caller, club)
        world.reach("connected", caller)
    ann.do(methods.AskForGame("pente", against="bob"))
    world.run(1)
    bob.do(methods.AcceptOffer())
    world.run(1)
    for move in ("K10", "L10", "M10"):
        next(host for host in (ann, bob) if host.game.turn == "home").do(methods.MakeMove(move))
        world.run(1)
    ann.do(methods.SendChat("between us\n"))
    world.run(1)
    assert [holds(path, b"between us") for path in files.find(tapes / "club")] == [1, 1, 0]
    assert [verdict.moves for verdict in replayed(tapes / "club")] == [3, 3, 0]
    assert [verdict.moves for verdict in replayed(tapes / "ann")] == [3]


def test_a_name_cannot_lead_out_of_the_folder(folder):
    with closing(recorder.Recorder(folder)) as tape:
        tape.folder.begin(LineSettings(name="../x\n/y"))
    (path,) = folder.iterdir()
    assert path.name.endswith("-x-y.jsonl")


def test_a_file_cannot_steer_a_terminal(tapes):
    _, home, _ = connected()
    home.do(methods.HangUp())
    home.world.add("\x1b[2J\x9b2J\x7f").send(methods.Dial(home.number))
    home.world.run(30)
    assert any("\\u009b2J\\u007f" in path.read_text() for path in files.find(tapes))
    assert all(path.read_text().replace("\n", "").isprintable() for path in files.find(tapes))


def test_a_folder_that_cannot_be_made(folder):
    (folder / "file").touch()
    with pytest.raises(NotADirectoryError):
        recorder.Recorder(folder / "file" / "calls")


def test_a_full_disk_stops_the_recording_and_not_the_call(tapes, monkeypatch, caplog):
    world, home, away = connected()

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(writer.Folder, "append", full)
        opening(world, 4)
        hang_up(world, home)
        world.connect(home, away)  # no room even for a header
        hang_up(world, home)
    world.connect(home, away)
    hang_up(world, home)
    warning = f"stopped recording this call in {tapes / 'home'}: No space left on device"
    assert caplog.messages.count(warning) == 2
    assert [len(verdict.notes) for verdict in replayed(tapes / "home")] == [1, 0]


def test_a_file_is_bounded(tapes, monkeypatch, caplog):
    world, _, _ = connected()
    (path,) = files.find(tapes / "home")
    monkeypatch.setattr(writer, "MAX_FILE", limit := path.stat().st_size + 2000)
    opening(world, 8)
    assert path.stat().st_size <= limit
    assert sum(text.endswith("home: File too large") for text in caplog.messages) == 1


def test_the_input_that_crashes_a_line_is_recorded(tapes, monkeypatch):
    _, home, _ = connected()
    with monkeypatch.context() as patch:
        patch.setattr(Call, "_advance", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            home.feed(home.ports[0].connection, Received(b"poison"))
    assert Copy(*files.find(tapes / "home")).lines[-1]["in"] == "poison"


def test_what_comes_before_a_call_is_bounded(tapes, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_UNWRITTEN", 2000)
    world = World(fast=True, paced=False)
    home, away = world.add("home"), world.add("away")
    world.reach("idle")
    for _ in range(100):
        away.feed(away.ports[0].connection, Received(b"junk " * 10))
    world.connect(home, away)
    opening(world)
    assert [(verdict.mode, verdict.moves) for verdict in replayed(tapes)] == [("exact", 2)] * 2
    assert files.find(tapes / "away")[0].read_text().count("junk ") < 2000 / len("junk ")


def test_a_file_with_no_state_has_the_ordinary_replay(tapes, monkeypatch):
    monkeypatch.setattr(Call, "saved", lambda _: None)
    world, _, _ = connected()
    opening(world)
    for verdict in replayed(tapes):
        assert (verdict.mode, verdict.moves) == ("ordinary", 2)
        assert verdict.notes[0] == "it has no starting state, so this was the ordinary replay"


def test_a_resignation_that_crosses_a_move(tapes):
    world, home, away = connected(**SLOW)
    opening(world)
    home.send(methods.MakeMove("A1"))
    away.do(methods.Resign())
    hang_up(world, home)
    assert home.game.result.reason == "resignation"
    assert [verdict.games for verdict in replayed(tapes)] == [1, 1]


def test_chat_that_a_lost_carrier_cut_off(tapes):
    world, home, away = connected(**SLOW)
    home.do(methods.SendChat("♞" * 200))
    world.wait(lambda: away.heard(schema.ChatText))
    home.port.drop_carrier()
    world.reach("redialing", home)
    world.reach("connected")
    hang_up(world, home)
    heard, heard_later, *_ = (verdict.chat for verdict in replayed(tapes))
    assert 0 < heard < 200 <= heard + heard_later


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
