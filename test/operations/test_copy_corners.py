"""Rights, pins, triggers and encodings around a batched COPY are as in stock."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

NOTHING = """CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN RETURN NULL; END';"""
NUMBERS = "".join(f"{n}\n" for n in range(50))


def test_where_needs_the_right_to_select(twins):
    twins.run("""CREATE ROLE loader; GRANT USAGE ON SCHEMA trial TO loader;
                 CREATE TABLE t (a int, b int); GRANT INSERT, SELECT (b) ON t TO loader;
                 SET ROLE loader""")
    assert twins.same("COPY t (a) FROM STDIN WHERE a > 0", NUMBERS).startswith("42501")
    assert twins.run("COPY t (b) FROM STDIN WHERE b > 0", NUMBERS) == 49
    assert twins.counted()["copy_rows"] == 49
    twins.run("RESET ROLE; DROP OWNED BY loader; DROP ROLE loader")


@pytest.mark.parametrize("trigger, rows", [("", 40), ("FOR EACH ROW", 0)])
def test_where_with_a_negated_operator(twins, trigger, rows):
    twins.run(NOTHING + f"""CREATE TABLE t (a int);
        CREATE TRIGGER nothing BEFORE INSERT ON t {trigger} EXECUTE FUNCTION nothing()""")
    # Some minor releases fail on this themselves.
    assert twins.outcome(twins.ours, "COPY t FROM STDIN WHERE NOT a < 10", NUMBERS)[0] == rows


def test_where_is_analysed_once(twins):
    twins.run("CREATE TABLE t (a timestamp)")
    twins.same("COPY t FROM STDIN WHERE a::timestamp(7) IS NULL AND tableoid > 0", "2020-01-01\n")
    assert twins.notices


def test_first_bad_key_after_a_default_marker(twins):
    if twins.version < 16:
        pytest.skip("the option came with PostgreSQL 16")
    twins.run(NOTHING + """
        CREATE TABLE parent (id int PRIMARY KEY);
        CREATE TABLE t (a int DEFAULT 0, parent int REFERENCES parent, r float DEFAULT random());
        CREATE TRIGGER nothing BEFORE INSERT ON t EXECUTE FUNCTION nothing()""")
    error = twins.same("COPY t (a, parent) FROM STDIN (DEFAULT '?')", "?\t111\n2\t222\n3\t333\n")
    assert "(111)" in error


def test_statement_trigger_gives_a_partition_a_row_trigger(twins):
    twins.run("""
        CREATE TABLE t (id serial, a int, n bigint) PARTITION BY RANGE (a);
        CREATE TABLE part PARTITION OF t DEFAULT;
        CREATE FUNCTION draw() RETURNS trigger LANGUAGE plpgsql
            AS $$BEGIN new.n := nextval('t_id_seq'); RETURN new; END$$;
        CREATE FUNCTION arm() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
            CREATE TRIGGER draw BEFORE INSERT ON part FOR EACH ROW EXECUTE FUNCTION draw();
            RETURN NULL; END$$;
        CREATE TRIGGER arm BEFORE INSERT ON t EXECUTE FUNCTION arm()""")
    twins.run("COPY t (a) FROM STDIN", NUMBERS)
    assert twins.run("SELECT count(*) FROM t WHERE n = id + 1") == [(50,)]


def test_transition_table_with_a_generated_column(twins):
    twins.run("""
        CREATE TABLE t (a int, g int GENERATED ALWAYS AS (a * 2) STORED) PARTITION BY RANGE (a);
        CREATE TABLE part (g int GENERATED ALWAYS AS (a * 2) STORED, a int);
        ALTER TABLE t ATTACH PARTITION part DEFAULT;
        CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
            AS $$BEGIN RAISE NOTICE '%', (SELECT sum(g) FROM added); RETURN NULL; END$$;
        CREATE TRIGGER tell AFTER INSERT ON t REFERENCING NEW TABLE added
            EXECUTE FUNCTION tell()""")
    twins.run("COPY t FROM STDIN", NUMBERS)
    twins.run("INSERT INTO t SELECT generate_series(1, 50)")
    assert twins.counted()["declined_partition_triggers"] == 2


def test_refresh_with_plain_storage(twins):
    twins.run("""CREATE MATERIALIZED VIEW m AS SELECT g, 'x' || g % 9 AS word
                     FROM generate_series(1, 100) g;
                 ALTER MATERIALIZED VIEW m ALTER word SET STORAGE PLAIN;
                 REFRESH MATERIALIZED VIEW m""")
    assert twins.run("SELECT max(pg_column_size(word)) FROM m") == [(3,)]


@pytest.mark.parametrize("column", ["varchar(3)", "char(3)", "char(8)"])
@pytest.mark.parametrize("value", ["caf\udce9", "abcd\udce9", "ab\udce9 "])
def test_unverified_text(twins, column, value):
    twins.run(f"CREATE TABLE t (word {column})")
    twins.same("COPY t FROM STDIN (ENCODING 'SQL_ASCII')", f"a\nb\nc\n{value}\ne\n")
    assert twins.counted()["copy_statements"] == 1


@pytest.mark.parametrize("default", ["0", "random()"])
def test_no_old_page_is_pinned_while_a_key_waits(twins, server, twin_database, default):
    twins.run(f"""
        CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
        CREATE FUNCTION is_positive(int) RETURNS bool IMMUTABLE RETURN $1 > 0;
        CREATE TABLE t (a int CHECK (is_positive(a)), parent int REFERENCES parent,
                        r float DEFAULT {default});
        INSERT INTO t VALUES (1, 1)""")
    rows = io.StringIO("1\t1\n" * 3000 + "1\t2\n")
    with ThreadPoolExecutor() as pool, closing(server.connect(twin_database)) as holder, \
            closing(server.connect(twin_database)) as cleaner:
        holder.cursor().execute("BEGIN; SELECT FROM trial.parent WHERE id = 2 FOR UPDATE")
        load = pool.submit(twins.ours.cursor().copy_expert, "COPY t (a, parent) FROM STDIN", rows)
        server.wait_until("SELECT pg_blocking_pids(%s) <> '{}'", [twins.ours.get_backend_pid()])
        cleaner.cursor().execute("SET statement_timeout = '60s'")
        cleaner.cursor().execute("VACUUM FREEZE trial.t")
        holder.cursor().execute("COMMIT")
        load.result()
    assert twins.counted()["copy_rows"] == 3001
