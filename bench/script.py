"""Turns a job into the pgbench or psql script that one of its arms runs."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bench.job import STOCK, Arm, Job, Via

TRANSACTION_STATEMENTS = 100
TRANSACTION_ROWS = 10_000
VARIABLE = re.compile(r"(?<!:):(\w+)")


def scaled(job: Job, table_scale: float, work_scale: float) -> Job:
    """Resizes a job. A repeated statement keeps its size and is sent more or fewer times."""
    def resize(size: int, scale: float, least: int) -> int:
        return max(round(size * scale), min(size, least))

    job = replace(job, sizes={name: resize(size, table_scale, 1000)
                              for name, size in job.sizes.items()})
    if job.repeat > 1:
        return replace(job, repeat=resize(job.repeat, work_scale, math.ceil(200 / job.rows)))
    return replace(job, rows=resize(job.rows, work_scale, 1000))


def substitute(sql: str, variables: Mapping[str, object]) -> str:
    """Fills in the variables given, also within their own values, and leaves the others."""
    def value(match: re.Match[str]) -> str:
        return substitute(str(variables[match[1]]), variables) if match[1] in variables \
            else match[0]

    return VARIABLE.sub(value, sql)


def terminated(sql: str) -> str:
    sql = sql.strip()
    return sql if not sql or sql.endswith(";") or sql.startswith("\\") else sql + ";"


class Script:
    """A client's work is a number of passes, each one transaction."""

    def __init__(self, job: Job, arm: Arm = STOCK, inputs: Path = Path("/tmp")) -> None:
        self.job = job
        self.per_pass = 1 if job.autocommit else max(
            1, min(job.repeat, TRANSACTION_STATEMENTS, TRANSACTION_ROWS // job.rows))
        timed = 1 if job.via is Via.LOOP else math.ceil(job.repeat / self.per_pass)
        # An untimed pass prepares the statements and fills the session's catalog caches.
        self.untimed = int(timed > 1 or job.via.prepares)
        self.passes = self.untimed + timed
        self.statements = (job.repeat if job.via is Via.LOOP
                           else self.passes * self.per_pass) * job.clients
        sent = self.statements * job.rows
        self.variables = {"nextval": "nextval", "currval": "currval", "rows": job.rows,
                          "sent": sent, "supply": max(sent, job.sizes.get("least_supply", 0)),
                          "file": inputs / "input_:n", **job.sizes, **job.variables,
                          **arm.variables}

    def fill(self, sql: str, **more: object) -> str:
        return terminated(substitute(sql, {**self.variables, **more}))

    def exports(self) -> str:
        """Writes every file that the job reads."""
        statements = self.statements if self.job.export else 0
        return "\n".join(self._numbered(self.job.export, n) for n in range(statements))

    def text(self) -> str:
        start = f"SELECT bench.start({self.job.clients});"
        finish = "SELECT bench.finish();"
        warm = self.fill(self.job.warm)
        if self.job.via is Via.PSQL:
            passes = [self._psql_pass(number) for number in range(self.passes)]
            return "\n".join([warm, *passes[:self.untimed], start, *passes[self.untimed:], finish])
        return "\n".join([
            r"\set pass :pass + 1",
            *([r"\if :pass = 0", warm, r"\endif"] if warm else []),
            rf"\if :pass = {self.untimed}", start, r"\endif",
            self._loop() if self.job.via is Via.LOOP else self._pgbench_pass(),
            rf"\if :pass = {self.passes - 1}", finish, r"\endif", ""])

    def command(self) -> list[str]:
        """The client and its arguments, but for the script."""
        if self.job.via is Via.PSQL:
            return ["psql", "-Xq", "-v", "ON_ERROR_STOP=1"]
        protocol = "prepared" if self.job.via.prepares else "simple"
        return ["pgbench", "-n", "--random-seed=1", "-Dpass=-1", f"-M{protocol}",
                f"-c{self.job.clients}", f"-j{self.job.clients}", f"-t{self.passes}"]

    def _numbers(self, n: str) -> dict[str, str]:
        return {"n": n, "first": f"({n} * {self.job.rows} + 1)",
                "last": f"(({n} + 1) * {self.job.rows})"}

    def _numbered(self, sql: str, n: int) -> str:
        return self.fill(sql, **self._numbers(str(n)))

    def _transaction(self, statements: list[str]) -> str:
        return "\n".join(["BEGIN;", *statements, "COMMIT;"] if self.per_pass > 1 else statements)

    def _psql_pass(self, number: int) -> str:
        return self._transaction([self._numbered(self.job.statement, number * self.per_pass + i)
                                  for i in range(self.per_pass)])

    def _pgbench_pass(self) -> str:
        sql = self.fill(self.job.statement)
        used = set(VARIABLE.findall(sql))

        def statement(i: int) -> str:
            n = f"((:pass * {self.per_pass} + {i}) * {self.job.clients} + :client_id)"
            return "".join(f"\\set {name} {value}\n" for name, value in self._numbers(n).items()
                           if name in used) + sql

        sql_pass = self._transaction([statement(i) for i in range(self.per_pass)])
        return (f"\\startpipeline\n{sql_pass}\n\\endpipeline" if self.job.via is Via.PIPELINE
                else sql_pass)

    def _loop(self) -> str:
        body = self.fill(self.job.statement, **self._numbers("n"))
        return (f"DO $$ DECLARE result bigint; BEGIN FOR n IN 0..{self.job.repeat - 1} LOOP\n"
                f"{body}\nEND LOOP; END $$;")
