"""Formatting and static checks. `make lint` runs these; `make test` leaves them out."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tools.installation import chosen_postgres
from tools.system import BUILD, ROOT, attempt, need


def files(*patterns):
    found = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    assert found
    return found


def check(*commands):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda command: attempt(command, cwd=ROOT), commands)
    if complaints := [result.stdout for result in results if result.returncode != 0]:
        pytest.fail("\n".join(complaints), pytrace=False)


def test_clang_format():
    need("clang-format")
    check(["clang-format", "--dry-run", "--Werror", *files("src/**/*.cpp", "src/**/*.h")])


def test_clang_tidy():
    need("clang-tidy")
    flags = ["-std=c++17", "-fno-exceptions", "-D_GNU_SOURCE", f"-I{ROOT}/src",
             f"-isystem{chosen_postgres().headers}"]
    check(*(["clang-tidy", "--quiet", source, "--", *flags] for source in files("src/**/*.cpp")))


def test_no_compiler_warnings():
    postgres = chosen_postgres()
    postgres.make("CXX=g++ -Werror", build_dir=BUILD / f"{postgres.build_dir.name}-strict")


def test_version_checks_stay_in_the_server_layer():
    assert [source for source in files("src/**/*.cpp", "src/**/*.h")
            if "PG_VERSION_NUM" in source.read_text() and source.parent != ROOT / "src/pg"] == []


def test_mypy():
    need("python3-mypy")
    check([sys.executable, "-m", "mypy", "tools", "bench"])


def test_flake8():
    need("python3-flake8")
    check([sys.executable, "-m", "flake8"])


def test_shellcheck():
    need("shellcheck")
    check(["shellcheck", ".ci/run", "tools/need"])


def test_perlcritic():
    need("libperl-critic-perl")
    check(["perlcritic", "--noprofile", "--stern", "--quiet", "--program-extensions", ".pl",
           *files("test/tap/*.p[lm]")])
