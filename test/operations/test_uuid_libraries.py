"""The random uuids of uuid-ossp and pgcrypto are drawn ahead too, and no other kind."""

from contextlib import closing

import pytest

DRAWN = "SELECT session_value FROM seqcache.stats WHERE counter = 'random_uuids'"


@pytest.mark.parametrize("extension, function, tracking, version, drawn", [
    ("uuid-ossp", "uuid_generate_v4", "none", "4", 500),
    ("pgcrypto", "public.gen_random_uuid", "none", "4", 500),
    ("uuid-ossp", "uuid_generate_v1mc", "none", "1", 0),
    ("uuid-ossp", "uuid_generate_v4", "all", "4", 0),
])
def test_default(server, database, extension, function, tracking, version, drawn):
    if not server.query("SELECT 1 FROM pg_available_extensions WHERE name = %s", [extension]):
        pytest.skip(f"this server was built without {extension}")
    with closing(server.connect(database)) as connection, connection.cursor() as cursor:
        cursor.execute(f"""
            CREATE EXTENSION "{extension}";
            CREATE TABLE t (id uuid PRIMARY KEY DEFAULT {function}(), i int);
            SET track_functions = '{tracking}';
            INSERT INTO t (i) SELECT generate_series(1, 500)""")
        cursor.execute("SELECT DISTINCT substr(id::text, 15, 1) FROM t")
        assert cursor.fetchall() == [(version,)]
        cursor.execute(DRAWN)
        assert cursor.fetchone() == (drawn,)
