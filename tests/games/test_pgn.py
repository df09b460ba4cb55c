"""Writing and refereeing PGN."""

from datetime import datetime
from io import BufferedReader, BytesIO
from itertools import cycle, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.games import pgn
from teled.games.laser_chess import GAME as LASER_CHESS
from teled.games.pente import GAME as PENTE
from teled.games.pgn_syntax import LINE_CHARACTERS
from teled.games.protocol import Seat
from teled.games.text import is_printable
from tests.games.pente_org import read_as_pente_org

MOVES = ["K10", "A1", "L10", "A3", "M10", "A5", "N10", "A7", "O10"]
WON = """\
[Game "Pente"]
[Player 1 Name "Zoë"]
[Result "1-0"]

1. K10 A1 2. L10 A3 3. M10 A5
4. N10 A7 5. O10 1-0

"""


def read(data):
    return list(pgn.referee(pgn.read_lines(BufferedReader(BytesIO(data)))))


def test_real_exports_pass_and_are_written_back_the_same(test_data):
    path = test_data / "pente-sample.pgn"
    records = read(path.read_bytes())
    assert [record.fault for record in records] == [None] * 40
    written = [pgn.write(PENTE, r.moves, winner=Seat(r.result == "0-1")) for r in records]
    text = "".join(written).replace("\r\n", "\n")
    assert text.split("\n\n")[1::2] == path.read_text().strip().split("\n\n")[1::2]


def test_a_written_game():
    text = pgn.write(
        LASER_CHESS,
        ["e1@E e1*", "pass", "e1@N e1*"],
        players=("home", "away"),
        started=datetime(2001, 2, 3, 4, 5, 6),
        position="Ka1 Le1@N ke9",
        winner=Seat.FIRST,
        reason="king_shot",
    )
    assert '[Date "02/03/2001"]\r\n[Time "04:05:06"]\r\n' in text
    assert text.endswith('[Result "1-0"]\r\n\r\n1. "e1@E e1*" pass 2. "e1@N e1*" 1-0\r\n\r\n')
    (record,) = pgn.referee(text)
    assert (record.fault, record.game, record.board.outcome.reason) == (
        None,
        LASER_CHESS,
        "king_shot",
    )


def test_options_round_trip():
    (record,) = pgn.referee(pgn.write(PENTE, ["K10", "L10", "K11"], options={"tournament": True}))
    assert "tournament rule" in record.fault.message
    assert "Options" not in pgn.write(PENTE, [], options={"tournament": False}, position="")


@pytest.mark.parametrize(
    ("winner", "reason", "result"),
    [
        (None, None, "*"),
        (None, "abandoned", "*"),
        (None, "resignation", "1/2-1/2"),
        (None, "agreement", "1/2-1/2"),
        (Seat.SECOND, "resignation", "0-1"),
        (Seat.FIRST, "time", "1-0"),
    ],
)
@pytest.mark.parametrize("moves", [[], ["K10"]])
def test_results_off_the_board(moves, winner, reason, result):
    (record,) = pgn.referee(pgn.write(PENTE, moves, winner=winner, reason=reason))
    assert (record.fault, record.moves, record.result) == (None, moves, result)
    assert record.reason == reason


@given(st.text() | st.text('"\\[]{}; \nx', max_size=12))
def test_a_name_stays_a_name(name):
    text = pgn.write(PENTE, MOVES, players=(name, name), winner=Seat.FIRST)
    (record,) = pgn.referee(text)
    assert (record.fault, record.moves) == (None, MOVES)
    assert is_printable(text.replace("\r\n", ""))
    assert record.tags["player 2 name"] == "".join(c if is_printable(c) else "?" for c in name)


@pytest.mark.parametrize(
    "name", ["a\u00a0b", "山\u3000田", "می\u200cرود", "👩\u200d💻", "\U0001fae9"]
)
def test_joiners_wide_spaces_and_new_emoji_survive(name):
    (record,) = pgn.referee(pgn.write(PENTE, MOVES, players=(name, "b"), winner=Seat.FIRST))
    assert record.players == (name, "b")


@pytest.mark.parametrize(
    "data",
    [
        WON.encode("utf-8-sig"),
        WON.encode("utf-16"),
        WON.encode("cp1252") + b"\x1a",
        WON.replace("\n", "\r\n").encode(),
        WON.replace("\n", "\r").encode(),
        WON.replace("\n", " \n\n\t").encode(),
        WON.replace("\n", " ").encode(),
        WON.lower().encode(),
        WON.replace(". ", ".").encode(),
        WON.replace("1-0", "1–0").encode(),
        WON.replace("Game", "GameType").replace("Pente", " Speed  Pente").encode(),
        WON.replace("1-0", "?").encode() + b"The end",
        WON.replace("A5", "A5 ?").encode(),
        f"1. Read this\n2. Then this\n{WON}".encode(),
        WON.replace("Zoë", 'a "b" c').encode(),
        WON.replace("A1", "{a\n[long] note} 1... A1?! $2 (1... B2 (1... C3)) ; more\n").encode(),
        WON.replace("O10 1-0", "O10").encode(),
        WON[WON.index("1. K10") :].encode(),
        f"My games\n% 1. A1\n{WON}The end".encode(),
    ],
)
def test_files_as_people_save_them(data):
    (record,) = read(data)
    assert (record.fault, record.moves, record.result) == (None, MOVES, "1-0")


@pytest.mark.parametrize(
    ("old", "new", "line", "why"),
    [
        ("A7", "A5", 6, "move 4... 'A5': A5 already holds a stone"),
        ("L10", "I10", 5, "move 2. 'I10': 'I10' is not a point"),
        ("O10", "O10 B2", 6, "move 5... 'B2': the game is over"),
        ("A3 ", "", 5, "found move number 3. where 2... is due"),
        ('"1-0"', '"0-1"', 3, "the result is given as 0-1, but move 5. makes it 1-0"),
        ("O10 1-0", "O10 *", 6, "the result is given as *, but move 5. makes it 1-0"),
        ("O10 1-0", "0-1", 6, "the result is given as 0-1, but the Result tag says 1-0"),
        ('"1-0"', '"won"', 3, "the Result 'won' is not"),
        ('"Pente"', '"Gomoku"', 1, "no game is called 'gomoku'"),
        ("A3", '"A3', 5, "move 2... '\"A3 3. M10 A5'"),
        ('"Zoë"]', '"Zoë"', 2, "'[Player 1 Name \"Zoë\"' is not a tag"),
        ('"Zoë"', f'"{"x" * 9000}"', 2, "a game has at most"),
        ("Player 1 Name", "Options", 2, "the Options 'Zoë' are not a JSON object"),
        ("Player 1 Name", "Position", 2, "Pente always starts from the empty board"),
        ("Player 1 Name", "RulesVersion", 2, "it was played by version 'Zoë' of the rules"),
        ("A3", "A3 (", 5, "the '(' on this line is never closed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_placed_and_spares_the_other_games(old, new, line, why):
    before, faulty, after = pgn.referee(WON + WON.replace(old, new) + WON)
    assert (before.fault, after.fault, after.moves) == (None, None, MOVES)
    assert (faulty.number, faulty.line, faulty.fault.line) == (2, 8, 7 + line)
    assert faulty.fault.message.startswith(why)


def test_an_unclosed_comment_cannot_hide_the_rest():
    _, rest = pgn.referee(WON + "{" + WON)
    assert rest.fault == pgn.Fault(8, "the '{' on this line is never closed")


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"Dear Sir,\n",
        b'{"version": 1}\n',
        b"[" * (2 << 20),
        b"# Shopping\n1. Milk\n2. Bread\n",
        b'[remote "origin"]\n\turl = there\n',
        b"version 1.0 of this\n",
        bytes(range(256)) * 4,
    ],
    ids=len,
)
def test_what_is_not_pgn(data):
    with pytest.raises(pgn.NotPgn):
        read(data)


def test_games_are_read_as_they_come():
    endless = cycle(WON.splitlines())
    assert [record.number for record in islice(pgn.referee(endless), 3)] == [1, 2, 3]


@given(st.integers(0, len(WON)), st.integers(0, 9), st.text('[]{}()";\\.$%*1 \n\x1b', max_size=4))
def test_any_damage_gives_a_printable_verdict(at, cut, junk):
    records = list(pgn.referee(WON + WON[:at] + junk + WON[at + cut :]))
    assert records[0].fault is None
    assert all(record.fault.message.isprintable() for record in records if record.fault)


@pytest.mark.parametrize(
    ("moves", "reason", "shown"),
    [(["K10"], "five_in_a_row", "is not over"), (MOVES, "resignation", "ends by ")],
)
def test_a_termination_that_the_board_contradicts(moves, reason, shown):
    text = pgn.write(PENTE, moves, winner=Seat.FIRST, reason=reason)
    (record,) = pgn.referee(text)
    assert f"is '{reason}', but on the board the game {shown}" in record.fault.message
    (foreign,) = pgn.referee(text.replace('[RulesVersion "1"]', ""))
    assert foreign.fault is None


@pytest.mark.parametrize(
    ("name", "title", "result"),
    [
        ("speed", "Pente", "1-0"),
        ("unfinished", "Pente", "*"),
        ("gametype-keryo", "Keryo-Pente", "1-0"),
    ],
)
def test_the_forms_that_pente_org_uses(test_data, name, title, result):
    (record,) = read((test_data / "pgn" / f"{name}.pgn").read_bytes())
    assert (record.fault, record.board.variant.title, record.result) == (None, title, result)


@pytest.mark.parametrize(
    ("ending", "result", "reason"),
    [
        ("2. Resign 0-1", "0-1", "resignation"),
        ("2. Forfeit 0-1", "0-1", "forfeit"),
        ("0-0", "1/2-1/2", "agreement"),
    ],
)
def test_the_words_that_pente_org_reads(ending, result, reason):
    tags = '[White "a"]\n[Black "b"]\n[TimeControl "7 days"]\n[Date "2001.12.16"]\n'
    (record,) = pgn.referee(f"{tags}\n1. K10 L10 {ending}")
    assert (record.fault, record.result, record.reason) == (None, result, reason)
    assert (record.players, record.clock, record.moves) == (("a", "b"), "7d", ["K10", "L10"])


@pytest.mark.parametrize("piece", ['\\" ', '[a "', '[ a"" ', "{[%clk ", "1"])
def test_the_longest_line_of_a_repeated_piece_is_read_to_its_end(piece):
    """If each piece started a search to the end of the line, this would take hours."""
    line = piece * (LINE_CHARACTERS // len(piece) - 10)
    first, second, *_ = pgn.referee(f"{WON}1. K10 {line}\n")
    assert (first.fault, second.moves) == (None, ["K10"])


@pytest.mark.parametrize(("clock", "control"), [("5+3", "5+3"), ("0.5+0", "1+0"), ("3d", "3 days")])
def test_clocks_and_offers_are_read_back(clock, control):
    times = [303.0, 59.9, 3725.5, None, 0.0, 1, 2, 3, 4]
    offers = [
        pgn.OfferNote(0, Seat.SECOND, "draw", "declined"),
        pgn.OfferNote(3, Seat.FIRST, "takeback", "accepted"),
    ]
    text = pgn.write(PENTE, MOVES, winner=Seat.FIRST, clock=clock, times=times, offers=offers)
    assert f'[TimeControl "{control}"]' in text
    assert "K10 {[%clk 0:05:03] } A1 {[%clk 0:00:59.9] }" in " ".join(text.split())
    (record,) = pgn.referee(text)
    assert (record.fault, record.clock, record.times, record.offers) == (None, clock, times, offers)
    assert read_as_pente_org(text)[1] == MOVES


def test_a_clock_is_read_from_any_comment_but_not_from_a_variation():
    text = "1. K10 {fine\n[%clk 0:01:02] } L10 (1... M10 { [%clk 0:00:09] }) *"
    assert next(pgn.referee(text)).times == [62, None]


def test_a_result_tag_alone_is_a_resignation():
    (record,) = pgn.referee('[Result "1-0"]\n\n1. K10 L11 2. N10 J9')
    assert (record.fault, record.result, record.reason) == (None, "1-0", "resignation")


def test_a_game_of_teleds_that_was_cut_short_is_a_fault():
    text = pgn.write(PENTE, MOVES[:4], winner=Seat.FIRST, reason="resignation")
    (record,) = pgn.referee(text[: text.index(" A3")])
    assert record.fault.message == "the moves stop short of the result, 1-0"


@pytest.mark.parametrize(
    "text",
    [
        "K10,L9,N10",
        "k10, l9, n10,\r\n",
        "K10 L9 N10",
        "K10;L9;N10",
        "K10\tL9\tN10",
        "K10\nL9\nN10\n",
        "K10,L9,\nN10",
        "K10,\nL9,\nN10",
        "\ufeffAnn against Bob\n\nK10,L9,N10\n",
        '[Game "Pente"]\n\nK10,L9,N10',
    ],
)
def test_a_bare_list_of_moves_is_a_game(text):
    (record,) = pgn.referee(text)
    assert (record.fault, record.moves, record.result) == (None, ["K10", "L9", "N10"], "*")


def test_each_bare_list_is_refereed_as_a_game_of_its_own():
    won, faulty, replayed = pgn.referee(
        ",".join(MOVES) + "\nK10,I9\nK10 J10\nL10\nM10\nK10\n"  # M10 captures K10
    )
    assert (won.fault, won.result, won.reason) == (None, "1-0", "five_in_a_row")
    assert (faulty.fault.line, faulty.fault.message[:15]) == (2, "move 1... 'I9':")
    assert (replayed.fault, replayed.moves) == (None, ["K10", "J10", "L10", "M10", "K10"])


def test_a_line_of_a_pgn_game_is_not_taken_for_a_bare_list():
    (record,) = pgn.referee("1.\nK10 L9\n2. N10 *")
    assert (record.fault, record.moves) == (None, ["K10", "L9", "N10"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_accented_name_is_the_same_in_each_encoding(encoding):
    assert read(WON.encode(encoding))[0].players == ("Zoë", "?")


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("teled.games.pgn_syntax.FILE_BYTES", 1 << 20)
    with pytest.raises(pgn.NotPgn, match="larger than 1 MiB"):
        read(WON.encode() * 20_000)


@pytest.mark.parametrize(
    ("tags", "started"),
    [
        ('[Date "03/04/2021"] [Time "05:06:07"]', datetime(2021, 3, 4, 5, 6, 7)),
        ('[Date "2021.03.04"]', datetime(2021, 3, 4)),
        ('[Date "????.??.??"]', None),
    ],
)
def test_when_a_game_started(tags, started):
    assert next(pgn.referee(f"{tags} 1. K10 *")).started == started
