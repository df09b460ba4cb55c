import pytest

from tests.daemon.api.fakes import Raw, serving


@pytest.fixture
async def daemon(folder):
    async with serving(folder / "api.sock") as fake:
        yield fake


@pytest.fixture
async def connect(daemon):
    clients = []

    def connect():
        clients.append(Raw(daemon.path))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()
