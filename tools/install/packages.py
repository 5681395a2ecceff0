"""Installs Debian's packages."""

import subprocess
from collections.abc import Iterable

from tools.system import BUILD, ROOT, ToolError, locked


def install_packages(packages: Iterable[str]) -> None:
    """Installs those that are missing, saying so."""
    if names := sorted(set(packages)):
        with locked(BUILD / "making/packages"):
            if subprocess.run([ROOT / "tools/install-packages", *names]).returncode != 0:
                raise ToolError("some packages could not be installed")
