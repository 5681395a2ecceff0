"""PostgreSQL's own suites, with the library preloaded and their expected files unchanged."""

import shutil
import warnings

import pytest

from tools.installation import chosen_postgres, staged
from tools.matrix import BUILT_FROM_SOURCE, is_made, matrix_postgres
from tools.server import PRELOAD, Server
from tools.source import source_tree
from tools.suites import count_results
from tools.system import attempt, hand_over, run, server_user

DRIVERS = {"regress": "pg_regress", "isolation": "pg_isolation_regress"}


@pytest.fixture(scope="module")
def postgres():
    """The server under test, if Debian still has the source of that very release."""
    chosen = chosen_postgres()
    if not (stand_in := BUILT_FROM_SOURCE.get(chosen.major)):
        pytest.skip("PostgreSQL's suites come from Debian's source packages of "
                    f"{sorted(BUILT_FROM_SOURCE)}")
    if source_tree(chosen.version):
        return chosen
    if not is_made(stand_in) or not source_tree(matrix_postgres(stand_in).version):
        pytest.fail(f"missing the source of PostgreSQL {chosen.version}; "
                    "`make test SUITES=upstream` fetches it", pytrace=False)
    warnings.warn(f"There is no source of {chosen.version}; testing {stand_in}")
    return matrix_postgres(stand_in)


@pytest.fixture(scope="module")
def source(postgres):
    return source_tree(postgres.version) / "src/test"


@pytest.fixture(scope="module")
def libraries(postgres, source):
    """The directory of the C functions that the suites load; contrib's are there already."""
    directory = staged(postgres).pkglibdir
    run(["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-fno-strict-aliasing", "-fwrapv",
         f"-I{postgres.headers}", source / "regress/regress.c", "-o", directory / "regress.so"])
    hand_over(directory)
    return directory


@pytest.fixture
def run_suite(postgres, source, libraries):
    """Runs a suite on a new server; returns how many tests passed and the cluster's counters."""
    def run_tests(kind, *arguments):
        settings = {**PRELOAD, "fsync": "off", "max_prepared_transactions": 2}
        with Server(staged(postgres), settings) as server:
            work = server.directory / kind
            shutil.copytree(source / kind, work)
            hand_over(work)
            driver = libraries / "pgxs/src/test" / kind / DRIVERS[kind]
            result = attempt(
                [driver, f"--bindir={server.bindir}", f"--dlpath={libraries}", *arguments],
                {**server.env(), "HOME": str(work)}, cwd=work, **server_user())
            if result.returncode != 0:
                kept = postgres.build_dir / f"upstream-{kind}.diffs"
                diffs = work / "regression.diffs"
                kept.write_bytes(diffs.read_bytes() if diffs.exists() else b"")
                failures = [line for line in result.stdout.splitlines()
                            if not count_results(line).passed]
                pytest.fail("\n".join([*failures, f"All differences are in {kept}",
                                       kept.read_text(errors="replace")[:10000]]), pytrace=False)
            server.query("CREATE EXTENSION seqcache")
            counters = dict(server.query("SELECT counter, value FROM seqcache.stats"))
            return count_results(result.stdout).passed, counters

    return run_tests


def scheduled(schedule):
    lines = schedule.read_text().splitlines()
    return [name for line in lines if line.startswith("test:") for name in line.split()[1:]]


@pytest.mark.parametrize("kind, schedule, paths", [
    ("regress", "parallel_schedule",
     ["insert_rows", "copy_rows", "sequence_values", "index_appends", "index_run_entries",
      "lookup_hits", "fkey_probes"]),
    ("isolation", "isolation_schedule", ["insert_rows", "index_appends", "fkey_probes"]),
], ids=["regress", "isolation"])
def test_whole_suite(run_suite, source, kind, schedule, paths):
    passed, counters = run_suite(kind, f"--schedule={schedule}")
    assert passed == len(scheduled(source / kind / schedule))
    assert [path for path in paths if not counters[path]] == []


@pytest.mark.parametrize("kind, pattern, first", [
    ("regress", "sql/foreign_key.sql", ["test_setup"]),
    ("isolation", "specs/*.spec", []),
], ids=["regress", "isolation"])
def test_foreign_keys_with_the_extension_created(run_suite, source, kind, pattern, first):
    tests = first + sorted(test.stem for test in (source / kind).glob(pattern)
                           if "references" in test.read_text().lower())
    passed, counters = run_suite(kind, "--load-extension=seqcache", *tests)
    assert passed == len(tests)
    assert counters["fkey_probes"] > 0
