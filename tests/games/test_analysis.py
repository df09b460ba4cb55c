"""The analysis, and its proofs checked by trying every defence on the real board."""

from types import SimpleNamespace

import pytest

from teled.games import analysis
from teled.games.laser_chess import GAME as LASER_CHESS
from teled.games.laser_chess.players import search as laser_search
from teled.games.pente import GAME as PENTE
from teled.games.pente.players import proof, search, tactics
from teled.games.players import Effort
from teled.games.protocol import IllegalMove
from tests.games.boards import everything, played


@pytest.fixture(autouse=True)
def _short_searches(monkeypatch):
    monkeypatch.setattr(search, "ANALYSIS", Effort(nodes=600, noise=0))
    monkeypatch.setattr(laser_search, "ANALYSIS_NODES", 2000)


def analysed(game, moves, start=None, **options):
    reported = SimpleNamespace(game=game, start=start, options=options, moves=moves)
    return list(analysis.assessments(reported))[::-1]


def wins_at_once(board, winner, likely):
    """By the rules alone. `likely` keeps the last winning point, which is tried first."""
    if board.outcome:
        return board.outcome.winner == winner
    likely[:] = [point for point in [tactics.winning_point(board, likely)] if point is not None]
    return bool(likely)


def check_win(board, line):
    """Play the line's first move, and then every legal defence.

    The prover only suggests the winner's moves: each branch is played out to a win by the rules.
    """
    winner, likely = board.turn, []
    board.push(line[0])
    assert not board.outcome or board.outcome.winner == winner
    for defence in board.legal_moves():
        board.push(defence)
        if not wins_at_once(board, winner, likely):
            assert not board.outcome
            shorter = proof.win(board)
            assert shorter
            assert len(shorter) < len(line)
            check_win(board, shorter)
        board.pop()
    board.pop()


def has_win_in_three_plies(board):
    winner, likely = board.turn, []

    def wins_after(move, test):
        board.push(move)
        wins = test()
        board.pop()
        return wins

    def every_defence_loses():
        loses = lambda: wins_at_once(board, winner, likely)  # noqa: E731
        return all(wins_after(defence, loses) for defence in board.legal_moves())

    return any(wins_after(move, every_defence_loses) for move in board.legal_moves())


def test_wins_in_three_plies_are_those_that_brute_force_finds(real_games):
    by_captures = [game for game in real_games if game["ending"] == "captures"]
    found = []
    for game in real_games[2:5] + by_captures[:3]:
        for left in (3, 4, 5):
            board = played(PENTE, " ".join(game["moves"].split()[:-left]))
            line = proof.win(board, nodes=3000)
            found.append(bool(line) and len(line) <= 3)
            assert found[-1] == has_win_in_three_plies(board), (game["id"], left)
    assert 3 <= sum(found) <= len(found) - 3


def test_longer_wins_in_real_games_beat_every_defence(real_games):
    lengths = []
    for game in real_games[:24]:
        board = played(PENTE, " ".join(game["moves"].split()[:-7]))
        before = everything(board)
        line = proof.win(board, nodes=300)
        assert everything(board) == before
        if line:
            check_win(board, line)
            lengths.append(len(line))
    assert max(lengths) >= 7


def test_a_win_that_begins_with_two_threes_beats_every_defence():
    board = played(PENTE, "K10 A1 L10 A19 M11 T19 M12 T1")
    line = proof.win(board)
    assert (PENTE.format(line[0]), len(line)) == ("M10", 7)
    check_win(board, line)


@pytest.mark.parametrize("variant", ["keryo", "poof", "boat", "o"])
def test_wins_in_the_variants_beat_every_defence(real_games, variant):
    """The real games are plain Pente, so some of their moves are illegal in a variant."""
    lengths = []
    for game in real_games[:8]:
        try:
            board = played(PENTE, " ".join(game["moves"].split()[:-3]), variant=variant)
        except IllegalMove:
            continue
        if not board.outcome and (line := proof.win(board, nodes=20_000)):
            check_win(board, line)
            lengths.append(len(line))
    assert max(lengths) >= 3


@pytest.mark.parametrize(
    ("moves", "variant", "is_lost"),
    [
        ("K10 A1 K11 A3 L10 A5 M10 T1 N10", "pente", True),
        ("K10 K12 K11 A1 L10 A3 M10 A5 N10", "pente", False),  # K9 captures out of the four
        ("K10 K13 K11 A1 K12 A3 L10 A5 M10 T1 N10", "keryo", False),  # K9 captures three
    ],
)
def test_an_open_four_is_no_forced_win_if_a_capture_breaks_it(moves, variant, is_lost):
    line = proof.loss(played(PENTE, moves, variant=variant), nodes=2000)
    assert (line is not None and len(line) == 2) == is_lost


def test_the_move_that_lost_and_the_missed_win_are_marked():
    moves = "K10 K12 L10 M13 M10 A1 T19 N10"
    plies = analysed("pente", moves.split())
    assert plies[5].mark == "loses"
    assert plies[5].best in ("J10", "N10")
    assert -1 < plies[5].score < 1
    assert (plies[6].mark, plies[6].score, plies[6].forced.winner) == ("misses_win", 1, 0)
    assert [ply.move for ply in plies] == [*moves.split(), None]


def test_a_lost_position_has_no_better_move_if_none_holds_out_longer():
    moves = "K10 A1 L10 A19 M10 T1 N10 T19 O10"
    lost = analysed("pente", moves.split())[7]
    assert (lost.best, lost.mark, lost.forced.line) == ("T19", None, ("T19", "O10"))


def test_every_line_ends_in_its_win_and_an_analysis_can_be_resumed(real_games):
    moves = real_games[2]["moves"].split()
    plies = analysed("pente", moves)
    forced = {ply: assessment.forced for ply, assessment in enumerate(plies) if assessment.forced}
    assert len(forced) > 3
    for ply, win in forced.items():
        assert played(PENTE, " ".join([*moves[:ply], *win.line])).outcome.winner == win.winner
    game = SimpleNamespace(game="pente", start=None, options={}, moves=moves)
    assert next(analysis.assessments(game, plies[5:])) == plies[4]


def test_laser_chess_is_scored_and_marked():
    start = "Ka1 Rb2 ki9 rh8"
    first, second, third, last = analysed("laser-chess", ["b2b8", "h8h7", "b8b9"], start)
    assert (first.mark, second.mark, second.best) == ("mistake", "mistake", "h8b8")
    assert second.score < -0.4 < first.score
    assert (third.forced, last.move) == (None, None)
    plies = analysed("laser-chess", ["b2b9", "h8h7", "a1a2"], start)
    assert [ply.mark for ply in plies[1:3]] == ["loses", "misses_win"]
    board = played(LASER_CHESS, "", start)
    for turn in ("b2b9", "h8h7", *plies[2].forced.line):
        board.push(LASER_CHESS.parse(turn))
    assert board.outcome.winner == 0
