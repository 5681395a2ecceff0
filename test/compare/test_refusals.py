"""What seqcache.compare cannot run gets an error with a hint, before anything is written."""

import pytest


@pytest.mark.parametrize("arguments, code, words", [
    ([None], "22004", "statement must not be null"),
    (["DELETE FROM t", None], "22004", "rounds must not be null"),
    *((["DELETE FROM t", rounds], "22023", "between 1 and 1000") for rounds in (0, -1, 1001)),
    *(([text], "42601", "an empty statement") for text in ("", " ; ", "-- nothing")),
    (["DELETE FROM t; DELETE FROM t"], "42601", "several statements"),
    (["DELETE FROM t; COMMIT"], "42601", "several statements"),
    (["DELETE FROM t WHERE n = $1"], "42P02", "no parameter $1"),
    (["EXECUTE purge($1)"], "42P02", "no parameter $1"),
    *(([text], "0A000", "does not itself write") for text in (
        "SELECT nextval('t_id_seq')", "VALUES (1)", "SELECT FROM t FOR UPDATE", "EXECUTE look",
        "WITH w AS (SELECT 1) TABLE w")),
    *(([text], "0A000", f"cannot run {name}") for text, name in (
        ("BEGIN", "BEGIN"), ("COMMIT", "COMMIT"), ("ROLLBACK", "ROLLBACK"),
        ("SAVEPOINT s", "SAVEPOINT"), ("PREPARE TRANSACTION 'x'", "PREPARE TRANSACTION"),
        ("COPY t FROM STDIN", "COPY FROM STDIN"), ("COPY t TO STDOUT", "COPY TO"),
        ("COPY (DELETE FROM t RETURNING *) TO STDOUT", "COPY TO"),
        ("COPY t FROM 'numbers' (FREEZE)", "COPY with FREEZE"), ("VACUUM t", "VACUUM"),
        ("TRUNCATE t", "TRUNCATE"), ("CREATE INDEX ON t (n)", "CREATE INDEX"),
        ("CALL p()", "CALL"), ("DO 'BEGIN END'", "DO"), ("SET work_mem = 64", "SET"),
        ("EXPLAIN ANALYZE DELETE FROM t", "EXPLAIN"), ("PREPARE p AS DELETE FROM t", "PREPARE"))),
    (["INSERT INTO log SELECT rows FROM seqcache.compare('DELETE FROM t')"], "0A000", "inside"),
    (["INSERT INTO log SELECT length(set_config('seqcache.enabled', 'on', false))"], "0A000",
     "changes seqcache.enabled"),
])
def test_refused(session, arguments, code, words):
    session.run("PREPARE look AS TABLE t; PREPARE purge AS DELETE FROM t WHERE n = $1")
    before = session.state()
    error = session.error(*arguments)
    assert (error.sqlstate, words in error.message_primary) == (code, True), error.message_primary
    assert error.message_hint
    assert session.state() == before
    assert session.compare(session.fill, 1).level == "batches"


@pytest.mark.parametrize("statement, code, position", [
    ("DELETE FRM t", "42601", "8"), ("DELETE FROM nowhere", "42P01", "13"),
    ("EXECUTE nothing", "26000", None), ("COPY t FROM 'no such file'", "58P01", None),
    ("INSERT INTO t VALUES (1)", "23505", None)])
def test_the_statements_own_error_points_into_its_text(session, statement, code, position):
    error = session.error(statement)
    assert (error.sqlstate, error.statement_position) == (code, None)
    assert (error.internal_position, error.internal_query) == (position, position and statement)


def test_read_only(session):
    session.run("BEGIN READ ONLY")
    error = session.error(session.fill)
    assert error.sqlstate == "25006" and "read-write" in error.message_hint


def test_standby(start_server):
    primary = start_server()
    primary.query("CREATE EXTENSION seqcache; CREATE TABLE t ()")
    with primary.standby() as standby, pytest.raises(Exception, match="call it on a primary"):
        standby.query("SELECT seqcache.compare('DELETE FROM t')")


def test_parallel_mode(session):
    session.run("""
        CREATE FUNCTION mislabelled() RETURNS int PARALLEL SAFE LANGUAGE plpgsql
            AS $$ BEGIN RETURN (seqcache.compare('DELETE FROM t')).rows; END $$;
        SELECT set_config(name, 'on', false) FROM pg_settings
        WHERE name IN ('force_parallel_mode', 'debug_parallel_query')""")
    with pytest.raises(Exception, match="PARALLEL UNSAFE") as failure:
        session.run("SELECT mislabelled()")
    assert failure.value.pgcode == "25000"
