"""Sharding with postgres_fdw, as docs/sharding.md sets it up, and logical replication."""

import pytest

from tools.server import PRELOAD

COLUMNS = "(id bigint PRIMARY KEY, account int NOT NULL, amount numeric)"
ROWS = "SELECT n % 50, n FROM generate_series(1, 10000) n"


def test_shards_take_the_fast_path(start_server, installation, counters):
    coordinator = start_server(**PRELOAD)
    shards = [start_server(**PRELOAD) for _ in range(2)]
    coordinator.query("""
        CREATE EXTENSION seqcache;
        CREATE EXTENSION postgres_fdw;
        CREATE TABLE payments (id bigserial, account int NOT NULL, amount numeric)
            PARTITION BY HASH (account)""")
    for n, shard in enumerate(shards):
        shard.query(f"CREATE EXTENSION seqcache; CREATE TABLE payments {COLUMNS}")
        coordinator.query(f"""
            CREATE SERVER shard{n} FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host %s, port %s, dbname 'postgres', batch_size '1000');
            CREATE USER MAPPING FOR CURRENT_USER SERVER shard{n} OPTIONS (user 'postgres');
            CREATE FOREIGN TABLE payments{n} PARTITION OF payments
                FOR VALUES WITH (MODULUS 2, REMAINDER {n})
                SERVER shard{n} OPTIONS (table_name 'payments')""", [shard.host, str(shard.port)])

    def batched():
        return [counters(shard)["insert_rows"] for shard in shards]

    coordinator.query(f"INSERT INTO payments (account, amount) {ROWS}")
    stored = [shard.query("SELECT count(*) FROM payments")[0][0] for shard in shards]
    assert batched() == stored and min(stored) > 0
    assert counters(coordinator)["declined_foreign_table"] == 1
    assert coordinator.query("SELECT id, amount FROM payments ORDER BY id") == [
        (n, n) for n in range(1, 10001)]

    # postgres_fdw sends single rows when it must return them, and for COPY before version 16.
    coordinator.query(f"INSERT INTO payments (account, amount) {ROWS} LIMIT 100 RETURNING id")
    assert batched() == stored
    coordinator.client("psql", "-Xc", "COPY payments (account) FROM STDIN", input="7\n" * 500)
    assert sum(batched()) == 10000 + (500 if installation.major >= 16 else 0)

    shards[0].query("INSERT INTO payments VALUES (20000, 0)")
    assert coordinator.query("SELECT new_next FROM seqcache.repair()") == [(20001,)]


@pytest.mark.parametrize("settings", [{}, PRELOAD], ids=["stock", "preloaded"])
def test_a_logical_subscriber_receives_every_row(start_server, counters, settings):
    publisher = start_server(wal_level="logical", **PRELOAD)
    subscriber = start_server(**settings)
    for server in (publisher, subscriber):
        server.query("""CREATE EXTENSION seqcache;
                        CREATE TABLE t (id bigserial PRIMARY KEY, n int UNIQUE, body text);
                        CREATE INDEX ON t (left(body, 8))""")
    insert = "INSERT INTO t (n, body) SELECT n, md5(n::text) FROM generate_series(%s, %s) n"
    publisher.query(insert, [1, 1000])
    publisher.query("CREATE PUBLICATION everything FOR TABLE t")
    subscriber.query("CREATE SUBSCRIPTION everything CONNECTION %s PUBLICATION everything",
                     [publisher.dsn()])
    subscriber.wait_until("SELECT srsubstate = 'r' FROM pg_subscription_rel")

    publisher.query(insert, [1001, 9000])
    publisher.query(f"BEGIN; {insert}; ROLLBACK", [9001, 9500])
    publisher.query(insert + " ON CONFLICT DO NOTHING", [8501, 10000])
    publisher.query("""INSERT INTO t (n, body)  -- values that are stored out of line
                       SELECT -n, string_agg(md5((n * m)::text), '')
                       FROM generate_series(1, 10) n, generate_series(1, 2000) m GROUP BY n""")
    publisher.client("psql", "-Xc", "COPY t (body) FROM STDIN", input="copied\n" * 3000)
    counted = counters(publisher)
    assert (counted["insert_statements"], counted["copy_rows"]) == (5, 3000)

    subscriber.wait_until("SELECT count(*) >= 13010 FROM t")
    contents = "SELECT * FROM t ORDER BY id"
    assert subscriber.query(contents) == publisher.query(contents)

    # Sequences are not replicated, so the subscriber's is behind until it is repaired.
    assert subscriber.query("SELECT moved FROM seqcache.repair(false)") == [(True,)]
    draw = "SELECT nextval('t_id_seq')"
    assert subscriber.query(draw) == publisher.query(draw)


def test_a_subscriber_s_workers_take_no_fast_path(start_server, counters):
    publisher = start_server(wal_level="logical")
    subscriber = start_server(**PRELOAD)
    for server in (publisher, subscriber):
        server.query(f"CREATE TABLE t {COLUMNS}; CREATE INDEX ON t (account)")
    subscriber.query("CREATE EXTENSION seqcache")
    insert = "INSERT INTO t SELECT n, mod(n, 50), n FROM generate_series(%s, %s) n"
    publisher.query(f"{insert}; CREATE PUBLICATION everything FOR TABLE t", [1, 5000])
    subscriber.query("CREATE SUBSCRIPTION everything CONNECTION %s PUBLICATION everything",
                     [publisher.dsn()])
    subscriber.wait_until("SELECT srsubstate = 'r' FROM pg_subscription_rel")
    publisher.query(f"{insert}; UPDATE t SET account = -account; DELETE FROM t WHERE id <= 100",
                    [5001, 10000])
    subscriber.wait_until("SELECT count(*) = 9900 FROM t")
    contents = "SELECT * FROM t ORDER BY id"
    assert subscriber.query(contents) == publisher.query(contents)
    assert {name: value for name, value in counters(subscriber).items() if value} == {}

    # The same rows from a client are batched, so it is not the table that is in the way.
    subscriber.query(insert, [10001, 15000])
    assert counters(subscriber)["insert_rows"] == 5000
