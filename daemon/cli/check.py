"""`teled check`: tries a port and its modem without dialling."""

from pathlib import Path

import click

from teled.daemon.cli.failure import BadInput, CommandFailed


@click.command()
@click.option(
    "--port", metavar="PORT", help="A device, or a socket://, listen:// or rfc2217:// URL."
)
@click.option("--baud", type=int, metavar="N", help="300 to 115200.  [default: 2400]")
@click.option("--flow", type=click.Choice(["none", "rtscts", "xonxoff"], case_sensitive=False))
@click.option("--direct", is_flag=True, default=None, help="A cable, with no modem.")
@click.option(
    "--config", "file", type=click.Path(path_type=Path), metavar="FILE", help="The daemon's file."
)
@click.option(
    "--report",
    "model_file",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Also write what the modem says, as a model for `teled emulate --model`.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the findings as one JSON object.")
def check(file: Path | None, model_file: Path | None, as_json: bool, **flags: object) -> None:
    """Try a port and its modem, without dialling.

    Looks at permissions, locks, the modem's family and speed, the set-up and DCD, and says what
    to do about each fault. Exits with 1 if the daemon would not work.

    \b
    Example:
      teled check --port /dev/ttyUSB0 --baud 9600
      teled check --port /dev/ttyUSB0 --report my-modem.toml
    """
    import msgspec
    import trio

    from teled.daemon.service import check as checks
    from teled.daemon.service import config
    from teled.daemon.service.ports import PortSettings, check_port_name

    try:
        lines = config.load(file or config.default_file(None), flags).line
        if len(lines) > 1:
            raise ValueError(f"choose a line with --port: {', '.join(each.port for each in lines)}")
        if not lines:
            raise ValueError("no port: give --port, as in `teled check --port /dev/ttyUSB0`")
        [settings] = lines
        check_port_name(settings.port)
        if model_file and (settings.direct or not settings.modem.hayes):
            raise ValueError("--report needs a modem that takes AT commands")
    except ValueError as error:
        raise BadInput(str(error)) from error

    findings: list[checks.Finding] = []

    def report(finding: checks.Finding) -> None:
        findings.append(finding)
        if not as_json:
            click.echo(f"{finding.verdict:8} {finding.check:9} {finding.message}")

    port = PortSettings(settings.port, settings.baud, settings.flow)
    trio.run(checks.check, port, None if settings.direct else settings.modem, report, model_file)
    failed = [finding.check for finding in findings if finding.verdict == "failed"]
    if as_json:
        click.echo(msgspec.json.encode({"ok": not failed, "findings": findings}))
    if failed:
        raise CommandFailed(f"{settings.port} failed the {failed[0]} check")
