"""Fixtures for every pytest suite."""

import itertools
from contextlib import ExitStack

import pytest

from tools.installation import staged
from tools.needs import suite_needs
from tools.server import PRELOAD, Server, driver
from tools.system import ToolError, declare

# An immediate stop loses nothing that the kernel holds, so even crash tests need no fsync.
QUICK = {"fsync": "off"}

database_numbers = itertools.count()


def pytest_configure():
    try:
        driver()
    except ToolError as error:
        raise pytest.UsageError(error) from None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    suite = item.path.parent.name
    declare(suite, suite_needs(suite))


@pytest.fixture(scope="session")
def installation():
    """A private copy of the server under test, with the extension installed."""
    return staged()


@pytest.fixture(scope="session")
def server(installation):
    """A running server with the library preloaded. Tests share it: do not reconfigure it."""
    with Server(installation, {**QUICK, **PRELOAD}) as running:
        yield running


@pytest.fixture(scope="session")
def stock_server(installation):
    """A shared, running server that has not loaded the library."""
    with Server(installation, QUICK) as running:
        yield running


@pytest.fixture
def start_server(installation):
    """start_server(**settings) gives this test a running server of its own."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Server(installation, {**QUICK, **settings}))


@pytest.fixture
def database(server):
    """The name of a new database on `server`, with the extension created."""
    name = f"test_{next(database_numbers)}"
    server.query(f"CREATE DATABASE {name}")
    server.query("CREATE EXTENSION seqcache", dbname=name)
    yield name
    server.query(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def cursor(server, database):
    """A cursor on an autocommit connection to `database`."""
    connection = server.connect(database)
    yield connection.cursor()
    connection.close()
