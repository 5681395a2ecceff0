"""COPY beside users' code: triggers that fire or sleep, and SQL functions in a definition."""

import pytest

TABLES = """
    CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT generate_series(0, 49);
    CREATE TABLE t (id serial, n int UNIQUE, p int REFERENCES parent, word text) {};
    CREATE INDEX by_word ON t (word);
    CREATE FUNCTION so_far() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        NEW.word := (SELECT count(*) FROM t WHERE n >= NEW.n - 3) || ' ' || currval('t_id_seq');
        RETURN CASE WHEN NEW.n % 10 <> 0 THEN NEW END; END $$;
    CREATE FUNCTION size(text) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT length($1)';"""
PLAIN = TABLES.format("")
SPLIT = TABLES.format("PARTITION BY HASH (n)") + "".join(
    f"CREATE TABLE t{i} PARTITION OF t FOR VALUES WITH (MODULUS 3, REMAINDER {i});"
    for i in range(3))
TRIGGER = "CREATE TRIGGER so_far BEFORE INSERT ON {} FOR EACH ROW EXECUTE FUNCTION so_far();"
COPY = "COPY t (n, p, word) FROM STDIN"
ROWS = "SELECT *, lastval() FROM t ORDER BY n"


def lines(count, changed=None):
    return "".join((changed or {}).get(n, f"{n}\t{n % 50}\tword {n % 97}") + "\n"
                   for n in range(1, count + 1))


def statement_trigger(body):
    return f"""CREATE FUNCTION first() RETURNS trigger LANGUAGE plpgsql
                   AS $$ BEGIN {body}; RETURN NULL; END $$;
               CREATE TRIGGER first BEFORE INSERT ON t EXECUTE FUNCTION first();
               ALTER TABLE t ENABLE ALWAYS TRIGGER first;"""


@pytest.mark.parametrize("tables", [PLAIN, SPLIT], ids=["plain", "partitioned"])
@pytest.mark.parametrize("where", ["", "WHERE n % 7 > 1"])
def test_before_row_trigger_gets_fast_entries_and_checks(twins, tables, where):
    twins.run(tables + TRIGGER.format("t"))
    twins.counted()
    rows = twins.run(f"{COPY} {where}", lines(600, {1: "\\N\t1\tfirst"}))
    counted = twins.counted()
    assert counted["declined_before_row_trigger"] == counted["single_row_statements"] == 1
    assert counted["copy_rows"] == 0
    assert counted["fkey_probes"] + counted["fkey_memo_hits"] == rows
    assert counted["index_appends"] + counted["index_run_entries"] > rows
    twins.run(ROWS)
    assert "foreign key" in twins.same(COPY, "901\t1\ta\n902\t77\tb\n903\t78\tc\n")
    assert "line 2:" in twins.same(COPY, "901\t1\ta\n901\t2\tb\nx\t3\tc\n")


@pytest.mark.parametrize("tables, target", [(PLAIN, "t"), (SPLIT, "t"), (SPLIT, "t1")],
                         ids=["plain", "partitioned", "one_partition"])
@pytest.mark.parametrize("sleep", ["ALTER TABLE {} DISABLE TRIGGER so_far",
                                   "SET session_replication_role = replica"])
def test_sleeping_trigger(twins, tables, target, sleep):
    twins.run(tables + TRIGGER.format(target) + sleep.format(target))
    for n in range(20, 26):
        assert "duplicate" in twins.same(COPY, lines(n, {n: f"{n - 10}\t1\tagain"}))
        orphans = {i: f"{i}\t{i}\t" for i in range(n + 99, 140)}
        twins.same(COPY + " WHERE n > 100", lines(200, orphans))
        twins.run("DELETE FROM t; SELECT setval('t_id_seq', 1)")
    twins.counted()
    assert twins.run(COPY, lines(2500)) == 2500
    assert twins.counted()["copy_rows"] == 2500
    twins.run(ROWS)


@pytest.mark.parametrize("tables", [PLAIN, SPLIT], ids=["plain", "partitioned"])
def test_statement_trigger_wakes_a_row_trigger(twins, tables):
    twins.run(tables + TRIGGER.format("t")
              + statement_trigger("SET LOCAL session_replication_role = origin")
              + "SET session_replication_role = replica")
    assert twins.run(COPY, lines(300)) == 270
    twins.run(ROWS)
    assert "foreign key" in twins.same(COPY, "901\t1\ta\n902\t77\tb\n")


@pytest.mark.parametrize("tables, kind, body, reason", [
    (PLAIN, "ENUM", "NULL", None), (SPLIT, "ENUM", "NULL", None), (PLAIN, "DOMAIN", "NULL", None),
    (SPLIT, "DOMAIN", "NULL", "statement_trigger"),
    (PLAIN, "DOMAIN", "ALTER DOMAIN own ADD CHECK (tell()) NOT VALID", "volatile_expression")],
    ids=["enum", "enum_partitioned", "domain", "domain_partitioned", "changed_domain"])
def test_statement_trigger_and_users_types(twins, tables, kind, body, reason):
    made = "CREATE TYPE own AS ENUM ('a')" if kind == "ENUM" else "CREATE DOMAIN own AS text"
    twins.run(f"""{tables} {made}; ALTER TABLE t ADD own own; {statement_trigger(body)}
        CREATE FUNCTION tell() RETURNS bool LANGUAGE plpgsql
            AS $$ BEGIN RAISE NOTICE '%', (SELECT count(*) FROM t); RETURN true; END $$""")
    twins.counted()
    assert twins.run("COPY t (n, own) FROM STDIN", "".join(f"{n}\ta\n" for n in range(99))) == 99
    counted = twins.counted()
    assert counted[f"declined_{reason}"] == 1 if reason else counted["copy_rows"] == 99
    twins.run(ROWS)


USES = {
    "index": "CREATE INDEX ON t (size(word)) WHERE size(word) > 6",
    "check": "ALTER TABLE t ADD CHECK (size(word) < 20)",
    "generated": "ALTER TABLE t ADD size int GENERATED ALWAYS AS (size(word)) STORED",
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("change", [
    "", "ALTER TABLE t ALTER id SET DEFAULT 1",
    "ALTER TABLE t ADD r float8 DEFAULT random(); SELECT setseed(0)"],
    ids=["ids", "no_ids", "unbuffered"])
def test_inlined_function(twins, use, change):
    twins.run(f"{PLAIN} {USES[use]}; {change}")
    twins.counted()
    assert twins.run(COPY, lines(2500)) == 2500
    counted = twins.counted()
    assert (counted["copy_statements"], counted["copy_rows"]) == (1, 2500)
    twins.run("SELECT *, bt_index_check('by_word', n = 1) FROM t ORDER BY n")
    for changed in [{2: "x\t1\ta"}, {3: "1\t1\ta"}, {3: "3\t1\t" + "long" * 9},
                    {2: "2\t70\ta", 50: "50\t71\ta"}, {50: "50\t71\ta"}]:
        twins.run("DELETE FROM t")
        twins.run("SELECT setval('t_id_seq', 1), setseed(0)")
        twins.same(COPY, lines(60, changed))


@pytest.mark.parametrize("options", ["", "(FORMAT csv, HEADER)", "(FORMAT binary)"])
def test_taking_over_keeps_the_rest_of_the_statement(twins, options):
    twins.run(f"""{PLAIN} {USES["check"]};
        CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            RAISE NOTICE '%', (SELECT concat_ws(' ', (SELECT sum(n) FROM written), tuples_processed,
                                                tuples_excluded) FROM pg_stat_progress_copy);
            RETURN NULL; END $$;
        CREATE TRIGGER tell AFTER INSERT ON t REFERENCING NEW TABLE written EXECUTE FUNCTION tell();
        COPY (SELECT generate_series(1, 3000)) TO PROGRAM 'cat > taken.dat' {options}""")
    twins.counted()
    assert twins.run(f"COPY t (n) FROM 'taken.dat' {options} WHERE n % 3 > 0") == 2000
    assert twins.notices == ["NOTICE:  3000000 2000 1000\n"]
    assert twins.counted()["copy_rows"] == 2000
    twins.run(ROWS)


def test_taking_over_stops_at_the_end_marker(twins):
    twins.run(PLAIN + USES["index"])
    twins.counted()
    assert twins.run(r"COPY t (n) FROM PROGRAM 'seq 50; echo \\.; seq 51 900000'") == 50
    assert twins.counted()["copy_rows"] == 50


@pytest.mark.parametrize("use", USES)
def test_function_that_is_not_inlined_runs_as_in_stock(twins, use):
    twins.run(f"""{PLAIN}
        CREATE FUNCTION tell(text) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
            IF $1 IN ('', 'word 1') THEN
                RAISE NOTICE '%', pg_sequence_last_value('trial.t_id_seq'); END IF;
            RETURN 0; END $$;
        CREATE OR REPLACE FUNCTION size(text) RETURNS int IMMUTABLE LANGUAGE sql
            AS $$ SELECT length($1) + trial.tell('') + trial.tell($1) $$; {USES[use]}""")
    twins.counted()
    assert twins.run(COPY, lines(1500)) == 1500
    assert len(twins.notices) > 15
    assert twins.counted()["declined_sql_function"] == 1
