"""The server's code that seqcache repeats or depends on is still the text that was read."""

import pytest

from mirrors import COMMAND, Survey, newest_trees, read_table, write_table
from tools.system import ROOT


@pytest.fixture(scope="module")
def survey():
    return Survey(ROOT / "src", newest_trees())


def test_the_table_has_what_the_comments_name(survey):
    if gaps := survey.gaps(read_table()):
        pytest.fail("\n".join([*gaps, f"Mend the comment, or run: {COMMAND} update"]), False)


def test_the_servers_text_is_unchanged(survey):
    if changes := survey.changes(read_table()):
        pytest.fail("\n".join([
            *changes, f"Read the new text: {COMMAND} show NAME",
            f"Once seqcache agrees with it: {COMMAND} accept NAME"]), False)


SERVER = """
#define MOST_ROWS \\
    1000
typedef struct RowState
{
    int count;  /* so far */
} RowState;

static int
add_row(RowState *state)
{
    /* One more. */
    if (state->count > MOST_ROWS)
    {
        elog(ERROR, "too many /* rows */");
    }
    return state->count++;
}

int
drop_row(RowState *state)
{
    return state->count--;
}
"""
OWN = """
// Mirrors add_row, with RowState and
// MOST_ROWS. Not drop_row.
const char* text = "// Mirrors drop_row";
"""


@pytest.fixture
def survey_of(tmp_path):
    """Surveys a small stand-in for both sources."""
    def make(server=SERVER, own=OWN):
        for name, text in (("tree/src/backend/rows.c", server), ("own/rows.cpp", own)):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return Survey(tmp_path / "own", [tmp_path / "tree"] * 2)
    return make


@pytest.fixture
def recorded(survey_of, tmp_path):
    write_table(survey_of().table, tmp_path / "table")
    return read_table(tmp_path / "table")


@pytest.mark.parametrize("old, new, changed", [
    ("One more.", "Counts\n * a row.", None),
    ("    return state->count++", "\n\treturn state -> count++", None),
    ("count--", "count -= 2", None),
    ("count++", "count += 2", "add_row"),
    ("static int", "static long", "add_row"),
    ("/* rows */", "/* lines */", "add_row"),
    ("int count", "long count", "RowState"),
    ("1000", "2000", "MOST_ROWS"),
])
def test_only_a_change_of_named_code_counts(survey_of, recorded, old, new, changed):
    assert old in SERVER
    survey = survey_of(SERVER.replace(old, new))
    assert survey.gaps(recorded) == []
    assert {line.split()[0] for line in survey.changes(recorded)} == {changed} - {None}


def test_a_change_must_be_accepted_by_name(survey_of, recorded):
    survey = survey_of(SERVER.replace("1000", "2000"))
    assert survey.changes(survey.updated(recorded, ["add_row"])) != []
    assert survey.changes(survey.updated(recorded, ["MOST_ROWS"])) == []


@pytest.mark.parametrize("server, own, gap", [
    (SERVER, OWN + "/* Leans on drop_row. */", "drop_row is named in rows.cpp but not in"),
    (SERVER, OWN + "// Mirrors no_such_thing.", "names nothing that the server defines"),
    (SERVER.replace("add_row", "append_row"), OWN, "add_row is in the table, but has left"),
], ids=["new name", "unknown name", "renamed function"])
def test_a_gap_is_found(survey_of, recorded, server, own, gap):
    [found] = survey_of(server, own).gaps(recorded)
    assert gap in found
