"""Keeps each test away from the user's own stores and daemons."""

import pytest


@pytest.fixture(autouse=True)
def own_places(folder, monkeypatch):
    for kind in ("CONFIG_HOME", "STATE_HOME", "RUNTIME_DIR"):
        monkeypatch.setenv(f"XDG_{kind}", str(folder))
    for name in ("TELED_SOCKET", "STATE_DIRECTORY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("teled.daemon.cli.stations.SERVICE_STATE", folder / "services")
    monkeypatch.setattr("teled.daemon.api.paths.SERVICE_FOLDER", folder / "services")
