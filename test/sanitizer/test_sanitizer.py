"""The regress and isolation suites, with the library built for ASan and UBSan.

The sanitizers see the stack, globals and whole blocks of the server's allocator. Writes past a
small chunk inside a block are found by the server itself, which must be one with assertions.
"""

import re
import shutil
from contextlib import suppress

import psycopg2
import pytest

from tools.installation import Installation, chosen_postgres
from tools.matrix import matrix_postgres
from tools.server import Server
from tools.suites import count_results
from tools.system import BUILD, ROOT, attempt, hand_over, run

COMPILER = "CXX=g++ -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
# The server frees nothing at exit, and measures its stack's depth by the addresses of locals.
OPTIONS = "ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0"
FINDING = re.compile(r"AddressSanitizer: \S+|runtime error: .*|detected write past chunk end|TRAP")
PLANTED = "test/sanitizer/planted.so"


@pytest.fixture(scope="module")
def postgres():
    chosen = chosen_postgres()
    asserting = "--enable-cassert" in chosen.config["CONFIGURE"]
    return chosen if asserting else matrix_postgres("cassert18")


@pytest.fixture(scope="module")
def build_dir(postgres):
    return BUILD / f"{postgres.build_dir.name}-sanitized"


@pytest.fixture(scope="module")
def sanitized(postgres, build_dir):
    installation = Installation(postgres)
    (build_dir / PLANTED).parent.mkdir(parents=True, exist_ok=True)
    postgres.make(COMPILER, "install", PLANTED, f"DESTDIR={installation.root}", build_dir=build_dir)
    shutil.copy(build_dir / PLANTED, installation.pkglibdir)
    hand_over(installation.root)
    return installation


@pytest.fixture
def checked_server(sanitized):
    runtimes = [run(["g++", f"-print-file-name={name}"]).strip()
                for name in ("libasan.so", "libubsan.so")]
    server = Server(sanitized, {"fsync": "off"})
    server.start(launcher=["env", f"LD_PRELOAD={':'.join(runtimes)}", OPTIONS])
    yield server
    server.remove()


def test_library_is_instrumented(sanitized):
    imported = run(["nm", "--dynamic", "--undefined-only", sanitized.pkglibdir / "seqcache.so"])
    assert "__asan_report_store" in imported and "__ubsan_handle_" in imported


@pytest.mark.parametrize("left_out, tests", [
    ("ISOLATION", "expected/*.out"), ("REGRESS", "test/isolation/specs/*.spec"),
], ids=["regress", "isolation"])
def test_suite(postgres, build_dir, checked_server, left_out, tests):
    result = attempt(postgres.make_command("installcheck", f"{left_out}="),
                     {**postgres.env, **checked_server.env()}, cwd=build_dir)
    log = checked_server.log()
    if finding := FINDING.search(log):
        pytest.fail(log[max(0, finding.start() - 500):][:6000], pytrace=False)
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
