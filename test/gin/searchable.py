"""Tables with a GIN index of each kind, and ways to judge them."""

import io
from dataclasses import dataclass
from typing import Any

SETUP = """
    CREATE EXTENSION IF NOT EXISTS seqcache; CREATE EXTENSION amcheck; CREATE EXTENSION pgstattuple;
    CREATE EXTENSION pg_trgm; CREATE EXTENSION btree_gin; CREATE EXTENSION hstore;
    CREATE TYPE mood AS ENUM ('a', 'c', 'd');
    ALTER TYPE mood ADD VALUE 'b' BEFORE 'c';
    DO $$BEGIN
        CREATE COLLATION dictionary (provider = icu, locale = 'en');
    EXCEPTION WHEN feature_not_supported THEN  -- The server lacks ICU.
        CREATE COLLATION dictionary FROM "POSIX";
    END$$;
    -- A few words are in most rows, and most words in few.
    CREATE FUNCTION word(n int) RETURNS text IMMUTABLE LANGUAGE sql AS $$
        SELECT translate(left(md5(rank::text), 2 + rank % 11), 'abc', 'AéB')
        FROM (SELECT 9000 / (1 + (hashint4(n) & 65535) % 9000) + n % 4 / 3 * n AS rank) r $$;
    CREATE FUNCTION words(n int, count int) RETURNS text[] IMMUTABLE LANGUAGE sql AS
        'SELECT array(SELECT word(n * 7 + i * i) FROM generate_series(1, count) i)';
    CREATE FUNCTION noise(length int) RETURNS text IMMUTABLE LANGUAGE sql AS
        $$SELECT left(string_agg(md5(i::text), ''), length)
          FROM generate_series(0, length / 32) i$$;
"""

# Every 500th row has more entries than a page of the pending list holds.
WORDS = "words(n, CASE WHEN n % 500 = 0 THEN 2500 ELSE n % 9 END)"
PHRASE = f"array_to_string({WORDS}, ' ')"


@dataclass
class Kind:
    type: str
    value: str  # SQL over n
    index: str  # on the columns v and n
    searches: list[str]  # conditions; p.v is the value of some row, and p.n its number


ARRAY_SEARCHES = ["t.v && p.v", "t.v @> p.v[1:2]", "t.v <@ p.v", "t.v = p.v"]
KINDS = {
    "trigrams": Kind("text", PHRASE, "(v gin_trgm_ops)",
                     ["t.v LIKE '%' || substr(p.v, 2, 4) || '%'", "t.v = p.v"]),
    "lexemes": Kind("tsvector", f"array_to_tsvector({WORDS})", "(v)",
                    ["t.v @@ word(p.n * 7 + 1)::tsquery", "t.v @@ !! word(p.n)::tsquery",
                     "t.v @@ (left(word(p.n), 2) || ':*')::tsquery"]),
    "jsonb": Kind("jsonb", f"jsonb_build_object(word(n), {WORDS}, 'n', n, 'odd', n % 2 = 1)", "(v)",
                  ["t.v @> p.v", "t.v ? word(p.n)", "t.v @> (p.v - 'n' - word(p.n))"]),
    "jsonb paths": Kind("jsonb", "jsonb_build_object(word(n), n % 3, 'n', n)",
                        "(v jsonb_path_ops)", ["t.v @> p.v", "t.v @> (p.v - 'n')"]),
    "texts": Kind("text[]", f"{WORDS} || CASE n % 50 WHEN 1 THEN '{{NULL,\"\"}}'::text[] END",
                  "(v)", ARRAY_SEARCHES),
    "collated": Kind("varchar[] COLLATE dictionary", WORDS, "(v)", ARRAY_SEARCHES),
    "wide keys": Kind("text[]", "ARRAY[repeat(word(n), n % 7 * n % 13 * 9), word(n + 1)]", "(v)",
                      ARRAY_SEARCHES),
    "zero bytes": Kind("bytea[]", "ARRAY[decode(repeat('00', n % 13) || repeat('ff', n % 3) || "
                       "repeat('00', n % 5), 'hex'), int4send(n % 900)]", "(v)", ARRAY_SEARCHES),
    "integers": Kind("int[]", "ARRAY[n % 3 - 1, hashint4(n % 900), n % 3 - 1, -n]", "(v)",
                     ARRAY_SEARCHES),
    "smallints": Kind("smallint[]", "ARRAY[n % 3 - 1, n % 700 - 350]", "(v)", ARRAY_SEARCHES),
    "bigints": Kind("bigint[]", "ARRAY[n::bigint << 33, hashint4(n % 90)]", "(v)", ARRAY_SEARCHES),
    "uuids": Kind("uuid[]", "ARRAY[md5(n::text), lpad((n % 40)::text, 32, '0')]::uuid[]", "(v)",
                  ARRAY_SEARCHES),
    "enums": Kind("mood[]", "ARRAY[chr(97 + n % 4), chr(97 + n % 3)]::mood[]", "(v)",
                  ARRAY_SEARCHES),
    "hstore": Kind("hstore", "hstore(word(n), n::text) || hstore(word(n + 1), NULL)", "(v)",
                   ["t.v @> p.v", "t.v ? word(p.n)"]),
    "two columns": Kind("text[]", WORDS, "((n % 20), v)",
                        ["t.n % 20 = p.n % 20", "t.n % 20 = p.n % 20 AND t.v && p.v"]),
    "expression": Kind("text", PHRASE, "(string_to_array(v, ' '))",
                       ["string_to_array(t.v, ' ') && ARRAY[word(p.n * 7 + 1)]"]),
    "partial": Kind("text[]", WORDS, "(v) {options} WHERE n % 3 > 0",
                    ["t.v && p.v AND t.n % 3 > 0"]),
}


class Session:
    """Works on tables that take their rows from the table `source`."""

    def __init__(self, connection: Any, kind: str = "texts") -> None:
        self.connection = connection
        self.cursor = connection.cursor()
        self.kind = KINDS[kind]
        self("SET jit = off")

    def __call__(self, sql: str) -> list[tuple[Any, ...]]:
        self.cursor.execute(sql)
        return list(self.cursor) if self.cursor.description else []

    def value(self, sql: str) -> Any:
        return self(sql)[0][0]

    def make_source(self, rows: int) -> None:
        self(f"""CREATE TABLE source (n int PRIMARY KEY, v {self.kind.type});
                 INSERT INTO source SELECT n, CASE WHEN n % 41 > 0 THEN {self.kind.value} END
                 FROM generate_series(1, {rows}) n; ANALYZE source""")

    def create(self, table: str, options: str, persistence: str = "") -> None:
        index = self.kind.index if "{" in self.kind.index else self.kind.index + " {options}"
        self(f"""CREATE {persistence} TABLE {table} (n int PRIMARY KEY, v {self.kind.type})
                     WITH (autovacuum_enabled = off);
                 CREATE INDEX {table}_gin ON {table} USING gin
                     {index.format(options=f"WITH ({options})")}""")

    def load(self, table: str, first: int, last: int, how: str = "insert") -> None:
        rows = f"SELECT * FROM source WHERE n BETWEEN {first} AND {last} ORDER BY n"
        if how == "copy":
            lines = io.StringIO()
            self.cursor.copy_expert(f"COPY ({rows}) TO STDOUT", lines)
            lines.seek(0)
            self.cursor.copy_expert(f"COPY {table} FROM STDIN", lines)
            return
        insert = f"INSERT INTO {table} {rows}"
        self({"insert": insert,
              "upsert": f"{insert} ON CONFLICT (n) DO UPDATE SET v = excluded.v",
              "with": f"WITH new AS ({insert} RETURNING n) SELECT count(*) FROM new"}[how])

    def entries(self) -> int:
        return int(self.value(
            "SELECT session_value FROM seqcache.stats WHERE counter = 'gin_entries'"))

    def pages(self, table: str) -> int:
        return int(self.value(f"SELECT pg_relation_size('{table}_gin') / 8192"))

    def pending_pages(self, table: str) -> int:
        return int(self.value(f"SELECT pending_pages FROM pgstatginindex('{table}_gin')"))

    def answers(self, table: str, by_index: bool) -> list[Any]:
        self(f"SET enable_seqscan = {not by_index}; SET enable_bitmapscan = {by_index}")
        answers = []
        for search in self.kind.searches:
            query = f"""SELECT (SELECT ARRAY[count(*), sum(hashint4(t.n))] FROM {table} t
                                WHERE {search})
                        FROM source p WHERE p.n % 487 = 13 OR p.n IN (1, 9, 51) ORDER BY p.n"""
            assert (f"{table}_gin" in str(self(f"EXPLAIN {query}"))) == by_index
            answers.append(self(query))
        self("RESET enable_seqscan; RESET enable_bitmapscan")
        return answers

    def assert_sound(self, table: str) -> None:
        """The index finds what a sequential scan does."""
        expected = self.answers(table, by_index=False)
        assert any(count > 0 for answer in expected for [(count, _)] in answer)
        assert self.answers(table, by_index=True) == expected
        if self.connection.server_version >= 180000:
            self(f"SELECT gin_index_check('{table}_gin')")
