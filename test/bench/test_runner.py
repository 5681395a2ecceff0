"""The benchmark runner works. Nothing here depends on a time."""

import re
import shutil
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from bench import record, report, run, shown
from bench.engines import ENGINES, verified
from bench.job import SEQCACHE, STOCK, Job, PeerWork, Via
from bench.jobs import JOBS
from bench.jobs.apps import APPS
from bench.lab import COPY_DATABASE, SETTINGS, Lab
from bench.record import Record
from bench.result import Result, Sample
from bench.rounds import compare
from bench.script import Script, scaled
from tools.server import Server
from tools.system import ROOT, ToolError, attempt

TINY = 0.002
BY_NAME = {job.name: job for job in JOBS}
# Of the forms that every application's table gets, only the upsert has a part of its own for each.
APP_JOBS = [job for job in JOBS if job.name.startswith("apps/") and not job.extra
            and not re.search("(insert|with|copy)-1000-filled", job.name)]


@pytest.fixture(scope="module")
def lab(installation):
    with Server(installation, {**SETTINGS, "fsync": "off"}) as server:
        yield Lab(server, TINY)


def runner(*arguments):
    return attempt([sys.executable, "-m", "bench.run", *arguments], cwd=ROOT)


def run_tiny(lab, job, engines=None):
    scale = TINY / 10 if job.large else TINY
    return compare(lab, scaled(job, scale, scale), 1, engines or {})


def left_behind(lab, sql):
    """A query's row in the database as the last arm left it."""
    [row] = lab.server.query(sql, dbname=COPY_DATABASE)
    return row


@pytest.mark.parametrize("job", [job for job in JOBS if not job.name.startswith("apps/")],
                         ids=lambda job: job.name)
def test_job_runs_and_takes_its_path(lab, job):
    result = run_tiny(lab, job)
    assert list(result.samples) == [arm.name for arm in job.arms]
    assert result.idle_counters() == []


@pytest.mark.parametrize("job", APP_JOBS, ids=lambda job: job.name)
def test_app_job_adds_all_its_rows_to_the_table_that_the_page_describes(lab, job):
    [app] = [app for app in APPS if job.name.startswith(f"apps/{app.name}-")]
    result = run_tiny(lab, job)
    assert result.idle_counters() == []
    rows = result.job.sizes["held"] + Script(result.job).variables["sent"]
    assert left_behind(lab, f"""
        SELECT (SELECT count(*) FROM {app.table}), relnatts,
               (SELECT count(*) FROM pg_index WHERE indrelid = oid)
        FROM pg_class WHERE oid = '{app.table}'::regclass""") == (rows, app.width, app.indexes)


@pytest.mark.parametrize("name", ["files/restore", "files/restore-data"])
def test_a_restore_brings_back_rows_indexes_and_keys(lab, name):
    result = run_tiny(lab, BY_NAME[name])
    assert result.samples["seqcache"][0].counters["copy_rows"] >= 3000
    assert left_behind(lab, """
        SELECT (SELECT count(*) FROM purchase_lines),
               (SELECT count(*) FROM pg_indexes WHERE tablename = 'purchase_lines'),
               (SELECT count(*) FROM pg_constraint WHERE contype = 'f')""") == (1000, 5, 3)


@pytest.mark.parametrize("output", ["0.5\n999\n", "t.csv:7: expected 10 columns\n0.5\n1000\n", ""])
def test_another_engine_must_load_every_row_without_a_warning(output):
    assert verified("SQLite", "0.5\n1000\n", 1000) == 0.5
    with pytest.raises(ToolError, match="SQLite did not load 1000 rows"):
        verified("SQLite", output, 1000)


@pytest.mark.parametrize("via, clients", [(Via.SIMPLE, 3), (Via.PREPARED, 2), (Via.LOOP, 1),
                                          (Via.PSQL, 1), (Via.PIPELINE, 1)])
def test_arms_start_alike_and_only_timed_rows_count(lab, via, clients):
    job = Job("", "CREATE TABLE t (a int PRIMARY KEY)",
              "INSERT INTO t SELECT generate_series(:first::int, :last::int)",
              rows=50, repeat=200, via=via, clients=clients)
    samples = compare(lab, job, 2, {}).samples
    assert [each.counters["insert_rows"] for each in samples["seqcache"]] == [10_000 * clients] * 2
    assert [each.counters for each in samples["stock"]] == [{}, {}]


def test_a_path_that_is_switched_off_is_noticed(lab):
    job = replace(scaled(JOBS[0], TINY, TINY), warm="SET seqcache.batch_insert = off", more_arms=())
    lab.set_up(job)
    assert "insert_rows" in Result(job, {"seqcache": [lab.measure(job, SEQCACHE)]}).idle_counters()


def test_ranking_uses_the_median_of_per_round_ratios():
    def result(name, target, stock, ours, **limits):
        return Result(Job(name, "", "", target, **limits), {
            STOCK.name: [Sample(cost, wal_bytes=20) for cost in stock],
            SEQCACHE.name: [Sample(cost, wal_bytes=10) for cost in ours]})

    rows = report.ranked([result("fast", 2, [2, 9, 40], [1, 3, 4]),
                          result("level", None, [1], [1]),
                          result("too much WAL", 2, [5], [1], wal_saving=2.5),
                          result("short", 6, [4], [1])], instructions=False)
    assert [(row[0], row[4], row[5], row[7]) for row in rows] == [
        ("short", "4.00x", "4.00-4.00", "MISSED"), ("too much WAL", "5.00x", "5.00-5.00", "MISSED"),
        ("level", "1.00x", "1.00-1.00", "met"), ("fast", "3.00x", "2.00-10.00", "met")]


@pytest.fixture
def page(tmp_path):
    return shutil.copy(ROOT / "docs/benchmarks.md", tmp_path / "page.md")


def prose(page):
    return re.sub(r"(?s)<!-- (\S+) -->.*?<!-- /\1 -->", "", page.read_text())


def saved(path, version, ratios):
    """A file of made-up results, in which seqcache takes 100 ms and has the larger indexes."""
    def result(job, ratio):
        counters = dict.fromkeys(job.counters, 1)
        return Result(job, {STOCK.name: [Sample(ratio / 10, 1, 100, 1)],
                            SEQCACHE.name: [Sample(0.1, 1, 170, 1, counters)]})

    results = {name: result(BY_NAME[name], ratio) for name, ratio in ratios.items()}
    Record(version, "a machine", [f"run {path.stem}"], results=results).save(path)
    return str(path)


def test_a_saved_run_gives_the_same_page_and_leaves_its_prose(page, tmp_path):
    before, file = prose(page), str(tmp_path / "run.json")
    run.main(["--only", "keyed/serial", "--scale", str(TINY), "--rounds", "1", "--save", file,
              "--write", str(page)])
    measured = page.read_text()
    assert prose(page) == before and str(tmp_path) not in measured
    assert f"| {shown.TABLES['keyed']['keyed/serial']} |" in measured
    assert "<!-- files -->\nNot measured in this run.\n<!-- /files -->" in measured
    labels = ElementTree.parse(tmp_path / "page.svg").getroot().itertext()
    assert shown.CHART["keyed/serial"] in labels
    shutil.copy(ROOT / "docs/benchmarks.md", page)
    run.main(["--from", file, "--write", str(page)])
    assert page.read_text() == measured


def test_servers_stand_side_by_side_and_a_later_run_replaces_a_job(page, tmp_path, capsys):
    chat, shop, feed = (f"apps/{name}-insert-1000-filled" for name in ("chat", "shop", "feed"))
    files = [saved(tmp_path / "a.json", "15.1", {chat: 9, shop: 1.04, feed: 4}),
             saved(tmp_path / "b.json", "18.1", {chat: 3}),
             saved(tmp_path / "c.json", "15.1", {chat: 1.5, "keyed/clients-8": 5})]
    run.main(["--from", *files, "--write", str(page)])
    for line in ("- PostgreSQL 15.1 on a machine: `run a`, `run c`",
                 "| table | INSERT on 15 | INSERT on 18 | upsert on 15 |",
                 "| chat messages (14 columns, 7 indexes) | 1.5x | 3.0x | – |",
                 "| order lines (18 columns, 5 indexes) | 1.04x | – |",
                 "| **median** | **1.5x** | **3.0x** |",
                 "| 1,000 rows | **1.5x** | 1.04–4.00 | 3 | **3.0x** | 3.0–3.0 | 1 |",
                 "| 8 sessions do so | 500.0 ms | 100.0 ms | **5.0x** | 5.0–5.0 | 1.7x |"):
        assert line in page.read_text()
    assert re.search(r"\nshop .*\nchat .*\nfeed .*\nmedian +1.50x +1.50x +target 1.8x MISSED",
                     capsys.readouterr().out)


def test_a_page_without_its_markers_is_left_alone(page, tmp_path):
    text = page.read_text().replace("<!-- /peers -->", "")
    page.write_text(text)
    with pytest.raises(ToolError, match="lacks the markers <!-- peers -->"):
        run.main(["--from", saved(tmp_path / "a.json", "15.1", {}), "--write", str(page)])
    assert page.read_text() == text


def test_results_of_a_job_that_is_gone_are_left_out(tmp_path):
    path = tmp_path / "a.json"
    saved(path, "15.1", {"files/csv": 2, "files/text": 2})
    path.write_text(path.read_text().replace("files/text", "files/gone"))
    assert list(record.load(path).results) == ["files/csv"]


def test_the_page_option_runs_all_that_the_page_shows():
    names = [job.name for job in run.select(run.parse(["--page", "--large"]))]
    assert shown.lacking(names) == [] and "keyed/identity" not in names


def test_list_names_each_job_once():
    names = [line.split()[0] for line in runner("--list", "--large", "--all").stdout.splitlines()]
    assert len(set(names)) == len(names) == len(JOBS)


@pytest.mark.parametrize("arguments, message", [
    (["--only", "nothing"], "no job matches nothing"),
    (["--scale", "0"], "must be positive"),
    (["--page", "--only", "rising"], "the page shows none of these jobs"),
    (["--from", "/nonexistent.json"], "cannot read /nonexistent.json"),
    (["--from", "META.json"], "does not hold a run's results"),
    (["--from", "LICENSE"], "does not hold a run's results"),
    (["--rounds", "0"], "must be positive"),
    (["--pg-config", "/nonexistent/pg_config"], "cannot run /nonexistent/pg_config"),
])
def test_bad_options_get_a_message(arguments, message):
    result = runner(*arguments)
    assert result.returncode != 0 and message in result.stdout and "Traceback" not in result.stdout


@pytest.mark.parametrize("name", ENGINES)
def test_other_engines_load_the_same_rows_or_fail(lab, name):
    with ENGINES[name]() as engine:
        for job in ("keyed/serial", "files/csv-key"):
            assert name in run_tiny(lab, BY_NAME[job], {name: engine}).samples
        with pytest.raises(ToolError, match="did not load 1001 rows"):
            engine(PeerWork.CSV, 1001, lab.first_input)
        with lab.first_input.open("a") as file:
            file.write("1001,too few fields\n")
        with pytest.raises(ToolError, match="did not load 1001 rows"):
            engine(PeerWork.CSV, 1001, lab.first_input)
