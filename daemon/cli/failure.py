"""How a command fails: one line, and an exit status that a script can test."""

import click


class CommandFailed(click.ClickException):
    """The request was understood, and was refused or did not work."""

    exit_code = 1


class BadInput(click.ClickException):
    """The arguments are wrong, or a file cannot be read."""

    exit_code = 2
