"""Each kind of statement is run on both paths, reported for what it is, and rolled back."""

import pytest

NUMBERS = "generate_series(1, 1000) i"
SERIES = f"SELECT i FROM {NUMBERS}"


@pytest.mark.parametrize("statement, rows, level", [
    (f"INSERT INTO t (n) {SERIES}; -- a comment", 1000, "batches"),
    (f"INSERT INTO t (n) {SERIES} RETURNING *", 1000, "batches"),
    ("INSERT INTO t (n) VALUES (1)", 1, "single rows"),
    (f"INSERT INTO t {SERIES} ON CONFLICT DO NOTHING", 500, "batches"),
    (f"INSERT INTO t {SERIES} ON CONFLICT (id) DO UPDATE SET n = 0", 1000, "batches"),
    ("UPDATE t SET n = -n", 500, "write set"),
    (f"""MERGE INTO t USING {NUMBERS} ON id = i WHEN MATCHED THEN UPDATE SET n = -n
         WHEN NOT MATCHED THEN INSERT VALUES (i, i)""", 1000, "write set"),
    ("DELETE FROM t WHERE n > 100 RETURNING id", 400, "single rows"),
    (f"WITH new AS (INSERT INTO t (n) {SERIES} RETURNING id) SELECT max(id) FROM new", 1,
     "batches"),
    (f"CREATE TABLE made AS {SERIES}", 1000, "batches"),
    (f"CREATE TEMP TABLE made ON COMMIT DROP AS {SERIES}", 1000, "batches"),
    (f"SELECT i INTO made FROM {NUMBERS} UNION ALL SELECT 0", 1001, "batches"),
    ("CREATE TABLE made AS EXECUTE numbers", 1000, "batches"),
    (f"CREATE MATERIALIZED VIEW made AS {SERIES}", 1000, "batches"),
    ("REFRESH MATERIALIZED VIEW kept", 500, "batches"),
    ("COPY t (n) FROM '{file}'", 1000, "batches"),
    ("COPY t (n) FROM PROGRAM 'cat {file}' WHERE n > 100", 900, "batches"),
    ("EXECUTE fill(700)", 700, "batches"),
])
def test_each_kind(server, session, statement, rows, level):
    file = server.write_file("numbers", "".join(f"{i + 1}\n" for i in range(1000)).encode())
    session.run(f"""
        CREATE MATERIALIZED VIEW kept AS TABLE t; PREPARE numbers AS {SERIES};
        PREPARE fill AS INSERT INTO t (n) SELECT generate_series(1, $1::int) RETURNING id""")
    before = session.state()
    session.counters()
    result = session.compare(statement.format(file=file), 2)
    counters = session.counters()

    assert (result.rows, result.level) == (rows, level)
    assert float(result.ratio) == pytest.approx(float(result.off_ms / result.on_ms), 0.1, 0.01)
    assert result.off_wal_bytes > 0 and result.on_wal_bytes > 0
    batched = sum(counters.get(f"{kind}_statements", 0)
                  for kind in ("insert", "copy", "create_table"))
    assert batched == (3 if level == "batches" else 0)
    assert counters.get("write_set_statements", 0) == (3 if level == "write set" else 0)
    assert counters.get("declined_switched_off", 0) == (0 if "DELETE" in statement else 2)
    assert session.state() == before
    session.run("CREATE EXTENSION amcheck; SELECT bt_index_parent_check('t_pkey', true),"
                "bt_index_parent_check('t_n_idx', true)")


def test_the_sides_take_turns(session):
    session.run("""
        CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE INFO '%', current_setting('seqcache.enabled'); RETURN NULL; END $$;
        CREATE TRIGGER tell AFTER INSERT ON t EXECUTE FUNCTION tell()""")
    notices = session.cursor.connection.notices
    for rounds, order in [((1,), "on off on"), ((2,), "on on off off on"),
                          ((), "on on off off on on off")]:
        notices.clear()
        session.compare(session.fill, *rounds)
        assert " ".join(notice.split()[1] for notice in notices) == order


def test_off_uses_no_fast_path_after_a_run_that_did(session):
    # The last trigger to fire compares the counters with those before the statement.
    session.run("""
        ALTER TABLE t ALTER id SET DEFAULT seqcache.nextval('t_id_seq'),
                      ALTER CONSTRAINT t_parent_fkey DEFERRABLE INITIALLY DEFERRED;
        CREATE VIEW work AS SELECT jsonb_object_agg(counter, session_value) AS done
            FROM seqcache.stats WHERE counter !~ '^declined|^single_row';
        CREATE FUNCTION begins() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            PERFORM set_config('my.work', done::text, true) FROM work; RETURN NULL; END $$;
        CREATE FUNCTION ends() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            RAISE INFO '% %', current_setting('seqcache.enabled'), (
                SELECT string_agg(key, ' ') FROM work, jsonb_each(done)
                WHERE value <> current_setting('my.work')::jsonb -> key);
            RETURN NULL; END $$;
        CREATE TRIGGER begins BEFORE INSERT ON t EXECUTE FUNCTION begins();
        CREATE CONSTRAINT TRIGGER z AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW
            WHEN (new.n = 400) EXECUTE FUNCTION ends();
        SET enable_seqscan = off""")
    session.compare("""INSERT INTO t (n) SELECT (SELECT n FROM t WHERE id = i)
                       FROM generate_series(1, 400) i""")
    runs = [notice.split()[1:] for notice in session.cursor.connection.notices]
    assert [work for side, *work in runs if side == "off"] == [["<NULL>"]] * 3
    wanted = {"sequence_values", "index_appends", "lookup_hits", "fkey_probes"}
    assert [wanted - set(work) for side, *work in runs if side == "on"] == [set()] * 4


def test_wal_is_that_of_one_run(session):
    def explained(enabled):
        session.run(f"BEGIN; SET LOCAL seqcache.enabled = {enabled}")
        [([plan],)] = session.run(f"EXPLAIN (ANALYZE, WAL, FORMAT JSON) {statement}")
        session.run("ROLLBACK")
        return plan["Plan"]["WAL Bytes"]

    statement = "INSERT INTO log SELECT generate_series(1, 10000)"
    result = session.compare(statement)
    assert result.off_wal_bytes == pytest.approx(explained("off"), 0.02)
    assert result.on_wal_bytes == pytest.approx(explained("on"), 0.02)
    assert result.on_wal_bytes < result.off_wal_bytes / 2
    session.run("ALTER TABLE log SET UNLOGGED")
    assert session.compare(statement).on_wal_bytes == 0


def test_returned_rows_are_not_kept_in_memory(session):
    def peak_kb():
        [(status,)] = session.run("SELECT pg_read_file('/proc/self/status')")
        return int(status.split("VmHWM:")[1].split()[0])

    before = peak_kb()
    result = session.compare("UPDATE t SET n = n RETURNING repeat('x', 200000 + n)", 1)
    assert result.rows == 500
    assert peak_kb() - before < 40_000


@pytest.mark.parametrize("statement", ["{fill}", "EXECUTE fill",
                                       "COPY t (n) FROM PROGRAM 'seq 999'"])
@pytest.mark.parametrize("when", ["BEFORE", "AFTER"])
@pytest.mark.parametrize("inner", ["INSERT INTO t (n) VALUES (0)",
                                   "COPY t (n) FROM PROGRAM 'echo 0' WHERE t IS NOT NULL"])
def test_a_triggers_statement_is_not_taken_for_the_users(session, statement, when, inner):
    session.run(f"""
        PREPARE fill AS {session.fill};
        CREATE FUNCTION nest() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN {inner}; RETURN NULL; END $$;
        CREATE TRIGGER nest {when} INSERT ON t WHEN (pg_trigger_depth() = 0)
            EXECUTE FUNCTION nest()""")
    session.run("SET seqcache.explain = on")
    statement = statement.format(fill=session.fill)
    session.run(statement)
    verdicts = session.cursor.connection.notices[:]
    assert len(verdicts) == 2
    users = verdicts[when == "BEFORE"]
    result = session.compare(statement, 1)
    assert "INSERT into" not in (result.reason or "")
    if "is batched" in users:
        assert result.level == "batches"
    else:
        assert result.level in users and result.reason[:40] in users


def test_a_functions_batches_are_not_taken_for_the_users(session):
    session.run(f"CREATE FUNCTION f() RETURNS int LANGUAGE sql AS '{session.fill}; SELECT 1'")
    result = session.compare("INSERT INTO t (n) SELECT f() FROM generate_series(1, 20)", 1)
    assert session.counters()["insert_statements"] == 40
    assert (result.rows, result.level) == (20, "single rows")
    assert "function" in result.reason and "\n" not in result.reason


@pytest.mark.parametrize("statement, level, parts", [
    (f"WITH gone AS (DELETE FROM log) INSERT INTO t (n) {SERIES}", "batches",
     ['INSERT into "t": batches', 'DELETE from "log": single rows']),
    (f"WITH new AS (INSERT INTO t (n) {SERIES}) INSERT INTO t (n) VALUES (1)", "single rows",
     ['INSERT into "t": single rows: ', 'INSERT into "t": batches']),
    (f"WITH a AS (INSERT INTO t (n) {SERIES}), b AS (INSERT INTO log VALUES (1)) SELECT",
     "single rows", ['INSERT into "log": single rows: ', 'INSERT into "t": batches']),
    (f"INSERT INTO ruled {SERIES}", "batches",
     ['INSERT into "ruled": batches', 'DELETE from "log": single rows']),
])
def test_several_writing_parts(session, statement, level, parts):
    session.run("""CREATE TABLE ruled (n int);
                   CREATE RULE r AS ON INSERT TO ruled DO ALSO DELETE FROM log""")
    result = session.compare(statement, 1)
    assert result.level == level
    lines = result.reason.split("\n")
    assert len(lines) == len(parts) and all(map(str.startswith, lines, parts))


@pytest.mark.parametrize("statement", ["INSERT INTO log VALUES (1)",
                                       "CREATE TABLE IF NOT EXISTS log AS SELECT 1",
                                       "CREATE TABLE made AS SELECT 1 WITH NO DATA"])
def test_a_statement_that_writes_no_table_has_no_level(session, statement):
    session.run("CREATE RULE r AS ON INSERT TO log DO INSTEAD NOTHING")
    result = session.compare(statement)
    assert (result.rows, result.level) == (0, None)
    assert result.reason == "the statement wrote to no table"


def test_notes(session):
    assert session.compare(session.fill).note is None
    own_keys = "INSERT INTO t SELECT generate_series(1000001, 1001000)"
    assert "keys that earlier runs had left" in session.compare(own_keys).note
    session.run("CREATE SEQUENCE s")
    growing = "INSERT INTO log SELECT generate_series(1, (SELECT nextval('s') * 100))"
    assert session.compare(growing).note == "the runs had different numbers of rows"
    shrinking = "INSERT INTO log SELECT generate_series(1, (SELECT (nextval('s') < 11)::int * 99))"
    assert "different levels" in session.compare(shrinking).note


def test_the_level_is_that_of_the_timed_runs(session):
    # A session examines many partitions only once it has sent them enough rows.
    session.run("CREATE TABLE p (n int) PARTITION BY HASH (n)")
    for i in range(12):
        session.run(f"CREATE TABLE p{i} PARTITION OF p FOR VALUES WITH (MODULUS 12, REMAINDER {i})")
    session.run("SET seqcache.explain = on")
    result = session.compare("INSERT INTO p SELECT generate_series(1, 500)")
    first, last = session.cursor.connection.notices
    assert "is not batched" in first and "is batched" in last
    assert (result.level, result.note) == ("batches", None)


def test_on_is_on_in_a_session_that_has_it_off(session):
    session.run("SET seqcache.enabled = off")
    before = session.state()
    result = session.compare(session.fill)
    assert (result.level, result.reason, result.note) == ("batches", None, None)
    assert session.counters()["insert_rows"] == 4000
    assert session.state() == before

    session.run("SET seqcache.batch_insert = off; SET seqcache.foreign_keys = off")
    result = session.compare(session.fill)
    assert result.level == "write set"
    assert result.note.split("\n") == [f"seqcache.{name} is off in this session, and so in all runs"
                                       for name in ("batch_insert", "foreign_keys")]


def test_without_preloading(stock_server):
    assert stock_server.query("""
        BEGIN; CREATE EXTENSION seqcache; CREATE TABLE t (n int);
        SELECT rows, level FROM seqcache.compare('COPY t FROM PROGRAM ''seq 500''')""") == [
        (500, "batches")]
