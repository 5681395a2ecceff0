"""The jobs that docs/benchmarks.md shows, by table, and what it calls them."""

from collections.abc import Collection
from fnmatch import fnmatchcase

from bench.jobs.apps import FORMS

# A table's name is that of its marker in the page.
TABLES = {
    "keyed": {
        "keyed/serial": "INSERT of 100,000 rows; the `bigserial` key is the only index",
        "keyed/1m-rows": "the same with a million rows",
        "keyed/copy-text": "COPY of 100,000 rows into that table",
        "keyed/values-1000-prepared": "`VALUES` lists of 1,000 rows, prepared",
        "keyed/values-1000-simple": "the same, not prepared",
        "keyed/values-10-prepared": "`VALUES` lists of 10 rows, prepared",
        "shapes/partitioned": "INSERT of 100,000 rows into a partitioned table",
        "real/integers-insert": "INSERT of 50,000 rows into a filled table with three indexes",
        "real/fk-random-insert": "the same with a foreign key to 50,000 parents",
        "real/fk-repeated-insert": "the same with a foreign key to 100 parents",
    },
    "files": {
        "files/csv": "CSV of ten ordinary columns, into a table without indexes",
        "files/csv-key": "the same with a primary key",
        "files/quoted-crlf": "CSV with every field quoted and CRLF line ends",
        "files/text": "the ten columns in text format",
        "files/binary": "the ten columns in binary format",
        "files/floats": "CSV of floating-point numbers",
        "files/jsonb-arrays": "CSV of `jsonb` and arrays",
        "files/restore": "restore of a dump, with its index builds and key checks",
        "files/restore-data": "restore of its data alone, into tables that have their indexes",
    },
    "statements": {
        "statements/upsert-new": "upsert, all rows new",
        "statements/upsert-new-1000": "the same, 1,000 rows a statement",
        "statements/upsert-half-new": "upsert, half the rows new",
        "neutral/upsert-all-old": "upsert, no row new, into a table with only its key",
        "statements/merge-half-new": "MERGE, half the rows new",
        "statements/update-indexed": "UPDATE of two indexed columns",
        "statements/with-delete": "moving rows with `WITH … DELETE … INSERT`",
        "statements/before-trigger": "INSERT with a BEFORE ROW trigger",
        "loads/create-table-as": "CREATE TABLE AS, 200,000 rows",
    },
    "any-key": {
        "any-key/uuid": "random uuid key",
        "any-key/device-and-time": "key of device and time",
        "any-key/collated-text": "two text indexes with an ICU collation",
        "any-key/six-indexes": "uuid key and five indexes of several columns",
    },
    "single-rows": {
        "keyed/values-1-autocommit": "table with only its key: from a client, a commit for each",
        "keyed/values-1-prepared": "the same, 100 statements a transaction",
        "keyed/values-1-loop": "the same in a PL/pgSQL loop",
        "any-key/uuid-single-rows": "random uuid key, in a PL/pgSQL loop",
        "survey/django-1-insert": "a Django model's table: from a client, 100 a transaction",
        "real/single-rows": "three indexes and a foreign key, in a PL/pgSQL loop",
    },
    "lookups": {
        "lookups/select-only-simple": "from a client, one row a query, as `pgbench -S` sends",
        "lookups/select-only-prepared": "the same, prepared",
        "lookups/function-cached-1": "in a PL/pgSQL function",
        "lookups/function-128mb-1": "the same with a table larger than `shared_buffers`",
        "lookups/join": "in a nested-loop join",
        "any-key/join-uuid": "in a nested-loop join on a uuid, among 300,000 rows",
        "any-key/any-index-scan": "`= ANY` with lists of 50 uuids, among 300,000 rows",
    },
    "sequences": {
        "sequences/nextval-1": "`nextval`, a million calls in one query",
        "sequences/nextval-1000": "the same, going round 1,000 sequences",
        "sequences/currval-1": "`currval`, a million calls in one query",
        "sequences/loop": "`nextval` in a PL/pgSQL loop",
        "sequences/transaction-per-call": "`nextval` from a client, a transaction for each call",
    },
    "concurrent": {
        "keyed/clients-2": "2 sessions insert 100,000 rows each; the key is the only index",
        "keyed/clients-8": "8 sessions do so",
        "real/four-writers": "4 sessions insert 15,000 rows each; three indexes, a foreign key",
        "lookups/function-cached-8": "8 sessions look up rows in a PL/pgSQL function",
    },
    "no-gain": {
        "neutral/select-constant": "`SELECT 1` from a client",
        "neutral/select-all": "sequential scans",
        "lookups/range-scan": "index range scans",
        "lookups/first-20": "a new session's first 20 lookups",
        "neutral/cursor-over-partitions": "a cursor over 200 partitions",
        "neutral/update-all": "UPDATE of a column that no index holds",
        "neutral/declined-before-row-trigger-small": "INSERTs of 3 rows with a BEFORE ROW trigger",
        "neutral/first-copy-into-partitions": "a new session's COPY of 10 rows into 100 partitions",
        "files/long-text": "CSV with values of about 50 kB",
    },
    "peers": {
        "keyed/serial": "INSERT of 100,000 rows with a generated key",
        "files/csv-key": "CSV of ten columns and 50,000 rows, with a primary key",
    },
}

# Each row sums up the jobs that match its patterns.
APP_SIZES = {
    "1 row, from a client": [f"apps/*-{form}-1-filled" for form in FORMS],
    "1 row, by INSERT in pipeline mode": ["apps/*-pipeline-1-filled"],
    "1 row, by INSERT in a PL/pgSQL loop": ["apps/*-loop-1-filled"],
    "100 rows": ["apps/*-100-filled"],
    "1,000 rows": ["apps/*-1000-filled"],
    "1,000 rows, into an empty table": ["apps/*-1000-empty"],
    "a million rows": ["apps/*-1m-filled"],
}

CHART = {
    "keyed/serial": "bulk INSERT, key only",
    "real/fk-random-insert": "with indexes and a foreign key",
    "files/csv": "CSV of ten columns",
    "files/restore": "restore with index builds",
    "statements/upsert-half-new": "upsert, half the rows new",
    "any-key/uuid": "random uuid keys",
    "apps/chat-insert-1000-filled": "a chat server's messages",
    "survey/django-1-insert": "single rows from a client",
    "lookups/join": "lookups in a join",
    "lookups/select-only-prepared": "lookups from a client",
}

PATTERNS = {name for names in (*TABLES.values(), *APP_SIZES.values(), CHART) for name in names}


def shows(job: str) -> bool:
    return any(fnmatchcase(job, pattern) for pattern in PATTERNS)


def lacking(jobs: Collection[str]) -> list[str]:
    """What the page would show, but none of these jobs gives."""
    return sorted(pattern for pattern in PATTERNS
                  if not any(fnmatchcase(job, pattern) for job in jobs))
