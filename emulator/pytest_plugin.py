"""Gives any project's tests the fixtures `modem_pair` and `make_modems`.

pytest loads this in every project, so the emulator is imported only when a test asks for it.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from teled.emulator.live.emulator import Emulator
    from teled.emulator.live.modem import LiveModem

NUMBERS = ("5550001", "5550002")
EXCHANGE_OPTIONS = ("fast", "paced", "seed")
EMULATOR_OPTIONS = ("alias", "control_lines", "mode")
# These two kinds, and the faults, can differ from modem to modem.
MODEM_OPTIONS = ("baud", "names", "model", "init", "personality")
PORT_OPTIONS = ("rfc2217", "tcp", "ip232", "listen")
OPTIONS = (*MODEM_OPTIONS, *PORT_OPTIONS, "numbers", *EXCHANGE_OPTIONS, *EMULATOR_OPTIONS)
DEFAULTS = {"fast": True, "rfc2217": True, "numbers": NUMBERS}
DATA_SHOWN_BYTES = 500

Modems = tuple["LiveModem", ...]
_MODEMS = pytest.StashKey[Modems]()  # a test's own, and the session's


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"modems({', '.join(OPTIONS)}, ber, ...): options of the modem_pair fixture"
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Show each modem's transcript and data under a test that failed."""
    report = (yield).get_result()
    modems = item.stash.get(_MODEMS, ())
    if "make_modems" in getattr(item, "fixturenames", ()):
        modems += item.session.stash.get(_MODEMS, ())
    for modem in modems if report.failed else ():
        with suppress(RuntimeError):  # after the teardown, the emulator has stopped
            lines = [str(entry) for entry in modem.transcript()]
            for way, data in (("sent", modem.sent()), ("received", modem.received())):
                lines += [f"last {way}: {data[-DATA_SHOWN_BYTES:]!r}"] if data else []
            if lines:
                report.sections.append((f"Transcript of modem {modem.number}", "\n".join(lines)))


@pytest.fixture
def modem_pair(request: pytest.FixtureRequest) -> Iterator[Modems]:
    """Two Hayes modems that can dial each other, each with a number, a path and an rfc2217 URL.

    They run in a thread of their own, so they serve plain, trio and asyncio tests alike. The mark
    `modems` sets their options, and its `numbers` can ask for more or fewer than two.
    """
    options: dict[str, Any] = {}
    for marker in reversed(list(request.node.iter_markers("modems"))):
        if marker.args:
            pytest.fail("the modems mark takes keywords, as in modems(baud=300)", pytrace=False)
        options |= marker.kwargs
    with ExitStack() as stack:
        yield _start(stack, request.node.stash, **options)


@pytest.fixture(scope="session")
def make_modems(request: pytest.FixtureRequest) -> Iterator[Callable[..., Modems]]:
    """A function that takes the options of the `modems` mark. Its modems last the whole run."""
    with ExitStack() as stack:
        yield partial(_start, stack, request.session.stash)


def _start(stack: ExitStack, stash: pytest.Stash, /, **options: Any) -> Modems:
    from teled.emulator.live.emulator import EmulatorError

    try:
        emulator = stack.enter_context(_make_emulator(DEFAULTS | options))
    except (ValueError, EmulatorError) as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    modems = tuple(emulator.modems.values())
    stash[_MODEMS] = stash.get(_MODEMS, ()) + modems
    return modems


def _make_emulator(options: dict[str, Any]) -> "Emulator":
    from teled.emulator.exchange import Exchange
    from teled.emulator.faults import PERFECT
    from teled.emulator.live.emulator import Emulator

    fault_names = tuple(asdict(PERFECT))
    known = (*OPTIONS, *fault_names)
    if unknown := [name for name in options if name not in known]:
        raise ValueError(
            f"the modems mark has no option {unknown[0]!r}: choose from {', '.join(known)}"
        )
    given = options["numbers"]
    numbers = [str(number) for number in ([given] if isinstance(given, str | int) else given)]

    def among(names: Iterable[str]) -> dict[str, Any]:
        return {name: options[name] for name in names if name in options}

    def own(number: str, names: Iterable[str]) -> dict[str, Any]:
        each = {name: _for_each(numbers, name, value) for name, value in among(names).items()}
        return {name: values[number] for name, values in each.items() if number in values}

    exchange = Exchange(**among(EXCHANGE_OPTIONS))
    keywords: dict[str, Any] = {name: {} for name in PORT_OPTIONS} | among(EMULATOR_OPTIONS)
    for number in numbers:
        settings = own(number, MODEM_OPTIONS)
        if "names" in settings:
            settings["name"] = settings.pop("names")
        exchange.add(number, faults=PERFECT.changed(**own(number, fault_names)), **settings)
        for name, address in own(number, PORT_OPTIONS).items():
            if address is not None and address is not False:
                keywords[name][number] = 0 if address is True else address
    return Emulator(exchange, **keywords)


def _for_each(numbers: list[str], option: str, value: Any) -> dict[str, Any]:
    """An option is one value for all, a list in the order of the numbers, or a mapping."""
    if isinstance(value, Mapping):
        if strangers := [str(number) for number in value if str(number) not in numbers]:
            raise ValueError(f"the modems mark has {option} for {strangers[0]}, which is no modem")
        return {str(number): one for number, one in value.items()}
    if option == "personality" or not isinstance(value, list | tuple):  # its list is for all
        return dict.fromkeys(numbers, value)
    if len(value) != len(numbers):
        raise ValueError(f"the modems mark needs {len(numbers)} values in {option}, one a modem")
    return dict(zip(numbers, value, strict=True))
