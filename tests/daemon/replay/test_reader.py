"""Reading recordings: as they are saved, cut short, damaged, or not recordings at all."""

import codecs
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teled.daemon.replay.dump import Analyser
from teled.daemon.replay.files import replay
from teled.daemon.replay.recording import reader
from teled.daemon.replay.recording.format import spell, unspell
from teled.daemon.replay.recording.reader import RecordingError, parse
from tests.daemon.replay.copies import CURRENT, Copy

CHAT = (CURRENT / "chat.jsonl").read_bytes()
HEADER = CHAT[: CHAT.index(b"\n") + 1]

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "home", "K10", "game.moved"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("id"), inner),
    max_leaves=3,
)


@given(st.binary())
def test_any_bytes_can_be_spelled(data):
    assert unspell(spell(data)) == data
    assert spell(data).replace("\r", "").replace("\n", "").isprintable()


def test_text_is_spelled_as_itself():
    assert spell(b"\r\nCONNECT 300\r\n~\x80hi 100%~") == "\r\nCONNECT 300\r\n~%80hi 100%25~"


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CHAT,
        CHAT.replace(b"\n", b"\r\n"),
        CHAT.replace(b"\n", b"\r"),
        b"\n" + CHAT.replace(b"\n", b" \n\n"),
        CHAT.rstrip(),
        CHAT + b"\x1a",
        CHAT.decode().encode("utf-16"),
    ],
    ids=["bom", "crlf", "cr", "blank-lines", "no-last-newline", "control-z", "utf-16"],
)
def test_a_file_reads_alike_however_it_was_saved(folder, saved):
    (folder / "call.txt").write_bytes(saved)
    verdict, clean = replay(folder / "call.txt", exact=True), replay(CURRENT / "chat.jsonl")
    assert (verdict.outcome, verdict.mode, verdict.notes) == ("ok", "exact", ())
    assert verdict.chat == clean.chat > 0


@pytest.mark.parametrize("exact", [False, True])
def test_a_file_cut_anywhere_replays_up_to_its_last_whole_line(folder, exact):
    path = CURRENT / "resumed-callee.jsonl"
    data, moves = path.read_bytes(), [number for number, _ in Copy(path).moves()]
    for size in range(data.index(b"\n"), len(data) - 2, len(data) // 30):
        (folder / "cut.jsonl").write_bytes(data[:size])
        verdict = replay(folder / "cut.jsonl", exact=exact)
        assert (verdict.outcome, verdict.notes[-1]) == (
            "ok",
            "the file stops before the call's end",
        )
        assert verdict.moves >= sum(number <= data[:size].count(b"\n") for number in moves)


def test_a_last_line_may_be_torn_within_a_character():
    torn = CHAT[: CHAT.index("ゲ".encode()) + 1]
    assert len(parse(torn)[1]) == torn.count(b"\n") - 1


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"", "not a recording: it is empty"),
        (b"\x89PNG\r\n", "not a recording: its first line"),
        (b'{"format":"teled-journal","version":1}\n', "not a recording: its first line"),
        (b'{"teled":"recording","version":4}\n', "a later teled made it: its format is version 4"),
        (b'{"teled":"recording","version":1}\n', "its header is damaged"),
        (HEADER + b'{"t":1,"in"\n{"t":1,"tick":null}\n', "line 2 is damaged"),
        (HEADER + b'\n{"t":1,"in":7}\n', "line 3 is damaged: Expected `str`"),
        (HEADER + b'{"t":1,"in":"\xe9"}\n', "line 2 is damaged: it is not UTF-8"),
        (HEADER + b'{"in":"RING"}\n', 'line 2 is damaged: it must hold "t"'),
        (HEADER + b'{"t":1' + b"0" * 400 + b',"tick":null}\n', "line 2 is damaged"),
        (HEADER + b"[" * 100_000 + b"\n", "line 2 is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(data, why):
    with pytest.raises(RecordingError) as caught:
        parse(data)
    assert str(caught.value).startswith(why)


def test_a_line_is_bounded():
    with pytest.raises(RecordingError, match="line 2 is too long"):
        parse(HEADER + b"x" * (reader.MAX_LINE + 1))


def test_the_ordinary_replay_needs_only_the_frozen_part(folder):
    copy = Copy("resumed-callee")
    copy.lines[0] |= {"station": "anything", "later": True}
    for kind in ("news", "tick", "info", "port"):
        for number, _ in copy.all(kind):
            copy.lines[number - 1][kind] = ["anything"]
    copy.lines[3:3] = [{"t": 1, "unheard-of": 1}, {"t": 1, "event": {"type": "unheard.of"}}]
    verdict = replay(copy.save(folder))
    assert (verdict.outcome, verdict.moves) == ("ok", len(copy.moves()))


@given(st.integers(0, len(CHAT)), st.integers(0, 40), st.binary(max_size=8))
def test_damaged_bytes_raise_only_a_recording_error(at, lost, gained):
    with suppress(RecordingError):
        header, _ = parse(CHAT[:at] + gained + CHAT[at + lost :])
        assert header.version in (1, 2, 3)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@settings(max_examples=30)
@given(st.randoms(use_true_random=True), JSON)
def test_any_value_anywhere_gets_a_verdict(tmp_path_factory, random, value):
    copy = Copy(random.choice(["resumed-callee", "guest", "chat", "0.2.0/resumed-callee"]))
    holder, key = random.choice(list(places(copy.lines)))
    holder[key] = value
    path = copy.save(tmp_path_factory.getbasetemp())
    for exact in (False, True):
        verdict = replay(path, exact=exact)
        assert (verdict.outcome == "differs") == bool(verdict.differences)
    with suppress(RecordingError):
        header, lines = parse(bytes(copy))
        analyser = Analyser(header)
        rows = [row for line in lines for row in analyser.rows(line)]
        assert all(str(row).isprintable() for row in rows)
