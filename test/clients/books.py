"""The table that the clients fill."""

# Not in sorted order, so that ids matched to objects by anything but position come out wrong.
TITLES = [f"l'été {number * 37 % 300}" for number in range(300)]
NUMBERED = list(enumerate(TITLES, 1))


class Books:
    """A database with an empty table of books and one author."""

    def __init__(self, server, database):
        self.server, self.database = server, database
        self.query("""
            CREATE TABLE author (id int PRIMARY KEY);
            INSERT INTO author VALUES (1);
            CREATE TABLE book (id bigserial PRIMARY KEY,
                               author_id int NOT NULL DEFAULT 1 REFERENCES author,
                               title text UNIQUE);
            CREATE INDEX ON book (author_id)""")
        self.counted()

    def query(self, sql, parameters=None):
        return self.server.query(sql, parameters, dbname=self.database)

    def stored(self, table="book"):
        return self.query(f"SELECT id, title FROM {table} ORDER BY id")

    def counted(self):
        """The counters of all sessions since the last call, but for those that are zero."""
        counters = dict(self.query("SELECT counter, value FROM seqcache.stats WHERE value > 0"))
        self.query("SELECT seqcache.reset_stats()")
        return counters
