"""Replays can fail, and say where."""

import json
from base64 import b64encode

import pytest

from teled.daemon.line.call import Call
from teled.daemon.line.io import Request
from teled.daemon.replay.files import replay
from teled.daemon.replay.recording.format import spell, unspell
from teled.daemon.seats.peer import session
from teled.games.laser_chess import optics
from teled.games.pente import rules as pente
from tests.daemon.replay.copies import CURRENT, Copy, find

both_modes = pytest.mark.parametrize("exact", [False, True], ids=["ordinary", "exact"])
every_format = pytest.mark.parametrize("release", ["", "0.1.0/", "0.2.0/"])


def difference(path, exact=False):
    verdict = replay(path, exact=exact)
    assert (verdict.outcome, verdict.mode) == ("differs", "exact" if exact else "ordinary")
    (found,) = verdict.differences
    return found


@every_format
def test_a_changed_capture_rule_is_caught_at_the_first_capture(monkeypatch, release):
    # Rays of two points are enough for a row through a stone, and too short for a capture.
    short = [[[ray[:2] for ray in line] for line in lines] for lines in pente.LINES]
    monkeypatch.setattr(pente, "LINES", short)
    copy = Copy(f"{release}cable")
    number, event = next(move for move in copy.moves() if move[1]["game"]["last"]["removed"])
    found = difference(copy.path)
    assert (found.line, found.came) == (number, "last.removed []")
    assert found.time == pytest.approx(copy.lines[number - 1]["t"] - copy.lines[1]["t"], abs=1e-6)
    assert event["game"]["last"]["removed"][0]["square"] in found.expected
    assert found.board


@every_format
def test_a_changed_winning_count_is_caught_at_the_move_that_now_wins(monkeypatch, release):
    monkeypatch.setattr(pente.Variant, "goal", property(lambda _: 4))
    copy = Copy(f"{release}pente-captures")
    number = next(n for n, e in copy.moves() if 4 in e["game"].get("captures", {}).values())
    found = difference(copy.path)
    assert (found.line, found.expected) == (number, "result null")


@pytest.mark.parametrize("name", ["laser-chess", "0.1.0/laser-chess-king-shot"])
def test_a_changed_mirror_is_caught_at_the_first_beam_that_meets_one(monkeypatch, name):
    for code, strikes in optics.STRIKES.items():
        for heading, (effect, ways) in strikes.items():
            if effect is optics.TURNS:
                monkeypatch.setitem(optics.STRIKES[code], heading, (effect, (ways[0].turned(4),)))

    def bends(event):
        ways = event["game"]["last"]["beam"]
        return any(len({s[0] for s in way}) > 1 and len({s[1:] for s in way}) > 1 for way in ways)

    found = difference(find(name))
    assert found.line == next(number for number, event in Copy(name).moves() if bends(event))
    assert found.came.startswith("last.")


@every_format
@pytest.mark.parametrize("side", ["home", "away"])
@pytest.mark.parametrize(("move", "came"), [("A1", "XA1|OA1"), ("K10", "already holds a stone")])
def test_a_changed_move(folder, release, side, move, came):
    copy = Copy(f"{release}cable")
    number, event = copy.moves(side)[1]
    event["game"]["last"]["move"] = move
    found = difference(copy.save(folder))
    assert found.line == number
    assert any(words in found.came for words in came.split("|"))


@every_format
@pytest.mark.parametrize("event", ["game.started", "game.moved", "chat.text"])
def test_a_missing_event(folder, release, event):
    copy = Copy(f"{release}cable")
    number, _ = copy.events(event)[0]
    copy.drop(number)
    assert difference(copy.save(folder)).line > number


def result(winner, reason):
    return {"result": {"winner": winner, "reason": reason}}


@pytest.mark.parametrize(
    ("name", "event", "change"),
    [
        ("pente-captures", "game.moved", {"position": "XA1"}),
        ("pente-captures", "game.moved", {"captures": {"home": 1, "away": 0}}),
        ("pente-captures", "game.moved", {"turn": None}),
        ("pente-captures", "game.moved", result("home", "resignation")),
        ("pente-captures", "game.ended", result(None, "captures")),
        ("pente-captures", "game.started", {"turn": "home"}),
        ("guest", "game.moved", {"position": "XA1"}),
        ("300-baud", "game.ended", result("away", "resignation")),
        ("300-baud", "game.ended", result("home", "time")),
        ("300-baud", "game.ended", {"turn": "home"}),
        ("clock-and-offers", "game.ended", result("home", "agreement")),
        ("clock-and-offers", "game.taken_back", {"ply": 1}),
        ("lost-carrier", "game.suspended", {"ply": 1}),
        ("0.1.0/pente-resignation", "game.ended", result("home", "resignation")),
        ("0.2.0/300-baud", "game.ended", result("away", "resignation")),
        ("0.2.0/clock-and-offers", "game.ended", result("home", "agreement")),
        ("0.2.0/pente-captures", "game.moved", {"position": "XA1"}),
    ],
)
def test_a_changed_game(folder, name, event, change):
    copy = Copy(name)
    number, found = copy.events(event)[0]
    found["game"] |= change
    for exact in {False, "/" not in name}:
        found = difference(copy.save(folder), exact)
        assert found.line == number
        assert next(iter(change)) in found.expected


@every_format
def test_a_changed_move_of_a_resumed_game(folder, release):
    copy = Copy(f"{release}resumed-callee")
    number, event = copy.all("event", lambda event: "moves" in (event.get("game") or {}))[0]
    event["game"]["moves"][1] = "A1"
    assert difference(copy.save(folder)).line == number


@pytest.mark.parametrize(
    ("name", "side"),
    [
        *((name, side) for name in ("chat", "0.1.0/heavy-noise") for side in ("home", "away")),
        ("guest", "away"),
        ("0.2.0/guest", "away"),
        ("0.2.0/resumed-callee", "away"),
    ],
)
def test_changed_chat(folder, name, side):
    copy = Copy(name)
    number, event = copy.events("chat.text", lambda event: event["side"] == side)[0]
    event["text"] = "\x1b[2J"
    found = difference(copy.save(folder))
    assert (found.line, found.expected) == (number, f'{side}\'s chat "\\u001b[2J"')


@both_modes
def test_changed_chat_from_the_hall(folder, exact):
    copy = Copy("chat")
    number, asked = next(each for each in copy.asked("peer.outgoing") if "chat" in each[1][2])
    asked[2]["chat"] = b64encode(b"j").decode()
    assert number < difference(copy.save(folder), exact).line <= copy.events("chat.text")[0][0]


def test_a_changed_message_fails_only_the_exact_replay(folder):
    copy = Copy("cable")
    number, asked = copy.asked("peer.read")[-1]
    asked[1] = [b64encode(b"aa").decode()]
    found = difference(copy.save(folder), exact=True)
    assert (found.line, found.expected) == (number, 'seat ["peer.read", ["YWE="]]')


def test_a_changed_key_of_a_guests_fails_the_exact_replay(folder):
    copy = Copy("guest")
    number, text = copy.all("in", lambda text: "bye" in text or "y" in text)[-1]
    copy.lines[number - 1]["in"] = text.replace("y", "x")
    assert difference(copy.save(folder), exact=True).line > number


def test_a_move_that_never_came_in(folder):
    copy = Copy("cable")
    number, text = copy.before(copy.moves("away")[2][0], "in")
    copy.lines[number - 1]["in"] = "x" + text
    assert difference(copy.save(folder), exact=True).line > number


def test_retuned_timers_fail_only_the_exact_replay(monkeypatch):
    monkeypatch.setattr(session, "HELLO_TIMEOUT_S", 0.1)
    assert difference(CURRENT / "300-baud.jsonl", exact=True).board is None
    assert replay(CURRENT / "300-baud.jsonl").outcome == "ok"


def test_a_changed_modem_command_fails_only_the_exact_replay(folder):
    copy = Copy("busy")
    number, dialled = copy.all("out", lambda text: "ATDT" in text)[0]
    copy.lines[number - 1]["out"] = dialled.replace("ATDT", "ATDP")
    found = difference(copy.save(folder), exact=True)
    assert (found.line, found.expected[:9], found.came[:9]) == (number, 'out "ATDP', 'out "ATDT')
    assert replay(copy.save(folder)).outcome == "ok"


def test_a_changed_status_names_its_field(folder):
    copy = Copy("busy")
    number, event = copy.events("status")[-1]
    event["status"]["state"] = "ringing"
    found = difference(copy.save(folder), exact=True)
    assert (found.line, found.came) == (number, 'event.status.state "idle"')


@pytest.mark.parametrize("extra", [True, False])
def test_the_exact_replay_compares_up_to_the_last_byte(folder, extra):
    copy = Copy("busy")
    number, text = copy.all("out")[-1]
    copy.lines[number - 1]["out"] = text + "x" if extra else text.removesuffix("\r")
    found = difference(copy.save(folder), exact=True)
    assert (found.expected if extra else found.came) == ('out "x"' if extra else 'out "\\r"')


@both_modes
def test_bytes_and_chat_may_be_cut_anywhere(folder, exact):
    copy, lines = Copy("heavy-noise"), []
    for line in copy.lines:
        if "out" in line:
            lines += [line | {"out": spell(bytes([byte]))} for byte in unspell(line["out"])]
        elif line.get("event", {}).get("type") == "chat.text":
            lines += [line | {"event": line["event"] | {"text": c}} for c in line["event"]["text"]]
        else:
            lines.append(line)
    copy.lines = lines
    verdict = replay(copy.save(folder), exact=exact)
    assert (verdict.outcome, verdict.notes) == ("ok", ())


def test_a_line_that_crashes_is_a_difference(monkeypatch):
    feed = Call.feed

    def fragile(self, item, now):
        return 1 / 0 if isinstance(item, Request) else feed(self, item, now)

    monkeypatch.setattr(Call, "feed", fragile)
    found = difference(CURRENT / "cable.jsonl", exact=True)
    assert found.line == Copy("cable").all("command")[0][0]
    assert found.came.startswith("ZeroDivisionError")


@pytest.mark.parametrize("name", ["resumed-callee", "guest"])
def test_the_order_of_a_recordings_keys_does_not_matter(folder, name):
    copy = Copy(name)
    copy.lines = json.loads(json.dumps(copy.lines, sort_keys=True))
    verdict = replay(copy.save(folder), exact=True)
    assert (verdict.outcome, verdict.mode) == ("ok", "exact")
