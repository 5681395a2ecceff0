"""A database whose extension is at an earlier release, before and after ALTER EXTENSION UPDATE."""

import hashlib
from contextlib import closing

import pytest

from tools.package import META
from tools.system import ROOT

MEMBERS = """
    SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::text),
           pg_get_functiondef(p.oid), p.proacl::text, pg_get_viewdef(c.oid), c.relacl::text,
           c.reloptions, t.typacl::text,
           ARRAY(SELECT initprivs::text FROM pg_init_privs
                 WHERE (classoid, objoid) = (classid, objid) ORDER BY objsubid),
           (SELECT nspacl::text FROM pg_namespace WHERE nspname = 'seqcache'),
           ARRAY(SELECT (attname, atttypid::regtype, attcollation, attacl,
                         col_description(attrelid, attnum))::text
                 FROM pg_attribute WHERE attrelid IN (c.oid, t.typrelid) ORDER BY attnum)
    FROM pg_depend
    LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
    LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
    LEFT JOIN pg_type t ON (t.tableoid, t.oid) = (classid, objid)
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'seqcache')
    ORDER BY 1"""
USERS_DEFINITIONS = """
    SELECT definition FROM pg_views WHERE schemaname = 'public'
    UNION ALL SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef ORDER BY 1"""
UPDATE = "ALTER EXTENSION seqcache UPDATE"

# Databases have these scripts' objects already, so a change belongs in a new update script.
RELEASED = {"0.1.0": "a778a2b66f5b5ce8f1a9425ff9c6a882b809c0a7",
            "0.1.0--0.2.0": "3229858c6a9fbe761ef9758e787bbe059c5f19f6"}


@pytest.fixture(params=[script.split("--")[-1] for script in RELEASED])
def current_members(request, cursor):
    """Takes the database back to each release, and gives what a fresh installation had."""
    cursor.execute(MEMBERS)
    members = cursor.fetchall()
    cursor.execute("DROP EXTENSION seqcache; CREATE EXTENSION seqcache VERSION %s", [request.param])
    return members


def rows(cursor, query):
    cursor.execute(query)
    return cursor.fetchall()


def test_the_released_scripts_are_unchanged():
    digests = {path.stem.removeprefix("seqcache--"): hashlib.sha1(path.read_bytes()).hexdigest()
               for path in ROOT.glob("sql/seqcache--*.sql")
               if not path.stem.endswith(META["version"])}
    assert digests == RELEASED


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
        CREATE VIEW ids AS SELECT seqcache.currval('s'), seqcache.nextvals('s', 1);
        CREATE VIEW one AS SELECT * FROM seqcache.describe_table('t');
        REVOKE SELECT ON seqcache.sequences FROM PUBLIC;
        GRANT SELECT (problem) ON seqcache.sequences TO pg_monitor;
        REVOKE EXECUTE ON FUNCTION seqcache.repair FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION seqcache.reset_stats TO pg_monitor""")

    def use(imported):
        cursor.execute("INSERT INTO t VALUES (%s)", [imported])
        assert rows(cursor, "SELECT sequence::text, problem, furthest_id FROM sick") == [
            ("s", "behind", imported)]
        assert rows(cursor, "SELECT new_next, moved FROM mend") == [(imported + 1, True)]
        cursor.execute("""SELECT seqcache.reset_stats();
                          INSERT INTO t SELECT FROM generate_series(1, 1000)""")
        assert {("insert_rows",), ("fkey_probes",)} <= set(rows(cursor, "SELECT counter FROM work"))
        assert rows(cursor, "TABLE ids") == [(imported + 1000, imported + 1001)]
        assert rows(cursor, "SELECT count(*) FROM sick") == [(0,)]
        assert ("t",) in rows(cursor, "SELECT table_name::text FROM fast")
        assert rows(cursor, "SELECT insert_batched FROM one") == [(True,)]
        assert rows(cursor, """
            SELECT has_table_privilege('public', 'seqcache.sequences', 'SELECT'),
                   has_column_privilege('pg_monitor', 'seqcache.sequences', 'problem', 'SELECT'),
                   has_function_privilege('public', 'seqcache.repair(boolean)', 'EXECUTE'),
                   has_function_privilege('pg_monitor', 'seqcache.reset_stats()', 'EXECUTE')
            """) == [(False, True, False, True)]

    use(100)
    definitions = rows(cursor, USERS_DEFINITIONS)
    cursor.execute(UPDATE)
    assert rows(cursor, USERS_DEFINITIONS) == definitions
    use(5000)
    assert rows(cursor, """SELECT rows, level FROM seqcache.compare(
                               'INSERT INTO t SELECT FROM generate_series(1, 1000)')""") == [
        (1000, "batches")]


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
