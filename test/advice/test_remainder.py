"""The view, the notices and EXPLAIN say what stays at stock's speed in a batched table."""

from contextlib import closing

import pytest

INSERT = "INSERT INTO t (n) SELECT generate_series(1, 50)"
COPY = "COPY t (n) FROM PROGRAM 'seq 50'"
AT_STOCK_SPEED = "foreign key k: it is checked at stock speed, because "


def notes(ask):
    """The table is batched, and every way of asking gives the same notes."""
    advice = ask.view()
    assert ask.verdict(INSERT) == ask.verdict(COPY) == ("batched", advice)
    return advice


def subjects(advice):
    return [note.split(": ")[0] for note in advice]


def test_an_ordinary_table_gets_no_advice(ask):
    ask.run("""CREATE TABLE parent (id int PRIMARY KEY);
               CREATE TABLE t (id bigserial PRIMARY KEY, n int UNIQUE CHECK (n > 0), name text,
                   at timestamptz DEFAULT now(), twice int GENERATED ALWAYS AS (2 * n) STORED,
                   a int REFERENCES parent, b int REFERENCES parent INITIALLY DEFERRED);
               CREATE INDEX ON t (lower(name));
               CREATE TRIGGER once AFTER INSERT ON t EXECUTE FUNCTION pass();
               CREATE TRIGGER other AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION pass();
               CREATE TRIGGER off AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION pass();
               ALTER TABLE t DISABLE TRIGGER off""")
    assert notes(ask) == []


def test_slow_indexes(ask):
    ask.run("""CREATE TABLE t (n int PRIMARY KEY, r int4range, CONSTRAINT x EXCLUDE (n WITH =));
               CREATE INDEX "By range" ON t USING gist (r);
               CREATE INDEX by_block ON t USING brin (n);
               CREATE INDEX by_hash ON t USING hash (n)""")
    advice = notes(ask)
    assert subjects(advice) == ["index x", 'index "By range"', "index by_block", "index by_hash"]
    assert all("stock speed" in note and "drop" not in note for note in advice)
    ask.run(INSERT + "; ANALYZE t")
    assert ask.verdict("UPDATE t SET n = -n") == ("not batched (level: write set)", advice)
    assert ask.verdict("DELETE FROM t")[1] == ask.verdict("INSERT INTO t VALUES (0)")[1] == []
    if ask.version >= 18:
        plan = [line.strip() for line, in ask.run(f"EXPLAIN (SEQCACHE) {INSERT}")]
        assert plan[1:6] == ["Seqcache: batched", *(f"Seqcache Note: {note}" for note in advice)]


def test_indexes_of_partitions(server, database, ask):
    ask.run("""CREATE TABLE t (n int PRIMARY KEY) PARTITION BY RANGE (n);
               CREATE TABLE middle PARTITION OF t DEFAULT PARTITION BY RANGE (n);
               CREATE TABLE leaf PARTITION OF middle DEFAULT;
               CREATE TABLE unused PARTITION OF t FOR VALUES FROM (100) TO (200);
               CREATE INDEX everywhere ON t USING brin (n);
               CREATE INDEX own ON leaf USING hash (n);
               CREATE INDEX idle ON unused USING hash (n)""")
    expected = ["index everywhere", "index own of partition leaf", "index idle of partition unused"]
    assert subjects(notes(ask)) == expected
    assert subjects(ask.view("leaf")) == ["index leaf_n_idx", "index own"]
    # Stock would not wait for an index of a partition that gets no rows.
    with closing(server.connect(database)) as other:
        other.cursor().execute("BEGIN; REINDEX INDEX idle")
        ask.run("SET lock_timeout = '60s'")
        assert subjects(ask.verdict(INSERT)[1]) == expected[:2]


def test_notes_on_partitions_are_limited(ask):
    ask.run("CREATE TABLE t (n int) PARTITION BY LIST (n);" + "".join(
        f"CREATE TABLE p{n} PARTITION OF t FOR VALUES IN ({n});"
        f"CREATE INDEX ON p{n} USING hash (n);"
        for n in range(11)))
    assert ask.view()[8:] == ["partitions: 3 more like these are in their rows of seqcache.tables"]


def test_triggers_and_costly_expressions(ask):
    ask.run("""CREATE TABLE t (n int, body text,
                   words tsvector GENERATED ALWAYS AS (to_tsvector('english', body)) STORED);
               CREATE INDEX i ON t (length(to_tsvector('simple', body)));
               CREATE TRIGGER log AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION pass()""")
    costly = "it calls costly function to_tsvector(regconfig,text) for each row, at stock speed"
    assert notes(ask) == [
        f"index i: {costly}", f"generated column words: {costly}",
        "trigger log: it calls plpgsql function pass() after each row, at stock speed"]


NINE = ", ".join(f"c{n}" for n in range(9))
KEYS = {
    "cast": ("a int, b numeric", "a int, b int", "a, b",
             "column b has type integer, and needs a cast to numeric"),
    "array": ("a int[]", "a int[]", "a", "column a refers to an array, a row or a range"),
    "columns": (NINE.replace(",", " int,") + " int",) * 2 + (NINE, "it has more than 8 columns"),
    "collation": ("a text COLLATE loose", "a text COLLATE loose", "a",
                  "column a or the column that it refers to has a nondeterministic collation, or "
                  "their collations conflict"),
}


@pytest.mark.parametrize("name", KEYS)
def test_a_key_that_is_not_probed(ask, name):
    parent, child, key, obstacle = KEYS[name]
    if name == "collation":
        if not ask.run("SELECT 1 FROM pg_collation WHERE collname = 'und-x-icu'"):
            pytest.skip("this server was built without ICU")
        ask.run("CREATE COLLATION loose (provider = icu, locale = 'und', deterministic = false)")
    ask.run(f"""CREATE TABLE parent ({parent}, PRIMARY KEY ({key}));
                CREATE TABLE t (n int, {child}, CONSTRAINT k FOREIGN KEY ({key}) REFERENCES parent)
             """)
    assert notes(ask) == [AT_STOCK_SPEED + obstacle]


PARENT = "CREATE TABLE parent (id int PRIMARY KEY) PARTITION BY LIST (id);"
CHILD = "CREATE TABLE t (n int, a int CONSTRAINT k REFERENCES parent INITIALLY DEFERRED);"


@pytest.mark.parametrize("change, obstacle", [
    ("ALTER TABLE parent OWNER TO writer; REVOKE UPDATE ON parent FROM writer",
     "writer, who owns table parent, lacks SELECT or UPDATE on all of it, or USAGE on its schema"),
    ("ALTER TABLE parent OWNER TO writer; REVOKE EXECUTE ON FUNCTION int4eq FROM PUBLIC",
     "writer, who owns table parent, may not use operator =(integer,integer) or its types' "
     "schemas"),
    ("SET seqcache.foreign_keys = off", "probes are switched off; turn on seqcache.foreign_keys"),
    ("SET default_transaction_isolation = serializable", "the transaction is SERIALIZABLE"),
    ("SET default_transaction_isolation = 'repeatable read'",
     "table parent is partitioned and the transaction is REPEATABLE READ")])
def test_a_key_that_is_not_probed_for_now(ask_as_role, change, obstacle):
    ask_as_role.run(PARENT + CHILD)
    assert notes(ask_as_role) == []
    ask_as_role.run(change)
    assert notes(ask_as_role) == [AT_STOCK_SPEED + obstacle]
    assert ask_as_role.run("SELECT probed_foreign_keys FROM seqcache.describe_table('t')") == [
        ([],)]


def test_a_deferred_key_without_the_extension(ask):
    ask.run(PARENT + CHILD + "DROP EXTENSION seqcache")
    assert ask.verdict(INSERT) == ("batched", [
        AT_STOCK_SPEED + "it is deferred; CREATE EXTENSION seqcache in this database lets it be "
                         "probed"])


def test_compare_gives_the_cause_and_the_notes(ask):
    def compared():
        return ask.run(f"SELECT level, reason FROM seqcache.compare('{INSERT}', 1)")

    ask.run("CREATE TABLE t (n int); CREATE INDEX i ON t USING hash (n)")
    [note] = notes(ask)
    assert compared() == [("batches", note)]
    ask.run("ALTER TABLE t ADD CONSTRAINT c CHECK (pl(n) > 0)")
    assert compared() == [("single rows", f"{ask.reason(INSERT)} | {note}")]
