"""Sessions that write at once lose no row, repeat no id and leave sound indexes."""

import io
from contextlib import suppress

import pytest
from psycopg2 import errors

from crowd import amcheck, together


def test_ids_are_unique_and_none_is_lost(server, database, cursor):
    cursor.execute("CREATE TABLE t (id bigserial PRIMARY KEY)")
    drawn = []

    def draw(session, rng):
        ids = []
        for _ in range(150):
            session.execute(rng.choice([
                "SELECT nextval('t_id_seq') FROM generate_series(1, %s)",
                "SELECT seqcache.nextval('t_id_seq') FROM generate_series(1, %s)",
                "SELECT * FROM seqcache.nextvals('t_id_seq', %s)",
                "INSERT INTO t SELECT FROM generate_series(1, %s) RETURNING id",
            ]), [rng.choice([1, 5, 100, 3000])])
            ids += [value for value, in session]
            session.execute("SELECT currval('t_id_seq'), seqcache.currval('t_id_seq'), lastval()")
            assert session.fetchone() == (ids[-1],) * 3
        assert ids == sorted(ids)
        drawn.extend(ids)

    counted = together(server, database, *[draw] * 4)
    assert sorted(drawn) == list(range(1, len(drawn) + 1))
    assert counted["sequence_values"] > len(drawn) / 2


@pytest.mark.parametrize("rows, statements", [(1, 2000), (20, 500), (5000, 12)])
def test_appends_hold_under_contention(server, database, cursor, rows, statements):
    cursor.execute("CREATE TABLE t (id bigserial PRIMARY KEY, i int)")
    source = "VALUES (1)" if rows == 1 else f"SELECT generate_series(1, {rows})"

    def write(session, _):
        for _ in range(statements):
            session.execute(f"INSERT INTO t (i) {source}")

    counted = together(server, database, *[write] * 4)
    total = 4 * rows * statements
    cursor.execute("SELECT count(DISTINCT id), max(id) FROM t")
    assert cursor.fetchone() == (total, total)
    # A batch that another has overtaken goes in as a run.
    assert counted["index_appends"] + counted["index_run_entries"] > total / 2
    amcheck(cursor, "t")


def test_runs_beside_rollbacks_deletes_and_vacuum(server, database, cursor):
    cursor.execute("""
        CREATE TABLE t (id bigserial PRIMARY KEY, k int, word text GENERATED ALWAYS
                        AS (md5(k::text)) STORED, created timestamptz DEFAULT now());
        CREATE INDEX ON t (k);
        CREATE INDEX ON t ((k % 4));
        CREATE INDEX ON t (word DESC);
        CREATE INDEX ON t (created)""")
    changes = []

    def write(session, rng):
        session.execute("SET work_mem = %s", [rng.choice(["64kB", "4MB"])])
        for _ in range(40):
            keys = [rng.randrange(100_000) for _ in range(rng.choice([1, 30, 500, 3000]))]
            session.execute("BEGIN")
            if rng.random() < 0.5:
                session.execute("INSERT INTO t (k) SELECT unnest(%s)", [keys])
            else:
                session.copy_expert("COPY t (k) FROM STDIN", io.StringIO("\n".join(map(str, keys))))
            kept = rng.random() < 0.7
            session.execute("COMMIT" if kept else "ROLLBACK")
            changes.append(len(keys) * kept)

    def sweep(session, rng):
        for _ in range(20):
            session.execute("DELETE FROM t WHERE k / 20000 = %s", [rng.randrange(5)])
            changes.append(-session.rowcount)
            session.execute("VACUUM (INDEX_CLEANUP on, TRUNCATE off) t")

    counted = together(server, database, write, write, write, sweep)
    cursor.execute("SET enable_seqscan = off; SET enable_bitmapscan = off")
    for indexed in ["id > 0", "k >= 0", "k % 4 >= 0", "word > ''", "created > 'epoch'"]:
        cursor.execute(f"SELECT count(k) FROM t WHERE {indexed}")
        assert cursor.fetchone() == (sum(changes),)
    assert counted["index_run_entries"] and counted["copy_rows"] and counted["insert_rows"]
    amcheck(cursor, "t")


def test_racing_for_the_same_keys(server, database, cursor):
    cursor.execute("CREATE TABLE t (id int PRIMARY KEY, k int); CREATE INDEX ON t (k)")
    won = []

    def race(session, rng):
        for _ in range(200):
            with suppress(errors.UniqueViolation, errors.DeadlockDetected):
                session.execute(
                    "INSERT INTO t SELECT (SELECT coalesce(max(id), 0) FROM t) + i, i"
                    f" FROM generate_series(1, {rng.choice([1, 10, 400])}) i"
                    f" {rng.choice(['', 'ON CONFLICT DO NOTHING'])} RETURNING id")
                won.extend(key for key, in session)

    counted = together(server, database, *[race] * 4)
    cursor.execute("SELECT id + 0 FROM t ORDER BY 1")
    assert [key for key, in cursor] == sorted(won) == sorted(set(won))
    assert counted["index_appends"] and counted["insert_rows"]
    amcheck(cursor, "t")


@pytest.mark.parametrize("timing", ["", "INITIALLY DEFERRED"])
def test_no_orphan_while_parents_come_and_go(server, database, cursor, timing):
    cursor.execute(f"""
        CREATE TABLE parent (id int PRIMARY KEY);
        INSERT INTO parent SELECT generate_series(0, 39);
        CREATE TABLE t (id serial PRIMARY KEY,
                        parent int REFERENCES parent ON DELETE CASCADE {timing});
        CREATE INDEX ON t (parent)""")
    refused = (errors.ForeignKeyViolation, errors.SerializationFailure)

    def write(session, rng):
        for _ in range(300):
            session.execute("SET default_transaction_isolation = %s",
                            [rng.choice(["read committed", "repeatable read"])])
            with suppress(*refused):
                session.execute("INSERT INTO t (parent) SELECT unnest(%s)",
                                [rng.choices(rng.sample(range(40), 3), k=rng.choice([1, 50]))])

    def churn(session, rng):
        for _ in range(300):
            key = rng.randrange(40)
            session.execute("DELETE FROM parent WHERE id = %s", [key])
            session.execute("SELECT count(*) FROM t WHERE parent = %s", [key])
            assert session.fetchone() == (0,)
            session.execute("INSERT INTO parent VALUES (%s)", [key])

    counted = together(server, database, write, write, write, churn)
    assert counted["fkey_probes"] and counted["fkey_memo_hits"]
    amcheck(cursor, "t")
