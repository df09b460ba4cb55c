"""Measures real daemons, beside ZMODEM, Kermit and a bare relay, and prints a table."""

import argparse
import json
import os
import platform
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from subprocess import CalledProcessError

from benchmarks import chart, cost, delay, hall, store, throughput, virtual
from benchmarks.rig import BenchError, Row, stop_everything
from teled.daemon.client import ApiError

GROUPS: dict[str, Callable[[Sequence[int]], Iterator[Row]]] = {
    "move": delay.move,
    "share": delay.own_share,
    "typing": delay.typing,
    "overtake": delay.move_during_paste,
    "opening": virtual.opening,
    "paste": throughput.paste,
    "guest": virtual.guest_screen,
    "quiet": cost.quiet_call,
    "memory": cost.many_games,
    "status": cost.status_command,
    "store": store.large_store,
    "guests": hall.line_guests,
    "screens": hall.screen_guests,
    "stations": hall.stations,
    "watchers": hall.watchers,
    "resting": hall.idle_callers,
    "ceiling": hall.ceiling,
    "neighbours": hall.neighbours,
    "emulator": cost.emulator_pacing,
    "idle": cost.idle_emulator,
    "rules": cost.rules,
    "replay": cost.replay,
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="A whole run takes about 14 minutes, and exits 1 if a target is missed. "
        "Example: scripts/bench move typing --seeds 5",
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="default 3")
    parser.add_argument("--json", action="store_true", help="print the rows as JSON")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the paste rows, as SVG")
    parser.add_argument("--alone", action="store_true", help="leave out ZMODEM and Kermit")
    options = parser.parse_args()
    if options.chart and options.rows and "paste" not in options.rows:
        parser.error("--chart needs the paste rows")
    if options.chart and not options.chart.parent.is_dir():
        parser.error(f"there is no folder {options.chart.parent} for the chart")
    if unknown := [name for name in options.rows if name not in GROUPS]:
        parser.error(f"no row is called {unknown[0]!r}; choose from {', '.join(GROUPS)}")
    if not 1 <= options.seeds <= 20:
        parser.error("--seeds takes 1 to 20")
    return options


def measure(name: str, seeds: Sequence[int]) -> Iterator[Row]:
    try:
        yield from GROUPS[name](seeds)
    except (ApiError, AssertionError, BenchError, CalledProcessError, OSError) as error:
        yield Row(name, f"failed: {error}", "", met=False)


def print_table(rows: list[Row]) -> None:
    print("| Measure | teled | Target | Peer or limit |\n|---|---|---|---|")
    for row in rows:
        missed = "" if row.met else " **missed**"
        print(f"| {row.measure} | {row.result}{missed} | {row.target} | {row.beside} |")


def main() -> int:
    options = arguments()
    if options.alone:
        GROUPS["paste"] = throughput.paste_alone
    names = options.rows or list(GROUPS)
    print(
        f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, "
        f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}",
        file=sys.stderr,
    )
    rows, began = [], time.monotonic()
    for place, name in enumerate(names, 1):
        print(f"[{place}/{len(names)}] {time.monotonic() - began:.0f} s: {name}", file=sys.stderr)
        for row in measure(name, range(1, options.seeds + 1)):
            print(f"    {row.measure}: {row.result}", file=sys.stderr)
            rows.append(row)
    if options.json:
        print(json.dumps([asdict(row) for row in rows], indent=2))
    else:
        print_table(rows)
    if options.chart and any(row.shares for row in rows):
        options.chart.write_text(chart.draw(rows))
    return 0 if all(row.met for row in rows) else 1


def interrupted(number: int, _frame: object) -> None:
    stop_everything()  # which also ends the threads that wait on those processes
    sys.exit(128 + number)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, interrupted)
    signal.signal(signal.SIGTERM, interrupted)
    sys.exit(main())
