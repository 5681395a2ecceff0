"""On generated tables, repair never shortens the run of ids that inserts can use."""

import random

import pytest

LOWEST, HIGHEST = -999, 999  # of numeric(3)


def usable_ids(next_value, step, rows):
    """How many inserts succeed before the first fails."""
    count = 0
    while LOWEST <= next_value <= HIGHEST and next_value not in rows:
        count += 1
        next_value += step
    return count


def some_rows(generator):
    rows = set()
    for _ in range(generator.randint(0, 4)):
        first = generator.choice([LOWEST, 1, HIGHEST - 5, generator.randint(LOWEST, HIGHEST)])
        rows.update(range(first, min(first + generator.choice([1, 5, 300]), HIGHEST + 1)))
    return rows


@pytest.mark.parametrize("columns", [1, 2])
def test_repair_leaves_no_fewer_ids(cursor, columns):
    generator = random.Random(columns)
    cases = {}
    for n in range(150):
        step = generator.choice([1, 1, -1, 3, -7])
        start = generator.choice([LOWEST, -1, 1, generator.randint(LOWEST, HIGHEST)])
        tables = {f"t{n}_{k}": some_rows(generator) for k in range(columns)}
        cursor.execute(f"CREATE SEQUENCE s{n} INCREMENT {step} MINVALUE -5000 MAXVALUE 5000"
                       f" START {start}")
        for table, rows in tables.items():
            cursor.execute(f"""CREATE TABLE {table} (id numeric(3) DEFAULT nextval('s{n}')
                                                     {generator.choice(["UNIQUE", ""])});
                               INSERT INTO {table} SELECT unnest(%s::int[])""", [list(rows)])
        cases[f"s{n}"] = (start, step, tables)

    cursor.execute("SELECT table_name::text, ids_left, problem FROM seqcache.sequences")
    reported = {table: (ids_left, problem) for table, ids_left, problem in cursor}
    cursor.execute("SELECT sequence::text FROM seqcache.repair(false) WHERE moved")
    moved = {name for name, in cursor}
    assert 10 < len(moved) < len(cases)

    for name, (start, step, tables) in cases.items():
        cursor.execute("SELECT nextval(%s)", [name])
        [(now,)] = cursor
        for table, rows in tables.items():
            before = usable_ids(start, step, rows)
            ids_left, problem = reported[table]
            assert ids_left == before, table
            assert problem is not None or before > 0, table
        taken = set().union(*tables.values())
        if name in moved:
            assert "behind" in {reported[table][1] for table in tables}, name
            assert usable_ids(now, step, taken) > usable_ids(start, step, taken), name
        else:
            assert now == start
