"""The `teled` command: the daemon's flags, and subcommands that are imported only when used."""

from importlib import import_module
from pathlib import Path

import click

from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.system import NeedsPosix, require_posix

# The headings of --help. Under each, a subcommand and the module in this package that defines it.
GROUPS = {
    "Play": {
        "solo": "solo",
        "host": "friends",
        "join": "friends",
        "play": "play",
        "demo": "demo.command",
    },
    "Make a call": dict.fromkeys(("status", "dial", "answer", "hangup", "say"), "calls"),
    "Play a move at a time": dict.fromkeys(
        ("start", "move", "moves", "wait", "board", "hint", "offer", "accept", "decline"), "playing"
    )
    | dict.fromkeys(("resign", "claim", "reset", "open"), "playing"),
    "Meet others": dict.fromkeys(
        ("who", "challenge", "seek", "challenges", "withdraw", "rematch", "scores"), "club"
    )
    | dict.fromkeys(("tell", "shout", "ignore", "mail"), "club"),
    "Saved games": {"review": "review", "analyse": "analyse"}
    | dict.fromkeys(("games", "export", "abandon"), "records")
    | dict.fromkeys(("import", "backup", "restore"), "copying"),
    "Run a line": {"check": "check", "unit": "unit", "door": "door"}
    | dict.fromkeys(("calls", "block", "unblock", "forget"), "callers")
    | dict.fromkeys(("users", "kick", "passwd", "welcome"), "accounts"),
    "Bots and scripts": {"bot": "bot", "match": "match.command", "watch": "calls", "rpc": "calls"},
    "Test": {"emulate": "emulate", "replay": "replay", "dump": "replay"},
}
COMMANDS = {name: module for group in GROUPS.values() for name, module in group.items()}
# What these commands cannot do without. None stands for the daemon.
POSIX_ONLY = {
    None: "the daemon's socket",
    "check": "a serial port",
    "emulate": "the emulator",
    "demo": "the emulator",
    "door": "the daemon's socket",
    "match": "the daemon's socket",
}


class LazyGroup(click.Group):
    """Keeps trio and construct out of the one-shot commands, which must start quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__package__}.{COMMANDS[cmd_name]}")
        # Python has its own use for `import` and `open`.
        command: click.Command = vars(module).get(f"{cmd_name}_command") or vars(module)[cmd_name]
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except NeedsPosix as error:
            raise CommandFailed(str(error)) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, names in GROUPS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            rows = [(name.ljust(width), c.get_short_help_str(80)) for name, c in commands if c]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The commands come first, since most people want one of them."""
        self.format_commands(ctx, formatter)
        records = (parameter.get_help_record(ctx) for parameter in self.get_params(ctx))
        with formatter.section("The daemon's options"):
            formatter.write_dl([record for record in records if record])


_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


@click.group(
    cls=LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--port",
    metavar="PORT",
    multiple=True,
    help="A device, or a socket://, listen:// or rfc2217:// URL. Give it once for each line.",
)
@click.option("--baud", type=int, metavar="N", help="300 to 115200.  [default: 2400]")
@click.option("--flow", metavar="KIND", help="none, rtscts or xonxoff.  [default: none]")
@click.option("--direct/--modem", default=None, help="A cable with no modem, or a modem.")
@click.option("--auto-answer/--no-auto-answer", default=None, help="Pick up incoming calls.")
@click.option("--rings", type=int, metavar="N", help="Rings before picking up.  [default: 1]")
@click.option(
    "--idle-timeout",
    type=float,
    metavar="SECONDS",
    help="Hang up when nobody acts; 0 is never.  [default: 300 on a modem with --guests]",
)
@click.option("--redial", type=int, metavar="N", help="Tries after a lost carrier.  [default: 3]")
@click.option("--name", metavar="NAME", help="What the opponent sees.  [default: teled]")
@click.option(
    "--socket", metavar="PATH", help="Where clients connect.  [default: by the first port]"
)
@click.option("--socket-group", metavar="GROUP", help="Let this group use the socket too.")
@click.option("--state-dir", metavar="DIR", help="Where the store is.  [default: one an account]")
@click.option("--record", metavar="DIR", help="Write a recording of each call there.")
@click.option("--secret-file", metavar="FILE", help="Talk only to a peer with the same secret.")
@click.option("--guests/--no-guests", default=None, help="Let callers with only a terminal play.")
@click.option("--ssh/--no-ssh", default=None, help="Let guests in by ssh.  [default: as --guests]")
@click.option("--max-callers", type=int, metavar="N", help="At once, on all lines.  [default: 500]")
@click.option("--bot", type=float, metavar="LEVEL", help="The computer plays for home: 1 to 3.")
@click.option(
    "--call-limit",
    type=float,
    metavar="MINUTES",
    help="Hang up on a caller after this long; 0 is never.  [default: 120 with --bot]",
)
@click.option(
    "--game-limit",
    type=int,
    metavar="N",
    help="New games a day from one caller; 0 is any number.  [default: 500]",
)
@click.option("--call-log/--no-call-log", default=None, help="Keep a log for `teled calls`.")
@click.option("--config", type=_FILE, help="A TOML file of these settings. Flags override it.")
@click.option("--instance", metavar="NAME", help="As a service: /etc/teled/NAME.toml, /dev/NAME.")
@click.version_option(package_name="teled", message="teled %(version)s")
@click.pass_context
def main(ctx: click.Context, /, config: Path | None, instance: str | None, **flags: object) -> None:
    """Play two-player games, with live chat, over a modem, a serial cable or a network.

    With no command this is the daemon, in the foreground. The commands are its clients and tools.

    \b
    Examples:
      teled solo
      teled host
      teled --port /dev/ttyUSB0 --auto-answer --name Home
    """
    command = ctx.invoked_subcommand
    if command is None:
        from teled.daemon.cli import serve

        if all(value in (None, ()) for value in ctx.params.values()) and not serve.is_configured():
            raise click.exceptions.NoArgsIsHelpError(ctx)
        require_posix(POSIX_ONLY[None])
        serve.run(config, instance, flags)
    elif given := [name for name, value in ctx.params.items() if value not in (None, ())]:
        flag = "--" + given[0].replace("_", "-")
        raise BadInput(f"{flag} is the daemon's here: a command's own options go after `{command}`")
    elif command in POSIX_ONLY:
        require_posix(POSIX_ONLY[command])
