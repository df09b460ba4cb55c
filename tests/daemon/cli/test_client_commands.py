"""The client commands against a stand-in daemon: what they ask, print and exit with."""

import json
import os
import pty
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
import trio
from click.testing import CliRunner
from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import ChatText, Diagram, Empty, LastMove, Peer, Removed, Result
from teled.daemon.cli.main import COMMANDS, main
from teled.daemon.client.wording import describe_event
from teled.games import pgn
from tests.daemon.api.fakes import a_game, serving_in_thread

MODULES = ("calls", "playing", "records", "bot", "club", "accounts", "callers", "copying")
MINE = [name for name, module in COMMANDS.items() if module in MODULES]
HOSTILE = "\x1b]0;x\x07\x9b2J\u202e\nconnected"
# A shell starts background jobs, such as a test run, with SIGINT ignored.
MAIN = """
import signal
from teled.daemon.cli.main import main
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.fixture
def daemon(folder, monkeypatch):
    with serving_in_thread(folder / "api.sock") as fake:
        monkeypatch.setenv("TELED_SOCKET", str(fake.path))
        yield fake


def teled(*args):
    return CliRunner().invoke(main, args, catch_exceptions=False)


def spawn(*args, code=MAIN, stdout=PIPE, **environment):
    command = [sys.executable, "-c", code, *args]
    return subprocess.Popen(
        command, stdin=PIPE, stdout=stdout, stderr=PIPE, env=os.environ | environment
    )


def asked(daemon):
    return [each for each in daemon.calls if each != methods.GetStoreFile()]


def save(daemon, games):
    async def page(method):
        return games[method.offset : method.offset + method.limit]

    daemon.answers[methods.ListGames] = page


@pytest.mark.parametrize("name", MINE)
def test_help_has_an_example_and_socket(name):
    text = teled(name, "--help").output
    assert f"teled {name}" in text.partition("Example")[2]
    assert "--socket" in text


@pytest.mark.parametrize(
    ("args", "method"),
    [
        ("dial (555) 000-2", methods.Dial("(555) 000-2")),
        ("dial --command D5", methods.Dial(command="D5")),
        ("answer", methods.Answer()),
        ("answer --command A", methods.Answer("A")),
        ("hangup", methods.HangUp()),
        ("say good luck", methods.SendChat("good luck\n")),
        ("say -n go", methods.SendChat("go")),
        ("say --clear", methods.ClearChat()),
        ("start", methods.StartGame("pente")),
        ("start go --first AWAY --position Ka1", methods.StartGame("go", "away", "Ka1")),
        (
            "start go --option a --option b=False --option c=-9 --option d=x=y",
            methods.StartGame("go", options={"a": True, "b": False, "c": -9, "d": "x=y"}),
        ),
        ("move d1@E d1* --id ab --ply 3", methods.MakeMove("d1@E d1*", "ab", 3)),
        ("move --preview K10", methods.PreviewMove("K10")),
        ("moves", methods.GetLegalMoves()),
        ("wait --timeout 1.5 --after ab", methods.WaitForTurn(1.5, "ab")),
        ("start --clock 5+3", methods.StartGame("pente", clock="5+3")),
        ("offer Takeback", methods.MakeOffer("takeback")),
        ("accept", methods.AcceptOffer()),
        ("decline", methods.DeclineOffer()),
        ("resign", methods.Resign()),
        ("claim --id ab", methods.Claim("ab")),
        ("open AB", methods.OpenGame("ab")),
        ("accept Ann", methods.AcceptChallenge("Ann")),
        ("decline Ann", methods.DeclineChallenge("Ann")),
        ("status --line 2 --json", methods.GetStatus(2)),
        ("dial 5 --line /dev/b", methods.Dial("5", line="/dev/b")),
        ("answer --line 2", methods.Answer(line=2)),
        ("hangup --line 2", methods.HangUp(2)),
        (
            "start go --against Ann --rated --clock 3d",
            methods.StartGame("go", clock="3d", against="Ann", rated=True),
        ),
        ("challenge Ann go --first away", methods.AskForGame("go", "away", against="Ann")),
        ("seek --rated", methods.AskForGame("pente", rated=True)),
        ("challenges", methods.ListChallenges()),
        ("withdraw", methods.Withdraw()),
        ("rematch", methods.Rematch()),
        ("who", methods.ListPresent()),
        ("watch Ann", methods.Watch("Ann")),
        ("tell Ann at eight", methods.Tell("Ann", "at eight")),
        ("shout good night", methods.Shout("good night")),
        ("ignore Bob --undo", methods.Ignore("Bob", ignored=False)),
        ("mail --limit 3", methods.ListMail(3)),
        ("mail Ann thank you", methods.SendMail("Ann", "thank you")),
        ("mail --clear", methods.ClearMail()),
        ("scores pente --today", methods.ListScores("pente", today=True)),
        ("users", methods.ListUsers()),
        ("kick Bob", methods.Kick("Bob")),
        ("block Bob", methods.Block("Bob")),
        ("welcome", methods.SetWelcome()),
        ("welcome to all", methods.SetWelcome("to all")),
        ("forget 5550002", methods.ForgetKey("5550002")),
        ("calls --clear", methods.ClearCalls()),
        ("reset", methods.ResetGame()),
        ('rpc modem.command {"command":"ATI"}', methods.ModemCommand("ATI")),
    ],
)
def test_a_command_sends_its_method_and_a_refusal_is_one_line(daemon, args, method):
    daemon.answers[type(method)] = ApiError("busy", f"no{HOSTILE}")
    result = teled(*args.split())
    assert asked(daemon) == [method]
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.endswith(" [busy]\n")
    assert result.stderr[:-1].isprintable()


@pytest.mark.parametrize(
    "args",
    [
        "dial",
        "dial 5 --command D5",
        "move",
        "wait --timeout -1",
        "wait --timeout nan",
        "start --option =1",
        "rpc status {",
        "rpc status [1]",
        "rpc status \udcff",
        "export a --all",
        "bot --level 4",
        "offer tea",
        "mail Ann",
        "move K10 --preview --id ab",
        "board --ply -1",
    ],
    ids=ascii,
)
def test_bad_usage_exits_2_and_asks_nothing(daemon, args):
    assert teled(*args.split()).exit_code == 2
    assert daemon.calls == []


@pytest.mark.parametrize("name", ["status", "watch", "games", "bot"])
def test_a_missing_daemon_is_one_line(folder, name):
    result = teled(name, "--socket", str(folder / "none"))
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "is the daemon running?" in result.stderr


def test_the_board_says_whose_turn_it_is_and_what_was_taken(daemon):
    last = LastMove("away", "K11", (Removed("K9", "X"), Removed("K8", "X")), ())
    daemon.game = a_game(ply=4, last=last, captures=schema.Captures(0, 1), name="Me", first="away")
    daemon.answers[methods.DrawBoard] = Diagram(" . X\n O .\n")
    assert teled("board").stdout.splitlines() == [
        " . X",
        " O .",
        "",
        "first: away (Away); second: home (Me)",
        "captures: home 0, away 1",
        "away played K11, removing X on K9, X on K8; home to move",
    ]
    assert json.loads(teled("board", "--json").stdout)["ply"] == 4


@pytest.mark.parametrize(
    ("changes", "standing"),
    [
        ({"result": Result("away", "five_in_a_row")}, "away won by five in a row"),
        ({"result": Result("home", "resignation")}, "home won by resignation"),
        ({"result": Result("away", "time")}, "away won by time"),
        ({"result": Result("home", "last_{stick}")}, "home won by last {stick}"),
        ({"result": Result(None, "repetition")}, "drawn by repetition"),
        ({"result": Result(None, "abandoned")}, "abandoned"),
        ({"result": Result(None, "abandoned", by="away")}, "abandoned by away"),
        ({"result": Result("home", "abandoned", by="away")}, "abandoned by away: home won"),
        ({"result": Result("home", "absence")}, "home won by absence"),
        ({"seated": False, "turn": "away"}, "Away to move"),
        ({"offer": schema.Offer("draw", "away")}, "home to move; away offers a draw"),
        ({"clock": schema.Clock(59.2, 303)}, "home to move; home has 1:00, away 5:03"),
        ({"suspended": True}, "suspended, home to move"),
        (
            {"suspended": True, "undelivered": 1},
            "suspended, home to move; the next call delivers what home did",
        ),
        ({"suspended": True, "disputed": "the boards differ"}, "disputed: the boards differ"),
    ],
)
def test_standings(daemon, changes, standing):
    daemon.answers[methods.WaitForTurn] = a_game(**changes)
    assert teled("wait").stdout == f"no moves yet; {standing}\n"


@pytest.mark.parametrize("args", ["status", "status --json", "board", "games", "export"])
def test_a_peers_name_stays_text(daemon, args):
    peer = Peer("00", HOSTILE)
    daemon.status = replace(daemon.status, peer=peer, message=HOSTILE)
    daemon.game = a_game(peer=peer)
    daemon.answers[methods.DrawBoard] = Diagram("")
    save(daemon, [daemon.game])
    printed = teled(*args.split()).stdout
    assert "2J" in printed
    assert all(line.isprintable() and line != "connected" for line in printed.split("\n"))
    if "--json" in args:
        assert json.loads(printed)["peer"]["name"] == HOSTILE


@pytest.mark.parametrize("args", ["status", "status --json", "games", "export"])
def test_joiners_wide_spaces_and_new_emoji_are_printed_as_they_are(daemon, args):
    peer = Peer("00", "a\u00a0b\u3000c\u200cd👩\u200d💻\U0001fae9")
    daemon.status, daemon.game = replace(daemon.status, peer=peer), a_game(peer=peer)
    save(daemon, [daemon.game])
    assert peer.name in teled(*args.split()).stdout


def test_games_names_a_variant(daemon):
    save(daemon, [a_game(options={"variant": "keryo"}), a_game()])
    _, keryo, plain = teled("games").stdout.splitlines()
    assert " pente/keryo " in keryo
    assert " pente " in plain


def test_games_says_where_it_is_your_move(daemon):
    save(daemon, [a_game(), a_game(id="b", turn="away"), a_game(id="c", seated=False)])
    assert ["your move" in row for row in teled("games").stdout.splitlines()[1:]] == [1, 0, 0]


def test_games_lists_every_page(daemon):
    save(daemon, [a_game(id=f"{n:04x}") for n in range(250)])
    assert len(teled("games").stdout.splitlines()) == 251
    listed = json.loads(teled("games", "--json", "--limit", "2").stdout)
    assert [game["id"] for game in listed] == ["0000", "0001"]


@pytest.mark.parametrize(
    ("first", "winner", "score"),
    [("home", "home", "1-0"), ("away", "home", "0-1"), ("away", "away", "1-0")],
)
def test_export_writes_what_the_referee_reads(daemon, first, winner, score):
    game = a_game(
        moves=("K10", "L11"),
        first=first,
        name="Mé",
        result=Result(winner, "resignation"),
        started="2026-01-02T03:04:05Z",
    )
    save(daemon, [game])
    (record,) = pgn.referee(teled("export").stdout)
    assert (record.fault, record.moves, record.result) == (None, ["K10", "L11"], score)
    assert record.tags["player 1 name"] == {"home": "Mé", "away": "Away"}[first]
    assert record.tags["date"] == "01/02/2026"


@pytest.mark.parametrize(
    ("result", "score", "abandoner"),
    [
        (Result("away", "absence"), "0-1", None),
        (Result("home", "abandoned", by="away"), "1-0", "Away"),
        (Result(None, "abandoned", by="home"), "*", "Me"),
    ],
)
def test_export_gives_the_rating_the_level_and_who_left(daemon, result, score, abandoner):
    save(daemon, [a_game(moves=("K10", "L11"), name="Me", result=result, rated=True, level=1.5)])
    (record,) = pgn.referee(teled("export").stdout)
    assert (record.fault, record.result, record.reason) == (None, score, result.reason)
    assert (record.tags["rated"], record.tags["computerlevel"]) == ("Y", "1.5")
    assert record.tags.get("abandonedby") == abandoner


def test_the_daemon_is_asked_which_game_a_prefix_names(daemon):
    daemon.answers[methods.GetSavedGame] = a_game(id="ab12", game="gone")
    daemon.answers[methods.Abandon] = a_game()
    assert teled("abandon", "AB").exit_code == 0
    assert daemon.calls == [methods.GetSavedGame("ab"), methods.Abandon("ab12")]
    assert "cannot export game ab12" in teled("export", "ab").stderr


@pytest.mark.parametrize(
    "data",
    ["one\ntwø\n".encode(), "one\r\ntwø".encode("utf-8-sig"), "one\r\ntwø\r\n".encode("utf-16")],
    ids=["clean", "BOM and CRLF", "UTF-16"],
)
def test_say_reads_standard_input_and_waits_for_room(daemon, data):
    taken = []

    async def full_at_first(method):
        if len(daemon.calls) == 1:
            raise ApiError("too_large", "the queue is full")
        taken.append(method.text)
        return Empty()

    daemon.answers[methods.SendChat] = full_at_first
    assert spawn("say").communicate(data) == (b"", b"")
    assert "".join(taken) == "one\ntwø\n"


def test_say_names_input_that_is_not_text(daemon):
    process = spawn("say", "-")
    assert b"not UTF-8" in process.communicate(b"caf\xe9\n")[1]
    assert (process.returncode, daemon.calls) == (2, [])


def test_one_shot_commands_load_neither_trio_nor_construct(daemon):
    code = """if True:
        import sys
        from teled.daemon.cli.main import main
        for command in sys.argv[1:]:
            try:
                main(command.split())
            except SystemExit as exit:
                assert exit.code in (0, 1) or "import" in command, command
        print(sorted({"trio", "construct", "urwid"} & set(sys.modules)))
    """
    del daemon.answers[methods.WaitForTurn]
    needed = dict.fromkeys(["dial", "say", "rpc", "move"], "status") | {"offer": "draw"}
    needed |= dict.fromkeys(["open", "challenge", "shout", "ignore", "kick", "passwd"], "a")
    needed |= dict.fromkeys(["unblock", "forget", "backup", "restore", "import"], "a")
    needed["tell"] = "a b"
    commands = [f"{name} {needed.get(name, '')}" for name in MINE if name not in ("watch", "bot")]
    printed, _ = spawn(*commands, code=code).communicate()
    assert printed.endswith(b"\n[]\n")


def test_watch_joins_keys_into_lines_and_ends_quietly_on_ctrl_c(daemon):
    with spawn("watch", PYTHONIOENCODING="latin-1") as watch:
        assert watch.stdout.readline() == b"idle\n"
        daemon.publish(ChatText("away", "hx"), ChatText("away", "\bi 世\nso"))
        daemon.publish(schema.Ring(2, "5550001", "\x1b"))
        lines = [watch.stdout.readline() for _ in range(3)]
        watch.send_signal(signal.SIGINT)
        assert watch.communicate() == (b"", b"")
    assert lines == [b"away: hi ?\n", b"away: so\n", b"ring 2 from 5550001 ?\n"]
    assert watch.returncode == 0


def test_watch_ends_quietly_when_its_pipe_closes(daemon):
    with spawn("watch", "--json") as watch:
        assert json.loads(watch.stdout.readline())["type"] == "snapshot"
        daemon.publish(schema.Ring(1))
        assert json.loads(watch.stdout.readline()) == {"type": "ring", "seq": 1, "count": 1}
        watch.stdout.close()
        daemon.publish(schema.Ring(2))
        assert watch.stderr.read() == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_line(daemon):
    daemon.game = a_game()
    with Path("/dev/full").open("wb") as full:
        export = spawn("export", stdout=full, PYTHONUNBUFFERED="")
    complaint = export.communicate()[1]
    assert complaint == b"Error: cannot write the output: No space left on device\n"
    assert export.returncode == 1


def test_the_bot_ends_quietly_on_ctrl_c(daemon):
    with spawn("bot") as bot:
        assert b"level 2" in bot.stdout.readline()
        bot.send_signal(signal.SIGINT)
        assert bot.communicate() == (b"", b"")
    assert bot.returncode == 0


def test_a_preview_does_not_read_as_a_move(daemon):
    async def answer(_):
        return a_game()

    daemon.answers[methods.PreviewMove] = daemon.answers[methods.MakeMove] = answer
    assert (
        teled("move", "--preview", "K10").stdout == f"preview only: {teled('move', 'K10').stdout}"
    )


def test_the_board_of_a_saved_game_at_any_ply(daemon):
    moves = ("K10", "L10", "A1", "M10", "N10", "T1")
    over = Result("home", "resignation")
    saved = a_game(moves=moves, ply=6, first="away", result=over, options={"variant": "keryo"})
    daemon.answers[methods.GetSavedGame] = saved
    printed = teled("board", "a1", "--ply", "5").stdout
    assert "X . .(X)" in printed
    assert printed.splitlines()[-4:] == [
        "variant keryo",
        "first: away (Away); second: home",
        "captures: home 0, away 2",
        "away played N10, removing O on L10, O on M10; home to move",
    ]
    assert teled("board", "a1").stdout.endswith("home won by resignation\n")
    assert json.loads(teled("board", "a1", "--ply", "0", "--json").stdout)["turn"] == "away"
    assert "give 0 to 6" in teled("board", "a1", "--ply", "7").stderr


def test_a_hint_is_a_move_and_plays_nothing(daemon):
    assert "[no_game]" in teled("hint").stderr
    daemon.game = a_game(moves=("K10", "A1", "L10", "A3", "M10", "J10", "N10", "A5"), ply=8)
    assert teled("hint").stdout == "O10\n"
    daemon.game = a_game(turn="away")
    assert "[not_your_turn]" in teled("hint").stderr
    daemon.game = a_game(rated=True)
    assert "a rated game allows no hint" in teled("hint").stderr
    assert set(daemon.calls) == {methods.GetGame()}


def test_status_shows_each_line_and_whether_its_call_is_sealed(daemon):
    async def status(method):
        if method.line == 3:
            raise ApiError("invalid_params", "no such line")
        peer = Peer("00", "Ann", sealed=True) if method.line else None
        return replace(daemon.status, line=method.line or 1, peer=peer, name="Attic")

    daemon.answers[methods.GetStatus] = status
    assert teled("status").stdout.splitlines() == [
        "line 1: idle",
        "line 2: idle with Ann at 2400 baud",
        "  call    sealed, not verified",
        "all lines",
        "  name    Attic",
    ]


A_SEEK = schema.Challenge("Ann", None, "pente", {}, "3d", rated=True, first="Ann")


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (schema.Told("tell", "Ann", "hello"), "* Ann tells you: hello"),
        (schema.Challenged(A_SEEK), "challenge: Ann seeks Pente, rated, 3d, moving first"),
        (schema.ChallengeEnded(A_SEEK, "withdrawn"), "challenge withdrawn: Ann seeks Pente"),
        (schema.TurnCame(a_game()), "your move in pente a1b2c3d4, against Away"),
        (schema.Hinted("a1", 0, "K10"), "hint: K10"),
    ],
)
def test_the_words_for_the_clubs_events(event, words):
    assert describe_event(event).startswith(words)


def test_status_gives_the_callers_origin(daemon):
    daemon.status = replace(daemon.status, origin="5550001")
    assert "  origin  5550001\n" in teled("status").stdout


@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.parametrize("left", [0, 6000])
def test_hangup_fails_if_chat_was_not_delivered(daemon, flags, left):
    daemon.answers[methods.HangUp] = replace(daemon.status, link=schema.LinkStats(queued=left))
    result = teled("hangup", *flags)
    assert "idle" in result.stdout
    complaint = "Error: 6000 bytes of chat were not delivered\n"
    assert (result.exit_code, result.stderr) == ((1, complaint) if left else (0, ""))


def test_hangup_shows_a_terminal_how_much_is_delivered(daemon):
    queue, drained = [400, 200, 0], trio.Event()

    async def status(_):
        if len(queue) == 1:
            drained.set()
        return replace(daemon.status, link=schema.LinkStats(queued=queue.pop(0) if queue else 0))

    async def hang_up(_):
        await drained.wait()
        return daemon.status

    daemon.answers |= {methods.GetStatus: status, methods.HangUp: hang_up}
    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "wb") as stderr:
        assert subprocess.run([sys.executable, "-c", MAIN, "hangup"], stderr=stderr).returncode == 0
        text = b""
        while b"50%" not in text and select.select([shown], [], [], 0)[0]:
            text += shown.read(4096)
    assert b"delivering chat" in text
    assert b"50%" in text


def test_the_board_needs_no_daemon(lab):
    released = Path(__file__).parents[1] / "service" / "released" / "0.1.0"
    shutil.copytree(released, lab.folder / "teled" / "old")
    newest = json.loads(lab.run("games", "--json").stdout)[0]
    assert f"played {newest['moves'][-1]}" in lab.run("board").stdout
    assert "no moves yet" in lab.run("board", newest["id"][:4], "--ply", 0).stdout
    assert "no daemon is running" in lab.run("board", "--json").stderr
