"""Only the tasks install, each what it uses and before its work. The installers here are mocks."""

import os
import re
import sys

import pytest

from tools import needs, task
from tools.install import plan
from tools.installation import DEBIAN_SERVER
from tools.matrix import SERVERS
from tools.suites import all_suites
from tools.system import ROOT, ToolError, attempt, need

COMPILER = {"make", "g++"}
DEMO = {*COMPILER, *DEBIAN_SERVER, "python3-psycopg2"}
DEB = {*DEBIAN_SERVER, "git", "build-essential", "debhelper"}


class BareMachine:
    """Seems to have Python but no other package and no server, and fails to install any."""

    def __init__(self, directory):
        self.directory = directory
        self.log = directory / "calls"
        self.log.touch()
        for installer in ("apt-get", "micromamba"):
            self.mock(installer, f'echo {installer} "$@" >>"{self.log}"; exit 100')
        self.mock("sudo", 'exec "$@"')
        self.mock("apt-cache", 'echo "$2 | 1.0 | mock"')
        self.mock("dpkg-query", 'for last; do :; done; [ "$last" = python3 ] && echo installed')
        self.mock("pg_config", "exit 1")

    def mock(self, program, script):
        (self.directory / program).write_text(f"#!/bin/sh\n{script}\n")
        (self.directory / program).chmod(0o755)

    def run(self, *command, **env):
        path = f"{self.directory}{os.pathsep}{os.environ['PATH']}"
        return attempt(command, {"PATH": path, **env}, cwd=ROOT)

    def installs(self):
        """The packages that each call of `apt-get install` asked for."""
        calls = re.findall(r"install --no-install-recommends (.*)", self.log.read_text())
        return [set(call.split()) for call in calls]


@pytest.fixture
def bare(tmp_path):
    return BareMachine(tmp_path)


def assert_only_names(bare, result, package):
    assert result.returncode != 0
    assert re.search(rf"run `tools/install-packages [^`]*{re.escape(package)}", result.stdout)
    assert bare.log.read_text() == ""


@pytest.mark.parametrize("code, package", [
    ("from tools.server import Server; Server()", "postgresql-15"),
    ("from tools.installation import debian_postgres; debian_postgres()", "postgresql-15"),
    ("from tools.package import dist; dist(None)", "git"),
    ("from bench import callgrind; callgrind.start(None)", "valgrind"),
    ("from bench import engines; engines.sqlite().__enter__()", "sqlite3"),
])
def test_a_function_names_what_it_lacks(bare, code, package):
    result = bare.run("env", "-u", "SEQCACHE_DECLARED", sys.executable, "-c", code)
    assert_only_names(bare, result, package)


def test_opening_a_connection_installs_nothing(bare, installation):
    (bare.directory / "dpkg-query").unlink()
    (bare.directory / "psycopg2.py").write_text("raise ImportError")
    result = bare.run(sys.executable, "-c", "from tools.server import Server; Server().connect()",
                      PYTHONPATH=str(bare.directory),
                      PG_CONFIG=str(installation.postgres.pg_config))
    assert_only_names(bare, result, "python3-psycopg2")


@pytest.mark.parametrize("arguments, package", [
    (["bench.run", "--demo"], "postgresql-15"),
    (["tools.runner", "regress"], "postgresql-15"),
    (["pytest", "test/lint", "-k", "shellcheck"], "shellcheck"),
])
def test_a_program_run_directly_names_what_it_lacks(bare, arguments, package):
    assert_only_names(bare, bare.run(sys.executable, "-m", *arguments), package)


def test_pytest_names_its_missing_driver(bare):
    (bare.directory / "psycopg2.py").write_text("raise ImportError")
    result = bare.run(sys.executable, "-m", "pytest", "test/keys", PYTHONPATH=str(bare.directory))
    assert_only_names(bare, result, "python3-psycopg2")


@pytest.mark.parametrize("code, command", [
    ("from tools.matrix import matrix_postgres; matrix_postgres('17')", "test-matrix SERVERS=17"),
    ("from tools.source import newest_tree; newest_tree(18)", "test SUITES=mirrors"),
])
def test_a_missing_server_or_source_is_not_fetched(bare, code, command):
    unbuilt = f"from tools import system; system.BUILD = system.Path({str(bare.directory)!r})"
    result = bare.run("env", "-u", "SEQCACHE_DECLARED", sys.executable, "-c", f"{unbuilt}; {code}")
    assert result.returncode != 0 and f"`make {command}`" in result.stdout
    assert bare.log.read_text() == ""


def test_only_the_tasks_reach_the_installers():
    installer = re.compile(r'tools\.install\b|tools\.task|import.* task\b|"apt(-get)?"|"micromamba"'
                           r'|"tools/install-packages"')
    users = {path.relative_to(ROOT).as_posix() for folder in ("tools", "bench", "test")
             for path in (ROOT / folder).rglob("*.py")
             if installer.search(path.read_text()) and path.parent != ROOT / "tools/install"}
    assert users == {"tools/task.py", "test/ci/test_installing.py"}


@pytest.mark.parametrize("arguments, packages", [
    (["demo"], DEMO),
    (["bench"], DEMO),
    (["bench", "ARGS=--instructions"], DEMO | {"valgrind"}),
    (["bench", "ARGS=--engines"], DEMO | {"sqlite3", "mariadb-server-core", "mariadb-client-core"}),
    (["dist"], {"git"}),
    (["deb"], DEB),
    (["test", "SUITES=regress"], {*COMPILER, *DEBIAN_SERVER}),
    (["test", "SUITES=operations declining"],
     DEMO | {"python3-pytest", "postgresql-15-pgaudit", "valgrind"}),
])
def test_a_task_installs_what_it_uses_at_once(bare, arguments, packages):
    result = bare.run("make", "--no-print-directory", *arguments)
    assert bare.installs() == [packages]
    assert result.stdout.startswith(f"Installing missing Debian packages: "
                                    f"{' '.join(sorted(packages))}\n")
    assert result.returncode != 0
    assert ("\n0 passed, 1 failed\n" in result.stdout) == (arguments[0] == "test")


def test_listing_the_benchmarks_installs_nothing(bare):
    assert bare.run("make", "bench", "ARGS=--list").returncode == 0
    assert bare.log.read_text() == ""


def test_a_package_that_apt_lacks_does_not_hold_up_the_others(bare):
    bare.mock("apt-cache", '[ "$2" = git ] || echo "$2 | 1.0 | mock"')
    result = bare.run("make", "deb")
    assert bare.installs() == [DEB - {"git"}]
    assert result.returncode != 0 and "do not have: git\n" in result.stdout


def test_an_undeclared_package_is_refused_though_it_is_installed():
    need("make")
    with pytest.raises(ToolError, match="ci uses dpkg: list that in tools/needs.py"):
        need("make", "dpkg")


def test_ci_installs_for_every_suite_and_server():
    everything = task.for_ci([])
    assert sorted(plan.servers_for(everything)) == sorted(SERVERS)
    assert set().union(*everything.values()) == set().union(*map(needs.suite_needs, all_suites()))


def test_the_sanitizers_get_a_server_with_assertions():
    assert plan.servers_for({"17": needs.suite_needs("sanitizer")}) == ["17", "cassert18"]
    assert plan.servers_for({"cassert": needs.FUZZ}) == ["cassert"]


def test_the_tasks_start_with_the_standard_library_alone():
    assert attempt([sys.executable, "-S", "-c", "import tools.task"], cwd=ROOT).stdout == ""
