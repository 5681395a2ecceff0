"""How each kind of test suite is run and counted."""

import functools
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from tools.installation import Postgres, debian_postgres, staged
from tools.server import Server
from tools.system import ROOT, attempt, hand_over, need, scratch_directory, server_user


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.passed + other.passed, self.failed + other.failed,
                     self.skipped + other.skipped)

    def checked(self, exit_status: int) -> "Tally":
        """A driver that failed or ran nothing counts as a failure, whatever it printed."""
        broken = exit_status != 0 or self == Tally()
        return self + Tally(failed=1) if broken and not self.failed else self


Suite = Callable[[Postgres], Tally]


def count_results(output: str) -> Tally:
    """Counts tests in TAP, which pg_regress prints from 16 on, or in its earlier format."""
    def lines(pattern: str) -> int:
        return len(re.findall(pattern, output, re.MULTILINE))

    skipped = lines(r"(?i)^(ok \d+|1\.\.0) +# skip")
    passed = lines(r"^ok \d(?!.*# (?i:skip))|\.\.\. ok ")
    return Tally(passed, lines(r"^not ok \d|\.\.\. FAILED"), skipped)


def installcheck(other_kind: str, output_dir: str, postgres: Postgres) -> Tally:
    """One half of `make installcheck`, on a server that is not set up for the library."""
    diffs = postgres.build_dir / output_dir / "regression.diffs"
    diffs.unlink(missing_ok=True)
    with Server(staged(postgres), {"fsync": "off"}) as server:
        result = attempt(postgres.make_command("installcheck", f"{other_kind}="),
                         {**postgres.env, **server.env()}, cwd=postgres.build_dir)
        if result.returncode != 0:
            print(result.stdout, diffs.read_text()[:20000] if diffs.exists() else "", sep="\n")
            print(f"End of the server's log:\n{server.log()[-2000:]}")
    return count_results(result.stdout).checked(result.returncode)


def tap(postgres: Postgres) -> Tally:
    """Calls prove directly, because PGXS skips TAP tests on a server built without them."""
    need("perl", "libipc-run-perl")
    modules = postgres.test_programs / "perl"
    if not modules.is_dir():
        modules = debian_postgres().test_programs / "perl"
    work = scratch_directory()
    shutil.copytree(ROOT / "test/tap", work, dirs_exist_ok=True)
    shutil.copytree(modules, work, dirs_exist_ok=True)
    hand_over(work)
    installation = staged(postgres)
    env = {"PATH": f"{installation.bindir}:/usr/local/bin:/usr/bin:/bin", "LANG": "C",
           "PG_REGRESS": str(installation.pkglibdir / "pgxs/src/test/regress/pg_regress"),
           "HOME": str(work), "TMPDIR": str(work), "TESTDIR": str(work),
           "TESTDATADIR": f"{work}/tmp_check", "TESTLOGDIR": f"{work}/tmp_check/log"}
    scripts = sorted(script.name for script in work.glob("*.pl"))
    result = attempt(["prove", "--verbose", "-I", work, *scripts], env, cwd=work, **server_user())
    if result.returncode != 0:
        logs = postgres.build_dir / "tap-logs"
        shutil.rmtree(logs, ignore_errors=True)
        if (work / "tmp_check/log").is_dir():
            shutil.copytree(work / "tmp_check/log", logs)
        print(re.sub(r"(?m)^ok .*\n", "", result.stdout), f"Logs are in {logs}", sep="\n")
    return count_results(result.stdout).checked(result.returncode)


def pytest(folder: Path, postgres: Postgres) -> Tally:
    need("python3-pytest", "python3-psycopg2")
    report = scratch_directory() / "report.xml"
    result = attempt([sys.executable, "-m", "pytest", "-q", f"--junitxml={report}", folder],
                     {"PG_CONFIG": str(postgres.pg_config)}, cwd=ROOT)
    tally = Tally()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        outcomes = {child.tag for child in case}
        if outcomes & {"failure", "error"}:
            tally += Tally(failed=1)
        else:
            tally += Tally(skipped=1) if "skipped" in outcomes else Tally(passed=1)
    # pytest's own last line could be mistaken for the total.
    print(re.sub(r"(?m)^(-+ generated xml file: .*|\d+ \w+.* in [\d.]+s.*)\n", "", result.stdout),
          end="")
    return tally.checked(result.returncode)


def all_suites() -> dict[str, Suite]:
    suites: dict[str, Suite] = {
        "regress": functools.partial(installcheck, "ISOLATION", "."),
        "isolation": functools.partial(installcheck, "REGRESS", "output_iso"),
        "tap": tap,
    }
    for test in sorted(ROOT.glob("test/*/test_*.py")):
        suites[test.parent.name] = functools.partial(pytest, test.parent)
    return suites
