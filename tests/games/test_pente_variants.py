"""Pente's variants: their rules, their options and their players."""

from collections import Counter

import pytest

from teled.games import catalog, pgn
from teled.games.pente import GAME, NAMES, variants
from teled.games.pente.players import search
from teled.games.players import Effort
from teled.games.protocol import BadOption, IllegalMove, Seat
from tests.games.boards import everything, played
from tests.games.test_pente import alternating
from tests.games.test_players import check_tactics

OTHERS = [each.name for each in variants.TABLE[1:] if not each.opening_stones]


def test_every_game_ends_as_pente_org_judged_it(variant_games):
    assert len(variant_games) == 999
    for game in variant_games:
        board = played(GAME, game["moves"], variant=game["variant"])
        unit = 2 if game["variant"] in ("G-Pente", "Boat-Pente") else 1
        assert (
            "0-1" if board.outcome.winner else "1-0",
            [unit * count for count in board.captures],
            len(board.position().split()),
        ) == (
            game["result"],
            [int(game["first_stones_taken"]), int(game["second_stones_taken"])],
            int(game["stones_left"]),
        ), game["moves"]


def test_taking_a_move_back_restores_everything(variant_games):
    for game in variant_games[::50]:
        board, history = GAME.board(None, {"variant": game["variant"]}), []
        for move in game["moves"].split():
            history.append(everything(board))
            board.push(GAME.parse(move))
        while history:
            board.pop()
            assert everything(board) == history.pop()


@pytest.mark.parametrize(
    ("variant", "first", "second", "captures", "removed"),
    [
        ("keryo", "K10 O10", "L10 M10 N10", (3, 0), "OL10 OM10 ON10"),
        ("keryo", "K10 P10", "L10 M10 N10 O10", (0, 0), ""),
        ("poof", "K10 L10", "J10 M10", (0, 2), "XK10 XL10"),
        ("poof", "K10 L11 L10", "J10 M10 L9 L12", (0, 3), "XK10 XL10 XL11"),
        ("poof", "K10 L13 L10", "J10 M10 L11 L12", (2, 2), "XK10 XL10 OL11 OL12"),
        ("poof", "K10 M10 L10", "J10 N10", (0, 0), ""),
        ("o", "K10 M10 L10", "J10 N10", (0, 3), "XK10 XL10 XM10"),
    ],
)
def test_what_a_move_removes(variant, first, second, captures, removed):
    board = played(GAME, alternating(first, second), variant=variant)
    assert board.captures == captures
    assert " ".join(piece + square for square, piece in board.report().removed) == removed


@pytest.mark.parametrize("variant", ["boat", "o"])
@pytest.mark.parametrize(
    ("row", "reply", "winning_row"),
    [
        ("L10 M10 N10 O10", "K9", None),
        ("L10 M10 N10 O10", "B5", "K10 L10 M10 N10 O10"),
        ("L10 M10 O10 P10 N10", "K9", "L10 M10 N10 O10 P10"),
    ],
)
def test_a_row_that_a_capture_can_touch_waits_a_move(variant, row, reply, winning_row):
    board = played(GAME, alternating(f"K10 K11 {row}", "K12"), variant=variant)
    assert board.outcome is None
    board.push(GAME.parse(reply))
    assert (board.outcome and " ".join(board.outcome.row)) == winning_row
    assert not board.outcome or board.outcome.winner == Seat.FIRST


@pytest.mark.parametrize(
    ("before", "winner"), [([8, 8], None), ([9, 8], 0), ([8, 9], 1), ([0, 8], 1)]
)
def test_with_poofs_the_goal_wins_only_for_the_side_that_is_ahead(before, winner):
    *moves, capture_and_poof = alternating("K10 L13 L10", "J10 M10 L11 L12")
    board = played(GAME, moves, variant="poof")
    board._stones_taken = list(before)
    board.push(GAME.parse(capture_and_poof))
    assert board.captures == (before[0] + 2, before[1] + 2)
    assert (board.outcome and board.outcome.winner) == winner


def test_the_forbidden_points():
    def forbidden(**options):
        board = played(GAME, "K10 A1", **options)
        assert len(board.legal_moves()) + len(board.forbidden_points()) == 359
        return {NAMES[point] for point in board.forbidden_points()}

    assert (len(forbidden()), len(forbidden(variant="keryo", tournament=True))) == (0, 24)
    wider = forbidden(variant="g", tournament=False) - forbidden(tournament=True)
    assert wider == {"F10", "G10", "N10", "O10", "K6", "K7", "K13", "K14"}
    with pytest.raises(IllegalMove, match="in G-Pente"):
        played(GAME, "K10 A1 O10", variant="g")


def test_every_offered_choice_starts_a_game_with_its_own_digest():
    variant, tournament = catalog.options(GAME)
    boards = [
        GAME.board(None, {variant.name: name, tournament.name: rule})
        for name, _ in variant.values
        for rule, _ in tournament.values
    ]
    assert (
        len({board.digest() for board in boards}) == 15
    )  # G-Pente always has the rule; four never
    assert all(GAME.board(None, board.options).digest() == board.digest() for board in boards)
    assert (boards[0].options, boards[0].digest()) == ({"tournament": False}, bytes(365))
    assert [catalog.title(GAME, board.options) for board in boards[:4:2]] == [
        "Pente",
        "Keryo-Pente",
    ]


def test_an_unknown_variant_is_refused_with_the_choices():
    with pytest.raises(BadOption, match="no variant '3'; choose from pente, keryo, g, poof, boat"):
        GAME.board(None, {"variant": 3})


def test_pgn_uses_pente_orgs_names(variant_games):
    for game in variant_games[::100]:
        moves, winner = game["moves"].split(), Seat(game["result"] == "0-1")
        options = played(GAME, [], variant=game["variant"]).options
        text = pgn.write(GAME, moves, options=options, winner=winner)
        assert text.startswith(f'[Game "{game["variant"]}"]')
        assert "Options" not in text
        (record,) = pgn.referee(text)
        assert (record.fault, record.board.options, record.moves) == (None, options, moves)


@pytest.mark.parametrize("variant", OTHERS)
@pytest.mark.parametrize("level", [1, 2, 3])
def test_every_level_plays_a_legal_game(monkeypatch, variant, level):
    monkeypatch.setitem(search.EFFORTS, 3, Effort(nodes=1000, noise=6))
    board = GAME.board(None, {"variant": variant})
    players = GAME.player(level, 0), GAME.player(1, 0)
    while not board.outcome:
        before = board.digest()
        move = players[board.turn].choose(board)
        assert board.digest() == before
        board.push(move)
    assert level == 1 or board.outcome.winner == Seat.FIRST


@pytest.mark.parametrize("variant", OTHERS)
def test_level_two_takes_a_win_in_one_and_stops_one(variant_games, variant):
    title = variants.find(variant).title
    games = [game for game in variant_games if game["variant"] == title]
    games.sort(key=lambda game: int(game["first_stones_taken"]) + int(game["second_stones_taken"]))
    stakes = Counter()
    for game in games[:2] + games[-2:]:
        board = played(GAME, game["moves"], variant=variant)
        for _ in range(3):
            board.pop()
            stakes[check_tactics(GAME, search, board)] += 1
    assert stakes["win"] >= 2
    assert stakes["parry"] >= 1
