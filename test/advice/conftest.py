import re

import pytest

PRELUDE = """
    CREATE SCHEMA aside;
    CREATE FUNCTION pl(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
    CREATE FUNCTION aside."Pl"(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
        AS 'BEGIN RETURN $1; END';
    CREATE FUNCTION inlined(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 + 1';
    CREATE FUNCTION query(int) RETURNS int IMMUTABLE LANGUAGE sql
        AS 'SELECT max(g) FROM generate_series($1, $1) g';
    CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';
    SET jit = off"""
NOTICE = re.compile(r'NOTICE:  seqcache: [A-Z a-z]+ "\w+" is (.*)\n(?:DETAIL:  )?((?s:.*))')


class Asker:
    """Asks one session for its advice in each of the ways."""

    def __init__(self, cursor):
        self.cursor = cursor
        self.version = cursor.connection.server_version // 10000

    def run(self, sql):
        self.cursor.execute(sql)
        return self.cursor.fetchall() if self.cursor.description else None

    def view(self, table="t"):
        [(advice,)] = self.run(
            f"SELECT advice FROM seqcache.tables WHERE table_name = '{table}'::regclass")
        return advice

    def notices(self, statement):
        """Each notice as its verdict and its notes. The statement is rolled back."""
        self.cursor.connection.notices = heard = []
        self.run("BEGIN; SET LOCAL seqcache.explain = on")
        try:
            self.run(statement)
        finally:
            self.run("ROLLBACK")
        found = map(NOTICE.fullmatch, heard)
        return [(notice[1], notice[2].splitlines()) for notice in found]

    def verdict(self, statement):
        """That of the only notice. EXPLAIN must give the same, where it can."""
        [said] = self.notices(statement)
        if self.version >= 18 and not statement.startswith(("COPY", "CREATE", "REFRESH")):
            self.run("BEGIN")
            [([shown],)] = self.run(f"EXPLAIN (SEQCACHE, ANALYZE, FORMAT JSON) {statement}")
            self.run("ROLLBACK")
            assert (shown["Plan"]["Seqcache"], shown["Plan"].get("Seqcache Notes", [])) == said
        return said

    def reason(self, statement):
        return re.fullmatch(r"not batched: (.*) \(level: .*\)", self.verdict(statement)[0])[1]


@pytest.fixture
def ask(cursor):
    cursor.execute(PRELUDE)
    return Asker(cursor)


@pytest.fixture
def ask_as_role(server, database, ask):
    """The same, with a role `writer` that has no rights yet."""
    ask.run("CREATE ROLE writer")
    yield ask
    ask.run("RESET ROLE; DROP OWNED BY writer CASCADE; DROP ROLE writer")
