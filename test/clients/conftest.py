import pytest

from books import Books


@pytest.fixture
def books(server, database):
    return Books(server, database)
