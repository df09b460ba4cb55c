"""How much of the line a long paste gets, beside lrzsz and C-Kermit sending the same text."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median

from benchmarks import peers, rig
from benchmarks.peers import BAUD, IDEAL_S, SIZE
from benchmarks.rig import BenchError, Call, Row, random_text, side_by_side, spell_rate
from teled.daemon.api.schema import ChatText

PEERS_AT_ONCE = 5  # emulators, each with all of one program's transfers on one kind of line


@dataclass(frozen=True)
class Line:
    faults: dict[str, float]
    grade: str  # chooses the peers' settings
    target: float = 0
    words: str = ""  # for a line that is not on the chart

    @property
    def name(self) -> str:
        if self.words:
            return f"The same {self.words}"
        if ber := self.faults["ber"]:
            return f"The same at a bit error rate of {spell_rate(ber)}"
        return f"{SIZE:,} characters of base64 as chat, as a share of {BAUD} baud"


LINES = (
    Line({"ber": 0}, "clean", 0.96),
    Line({"ber": 1e-5}, "light"),
    Line({"ber": 1e-4}, "medium", 0.90),
    Line({"ber": 1e-3}, "heavy", 0.88),
    Line({"ber": 1e-2}, "heavy"),
    Line({"burst": 1e-3}, "medium", 0.80, "with a burst of 8 bytes in every 1,000"),
    Line(
        {"drop": 5e-4, "insert": 5e-4}, "medium", 0.82, "with 1 byte in 1,000 dropped or inserted"
    ),
)


def paste(seeds: Sequence[int]) -> Iterator[Row]:
    """teled and both peers."""
    ours = _ours(seeds)
    with ThreadPoolExecutor(PEERS_AT_ONCE) as threads:
        theirs = [
            {
                name: threads.submit(peers.best, name, line.faults, line.grade, seeds)
                for name in peers.installed()
            }
            for line in LINES
        ]
        for line, share, others in zip(LINES, ours, theirs, strict=True):
            yield _row(line, share, {name: each.result() for name, each in others.items()})


def paste_alone(seeds: Sequence[int]) -> Iterator[Row]:
    """Without the peers, in a third of the time."""
    return (_row(line, share, {}) for line, share in zip(LINES, _ours(seeds), strict=True))


def _row(line: Line, share: float, others: dict[str, float]) -> Row:
    return Row(
        line.name,
        f"{share:.3f}",
        f"{line.target:.2f}" if line.target else "",
        share >= line.target,
        ", ".join(f"{name} {peers.spell(each)}" for name, each in others.items()),
        line.faults.get("ber"),
        {"teled": share, **others},
    )


def _ours(seeds: Sequence[int]) -> list[float]:
    def every_line(call: Call) -> list[float]:
        return [_paste(call, line.faults) for line in LINES]

    runs = side_by_side((rig.call(BAUD, seed) for seed in seeds), every_line)
    return [median(shares) for shares in zip(*runs, strict=True)]


def _paste(call: Call, faults: dict[str, float]) -> float:
    """Each paste has a call of its own, so that the link has learnt nothing about the noise."""
    call.redial()
    call.set_faults(faults)
    text, received = random_text(call.seed, SIZE), ""
    began = time.monotonic()
    call.home.client.say(text)
    while len(received) < SIZE:
        received += call.away.event(ChatText).text
    taken = time.monotonic() - began
    if received != text:
        raise BenchError("the paste did not arrive as typed")
    call.set_faults(dict.fromkeys(faults, 0))
    return IDEAL_S / taken
