"""Gives any project's tests a `modem_pair` fixture.

pytest loads this in every project, so the emulator is imported only when a test asks for it.
"""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from teled.emulator.live.modem import LiveModem

NUMBERS = ("5550001", "5550002")
SETTINGS = ("baud", "fast", "paced", "personality", "seed")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "modems(baud, fast, paced, personality, seed, ber, ...): options of the modem_pair fixture",
    )


@pytest.fixture
def modem_pair(request: pytest.FixtureRequest) -> Iterator[tuple["LiveModem", "LiveModem"]]:
    """Two Hayes modems that can dial each other, each with a number, a path and an rfc2217 URL.

    They run in a thread of their own, so they serve plain, trio and asyncio tests alike.
    """
    from teled.emulator.exchange import Exchange
    from teled.emulator.faults import PERFECT
    from teled.emulator.live.emulator import Emulator

    options = {"fast": True}
    for marker in reversed(list(request.node.iter_markers("modems"))):
        if marker.args:
            pytest.fail("the modems mark takes keywords, as in modems(baud=300)", pytrace=False)
        options |= marker.kwargs
    known = (*SETTINGS, *asdict(PERFECT))
    if unknown := [name for name in options if name not in known]:
        why = f"the modems mark has no option {unknown[0]!r}: choose from {', '.join(known)}"
        pytest.fail(why, pytrace=False)
    settings: dict[str, Any] = {name: options.pop(name) for name in SETTINGS if name in options}
    exchange = Exchange(faults=PERFECT.changed(**options), **settings)
    for number in NUMBERS:
        exchange.add(number)
    with Emulator(exchange, rfc2217=dict.fromkeys(NUMBERS, 0)) as emulator:
        first, second = emulator.modems.values()
        yield first, second
