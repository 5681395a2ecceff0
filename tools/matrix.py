"""The other servers that the tests run on, as the tasks have left them under build/servers."""

from pathlib import Path

from tools.installation import Postgres, chosen_postgres
from tools.system import BUILD, ToolError

DEFAULT = "default"  # The one that PG_CONFIG names, which is not among SERVERS.
WITH_ASSERTIONS = {"cassert": 15, "cassert18": 18}
BUILT_FROM_SOURCE = {major: name for name, major in WITH_ASSERTIONS.items()}
SERVERS = (*WITH_ASSERTIONS, "16", "17", "18")
FOR_SANITIZERS = "cassert18"


def prefix_of(name: str) -> Path:
    return BUILD / "servers" / name


def done_mark(name: str) -> Path:
    return prefix_of(name).with_suffix(".done")


def is_made(name: str) -> bool:
    return done_mark(name).exists() and prefix_of(name).exists()


def matrix_postgres(name: str) -> Postgres:
    if not is_made(name):
        raise ToolError(f"missing the server {name}; `make test-matrix SERVERS={name}` makes it")
    return Postgres(prefix_of(name) / "bin/pg_config")


def named_postgres(name: str) -> Postgres:
    return chosen_postgres() if name == DEFAULT else matrix_postgres(name)
