"""CI's one total hides no failure, and its commands leave out no server."""

import re
import shlex
import sys

import pytest

from tools.matrix import SERVERS
from tools.runner import ONLY_ON
from tools.suites import all_suites
from tools.system import ROOT, attempt


@pytest.mark.parametrize("script, total", [
    ("echo 3 passed, 0 failed", "5 passed, 0 failed"),
    ("echo 3 passed, 4 failed; echo make: Error; exit 2", "5 passed, 4 failed"),
    ("echo 3 passed, 0 failed; exit 1", "5 passed, 1 failed"),
    ("echo no total", "2 passed, 1 failed"),
])
def test_total(script, total):
    commands = [shlex.join(["sh", "-c", each]) for each in ("printf '%d passed, %d failed\\n' 2 0",
                                                            script)]
    result = attempt([sys.executable, "-m", "tools.side_by_side", *commands], cwd=ROOT)
    assert re.findall(r"(?m)^\d+ passed.*", result.stdout) == [total]
    assert result.stdout.endswith(f"\n{total}\n")
    assert (result.returncode == 0) == total.endswith(" 0 failed")


def test_every_suite_runs_on_some_server():
    script = (ROOT / ".ci/run").read_text()
    assert '"make test"' in script and '"make lint"' in script
    assert sorted(re.findall(r"SERVERS=(\w+)", script)) == sorted(SERVERS)
    for suite, servers in ONLY_ON.items():
        assert suite in all_suites() and servers and set(servers) <= {"default", *SERVERS}
