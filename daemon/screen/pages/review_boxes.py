"""The boxes beside a review's board: the moves, the computer's assessment and the graph."""

from collections.abc import Sequence
from typing import TypeAlias

from teled.daemon.screen import boxes, keys
from teled.daemon.screen.boxes import INNER, Box
from teled.daemon.screen.rows import shorten, wrap
from teled.daemon.screen.views import ShownGame
from teled.games.assessment import MARK_WORDS, Assessment, move_number
from teled.games.view import Hue, Row, Span

Assessments: TypeAlias = Sequence[Assessment | None]  # by ply; None where there is none yet

MOVES_SHOWN = 5
COMPUTER_ROWS = 4
_SIGNS = {None: "", "mistake": "?", "loses": "??", "misses_win": "?!"}
# The graph's rows from the top: the signed height at which each begins, and its half block.
_GRAPH_ROWS = ((3, "▄"), (1, "▄"), (-1, "▀"), (-3, "▀"))
_GRAPH_HEIGHT = 4  # half rows, each way


def moves(game: ShownGame, assessments: Assessments, shown: int) -> Box:
    """Each move has its mark, and the score of the position that it led to."""
    last = len(game.moves)
    first = max(0, min(shown - MOVES_SHOWN // 2, last + 1 - MOVES_SHOWN))
    rows: list[Row] = []
    for ply in range(first, min(first + MOVES_SHOWN, last + 1)):
        before, after = assessments[ply - 1] if ply else None, assessments[ply]
        sign = _SIGNS[before.mark if before else None]
        note = shorten(game.names[(ply - 1) % 2], 8) if ply else ""
        if after and after.score is not None:
            note = f"{after.score:+.2f}"
        room = INNER - 8 - len(note) - len(sign)
        move = shorten(game.moves[ply - 1], room) + sign if ply else "the start"
        text = f"{move_number(ply - 1) if ply else '':6} {move}".ljust(INNER - len(note)) + note
        ink = Hue.BLACK if ply == shown else Hue.RED if sign else Hue.TEXT
        rows.append([Span(text, ink, Hue.CYAN if ply == shown else Hue.SCREEN, key=f"ply {ply}")])
    return Box("MOVES", boxes.padded(rows, MOVES_SHOWN))


def computer(game: ShownGame, assessments: Assessments, shown: int) -> Box:
    judged = sum(assessment is not None for assessment in assessments)
    progress = f"{judged} of {len(assessments)} judged" if judged < len(assessments) else ""
    assessment = assessments[shown]
    if assessment is None:
        rows = wrap("Thinking, from the last move back to the first...", INNER, Hue.DIM)
    elif assessment.best is None:
        rows = wrap(game.result or "It has no move.", INNER, Hue.DIM)
    else:
        rows = _advice(game, assessment, assessment.best)
    has_marks = any(each and each.mark for each in assessments)
    jumps = [*keys.hint("n", "next mark  "), *keys.hint("b", "mark before")] if has_marks else []
    return Box("COMPUTER", [*boxes.padded(rows, COMPUTER_ROWS - 1), jumps], note=progress)


def _advice(game: ShownGame, assessment: Assessment, best: str) -> list[Row]:
    played = Span(f"Played: {assessment.move}" if assessment.move else "", Hue.DIM)
    if assessment.mark:
        played = Span(f"{assessment.move}: {MARK_WORDS[assessment.mark]}", Hue.RED, bold=True)
    elif assessment.move == best:
        played = Span("The same was played.", Hue.DIM)
    rows: list[Row] = [[Span("Would play "), Span(best, Hue.YELLOW, bold=True)], [played]]
    if forced := assessment.forced:
        name, count = shorten(game.names[forced.winner], 10), (len(forced.line) + 1) // 2
        rows.append([Span(f"{name} wins in {count}  ", Hue.GREEN), *keys.hint("w", "show")])
    return rows


def graph(game: ShownGame, assessments: Assessments, shown: int) -> Box | None:
    """The first player's lead goes up. None for a game without scores."""
    if any(assessment and assessment.score is None for assessment in assessments):
        return None
    last = len(assessments) - 1
    plies = [column * len(assessments) // INNER for column in range(INNER)]
    plies[-1] = last
    if shown not in plies:
        plies[shown * INNER // len(assessments)] = shown
    rows = [
        [_graph_cell(assessments[ply], start, half, ply, shown) for ply in plies]
        for start, half in _GRAPH_ROWS
    ]
    return Box("GRAPH", rows, note=f"up is {game.names[0]}")


def _graph_cell(assessment: Assessment | None, start: int, half: str, ply: int, shown: int) -> Span:
    text = " "
    if assessment and assessment.score is not None:
        height = round(assessment.score * _GRAPH_HEIGHT) * (1 if start > 0 else -1)
        text = "█" if height > abs(start) else half if height == abs(start) else " "
        if height == 0 and start == 1:
            text = "_"
    if ply == shown:
        return Span(text.replace(" ", "│"), Hue.YELLOW, key=f"ply {ply}")
    return Span(text, Hue.RED if assessment and assessment.mark else Hue.DIM, key=f"ply {ply}")
