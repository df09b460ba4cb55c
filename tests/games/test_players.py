"""The computer players, checked against brute force."""

from functools import partial
from itertools import product
from random import Random

import pytest

from teled.games.laser_chess import GAME as LASER_CHESS
from teled.games.laser_chess import position as laser_position
from teled.games.laser_chess.players import search as laser_search
from teled.games.pente import GAME as PENTE
from teled.games.pente.players import position as pente_position
from teled.games.pente.players import search as pente_search
from teled.games.pente.players import weights
from teled.games.players import LEVELS, Effort, parse_level
from teled.games.protocol import GameError, IllegalMove
from tests.games.boards import everything, played, scattered

both_games = pytest.mark.parametrize("game", [PENTE, LASER_CHESS], ids=lambda game: game.name)


def wins(board, move):
    try:
        board.push(move)
    except IllegalMove:
        return False
    won = board.outcome is not None and board.outcome.winner == (board.ply - 1) % 2
    board.pop()
    return won


def loses_at_once(board, move, suspects=()):
    """Whether a move loses or allows a win in one. `suspects` are replies to try first."""
    board.push(move)
    if board.outcome:
        lost = board.outcome.winner == board.ply % 2
    else:
        refutes = partial(wins, board)
        lost = any(map(refutes, suspects)) or any(map(refutes, board.legal_moves()))
    board.pop()
    return lost


def check_tactics(game, search, board):
    """Hold level 2, and a search with no budget at all, to the promise. Say what was at stake."""
    starved = partial(search.choose, chance=Random(0), effort=Effort(nodes=0, noise=0))
    choices = {game.player(2, 0).choose(board), starved(board)}
    legal = board.legal_moves()
    if any(wins(board, move) for move in legal):
        assert all(wins(board, move) for move in choices), board.position()
        return "win"
    for choice in choices:
        if loses_at_once(board, choice):
            board.push(choice)
            suspects = [reply for reply in board.legal_moves() if wins(board, reply)]
            board.pop()
            assert all(loses_at_once(board, move, suspects) for move in legal), board.position()
            return "lost"
    return "parry" if any(loses_at_once(board, move) for move in legal[-2:]) else "quiet"


def test_pente_wins_and_parries_in_the_endings_of_real_games(real_games):
    by_captures = [game for game in real_games if game["ending"] == "captures"]
    stakes = []
    for game in real_games[:8] + by_captures[:8]:
        board = played(PENTE, game["moves"])
        for _ in range(4):
            board.pop()
            stakes.append(check_tactics(PENTE, pente_search, board))
    assert min(stakes.count(stake) for stake in ("win", "parry", "lost")) >= 8


def test_level_two_plays_plain_pente_as_the_first_release_did():
    moves = "K10 M10 M12 O12 L11 J9 N13 O14 N11 O10 L13 N10 P10 O11 O13 M13"
    board, player = PENTE.board(), PENTE.player(2, 1)
    for _ in moves.split():
        board.push(player.choose(board))
    assert " ".join(map(PENTE.format, board.moves)) == moves


def test_the_pente_evaluation_counts_shapes_and_captures():
    def worth(moves):
        return pente_position.Position.of(played(PENTE, moves)).worth()

    scattered_stones = worth("K10 A1 D16 A19 Q4 T1")
    assert worth("K10 A1 L10 A19 M10 T1") > scattered_stones + 100
    assert worth("K10 D4 A1 E4 T19 F4") < scattered_stones - 100
    assert worth("K10 L10 D16 M10 N10 A1") > worth("K10 A19 D16 T1 N10 A1")


def test_laser_chess_wins_and_parries_in_random_positions():
    chance = Random(5)
    stakes = [check_tactics(LASER_CHESS, laser_search, scattered(chance, 6)) for _ in range(40)]
    assert min(stakes.count(stake) for stake in ("win", "parry")) >= 5


@pytest.mark.parametrize("level", [2, 3])
@pytest.mark.parametrize(
    ("game", "position", "moves", "reply"),
    [
        (PENTE, None, "K10 A1 L10 A3 M10 J10 N10", "O10"),
        # An open four can be broken only by a capture.
        (PENTE, None, "K10 K12 K11 A1 L10 A3 M10 A5 N10", "K9"),
        (LASER_CHESS, "Ka1 ki5 Le1 Me5@NW", "", "e5@SE e1*"),
    ],
)
def test_the_only_move(level, game, position, moves, reply):
    assert game.format(game.player(level, 0).choose(played(game, moves, position))) == reply


def test_laser_chess_finds_a_parry_that_only_a_rotation_gives():
    board = LASER_CHESS.board("Ka9 Sb9 Sa8@W Sb8@W ki1 la1@N")
    for level in (2, 3):
        assert not loses_at_once(board, laser_search.choose(board, Random(0), Effort(level, 0)))


def test_pente_sees_a_win_by_a_four_and_a_three_at_once():
    board = played(PENTE, "K10 J10 L10 A1 M10 A3 N11 A5 N12 T1")
    player = PENTE.player(3, 0)
    while not board.outcome:
        board.push(player.choose(board))
    assert (board.outcome.winner, board.ply) == (0, 15)


@both_games
@pytest.mark.parametrize("level", [1, 2])
def test_a_seed_repeats_its_game_and_leaves_the_board_alone(game, level):
    def play(seed, fresh):
        board, player = game.board(), game.player(level, seed)
        while not board.outcome and board.ply < 4:
            before = everything(board)
            move = (game.player(level, seed) if fresh else player).choose(board)
            assert everything(board) == before
            board.push(move)
        return board.moves

    assert play(1, fresh=False) == play(1, fresh=True) != play(2, fresh=False)


@both_games
def test_level_one_finishes_its_games(game):
    for seed in range(30):
        board, player = game.board(), game.player(1, seed)
        while not board.outcome:
            board.push(player.choose(board))
        assert board.ply < 200
        with pytest.raises(IllegalMove, match="over"):
            player.choose(board)


@pytest.mark.parametrize("level", [1, 2])
def test_players_keep_the_tournament_rule(level):
    board = played(PENTE, "K10 L10", tournament=True)
    assert all(PENTE.player(level, seed).choose(board) in board.legal_moves() for seed in range(5))


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("position", ["Ka9 Sb9 Sa8 Sb8 ki1", "Ka1 ki9"])
def test_laser_chess_players_manage_with_next_to_nothing(level, position):
    board = LASER_CHESS.board(position)
    assert LASER_CHESS.player(level, 0).choose(board) in board.legal_moves()


@both_games
@pytest.mark.parametrize("level", [0, 1.1, 4, "nan", "", "2."])
def test_a_level_must_be_in_the_list(game, level):
    with pytest.raises(GameError, match=r"2\.7 or 3"):
        game.player(level, 0)


def test_a_level_is_read_as_it_is_printed_or_stored():
    assert list(LEVELS) == sorted(pente_search.EFFORTS) == sorted(laser_search.EFFORTS)
    for level in LEVELS:
        assert str(parse_level(f" {level} ")) == str(parse_level(float(level))) == f"{level:g}"


def test_the_pente_search_follows_the_rules():
    for seed in range(20):
        board, player = PENTE.board(), PENTE.player(1, seed)
        position = pente_position.Position.of(board)
        while not board.outcome:
            assert position == pente_position.Position.of(board)
            assert [heat == 0 for heat in position.heat()] == [cell > 0 for cell in board.cells]
            move = player.choose(board)
            assert (move in position.winning_points(position.seat)) == wins(board, move)
            board.push(move)
            position = position.play(move)


def test_the_laser_chess_search_follows_the_rules():
    chance = Random(6)
    for _ in range(40):
        board = scattered(chance, 25)
        position = laser_position.Position.of(board.cells, board.turn)
        while board.ply < 10 and not board.outcome and not position.winning_turn(position.seat):
            turn = chance.choice(
                [turn for _, turn in position.gains()] or [*position.quiet_turns()]
            )
            board.push(turn)
            position, fresh = (
                position.play(turn),
                laser_position.Position.of(board.cells, board.turn),
            )
            assert position.cells == board.cells
            assert position.winning_turn(position.seat) == fresh.winning_turn(fresh.seat)


def test_no_point_can_be_too_hot_or_too_cold_for_its_byte():
    urges = weights.URGES | {shape[::-1]: urge for shape, urge in weights.URGES.items()}
    sides = ["".join(side) for side in product(".XO", repeat=5)]
    lines = [f"{left}*{right}" for left in sides for right in sides]
    sums = [sum([urges.get(line[at : at + 6], 0) for at in range(6)]) for line in lines]
    for extreme in (min(sums), max(sums)):
        assert (
            1 <= pente_position._BASE_HEAT + 4 * extreme * pente_position._HEAT_AN_URGE >> 8 <= 255
        )
