"""The legend and the lessons agree with the rules."""

import pytest

from teled.games.laser_chess import GAME, Kind
from teled.games.laser_chess.view.learning import LESSONS, legend
from teled.games.view import Look
from tests.games.boards import played


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.title)
def test_a_lesson_takes_its_answer_and_neither_a_pass_nor_an_unaimed_shot(lesson):
    def solves(turn):
        return lesson.is_solved(played(GAME, [turn], lesson.position))

    assert solves(lesson.answer)
    assert not solves("pass")
    assert not (lesson.answer.endswith("*") and solves(lesson.answer.split()[-1]))


@pytest.mark.parametrize("look", [Look(), Look(unicode=False, colour=False)])
def test_the_legend_fits_and_shows_every_piece_and_effect(look):
    pages = [["".join(span.text for span in row) for row in page] for page in legend(look)]
    assert all(len(page) <= 21 and max(map(len, page)) <= 78 for page in pages)
    text = "\n".join(line for page in pages for line in page)
    assert all(kind.noun.upper() in text for kind in Kind)
    effects = ("dies", "absorbs", "rebounds", "turns", "splits", "forwards", "jumps")
    assert all(f": {effect}" in text for effect in effects)
