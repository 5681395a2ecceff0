"""A partition whose concurrent detach was interrupted still has its parent's bounds."""

from contextlib import closing

import psycopg2
import pytest


def detach_half(server, database, cursor):
    with closing(server.connect(database)) as reader:
        reader.cursor().execute("BEGIN; TABLE t")
        cursor.execute("SET lock_timeout = 100")
        with pytest.raises(psycopg2.errors.LockNotAvailable):
            cursor.execute("ALTER TABLE t DETACH PARTITION part CONCURRENTLY")
    cursor.execute("RESET lock_timeout; SELECT inhdetachpending FROM pg_inherits")
    assert cursor.fetchall() == [(True,)]


def test_tables_view_with_an_identity_column(server, database, cursor):
    cursor.execute("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY) PARTITION BY LIST (id);"
                   "CREATE TABLE part PARTITION OF t FOR VALUES IN (1)")
    detach_half(server, database, cursor)
    cursor.execute("SELECT table_name::text FROM seqcache.tables ORDER BY 1")
    assert cursor.fetchall() == [("part",), ("t",)]


def test_function_in_the_parents_key_sees_each_row(server, database, cursor):
    cursor.execute("""
        CREATE FUNCTION peek(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
            AS $$ BEGIN RAISE NOTICE '%', currval('t_id_seq'); RETURN 1; END $$;
        CREATE TABLE t (id serial) PARTITION BY LIST (peek(id));
        CREATE TABLE part PARTITION OF t FOR VALUES IN (1)""")
    detach_half(server, database, cursor)
    cursor.execute("INSERT INTO part SELECT FROM generate_series(1, 6)")
    assert {int(notice.split()[1]) for notice in cursor.connection.notices} == set(range(1, 7))
