import os

import pytest

from twin_loads import twin_loads


@pytest.fixture(scope="session")
def seed():
    return int(os.environ.get("SEQCACHE_SEED", 1))


@pytest.fixture(scope="session")
def shared_twins(stock_server, server):
    with twin_loads(stock_server, server) as twins:
        yield twins


@pytest.fixture
def twins(shared_twins):
    yield shared_twins
    shared_twins.execute("ROLLBACK")
    shared_twins.execute("RESET ALL; DISCARD TEMP")
