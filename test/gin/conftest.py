import pytest

from searchable import SETUP, Session


@pytest.fixture
def open_session(server, database):
    """open_session(kind) connects to a database that has the extensions and functions."""
    server.query(SETUP, dbname=database)
    sessions = []

    def open_one(kind="texts"):
        sessions.append(Session(server.connect(database), kind))
        return sessions[-1]

    yield open_one
    for session in sessions:
        session.connection.close()
