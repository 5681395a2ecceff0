"""Makes the PGXN archive or the Debian package."""

import argparse
import json
import shutil
import zipfile
from pathlib import Path

from tools.installation import debian_postgres
from tools.system import BUILD, ROOT, exit_with, need, run, scratch_directory

META = json.loads((ROOT / "META.json").read_text())
RELEASE = f"{META['name']}-{META['version']}"


def export(directory: Path) -> Path:
    """Copies the project's files, as they are in the working tree, into a new folder."""
    need("git")
    if (ROOT / ".git").exists():
        listing = run(["git", "ls-files", "-z"], cwd=ROOT)
    else:
        empty = scratch_directory() / "empty.git"
        run(["git", "init", "--bare", empty])
        listing = run(["git", f"--git-dir={empty}", "--work-tree=.", "ls-files", "-z", "--others",
                       "--exclude-standard"], cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            copy = directory / RELEASE / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy)
    return directory / RELEASE


def dist(destination: Path) -> Path:
    tree = export(scratch_directory())
    path = destination / f"{RELEASE}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(tree.rglob("*")):
            archive.write(file, file.relative_to(tree.parent))
    return path


def deb(destination: Path) -> Path:
    debian_postgres()
    need("build-essential", "debhelper")
    tree = export(scratch_directory())
    run(["dpkg-buildpackage", "--build=binary", "--no-sign"], cwd=tree)
    [package] = tree.parent.glob("*-seqcache_*.deb")
    return Path(shutil.copy(package, destination))


def main() -> int:
    makers = {"dist": dist, "deb": deb}
    parser = argparse.ArgumentParser(prog="tools.package", description=__doc__)
    parser.add_argument("kind", choices=makers)
    make = makers[parser.parse_args().kind]
    BUILD.mkdir(exist_ok=True)
    print(make(BUILD).relative_to(ROOT))
    return 0


if __name__ == "__main__":
    exit_with(main)
