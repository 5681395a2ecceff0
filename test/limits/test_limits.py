"""A batch keeps to the limits that stock code has, and uses up no more than stock does."""

import psycopg2
import pytest

MB = 1024 * 1024


def one(cursor, sql):
    cursor.execute(sql)
    return cursor.fetchone()[0]


def counted(cursor, counter):
    return one(cursor, f"SELECT session_value FROM seqcache.stats WHERE counter = '{counter}'")


@pytest.mark.parametrize("columns", [17, 64], ids=["1 GB", "4 GB"])
def test_row_too_large_to_be_read_again(cursor, columns):
    names = [f"c{i}" for i in range(columns)]
    cursor.execute(f"CREATE TABLE t (k int UNIQUE, {' text, '.join(names)} text)")
    insert = (f"INSERT INTO t SELECT k, {', '.join('x' * columns)} FROM"
              f" (SELECT {{}} k, repeat('x', CASE i WHEN 20 THEN {64 * MB} ELSE 1 END) x"
              "   FROM generate_series(1, 30) i OFFSET 0) source")
    errors = []
    for enabled in ("off", "on"):
        cursor.execute(f"SET seqcache.enabled = {enabled}")
        # The wording depends on the minor release.
        with pytest.raises(psycopg2.Error, match="invalid memory alloc|tuple is too big") as error:
            cursor.execute(insert.format("i"))
        errors.append(error.value.pgcode)
    assert errors[0] == errors[1]
    with pytest.raises(psycopg2.errors.UniqueViolation):
        cursor.execute(insert.format("i % 10"))
    assert counted(cursor, "insert_statements") == 2
    assert one(cursor, "SELECT count(*) FROM t") == 0


def test_skipped_rows_take_stocks_transaction_ids(start_server):
    server = start_server(shared_preload_libraries="seqcache", autovacuum="off")
    cursor = server.connect().cursor()
    cursor.execute("CREATE EXTENSION seqcache")
    taken = {}
    for enabled in ("on", "off"):
        cursor.execute(f"SET seqcache.enabled = {enabled}; DROP TABLE IF EXISTS t;"
                       "CREATE TABLE t (id bigserial PRIMARY KEY, u int UNIQUE);"
                       "INSERT INTO t (u) VALUES (1), (2), (3)")
        before = one(cursor, "SELECT txid_current()")
        for _ in range(300):
            cursor.execute("INSERT INTO t (u) VALUES (1), (2), (3) ON CONFLICT DO NOTHING")
        taken[enabled] = one(cursor, "SELECT txid_current()") - before
    assert counted(cursor, "sequence_values") >= 900
    assert taken["on"] == taken["off"]


LOADS = {
    "copy_rows": "COPY t (id) FROM PROGRAM 'seq {}'",
    "insert_rows": "INSERT INTO t (id) SELECT generate_series(1, {})",
}


@pytest.mark.parametrize("rows", [6000, 150_000])
@pytest.mark.parametrize("counter", LOADS)
def test_partitions_get_no_spare_pages(cursor, counter, rows):
    cursor.execute("CREATE TABLE t (id int, v int) PARTITION BY HASH (id)")
    for i in range(30):
        cursor.execute(f"CREATE TABLE t{i} PARTITION OF t"
                       f" FOR VALUES WITH (MODULUS 30, REMAINDER {i})")
    cursor.execute(LOADS[counter].format(rows))
    assert counted(cursor, counter) == rows
    pages = one(cursor, "SELECT sum(pg_relation_size(relid)) / 8192 FROM pg_partition_tree('t')")
    assert pages == one(cursor, "SELECT count(DISTINCT (tableoid, (ctid::text::point)[0])) FROM t")


@pytest.mark.parametrize("width", [40, 1900])
def test_copy_without_ids_puts_rows_where_stock_does(server, cursor, width):
    lines = "".join(f"{i}\t{'x' * (i * i % 7919 % width)}\n" for i in range(6000))
    path = server.write_file("varying", lines.encode())
    layouts = []
    for enabled in ("on", "off"):
        cursor.execute(f"SET seqcache.enabled = {enabled}; DROP TABLE IF EXISTS t;"
                       "CREATE TABLE t (id int PRIMARY KEY, body text)")
        cursor.execute(f"COPY t FROM '{path}'")
        layouts.append(one(cursor, "SELECT array_agg(ctid ORDER BY id)::text"
                                   " || pg_relation_size('t') FROM t"))
    assert counted(cursor, "copy_rows") == 6000
    assert layouts[0] == layouts[1]


def test_partitions_keep_no_generated_row(cursor):
    cursor.execute("""
        CREATE TABLE t (k int, body text, n int GENERATED ALWAYS AS (length(body)) STORED)
            PARTITION BY LIST (k);
        CREATE TABLE used (bytes bigint);
        CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO used SELECT sum(used_bytes) FROM pg_backend_memory_contexts; RETURN NULL;
        END $$;
        CREATE TRIGGER look AFTER INSERT ON t EXECUTE FUNCTION look()""")
    for i in range(30):
        cursor.execute(f"CREATE TABLE t{i} PARTITION OF t FOR VALUES IN ({i})")
    cursor.execute(f"INSERT INTO t SELECT i % 30, repeat('x', 1 + (i > 5970)::int * {MB})"
                   " FROM generate_series(1, 6000) i")
    assert counted(cursor, "insert_rows") == 6000
    assert one(cursor, "SELECT bytes FROM used") < 15 * MB


def test_timeout_ends_a_batch_of_slow_rows(cursor):
    cursor.execute("CREATE TABLE t (n int CHECK (md5(lpad('', n, 'x')) <> ''))")
    cursor.execute("SET statement_timeout = '1s'")
    # The first 2,142 rows let the batches grow to their full size; the next 2,048 take minutes.
    with pytest.raises(psycopg2.errors.QueryCanceled):
        cursor.execute("INSERT INTO t SELECT CASE WHEN i > 2142 THEN 20000000 ELSE 1 END"
                       " FROM generate_series(1, 4190) i")
    cursor.execute("RESET statement_timeout")
    assert counted(cursor, "insert_statements") == 1
    assert one(cursor, "SELECT pg_relation_size('t') / 8192") <= 10
