"""Fetches PostgreSQL's source from Debian's archive. The machine's apt set-up is not changed."""

import functools
import platform
import re
import tempfile
from pathlib import Path

from tools.source import SOURCES, minor, tree_path
from tools.system import BUILD, ToolError, locked, run

FETCH_TOOLS = ("bzip2",)

# The Debian release whose archive has the source of PostgreSQL 18.
NEWER_RELEASE = "forky"


def _source_entries() -> str:
    """deb-src lines for the Debian archives that this machine already uses."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME", "")
    targets = run(["apt-get", "indextargets", "--no-release-info", "--format",
                   "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)", "Identifier: Packages"])
    ours = rf"^deb-src \S+ {re.escape(release)}(?:-updates|-security)? main$"
    entries = set(re.findall(ours, targets, re.MULTILINE))
    entries |= {entry.replace(f" {release} ", f" {NEWER_RELEASE} ") for entry in entries}
    return "\n".join(sorted(entries)) + "\n"


@functools.cache
def _apt_options() -> list[str]:
    """Options that give apt-get private, fresh lists of source packages."""
    with locked(BUILD / "apt") as state:
        (state / "lists/partial").mkdir(parents=True, exist_ok=True)
        (state / "sources.list").write_text(_source_entries())
        settings = {"Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": "-",
                    "Dir::State::Lists": state / "lists", "Dir::Cache": state}
        options = [f"-o{name}={value}" for name, value in settings.items()]
        run(["apt-get", *options, "update"])
    return options


def _offered(major: int) -> dict[str, str]:
    """Maps the releases of PostgreSQL that Debian offers to their package versions."""
    listing = run(["apt-cache", *_apt_options(), "madison", f"postgresql-{major}"])
    found = re.findall(r"\| +((\d+\.\d+)-\S+) +\|.*Sources$", listing, re.MULTILINE)
    return {release: package for package, release in found}


def fetch_source(release: str) -> bool:
    """Whether the source of a release such as 15.8 is here now; Debian may no longer offer it.

    Debian's patches are left out: one makes any build install into the system's directories.
    """
    tree = tree_path(release)
    with locked(SOURCES):
        if not tree.exists():
            major = int(re.split(r"\D", release)[0])
            if not (version := _offered(major).get(release)):
                return False
            print(f"Fetching the source of PostgreSQL {release}, once", flush=True)
            with tempfile.TemporaryDirectory(dir=SOURCES) as download:
                run(["apt-get", *_apt_options(), "source", "--download-only",
                     f"postgresql-{major}={version}"], cwd=download)
                [archive] = Path(download).glob("*.orig.tar.bz2")
                run(["tar", "--no-same-owner", "-xf", archive], cwd=download)
                Path(download, tree.name).rename(tree)
    return True


def fetch_newest_source(major: int) -> str:
    """Returns the release."""
    with locked(SOURCES):
        releases = _offered(major)
    if not releases:
        raise ToolError(f"apt offers no source package postgresql-{major}")
    newest = max(releases, key=minor)
    fetch_source(newest)
    return newest
