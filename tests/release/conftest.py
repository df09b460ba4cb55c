"""Earlier releases, taken from this repository's history."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMMITS = {"0.1.0": "c3462af", "0.2.0": "62d145a"}


@pytest.fixture(scope="session", params=COMMITS)
def release(request, tmp_path_factory):
    """Installs a release in a folder. Gives the variables under which Python runs that one."""
    version, site = request.param, tmp_path_factory.mktemp("release")
    packages = ["daemon", "emulator", "games", "wire"]
    command = ["git", "-C", ROOT, "archive", "--prefix=teled/", COMMITS[version], *packages]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        why = f"release {version} is not in this checkout's history: {archive.stderr.decode()}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(site, filter="data")
    (about := site / f"teled-{version}.dist-info").mkdir()
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: teled\nVersion: {version}\n")
    return {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": ""}
