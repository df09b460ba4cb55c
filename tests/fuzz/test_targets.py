from pathlib import Path
from random import Random

import pytest

from tests.fuzz.targets import TARGETS

MUTANTS = 60
FINDINGS = sorted(Path(__file__).with_name("findings").glob("*"))


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_survives_damage_to_good_input(name):
    target, seeds = TARGETS[name]
    random, seeds = Random(name), seeds()
    assert seeds
    for _ in range(MUTANTS):
        data = bytearray(random.choice(seeds))
        for _ in range(random.randrange(4)):
            place = random.randrange(len(data))
            data[place : place + random.randrange(3)] = random.randbytes(random.randrange(3))
        target(bytes(data))


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: path.name)
def test_what_the_fuzzer_once_found(path):
    """A finding's file is named TARGET-FAULT."""
    TARGETS[path.name.partition("-")[0]][0](path.read_bytes())
