"""seqcache.sequences and seqcache.repair run nothing that a user wrote, in either version."""

import pytest

# Silent while the schema is built. The reports must get by without it, so it also leaves a mark.
ALARM = """
    CREATE FUNCTION alarm() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
        IF current_setting('test.armed', true) = 'on' THEN RAISE WARNING 'user code ran'; END IF;
        RETURN 0;
    END $$"""
TABLE = "CREATE TABLE t (id serial, n int)"
PARTITIONED = f"{TABLE} PARTITION BY RANGE ((id + alarm())); CREATE TABLE t0 PARTITION OF t DEFAULT"
SHARD = """
    CREATE EXTENSION postgres_fdw;
    CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (host %(host)s, port %(port)s, dbname %(database)s);
    CREATE USER MAPPING FOR CURRENT_USER SERVER shard OPTIONS (user 'postgres');
    CREATE TABLE stored (id int, n int);
    CREATE DOMAIN checked AS int CHECK (alarm() = 0); CREATE SEQUENCE s;
    CREATE FOREIGN TABLE t (id {} DEFAULT nextval('s'), n checked CHECK (n > alarm()))
        SERVER shard OPTIONS (table_name 'stored');
    CREATE STATISTICS st ON (id + alarm()) FROM t"""

# With each schema, a plain query on the column would run the function.
SCHEMAS = {
    "index expression": f"{TABLE}; CREATE INDEX ON t (id, (n + alarm()))",
    "index predicate": f"{TABLE}; CREATE INDEX ON t (id) WHERE n > alarm()",
    "constraint": f"{TABLE}; ALTER TABLE t ADD CHECK (id > alarm())",
    "statistics": f"{TABLE}; CREATE STATISTICS st ON (id + alarm()) FROM t",
    "partition key": PARTITIONED,
    "operator class": f"""{TABLE};
        CREATE FUNCTION compare(int, int) RETURNS int IMMUTABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN btint4cmp($1, $2) + alarm(); END';
        CREATE OPERATOR CLASS own FOR TYPE int USING btree
            AS OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, FUNCTION 1 compare;
        CREATE INDEX ON t (id own)""",
    "shard": SHARD.format("int"),
    "shard with a domain": SHARD.format("checked"),
}


@pytest.mark.parametrize("version", ["VERSION '0.1.0'", ""], ids=["0.1.0", "current"])
@pytest.mark.parametrize("schema", SCHEMAS)
def test_no_user_code_runs(server, database, cursor, schema, version):
    cursor.execute(f"DROP EXTENSION seqcache; CREATE EXTENSION seqcache {version}; {ALARM};"
                   f"{SCHEMAS[schema]}; COMMIT; INSERT INTO t VALUES (1, 1), (7, 1)",
                   {"host": server.host, "port": str(server.port), "database": database})
    connection = server.connect(database, options="-c test.armed=on -c constraint_exclusion=on"
                                                  " -c enable_seqscan=off")
    reader = connection.cursor()
    reader.execute("""SELECT problem, (SELECT new_next FROM seqcache.repair(false))
                      FROM seqcache.sequences""")
    assert reader.fetchall() == [("unchecked", None) if "domain" in schema else ("behind", 8)]
    assert connection.notices == []

    reader.execute("SELECT id FROM t WHERE id >= 1 AND id <= 9")
    assert "user code ran" in connection.notices[0]
    connection.close()
