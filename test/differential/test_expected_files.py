"""The expected files of the pg_regress and isolation suites hold stock's answers.

Each script runs again without seqcache's fast paths and must print what its expected file says.
"""

import shutil

import pytest

from tools.system import ROOT, attempt

ABOUT_SEQCACHE_ITSELF = {"explain", "health", "index_advice", "settings", "stats", "tables"}
SCRIPTS = sorted(script.stem for script in ROOT.glob("sql/*.sql")
                 if "--" not in script.stem and script.stem not in ABOUT_SEQCACHE_ITSELF)
SPECS = sorted(spec.stem for spec in ROOT.glob("test/isolation/specs/*.spec"))


def answers(output):
    """Leaves out the reports of which path ran, and the stand-in's mention of itself."""
    return [line for line in output.splitlines()
            if not line.startswith(("path: ", 'CONTEXT:  SQL function "nextvals"'))]


@pytest.mark.parametrize("name", SCRIPTS)
def test_script_without_the_library(stock_server, tmp_path, name):
    include = shutil.copytree(ROOT / "sql/include", tmp_path / "sql/include")
    shutil.copy(ROOT / "test/differential/stand_in.sql", include / "load.psql")
    result = attempt([stock_server.bindir / "psql", "-X", "-a", "-q"],
                     {**stock_server.env(), "PG_ABS_SRCDIR": str(tmp_path)},
                     input=(ROOT / f"sql/{name}.sql").read_text())
    assert answers(result.stdout) == answers((ROOT / f"expected/{name}.out").read_text())


@pytest.mark.parametrize("name", SPECS)
def test_spec_with_seqcache_off(server, database, name):
    folder = ROOT / "test/isolation"
    tester = server.installation.pkglibdir / "pgxs/src/test/isolation/isolationtester"
    result = attempt([tester, server.dsn(database)], {"PGOPTIONS": "-c seqcache.enabled=off"},
                     input=(folder / f"specs/{name}.spec").read_text())
    assert result.stdout == (folder / f"expected/{name}.out").read_text()
