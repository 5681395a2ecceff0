"""Makes the servers of the matrix, each once."""

import shutil
import tempfile
from pathlib import Path

from tools.install.sources import FETCH_TOOLS, fetch_newest_source
from tools.matrix import WITH_ASSERTIONS, done_mark, is_made, prefix_of
from tools.source import tree_path
from tools.system import BUILD, JOBS, ToolError, locked, run

BUILD_TOOLS = (*FETCH_TOOLS, "make", "gcc", "bison", "flex", "perl", "pkgconf", "libicu-dev",
               "zlib1g-dev")


def _build_with_assertions(prefix: Path, major: int) -> None:
    release = fetch_newest_source(major)
    print(f"Building PostgreSQL {release} with assertions, once; it takes minutes", flush=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as directory:
        run([f"{tree_path(release)}/configure", f"--prefix={prefix}", "--enable-cassert",
             "--with-icu", "--without-readline", "CFLAGS=-Og"], cwd=directory)
        run(["make", JOBS, "world-bin"], cwd=directory)
        run(["make", "install-world-bin"], cwd=directory)


def _install_from_conda_forge(prefix: Path, major: str) -> None:
    if not shutil.which("micromamba"):
        raise ToolError(f"PostgreSQL {major} comes from conda-forge: put micromamba on PATH, or "
                        "run `make test PG_CONFIG=...` against an installation of your own")
    print(f"Installing PostgreSQL {major} from conda-forge, once", flush=True)
    # These servers' PGXS works only with the compiler and C library that they were built for.
    run(["micromamba", "create", "--yes", "--prefix", prefix, "--override-channels", "--channel",
         "conda-forge", f"postgresql={major}", "gxx_linux-64", "sysroot_linux-64=2.17"])


def packages_to_make(name: str) -> tuple[str, ...]:
    return BUILD_TOOLS if name in WITH_ASSERTIONS and not is_made(name) else ()


def make_server(name: str) -> None:
    prefix = prefix_of(name)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    # The conda servers share one cache of packages.
    with locked(BUILD / "making" / (name if name in WITH_ASSERTIONS else "conda")):
        if not is_made(name):
            done_mark(name).unlink(missing_ok=True)
            shutil.rmtree(prefix, ignore_errors=True)
            if name in WITH_ASSERTIONS:
                _build_with_assertions(prefix, WITH_ASSERTIONS[name])
            else:
                _install_from_conda_forge(prefix, name)
            done_mark(name).touch()
