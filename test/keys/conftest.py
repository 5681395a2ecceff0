import pytest

from key_values import ICU


@pytest.fixture(scope="module")
def keys_database(server):
    """One database for a whole file, with the collations that the columns name."""
    server.query("CREATE DATABASE keys")
    libc = "provider = libc, locale = 'C.utf8'"
    has_icu = server.query("SELECT 1 FROM pg_collation WHERE collname = 'und-x-icu'")
    if not has_icu:
        print("This server lacks ICU, so all the collations are libc's.")
    for statement in [
        "CREATE EXTENSION seqcache; CREATE EXTENSION amcheck",
        f"CREATE COLLATION libc ({libc})",
        *(f"CREATE COLLATION {name} ({f'provider = icu, {how}' if has_icu else libc})"
          for name, how in ICU.items()),
    ]:
        server.query(statement, dbname="keys")
    yield "keys"
    server.query("DROP DATABASE keys WITH (FORCE)")


@pytest.fixture
def cursor(server, keys_database):
    connection = server.connect(keys_database, options="-c jit=off -c statement_timeout=1min")
    yield connection.cursor()
    connection.cursor().execute("ROLLBACK; DROP TABLE IF EXISTS pool, t, child CASCADE")
    connection.close()
