"""`teled unit`."""

import sys
from pathlib import Path

import click

_HIDDEN_FROM_SERVICES = ("/home", "/root", "/tmp", "/var/tmp")


@click.command()
def unit() -> None:
    """Print the systemd unit template.

    \b
    Example:
      teled unit | sudo tee /etc/systemd/system/teled@.service
    """
    from teled.daemon.service import systemd

    python = Path(sys.executable)
    script = python.with_name("teled")
    command = [str(script)] if script.exists() else [str(python), "-m", __package__]
    click.echo(systemd.unit(command), nl=False)
    places = (python, python.resolve(), Path(__file__).resolve())
    for folder in _HIDDEN_FROM_SERVICES:
        if any(place.is_relative_to(folder) for place in places):
            click.echo(
                f"warning: the service cannot see {folder}, where this teled or its Python is;"
                " install it under /opt and run `teled unit` from there",
                err=True,
            )
