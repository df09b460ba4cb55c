"""The flags of `teled emulate`, and the emulator that they describe."""

import textwrap
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from teled.daemon.cli.emulate.options import FAULT_TYPES, PAIR_OPTIONS, gather
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.emulator.faults import Faults
from teled.emulator.models import MODEL_NAMES, model_text
from teled.emulator.personality import PERSONALITIES

if TYPE_CHECKING:
    from teled.emulator.exchange import Exchange
    from teled.emulator.live.emulator import Emulator


def _listing(names: Iterable[str]) -> str:
    return textwrap.indent(textwrap.fill(", ".join(names), 74, break_on_hyphens=False), "  ")


EXAMPLES = f"""\b
Examples:
  teled emulate /tmp/modems
  teled emulate /tmp/modems --model usr --baud 300 --ber 1e-3 --seed 7
  teled emulate /tmp/modems 5550001 5550002,baud=1200,personality=chatty
  teled emulate /tmp/modems --control-lines --run 'picocom $TELED_PORT_5550001'
  teled emulate /tmp/modems --ip232 5550001=25232 --dial-hosts
  teled emulate /tmp/modems --book 5559000=telnet://localhost:2323

\b
Models:
{_listing(MODEL_NAMES)}

\b
Personalities:
{_listing(PERSONALITIES)}
"""


def _fault_options(command: Callable[..., None]) -> Callable[..., None]:
    for fault in reversed(fields(Faults)):
        kind: dict[str, Any] = {"type": fault.type, "metavar": "N"}
        command = click.option(
            f"--{fault.name.replace('_', '-')}",
            default=fault.default,
            show_default=bool(fault.default),
            help=fault.metadata["meaning"],
            **({"is_flag": True} if fault.type is bool else kind),
        )(command)
    return command


def _pair_option(name: str, meaning: str) -> Callable[[Any], Any]:
    return click.option(f"--{name}", multiple=True, metavar=PAIR_OPTIONS[name], help=meaning)


def _show_model(context: click.Context, _: click.Parameter, name: str | None) -> None:
    if name:
        click.echo(model_text(name), nl=False)
        context.exit()


_PATH = click.Path(path_type=Path)


@click.command(epilog=EXAMPLES)
@click.argument("dir", metavar="DIR", type=_PATH, required=False)
@click.argument("modems", metavar="[NUMBER]...", nargs=-1)
@click.option("--config", type=_PATH, metavar="FILE", help="Read options from a TOML file.")
@click.option("--model", default="plain", metavar="NAME|FILE", help="Be this make of modem.")
@click.option(
    "--show-model",
    type=click.Choice(MODEL_NAMES, case_sensitive=False),
    metavar="NAME",
    callback=_show_model,
    is_eager=True,
    expose_value=False,
    help="Print a model's file, to copy and edit.",
)
@click.option("--personality", multiple=True, metavar="NAME", help="Behave as an odd modem does.")
@click.option("--init", default="", metavar="COMMANDS", help="Stored settings, such as S0=1.")
@click.option("--baud", default=2400, show_default=True, metavar="N", help="The modems' top speed.")
@click.option("--fast", is_flag=True, help="Dial, ring and connect in milliseconds.")
@click.option("--unpaced", is_flag=True, help="Pass bytes at once, whatever the speed.")
@click.option("--run", metavar="COMMAND", help="Run a shell command, then exit with its status.")
@click.option("--control-lines", is_flag=True, help="Give COMMAND DTR, DCD, RI and BREAK on ptys.")
@click.option("--mode", metavar="OCTAL", help="The ptys' permissions, such as 666.")
@click.option("--state-dir", type=_PATH, metavar="DIR", help="Keep what &W and &Z store here.")
@_pair_option("device", "Serve that modem on a serial port.")
@_pair_option("tcp", "Serve that modem by plain TCP.")
@_pair_option("ip232", "Serve that modem by ip232, as for VICE.")
@_pair_option("rfc2217", "Serve that modem by RFC 2217.")
@_pair_option("listen", "Ring that modem for each TCP connection. Modems may share a port.")
@click.option("--busy-text", metavar="TEXT", help="What a caller is told when all are busy.")
@_pair_option("book", "Send calls to that number over TCP.")
@click.option("--dial-hosts/--no-dial-hosts", help="Allow ATDT HOST:PORT to reach the network.")
@_pair_option("alias", "Give a number a second one.")
@_fault_options
@click.option("--seed", default=0, metavar="N", help="The same seed gives the same faults.")
@click.option("--verbose", "-v", is_flag=True, help="Show calls and AT commands on standard error.")
@click.pass_context
def emulate(context: click.Context, /, **_: Any) -> None:
    """Emulate Hayes modems that can dial each other.

    Each NUMBER (by default 5550001 and 5550002) gets a pty, linked as DIR/NUMBER. After a NUMBER,
    ",KEY=VALUE" gives that modem a baud, name, model, init, personality or fault of its own.

    COMMAND finds the ptys in $TELED_PORTS and $TELED_PORT_<NUMBER>, and the control socket in
    $TELED_CONTROL. An ADDRESS is [HOST:]PORT for plain TCP, or telnet://HOST:PORT.
    """
    from teled.daemon.cli.emulate.run import serve
    from teled.emulator.live.emulator import EmulatorError

    try:
        options = gather(context)
        raise SystemExit(serve(_make_emulator(options), options["run"]))
    except ValueError as error:
        raise BadInput(str(error)) from None
    except EmulatorError as error:
        raise CommandFailed(str(error)) from None


def _make_emulator(options: dict[str, Any]) -> "Emulator":
    from teled.emulator.exchange import Exchange
    from teled.emulator.live.emulator import Emulator

    exchange = Exchange(
        paced=not options["unpaced"],
        faults=Faults(**{name: options[name] for name in FAULT_TYPES}),
        **{name: options[name] for name in ("baud", "fast", "model", "seed")},
    )
    for number, own in options["modems"]:
        faults = {name: own.pop(name) for name in FAULT_TYPES if name in own}
        own["personality"] = [*options["personality"], *own.get("personality", ())]
        own.setdefault("init", options["init"])
        exchange.add(number, faults=exchange.faults.changed(**faults), **own)
    if options["verbose"]:
        exchange.log = partial(_log, exchange)
    keywords = (*PAIR_OPTIONS, "dial_hosts", "busy_text", "control_lines", "mode", "state_dir")
    return Emulator(exchange, options["dir"], **{name: options[name] for name in keywords})


def _log(exchange: "Exchange", message: str) -> None:
    with suppress(BrokenPipeError):  # the calls outlive a reader such as head
        click.echo(f"{exchange.now:9.3f}  {message}", err=True)
