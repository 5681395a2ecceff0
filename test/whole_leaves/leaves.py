"""Loads a table t, and looks at the pages of its index i."""

from contextlib import contextmanager

EXTENSIONS = "CREATE EXTENSION seqcache; CREATE EXTENSION amcheck; CREATE EXTENSION pageinspect"
PAGES = "generate_series(1, pg_relation_size('i') / 8192 - 1) block, bt_page_stats('i', block)"
INCOMPLETE_SPLIT = 128
# How many integer keys a leaf has room for, and how many it keeps at the default fill factor.
FULL, KEPT = 407, 366


class Session:
    """It reads through the index."""

    def __init__(self, server):
        self.connection = server.connect(
            options="-c enable_seqscan=off -c enable_bitmapscan=off -c enable_sort=off -c jit=off")
        self.cursor = self.connection.cursor()

    def __call__(self, statement, *parameters):
        self.cursor.execute(statement, parameters or None)
        return self.cursor.fetchall() if self.cursor.description else None

    def value(self, query, *parameters):
        [(value,)] = self(query, *parameters)
        return value

    def counted(self, counter):
        return self.value("SELECT session_value FROM seqcache.stats WHERE counter = %s", counter)

    @contextmanager
    def adding_leaves(self, at_least=1):
        before = self.counted("index_whole_leaves")
        yield
        assert self.counted("index_whole_leaves") >= before + at_least

    def create(self, unique="UNIQUE", persistence=""):
        self(f"""
            DROP TABLE IF EXISTS t;
            CREATE {persistence} TABLE t (k int, v int);
            CREATE {unique} INDEX i ON t (k)""")

    def load(self, first, last):
        self("INSERT INTO t SELECT generate_series(%s, %s), 0", first, last)

    def pages(self):
        return self(f"""SELECT blkno, type, live_items, free_size, btpo_prev, btpo_next, btpo_level
                        FROM {PAGES}""")

    def incomplete_splits(self):
        return self.value(f"SELECT count(*) FROM {PAGES} WHERE btpo_flags & {INCOMPLETE_SPLIT} > 0")

    def check(self):
        if self.value("SELECT pg_is_in_recovery()"):
            self("SELECT bt_index_check('i', heapallindexed => true)")
        else:
            self("SELECT bt_index_parent_check('i', heapallindexed => true, rootdescend => true)")

    def assert_keys(self, keys):
        for order, expected in ("ASC", list(keys)), ("DESC", list(reversed(keys))):
            assert self.value(f"SELECT array(SELECT k FROM t ORDER BY k {order})") == expected
        self.check()
