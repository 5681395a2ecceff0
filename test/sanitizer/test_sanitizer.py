"""The regress and isolation suites, with the library built for ASan and UBSan."""

import re
import shutil
from contextlib import suppress

import psycopg2
import pytest

from tools.sanitizer import FINDING, asserting_postgres, first_finding, sanitized_build_dir
from tools.sanitizer import sanitized_installation, sanitized_server
from tools.suites import count_results
from tools.system import ROOT, attempt, hand_over, run

PLANTED = "test/sanitizer/planted.so"


@pytest.fixture(scope="module")
def postgres():
    return asserting_postgres()


@pytest.fixture(scope="module")
def build_dir(postgres):
    return sanitized_build_dir(postgres)


@pytest.fixture(scope="module")
def sanitized(postgres, build_dir):
    (build_dir / PLANTED).parent.mkdir(parents=True, exist_ok=True)
    installation = sanitized_installation(postgres, PLANTED)
    shutil.copy(build_dir / PLANTED, installation.pkglibdir)
    hand_over(installation.root)
    return installation


@pytest.fixture
def checked_server(sanitized):
    with sanitized_server(sanitized, {"fsync": "off"}) as server:
        yield server


def test_library_is_instrumented(sanitized):
    imported = run(["nm", "--dynamic", "--undefined-only", sanitized.pkglibdir / "seqcache.so"])
    assert "__asan_report_store" in imported and "__ubsan_handle_" in imported


@pytest.mark.parametrize("left_out, tests", [
    ("ISOLATION", "expected/*.out"), ("REGRESS", "test/isolation/specs/*.spec"),
], ids=["regress", "isolation"])
def test_suite(postgres, build_dir, checked_server, left_out, tests):
    result = attempt(postgres.make_command("installcheck", f"{left_out}="),
                     {**postgres.env, **checked_server.env()}, cwd=build_dir)
    if finding := first_finding(checked_server):
        pytest.fail(finding, pytrace=False)
    assert result.returncode == 0, result.stdout
    names = {re.sub(r"_\d$", "", test.stem) for test in ROOT.glob(tests)}
    assert count_results(result.stdout).passed == len(names)


@pytest.mark.parametrize("function, good, bad, finding", [
    ("write_in_chunk", "20, 19", "20, 20", "detected write past chunk end"),
    ("write_in_chunk", "20000, 19999", "20000, 20016", "heap-buffer-overflow"),
    ("read_freed_chunk", None, "20000", "heap-use-after-free"),
    ("read_stack_array", "15", "16", "stack-buffer-overflow"),
    ("read_word_at", "4", "1", "misaligned address"),
])
def test_planted_error_is_caught(checked_server, function, good, bad, finding):
    types = ", ".join("int" for _ in bad.split(","))
    checked_server.query(f"CREATE FUNCTION {function}({types}) RETURNS int LANGUAGE c AS 'planted'")
    if good:
        checked_server.query(f"SELECT {function}({good})")
    assert not FINDING.search(checked_server.log())
    with suppress(psycopg2.OperationalError):  # The sanitizers end the backend.
        checked_server.query(f"SELECT {function}({bad})")
    assert finding in "\n".join(FINDING.findall(checked_server.log()))
