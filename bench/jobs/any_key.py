"""Keys of uuids, text or several columns: scattered writes into filled tables, and lookups."""

from dataclasses import replace

from bench.job import Job, Via
from bench.jobs.lookups import HITS, LOOPS_ONLY

SCATTERED = ("index_run_entries",)
UUID = "md5(g::text)::uuid"
ICU = 'text COLLATE "en-x-icu"'


def write(name: str, target: float, table: str, row: str) -> Job:
    """`row` makes the columns of t from a number g. The timed rows are made beforehand."""
    schema = f"""
        {table};
        INSERT INTO t SELECT {row} FROM generate_series(-:held, -1) g;
        CREATE TABLE source AS SELECT g AS n, ROW({row})::t AS r FROM generate_series(0, 30000) g;
        CREATE INDEX ON source (n)"""
    statement = "INSERT INTO t SELECT (r).* FROM source WHERE n BETWEEN :first AND :last"
    return Job(name, schema, statement, target, SCATTERED, rows=1000, repeat=30,
               sizes={"held": 100_000}, index_growth=1.1)


def look_up(name: str, target: float, key: str, columns: str = "a") -> Job:
    schema = f"""
        CREATE TABLE t ({columns}, v) AS SELECT {key}, g FROM generate_series(1, :held) g;
        ALTER TABLE t ADD PRIMARY KEY ({columns});
        CREATE TABLE wanted ({columns}, n) AS SELECT {key}, n FROM generate_series(1, 50000) n,
            LATERAL (SELECT 1 + abs(hashint4(n)) % :held AS g) scattered"""
    statement = f"SELECT sum(v) FROM wanted JOIN t USING ({columns})"
    return Job(name, schema, statement, target, HITS, rows=50_000, sizes={"held": 300_000},
               warm=f"{LOOPS_ONLY} {statement};", restore=False)


def any_of(name: str, scan_left_out: str) -> Job:
    statement = """SELECT sum((SELECT sum(v) FROM t WHERE a = ANY (keys)))
                   FROM (SELECT array_agg(a) AS keys FROM wanted GROUP BY n / 50) lists"""
    return replace(look_up(name, 1.2, UUID), statement=statement,
                   warm=f"SET enable_seqscan = off; SET enable_{scan_left_out} = off; {statement};")


UUID_KEY = write("uuid", 1.8, "CREATE TABLE t (id uuid PRIMARY KEY, v int)", f"{UUID}, g")

JOBS = [
    UUID_KEY,
    replace(UUID_KEY, name="uuid-single-rows", target=1.1, rows=1, repeat=20_000, via=Via.LOOP,
            statement="INSERT INTO t VALUES (md5(:n::text)::uuid, 0)"),
    write("device-and-time", 2.2,
          "CREATE TABLE t (device bigint, at int, value float8, PRIMARY KEY (device, at))",
          "(g + :held) % 1000, (g + :held) / 1000, g"),
    write("six-indexes", 1.8, """
          CREATE TABLE t (id uuid PRIMARY KEY, org uuid, account text, ref text, code text,
                          at timestamp, UNIQUE (org, account, ref));
          CREATE INDEX ON t (account, org, code, at); CREATE INDEX ON t (org, code);
          CREATE INDEX ON t (org, at DESC); CREATE INDEX ON t (org, ref)""",
          f"""{UUID}, md5('o' || g % 5)::uuid, 'a' || abs(hashint4(g)) % 5000, md5('r' || g),
              'c' || g % 7, timestamp '2024-01-01' + g * interval '1 s'"""),
    write("collated-text", 1.7, f"CREATE TABLE t (url {ICU} UNIQUE, email {ICU});"
          " CREATE INDEX ON t (email)",
          "'https://example.org/users/' || md5(g::text), md5('e' || g) || '@example.org'"),
    look_up("join-uuid", 1.7, UUID),
    look_up("join-tenant-and-id", 1.7, "g % 20, g::bigint", "tenant, a"),
    look_up("join-text", 1.5, "'user-' || md5(g::text)"),
    any_of("any-index-scan", "bitmapscan"),
    any_of("any-bitmap-scan", "indexscan"),
]
