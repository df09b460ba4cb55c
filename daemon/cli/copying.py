"""The commands that copy a store to a file and back, and that add games from files."""

from contextlib import closing
from itertools import islice
from pathlib import Path

import click

from teled.daemon.cli.connecting import show, socket_option
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.stations import all_stations, daemons_folder, one_station, state_dir_option

GAMES_AT_A_TIME = 20  # in one transaction, during which a daemon cannot write

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("file", type=_PATH)
@socket_option
@state_dir_option
def backup(file: Path, socket: str | None, state_dir: Path | None) -> None:
    """Copy the store to FILE, even in mid-game. The copy has the station's private key.

    \b
    Example:
      teled backup teled-backup.db
    """
    from teled.daemon.store.backup import back_up
    from teled.daemon.store.folder import is_state_folder

    with one_station(socket, state_dir) as station:
        if not is_state_folder(folder := station.readable_folder):
            raise CommandFailed(f"there is no store in {folder}; --state-dir names another folder")
        back_up(folder, file)
    show(f"copied the store of {folder} to {file}")


@click.command()
@click.argument("file", type=_PATH)
@socket_option
@state_dir_option
def restore(file: Path, socket: str | None, state_dir: Path | None) -> None:
    """Put a backup in place of the store, which is kept beside it. Stop the daemon first.

    It goes to the station of which it is a backup, or else to the daemon's usual folder.

    \b
    Example:
      teled restore teled-backup.db
    """
    from teled.daemon.store import backup as backups
    from teled.daemon.store.folder import FolderInUse

    with all_stations(socket, state_dir, may_be_new=True) as stations:
        folders = [each.folder for each in stations if each.folder]
        if stations and stations[0].is_named:
            folder = stations[0].readable_folder
        else:
            folder = backups.folder_of(file, folders, daemons_folder())
        try:
            kept = backups.restore(folder, file)
        except FolderInUse:
            raise CommandFailed(f"a daemon is running on {folder}: stop it first") from None
    show(f"restored the store of {folder}" + (f"; the one before is {kept}" if kept else ""))


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_PATH)
@socket_option
@state_dir_option
def import_command(files: tuple[Path, ...], socket: str | None, state_dir: Path | None) -> None:
    """Add the games of PGN files, or of folders of them, to your saved games.

    They count in no score, and are not played on. A game with a fault is named and left out.

    \b
    Example:
      teled import games.pgn
    """
    from teled.daemon.replay.pgn_files import read_games
    from teled.daemon.store import imported
    from teled.daemon.store.folder import open_to_write

    found = read_games(files)
    sound = added = faults = 0
    with one_station(socket, state_dir, may_be_new=True) as station:
        while batch := list(islice(found, GAMES_AT_A_TIME)):
            for problem in filter(None, (each.problem for each in batch)):
                faults += 1
                BadInput(problem).show()
            tables = [imported.table_of(e.record) for e in batch if e.record and not e.problem]
            if tables:
                with closing(open_to_write(station.readable_folder)) as store:
                    sound, added = sound + len(tables), added + imported.add(store, tables)
    if sound:
        known = f"; {sound - added} of the {sound} you had already" if added < sound else ""
        show(f"added {added} game{'s' * (added != 1)}{known}")
    if faults:
        raise click.exceptions.Exit(1 if sound else 2)
