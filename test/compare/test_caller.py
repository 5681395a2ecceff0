"""The statement runs as the caller's own would, and the caller's transaction stays as it was."""

from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

LOCKS = """SELECT relation::regclass::text FROM pg_locks
           WHERE pid = pg_backend_pid() AND relation >= 16384 AND mode <> 'SIReadLock'"""
DEFER = "ALTER TABLE t ALTER CONSTRAINT t_parent_fkey DEFERRABLE INITIALLY DEFERRED"
ORPHAN = "INSERT INTO t (parent) VALUES (2)"


@pytest.fixture
def clerk(session, database):
    """A role that may use the table and nothing else."""
    name = f"clerk_{database}"
    session.run(f"CREATE ROLE {name}; GRANT ALL ON t, t_id_seq TO {name}")
    yield name
    session.run(f"RESET ROLE; DROP OWNED BY {name}; DROP ROLE {name}")


def test_rights(session, clerk):
    session.run(f"SET ROLE {clerk}")
    assert session.compare(session.fill).level == "batches"
    for statement in ["INSERT INTO log VALUES (1)", "INSERT INTO t (n) SELECT id FROM parent",
                      "COPY t FROM 'numbers'", "COPY t FROM PROGRAM 'true'",
                      "CREATE TABLE made AS SELECT 1"]:
        assert session.error(statement).sqlstate == "42501"


def test_row_level_security(session, clerk):
    session.run(f"""ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (n <= 100);
                    SET ROLE {clerk}""")
    assert session.compare("UPDATE t SET n = -n").rows == 100
    assert session.compare("INSERT INTO t (n) SELECT generate_series(1, 100)").level == "batches"
    assert "row-level security" in session.error(session.fill).message_primary


def test_search_path_and_own_uncommitted_rows(session):
    session.run("""BEGIN; CREATE SCHEMA "my schema"; SET LOCAL search_path = "my schema", public;
                   CREATE TABLE t AS SELECT generate_series(1, 7) n""")
    assert session.compare("DELETE FROM t").rows == 7
    assert session.run("COMMIT; SELECT count(*) FROM \"my schema\".t") == [(7,)]


@pytest.mark.parametrize("level", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_the_transaction_goes_on(server, database, session, level):
    session.run(f"BEGIN ISOLATION LEVEL {level}; SELECT 1")
    server.query("INSERT INTO t (n) VALUES (0)", dbname=database)
    assert session.compare("UPDATE t SET n = -n").rows == 500 + (level == "READ COMMITTED")
    session.compare(session.fill)
    # As after any savepoint, the server keeps a sequence locked.
    assert session.run(LOCKS) == [("t_id_seq",)]
    session.run(f"{session.fill}; COMMIT")
    assert session.run("SELECT count(*), min(n) FROM t") == [(1501, 0)]


def test_inside_a_batched_tables_insert_and_a_cursor(session):
    session.run("""INSERT INTO t (n) SELECT rows
                   FROM generate_series(1, 20) i, seqcache.compare(%s || ' LIMIT ' || i * 10, 1)""",
                session.fill)
    assert session.run("SELECT count(*), sum(n) FROM t WHERE id > 500") == [(20, 2100)]
    session.run("DECLARE c CURSOR WITH HOLD FOR SELECT rows FROM seqcache.compare(%s)",
                session.fill)
    assert session.run("FETCH c") == [(1000,)]


@pytest.mark.parametrize("setup, statement, code", [
    (DEFER, ORPHAN, "23503"),
    (DEFER, "INSERT INTO t (parent) SELECT 1 + i / 900 FROM generate_series(1, 1000) i", "23503"),
    ("ALTER TABLE t ADD UNIQUE (n) INITIALLY DEFERRED", "UPDATE t SET n = 1", "23505"),
    ("""CREATE FUNCTION no() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$;
        CREATE CONSTRAINT TRIGGER no AFTER DELETE ON t INITIALLY DEFERRED FOR EACH ROW
            EXECUTE FUNCTION no()""", "DELETE FROM t", "P0001"),
])
def test_checks_at_commit_raise_their_errors(session, setup, statement, code):
    session.run(setup)
    before = session.state()
    assert session.error(statement).sqlstate == code
    assert session.state() == before


def test_checks_at_commit_are_measured(session):
    session.run("""
        CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            PERFORM pg_sleep(0.05), pg_logical_emit_message(true, '', repeat('x', 100000));
            RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON log INITIALLY DEFERRED FOR EACH ROW
            EXECUTE FUNCTION slow()""")
    result = session.compare("INSERT INTO log VALUES (1)", 1)
    assert min(result.off_ms, result.on_ms) >= 50
    assert min(result.off_wal_bytes, result.on_wal_bytes) > 100000


def test_a_check_stays_deferred_until_the_statement_ends(session):
    session.run(f"""{DEFER};
        CREATE FUNCTION adopt() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN INSERT INTO parent VALUES (2); RETURN NULL; END $$;
        CREATE TRIGGER adopt AFTER INSERT ON t EXECUTE FUNCTION adopt()""")
    assert session.compare(ORPHAN).rows == 1
    session.run("BEGIN; SET CONSTRAINTS t_parent_fkey IMMEDIATE")
    assert session.error(ORPHAN).sqlstate == "23503"


def test_the_callers_constraint_modes_are_kept(session):
    session.run("ALTER TABLE t ALTER CONSTRAINT t_parent_fkey DEFERRABLE")
    session.run("BEGIN; SET CONSTRAINTS t_parent_fkey DEFERRED")
    session.compare(session.fill)
    session.run(ORPHAN)
    with pytest.raises(psycopg2.errors.ForeignKeyViolation):
        session.run("COMMIT")


@pytest.mark.parametrize("pending", [ORPHAN, "DELETE FROM parent"])
def test_the_callers_pending_checks_are_refused_and_kept(session, pending):
    session.run(DEFER)
    session.run(f"BEGIN; {pending}; SAVEPOINT s")
    error = session.error("INSERT INTO log VALUES (1)")
    assert error.sqlstate == "55000" and "SET CONSTRAINTS" in error.message_hint
    with pytest.raises(psycopg2.errors.ForeignKeyViolation):
        session.run("ROLLBACK TO s; COMMIT")


def test_checks_that_the_caller_has_fired_are_not_fired_again(session):
    session.run(DEFER)
    session.run(f"BEGIN; SAVEPOINT s; {session.fill}; SET CONSTRAINTS ALL IMMEDIATE")
    assert "fkey_probes" in session.counters()
    session.compare("INSERT INTO log VALUES (1)")
    session.run("COMMIT")
    assert not [name for name in session.counters() if name.startswith("fkey")]


@pytest.mark.parametrize("side", ["on", "off"])
def test_an_error_that_the_caller_catches_leaves_nothing(session, side):
    before = session.state()
    statement = f"""INSERT INTO t (n) SELECT 1 / (i < 900 OR current_setting('seqcache.enabled')
        <> set_config('application_name', '{side}', false))::int FROM generate_series(1, 1000) i"""
    error = session.error(statement)
    assert error.sqlstate == "22012" and error.context.endswith(f"fast paths {side}")
    session.run("BEGIN")
    session.run(f"""DO $$ BEGIN PERFORM seqcache.compare($s${statement}$s$);
                    EXCEPTION WHEN division_by_zero THEN INSERT INTO log VALUES (1); END $$""")
    assert sorted(session.run(LOCKS)) == [("log",), ("t_id_seq",)]
    assert session.compare(session.fill).level == "batches"
    assert session.run("COMMIT; TABLE log") == [(1,)]
    assert session.state() == before
    assert session.cursor.connection.notices == []


def test_a_cancel_leaves_nothing(server, database, session):
    before = session.state()
    pid = session.cursor.connection.get_backend_pid()
    sleeps_when_off = f"""WITH new AS ({session.fill} RETURNING 1) SELECT count(*),
        pg_sleep(600 * (current_setting('seqcache.enabled') = 'off')::int) FROM new"""
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(session.error, sleeps_when_off)
        server.wait_until("SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = %s",
                          [pid])
        session.cursor.connection.cancel()
        assert outcome.result().sqlstate == "57014"
    assert session.state() == before
    assert session.compare(session.fill).level == "batches"


def test_what_a_rollback_leaves(session):
    session.run("CREATE EXTENSION pgstattuple; ALTER TABLE t SET (autovacuum_enabled = off)")
    session.compare(session.fill)
    assert session.run("SELECT tuple_count, dead_tuple_count FROM pgstattuple('t')") == [
        (500, 7000)]
    assert session.run("SELECT currval('t_id_seq')") == [(7500,)]
