"""PostgreSQL's source, as the tasks have left it under build/source."""

from pathlib import Path

from tools.needs import NEWEST_SOURCES, SERVER_SOURCE
from tools.system import BUILD, ToolError, check_declared

SOURCES = BUILD / "source"


def tree_path(release: str) -> Path:
    return SOURCES / f"postgresql-{release}"


def minor(release: str) -> int:
    return int(release.split(".")[1])


def source_tree(release: str) -> Path | None:
    """The source of a release such as 15.8, if it has been fetched."""
    check_declared(SERVER_SOURCE)
    return tree_path(release) if tree_path(release).exists() else None


def newest_tree(major: int) -> Path:
    check_declared(NEWEST_SOURCES)
    if not (trees := list(SOURCES.glob(tree_path(f"{major}.*").name))):
        raise ToolError(f"missing the source of PostgreSQL {major}; "
                        "`make test SUITES=mirrors` fetches it")
    return max(trees, key=lambda tree: minor(tree.name))
