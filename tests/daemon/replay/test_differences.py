"""Replays can fail, and say where."""

import json

import pytest

from teled.daemon.core.session import session
from teled.daemon.core.station import Station
from teled.daemon.line.io import Request
from teled.daemon.replay.files import replay
from teled.daemon.replay.recording.format import spell, unspell
from teled.games.laser_chess import optics
from teled.games.pente import rules as pente
from tests.daemon.replay.copies import CURRENT, Copy

both_modes = pytest.mark.parametrize("exact", [False, True], ids=["ordinary", "exact"])


def difference(path, exact=False):
    verdict = replay(path, exact=exact)
    assert (verdict.outcome, verdict.mode) == ("differs", "exact" if exact else "ordinary")
    (found,) = verdict.differences
    return found


def assert_at_move(found, copy, number):
    """Anywhere from the input that brought the move to the event that reported it."""
    cause = max(copy.before(number, "in")[0], copy.before(number, "command")[0])
    assert cause < found.line <= number
    assert found.time == pytest.approx(copy.lines[number - 1]["t"] - copy.lines[1]["t"], abs=1e-6)
    assert found.board


@both_modes
def test_a_changed_capture_rule_is_caught_at_the_first_capture(monkeypatch, exact):
    # Rays of two points are enough for a row through a stone, and too short for a capture.
    short = [[[ray[:2] for ray in line] for line in lines] for lines in pente.LINES]
    monkeypatch.setattr(pente, "LINES", short)
    copy = Copy("cable")
    number, event = next(move for move in copy.moves() if move[1]["game"]["last"]["removed"])
    found = difference(CURRENT / "cable.jsonl", exact)
    assert_at_move(found, copy, number)
    if not exact:
        assert found.line == number
        assert event["game"]["last"]["removed"][0]["square"] in found.expected
        assert found.came == "last.removed []"


def test_a_changed_winning_count_is_caught_at_the_move_that_now_wins(monkeypatch):
    monkeypatch.setattr(pente.Variant, "goal", property(lambda _: 4))
    moves = Copy("pente-captures").moves()
    number = next(n for n, e in moves if max(e["game"].get("captures", {0: 0}).values()) >= 4)
    found = difference(CURRENT / "pente-captures.jsonl")
    assert (found.line, found.expected) == (number, "result null")


@both_modes
def test_a_changed_mirror_is_caught_at_the_first_beam_that_meets_one(monkeypatch, exact):
    for code, strikes in optics.STRIKES.items():
        for heading, (effect, ways) in strikes.items():
            if effect is optics.TURNS:
                monkeypatch.setitem(optics.STRIKES[code], heading, (effect, (ways[0].turned(4),)))

    def bends(event):
        ways = event["game"]["last"]["beam"]
        return any(len({s[0] for s in way}) > 1 and len({s[1:] for s in way}) > 1 for way in ways)

    copy = Copy("laser-chess-king-shot")
    number, _ = next(move for move in copy.moves() if bends(move[1]))
    found = difference(CURRENT / "laser-chess-king-shot.jsonl", exact)
    assert_at_move(found, copy, number)
    assert exact or found.came.startswith("last.")


@both_modes
def test_a_changed_move_in_a_command(folder, exact):
    copy = Copy("pente-five-in-a-row")
    number, command = copy.commands("game.move")[2]
    played, command["move"] = command["move"], "A1"
    found = difference(copy.save(folder), exact)
    assert_at_move(found, copy, copy.after(number, "event")[0])
    assert played in found.expected
    assert "A1" in found.came


@both_modes
@pytest.mark.parametrize("side", ["home", "away"])
def test_a_changed_move_in_an_event(folder, side, exact):
    copy = Copy("pente-five-in-a-row")
    number, event = copy.moves(side)[2]
    last = event["game"]["last"]
    played, last["move"] = last["move"], "A1"
    found = difference(copy.save(folder), exact)
    assert found.line == number
    assert found.expected.endswith('last.move "A1"')
    assert found.came.endswith(f'last.move "{played}"')


def test_a_move_changed_in_both_command_and_event_is_given_away_by_the_line(folder):
    copy = Copy("pente-resignation")
    number, event = copy.moves("home")[-1]
    _, command = copy.before(number, "command")
    for holder, key in [
        (event["game"], "position"),
        (event["game"]["last"], "move"),
        (command, "move"),
    ]:
        holder[key] = holder[key].replace("K13", "K14")
    found = difference(copy.save(folder))
    assert found.line > number
    assert "out" in copy.lines[found.line - 1]
    assert found.came.endswith("for K14")


def test_an_illegal_move_is_named(folder):
    copy = Copy("pente-five-in-a-row")
    copy.commands("game.move")[2][1]["move"] = "K10"
    assert difference(copy.save(folder)).came == "K10 already holds a stone"


def damage(copy, number, kind):
    line = copy.lines[number - 1]
    line[kind] = spell(unspell(line[kind]).replace(b"~", b"x~"))


def test_a_move_that_never_came_in(folder):
    copy = Copy("pente-five-in-a-row")
    number, _ = copy.moves("away")[2]
    damage(copy, copy.before(number, "in")[0], "in")
    found = difference(copy.save(folder))
    assert (found.line, found.expected) == (number, "game.moved")


def test_a_move_that_never_went_out(folder):
    copy = Copy("pente-five-in-a-row")
    number, event = copy.moves("home")[2]
    for out, _ in copy.all("out"):
        if out > number:
            damage(copy, out, "out")
    delivered = copy.events("game.delivered", lambda e: e["ply"] == event["game"]["ply"])[0][0]
    assert difference(copy.save(folder)).line == delivered


@both_modes
@pytest.mark.parametrize(
    ("name", "event"),
    [
        ("pente-captures", "game.started"),
        ("pente-captures", "game.moved"),
        ("pente-captures", "game.ended"),
        ("pente-resignation", "game.ended"),
        ("cable", "chat.text"),
        ("chat", "chat.text"),
        ("chat", "chat.cleared"),
    ],
)
def test_a_missing_event(folder, name, event, exact):
    copy = Copy(name)
    number, _ = copy.events(event)[0]
    copy.drop(number)
    assert difference(copy.save(folder), exact).line >= copy.before(number, "in")[0]


@both_modes
@pytest.mark.parametrize(
    ("name", "event", "change"),
    [
        ("pente-captures", "game.moved", {"position": "XA1"}),
        ("pente-captures", "game.moved", {"captures": {"home": 1, "away": 0}}),
        ("pente-captures", "game.moved", {"turn": None}),
        ("pente-captures", "game.started", {"first": "home"}),
        ("pente-captures", "game.started", {"options": {"tournament": True}}),
        (
            "pente-resignation",
            "game.ended",
            {"result": {"winner": "home", "reason": "resignation"}},
        ),
        ("crossed-starts-callee", "game.ended", {"result": None}),
        ("resumed-caller", "game.resumed", {"moves": ["K10"]}),
        ("lost-carrier", "game.suspended", {"ply": 1}),
    ],
)
def test_a_changed_game(folder, name, event, change, exact):
    copy = Copy(name)
    number, found = copy.events(event)[0]
    found["game"] |= change
    found = difference(copy.save(folder), exact)
    assert found.line == number
    assert next(iter(change)) in found.expected


@both_modes
@pytest.mark.parametrize("side", ["home", "away"])
def test_changed_chat(folder, side, exact):
    copy = Copy("chat")
    number, event = copy.events("chat.text", lambda event: event["side"] == side)[0]
    event["text"] = "\x1b[2J"
    found = difference(copy.save(folder), exact)
    assert (found.line, found.expected) == (number, f'{side}\'s chat "\\u001b[2J"')


def test_chat_changed_in_both_command_and_event_is_given_away_by_the_line(folder):
    copy = Copy("chat")
    number, command = copy.commands("chat.send")[0]
    command["text"] = copy.after(number, "event")[1]["text"] = "j"
    found = difference(copy.save(folder))
    assert (found.expected, found.came) == ('home\'s chat "j"', '"h" on the line')


def test_chat_that_a_goodbye_overtook(folder):
    copy = Copy("chat")
    number, command = copy.commands("chat.send")[-1]
    command["text"] += "more"
    copy.after(number, "event")[1]["text"] += "more"
    assert difference(copy.save(folder)).came == "a goodbye on the line"


def test_a_changed_move_of_a_resumed_game(folder):
    copy = Copy("resumed-callee")
    ((number, saved),) = copy.all("saved")
    saved["moves"][1] = "A1"
    found = difference(copy.save(folder))
    assert number < found.line < copy.events("game.resumed")[0][0]


@pytest.mark.parametrize("change", [{"first": "away"}, {"options": {"tournament": False}}])
def test_a_changed_start(folder, change):
    copy = Copy("pente-resignation")
    copy.commands("game.start")[0][1].update(change)
    assert difference(copy.save(folder)).came.endswith("from the command")


def test_a_resignation_that_nobody_asked_for(folder):
    copy = Copy("pente-resignation")
    copy.commands("game.resign")[0][1]["do"] = "call.answer"
    assert difference(copy.save(folder)).expected == "Resign on the line"


def test_a_rule_that_no_longer_refuses_a_move(monkeypatch):
    monkeypatch.setattr(pente, "TOURNAMENT_DISTANCE", 0)
    number, _ = Copy("pente-resignation").all("refusal", lambda r: "K11" in r["message"])[0]
    found = difference(CURRENT / "pente-resignation.jsonl")
    assert (found.line, found.came) == (number, '"K11" is legal')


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


@pytest.mark.parametrize("extra", [True, False])
def test_the_exact_replay_compares_up_to_the_last_byte(folder, extra):
    copy = Copy("cable")
    number, text = copy.all("out")[-1]
    copy.lines[number - 1]["out"] = text + "x" if extra else text.removesuffix("~")
    found = difference(copy.save(folder), exact=True)
    expected = ('out "x"', "nothing") if extra else ("nothing more", 'out "~"')
    assert (found.expected, found.came) == expected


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


def test_a_station_that_crashes_is_a_difference(monkeypatch):
    feed = Station.feed

    def fragile(self, item, now):
        return 1 / 0 if isinstance(item, Request) else feed(self, item, now)

    monkeypatch.setattr(Station, "feed", fragile)
    found = difference(CURRENT / "cable.jsonl", exact=True)
    assert found.line == Copy("cable").all("command")[0][0]
    assert found.came.startswith("ZeroDivisionError")


@both_modes
@pytest.mark.parametrize("path", sorted(CURRENT.iterdir()), ids=lambda path: path.stem)
def test_the_order_of_a_recordings_keys_does_not_matter(folder, path, exact):
    copy = Copy(path)
    copy.lines = json.loads(json.dumps(copy.lines, sort_keys=True))
    verdict = replay(copy.save(folder), exact=exact)
    assert (verdict.outcome, verdict.mode) == ("ok", replay(path, exact=exact).mode)
