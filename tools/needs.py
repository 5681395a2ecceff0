"""What each task and suite needs. tools/task.py installs it before the work starts.

Code calls `need` for the packages that it uses, and that fails for one that is not listed here.
"""

from tools.installation import DEBIAN_SERVER

# Debian's packages, and the four things below. A package with * in its name is an extension for
# the server under test, and is installed only if that server is Debian's.
Needs = set[str]

A_SERVER = "a-server"  # Debian's, unless PG_CONFIG or PATH leads to another
ASSERTING_SERVER = "a-server-with-assertions"
SERVER_SOURCE = "the-source-of-the-server"
NEWEST_SOURCES = "the-newest-sources"

SCRATCH_SERVER = {A_SERVER, "make", "g++"}
QUERIES = SCRATCH_SERVER | {"python3-psycopg2"}

DEMO = QUERIES
COUNTING = {"valgrind"}
OTHER_ENGINES = {"sqlite3", "mariadb-server-core", "mariadb-client-core"}
FUZZ = QUERIES | {ASSERTING_SERVER}
DIST = {"git"}
DEB = DIST | {*DEBIAN_SERVER, "build-essential", "debhelper"}

_WITHOUT_PYTEST = {
    "regress": SCRATCH_SERVER,
    "isolation": SCRATCH_SERVER,
    # Debian's server lends its Perl modules to one that has none.
    "tap": SCRATCH_SERVER | {"perl", "libipc-run-perl", *DEBIAN_SERVER},
}
_BESIDES_PYTEST = {
    "bench": OTHER_ENGINES,
    "clients": {"python3-psycopg", "python3-django", "python3-sqlalchemy", "ruby-activerecord",
                "ruby-pg", "pgbouncer", "default-jdk-headless", "libpostgresql-jdbc-java"},
    "declining": COUNTING,
    "lint": {"clang-format", "clang-tidy", "python3-mypy", "python3-flake8", "shellcheck",
             "libperl-critic-perl", "ruby"},
    "mirrors": {NEWEST_SOURCES},
    "operations": {"postgresql-*-pgaudit"},
    "packaging": DEB | {"unzip"},
    "sanitizer": {ASSERTING_SERVER},
    "upgrade": {*DEBIAN_SERVER},
    "upstream": {SERVER_SOURCE},
}


def suite_needs(suite: str) -> Needs:
    with_pytest = QUERIES | {"python3-pytest"} | _BESIDES_PYTEST.get(suite, set())
    return _WITHOUT_PYTEST.get(suite, with_pytest)
