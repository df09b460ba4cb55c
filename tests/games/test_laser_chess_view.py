"""Laser Chess's view: the manual's keys and modes, facings and the beam."""

import contextlib
import random

import pytest

from teled.games.laser_chess import GAME, NAMES, Facing, Kind
from teled.games.laser_chess.pieces import PIECES
from teled.games.laser_chess.view import LaserChessView, sprites
from teled.games.protocol import IllegalMove, Seat
from teled.games.view import HEIGHT, KEYPAD, WIDTH, Hue, Look, NotABoardKey, Table

PLAIN = Look(unicode=False, colour=False)
OPEN = "Ka1 ki9 Le5@N se8@N"
FIRE = ("f9", "f9")


def view(position=None, *moves, look=PLAIN, can_move=True, **more):
    board = GAME.board(position)
    for move in moves:
        board.push(GAME.parse(move))
    home = Seat((board.ply + (not can_move)) % 2)
    return LaserChessView(Table(GAME, board, home, ("Attic", "Garage"), can_move, look, **more))


def press(view, *keys):
    """What the last key gives. None before it may finish the turn."""
    *earlier, last = [view.press(key) for key in keys]
    assert not any(earlier)
    return last


def text(rows):
    return ["".join(span.text for span in row) for row in rows]


def square(view, name):
    rows = view.draw(True).board
    return [
        line for line in text([s for s in row if s.key == f"click {name}"] for row in rows) if line
    ]


def squares(view, wanted):
    spans = (span for row in view.draw(True).board for span in row)
    return {span.key[-2:] for span in spans if span.key and wanted(span)}


def offered(view):
    return dict(view.draw(True).keys)


def damage(view):
    [(title, rows)] = view.draw(True).panels
    assert title == "DAMAGE REPORT"
    return " ".join(" ".join(text(rows[:-1])).split())


def run(view):
    frames = 0
    while view.advance():
        frames += 1
    return frames


@pytest.mark.parametrize(
    ("keys", "target"),
    [
        (["q", "Q", "7", "home"], "d6"),
        (["w", "i", "8", "up"], "e6"),
        (["e", "9", "page up"], "f6"),
        (["s", "j", "4", "left"], "d5"),
        (["d", "l", "6", "right"], "f5"),
        (["z", "1", "end"], "d4"),
        (["x", "k", "2", "down"], "e4"),
        (["c", "3", "page down"], "f4"),
    ],
)
def test_every_cursor_key_of_the_manual(keys, target):
    for key in keys:
        assert press(view(OPEN), " ", key, "enter", "esc") == f"e5{target}"


@pytest.mark.parametrize(
    ("keys", "turn"),
    [
        ([" ", "w", "tab"], "e5e6"),
        ([*FIRE], "e5*"),
        (["p", " "], "e5@E"),
        (["f5", " ", " ", "enter"], "e5@S"),
        (["p", " ", *FIRE], "e5@E e5*"),
        (["p", " ", "tab", " ", "w", "enter"], "e5@E e5e6"),
        (["p", " ", "p", *FIRE], "e5@E e5*"),
        ([" ", "w", "enter", "p", " ", " ", " "], "e5e6 e6@W"),
        ([*FIRE, "p", " "], "e5* e5@E"),
        (["p", " ", " ", " ", " ", *FIRE], "e5*"),
        ([" ", "w", "enter", "backspace", *FIRE], "e5*"),
        ([*FIRE, "backspace", "p", " "], "e5@E"),
        (["f9", "esc", "f9", "w", "x", "f9", "p", " "], "e5@E"),
        (["click e5", "click d4", "click right d4"], "e5d4 d4@E"),
        (["click a1", "click e5", "click e6"], "e5e6"),
    ],
)
def test_esc_sends_what_was_drafted(keys, turn):
    assert press(view(OPEN), *keys, "esc") == turn


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        (["w", " "], "no piece on e6"),
        (["enter"], "select a piece"),
        ([" ", "w", "w", "enter"], "cannot move to e7"),
        ([*FIRE, "f9"], "only one move or shot"),
        (["click right a1"], "king has no effect"),
        (["click right e8"], "no piece on e8"),
        (["p", " ", *FIRE, "p", " "], "only one rotation"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(keys, why):
    chess = view(OPEN)
    for key in keys[:-1]:
        chess.press(key)
    before = [square(chess, name)[0][1:4] for name in ("e5", "e8", "a1")]
    with pytest.raises(IllegalMove, match=why):
        chess.press(keys[-1])
    assert [square(chess, name)[0][1:4] for name in ("e5", "e8", "a1")] == before


def test_an_empty_turn_asks_first():
    chess = view()
    assert chess.press("esc") is None
    assert "Pass the turn?" in chess.draw(True).prompt
    assert press(chess, "esc", "esc", "n", "esc", "y") == "pass"


def test_the_fall_of_a_king_ends_the_turn_at_once():
    assert press(view("Ka1 ke9 Le5@N"), *FIRE) == "e5*"
    assert press(view("Ka1 ke6 Le5@N"), " ", "w", "enter") == "e5e6"


@pytest.mark.parametrize(("key", "suffix"), [*((k.lower(), f"={k}") for k in "QRBNL"), ("p", "")])
def test_promotion_offers_a_choice(key, suffix):
    chess = view("Ka1 ki1 Pe8")
    press(chess, "click e8", "click e9")
    assert key in offered(chess)
    assert press(chess, key, "esc") == f"e8e9{suffix}"


def test_with_two_lasers_the_cursor_picks_one():
    chess = view("Ka1 ki9 Lc5@N Le5@N")
    with pytest.raises(IllegalMove, match="put the cursor on the laser"):
        press(chess, "d", "f9")
    assert press(chess, "d", *FIRE, "esc") == "e5*"


def test_the_list_of_keys_follows_the_turn():
    chess = view(OPEN)
    assert offered(chess) == {" ": "select", "p": "ROTATE mode", "f9": "aim", "esc": "end turn"}
    chess.press("f9")
    assert offered(chess) == {"enter": "fire", "esc": "cancel"}
    chess.press("f9")
    assert offered(chess) == {"p": "ROTATE mode", "esc": "end turn", "backspace": "undo"}
    press(chess, "p", " ")
    assert offered(chess).keys() == {" ", "enter", "esc", "backspace"}
    assert offered(view(can_move=False)) == {}


def test_legal_squares_are_shown():
    coloured, plain = view(look=Look()), view()
    for chess in coloured, plain:
        chess.press("click b1")
    assert squares(coloured, lambda span: span.paper is Hue.DEEP_GREEN) == {"a3", "c3"}
    assert squares(plain, lambda span: span.text == "(") == {"a3", "c3"}


@pytest.mark.parametrize("solid", [True, False])
def test_no_two_facings_look_alike(solid):
    drawn = {(piece.letter, sprites.sprite(piece, solid=solid)) for piece in PIECES.values()}
    assert len(drawn) == len(PIECES)
    for _, rows in drawn:
        assert [len(row) for row in rows] == [5, 5]
        assert "".join(rows).count("@") == 1


@pytest.mark.parametrize("solid", [True, False])
def test_a_piece_s_face_is_on_the_side_that_it_faces(solid):
    ways = dict(zip(Facing, [(0, 1), (1, 1), (1, 0), (1, -1)] * 2, strict=True))
    for piece in PIECES.values():
        if piece.kind in (Kind.KING, Kind.ROOK):
            continue
        rows = sprites.sprite(piece, solid=solid)
        cells = [(c, x, -y) for y, row in enumerate(rows) for x, c in enumerate(row)]
        [(x, y)] = [(x, y) for c, x, y in cells if c == "@"]
        face = [(at - x, up - y) for c, at, up in cells if c not in " @█"]
        right, up = (way * (-1 if piece.facing >= Facing.S else 1) for way in ways[piece.facing])
        assert sum(dx * right + dy * up for dx, dy in face) > 0, piece


def test_the_beam_travels_and_then_the_damage_is_reported():
    chess = view("Ka1 ki9 Le1@N Me4@SE sh4@N", "e1*", look=Look())

    def beam():
        return squares(chess, lambda span: span.paper is Hue.DEEP_RED)

    chess.advance()
    assert beam() == {"e1", "e2"}
    assert damage(chess) == ""
    assert run(chess) == 6
    assert beam() == {"e1", "e2", "e3", "e4", "f4", "g4", "h4"}
    assert square(chess, "e3") == ["  ┃  "] * 2
    assert square(chess, "f4") == ["━━━━━", "     "]
    assert damage(chess) == "s shield pawn shot on h4"


def test_the_beam_skips_the_square_behind_a_queen_and_runs_off_the_edge():
    chess = view("Ka1 ki9 Le1@N qe5@S", "e1*", can_move=False)
    assert squares(chess, lambda span: span.text == "*") == {f"e{n}" for n in (2, 3, 4, 7, 8, 9)}


def test_a_capture_and_a_long_list_of_dead_are_reported():
    assert damage(view("Ka1 ki9 Re1 be5", "e1e5")) == "b bishop taken on e5"
    chess = view("Ka1 ki9 Le1@N Ne3@N Ng3@E sa3 sg1@S sg9@N", "e1*", can_move=False)
    assert damage(chess) == "s g1 s a3 s g9"


@pytest.mark.parametrize("seed", range(4))
def test_any_keys_give_only_legal_turns(seed):
    chance, moves = random.Random(seed), []
    keys = [*KEYPAD, *"  pqny", "enter", "esc", *FIRE, "backspace"]
    referee = GAME.board()
    while not referee.outcome and len(moves) < 25:
        chess, turn = view(None, *moves), None
        while turn is None:
            click = f"click {chance.choice(['', 'right '])}{chance.choice(NAMES)}"
            with contextlib.suppress(IllegalMove, NotABoardKey):
                turn = chess.press(chance.choice([click, chance.choice(keys)]))
        run(chess)
        board = text(chess.draw(True).board)
        assert len(board) <= HEIGHT
        assert max(map(len, board)) <= WIDTH
        referee.push(GAME.parse(turn))
        moves.append(turn)


@pytest.mark.parametrize(
    ("position", "words", "doomed"),
    [
        (OPEN, "their shield pawn on e8", {"e8"}),
        ("Ke7 ki9 Le5@N", "YOUR king on e7", {"e7"}),
        ("Ka3 ki3 Le1@N Ne3@N", "2 pieces, YOUR KING among them", {"a3", "i3"}),
        ("Ka1 ki9 Le5@N", "nothing", set()),
    ],
)
def test_one_f9_only_shows_the_shot(position, words, doomed):
    chess = view(position)
    assert chess.press("f9") is None
    assert f"It destroys {words}." in chess.draw(True).prompt
    assert squares(chess, lambda span: span.text == "!") == doomed
    assert damage(chess) == "No damage"


def test_a_beginner_is_warned_of_the_shot_that_would_follow():
    chess = view(warns=True)
    assert press(chess, "click e2", "click d3", "esc") is None
    assert "your king can then be shot, by f9*" in chess.draw(True).prompt
    assert squares(chess, lambda span: span.text == "!") == {"f9", "e1"}
    assert press(chess, "backspace", "click e2", "click e3", "esc") == "e2e3"
    assert press(view(warns=True), "click e2", "click d3", "esc", "esc") == "e2d3"
    assert press(view(), "click e2", "click d3", "esc") == "e2d3"


def test_a_pass_that_leaves_the_king_to_be_taken_is_warned_of_too():
    chess = view("Ka1 ki9 ra5", warns=True)
    assert press(chess, "esc", "y") is None
    assert "taken, by a5a1" in chess.draw(True).prompt
    assert chess.press("esc") == "pass"


def test_the_turned_board_turns_the_pieces_the_beam_and_the_keys():
    chess = view("Ka1 ki9 le5@S Se2@E", "a1a2", flipped=True)
    lines = text(chess.draw(True).board)
    assert (lines[1][0], lines[19].split()) == ("1", list("ihgfedcba"))
    assert square(chess, "e5")[0][2] == "^"
    assert square(chess, "e2")[0] == " |S  "
    assert press(chess, " ", "up", "left", "enter", "esc") == "e5f4"


def test_the_opponent_s_last_turn_stays_on_show_while_home_drafts():
    chess = view(None, "e2e3", "e8e7 a8@E")
    press(chess, "click a2", "click a3")
    assert squares(chess, lambda span: span.text == ":") >= {"e8", "e7", "a8"}
    assert text(chess.draw(True).panels[0][1])[-1] == "1... e8e7 a8@E"
