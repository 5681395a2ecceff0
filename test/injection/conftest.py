import pytest

from injector import InjectedServer, Session


@pytest.fixture(scope="session")
def injected_server(installation):
    with InjectedServer(installation) as running:
        running.create_functions()
        yield running


@pytest.fixture
def open_session(injected_server):
    """Opens sessions, whose schema starts out empty."""
    # An earlier test may have crashed it.
    injected_server.restart()
    injected_server.query("DROP SCHEMA IF EXISTS trial CASCADE; CREATE SCHEMA trial")
    sessions = []

    def open_one():
        sessions.append(Session(injected_server))
        return sessions[-1]

    yield open_one
    for session in sessions:
        session.close()
