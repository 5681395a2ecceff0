"""Builds the extension and installs it into a private copy of a PostgreSQL installation."""

import functools
import hashlib
import os
import re
import shlex
import shutil
from pathlib import Path

from tools.system import BUILD, JOBS, ROOT, Command, ToolError
from tools.system import check_installed, hand_over, locked, need, run, scratch_directory

DEBIAN_MAJOR = 15
DEBIAN_SERVER = (f"postgresql-{DEBIAN_MAJOR}", f"postgresql-server-dev-{DEBIAN_MAJOR}")
DEBIAN_PG_CONFIG = f"/usr/lib/postgresql/{DEBIAN_MAJOR}/bin/pg_config"


class Postgres:
    """An installed PostgreSQL, which is only ever read."""

    def __init__(self, pg_config: str | Path) -> None:
        self.pg_config = Path(shutil.which(pg_config) or pg_config).absolute()
        report = run([self.pg_config])
        self.config: dict[str, str] = dict(re.findall(r"^(\S+) = (.*)$", report, re.MULTILINE))
        self.bindir = Path(self.config.get("BINDIR", ""))
        self.headers = Path(self.config.get("INCLUDEDIR-SERVER", ""))
        if not (self.bindir / "postgres").exists() or not (self.headers / "postgres.h").exists():
            raise ToolError(f"{pg_config} lacks the server or its development files")
        self.version = self.config["VERSION"].split()[1]
        self.major = int(re.split(r"\D", self.version)[0])
        self.has_assertions = "--enable-cassert" in self.config["CONFIGURE"]
        self.is_debians = self.config["PKGLIBDIR"] == f"/usr/lib/postgresql/{self.major}/lib"
        self.test_programs = Path(self.config["PGXS"]).parent.parent / "test"
        self.build_dir = BUILD / f"{self.version}-{hashlib.sha1(report.encode()).hexdigest()[:8]}"
        # A conda build names a compiler that lives beside the server.
        self.env = {"PATH": f"{self.bindir}{os.pathsep}{os.environ['PATH']}"}

    def make_command(self, *arguments: str | Path) -> Command:
        """Runs this checkout's Makefile from a folder directly under build/."""
        # A relative name survives spaces in the checkout's path.
        makefile = os.path.relpath(ROOT / "Makefile", self.build_dir.resolve())
        return ["make", "-f", makefile, f"PG_CONFIG={self.pg_config}", *arguments]

    def make(self, *arguments: str | Path, build_dir: Path | None = None) -> str:
        need("make", "g++")
        with locked(build_dir or self.build_dir) as directory:
            return run(self.make_command(JOBS, *arguments), self.env, cwd=directory)

    def build_library(self, source: Path, library: Path) -> None:
        """Compiles a test's C file with the server's own compiler, which its headers need."""
        run([*shlex.split(self.config["CC"]), "-shared", "-fPIC", "-O1", "-Wall", "-Werror",
             "-D_GNU_SOURCE", f"-isystem{self.headers}", "-o", library, source, "-ldl"], self.env)
        hand_over(library)


def debian_postgres() -> Postgres:
    need(*DEBIAN_SERVER)
    return Postgres(DEBIAN_PG_CONFIG)


@functools.cache
def chosen_postgres() -> Postgres:
    """The server that PG_CONFIG names, else the one on PATH, else Debian's PostgreSQL 15."""
    if named := os.environ.get("PG_CONFIG"):
        return Postgres(named)
    try:
        return Postgres("pg_config")
    except ToolError:
        check_installed(*DEBIAN_SERVER)
        return Postgres(DEBIAN_PG_CONFIG)


class Installation:
    """A copy of a server's files under a scratch root. PostgreSQL finds them by relative paths."""

    def __init__(self, postgres: Postgres) -> None:
        self.postgres = postgres
        self.major = postgres.major
        self.root = scratch_directory()
        self.bindir = self._copy("BINDIR")
        self.pkglibdir = self._copy("PKGLIBDIR")
        self.sharedir = self._copy("SHAREDIR")
        if (postgres.bindir.parent / "conda-meta").is_dir():
            self._repoint_conda_programs()
        hand_over(self.root)

    def _copy(self, name: str) -> Path:
        source = Path(self.postgres.config[name])
        copy = self.root / source.relative_to("/")
        unwanted = shutil.ignore_patterns("seqcache*", "*.a", "gcc", "*-conda-*", "man", "doc")
        shutil.copytree(source, copy, symlinks=True, ignore=unwanted, dirs_exist_ok=True)
        return copy

    def _repoint_conda_programs(self) -> None:
        # conda compiles with a long stand-in prefix and pads the real one with zeros. That defeats
        # the search by relative path, but leaves room to write the copy's paths in.
        root = bytes(self.root)
        prefix = re.escape(bytes(self.postgres.bindir.parent))
        padded_path = re.compile(rb"(%b/(?:bin|lib|share)[/\w]*\0)\0{%d}" % (prefix, len(root)))
        for name in ("postgres", "initdb", "pg_config"):
            program = self.bindir / name
            program.write_bytes(padded_path.sub(lambda path: root + path[1], program.read_bytes()))

    def install_extension(self) -> None:
        self.postgres.make("install", f"DESTDIR={self.root}")
        hand_over(self.root)


@functools.cache
def staged(postgres: Postgres | None = None) -> Installation:
    """A private installation that holds the extension as built from this checkout."""
    installation = Installation(postgres or chosen_postgres())
    installation.install_extension()
    return installation
