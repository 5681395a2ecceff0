"""Works out what is missing for some work, and installs it: packages, servers, then sources."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tools.install.packages import install_packages
from tools.install.servers import make_server, packages_to_make
from tools.install.sources import FETCH_TOOLS, fetch_newest_source, fetch_source
from tools.installation import DEBIAN_MAJOR, DEBIAN_SERVER, Postgres, chosen_postgres
from tools.matrix import BUILT_FROM_SOURCE, DEFAULT, FOR_SANITIZERS, WITH_ASSERTIONS
from tools.matrix import matrix_postgres, named_postgres
from tools.needs import A_SERVER, ASSERTING_SERVER, NEWEST_SOURCES, SERVER_SOURCE, Needs
from tools.system import ToolError

# What the work on each server needs.
Plan = Mapping[str, Needs]
Item = TypeVar("Item")

PACKAGES_BEHIND = {A_SERVER: (), ASSERTING_SERVER: (), NEWEST_SOURCES: FETCH_TOOLS,
                   SERVER_SOURCE: FETCH_TOOLS}


def _default_server() -> Postgres | None:
    """None if there is none yet, so that Debian's will be it."""
    try:
        return chosen_postgres()
    except ToolError:
        if os.environ.get("PG_CONFIG"):
            raise
        return None


def _has_assertions(server: str) -> bool:
    if server != DEFAULT:
        return server in WITH_ASSERTIONS
    postgres = _default_server()
    return postgres is not None and postgres.has_assertions


def _packages_behind(server: str, name: str) -> Iterable[str]:
    if name == A_SERVER and server == DEFAULT and not _default_server():
        return DEBIAN_SERVER
    if "*" not in name:
        return PACKAGES_BEHIND.get(name, [name])
    if server != DEFAULT:
        return []
    if postgres := _default_server():
        return [name.replace("*", str(postgres.major))] if postgres.is_debians else []
    return [name.replace("*", str(DEBIAN_MAJOR))]


def servers_for(plan: Plan) -> list[str]:
    servers = [server for server in plan if server != DEFAULT]
    if any(ASSERTING_SERVER in plan[server] and not _has_assertions(server) for server in plan):
        servers.append(FOR_SANITIZERS)
    return list(dict.fromkeys(servers))


def packages_for(plan: Plan) -> set[str]:
    lists = [_packages_behind(server, name) for server in plan for name in plan[server]]
    return set().union(*lists, *map(packages_to_make, servers_for(plan)))


def _fetch_source_of(server: str) -> None:
    """If Debian no longer has that release, a server that is built from source stands in."""
    postgres = named_postgres(server)
    if (stand_in := BUILT_FROM_SOURCE.get(postgres.major)) and not fetch_source(postgres.version):
        install_packages(packages_to_make(stand_in))
        make_server(stand_in)
        fetch_source(matrix_postgres(stand_in).version)


def _failures(step: Callable[[Item], object], items: Iterable[Item]) -> list[str]:
    """Takes a step for all items side by side."""
    def failure(item: Item) -> str:
        try:
            step(item)
        except ToolError as error:
            return str(error)
        return ""

    with ThreadPoolExecutor() as pool:
        return list(filter(None, pool.map(failure, items)))


def install(plan: Plan) -> None:
    """Installs all that it can, and then raises an error for the rest."""
    failures = _failures(install_packages, [packages_for(plan)])
    failures += _failures(make_server, servers_for(plan))
    failures += _failures(_fetch_source_of, [each for each in plan if SERVER_SOURCE in plan[each]])
    if any(NEWEST_SOURCES in needs for needs in plan.values()):
        failures += _failures(fetch_newest_source, BUILT_FROM_SOURCE)
    if failures:
        raise ToolError("\n".join(failures))
