"""Games that people played, between two daemon processes."""

import csv
from random import Random

import pytest

from teled.daemon.api.schema import Captures

SAMPLE = 3  # of each ending
REASONS = {
    "five": "five_in_a_row",
    "both": "five_in_a_row",
    "captures": "captures",
    "unfinished": "resignation",
}


def over_modems(lab, program):
    return lab.call()


def over_a_cable(lab, program):
    ends = lab.cable(program("socat"))
    daemons = [lab.daemon(end.name, end, "--direct", "--baud", 115200) for end in ends]
    for daemon in daemons:
        daemon.reach("connected")
    return daemons


@pytest.mark.parametrize("connect", [over_modems, over_a_cable])
def test_each_reaches_its_recorded_ending(test_data, lab, program, connect):
    with (test_data / "pente-games.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    clients = [daemon.client for daemon in connect(lab, program)]
    random, finished = Random(connect.__name__), None
    for ending, reason in REASONS.items():
        for row in random.sample([row for row in rows if row["ending"] == ending], SAMPLE):
            random.shuffle(clients)
            clients[0].start("pente")
            moves = row["moves"].split()
            for ply, move in enumerate(moves):
                clients[ply % 2].wait(after=finished)
                clients[ply % 2].move(move, ply=ply)
            if clients[len(moves) % 2].wait().result is None:
                assert ending == "unfinished"
                clients[len(moves) % 2].resign()
            first, second = (client.wait() for client in clients)
            pairs = int(row["pairs_first"]), int(row["pairs_second"])
            assert (first.captures, second.captures) == (Captures(*pairs), Captures(*pairs[::-1]))
            assert (first if row["result"] == "1-0" else second).result.winner == "home"
            assert first.result.reason == second.result.reason == reason
            assert first.position == second.position
            finished = first.id
