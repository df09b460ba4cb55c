"""The list of past games."""

import pytest

from teled.daemon.screen import views, wording
from teled.daemon.screen.display import Display
from teled.daemon.screen.pages.past_games import PastGamesPage
from teled.games.view import Look


@pytest.mark.parametrize(
    ("reason", "winner", "loser", "shown"),
    [
        ("five_in_a_row", "The wonder", "Attic", "The wonder won"),
        ("king_shot", "Attic", "The wonder", "Attic won"),
        ("time", "Attic", "Mr wonderful X", "Mr wonderful X ran out of …"),
    ],
)
def test_a_long_result_is_cut_without_changing_who_won(reason, winner, loser, shown):
    result = wording.result(reason, winner, loser)
    game = views.ShownGame("pente", "", {}, (), (winner, loser), result=result)
    row = (
        PastGamesPage(Display(Look()), "Games", [game], advise_unfinished=False).draw(True).body[1]
    )
    assert "".join(span.text for span in row).rstrip().endswith(shown)
