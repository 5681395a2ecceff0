"""PostgreSQL's JDBC driver, with and without its rewriting of batches."""

import json
from pathlib import Path

import pytest

from books import NUMBERED, TITLES
from tools.system import ToolError, need, run

DRIVER = "/usr/share/java/postgresql.jar"
JAVA = Path("/usr/lib/jvm/default-java/bin")
REWRITE = "reWriteBatchedInserts=true"

ROWS = len(TITLES)
IDS = [id for id, _ in NUMBERED]
SUCCESS_NO_INFO = -2


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    need("default-jdk-headless", "libpostgresql-jdbc-java")
    directory = tmp_path_factory.mktemp("classes")
    # The driver's manifest names optional libraries, which the check of paths would miss.
    run([JAVA / "javac", "-Xlint:all,-path", "-Werror", "-cp", DRIVER, "-d", directory,
         *Path(__file__).parent.glob("apps/jdbc/*.java")])
    return directory


@pytest.fixture
def store(classes, books):
    def call_driver(call, options="", titles=TITLES):
        output = run([JAVA / "java", "-cp", f"{DRIVER}:{classes}", "StoreBooks", call, options],
                     books.server.env(books.database), input="\n".join(titles))
        assert books.stored() == NUMBERED
        return json.loads(output.splitlines()[-1])

    return call_driver


@pytest.mark.parametrize("call, options, answer", [
    ("batch", "", [1] * ROWS),
    ("generated_keys", REWRITE, IDS),
], ids=["not_rewritten", "generated_keys"])
def test_batches_that_arrive_as_single_rows(store, books, call, options, answer):
    assert store(call, options) == answer
    counted = books.counted()
    assert counted["single_row_statements"] == counted["declined_few_rows"] == ROWS
    assert counted["index_appends"] > ROWS
    assert (counted["fkey_probes"], counted["fkey_memo_hits"]) == (1, ROWS - 1)


@pytest.mark.parametrize("call", ["batch", "upsert"])
def test_rewritten_batches_are_batched(store, books, call):
    assert store(call, REWRITE) == [SUCCESS_NO_INFO] * ROWS
    counted = books.counted()
    assert counted["insert_rows"] == ROWS
    assert counted["insert_statements"] <= len([128, 128, 32, 8, 4])


def test_a_rewritten_upsert_cannot_repeat_a_key(store, books):
    with pytest.raises(ToolError, match="cannot affect row a second time"):
        store("upsert", REWRITE, titles=["a", "b", "c", "a"])
    assert books.stored() == []


@pytest.mark.parametrize("call, answer, counter", [("unnest", IDS, "insert_rows"),
                                                   ("copy", ROWS, "copy_rows")],
                         ids=["unnest", "copy"])
def test_one_statement_is_batched(store, books, call, answer, counter):
    assert store(call) == answer
    assert books.counted()[counter] == ROWS
