"""Commands, packages and scratch directories, with or without root."""

import atexit
import fcntl
import os
import pwd
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
JOBS = f"-j{os.cpu_count() or 1}"
# Passes what a task or suite has declared on to the programs that it starts.
DECLARED = "SEQCACHE_DECLARED"

Command = Sequence[str | Path]


class ToolError(Exception):
    """A failure whose message is all that the user needs to see."""


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Our environment, less all that could point at another cluster or steer a nested make."""
    inherited = ("PG", "PSQL", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "DESTDIR")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
    return {**kept, **(extra or {})}


def server_user() -> dict[str, Any]:
    """Arguments for subprocess that drop root, under which PostgreSQL refuses to run."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def attempt(
    command: Command, env: Mapping[str, str] | None = None, **options: Any
) -> "subprocess.CompletedProcess[str]":
    """Runs a command. The result's stdout holds both of its output streams."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
    feed, timeout = options.pop("input", None), options.pop("timeout", None)
    if feed is not None:
        options["stdin"] = subprocess.PIPE
    try:
        child = subprocess.Popen(command, env=environment(env), text=True, errors="replace",
                                 **options)
    except OSError as error:
        raise ToolError(f"cannot run {command[0]}: {error.strerror}") from error
    with child:
        try:
            output, errors = child.communicate(feed, timeout)
        except BaseException:
            child.terminate()  # Unlike kill(), this lets it remove its own servers.
            child.wait()
            raise
    return subprocess.CompletedProcess(command, child.returncode, output, errors)


def run(command: Command, env: Mapping[str, str] | None = None, **options: Any) -> str:
    """Runs a command that must succeed, and returns its output."""
    result = attempt(command, env, **options)
    if result.returncode != 0:
        raise ToolError(f"{shlex.join(map(str, command))} failed:\n{result.stdout or ''}")
    return result.stdout


def declare(user: str, needs: Iterable[str]) -> None:
    """From now on, to use anything but these is an error."""
    os.environ[DECLARED] = " ".join([user, *needs])


def check_declared(*names: str) -> None:
    """Finds a gap in tools/needs.py also on a machine that happens to have what was left out."""
    if DECLARED in os.environ:
        user, *needs = os.environ[DECLARED].split()
        if gaps := [name for name in names if not any(fnmatchcase(name, each) for each in needs)]:
            raise ToolError(f"{user} uses {' '.join(gaps)}: list that in tools/needs.py")


def missing(*packages: str) -> ToolError:
    names = " ".join(packages)
    return ToolError(f"missing Debian packages: {names}; run `tools/install-packages {names}`")


def check_installed(*packages: str) -> None:
    """A system without dpkg is taken to have their equivalents."""
    if shutil.which("dpkg-query"):
        report = attempt(["dpkg-query", "--show", "--showformat",
                          "${Package} ${db:Status-Status}\n", *packages]).stdout.splitlines()
        if absent := [name for name in packages if f"{name} installed" not in report]:
            raise missing(*absent)


def need(*packages: str) -> None:
    """Checks for the Debian packages that the caller is about to use. It installs nothing."""
    check_declared(*packages)
    check_installed(*packages)


@contextmanager
def locked(directory: Path) -> Iterator[Path]:
    """Creates a directory and keeps other runs out of it."""
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield directory


def hand_over(path: Path) -> None:
    """Gives a file or tree to the user that servers run as."""
    if user := server_user():
        for each in [path, *path.rglob("*")]:
            os.chown(each, user["user"], user["group"], follow_symlinks=False)


def remove_scratch(directory: Path) -> None:
    """Removes a scratch directory, after ending any server that still runs in it."""
    for pid_file in list(directory.rglob("postmaster.pid")):
        with suppress(OSError, ValueError):
            pid = abs(int(pid_file.read_text().partition("\n")[0]))
            # A dead server's number may be in use again; a live one works in its data directory.
            if Path(f"/proc/{pid}/cwd").samefile(pid_file.parent):
                os.kill(pid, signal.SIGQUIT)
                deadline = time.monotonic() + 10
                while pid_file.exists() and time.monotonic() < deadline:
                    time.sleep(0.02)
    shutil.rmtree(directory, ignore_errors=True)


def scratch_directory() -> Path:
    """A private directory that servers can use. It is removed at exit, also after a signal."""
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda received, _: sys.exit(128 + received))
    directory = Path(tempfile.mkdtemp(prefix="seqcache-"))
    atexit.register(remove_scratch, directory)
    hand_over(directory)
    return directory


def exit_with(main: Callable[[], int]) -> NoReturn:
    """Runs a program's main function, without a traceback for what the user can fix."""
    try:
        sys.exit(main())
    except ToolError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
