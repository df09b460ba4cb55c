"""D-Pente and Swap2: their rules, the computer's play and their PGN."""

from random import Random
from types import SimpleNamespace

import pytest

from teled.games import analysis, catalog, pgn
from teled.games.pente import GAME
from teled.games.pente.players import opening
from teled.games.players import LEVELS
from teled.games.protocol import BadNotation, IllegalMove, Seat
from tests.games.boards import everything, played
from tests.games.pente_org import read_as_pente_org

VARIANTS = ["d", "dk", "swap2", "swap2-keryo"]
# The same stones by each route. X wins with K10 to O10, and takes the pair at A2 and A3.
STONES = ["A1", "A2", "K10", "A3", "A4", "T1", "L10", "T3", "M10", "T5", "N10", "T7", "O10"]
ROUTES = [  # the variant, the moves that settle the colours, and the seat that then has X
    ("d", ["A1 A2 K10 A3", "keep"], Seat.FIRST),
    ("d", ["A1 A2 K10 A3", "swap A4"], Seat.SECOND),
    ("swap2", ["A1 A2 K10", "keep A3"], Seat.FIRST),
    ("swap2", ["A1 A2 K10", "swap"], Seat.SECOND),
    ("swap2", ["A1 A2 K10", "A3 A4", "keep"], Seat.FIRST),
    ("swap2", ["A1 A2 K10", "A3 A4", "swap T1"], Seat.SECOND),
]
each_route = pytest.mark.parametrize(("variant", "first_moves", "x"), ROUTES)


def whole_game(first_moves):
    return [
        *first_moves,
        *(stone for stone in STONES if stone not in " ".join(first_moves).split()),
    ]


@each_route
def test_the_win_and_the_captures_go_to_whoever_has_the_colour(variant, first_moves, x):
    board = played(GAME, whole_game(first_moves), variant=variant)
    assert (board.outcome.winner, board.outcome.reason) == (x, "five_in_a_row")
    assert (board.ply - 1) % 2 == x
    assert (board.captures[x], board.captures[1 - x]) == (1, 0)
    assert board.diagram().endswith(f"First player: {'XO'[x]}. Second player: {'OX'[x]}.")
    assert catalog.fixed_plies(board) == len(first_moves)


def test_the_first_stones_can_be_taken_back_until_they_are_answered():
    assert catalog.fixed_plies(played(GAME, ["K10 L10 K11"], variant="swap2")) == 0
    assert catalog.fixed_plies(played(GAME, ["K10 L10 K11", "A1 A2"], variant="swap2")) == 2


def test_a_capture_inside_a_move_counts_and_is_reported():
    board = played(GAME, ["K10 J10 L10 M10"], variant="dk")
    assert (board.captures, board.report().removed) == ((0, 2), (("K10", "X"), ("L10", "X")))
    board.push(GAME.parse("swap K10"))
    assert (board.captures, board.report().removed) == ((2, 0), ())


def test_there_is_no_tournament_rule_even_when_rated():
    board = played(GAME, ["K10 L10 K11"], variant="swap2", tournament=True)
    assert board.options == {"tournament": False, "variant": "swap2"}
    assert catalog.rated_options(GAME, board.options) == board.options


@pytest.mark.parametrize(
    ("variant", "moves", "why"),
    [
        ("d", ["K10"], "place 4 stones, as in"),
        ("swap2", ["K10 L10 K11 M12"], "place 3 stones"),
        ("d", ["K10 L10 K11 K10"], "K10 already holds a stone"),
        ("d", ["K10 L10 K11 M12", "N9"], "to play O: keep; to play X and move: swap J9"),
        ("d", ["K10 L10 K11 M12", "keep N9"], "to play O: keep"),
        ("d", ["K10 L10 K11 M12", "N9 N8"], "to play O: keep"),
        ("swap2", ["K10 L10 K11", "A1 A2", "B1 B2"], "to play X: keep; to play O and move"),
        ("d", ["K10 L10 K11 M12", "keep", "swap"], "the colours are chosen"),
    ],
)
def test_a_move_of_the_wrong_form_is_refused_and_changes_nothing(variant, moves, why):
    board = played(GAME, moves[:-1], variant=variant)
    before = everything(board)
    with pytest.raises(IllegalMove, match=why):
        board.push(GAME.parse(moves[-1]))
    assert everything(board) == before


def test_the_other_variants_have_no_such_moves():
    with pytest.raises(BadNotation, match="a move in Pente is one point"):
        played(GAME, ["K10 L10"])


@pytest.mark.parametrize(
    ("typed", "written", "data"),
    [(" KEEP", "keep", b"K"), ("Swap  n 9", "swap N9", b"Smi"), ("k10 a1", "K10 A1", b"jjaa")],
)
def test_notation_and_bytes(typed, written, data):
    assert (GAME.format(GAME.parse(typed)), GAME.encode(GAME.parse(typed))) == (written, data)


@pytest.mark.parametrize("data", [b"", b"Kjjaa", b"KS", b"jjK", b"jja", b"aabbccddee"])
def test_other_bytes_are_no_move(data):
    with pytest.raises(BadNotation):
        GAME.decode(data)


@pytest.mark.parametrize("variant", VARIANTS)
def test_random_openings_survive_every_form_and_can_be_retraced(variant):
    for seed in range(20):
        chance, board, history = Random(seed), played(GAME, [], variant=variant), []
        for _ in range(chance.randrange(1, 7)):
            moves = board.legal_moves()
            assert len(set(moves)) == len(moves) < 400
            form = chance.choice(sorted({len(GAME.encode(move)) for move in moves}))
            move = chance.choice([move for move in moves if len(GAME.encode(move)) == form])
            assert GAME.parse(GAME.format(move)) == GAME.decode(GAME.encode(move)) == move
            assert max(map(len, board.small_diagram().splitlines())) <= 39
            history.append((everything(board), move))
            board.push(move)
        written = [GAME.format(move) for _, move in history]
        (record,) = pgn.referee(pgn.write(GAME, written, options=board.options))
        assert (record.fault, record.moves) == (None, written)
        assert len({seen[4] for seen, _ in history}) == len(history)
        for seen, move in reversed(history):
            assert (board.pop(), everything(board)) == (move, seen)


@pytest.mark.parametrize("level", [LEVELS[0], 2])
@pytest.mark.parametrize(
    ("variant", "moves", "choice"),
    [
        ("d", ["K10 A1 L10 T19"], "swap"),
        ("dk", ["A1 K10 T19 L11"], "keep"),
        ("swap2", ["K10 A1 M10"], "swap"),
        ("swap2-keryo", ["A1 K10 T19"], "keep"),
        ("swap2", ["A1 K10 T19", "M10 A19"], "swap"),
        ("swap2", ["K10 A1 M10", "T19 K12"], "keep"),
    ],
)
def test_the_computer_takes_the_side_whose_opponent_is_in_the_corners(
    level, variant, moves, choice
):
    board = played(GAME, moves, variant=variant)
    board.push(GAME.player(level, 0).choose(board))
    assert board.choice == choice


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_computer_varies_its_opening_and_plays_to_the_end(variant):
    board = played(GAME, [], variant=variant)
    assert len({GAME.player(3, seed).choose(board) for seed in range(20)}) > 10
    while not board.outcome:
        board.push(GAME.player(1 + board.turn, 0).choose(board))
    assert board.outcome.winner == Seat.SECOND


def test_every_even_opening_is_legal():
    for variant, stones in (("swap2", 3), ("d", 4)):
        for move in opening.EVEN_OPENINGS[stones]:
            assert played(GAME, [move], variant=variant).stones.ply == stones


def test_analysis_goes_by_seat_and_marks_a_bad_choice():
    moves = ["K10 A1 L10 T19", "keep", "M10", "A3", "N10", "A5", "O10"]
    game = SimpleNamespace(game="pente", start="", options={"variant": "d"}, moves=moves)
    start, choice, *_, end = reversed(list(analysis.assessments(game)))
    assert (start.mark, choice.best[:4], end.score) == (None, "swap", 1)
    assert choice.mark
    assert choice.score < 0


@each_route
def test_pgn_lists_the_stones_and_goes_by_colour_and_reads_back_by_seat(variant, first_moves, x):
    moves, players = whole_game(first_moves), ("Ann", "Bob")
    times = [300.0 - ply for ply in range(len(moves))]
    offers = [pgn.OfferNote(ply, Seat.FIRST, "draw", "declined") for ply in range(1, 5)]
    text = pgn.write(
        GAME,
        moves,
        players=players,
        options={"variant": variant},
        winner=x,
        reason="five_in_a_row",
        times=times,
        offers=offers,
    )
    tags, stones = read_as_pente_org(text)
    assert (stones, tags["Player 1 Name"], tags["Result"]) == (STONES, players[x], "1-0")
    assert tags["Player's Swapped?"] == ("No", "Yes")[x]
    (record,) = pgn.referee(text)
    assert (record.fault, record.moves, record.players) == (None, moves, players)
    assert (record.result, record.times, record.offers) == (("1-0", "0-1")[x], times, offers)


@pytest.mark.parametrize(
    ("tags", "moves", "players", "result"),
    [
        ('[Game "D-Pente"] [Player\'s Swapped? "Yes"]', ["A1 A2 K10 A3", "swap A4"], "ba", "0-1"),
        ('[Game "Speed DK-Pente"]', ["A1 A2 K10 A3", "keep", "A4"], "ab", "1-0"),
        ('[Game "Swap2-Keryo"]', ["A1 A2 K10", "keep A3", "A4"], "ab", "1-0"),
    ],
)
def test_pente_orgs_own_files(tags, moves, players, result):
    names = '[Player 1 Name "a"] [Player 2 Name "b"] [Result "1-0"]'
    (record,) = pgn.referee(f"{tags} {names} 1. A1 A2 2. K10 A3 3. A4 1-0")
    assert (record.fault, record.moves, record.result) == (None, moves, result)
    assert record.players == tuple(players)


def test_pgn_may_also_spell_the_moves_as_they_are_typed():
    (record,) = pgn.referee('[Game "D-Pente"] 1. "A1 A2 K10 A3" "swap A4" 2. T1 0-1')
    assert (record.fault, record.result) == (None, "0-1")
    assert record.moves == ["A1 A2 K10 A3", "swap A4", "T1"]
