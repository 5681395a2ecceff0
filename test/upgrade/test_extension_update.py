"""A database whose extension is at 0.1.0, before and after ALTER EXTENSION UPDATE."""

import hashlib
from contextlib import closing

import pytest

from tools.package import META
from tools.system import ROOT

MEMBERS = """
    SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::text),
           pg_get_functiondef(p.oid), p.proacl::text, pg_get_viewdef(c.oid), c.relacl::text,
           ARRAY(SELECT (attname, atttypid::regtype, attcollation)::text
                 FROM pg_attribute WHERE attrelid IN (c.oid, t.typrelid) ORDER BY attnum)
    FROM pg_depend
    LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
    LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
    LEFT JOIN pg_type t ON (t.tableoid, t.oid) = (classid, objid)
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'seqcache')
    ORDER BY 1"""
UPDATE = "ALTER EXTENSION seqcache UPDATE"


@pytest.fixture
def current_members(cursor):
    """Takes the database back to 0.1.0, and gives what a fresh installation had."""
    cursor.execute(MEMBERS)
    members = cursor.fetchall()
    cursor.execute("DROP EXTENSION seqcache; CREATE EXTENSION seqcache VERSION '0.1.0'")
    return members


def rows(cursor, query):
    cursor.execute(query)
    return cursor.fetchall()


def test_the_released_script_is_unchanged():
    # Databases have these objects already, so a change belongs in an update script.
    script = (ROOT / "sql/seqcache--0.1.0.sql").read_bytes()
    assert hashlib.sha1(script).hexdigest() == "a778a2b66f5b5ce8f1a9425ff9c6a882b809c0a7"


def test_an_update_equals_a_fresh_installation(cursor, current_members):
    assert rows(cursor, MEMBERS) != current_members
    assert rows(cursor, f"{UPDATE}; {MEMBERS}") == current_members
    assert rows(cursor, "SELECT extversion FROM pg_extension WHERE extname = 'seqcache'") == [
        (META["version"],)]


@pytest.mark.usefixtures("current_members")
def test_users_objects_work_before_and_after(cursor):
    cursor.execute("""
        CREATE SEQUENCE s; CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE t (id bigint PRIMARY KEY DEFAULT seqcache.nextval('s'),
                        parent int DEFAULT 1 REFERENCES parent);
        CREATE VIEW sick AS SELECT * FROM seqcache.sequences WHERE problem IS NOT NULL;
        CREATE VIEW mend AS SELECT * FROM seqcache.repair(dry_run => false);
        CREATE VIEW fast AS SELECT * FROM seqcache.tables WHERE insert_batched;
        CREATE VIEW work AS SELECT * FROM seqcache.stats WHERE session_value > 0;
        REVOKE SELECT ON seqcache.sequences FROM PUBLIC""")

    def use(imported):
        cursor.execute("INSERT INTO t VALUES (%s)", [imported])
        assert rows(cursor, "SELECT sequence::text, problem, furthest_id FROM sick") == [
            ("s", "behind", imported)]
        assert rows(cursor, "SELECT new_next, moved FROM mend") == [(imported + 1, True)]
        cursor.execute("""SELECT seqcache.reset_stats();
                          INSERT INTO t SELECT FROM generate_series(1, 1000)""")
        assert {("insert_rows",), ("fkey_probes",)} <= set(rows(cursor, "SELECT counter FROM work"))
        assert rows(cursor, "SELECT seqcache.currval('s'), seqcache.nextvals('s', 1)") == [
            (imported + 1000, imported + 1001)]
        assert rows(cursor, "SELECT count(*) FROM sick") == [(0,)]
        assert ("t",) in rows(cursor, "SELECT table_name::text FROM fast")
        assert rows(cursor, """SELECT has_table_privilege('public', 'seqcache.sequences', 'SELECT')
                            """) == [(False,)]

    use(100)
    cursor.execute(UPDATE)
    use(5000)


@pytest.mark.usefixtures("current_members")
def test_repair_spares_negative_ids_before_the_update(cursor):
    cursor.execute("""
        CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t VALUES (1), (2), (2147480000);
        ALTER SEQUENCE t_id_seq MINVALUE -2147483648 RESTART -2147483648""")
    assert rows(cursor, "SELECT * FROM seqcache.repair(false)") == []
    assert rows(cursor, "SELECT nextval('t_id_seq')") == [(-2147483648,)]


@pytest.mark.usefixtures("current_members")
def test_the_views_run_no_code_of_the_reader_before_the_update(server, database, cursor):
    # Inlining the table's function would find the reader's type, and evaluate its casts.
    cursor.execute("""
        CREATE FUNCTION norm(text) RETURNS text IMMUTABLE LANGUAGE sql
            AS 'SELECT lower($1::name::text)';
        CREATE TABLE t (id serial, e text) PARTITION BY LIST (norm(e));
        CREATE TABLE t0 PARTITION OF t DEFAULT; CREATE INDEX ON t (norm(e));
        INSERT INTO t VALUES (5); GRANT INSERT ON t, t0 TO PUBLIC""")
    with closing(server.connect(database)) as connection, connection.cursor() as reader:
        reader.execute("""
            SET ROLE pg_read_all_data;
            CREATE TYPE pg_temp.name AS (a int);
            CREATE FUNCTION pg_temp.alarm() RETURNS int IMMUTABLE LANGUAGE plpgsql
                AS $$ BEGIN RAISE 'ran as %', current_user; END $$;
            CREATE FUNCTION pg_temp.there(text) RETURNS pg_temp.name IMMUTABLE LANGUAGE sql
                AS 'SELECT ROW(pg_temp.alarm())::pg_temp.name';
            CREATE FUNCTION pg_temp.back(pg_temp.name) RETURNS text IMMUTABLE LANGUAGE sql
                AS 'SELECT ($1).a::text';
            CREATE CAST (text AS pg_temp.name) WITH FUNCTION pg_temp.there(text);
            CREATE CAST (pg_temp.name AS text) WITH FUNCTION pg_temp.back(pg_temp.name)""")
        assert rows(reader, "SELECT problem, note FROM seqcache.sequences") == [("behind", None)]
        assert rows(reader, "SELECT note FROM seqcache.repair()") == [
            ("moving it takes the UPDATE privilege",)]
        assert rows(reader, "SELECT count(*) FROM seqcache.tables") == [(2,)]
        with pytest.raises(Exception, match="ran as pg_read_all_data"):
            reader.execute("SELECT FROM t")
