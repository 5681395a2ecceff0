"""A call of a uuid function that is wrapped or counted stays stock's, as do those beside it."""

from pathlib import Path

import pytest

FIXED = "00000000-0000-0000-0000-000000000001"


@pytest.fixture(scope="module")
def library(installation):
    built = installation.pkglibdir / "stand_in" / "uuid-ossp.so"
    built.parent.mkdir()
    installation.postgres.build_library(Path(__file__).with_name("wrap_calls.c"), built)
    return str(built.with_suffix(""))


@pytest.mark.parametrize("setting, drawn_ahead", [
    ("wrap.calls = off", 1),
    ("wrap.calls = on", 0),
    ("track_functions = 'all'", 0),
])
def test_only_plain_calls_draw_ahead(cursor, library, setting, drawn_ahead):
    cursor.execute(f"""
        CREATE FUNCTION uuid_generate_v4() RETURNS uuid LANGUAGE c AS '{library}';
        CREATE FUNCTION fixed() RETURNS uuid LANGUAGE plpgsql AS $$ BEGIN RETURN '{FIXED}'; END $$;
        CREATE TABLE t (id uuid DEFAULT uuid_generate_v4(), other uuid DEFAULT fixed());
        SET {setting}""")
    cursor.execute("INSERT INTO t DEFAULT VALUES RETURNING other::text")
    assert cursor.fetchall() == [(FIXED,)]
    cursor.execute("SELECT session_value FROM seqcache.stats WHERE counter = 'random_uuids'")
    assert cursor.fetchall() == [(drawn_ahead,)]
