"""seqcache.sequences and seqcache.repair beside other sessions, across crashes and at size."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg2
import pytest

from tools.server import PRELOAD

PROBLEMS = "SELECT sequence::text, problem FROM seqcache.sequences ORDER BY 1"
IMPORTED = "CREATE TABLE t (id bigserial PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 500)"


@contextmanager
def repeating(server, database, *statements):
    """Runs each statement over and over in a session of its own. Any error fails the test."""
    done = threading.Event()

    def repeat(statement):
        with closing(server.connect(database)) as connection:
            while not done.is_set():
                connection.cursor().execute(statement)

    with ThreadPoolExecutor(len(statements)) as pool:
        sessions = [pool.submit(repeat, statement) for statement in statements]
        try:
            yield
        finally:
            done.set()
        for session in sessions:
            session.result()


def test_concurrent_inserts_do_not_look_like_imports(server, database, cursor):
    cursor.execute("CREATE TABLE t (id bigserial PRIMARY KEY, n int)")
    with repeating(server, database, "INSERT INTO t DEFAULT VALUES",
                   "INSERT INTO t (n) SELECT generate_series(1, 20)"):
        server.wait_until("SELECT count(*) > 0 FROM t", dbname=database)
        for _ in range(150):
            cursor.execute(PROBLEMS)
            assert cursor.fetchall() == [("t_id_seq", None)]


def test_repair_beside_inserts_never_repeats_an_id(server, database, cursor):
    # Imports go to another table of the sequence, so a duplicate in drawn can only be a step back.
    cursor.execute("""CREATE SEQUENCE s INCREMENT 3;
                      CREATE TABLE drawn (id bigint PRIMARY KEY DEFAULT nextval('s'), n int);
                      CREATE TABLE imported (id bigint PRIMARY KEY DEFAULT nextval('s'))""")
    moves = 0
    with repeating(server, database, "INSERT INTO drawn DEFAULT VALUES",
                   "INSERT INTO drawn (n) SELECT generate_series(1, 20)"):
        for attempt in range(150):
            cursor.execute("""INSERT INTO imported SELECT last_value + 3 * 2 ^ %s FROM s
                              ON CONFLICT DO NOTHING;
                              SELECT FROM seqcache.repair(false) WHERE moved""", [attempt % 16])
            moves += cursor.rowcount
    cursor.execute("SELECT count(*) > 0, bool_and(id % 3 = 1) FROM drawn")
    assert cursor.fetchall() == [(True, True)] and moves > 0


def test_repair_leaves_a_sequence_that_has_overtaken_it(server, database, cursor):
    cursor.execute(IMPORTED)
    cursor.execute("BEGIN; LOCK t")
    with ThreadPoolExecutor() as pool:
        repair = pool.submit(server.query, "SELECT * FROM seqcache.repair(false)", dbname=database)
        try:
            server.wait_until("SELECT count(*) = 1 FROM pg_locks WHERE NOT granted")
            cursor.execute("SELECT setval('t_id_seq', 900)")
        finally:
            cursor.execute("COMMIT")
    assert repair.result() == [("t_id_seq", 901, 901, False, "it has passed the rows meanwhile")]
    assert server.query("SELECT nextval('t_id_seq')", dbname=database) == [(901,)]


def test_tables_come_and_go_meanwhile(server, database, cursor):
    cursor.execute(IMPORTED)
    with repeating(server, database, "CREATE TABLE IF NOT EXISTS brief (id serial PRIMARY KEY)"
                   "; COMMIT; SELECT pg_sleep(0.002); DROP TABLE brief"):
        for _ in range(150):
            cursor.execute(PROBLEMS)
            assert [row for row in cursor if row[1]] == [("t_id_seq", "behind")]


def test_deep_expressions_do_not_stop_the_view(cursor):
    cursor.execute("CREATE SEQUENCE s; CREATE FUNCTION f0() RETURNS bigint RETURN nextval('s')")
    for n in range(1, 8):
        cursor.execute(f"CREATE FUNCTION f{n}() RETURNS bigint RETURN f{n - 1}(){' + 1' * 2500}")
    cursor.execute(f"CREATE TABLE deep (id bigint DEFAULT f7()); {IMPORTED}; {PROBLEMS}")
    assert cursor.fetchall() == [("s", "unchecked"), ("t_id_seq", "behind")]


def test_a_locked_table_is_reported_after_lock_timeout(server, database, cursor):
    cursor.execute(f"{IMPORTED}; CREATE TABLE other (id serial)")
    cursor.execute("BEGIN; LOCK t")
    assert server.query(f"SET lock_timeout = '200ms'; {PROBLEMS}", dbname=database) == [
        ("other_id_seq", None), ("t_id_seq", "unchecked")]
    # A filter keeps the view away from the other tables.
    assert server.query("""SELECT problem FROM seqcache.sequences
                           WHERE table_name = 'other'::regclass""", dbname=database) == [(None,)]


def test_a_locked_sequence_is_reported_after_lock_timeout(server, database, cursor):
    cursor.execute(f"{IMPORTED}; CREATE TABLE other (id serial)")
    cursor.execute("BEGIN; TRUNCATE t RESTART IDENTITY")
    assert server.query(f"SET lock_timeout = '200ms'; {PROBLEMS}", dbname=database) == [
        ("other_id_seq", None), ("t_id_seq", "unchecked")]


def test_another_sessions_temporary_table_does_not_hide_a_sequence(server, database, cursor):
    cursor.execute("CREATE SEQUENCE s MAXVALUE 100 START 99")
    cursor.execute("CREATE TEMP TABLE t (id int DEFAULT nextval('s'))")
    assert server.query(PROBLEMS, dbname=database) == [("s", "nearly exhausted")]


def test_a_table_that_is_rewritten_meanwhile_does_not_look_empty(server, database, cursor):
    cursor.execute(IMPORTED)
    cursor.execute("BEGIN; ALTER TABLE t ADD noise float DEFAULT random()")
    with ThreadPoolExecutor() as pool:
        problems = pool.submit(server.query, PROBLEMS, dbname=database)
        try:
            server.wait_until("SELECT count(*) = 1 FROM pg_locks WHERE NOT granted")
        finally:
            cursor.execute("COMMIT")
    assert problems.result() == [("t_id_seq", "unchecked")]
    assert server.query(PROBLEMS, dbname=database) == [("t_id_seq", "behind")]


@pytest.mark.parametrize("estimates", ["false", "true"])
@pytest.mark.parametrize("type", ["smallint", "bigint", "numeric"])
def test_a_shards_rows_are_compared_for_their_owner(server, database, cursor, type, estimates):
    cursor.execute(f"""CREATE EXTENSION postgres_fdw;
        CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host %s, port %s, dbname %s, use_remote_estimate %s);
        CREATE USER MAPPING FOR CURRENT_USER SERVER shard OPTIONS (user 'postgres');
        CREATE SEQUENCE s AS smallint;
        CREATE TABLE t (n text, id {type} DEFAULT nextval('s')) PARTITION BY RANGE (id);
        CREATE TABLE near PARTITION OF t FOR VALUES FROM (1) TO (10);
        CREATE FOREIGN TABLE far PARTITION OF t DEFAULT SERVER shard OPTIONS (table_name 'stored');
        CREATE TABLE stored (n text, id {type});
        INSERT INTO near (id) VALUES (1); INSERT INTO stored (id) VALUES (-1), (500), (32767)
        """, [server.host, str(server.port), database, estimates])
    assert server.query(f"SET ROLE pg_read_all_data; {PROBLEMS}", dbname=database) == [
        ("s", "unchecked")]
    cursor.execute("SELECT new_next, moved FROM seqcache.repair(false)")
    assert cursor.fetchall() == [(501, True)]
    cursor.execute("ALTER TABLE stored RENAME TO gone")
    assert server.query(PROBLEMS, dbname=database) == [("s", "unchecked")]


def test_concurrent_inserts_into_a_shard_do_not_look_like_imports(server, database, cursor):
    cursor.execute("""CREATE EXTENSION postgres_fdw;
        CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host %s, port %s, dbname %s);
        CREATE USER MAPPING FOR CURRENT_USER SERVER shard OPTIONS (user 'postgres');
        CREATE TABLE t (id serial) PARTITION BY RANGE (id); CREATE TABLE stored (id int);
        CREATE TABLE near PARTITION OF t FOR VALUES FROM (MINVALUE) TO (1);
        CREATE FOREIGN TABLE far PARTITION OF t DEFAULT SERVER shard OPTIONS (table_name 'stored')
        """, [server.host, str(server.port), database])
    # The view waits here after its look at the sequence, and before it reaches the shard.
    cursor.execute("BEGIN; LOCK near")
    with ThreadPoolExecutor() as pool:
        health = pool.submit(server.query, "SELECT next_value, problem FROM seqcache.sequences",
                             dbname=database)
        try:
            server.wait_until("SELECT count(*) = 1 FROM pg_locks WHERE NOT granted")
            cursor.execute("INSERT INTO far DEFAULT VALUES")
        finally:
            cursor.execute("COMMIT")
    assert health.result() == [(2, None)]


def test_other_foreign_tables_are_unchecked(server, database, cursor):
    cursor.execute("""CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
        CREATE FOREIGN TABLE t (id serial) SERVER files OPTIONS (program 'echo 5')""")
    assert server.query(PROBLEMS, dbname=database) == [("t_id_seq", "unchecked")]


def test_other_sessions_temporary_sequences_are_left_out(server, database, cursor):
    cursor.execute("CREATE TEMP SEQUENCE free; " + IMPORTED.replace("TABLE", "TEMP TABLE"))
    assert server.query(PROBLEMS, dbname=database) == []
    cursor.execute("BEGIN READ ONLY; SELECT new_next, moved FROM seqcache.repair(false)")
    assert cursor.fetchall() == [(501, True)]


def test_altering_the_sequence_discards_other_sessions_caches(server, database, cursor):
    cursor.execute(f"{IMPORTED}; ALTER SEQUENCE t_id_seq CACHE 20; SELECT nextval('t_id_seq')")
    server.query("SELECT seqcache.repair(false)", dbname=database)
    with pytest.raises(psycopg2.errors.UniqueViolation):
        cursor.execute("INSERT INTO t DEFAULT VALUES")
    server.query("ALTER SEQUENCE t_id_seq CACHE 20", dbname=database)
    cursor.execute("INSERT INTO t DEFAULT VALUES RETURNING id")
    assert cursor.fetchall() == [(501,)]


def test_a_repair_survives_a_crash_and_reaches_the_standby(start_server):
    primary = start_server(**PRELOAD, wal_consistency_checking="all")
    primary.query(f"""CREATE EXTENSION seqcache; {IMPORTED}; SELECT nextval('t_id_seq');
                      CREATE UNLOGGED TABLE u (id serial)""")
    with primary.standby() as standby:
        assert standby.query(PROBLEMS) == [("t_id_seq", "behind")]
        with pytest.raises(psycopg2.errors.ReadOnlySqlTransaction):
            standby.query("SELECT seqcache.repair(false)")
        assert primary.query("SELECT new_next FROM seqcache.repair(false)") == [(501,)]
        standby.catch_up(primary)
        assert standby.query(PROBLEMS) == [("t_id_seq", None)]
    assert primary.query("INSERT INTO t DEFAULT VALUES RETURNING id") == [(501,)]
    primary.crash()
    primary.start()
    assert primary.query(PROBLEMS) == [("t_id_seq", None), ("u_id_seq", None)]


def test_an_index_is_used(cursor):
    cursor.execute("""CREATE DOMAIN key AS int;
                      CREATE TABLE t (id key PRIMARY KEY) WITH (autovacuum_enabled = off);
                      CREATE SEQUENCE s INCREMENT 7 OWNED BY t.id;
                      INSERT INTO t SELECT generate_series(1, 50000)""")
    cursor.execute("SELECT pg_stat_force_next_flush()")
    cursor.execute("BEGIN; SELECT furthest_id FROM seqcache.sequences")
    assert cursor.fetchall() == [(50000,)]
    cursor.execute("""SELECT seq_scan, pg_stat_get_xact_tuples_returned('t_pkey'::regclass) < 10
                      FROM pg_stat_xact_user_tables""")
    assert cursor.fetchall() == [(0, True)]


def test_ten_thousand_sequences_fit_the_default_lock_table(start_server):
    server = start_server(**PRELOAD, autovacuum="off")
    server.query("CREATE EXTENSION seqcache")
    server.query("""DO $$ BEGIN FOR n IN 1..5000 LOOP
        EXECUTE format('CREATE TABLE t%s (id serial PRIMARY KEY, other bigserial);
                        INSERT INTO t%1$s VALUES (%1$s, 0)', n);
        IF n % 100 = 0 THEN COMMIT; END IF;
    END LOOP; END $$""")
    with closing(server.connect()) as connection, connection.cursor() as cursor:
        cursor.execute("BEGIN; SELECT count(*), sum(new_next - 1) FROM seqcache.repair(false)")
        assert cursor.fetchall() == [(5000, sum(range(5001)))]
        cursor.execute("SELECT count(*), count(problem) FROM seqcache.sequences")
        assert cursor.fetchall() == [(10000, 0)]
        cursor.execute("SELECT count(*) < 100 FROM pg_locks WHERE pid = pg_backend_pid()")
        assert cursor.fetchall() == [(True,)]
