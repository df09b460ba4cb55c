"""Gives any project's tests a `modem_pair` fixture.

pytest loads this in every project, so the emulator is imported only when a test asks for it.
"""

from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from teled.emulator.live.emulator import Emulator
    from teled.emulator.live.modem import LiveModem

NUMBERS = ("5550001", "5550002")
EXCHANGE_OPTIONS = ("baud", "fast", "paced", "personality", "seed")
MODEM_OPTIONS = {"names": "name", "model": "model", "init": "init"}  # with Exchange.add's word
EMULATOR_OPTIONS = ("alias", "control_lines", "mode")
OPTIONS = (*EXCHANGE_OPTIONS, "numbers", *MODEM_OPTIONS, *EMULATOR_OPTIONS)

_MODEMS = pytest.StashKey[tuple["LiveModem", ...]]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"modems({', '.join(OPTIONS)}, ber, ...): options of the modem_pair fixture"
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Show each modem's transcript under a test that failed."""
    report = (yield).get_result()
    for modem in item.stash.get(_MODEMS, ()) if report.failed else ():
        with suppress(RuntimeError):  # after the teardown, the emulator has stopped
            if transcript := "\n".join(map(str, modem.transcript())):
                report.sections.append((f"Transcript of modem {modem.number}", transcript))


@pytest.fixture
def modem_pair(request: pytest.FixtureRequest) -> Iterator[tuple["LiveModem", ...]]:
    """Two Hayes modems that can dial each other, each with a number, a path and an rfc2217 URL.

    They run in a thread of their own, so they serve plain, trio and asyncio tests alike. The mark
    `modems` sets their options, and its `numbers` can ask for more or fewer than two.
    """
    from teled.emulator.live.emulator import EmulatorError

    options: dict[str, Any] = {"fast": True}
    for marker in reversed(list(request.node.iter_markers("modems"))):
        if marker.args:
            pytest.fail("the modems mark takes keywords, as in modems(baud=300)", pytrace=False)
        options |= marker.kwargs
    with ExitStack() as stack:
        try:
            emulator = stack.enter_context(_make_emulator(options))
        except (ValueError, EmulatorError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        modems = request.node.stash[_MODEMS] = tuple(emulator.modems.values())
        yield modems


def _make_emulator(options: dict[str, Any]) -> "Emulator":
    from teled.emulator.exchange import Exchange
    from teled.emulator.faults import PERFECT
    from teled.emulator.live.emulator import Emulator

    def among(names: Iterable[str]) -> dict[str, Any]:
        return {name: options[name] for name in names if name in options}

    known = (*OPTIONS, *asdict(PERFECT))
    if unknown := [name for name in options if name not in known]:
        raise ValueError(
            f"the modems mark has no option {unknown[0]!r}: choose from {', '.join(known)}"
        )
    exchange = Exchange(faults=PERFECT.changed(**among(asdict(PERFECT))), **among(EXCHANGE_OPTIONS))
    given = options.get("numbers", NUMBERS)
    numbers = [str(number) for number in ([given] if isinstance(given, str | int) else given)]
    own = {
        MODEM_OPTIONS[option]: _for_each(numbers, option, value)
        for option, value in among(MODEM_OPTIONS).items()
    }
    for number in numbers:
        exchange.add(number, **{key: each[number] for key, each in own.items() if number in each})
    return Emulator(exchange, rfc2217=dict.fromkeys(numbers, 0), **among(EMULATOR_OPTIONS))


def _for_each(numbers: list[str], option: str, value: Any) -> dict[str, Any]:
    """An option is one value for all, a list in the order of the numbers, or a mapping."""
    if isinstance(value, Mapping):
        if strangers := [str(number) for number in value if str(number) not in numbers]:
            raise ValueError(f"the modems mark has {option} for {strangers[0]}, which is no modem")
        return {str(number): one for number, one in value.items()}
    if not isinstance(value, list | tuple):
        return dict.fromkeys(numbers, value)
    if len(value) != len(numbers):
        raise ValueError(f"the modems mark needs {len(numbers)} values in {option}, one a modem")
    return dict(zip(numbers, value, strict=True))
