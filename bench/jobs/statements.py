"""Upserts, MERGE, UPDATE and WITH on a filled table with a key, two indexes and a foreign key."""

from dataclasses import replace

from bench.job import Job, sql_file

# :overlap is the share of the incoming keys that the table has already.
BASE = Job("", sql_file("schemas/statements.sql"), "", rows=50_000, index_growth=1.1,
           sizes={"held": 50_000}, variables={"overlap": "0"})
HALF_NEW = replace(BASE, variables={"overlap": "0.5"})
INSERT = "INSERT INTO orders SELECT * FROM incoming"
THOUSAND = " WHERE id BETWEEN :held + :n * 1000 + 1 AND :held + :n * 1000 + 1000"
UPSERT = " ON CONFLICT (id) DO UPDATE SET customer = excluded.customer, changed = excluded.changed"
DIRECT = ("upsert_direct_rows",)
COLLECTED = ("write_set_entries",)
TRIGGER = """
    CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN new.status := upper(new.status); RETURN new; END';
    CREATE TRIGGER touch BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION touch();"""
FUNCTION = """
    CREATE FUNCTION is_open(text) RETURNS bool IMMUTABLE RETURN $1 <> 'sent';
    CREATE INDEX ON orders (id) WHERE is_open(status);"""

JOBS = [
    replace(BASE, name="upsert-new", statement=INSERT + UPSERT, target=2.8, counters=DIRECT),
    replace(BASE, name="upsert-new-1000", statement=INSERT + THOUSAND + UPSERT, target=2.8,
            counters=DIRECT, rows=1000, repeat=30),
    replace(HALF_NEW, name="upsert-half-new", statement=INSERT + UPSERT, target=1.7,
            counters=DIRECT + COLLECTED),
    replace(HALF_NEW, name="merge-half-new", target=1.6, counters=COLLECTED, statement="""
        MERGE INTO orders o USING incoming i ON o.id = i.id
        WHEN MATCHED THEN UPDATE SET customer = i.customer, changed = i.changed
        WHEN NOT MATCHED THEN INSERT VALUES (i.id, i.customer, i.status, i.total, i.changed)"""),
    replace(BASE, name="update-indexed", target=1.25, counters=COLLECTED, statement="""
        UPDATE orders SET customer = 1 + customer % 10000, changed = changed + '2 days'"""),
    replace(BASE, name="with-returning", target=4.5, counters=("insert_rows",),
            statement=f"WITH added AS ({INSERT} RETURNING id) SELECT count(*) FROM added"),
    replace(BASE, name="with-delete", target=4.5, counters=COLLECTED, statement="""
        WITH moved AS (DELETE FROM incoming RETURNING *) INSERT INTO orders TABLE moved"""),
    replace(BASE, name="inlined-function", schema=BASE.schema + FUNCTION, statement=INSERT,
            target=4, counters=("insert_rows",)),
    replace(BASE, name="before-trigger", schema=BASE.schema + TRIGGER, statement=INSERT, target=2,
            counters=("fkey_probes", "index_appends")),
]
