"""Ways to put an INSERT inside WITH."""

from random import Random

# Statements that read the INSERT's `id` and `n` from `added`. The table `log` has a serial column.
READERS = {
    "read": [
        "SELECT * FROM added",
        "SELECT count(*), max(n), (SELECT count(*) FROM t WHERE grp >= 0) FROM added",
        "SELECT coalesce(json_agg(added), '[]')::text FROM added",
        "SELECT * FROM added UNION ALL SELECT * FROM added",
        "SELECT id, nextval('wheel'), lastval() FROM added",
        "INSERT INTO log (note) SELECT id || ':' || n FROM added",
        "SELECT 1 / (n - {row}) FROM added",
    ],
    "read in part": [
        "SELECT * FROM added LIMIT 1",
        "SELECT * FROM added WHERE n >= {row} LIMIT 2",
        "SELECT EXISTS (TABLE added), nextval('tickets')",
    ],
    "unread": [
        "SELECT 1",
        "SELECT nextval('tickets')",
        "INSERT INTO log (note) VALUES ('beside')",
        ", also AS (INSERT INTO log (note) VALUES (nextval('tickets'))) SELECT 1",
    ],
}


def inside_with(rng: Random, earlier: str, insert: str, row: int | None) -> tuple[str, str]:
    """Returns a key of READERS and a statement. It may fail at the number `row`, if given."""
    kind = rng.choice(["read", *READERS])
    reader = rng.choice(READERS[kind]).format(row=row or 0)
    return kind, f"WITH {earlier + ',' if earlier else ''} added AS ({insert}) {reader}"
