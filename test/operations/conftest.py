import io
from contextlib import closing

import psycopg2
import pytest


@pytest.fixture
def counters():
    """counters(server) reads seqcache.stats in a new session, so it shows the cluster's values."""
    return lambda server, dbname="postgres": dict(
        server.query("SELECT counter, value FROM seqcache.stats", dbname=dbname))


class Twins:
    """A session with the library and one without, which must answer alike."""

    def __init__(self, ours, stock):
        self.ours, self.stock = ours, stock
        self.version = ours.server_version // 10000
        self.notices = []
        self.seen = {}

    @staticmethod
    def outcome(connection, sql, data):
        connection.notices = notices = []
        with connection.cursor() as cursor:
            try:
                if data is None:
                    cursor.execute(sql)
                else:
                    cursor.copy_expert(sql, io.BytesIO(data.encode(errors="surrogateescape")))
                result = cursor.fetchall() if cursor.description else cursor.rowcount
            except psycopg2.Error as error:
                result = f"{error.pgcode} {error.pgerror}"
            # psycopg2 holds back the notices of a COPY.
            if data is not None and connection.info.transaction_status == 0:
                cursor.execute("SELECT")
        return result, notices

    def same(self, sql, data=None):
        """Returns the rows, the number of rows or the error. `data` is for COPY FROM STDIN."""
        result, self.notices = self.outcome(self.ours, sql, data)
        assert (result, self.notices) == self.outcome(self.stock, sql, data)
        return result

    def run(self, sql, data=None):
        """The same for a statement that must succeed."""
        result = self.same(sql, data)
        assert not isinstance(result, str), result
        return result

    def each(self, sql):
        return [self.outcome(side, sql, None)[0] for side in (self.ours, self.stock)]

    def counted(self):
        """What has been counted since the last call."""
        before, self.seen = self.seen, dict(
            self.outcome(self.ours, "SELECT counter, session_value FROM seqcache.stats", None)[0])
        return {name: value - before.get(name, 0) for name, value in self.seen.items()}


@pytest.fixture(scope="session")
def twin_database(server, stock_server):
    for side in (server, stock_server):
        side.query("CREATE DATABASE twin")
        side.query("CREATE EXTENSION amcheck; CREATE EXTENSION pg_visibility", dbname="twin")
    server.query("CREATE EXTENSION seqcache", dbname="twin")
    return "twin"


@pytest.fixture
def twins(server, stock_server, twin_database):
    """Twins in an empty schema."""
    with closing(server.connect(twin_database)) as ours, \
            closing(stock_server.connect(twin_database)) as stock:
        pair = Twins(ours, stock)
        pair.each("""DROP SCHEMA IF EXISTS trial CASCADE; CREATE SCHEMA trial;
                     SET search_path = trial, public; SET jit = off""")
        yield pair
