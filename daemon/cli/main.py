"""The `teled` command: finds a subcommand and imports only that one."""

from importlib import import_module

import click

# Subcommand -> the module in this package that defines it under the same name.
COMMANDS = {
    "demo": "demo",
    "play": "play",
    "bot": "bot",
    "status": "calls",
    "dial": "calls",
    "answer": "calls",
    "hangup": "calls",
    "say": "calls",
    "watch": "calls",
    "rpc": "calls",
    "start": "playing",
    "move": "playing",
    "moves": "playing",
    "wait": "playing",
    "board": "playing",
    "resign": "playing",
    "reset": "playing",
    "games": "records",
    "export": "records",
    "abandon": "records",
    "check": "check",
    "unit": "unit",
    "emulate": "emulate",
    "replay": "replay",
    "dump": "replay",
}


class LazyGroup(click.Group):
    """Keeps trio and construct out of the one-shot commands, which must start quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__package__}.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command


@click.group(cls=LazyGroup)
def main() -> None:
    """Play two-player games over a modem or a serial cable."""
