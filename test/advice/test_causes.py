"""The view, the notices and EXPLAIN name what keeps a statement from a higher level."""

from contextlib import closing

import psycopg2
import pytest

ROWS = "generate_series(1, 50) g"
INSERT = f"INSERT INTO t (n) SELECT g FROM {ROWS}"
COPY = "COPY t (n) FROM PROGRAM 'seq 50'"
PL = "plpgsql function pl(integer)"
PASS = "plpgsql function pass()"
PLAIN = "CREATE TABLE t (n int);"
SPLIT = """CREATE TABLE t (n int) PARTITION BY RANGE (n);
           CREATE TABLE aside.part PARTITION OF t DEFAULT;"""
DOMAIN = "CREATE DOMAIN d AS int CONSTRAINT sane CHECK (pl(VALUE) > 0);"
WRAPPER = "CREATE FUNCTION wrapper() RETURNS int LANGUAGE sql AS 'SELECT pl(random()::int)';"
CLASS = """CREATE FUNCTION cmp(int, int) RETURNS int IMMUTABLE LANGUAGE plpgsql
               AS 'BEGIN RETURN btint4cmp($1, $2); END';
           CREATE OPERATOR CLASS slow FOR TYPE int USING btree AS OPERATOR 1 <, OPERATOR 2 <=,
               OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 cmp(int, int);"""
FOREIGN = """CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
             CREATE FOREIGN TABLE far (n int) SERVER files OPTIONS (program 'seq 50');"""

# A table's definition, and how the reason begins.
DEFINITIONS = {
    "check": ("CREATE TABLE t (n int CONSTRAINT a CHECK (n > 0) CONSTRAINT b CHECK (pl(n) > 0))",
              f"constraint b calls {PL}, "),
    "quoted names": ('CREATE TABLE t (n int CONSTRAINT "%s B" CHECK (aside."Pl"(n) > 0))',
                     'constraint "%s B" calls plpgsql function aside."Pl"(integer), '),
    "index": (PLAIN + "CREATE INDEX i ON t (pl(n))", f"index i calls {PL}, "),
    "predicate": (PLAIN + "CREATE INDEX i ON t (n) WHERE pl(n) > 0", f"index i calls {PL}, "),
    "operator class": (PLAIN + CLASS + "CREATE INDEX i ON t (n slow)",
                       "index i has an operator class with plpgsql function cmp(integer,integer)"),
    "default": ("CREATE TABLE t (n int, a int DEFAULT abs(1), b int DEFAULT pl(random()::int))",
                f"the default of column b calls {PL}, "),
    "volatile default": ("CREATE TABLE t (n int, b bigint DEFAULT pg_database_size('postgres'))",
                         "the default of column b calls volatile function pg_database_size(name)"),
    "generated column": ("CREATE TABLE t (n int, b int GENERATED ALWAYS AS (pl(n)) STORED)",
                         f"generated column b calls {PL}, "),
    "default of a left-out argument": (
        """CREATE FUNCTION f(int = random()) RETURNS int IMMUTABLE LANGUAGE plpgsql
               AS 'BEGIN RETURN $1; END'; CREATE TABLE t (n int, b int DEFAULT f())""",
        "the default of column b calls plpgsql function f(integer), "),
    "the graver of two": (
        "CREATE TABLE t (n int CONSTRAINT a CHECK (inlined(n) > 0)); CREATE INDEX i ON t (pl(n))",
        f"index i calls {PL}, "),
    "the graver in one expression": (
        "CREATE TABLE t (n int CONSTRAINT a CHECK (inlined(n) > random()))",
        "constraint a calls volatile function random(), whose result depends"),
    "security definer": (
        "ALTER FUNCTION inlined SECURITY DEFINER;" + PLAIN + "CREATE INDEX i ON t (inlined(n))",
        "index i calls SECURITY DEFINER function inlined(integer), "),
    "set clause": (
        "ALTER FUNCTION inlined SET jit = off;" + PLAIN + "CREATE INDEX i ON t (inlined(n))",
        "index i calls SQL function inlined(integer) with a SET clause, "),
    "trigger": (
        PLAIN + "CREATE TRIGGER stamp BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION pass()",
        f"BEFORE ROW trigger stamp calls {PASS}, "),
    "when": (PLAIN + """CREATE TRIGGER log AFTER INSERT ON t FOR EACH ROW WHEN (pl(new.n) > 0)
                        EXECUTE FUNCTION pass()""",
             f"the WHEN clause of trigger log calls {PL}, "),
    "partition's trigger": (
        SPLIT + "CREATE TRIGGER s BEFORE INSERT ON aside.part FOR EACH ROW EXECUTE FUNCTION pass()",
        f"BEFORE ROW trigger s of partition aside.part calls {PASS}, "),
    "partition's SQL function": (
        SPLIT + "CREATE INDEX i ON aside.part (inlined(n))",
        "index i of partition aside.part calls SQL function inlined(integer), which is not "),
    "partition key": ("""CREATE TABLE t (n int) PARTITION BY RANGE (pl(n));
                         CREATE TABLE part PARTITION OF t DEFAULT""",
                      f"the partition key calls {PL}, "),
    "parent's key": ("""CREATE TABLE top (n int) PARTITION BY RANGE (pl(n));
                        CREATE TABLE t PARTITION OF top DEFAULT""",
                     f"the partition key of table top calls {PL}, "),
    "foreign partition": (
        SPLIT + FOREIGN + "ALTER TABLE t ATTACH PARTITION far FOR VALUES FROM (100) TO (200)",
        "foreign table far keeps its rows elsewhere"),
    "transition table": (
        SPLIT.replace("n int", "n int, b int GENERATED ALWAYS AS (n) STORED")
        + "CREATE TRIGGER log AFTER INSERT ON t REFERENCING NEW TABLE AS x EXECUTE FUNCTION pass()",
        f"trigger log calls {PASS} with a transition table"),
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_tables_definition(ask, name):
    definition, opening = DEFINITIONS[name]
    ask.run(f"{definition}; PREPARE load AS {INSERT}")
    reason = ask.reason(INSERT)
    assert reason.startswith(opening)
    assert ask.view()[0] == f"INSERT and COPY: {reason}"
    assert ask.reason(COPY) == reason
    # The second run goes by what its plan remembers.
    assert [ask.reason("EXECUTE load") for _ in range(2)] == [reason] * 2


def test_a_domain(ask):
    ask.run(DOMAIN + "CREATE DOMAIN over AS d; CREATE TABLE t (n over)")
    cause = f"uses domain d, whose constraint sane calls {PL}, "
    assert ask.reason(INSERT) == ask.reason(COPY)
    assert ask.reason(COPY).startswith(f"column n {cause}")
    assert ask.view() == [f"INSERT and COPY: {ask.reason(COPY)}"]
    ask.run(f"ALTER TABLE t ADD m d DEFAULT 1, ADD plain int; {INSERT}; ANALYZE t")
    assert ask.reason("UPDATE t SET m = 2").startswith(f"column m {cause}")
    assert ask.reason("UPDATE t SET plain = plain::d").startswith(f"the statement {cause}")


UNSEEN = "whose body this view does not read; statements are batched all the same if"


@pytest.mark.parametrize("column, place", [
    ("b int DEFAULT {}(random()::int)", "the default of column b"),
    ("CONSTRAINT c CHECK ({}(n) > 0)", "constraint c")])
def test_the_view_leaves_open_whether_a_function_is_inlined(ask, column, place):
    for function in ["inlined", "query"]:
        ask.run(f"DROP TABLE IF EXISTS t; CREATE TABLE t (n int, {column.format(function)})")
        cause = f"{place} calls SQL function {function}(integer), "
        [line] = ask.view()
        assert line.startswith(f"INSERT and COPY: {cause}{UNSEEN}")
        for statement in [INSERT, COPY]:
            [(verdict, _)] = ask.notices(statement)
            assert verdict.startswith("batched" if function == "inlined"
                                      else f"not batched: {cause}")
    ask.run("SET seqcache.batch_copy = off")
    assert ask.view()[1:] == ["COPY: batching is switched off; turn on seqcache.batch_copy"]


def test_a_default_that_the_planner_works_out(ask):
    ask.run("CREATE TABLE t (n int, b int DEFAULT pl(query(1::bigint::int)) + random())")
    assert (ask.view(), ask.verdict(INSERT)[0], ask.verdict(COPY)[0]) == ([], "batched", "batched")


def test_a_default_that_calls_through_an_inlined_function(ask):
    ask.run(WRAPPER + "CREATE TABLE t (n int, a int DEFAULT abs(1), b int DEFAULT wrapper())")
    assert ask.reason(INSERT) == ask.reason(COPY)
    assert ask.reason(INSERT).startswith(f"the default of column b calls {PL}, ")
    assert ask.reason(f"INSERT INTO t SELECT g, 1, pl(g) FROM {ROWS}").startswith("the statement ")


def test_a_default_of_random_bytes(ask):
    if not ask.run("SELECT 1 FROM pg_available_extensions WHERE name = 'pgcrypto'"):
        pytest.skip("this server was built without pgcrypto")
    ask.run("""CREATE EXTENSION pgcrypto;
               CREATE TABLE t (n int, token text DEFAULT encode(gen_random_bytes(16), 'hex'))""")
    assert (ask.view(), ask.verdict(INSERT)[0], ask.verdict(COPY)[0]) == ([], "batched", "batched")
    ask.run(f"{INSERT}; {COPY}")
    assert ask.run("SELECT count(DISTINCT token) FROM t") == [(100,)]


UPSERT = INSERT + " ON CONFLICT (n) DO UPDATE SET "
STATEMENTS = {
    "function": ("", f"INSERT INTO t SELECT pl(g) FROM {ROWS}", f"the statement calls {PL}, "),
    "function that a default has too": (
        "ALTER TABLE t ALTER b SET DEFAULT pl(1)", f"INSERT INTO t SELECT g, pl(g) FROM {ROWS}",
        f"the statement calls {PL}, "),
    "view": (f"CREATE VIEW v AS SELECT pl(g) FROM {ROWS}", "INSERT INTO t TABLE v",
             f"a view, rule, cast or function that the statement uses calls {PL}, "),
    "returning": ("", INSERT + " RETURNING clock_timestamp()",
                  "the statement calls volatile function clock_timestamp(), whose result"),
    "update": (INSERT + "; ANALYZE t", "UPDATE t SET b = pl(n)", f"the statement calls {PL}, "),
    "merge": ("CREATE INDEX i ON t (pl(b))",
              f"MERGE INTO t USING {ROWS} ON n = g WHEN NOT MATCHED THEN INSERT VALUES (g)",
              f"index i calls {PL}, "),
    "create table": ("", f"CREATE TABLE made AS SELECT pl(g) FROM {ROWS}",
                     f"the statement calls {PL}, "),
    "copy's where": ("", COPY + " WHERE pl(n) > 0", f"the statement calls {PL}, "),
    "copy's whole row": ("", COPY + " WHERE t IS NULL", "COPY's WHERE reads the whole row"),
    "foreign source": (FOREIGN, "INSERT INTO t TABLE far",
                       "the statement reads foreign table far, "),
    "sequence": ("CREATE SEQUENCE s", INSERT + ", s", "the statement reads sequence s as a table"),
    "sample": (f"CREATE TABLE u AS SELECT g FROM {ROWS}",
               "INSERT INTO t SELECT g FROM u TABLESAMPLE SYSTEM (100)",
               "the statement uses TABLESAMPLE"),
    "target view": ("""CREATE VIEW v AS SELECT 1 AS n; CREATE TRIGGER x INSTEAD OF INSERT ON v
                       FOR EACH ROW EXECUTE FUNCTION pass()""",
                    INSERT.replace("INTO t", "INTO v"), "view v is not a table"),
    "upsert's column": ("ALTER TABLE t ADD c int GENERATED ALWAYS AS (n) STORED", UPSERT + "b = 1",
                        "ON CONFLICT DO UPDATE would compute generated column c twice"),
    "upsert's trigger": ("CREATE TRIGGER x AFTER UPDATE ON t EXECUTE FUNCTION pass()",
                         UPSERT + "b = 1", f"AFTER STATEMENT trigger x calls {PASS}, "),
    "trigger on update": (
        "CREATE TRIGGER x BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION pass()",
        UPSERT + "b = 1",
        f"BEFORE ROW trigger x calls {PASS}, which could see the statement's own rows; each btree"),
    "keyword default": ("ALTER TABLE t ALTER b SET DEFAULT pl(random()::int)",
                        "INSERT INTO t VALUES" + ",".join(f"({n}, DEFAULT)" for n in range(50)),
                        f"the default of column b calls {PL}, "),
    "upsert's sequence": ("CREATE SEQUENCE s", UPSERT + "b = nextval('s')",
                          "the statement calls volatile function nextval(regclass) in ON CONFLICT"),
    "upsert's transition table": (
        """CREATE TRIGGER x AFTER INSERT ON t REFERENCING NEW TABLE AS y FOR EACH ROW
           EXECUTE FUNCTION pass()""",
        UPSERT + "b = 1", f"trigger x calls {PASS} with a transition table, "),
    "type's cast": ("""CREATE TYPE mood AS ENUM ('ok');
                       CREATE FUNCTION shown(mood) RETURNS json LANGUAGE plpgsql
                           AS 'BEGIN RETURN NULL; END';
                       CREATE CAST (mood AS json) WITH FUNCTION shown;
                       ALTER TABLE t ADD m mood DEFAULT 'ok'""", INSERT,
                    "column m uses type mood, and through it plpgsql function shown(mood), "),
    "scanned index": (CLASS + f"""CREATE TABLE u AS SELECT g FROM {ROWS};
                                  CREATE INDEX i ON u (g slow); SET enable_seqscan = off""",
                      "INSERT INTO t SELECT g FROM u WHERE g > 0",
                      "the statement scans index i, whose operator class has plpgsql function cmp"),
    "key's comparison": (
        f"""CREATE TYPE pair AS (a int); CREATE TABLE u (p pair PRIMARY KEY); {INSERT}; ANALYZE t;
            ALTER TABLE t ADD p pair CONSTRAINT k REFERENCES u""",
        "UPDATE t SET b = 0", "foreign key k compares old and new keys"),
    "many partitions": (
        "DROP TABLE t;" + SPLIT + "".join(
            f"CREATE TABLE p{n} PARTITION OF t FOR VALUES FROM ({n}) TO ({n + 1});"
            for n in range(20)),
        INSERT, "too few rows have come yet to pay for examining the partitions of table t; "),
    "plain storage": (f"""CREATE MATERIALIZED VIEW aside.v AS SELECT g::text FROM {ROWS};
                          ALTER MATERIALIZED VIEW aside.v ALTER g SET STORAGE PLAIN""",
                      "REFRESH MATERIALIZED VIEW aside.v",
                      "column g of materialized view aside.v has STORAGE PLAIN"),
    "one of two SQL functions": (
        """ALTER TABLE t ADD CONSTRAINT a CHECK (inlined(n) > 0),
                         ADD CONSTRAINT z CHECK (query(n) > 0)""",
        INSERT, "constraint z calls SQL function query(integer), "),
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_statement(ask, name):
    setup, statement, opening = STATEMENTS[name]
    ask.run(f"CREATE TABLE t (n int PRIMARY KEY, b int); {setup}")
    assert ask.reason(statement).startswith(opening)


def test_another_part_of_the_statement(ask):
    ask.run(f"""{PLAIN} {INSERT}; CREATE TABLE u (n int);
                CREATE TRIGGER x BEFORE INSERT ON u EXECUTE FUNCTION pass()""")
    update, _ = ask.notices("WITH w AS (INSERT INTO u VALUES (1)) UPDATE t SET n = 0")[::-1]
    assert update[0].startswith(f"not batched: statement trigger x of table u calls {PASS}, ")


def test_a_trigger_that_changes_a_definition(ask):
    ask.run(PLAIN + """CREATE FUNCTION ddl() RETURNS trigger LANGUAGE plpgsql
                           AS 'BEGIN CREATE TABLE u (); RETURN NULL; END';
                       CREATE TRIGGER x BEFORE INSERT ON t EXECUTE FUNCTION ddl()""")
    [(verdict, _)] = ask.notices(INSERT)
    assert "statement trigger x calls plpgsql function ddl()" in verdict


def test_what_stops_only_copy(ask):
    ask.run(SPLIT + "CREATE TRIGGER log AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION pass()")
    assert ask.verdict(INSERT)[0] == "batched"
    assert ask.reason(COPY).startswith(f"AFTER ROW trigger log calls {PASS}, ")
    assert ask.view()[0] == f"COPY: {ask.reason(COPY)}"


def test_a_trigger_before_copy_into_domains(ask):
    ask.run("CREATE DOMAIN d AS int;" + SPLIT.replace("n int", "n d")
            + "CREATE TRIGGER x BEFORE INSERT ON t EXECUTE FUNCTION pass()")
    assert ask.reason(COPY).startswith(f"statement trigger x calls {PASS}, which could change")
    assert ask.view() == [f"COPY: {ask.reason(COPY)}"]


def test_a_locked_partition(server, database, ask):
    ask.run(SPLIT + "CREATE TABLE high PARTITION OF t FOR VALUES FROM (100) TO (200)")
    with closing(server.connect(database)) as other:
        other.cursor().execute("BEGIN; LOCK high")
        assert ask.reason(INSERT).startswith("partition high cannot be examined until")
        assert ask.run("SELECT advice FROM seqcache.describe_table('t')") == [
            ([f"INSERT and COPY: {ask.reason(INSERT)}"],)]


@pytest.mark.parametrize("check", ["pl(n) > 0", "EXISTS (SELECT FROM pg_am WHERE pl(n) > 0)"])
def test_a_policy(ask_as_role, check):
    ask = ask_as_role
    ask.run(f"""{PLAIN} ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT ALL ON t TO writer;
                CREATE POLICY a_for_others ON t TO pg_monitor USING ({check});
                CREATE POLICY mine ON t FOR INSERT WITH CHECK ({check});
                CREATE POLICY z_for_others ON t TO pg_monitor USING ({check})""")
    assert (ask.verdict(INSERT), ask.view()) == (("batched", []), [])
    ask.run("SET ROLE writer")
    reason = ask.reason(INSERT)
    assert reason.startswith(f"policy mine calls {PL}, ")
    assert ask.view() == [f"INSERT: {reason}", "COPY: PostgreSQL refuses COPY FROM, because "
                          "row-level security on table t applies to this role; use INSERT"]
    assert ask.run("SELECT insert_batched, copy_batched FROM seqcache.tables") == [(False, False)]
    with pytest.raises(psycopg2.errors.FeatureNotSupported):
        ask.run("COPY t FROM STDIN")


SECURED = """CREATE TABLE t (n int, b float DEFAULT random()); GRANT ALL ON t TO writer;
             ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY a_plain ON t USING (n < 0);"""


@pytest.mark.parametrize("check", ["wrapper() >= 0", "n >= (SELECT wrapper())",
                                   "(SELECT n >= wrapper())"])
def test_a_policy_that_calls_through_an_inlined_function(ask_as_role, check):
    ask = ask_as_role
    ask.run(f"{SECURED} {WRAPPER} CREATE POLICY mine ON t USING ({check}); SET ROLE writer")
    assert ask.reason(INSERT).startswith(f"policy mine calls {PL}, ")
    ask.run("RESET ROLE; CREATE POLICY other ON t USING (inlined(n) < 0); SET ROLE writer")
    assert ask.reason(INSERT).startswith(f"a row-level security policy calls {PL}, ")


def test_a_policy_is_not_blamed_for_others_calls_nor_they_for_its(ask_as_role):
    ask = ask_as_role
    ask.run(f"""{SECURED}
                CREATE POLICY mine ON t USING (n > (SELECT inlined(-9) FROM pg_am LIMIT 1));
                SET ROLE writer""")
    statement = f"INSERT INTO t SELECT (SELECT pl(random()::int)) FROM {ROWS}"
    assert ask.reason(statement).startswith(f"the statement calls {PL}, ")
    ask.run("RESET ROLE; ALTER POLICY mine ON t USING (n + 1 > random()); SET ROLE writer")
    assert ask.reason(INSERT).startswith("policy mine calls volatile function random(), ")


def test_the_policy_of_a_table_that_a_policy_reads(ask_as_role):
    ask = ask_as_role
    ask.run(f"""{SECURED} CREATE TABLE members AS SELECT g FROM {ROWS};
                ALTER TABLE members ENABLE ROW LEVEL SECURITY; GRANT ALL ON members TO writer;
                CREATE POLICY adding ON members FOR INSERT WITH CHECK (query(g) > 0);
                CREATE POLICY seeing ON members FOR SELECT USING (pl(g) > 0);
                CREATE POLICY mine ON t USING (n IN (TABLE members)); SET ROLE writer""")
    reason = ask.reason(INSERT)
    assert reason.startswith(f"policy seeing of table members calls {PL}, ")
    assert ask.view()[:-1] == [f"INSERT: {reason}"]
    # The server refuses policies that read each other. The view must come to an end.
    ask.run("RESET ROLE; ALTER POLICY seeing ON members USING (EXISTS (TABLE t)); SET ROLE writer")
    assert ask.view()[:-1] == []


def test_the_hint_on_preloading_allows_for_a_library_that_must_be_first(stock_server):
    with closing(stock_server.connect()) as connection:
        connection.cursor().execute("BEGIN; CREATE EXTENSION seqcache")
        [notice] = connection.notices
    assert "first unless another library must be" in notice


@pytest.mark.parametrize("off, statement, command", [
    ("enabled", INSERT, "INSERT"), ("batch_insert", INSERT, "INSERT"), ("batch_copy", COPY, "COPY"),
    ("enabled batch_copy", COPY, "COPY"), ("write_set", "UPDATE t SET n = 0", None),
    ("btree_writes", "UPDATE t SET n = 0", None),
    ("batch_insert", "CREATE TABLE made AS TABLE t", None)])
def test_the_settings_that_are_off(ask, off, statement, command):
    names = [f"seqcache.{name}" for name in off.split()]
    ask.run(f"{PLAIN} {INSERT};" + "".join(f"SET {name} = off;" for name in names))
    reason = ask.reason(statement)
    assert reason.endswith(" is switched off; turn on " + " and ".join(names))
    assert command is None or f"{command}: {reason}" in ask.view()


def test_a_remembered_cause_gets_the_present_names(ask):
    ask.run(f"CREATE TABLE t (n int CONSTRAINT a CHECK (pl(n) > 0)); PREPARE load AS {INSERT}")
    ask.run("EXECUTE load")
    assert ask.reason("EXECUTE load").startswith(f"constraint a calls {PL}, ")
    ask.run("ALTER FUNCTION pl SET SCHEMA aside; ALTER TABLE t RENAME CONSTRAINT a TO b")
    assert ask.reason("EXECUTE load").startswith(
        "constraint b calls plpgsql function aside.pl(integer), ")


def test_the_view_runs_none_of_the_code_that_it_names(server, database, ask_as_role):
    ask_as_role.run(DOMAIN + """
        CREATE TABLE t (n d, a int DEFAULT pl(pl(1) + random()::int),
                        b int GENERATED ALWAYS AS (pl(2)) STORED,
                        CHECK (pl(3) > 0)) PARTITION BY LIST ((n + pl(4)));
        CREATE TABLE part PARTITION OF t DEFAULT;
        CREATE INDEX ON t USING hash ((n + pl(5))); CREATE INDEX ON part ((n + pl(6)));
        ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (pl(7) > pl(n));
        GRANT INSERT ON t, part TO writer;
        CREATE OR REPLACE FUNCTION pl(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
            AS $$BEGIN RAISE 'ran for %', $1; END$$""")
    [(advice,)] = server.query("""SET ROLE writer; SELECT string_agg(line, '\n')
                                  FROM seqcache.tables, unnest(advice) line""", dbname=database)
    for place in ["the partition key", "domain d", "column a", "policy p", "index t_expr_idx"]:
        assert place in advice
