"""Another library's access hooks refuse a foreign-key check exactly when they do in stock."""

from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

SCHEMA = """
    CREATE SCHEMA vault;
    CREATE TABLE vault.plain (id bigint PRIMARY KEY);
    CREATE TABLE vault.split (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE vault.low PARTITION OF vault.split FOR VALUES FROM (1) TO (51);
    CREATE TABLE vault.high PARTITION OF vault.split FOR VALUES FROM (51) TO (101);
    INSERT INTO vault.plain SELECT generate_series(1, 100);
    INSERT INTO vault.split TABLE vault.plain;
    ANALYZE vault.plain, vault.split;
    GRANT USAGE ON SCHEMA vault TO pg_monitor;
    ALTER TABLE vault.plain OWNER TO pg_monitor;
    CREATE TABLE bystander ();
    CREATE TABLE child (k bigint REFERENCES vault.plain);
    CREATE TABLE late (k bigint REFERENCES vault.plain INITIALLY DEFERRED);
    CREATE TABLE of_split (k bigint REFERENCES vault.split)"""

LOADS = {
    "one row": "INSERT INTO child VALUES (1)",
    "batch": "INSERT INTO child SELECT generate_series(1, 100)",
    "copy": "COPY child FROM PROGRAM 'seq 100'",
    "with": "WITH w AS (INSERT INTO child SELECT generate_series(1, 100)) SELECT",
    "deferred": "INSERT INTO late SELECT generate_series(1, 100)",
}


def refusal(setting, name, kind):
    return f"SELECT set_config('refuse.{setting}', '{name}'::{kind}::oid::text, false)"


def refuse_table(name):
    return refusal("relation", name, "regclass")


REFUSALS = {
    "table": refuse_table("vault.plain"),
    "function": refusal("function", "int8eq", "regproc"),
    "schema": refusal("namespace", "vault", "regnamespace"),
}


@pytest.fixture(scope="module")
def library(installation):
    built = installation.pkglibdir / "refuse.so"
    installation.postgres.build_library(Path(__file__).with_name("refuse.c"), built)
    return built.stem


@pytest.fixture
def outcome(server, database, library):
    """Runs statements with and without seqcache. Returns their common error, and the probes."""
    server.query(SCHEMA, dbname=database)

    def attempt(enabled, statements):
        with closing(server.connect(database)) as connection, connection.cursor() as cursor:
            cursor.execute(f"LOAD '{library}'; SET seqcache.enabled = {enabled}")
            error = None
            try:
                for statement in statements:
                    cursor.execute(statement)
            except psycopg2.errors.InsufficientPrivilege as refused:
                error = refused.diag.message_primary
            cursor.execute("ROLLBACK")
            cursor.execute("RESET ALL")
            cursor.execute("SELECT session_value FROM seqcache.stats WHERE counter = 'fkey_probes'")
            return error, cursor.fetchone()[0]

    def compare(*statements):
        error, probes = attempt("on", statements)
        assert attempt("off", statements) == (error, 0)
        return error, probes

    return compare


@pytest.mark.parametrize("load", LOADS)
@pytest.mark.parametrize("kind", REFUSALS)
def test_refused_as_the_parents_owner(outcome, kind, load):
    assert outcome(REFUSALS[kind], LOADS[load]) == (f"{kind} refused to pg_monitor", 0)


@pytest.mark.parametrize("load", ["batch", "copy", "with", "deferred"])
def test_probes_go_on_until_the_hook_changes_its_mind(outcome, load):
    error, probes = outcome(refuse_table("bystander"), LOADS[load], REFUSALS["table"], LOADS[load])
    assert (error, probes) == ("table refused to pg_monitor", 99)


def test_locked_parent_is_refused_later_in_the_transaction(outcome):
    error, probes = outcome("BEGIN", LOADS["with"], REFUSALS["table"], LOADS["one row"])
    assert (error, probes) == ("table refused to pg_monitor", 100)


def test_deferred_check_asks_at_commit(outcome):
    error, _ = outcome("BEGIN", LOADS["deferred"], REFUSALS["table"], "COMMIT")
    assert error == "table refused to pg_monitor"


def test_trigger_changes_the_answer_between_two_rows(server, database, outcome):
    server.query(f"""
        CREATE FUNCTION shut() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM FROM ({REFUSALS["table"]}) s; RETURN NULL; END $$;
        CREATE TRIGGER shut AFTER INSERT ON child FOR EACH ROW WHEN (new.k = 50)
            EXECUTE FUNCTION shut()""", dbname=database)
    error, _ = outcome(refuse_table("bystander"), LOADS["batch"])
    assert error == "table refused to pg_monitor"


def test_null_keys_ask_nobody(outcome):
    nulls = "INSERT INTO child SELECT NULL FROM generate_series(1, 100)"
    assert outcome(REFUSALS["table"], nulls) == (None, 0)


@pytest.mark.parametrize("plans, keys, error", [
    ("force_custom_plan", "i % 50 + 1", None),
    ("force_custom_plan", "i", "table refused to postgres"),
    # The generic plan shows the hook every partition, whatever the key.
    ("auto", "1", "table refused to postgres"),
    ("auto", "i % 50 + 1", "table refused to postgres"),
])
def test_refused_partition(outcome, plans, keys, error):
    load = f"INSERT INTO of_split SELECT {keys} FROM generate_series(1, 100) i"
    refused, probes = outcome(f"SET plan_cache_mode = {plans}", refuse_table("vault.high"), load)
    assert refused == error
    assert probes > 0 or plans == "auto"


def test_a_busy_tables_constraint_is_still_shown_to_the_hook(outcome):
    error, _ = outcome("CREATE TABLE IF NOT EXISTS busy (s text CHECK (initcap(s) = s))",
                       *["INSERT INTO busy VALUES ('A')"] * 40,
                       refusal("function", "initcap", "regproc"), "INSERT INTO busy VALUES ('A')")
    assert error == "function refused to postgres"
