"""The real Pente games."""

import csv

import pytest


@pytest.fixture(scope="session")
def real_games(test_data):
    with (test_data / "pente-games.tsv").open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
