"""A session with a table to write to, and calls of seqcache.compare in it."""

from types import SimpleNamespace

import psycopg2
import pytest

STATE = """
    SELECT (SELECT md5(string_agg(t::text, '' ORDER BY id)) FROM t),
           ARRAY(SELECT relname FROM pg_class WHERE oid >= 16384 ORDER BY 1),
           ARRAY(SELECT name || setting || source FROM pg_settings ORDER BY 1), current_user,
           ARRAY(SELECT name FROM pg_cursors)"""


class Session:
    fill = "INSERT INTO t (n) SELECT generate_series(1, 1000)"

    def __init__(self, cursor):
        self.cursor = cursor

    def run(self, sql, *parameters):
        self.cursor.execute(sql, parameters or None)
        return self.cursor.fetchall() if self.cursor.description else None

    def compare(self, *arguments):
        [row] = self.run(f"SELECT * FROM seqcache.compare({', '.join(['%s'] * len(arguments))})",
                         *arguments)
        return SimpleNamespace(**{c.name: value for c, value in zip(self.cursor.description, row)})

    def error(self, *arguments):
        with pytest.raises(psycopg2.Error) as failure:
            self.compare(*arguments)
        return failure.value.diag

    def counters(self):
        """Those that have moved since the last call."""
        moved = self.run("SELECT counter, session_value FROM seqcache.stats "
                         "WHERE session_value > 0")
        self.run("SELECT seqcache.reset_stats()")
        return dict(moved)

    def state(self):
        return self.run(STATE)


@pytest.fixture
def session(cursor):
    session = Session(cursor)
    session.run("""
        CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE t (id bigserial PRIMARY KEY, n int, parent int DEFAULT 1 REFERENCES parent);
        CREATE INDEX ON t (n); INSERT INTO t (n) SELECT generate_series(1, 500); ANALYZE t;
        CREATE TABLE log (n int); LOAD 'plpgsql'""")
    session.counters()
    return session
