"""The reading of typed commands, and the width of the club's tables."""

from contextlib import suppress
from random import Random

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.screen import commands, listings
from teled.daemon.screen.commands import Local, command_for
from teled.daemon.screen.rows import width

GAMES = ("pente", "laser-chess")


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("PLAY", methods.StartGame("pente", against="Home")),
        ("seek laser chess 3D rated", methods.AskForGame("laser-chess", clock="3d", rated=True)),
        ("challenge Ann", methods.AskForGame("pente", against="Ann")),
        ("challenge Mary P pente second", methods.AskForGame("pente", "away", against="Mary P")),
        ("challenge Pente las", methods.AskForGame("laser-chess", against="Pente")),
        ('yes "NO CARRIER"', methods.AcceptChallenge("NO CARRIER")),
        (" No  Mary Jo ", methods.DeclineChallenge("Mary Jo")),
        ("unignore bob", methods.Ignore("bob", ignored=False)),
        ("scores today laser", methods.ListScores("laser-chess", today=True, limit=20)),
        ("MAIL  Clear", methods.ClearMail()),
        ("rules Pente keryo", Local("rules", "pente keryo")),
    ],
)
def test_a_line_is_read(line, command):
    assert command_for(line, None, GAMES, host="Home") == command


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("tell", "tell NAME TEXT"),
        ("challenge ann chess", "games here"),
        ("seek pente fast", "none of these"),
        ("level 9", "level"),
        ("open 1", "type games"),
        ("password hunter2", "password alone"),
    ],
)
def test_a_mistake_is_explained(line, words):
    with pytest.raises(ApiError, match=words):
        command_for(line, None, GAMES)


def test_any_words_give_a_command_or_a_refusal():
    random, read = Random(1), 0
    vocabulary = [*commands.HELP.split(), *commands.CLUB_HELP.split(), *GAMES, "nan", "²", '"', ""]
    for _ in range(3000):
        line = " ".join(random.choices(vocabulary, k=random.randint(1, 4)))
        with suppress(ApiError):
            assert isinstance(command_for(line, None, GAMES), methods.Method | Local)
            read += 1
    assert read > 300


@pytest.mark.parametrize(
    "name", ["Al", "ゲ" * 20, "Bartholomew Cubbins#1f2e", "NO CARRIER AT ALL!"]
)
def test_the_standings_fit_39_columns_and_keep_a_suffix(name):
    row = listings.score(schema.Score(name, 999, 10, 100, 2100.4, 350, place=999))
    assert width(row) == width(listings.SCORE_HEADING) == 39
    assert name.partition("#")[2] in row
