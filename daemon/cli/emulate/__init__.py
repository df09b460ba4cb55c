"""`teled emulate`: Hayes modems on ptys, joined by a telephone exchange."""

from teled.daemon.cli.emulate.command import emulate

__all__ = ["emulate"]
