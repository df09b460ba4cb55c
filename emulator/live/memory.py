"""Keeps what &W, &Y and &Z store in a file for each modem."""

import json
import logging
import os
import tempfile
from functools import partial
from pathlib import Path

from teled.emulator.modem.modem import Modem

FILE_BYTES = 1024 * 1024

logger = logging.getLogger("teled.emulator")


def keep_memory(modem: Modem, folder: Path) -> None:
    """Load the modem's file, and save it at each change. Raises ValueError or OSError."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # fail now, and not at the first &W
    path = folder / f"{modem.number}.json"
    if path.exists():
        with path.open("rb") as file:
            data = file.read(FILE_BYTES)
        try:
            modem.restore(json.loads(data))
        except (ValueError, RecursionError) as error:
            advice = "mend it, or remove it for the factory's settings"
            raise ValueError(f"cannot load {path}: {error}; {advice}") from None
    modem.on_store = partial(_save, modem, path)


def _save(modem: Modem, path: Path) -> None:
    """Replace the file whole, before the modem says OK."""
    unfinished = path.with_suffix(".new")
    try:
        with open(unfinished, "w", opener=partial(os.open, mode=0o600)) as file:
            json.dump(modem.memory(), file, indent=1)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        logger.warning("cannot save %s: %s", path, error.strerror)
