import pytest

from leaves import EXTENSIONS, Session
from tools.server import PRELOAD, Server


@pytest.fixture(scope="session")
def primary(installation):
    settings = {**PRELOAD, "fsync": "off", "autovacuum": "off", "wal_keep_size": "256MB"}
    with Server(installation, settings) as running:
        running.query(EXTENSIONS)
        yield running


@pytest.fixture
def open_session(primary):
    sessions = []

    def open_one(server=primary):
        sessions.append(Session(server))
        return sessions[-1]

    yield open_one
    for session in sessions:
        session.connection.close()


@pytest.fixture
def session(open_session):
    return open_session()
