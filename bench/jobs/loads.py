"""Tables that a query fills, and COPY with its options or beside users' code."""

from dataclasses import replace

from bench.job import Job
from bench.jobs.real import RANDOM, ROWS

FILLED = replace(RANDOM, wal_saving=None, index_growth=None)
MADE = Job("", """CREATE TABLE raw AS SELECT g AS id, g % 1000 AS kind, md5(g::text) AS note
                  FROM generate_series(1, :held) g;
                  CREATE MATERIALIZED VIEW shown AS TABLE raw WITH NO DATA;""", "",
           target=1.5, counters=("create_table_rows",), rows=200_000, sizes={"held": 200_000})
TRIGGER = """
    CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN NEW.amount := NEW.amount + 1; RETURN NEW; END $$;
    CREATE TRIGGER touch BEFORE INSERT ON child FOR EACH ROW EXECUTE FUNCTION touch();"""
FUNCTION = """
    CREATE FUNCTION is_odd(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 % 2 = 1';"""


def copy(name: str, target: float, schema: str = "", form: str = "{}") -> Job:
    """COPY into the filled table. `form` wraps the command."""
    job = ROWS.copy(replace(FILLED, name=name, target=target, schema=FILLED.schema + schema))
    return replace(job, statement=form.format(job.statement))


FREEZE = copy("copy-freeze", 3.5, form="BEGIN; TRUNCATE child; {}; COMMIT")

JOBS = [
    replace(MADE, name="create-table-as", statement="CREATE TABLE made AS TABLE raw"),
    replace(MADE, name="select-into", statement="SELECT id + 1 AS id, note INTO made FROM raw"),
    replace(MADE, name="refresh", statement="REFRESH MATERIALIZED VIEW shown"),
    replace(FREEZE, statement=FREEZE.statement.replace("(FORMAT", "(FREEZE, FORMAT")),
    copy("copy-where", 2.5, form="{} WHERE amount % 10 > 0"),
    replace(copy("copy-triggers-off", 2.5, TRIGGER + "ALTER TABLE child DISABLE TRIGGER ALL;"),
            counters=("copy_rows",)),
    replace(copy("copy-before-trigger", 1.8, TRIGGER), counters=("fkey_probes",)),
    copy("copy-function-in-index", 4,
         FUNCTION + "CREATE INDEX ON child (id) WHERE is_odd(amount);"),
    copy("copy-function-in-check", 4,
         FUNCTION + "ALTER TABLE child ADD CHECK (is_odd(2 * abs(amount) + 1));"),
]
