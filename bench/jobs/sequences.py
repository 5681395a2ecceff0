"""nextval and currval, called by an ordinary role."""

from dataclasses import replace

from bench.job import NO_SLOWER, Arm, Job, Via, sql_file

COUNTERS = {"nextval": ("sequence_values",), "currval": ("currval_hits",)}
CALLS = sql_file("scripts/sequence_calls.sql")
ROLE = "SET ROLE ordinary;"
CACHE_1000 = Arm("CACHE 1000", variables={"sequences": "0", "one": "s_cached"})

BASE = Job("", sql_file("schemas/sequences.sql"), "", counters=COUNTERS["nextval"], warm=ROLE,
           variables={"one": "s1"}, sizes={"created": 10_000}, restore=False)


def in_one_query(name: str, function: str, sequences: int, touched: int) -> Job:
    """A million calls that go round `sequences`, in a session that has used `touched`."""
    touch = (f"SELECT count(:nextval(s)) FROM (SELECT s FROM cycles, unnest(calls) s "
             f"WHERE sequences = {touched} ORDER BY s) c;")
    single = (function, touched) == ("nextval", 1)
    target = 1.5 if (function, sequences) == ("nextval", 10_000) else 2
    return replace(BASE, name=f"{function}-{name}", statement=CALLS, target=target, rows=1_000_000,
                   counters=COUNTERS[function], warm=ROLE + touch,
                   variables={"function": f":{function}", "sequences": str(sequences)},
                   more_arms=(CACHE_1000,) if single else (), demo="nextval" if single else "")


def in_a_loop(name: str, body: str, target: float, rows: int) -> Job:
    return replace(BASE, name=name, statement=body, target=target, repeat=rows, via=Via.LOOP)


ONE = "result := :nextval(':one')"

JOBS = [
    *(in_one_query(str(count), function, count, count)
      for function in COUNTERS for count in (1, 2, 4, 5, 10, 100, 1000, 10_000)),
    *(in_one_query("last-of-10000", function, 1, 10_000) for function in COUNTERS),
    replace(in_a_loop("loop", ONE, 1.3, 1_000_000), more_arms=(CACHE_1000,)),
    replace(in_a_loop("loop-10m", ONE, 1.3, 10_000_000), large=True),
    in_a_loop("loop-alternating", f"{ONE}; result := :nextval('s2')", 1.3, 500_000),
    in_a_loop("subtransaction-per-call", f"BEGIN {ONE}; EXCEPTION WHEN division_by_zero THEN END",
              NO_SLOWER, 200_000),
    in_a_loop("transaction-per-call-loop", f"{ONE}; COMMIT", NO_SLOWER, 20_000),
    replace(BASE, name="transaction-per-call", statement="SELECT :nextval(':one')", repeat=6000,
            target=NO_SLOWER, via=Via.PREPARED, autocommit=True),
]
