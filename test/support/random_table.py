"""A random table: its definition, and how to make valid and invalid rows for it.

A row is a function of its number `n`, so rows are valid by construction and a test knows which
ones are bad. Volatile defaults are reduced to values that repeat.
"""

import itertools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

SEED = int(os.environ.get("SEQCACHE_SEED", "1"))
FIRST_ROW = 1_000_000
MEMBER = "differential_member"  # a role that must exist
PRELUDE = Path(__file__).with_name("trial.sql").read_text()


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    value: str | None = None  # SQL over {n}, {lo} and {hi}; None if the server fills the column
    options: str = ""
    bad: str | None = None  # a value that the table refuses

    @property
    def base_type(self) -> str:
        """The type in which a client sends the value; it has none of the column's limits."""
        name = re.split(r"[ (]", self.type)[0]
        return {"stars": "int", "serial": "int", "bigserial": "bigint"}.get(name, name)


@dataclass(frozen=True)
class Parent:
    """Holds the keys 0 to size - 1. The key `size` is the spare, which comes and goes."""

    name: str
    key: str  # SQL over {k}
    size: int

    def key_of(self, k: object) -> str:
        return self.key.format(k=f"({k})")


SHUFFLED = "({n}::bigint * 48271 % 2147483647)"
# Text that does not compress, and so is too long for a btree.
NOISE = "(SELECT string_agg(md5({n} || '/' || piece), '') FROM generate_series(1, 150) piece)"

EXPLICIT_KEYS = [
    ("bigint", "{n}::bigint * 50"),
    ("int", "{n}"),
    ("int", "-{n}"),
    ("bigint", SHUFFLED),
    ("numeric", "{n} / 8.0"),
    ("text", "'key-' || lpad({n}::text, 9, '0')"),
    ("text COLLATE dictionary_order", "chr(65 + {n} % 2 * 32) || {n}"),
    ("uuid", "(lpad(to_hex({n}), 12, '0') || left(md5({n}::text), 20))::uuid"),
    ("uuid", "md5({n}::text)::uuid"),
    ("timestamptz", "timestamptz '2020-01-01 UTC' + {n} * interval '1 second'"),
]

GIN = "USING gin (tags)"
# What stands for that index, by the number of the table's columns.
GIN_FORMS = [
    GIN,
    f"{GIN} WITH (fastupdate = off)",
    "USING gin (to_tsvector('simple', md5(n::text)), (tags || n))"
    " WITH (gin_pending_list_limit = 64)",
]

# Each optional column, with the indexes that it may get.
EXTRAS = [
    (Column("scattered", "bigint", SHUFFLED),
     ["(scattered)", "(scattered DESC) INCLUDE (n)", "((scattered % 1000))", "(grp, scattered)",
      "(scattered) WHERE scattered % 3 = 0", "(scattered) WITH (fillfactor = 30)"]),
    (Column("sparse", "smallint", "nullif({n} % 11, 4) - 5"),
     ["(sparse)", "(sparse NULLS FIRST, grp DESC)", "(sparse DESC NULLS LAST)",
      "(sparse) WITH (deduplicate_items = off)", "(n) WHERE sparse IS NULL"]),
    (Column("label", "text", "nullif(chr(65 + {n} % 58) || left(md5({n}::text), {n} % 30), 'A')"),
     ["(label)", "(lower(label))", "(label COLLATE dictionary_order)", "(label text_pattern_ops)",
      "(label COLLATE caseless)", "(left(label, 1), n DESC)", "USING spgist (label)"]),
    (Column("ratio", "float8", "(ARRAY['NaN', '-0', '0', '-Infinity', {n}::text])[1 + {n} % 5]"),
     ["(ratio)", "(ratio DESC, n)"]),
    (Column("price", "numeric", "round({n} % 40 / 4.0, {n} % 3)"), ["(price)"]),
    (Column("day", "date", "date '2000-01-01' + ({n} % 900 - 450)"), ["(day)", "(day DESC, grp)"]),
    (Column("flag", "boolean", "{n} % 7 = 0"), ["(flag)", "(flag, n)"]),
    (Column("tags", "int[]", "ARRAY[{n} % 5, {n} % 13]"), ["(tags)", GIN]),
    (Column("body", "text", "repeat(md5({n}::text), CASE {n} % 97 WHEN 0 THEN 150 ELSE 1 END)"),
     ["(left(body, 2600))", "(md5(body))"]),
    (Column("bulky", "text", f"CASE WHEN {{n}} % 61 = 0 THEN {NOISE} END"),
     ["(left(bulky, 1500))"]),
    (Column("device", "int", "{n} % 200"), ["(device, n)", "(device, n DESC)", "(device)"]),
    (Column("doubled", "bigint", options="GENERATED ALWAYS AS (n * 2) STORED"), ["(doubled)"]),
    (Column("created", "timestamptz", options="DEFAULT date_trunc('century', now())"),
     ["(created)", "(created, grp)"]),
    (Column("dice", "float8", options="DEFAULT random()"), ["(dice)"]),
    (Column("token", "int", options="DEFAULT length(gen_random_uuid()::text)"), ["(token)"]),
    (Column("ticket", "bigint", options="DEFAULT nextval('tickets')"), ["(ticket)"]),
    (Column("author", "name", options="DEFAULT current_user"), ["(author)"]),
]

# Columns with a value that is refused, each at another stage, and the statements that arrange it.
HAZARDS = [
    ([Column("needed", "int", "{n} % 9", "NOT NULL", "NULL")], []),
    ([Column("small", "int", "{n} % 100", "CONSTRAINT low CHECK (small < 100)", "100")], []),
    ([Column("rating", "stars", "1 + {n} % 5", bad="6")], []),
    ([Column("code", "varchar(6)", "'c' || {n} % 1000", bad="'far too long'")], []),
    ([Column("exponent", "int", "{n} % 8", bad="5000"),
      Column("growth", "float8", options="GENERATED ALWAYS AS (2 ^ exponent) STORED")], []),
    ([Column("stub", "smallint", options="DEFAULT nextval('stubs')")], []),
    ([Column("flat", "text", "'f' || {n} % 10", bad="repeat('x', 9000)")],
     ["ALTER TABLE t ALTER flat SET STORAGE PLAIN"]),
    ([Column("title", "text", "'t' || {n} % 300", bad=NOISE)], ["CREATE INDEX ON t (title)"]),
    ([Column("area", "float8", "{n} % 50", bad="-1")], ["CREATE INDEX ON t (sqrt(area))"]),
    ([Column("volume", "float8", "1 + {n} % 50", bad="0")],
     ["CREATE TRIGGER loud AFTER INSERT ON t FOR EACH ROW WHEN (ln(new.volume) > 9)"
      " EXECUTE FUNCTION log_row()"]),
]

# The parent's columns, its key for k, and the types that the child's column may have.
PARENT_KEYS = [
    (["int"], "{k}", [["int"], ["bigint"], ["smallint"]]),
    (["bigint"], "{k} * 3", [["bigint"], ["int"]]),
    (["numeric"], "{k}", [["numeric"], ["int"]]),
    (["text"], "'p' || {k}", [["text"], ["varchar(12)"]]),
    (["text COLLATE caseless"], "'p' || {k}", [["text COLLATE caseless"]]),
    (["int", "text"], "{k} / 3, 'p' || {k} % 3", [["int", "text"], ["bigint", "text"]]),
]

TIMINGS = ["", "", "", "DEFERRABLE", "DEFERRABLE INITIALLY DEFERRED"]

TRIGGERS = [
    "TRIGGER each_row AFTER INSERT ON t FOR EACH ROW WHEN (new.n % 17 = 0)"
    " EXECUTE FUNCTION log_row()",
    'TRIGGER "A_reader" AFTER INSERT ON t FOR EACH ROW WHEN (new.n % 499 = 0)'
    " EXECUTE FUNCTION log_count()",
    "TRIGGER summary AFTER INSERT ON t REFERENCING NEW TABLE AS added"
    " EXECUTE FUNCTION log_added()",
    "TRIGGER opening BEFORE INSERT ON t EXECUTE FUNCTION log_count()",
    "TRIGGER closing AFTER INSERT ON t EXECUTE FUNCTION log_count()",
    "TRIGGER early BEFORE INSERT ON t FOR EACH ROW WHEN (new.n % 251 = 0)"
    " EXECUTE FUNCTION log_count()",
    "CONSTRAINT TRIGGER late AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW"
    " WHEN (new.n % 101 = 0) EXECUTE FUNCTION log_row()",
]


class RandomTable:
    """The table `t`, its parents, its view `v`, and the statements in `ddl` that create them.

    `ddl` follows PRELUDE. `padding` is a number of columns that stay null. With `leaves`, the table
    is partitioned and has at least so many partitions, most of them two levels down. Without
    `triggers`, no trigger function of its own ever runs.
    """

    def __init__(self, rng: Random, server_major: int, padding: int = 0, leaves: int = 0,
                 triggers: bool = True) -> None:
        self.rng = rng
        self.server_major = server_major
        self.ddl: list[str] = []
        self.parents: list[Parent] = []
        self.columns = [Column("n", "int", "{n}"), Column("grp", "int", "{n} / 40 % 6"),
                        Column("touched", "int", options="DEFAULT 0")]
        self.columns += [Column(f"padding{i}", "int") for i in range(padding)]
        self.partition_column = rng.choice([None] * (0 if leaves else 6) + ["n", "grp", "id"])
        self.leaves = leaves or rng.choice([2, 2, 12])
        self.unique_numbers = False
        self.conflict_target: str | None = None
        self.natural_keys: list[str] = []  # for ON CONFLICT: unique indexes on the row's number
        self.deferrable_index = False
        self.refers_to_itself = False
        self.flattening: str | None = None  # SQL that replaces the subpartitions by one partition
        self._afterwards: list[str] = []

        self.key = self._choose_key()
        self.columns.append(self.key)
        self._add_unique_indexes()
        self._add_extras()
        self._add_hazards()
        for number in range(rng.choice([0, 0, 1, 1, 2])):
            self._add_parent(f"parent{number}")
        if rng.random() < 0.15 and not self.partition_column:
            self._add_self_reference()
        self._afterwards += [f"CREATE {trigger}" for trigger in TRIGGERS
                             if triggers and rng.random() < 0.09]
        self.row_security = rng.random() < 0.15
        if self.row_security:
            self._add_row_security()
        rng.shuffle(self.columns)
        self._create()

    @property
    def copy_is_batched(self) -> bool:
        """Row triggers on partitions, those of constraints too, leave a COPY to stock."""
        row_triggers = self.parents or self.deferrable_index or "EACH ROW" in "".join(self.ddl)
        return not (self.partition_column and row_triggers)

    def _choose_key(self) -> Column:
        rng = self.rng
        sequence = (f"INCREMENT {rng.choice([1, 1, 1, 7, 50, -1, -3])}"
                    f" CACHE {rng.choice([1, 1, 1, 1, 20])}")
        kind = rng.choice(["serial", "serial", "identity", "default", "explicit", "explicit"])
        if kind == "serial":
            return Column("id", rng.choice(["serial", "bigserial"]))
        if kind == "identity":
            when = rng.choice(["ALWAYS", "BY DEFAULT"])
            return Column("id", "bigint", options=f"GENERATED {when} AS IDENTITY ({sequence})")
        if kind == "default":
            self.ddl.append(f"CREATE SEQUENCE t_id_seq {sequence}")
            function = rng.choice(["nextval", "seqcache.nextval"])
            return Column("id", rng.choice(["int", "bigint", "numeric"]),
                          options=f"DEFAULT {function}('t_id_seq')")
        return Column("id", *rng.choice(EXPLICIT_KEYS))

    def _unique_columns(self, *names: str) -> str:
        required = [self.partition_column] if self.partition_column else []
        return ", ".join(dict.fromkeys([*names, *required]))

    def _add_unique_indexes(self) -> None:
        rng, add = self.rng, self._afterwards.append
        if rng.random() < 0.95:
            self.conflict_target = self._unique_columns(
                *rng.choice([["id"]] * 4 + [["grp", "id"], ["id", "n"]]))
            kind = rng.choice(["PRIMARY KEY", "PRIMARY KEY", "UNIQUE"])
            add(f"ALTER TABLE t ADD {kind} ({self.conflict_target})")
        numbered = self._unique_columns("n")
        choices = [
            f"CREATE UNIQUE INDEX ON t ({numbered})",
            f"CREATE UNIQUE INDEX ON t ({numbered} DESC) INCLUDE (touched)",
            f"CREATE UNIQUE INDEX ON t ({numbered}) WHERE grp <> 2",
            f"CREATE UNIQUE INDEX ON t ({self._unique_columns('md5(n::text)')})",
            f"CREATE UNIQUE INDEX ON t ({self._unique_columns('nullif(n, n / 5 * 5)')})",
            f"ALTER TABLE t ADD UNIQUE ({numbered}) {rng.choice(TIMINGS[-2:])}",
        ]
        if not self.partition_column:
            choices += ["ALTER TABLE t ADD EXCLUDE USING btree (n WITH =)",
                        "ALTER TABLE t ADD EXCLUDE USING gist (int4range(n, n + 1) WITH &&)"]
        for statement in rng.sample(choices, rng.choice([0, 0, 1, 1, 1, 2])):
            self.deferrable_index |= "DEFERRABLE" in statement
            self.unique_numbers |= self.partition_column != "id"
            add(statement)
            if statement.startswith("CREATE UNIQUE"):
                self.natural_keys.append(
                    re.sub(r"^.*? ON t | DESC| INCLUDE .*", "", statement))

    def add_natural_key(self) -> str:
        """Returns the statement, for a table that has been created."""
        self.natural_keys.append(f"({self._unique_columns('n')})")
        self.unique_numbers |= self.partition_column != "id"
        return f"CREATE UNIQUE INDEX ON t {self.natural_keys[-1]}"

    def _add_extras(self) -> None:
        rng = self.rng
        indexes = ["(grp)", "(n)", "(touched)", "USING hash (n)", "USING brin (n)"]
        for column, own_indexes in rng.sample(EXTRAS, rng.randint(0, 6)):
            self.columns.append(column)
            indexes += own_indexes
        if rng.random() < 0.15 and not self.key.value:
            self.columns.append(Column("mate", "bigint"))
            self._afterwards.append("ALTER TABLE t ALTER mate SET DEFAULT nextval('t_id_seq')")
        if rng.random() < 0.2 and self.server_major >= 18:
            self.columns.append(Column("unstored", "int", None, "GENERATED ALWAYS AS (-n) VIRTUAL"))
        for index in rng.sample(indexes, rng.randint(0, 4)):
            if index == GIN:
                index = GIN_FORMS[len(self.columns) % len(GIN_FORMS)]
            self._afterwards.append(f"CREATE INDEX ON t {index}")

    def _add_hazards(self) -> None:
        for columns, statements in self.rng.sample(HAZARDS, self.rng.randint(1, 5)):
            self.columns += columns
            self._afterwards += statements
        homeless = {"n": "0", "grp": "9"}
        self.columns = [replace(column, bad=homeless.get(column.name))
                        if column.name == self.partition_column != "id" else column
                        for column in self.columns]

    def _add_parent(self, name: str) -> None:
        rng = self.rng
        types, key, child_types = rng.choice(PARENT_KEYS)
        parent = Parent(name, key, rng.choice([1, 8, 3000]))
        self.parents.append(parent)
        columns = ", ".join(f"k{i} {type_}" for i, type_ in enumerate(types))
        names = ", ".join(f"k{i}" for i in range(len(types)))
        create = f"CREATE TABLE {name} ({columns}, PRIMARY KEY ({names}))"
        if rng.random() < 0.25:
            self.ddl.append(f"{create} PARTITION BY HASH (k0)")
            self.ddl += [f"CREATE TABLE {name}_{i} PARTITION OF {name}"
                         f" FOR VALUES WITH (MODULUS 2, REMAINDER {i})" for i in range(2)]
        else:
            self.ddl.append(create)
        self.ddl.append(f"INSERT INTO {name} SELECT {parent.key_of('k')}"
                        f" FROM generate_series(0, {parent.size - 1}) k")

        pick = rng.choice(["{n}", "{n} / 100", SHUFFLED, "nullif({n}, {n} / 9 * 9)"])
        parts = zip(rng.choice(child_types), key.split(", "), strict=True)
        own = [Column(f"{name}_k{i}", type_, part.format(k=f"({pick} % {parent.size})"),
                      bad=part.format(k=parent.size))
               for i, (type_, part) in enumerate(parts)]
        self.columns += own
        own_names = ", ".join(column.name for column in own)
        self._afterwards.append(
            f"ALTER TABLE t ADD FOREIGN KEY ({own_names}) REFERENCES {name}"
            f" {rng.choice(['', 'MATCH FULL'])} {rng.choice(['', 'ON DELETE CASCADE'])}"
            f" {rng.choice(TIMINGS)}")
        if rng.random() < 0.5:
            self._afterwards.append(f"CREATE INDEX ON t ({own_names})")

    def _add_self_reference(self) -> None:
        self.refers_to_itself = True
        value = self.rng.choice(["{n}", "{hi}", "least({n} + 1, {hi})", "greatest({n} - 1, {lo})"])
        self.columns.append(Column("boss", "int", value, bad="-1"))
        self._afterwards += [
            "CREATE UNIQUE INDEX ON t (n)", "CREATE INDEX ON t (boss)",
            "ALTER TABLE t ADD FOREIGN KEY (boss) REFERENCES t (n) ON DELETE SET NULL "
            + self.rng.choice(TIMINGS)]

    def _add_row_security(self) -> None:
        self.columns.append(Column("tenant", "int", "{n} % 3", bad="3"))
        self._afterwards += [
            "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
            "CREATE POLICY tenants ON t USING (tenant < 3)"]

    def _create(self) -> None:
        rng = self.rng
        definitions = [f"{c.name} {c.type} {c.options}" for c in self.columns]
        definitions.insert(rng.randrange(len(definitions)), "dropped text")
        body = ",\n    ".join(definitions)
        if self.partition_column:
            self._create_partitioned(body)
        else:
            self.ddl.append(f"CREATE {rng.choice([''] * 6 + ['UNLOGGED'])} TABLE t ({body})"
                            if not self.parents else f"CREATE TABLE t ({body})")
        self.ddl += ["ALTER TABLE t DROP dropped", *self._afterwards,
                     "CREATE VIEW v AS SELECT * FROM t WHERE touched >= 0 WITH CHECK OPTION",
                     f"GRANT ALL ON t, v, log TO {MEMBER}",
                     f"GRANT ALL ON ALL SEQUENCES IN SCHEMA trial TO {MEMBER}"]

    def _create_partitioned(self, body: str) -> None:
        method, bounds = {
            "n": ("RANGE", [f"FOR VALUES FROM (1) TO ({FIRST_ROW + 700})",
                            f"FOR VALUES FROM ({FIRST_ROW + 700}) TO ({FIRST_ROW + 4000})",
                            f"FOR VALUES FROM ({FIRST_ROW + 4000}) TO (MAXVALUE)"]),
            "grp": ("LIST", ["FOR VALUES IN (0, 3)", "FOR VALUES IN (1)",
                             self.rng.choice(["DEFAULT", "FOR VALUES IN (2, 4, 5)"])]),
            "id": ("HASH", [f"FOR VALUES WITH (MODULUS 3, REMAINDER {i})" for i in range(3)]),
        }[str(self.partition_column)]
        self.flattening = f"DROP TABLE t_nested; CREATE TABLE t_flat PARTITION OF t {bounds[2]}"
        reordered = ", ".join(
            f"{c.name} {c.type.replace('bigserial', 'bigint').replace('serial', 'int')} "
            + ("NOT NULL" if c is self.key else c.options) for c in reversed(self.columns))
        self.ddl += [
            f"CREATE TABLE t ({body}) PARTITION BY {method} ({self.partition_column})",
            f"CREATE TABLE t_plain PARTITION OF t {bounds[0]}",
            f"CREATE TABLE t_reordered (dropped text, {reordered})",
            f"ALTER TABLE t ATTACH PARTITION t_reordered {bounds[1]}",
            f"CREATE TABLE t_nested PARTITION OF t {bounds[2]}"
            f" PARTITION BY HASH ({self.partition_column})",
            *(f"CREATE TABLE t_nested_{i} PARTITION OF t_nested"
              f" FOR VALUES WITH (MODULUS {self.leaves}, REMAINDER {i})"
              for i in range(self.leaves))]


def first_table(name: str, server_major: int, suits: Callable[[RandomTable], object],
                **options: Any) -> RandomTable:
    """The first table that suits a test, in a series that its name and SEQCACHE_SEED choose."""
    tables = (RandomTable(Random(f"{SEED}/{name}/{number}"), server_major, **options)
              for number in itertools.count())
    return next(filter(suits, tables))
