"""Comparisons with stock that need a server set up for them, or a certain version."""

import pytest

from twins import Twins, execute


@pytest.fixture
def twins_on(start_server):
    """twins_on(**settings) gives two databases on one server, with the library in one session."""
    def start(**settings):
        server = start_server(**settings)
        server.query("CREATE DATABASE cached")
        server.query("CREATE EXTENSION seqcache", dbname="cached")
        cached = server.connect("cached", options="-c session_preload_libraries=seqcache")
        return Twins(server.connect(), cached)
    return start


def hash_partitions(count):
    return "CREATE TABLE t (i int, body text) PARTITION BY HASH (i);" + "".join(
        f"CREATE TABLE t{i} PARTITION OF t FOR VALUES WITH (MODULUS {count}, REMAINDER {i});"
        for i in range(count))


def test_decoded_rows_keep_their_order_across_partitions(twins_on):
    twins = twins_on(wal_level="logical")
    twins.must(hash_partitions(3) + "CREATE PUBLICATION everything FOR TABLE t")
    twins.must("SELECT FROM pg_create_logical_replication_slot(current_database(), 'pgoutput')")
    twins.must("INSERT INTO t SELECT i, lpad(i::text, 4) FROM generate_series(1, 3000) i")
    bodies = twins.must("""
        SELECT encode(substr(data, length(data) - 3), 'escape')::int
        FROM pg_logical_slot_get_binary_changes(current_database(), NULL, NULL,
            'proto_version', '1', 'publication_names', 'everything')
        WHERE chr(get_byte(data, 0)) = 'I'""")
    assert bodies == [(i,) for i in range(1, 3001)]
    assert twins.counters()["insert_rows"] == 3000


@pytest.mark.parametrize("first", ["SELECT", "TRUNCATE t"], ids=["old files", "new files"])
def test_copy_beyond_the_cache_leaves_partitions_as_small(twins_on, first):
    twins = twins_on(shared_buffers="4MB")
    twins.must(hash_partitions(16))
    twins.must(f"{first}; COPY t FROM PROGRAM 'seq -f %g,{'x' * 40} 200000' (FORMAT csv)")
    size = "SELECT sum(pg_relation_size(relid))::float8 FROM pg_partition_tree('t')"
    assert execute(twins.cached, size).rows[0][0] <= twins.ask_stock(size)[0][0] * 1.1
    assert twins.counters()["copy_rows"] == 200000


def test_prepared_transaction_holds_no_pin_and_checks_its_keys(twins_on):
    twins = twins_on(max_prepared_transactions=2)
    twins.must("""
        CREATE TABLE parent (id int PRIMARY KEY);
        CREATE TABLE t (id serial PRIMARY KEY, parent int REFERENCES parent INITIALLY DEFERRED)""")
    for has_parent in (False, True):
        twins.must("BEGIN; INSERT INTO t (parent) SELECT 1 FROM generate_series(1, 9000)")
        if has_parent:
            twins.must("INSERT INTO parent VALUES (1)")
        for name, session in (("stock", twins.stock), ("cached", twins.cached)):
            outcome = execute(session, f"PREPARE TRANSACTION '{name}'")
            assert outcome.sqlstate == (None if has_parent else "23503")
            assert (execute(session, f"COMMIT PREPARED '{name}'").sqlstate is None) == has_parent
    assert twins.must("SELECT count(*), nextval('t_id_seq') FROM t") == [(9000, 18001)]
    twins.must("DROP TABLE t")
    assert twins.cached.notices == []
    assert twins.counters()["sequence_values"] and twins.counters()["fkey_probes"]


def test_type_named_in_a_string_may_hide_a_reader(twins_on, installation):
    """From 16 on, pg_input_is_valid runs a domain's checks. Before, both sides lack it."""
    twins = twins_on()
    twins.must("""
        CREATE TABLE t (i int);
        CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
        CREATE DOMAIN ahead AS int CHECK (VALUE > so_far())""")
    outcome = twins.run("INSERT INTO t SELECT i FROM generate_series(1, 50) i"
                        " WHERE pg_input_is_valid((i * 0 + 5)::text, 'ahead')")
    has_function = installation.major >= 16
    assert outcome.count == 5 * has_function
    assert twins.counters()["declined_volatile_expression"] == has_function


def test_temporary_index_with_a_permanent_one_s_file_number(start_server):
    """After the OID counter wraps around, only the buffer pool tells the two files apart."""
    server = start_server(shared_preload_libraries="seqcache", autovacuum="off")
    server.query("""
        CREATE EXTENSION seqcache;
        CREATE EXTENSION amcheck;
        CREATE TEMPORARY TABLE makes_the_schema ();
        CREATE TABLE lasting (id int PRIMARY KEY);
        INSERT INTO lasting SELECT generate_series(2, 40000, 2);
        SELECT lo_unlink(lo_create(0)) FROM generate_series(1, 100);
        REINDEX INDEX lasting_pkey""")
    server.query("VACUUM FULL pg_largeobject_metadata")  # frees those OIDs for the loop below
    [(number,)] = server.query("SELECT pg_relation_filenode('lasting_pkey')")
    server.stop()
    server.control("pg_resetwal", "-o", str(number - 50))
    server.start()

    cursor = server.connect().cursor()
    cursor.execute(f"""
        CREATE TEMPORARY TABLE passing AS SELECT generate_series(1, 40000) AS id;
        DO 'BEGIN WHILE lo_create(0) < {number - 1} LOOP END LOOP; END';
        CREATE UNIQUE INDEX passing_key ON passing (id);
        SET enable_seqscan = off;
        SET enable_bitmapscan = off;
        SELECT pg_relation_filenode('passing_key')""")
    assert cursor.fetchone() == (number,)
    for table, found in (("lasting", 20000), ("passing", 40000), ("lasting", 20000)):
        cursor.execute(f"SELECT count((SELECT id FROM {table} WHERE id = i))"
                       " FROM generate_series(1, 40000) i")
        assert cursor.fetchone() == (found,)
    cursor.execute("""
        DELETE FROM passing WHERE id < 500;
        INSERT INTO passing SELECT generate_series(499, 1, -2);
        SELECT bt_index_check('lasting_pkey', true), bt_index_check('passing_key', true);
        SELECT count(*) FROM lasting WHERE id < 500""")
    assert cursor.fetchone() == (249,)
    cursor.execute("SELECT session_value > 0 FROM seqcache.stats WHERE counter = 'lookup_hits'")
    assert cursor.fetchone() == (True,)
