"""Deferred checks outlast the function that was to make them."""

import psycopg2
import pytest


@pytest.mark.parametrize("key", [1, 2])
def test_rows_written_while_the_extension_is_dropped(cursor, key):
    cursor.execute(f"""
        CREATE TABLE parent (id int PRIMARY KEY);
        INSERT INTO parent VALUES (1);
        CREATE TABLE audit (k int REFERENCES parent INITIALLY DEFERRED);
        CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql
            AS $$ BEGIN INSERT INTO audit SELECT {key} FROM generate_series(1, 20); END $$;
        CREATE EVENT TRIGGER note ON ddl_command_start WHEN TAG IN ('DROP EXTENSION')
            EXECUTE FUNCTION note()""")
    if key == 1:
        cursor.execute("DROP EXTENSION seqcache")
    else:
        with pytest.raises(psycopg2.errors.ForeignKeyViolation):
            cursor.execute("DROP EXTENSION seqcache")
    cursor.execute("SELECT count(*) FROM audit")
    assert cursor.fetchone() == (20 if key == 1 else 0,)
