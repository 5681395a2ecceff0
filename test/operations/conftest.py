import pytest


@pytest.fixture
def counters():
    """counters(server) reads seqcache.stats in a new session, so it shows the cluster's values."""
    return lambda server, dbname="postgres": dict(
        server.query("SELECT counter, value FROM seqcache.stats", dbname=dbname))
