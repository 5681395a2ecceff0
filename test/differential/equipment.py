"""Additions to an empty random table that decide how much of a statement seqcache takes on."""

from random import Random

from random_table import RandomTable

RESIDUE = """CREATE FUNCTION residue(n int) RETURNS int IMMUTABLE LANGUAGE sql
             AS 'SELECT n % 7 {}'"""
USES_OF_RESIDUE = [
    "CREATE INDEX ON t (residue(n + touched))",
    "CREATE INDEX ON t (n) WHERE residue(n + touched) > 2",
    "ALTER TABLE t ADD CHECK (residue(n) < 7)",
    "ALTER TABLE t ADD residual int GENERATED ALWAYS AS (residue(n + touched)) STORED",
]

DORMANT = """CREATE TRIGGER dormant {} INSERT OR UPDATE ON t FOR EACH ROW
             WHEN (new.n % 499 = 0) EXECUTE FUNCTION log_tally()"""

# What these log does not depend on the order in which rows are updated.
UPDATE_TRIGGERS = [
    "CREATE TRIGGER updated AFTER UPDATE ON t EXECUTE FUNCTION log_count()",
    "CREATE TRIGGER each_updated AFTER UPDATE ON t FOR EACH ROW WHEN (new.n % 499 = 0)"
    " EXECUTE FUNCTION log_count()",
    "CREATE TRIGGER before_updated BEFORE UPDATE ON t FOR EACH ROW WHEN (new.n % 499 = 0)"
    " EXECUTE FUNCTION log_tally()",
]


class Equipment:
    """`ddl` follows the table's. Each pair in `switches` wakes or silences triggers, and back."""

    def __init__(self, rng: Random, table: RandomTable) -> None:
        self.ddl = [trigger for trigger in UPDATE_TRIGGERS if rng.random() < 0.08]
        self.features: list[str] = []
        self.switches = [("SET session_replication_role = replica",
                          "RESET session_replication_role")]
        if table.flattening and table.leaves <= 12 and rng.random() < 0.6:
            self.ddl.append(table.flattening)
        if not table.natural_keys and rng.random() < 0.6:
            self.ddl.append(table.add_natural_key())
        if rng.random() < 0.5:
            self.ddl.append("CREATE INDEX ON t (grp, touched)")
        if rng.random() < 0.25:
            is_inlined = rng.random() < 0.8
            self.features += ["inlined function"] * is_inlined
            self.ddl.append(RESIDUE.format("" if is_inlined else "LIMIT 1"))
            self.ddl += rng.sample(USES_OF_RESIDUE, rng.randint(1, 2))
        if rng.random() < 0.3:
            self.features.append("dormant trigger")
            silence = f"ALTER TABLE t {rng.choice(['DISABLE', 'ENABLE REPLICA'])} TRIGGER dormant"
            self.ddl += [DORMANT.format(rng.choice(["BEFORE", "BEFORE", "AFTER"])), silence]
            self.switches += [("ALTER TABLE t ENABLE TRIGGER dormant", silence)] * 2
