"""Fixtures that the whole suite shares."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.processes import Lab

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def folder():
    """A scratch folder whose path is short enough to hold a Unix socket."""
    with tempfile.TemporaryDirectory(prefix="teled-") as path:
        yield Path(path)


@pytest.fixture
def lab(folder):
    """Starts real daemons, emulators and cables, and stops them afterwards."""
    lab = Lab(folder)
    yield lab
    lab.close()


@pytest.fixture(scope="session")
def test_data():
    """The folder of real games, which is not part of this repository."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    path = Path(os.environ.get("TELED_TEST_DATA", beside))
    if not path.is_dir():
        pytest.skip("no real games: set TELED_TEST_DATA to the folder that holds them")
    return path


@pytest.fixture(scope="session")
def program():
    """Find a system program. Without it the test is skipped, or fails in CI."""

    def find(name):
        path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find
