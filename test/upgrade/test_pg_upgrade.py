"""pg_upgrade from Debian's PostgreSQL 15 to the server under test."""

from tools.installation import debian_postgres, staged
from tools.server import PRELOAD, SUPERUSER, Server
from tools.system import attempt, server_user

LOAD = """
    INSERT INTO orders (customer, note)
        SELECT 1 + g % 100, md5(g::text) FROM generate_series(1, 20000) g;
    SELECT counter FROM seqcache.stats WHERE session_value > 0"""
PATHS = {("insert_rows",), ("sequence_values",), ("index_appends",), ("index_run_entries",),
         ("fkey_probes",)}
CONTENTS = "SELECT count(*), max(id), sum(hashtext(o::text)) FROM orders o"


def test_upgraded_cluster_keeps_its_rows_and_its_fast_paths(installation):
    # The default for checksums differs between versions, and the two clusters must agree.
    old, new = (Server(each, PRELOAD, initdb_options=["--data-checksums"])
                for each in (staged(debian_postgres()), installation))
    old.start()
    old.query("""
        CREATE EXTENSION seqcache;
        CREATE TABLE customers (id serial PRIMARY KEY);
        INSERT INTO customers SELECT FROM generate_series(1, 100);
        CREATE TABLE orders (
            id bigserial PRIMARY KEY, customer int REFERENCES customers, note text);
        ALTER TABLE orders ALTER id SET DEFAULT seqcache.nextval('orders_id_seq');
        CREATE INDEX ON orders (note)""")
    assert PATHS <= set(old.query(LOAD))
    contents = old.query(CONTENTS)
    # Recent minor releases mark every column with an option that earlier ones refuse to restore.
    if b"pg_attver" not in (new.bindir / "pg_dump").read_bytes():
        old.query("UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text ~ 'pg_attver'")
    old.stop()

    upgrade = attempt(
        [new.bindir / "pg_upgrade", "--no-sync", "--username", SUPERUSER,
         "--old-bindir", old.bindir, "--old-datadir", old.data,
         "--new-bindir", new.bindir, "--new-datadir", new.data],
        cwd=new.directory, **server_user())
    assert upgrade.returncode == 0, upgrade.stdout + "".join(
        log.read_text()[-1000:] for log in new.data.rglob("pg_upgrade_dump_*.log"))

    with new:
        assert new.query(CONTENTS) == contents
        assert PATHS <= set(new.query(LOAD))
        assert new.query("SELECT count(*), max(id) FROM orders") == [(40000, 40000)]
        assert new.query("""
            CREATE EXTENSION amcheck;
            SELECT count(bt_index_parent_check(indexrelid, true, true))
            FROM pg_index WHERE indrelid = 'orders'::regclass""") == [(2,)]
