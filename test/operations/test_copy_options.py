"""COPY's options are batched, with stock's rows, ids, notices, errors and pages."""

import random

import pytest

TABLE = """CREATE TABLE t (id serial PRIMARY KEY, n int CHECK (n <> 0), word text DEFAULT 'none');
           CREATE INDEX ON t (word)"""
COPY = "COPY t (n, word) FROM STDIN "
ROWS = "SELECT *, currval('t_id_seq') FROM t ORDER BY ctid"
MARKS = """SELECT count(*) FILTER (WHERE all_visible), count(*) FILTER (WHERE all_frozen),
                  (SELECT count(*) FROM pg_check_frozen('t')),
                  (SELECT count(DISTINCT (ctid::text::point)[0]) FROM t)
           FROM pg_visibility_map('t')"""


def lines(count, changed=None):
    return "".join((changed or {}).get(n, f"{n}\tword {n % 97}") + "\n"
                   for n in range(1, count + 1))


def need(twins, version):
    if twins.version < version:
        pytest.skip(f"the option came with PostgreSQL {version}")


@pytest.mark.parametrize("where", [
    "n % 3 = 0", "id % 10 = 1 AND word > 'word 5'", "false", "true", "n > 2990", "random() < 0.5",
    "nextval('t_id_seq') % 4 = 0", "currval('t_id_seq') = id", "t.n IN (1, 2, 2000)"])
def test_where(twins, where):
    twins.run(TABLE + "; SELECT setseed(0.5)")
    rows = twins.run(f"{COPY} WHERE {where}", lines(3000))
    counted = twins.counted()
    assert (counted["copy_statements"], counted["copy_rows"]) == (1, rows)
    twins.run(ROWS.replace("ctid", "id"))


@pytest.mark.parametrize("where, bad_line, message", [
    ("100 / (n - 50) < 1000", 60, "division by zero"),
    ("100 / (n - 50) < 1000", 40, "check constraint"),
    ("n <> 0", 40, None),
    ("missing", 1, "does not exist"),
    ("n", 1, "must be type boolean"),
    ("n IN (SELECT 1)", 1, "subquery"),
    ("1 / 0 = 1", 1, "division by zero")])
def test_where_fails_as_stock(twins, where, bad_line, message):
    twins.run(TABLE)
    result = twins.same(f"{COPY} WHERE {where}", lines(100, {bad_line: "0\tzero"}))
    assert result == 99 if message is None else message in result


@pytest.mark.parametrize("where, reason", [
    ("twice > 10", "copy_option"), ("t IS NULL", "copy_option"), ("tableoid > 0", "copy_option"),
    ("is_new(word)", "volatile_expression")])
def test_where_left_to_stock(twins, where, reason):
    twins.run(TABLE + """; ALTER TABLE t ADD twice int GENERATED ALWAYS AS (2 * n) STORED;
        CREATE FUNCTION is_new(text) RETURNS bool LANGUAGE plpgsql
            AS 'BEGIN RETURN NOT EXISTS (SELECT FROM t WHERE word = $1); END'""")
    twins.same(f"{COPY} WHERE {where}", lines(300))
    assert twins.counted()[f"declined_{reason}"] == 1
    twins.run("TABLE t ORDER BY id")


def test_dropped_lines_waste_few_ids(twins):
    twins.run(TABLE)
    assert "line 2:" in twins.same(f"{COPY} WHERE n < 2", lines(5000, {2: "0\tzero"}))
    [(ours,)], [(stock,)] = twins.each("SELECT last_value FROM t_id_seq")
    assert stock <= ours <= 2 * stock + 32


def test_options_at_their_defaults(twins):
    twins.run(TABLE)
    options = "FREEZE false, HEADER false, FORMAT text"
    if twins.version >= 17:
        options += ", ON_ERROR stop, LOG_VERBOSITY default"
    assert twins.run(f"{COPY} ({options})", lines(100)) == 100
    counted = twins.counted()
    assert counted["copy_rows"] == 100 and counted["sequence_values"] >= 99
    assert "not recognized" in twins.same(f"{COPY} (NONSENSE)", "")


def test_default_marker(twins):
    need(twins, 16)
    twins.run(TABLE + "; ALTER TABLE t ADD later bigint DEFAULT currval('t_id_seq')")
    data = "".join(f"{-n if n % 3 == 2 else '?'}\t{n}\t{'?' if n % 2 else 'given'}\n"
                   for n in range(1, 2001))
    assert twins.run("COPY t (id, n, word) FROM STDIN (DEFAULT '?')", data) == 2000
    assert twins.counted()["copy_rows"] == 2000
    twins.run(ROWS.replace("ctid", "id"))

    twins.run("""CREATE FUNCTION so_far() RETURNS text LANGUAGE plpgsql
                     AS 'BEGIN RETURN count(*) FROM t; END';
                 ALTER TABLE t ALTER word SET DEFAULT so_far()""")
    twins.run(f"{COPY} (DEFAULT '?')", "1\t?\n" * 50)
    assert twins.counted()["declined_volatile_expression"] == 1
    twins.run("TABLE t ORDER BY id")


@pytest.mark.parametrize("seed", range(12))
def test_on_error(twins, seed):
    need(twins, 17)
    rng = random.Random(seed)
    verbosity = ["default", "verbose", "silent"][seed % (3 if twins.version >= 18 else 2)]
    options = f"ON_ERROR ignore, LOG_VERBOSITY {verbosity}"
    if twins.version >= 18 and seed >= 9:
        options += ", REJECT_LIMIT 20"
    changed = {n: rng.choice(["x", "9" * 200, ""]) + "\tbad"
               for n in rng.sample(range(1, 2501), 40)}
    if seed % 4 == 3:
        changed[rng.choice(list(changed)) + rng.choice([1, 2])] = rng.choice(["0\tzero", "1\ta\tb"])
    twins.run(TABLE)
    where = "WHERE n % 7 <> 1" if seed % 5 == 0 else ""
    result = twins.same(f"{COPY} ({options}) {where}", lines(2500, changed))
    assert twins.counted()["copy_statements"] == 1
    if isinstance(result, int):
        assert len(twins.notices) == {"default": 1, "verbose": 41, "silent": 0}[verbosity]
        twins.run(ROWS.replace("ctid", "id"))


def test_skipped_lines_are_summed_up_before_keys_are_checked(twins):
    need(twins, 17)
    twins.run(TABLE + "; ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES t")
    result = twins.same(f"{COPY} (ON_ERROR ignore)", lines(50, {20: "x\tbad", 30: "999\torphan"}))
    assert "foreign key" in result and "1 row was skipped" in twins.notices[0]


@pytest.mark.parametrize("change, is_marked", [
    ("", True),
    ("ALTER TABLE t ALTER id DROP DEFAULT, DROP CONSTRAINT t_pkey, ALTER id DROP NOT NULL", True),
    ("ALTER TABLE t SET (fillfactor = 10), ADD pad text DEFAULT repeat('x', 1000)", True),
    ("ALTER TABLE t ADD pad text DEFAULT repeat('x', 20000)", True),
    ("ALTER TABLE t ADD at timestamptz DEFAULT clock_timestamp()", False)])
def test_freeze(twins, change, is_marked):
    twins.run(f"{TABLE}; {change}; BEGIN; TRUNCATE t")
    assert twins.run(f"{COPY} (FREEZE)", lines(2500)) == 2500
    twins.run("COMMIT")
    assert twins.counted()["copy_rows"] == 2500
    [(visible, frozen, unsound, pages)] = twins.run(MARKS)
    assert (visible, frozen, unsound) == ((pages, pages, 0) if is_marked else (0, 0, 0))
    twins.run("SELECT id, n, word, bt_index_check('t_word_idx', n = 1) FROM t ORDER BY n LIMIT 9")


def test_frozen_rows_show_in_an_older_snapshot(server, twins, twin_database):
    twins.run(TABLE)
    older = server.connect(twin_database)
    cursor = older.cursor()
    cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    twins.run("BEGIN; TRUNCATE t; COPY t (n) FROM PROGRAM 'seq 500' (FREEZE); COMMIT")
    cursor.execute("SELECT count(*) FROM trial.t")
    assert cursor.fetchone() == (500,) and twins.counted()["copy_rows"] == 500
    older.close()


@pytest.mark.parametrize("before, message", [
    ("BEGIN", "not created or truncated"),
    ("BEGIN; TRUNCATE t; SAVEPOINT s", "not created or truncated"),
    ("BEGIN; TRUNCATE t; DECLARE c CURSOR FOR SELECT 1", "prior transaction activity"),
    ("BEGIN; DROP TABLE t; CREATE TABLE t (n int, word text) PARTITION BY LIST (n)",
     "partitioned table")])
def test_freeze_is_refused_as_in_stock(twins, before, message):
    twins.run(TABLE)
    twins.run(before)
    assert message in twins.same(f"{COPY} (FREEZE)", lines(10))
    twins.run("ROLLBACK")
    assert twins.counted()["declined_copy_refused"] == 1


def test_pgbench_and_a_restore_are_batched(server, database, counters, tmp_path):
    def batched_by(program, *arguments):
        before = counters(server, database)["copy_rows"]
        server.client(program, *arguments, dbname=database)
        return counters(server, database)["copy_rows"] - before

    def contents():
        return server.query("""SELECT count(*), sum(hashtext(a::text)) FROM pgbench_accounts a""",
                            dbname=database)

    assert batched_by("pgbench", "-iq", "--foreign-keys") >= 100_000
    loaded = contents()
    server.client("pg_dump", "-Fc", "-Z0", "-at", "pgbench_*", "-f", tmp_path / "dump",
                  dbname=database)
    server.query("""TRUNCATE pgbench_branches CASCADE;
                    CREATE TRIGGER refuse BEFORE INSERT ON pgbench_accounts FOR EACH ROW
                        EXECUTE FUNCTION suppress_redundant_updates_trigger()""", dbname=database)
    assert batched_by("pg_restore", "--disable-triggers", "-ad", database,
                      tmp_path / "dump") == 100_011
    assert contents() == loaded
