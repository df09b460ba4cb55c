"""The boxes beside a review's board: the moves, the computer's verdict and the graph."""

from collections.abc import Sequence
from typing import TypeAlias

from teled.daemon.screen import boxes, keys
from teled.daemon.screen.boxes import INNER, Box
from teled.daemon.screen.rows import shorten, wrap
from teled.daemon.screen.views import ShownGame
from teled.games.verdict import MARK_WORDS, Verdict, move_number
from teled.games.view import Hue, Row, Span

Verdicts: TypeAlias = Sequence[Verdict | None]  # by ply; None where there is none yet

MOVES_SHOWN = 5
VERDICT_ROWS = 4
_SIGNS = {None: "", "mistake": "?", "loses": "??", "misses_win": "?!"}
# The graph's rows from the top: the signed height at which each begins, and its half block.
_GRAPH_ROWS = ((3, "▄"), (1, "▄"), (-1, "▀"), (-3, "▀"))
_GRAPH_HEIGHT = 4  # half rows, each way


def moves(game: ShownGame, verdicts: Verdicts, shown: int) -> Box:
    """Each move has its mark, and the score of the position that it led to."""
    last = len(game.moves)
    first = max(0, min(shown - MOVES_SHOWN // 2, last + 1 - MOVES_SHOWN))
    rows: list[Row] = []
    for ply in range(first, min(first + MOVES_SHOWN, last + 1)):
        before, after = verdicts[ply - 1] if ply else None, verdicts[ply]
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


def computer(game: ShownGame, verdicts: Verdicts, shown: int) -> Box:
    judged = sum(verdict is not None for verdict in verdicts)
    progress = f"{judged} of {len(verdicts)} judged" if judged < len(verdicts) else ""
    verdict = verdicts[shown]
    if verdict is None:
        rows = wrap("Thinking, from the last move back to the first...", INNER, Hue.DIM)
    elif verdict.best is None:
        rows = wrap(game.result or "It has no move.", INNER, Hue.DIM)
    else:
        rows = _advice(game, verdict, verdict.best)
    has_marks = any(each and each.mark for each in verdicts)
    jumps = [*keys.hint("n", "next mark  "), *keys.hint("b", "mark before")] if has_marks else []
    return Box("COMPUTER", [*boxes.padded(rows, VERDICT_ROWS - 1), jumps], note=progress)


def _advice(game: ShownGame, verdict: Verdict, best: str) -> list[Row]:
    played = Span(f"Played: {verdict.move}" if verdict.move else "", Hue.DIM)
    if verdict.mark:
        played = Span(f"{verdict.move}: {MARK_WORDS[verdict.mark]}", Hue.RED, bold=True)
    elif verdict.move == best:
        played = Span("The same was played.", Hue.DIM)
    rows: list[Row] = [[Span("Would play "), Span(best, Hue.YELLOW, bold=True)], [played]]
    if forced := verdict.forced:
        name, count = shorten(game.names[forced.winner], 10), (len(forced.line) + 1) // 2
        rows.append([Span(f"{name} wins in {count}  ", Hue.GREEN), *keys.hint("w", "show")])
    return rows


def graph(game: ShownGame, verdicts: Verdicts, shown: int) -> Box | None:
    """The first player's lead goes up. None for a game without scores."""
    if any(verdict and verdict.score is None for verdict in verdicts):
        return None
    last = len(verdicts) - 1
    plies = [column * len(verdicts) // INNER for column in range(INNER)]
    plies[-1] = last
    if shown not in plies:
        plies[shown * INNER // len(verdicts)] = shown
    rows = [
        [_graph_cell(verdicts[ply], start, half, ply, shown) for ply in plies]
        for start, half in _GRAPH_ROWS
    ]
    return Box("GRAPH", rows, note=f"up is {game.names[0]}")


def _graph_cell(verdict: Verdict | None, start: int, half: str, ply: int, shown: int) -> Span:
    text = " "
    if verdict and verdict.score is not None:
        height = round(verdict.score * _GRAPH_HEIGHT) * (1 if start > 0 else -1)
        text = "█" if height > abs(start) else half if height == abs(start) else " "
        if height == 0 and start == 1:
            text = "_"
    if ply == shown:
        return Span(text.replace(" ", "│"), Hue.YELLOW, key=f"ply {ply}")
    return Span(text, Hue.RED if verdict and verdict.mark else Hue.DIM, key=f"ply {ply}")
