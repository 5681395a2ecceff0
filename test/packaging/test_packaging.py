"""Each form of distribution installs away from the checkout and runs the main job."""

import json
import re
import shutil

import pytest

from tools import package
from tools.installation import Installation, chosen_postgres, debian_postgres
from tools.server import PRELOAD, Server
from tools.system import JOBS, ROOT, ToolError, hand_over, need, run


def check_main_job(installation):
    hand_over(installation.root)
    with Server(installation, PRELOAD) as server:
        counters = dict(server.query("""
            CREATE EXTENSION seqcache;
            CREATE TABLE t (a bigserial UNIQUE, b bigint);
            INSERT INTO t (b) SELECT generate_series(1, 100000);
            SELECT counter, session_value FROM seqcache.stats"""))
        assert server.query("SELECT count(*) FROM t WHERE a = b") == [(100000,)]
    assert counters["insert_rows"] == 100000
    assert counters["sequence_values"] > 99000
    assert counters["index_appends"] > 99000


def check_source_tree(tree):
    postgres = chosen_postgres()
    installation = Installation(postgres)
    assert not list(installation.root.rglob("seqcache*"))
    make = ["make", f"PG_CONFIG={postgres.pg_config}", f"DESTDIR={installation.root}"]
    run([*make, JOBS], postgres.env, cwd=tree)
    run([*make, "install"], postgres.env, cwd=tree)
    check_main_job(installation)
    run([*make, "uninstall"], postgres.env, cwd=tree)
    assert not list(installation.root.rglob("seqcache*"))


def test_pgxn_archive(tmp_path):
    need("unzip")
    run(["unzip", package.dist(tmp_path)], cwd=tmp_path)
    check_source_tree(tmp_path / package.RELEASE)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_git_clone(tmp_path):
    run(["git", "clone", ROOT.as_uri(), tmp_path / "clone"])
    check_source_tree(tmp_path / "clone")


def test_debian_package(tmp_path):
    deb = package.deb(tmp_path)
    depends = run(["dpkg-deb", "--field", deb, "Depends"])
    assert "postgresql-15" in depends and "libstdc++" not in depends
    installation = Installation(debian_postgres())
    run(["dpkg-deb", "--extract", deb, installation.root])
    check_main_job(installation)


def test_meta_json_has_what_pgxn_requires():
    meta = json.loads((ROOT / "META.json").read_text())
    for field in ("name", "abstract", "maintainer", "license", "version"):
        assert isinstance(meta[field], str) and meta[field]
    assert meta["meta-spec"]["version"] == "1.0.0"
    assert re.fullmatch(r"\d+\.\d+\.\d+", meta["version"])
    extension = meta["provides"]["seqcache"]
    assert (ROOT / extension["file"]).is_file() and (ROOT / extension["docfile"]).is_file()


def test_versions_agree():
    version = package.META["version"]
    assert package.META["provides"]["seqcache"]["version"] == version
    assert f"default_version = '{version}'" in (ROOT / "seqcache.control").read_text()
    assert (ROOT / "debian/changelog").read_text().startswith(f"seqcache ({version})")


@pytest.mark.parametrize("number", [140012, 190000])
def test_unsupported_version_fails_to_compile(tmp_path, number):
    postgres = chosen_postgres()
    headers = shutil.copytree(postgres.headers, tmp_path / "headers")
    config = headers / "pg_config.h"
    config.write_text(re.sub(r"(?<=#define PG_VERSION_NUM )\d+", str(number), config.read_text()))
    build_dir = postgres.build_dir.with_name("unsupported")
    try:
        with pytest.raises(ToolError) as failure:
            postgres.make(f"includedir_server={headers}", build_dir=build_dir)
    finally:
        shutil.rmtree(build_dir)
    first_error = re.search(r"error: .*", str(failure.value))[0]
    assert re.search(r"#error .*PostgreSQL 15.*18", first_error)
