import pytest

from tests.daemon.api.fakes import serving, serving_in_thread


@pytest.fixture
async def daemon(folder):
    async with serving(folder / "api.sock") as fake:
        yield fake


@pytest.fixture
def threaded(folder):
    with serving_in_thread(folder / "api.sock") as fake:
        yield fake
