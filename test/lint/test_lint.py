"""Formatting and static checks. `make lint` runs these; `make test` leaves them out."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tools.installation import chosen_postgres
from tools.system import BUILD, ROOT, attempt, need

PYTHON = ("python3?", ".py")
SHELL = ("sh|bash", ".sh")
PERL = ("perl", ".pl", ".pm")
RUBY = ("ruby", ".rb")
TEST_LIBRARIES = ("test/**/*.c", "test/**/*.cpp")


def files(*patterns):
    found = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    assert found
    return found


def scripts(interpreter, *suffixes):
    """The project's files with one of these suffixes, or with this interpreter after `#!`."""
    folders = [path for path in ROOT.iterdir() if path.name not in ("build", ".git")]
    paths = [path for top in folders for path in (top, *top.rglob("*")) if path.is_file()]
    first_line = re.compile(rf"#!.*\b({interpreter})\b".encode())
    return sorted(path for path in paths
                  if path.suffix in suffixes or first_line.match(path.read_bytes()))


def compiler_flags(source):
    language = ["-std=c++17", "-fno-exceptions"] if source.suffix == ".cpp" else []
    return [*language, "-D_GNU_SOURCE", f"-I{ROOT}/src", f"-isystem{chosen_postgres().headers}"]


def check(*commands):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda command: attempt(command, cwd=ROOT), commands)
    if complaints := [result.stdout for result in results if result.returncode != 0]:
        pytest.fail("\n".join(complaints), pytrace=False)


def test_clang_format():
    need("clang-format")
    sources = files("src/**/*.cpp", "src/**/*.h", "test/**/*.h", *TEST_LIBRARIES)
    check(["clang-format", "--dry-run", "--Werror", *sources])


def test_clang_tidy():
    need("clang-tidy")
    check(*(["clang-tidy", "--quiet", source, "--", *compiler_flags(source)]
            for source in files("src/**/*.cpp", *TEST_LIBRARIES)))


def test_no_compiler_warnings():
    postgres = chosen_postgres()
    postgres.make("CXX=g++ -Werror", build_dir=BUILD / f"{postgres.build_dir.name}-strict")


def test_no_compiler_warnings_in_test_libraries():
    need("g++")
    check(*(["gcc", "-fsyntax-only", "-Wall", "-Werror", *compiler_flags(source), source]
            for source in files(*TEST_LIBRARIES)))


def test_version_checks_stay_in_the_server_layer():
    assert [source for source in files("src/**/*.cpp", "src/**/*.h")
            if "PG_VERSION_NUM" in source.read_text() and source.parent != ROOT / "src/pg"] == []


def test_mypy():
    need("python3-mypy")
    check([sys.executable, "-m", "mypy", "tools", "bench"])


def test_flake8():
    need("python3-flake8")
    check([sys.executable, "-m", "flake8", *scripts(*PYTHON)])


def test_shellcheck():
    need("shellcheck")
    check(["shellcheck", *scripts(*SHELL)])


def test_perlcritic():
    need("libperl-critic-perl")
    check(["perlcritic", "--noprofile", "--stern", "--quiet", "--program-extensions", ".pl",
           *scripts(*PERL)])


def test_ruby():
    need("ruby")
    for script in scripts(*RUBY):
        assert attempt(["ruby", "-wc", script]).stdout == "Syntax OK\n"


def test_every_script_has_a_linter():
    linted = {script for kind in (PYTHON, SHELL, PERL, RUBY) for script in scripts(*kind)}
    assert set(scripts(r"\w+")) - linted == {ROOT / "debian/rules"}
