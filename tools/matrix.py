"""The other servers that the tests run on. Each is made once and kept under build/servers."""

import shutil
import tempfile
from pathlib import Path

from tools.installation import Postgres
from tools.source import newest_release, source_tree
from tools.system import BUILD, JOBS, ToolError, locked, need, run

WITH_ASSERTIONS = {"cassert": 15, "cassert18": 18}
SERVERS = (*WITH_ASSERTIONS, "16", "17", "18")


def _build_with_assertions(prefix: Path, major: int) -> None:
    need("make", "gcc", "bison", "flex", "perl", "pkgconf", "libicu-dev", "zlib1g-dev")
    release = newest_release(major)
    print(f"Building PostgreSQL {release} with assertions, once; it takes minutes", flush=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as directory:
        run([f"{source_tree(release)}/configure", f"--prefix={prefix}", "--enable-cassert",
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


def matrix_postgres(name: str) -> Postgres:
    prefix, done = BUILD / "servers" / name, BUILD / "servers" / f"{name}.done"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    # The conda servers share one cache of packages.
    with locked(BUILD / "making" / (name if name in WITH_ASSERTIONS else "conda")):
        if not (done.exists() and prefix.exists()):
            shutil.rmtree(prefix, ignore_errors=True)
            if name in WITH_ASSERTIONS:
                _build_with_assertions(prefix, WITH_ASSERTIONS[name])
            else:
                _install_from_conda_forge(prefix, name)
            done.touch()
    return Postgres(prefix / "bin/pg_config")
