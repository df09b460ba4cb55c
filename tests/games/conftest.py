"""Real Pente games, and generated games of its variants that pente.org's code judged."""

import csv

import pytest


@pytest.fixture(scope="session")
def real_games(test_data):
    with (test_data / "pente-games.tsv").open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(scope="session")
def variant_games(test_data):
    with (test_data / "variant-games.tsv").open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
