"""The benchmark runner works. Nothing here depends on a time."""

import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from bench import report, run
from bench.job import SEQCACHE, STOCK, Job, Via
from bench.jobs import JOBS
from bench.lab import SETTINGS, Lab
from bench.result import Result, Sample
from bench.rounds import compare
from bench.script import scaled
from tools.server import Server
from tools.system import ROOT, attempt

TINY = 0.002


@pytest.fixture(scope="module")
def lab(installation):
    with Server(installation, {**SETTINGS, "fsync": "off"}) as server:
        yield Lab(server, TINY)


def runner(*arguments):
    return attempt([sys.executable, "-m", "bench.run", *arguments], cwd=ROOT)


@pytest.mark.parametrize("job", [job for job in JOBS if not job.extra], ids=lambda job: job.name)
def test_job_runs_and_takes_its_path(lab, job):
    scale = TINY / 10 if job.large else TINY
    result = compare(lab, scaled(job, scale, scale), 1, {})
    assert list(result.samples) == [arm.name for arm in job.arms]
    assert result.idle_counters() == []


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


def test_write_replaces_only_the_marked_part(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("before\n<!-- results -->\nstale\n<!-- /results -->\nafter\n")
    run.main(["--only", "keyed/serial", "--scale", str(TINY), "--rounds", "1",
              "--write", str(page)])
    text = page.read_text()
    assert text.startswith("before\n") and text.endswith("|\n<!-- /results -->\nafter\n")
    assert "| keyed/serial |" in text and "stale" not in text
    assert "INSERT, key only" in ElementTree.parse(tmp_path / "page.svg").getroot().itertext()


def test_list_names_each_job_once():
    names = [line.split()[0] for line in runner("--list", "--large", "--all").stdout.splitlines()]
    assert len(set(names)) == len(names) == len(JOBS)


@pytest.mark.parametrize("arguments, message", [
    (["--only", "nothing"], "no job matches nothing"),
    (["--scale", "0"], "must be positive"),
    (["--rounds", "0"], "must be positive"),
    (["--pg-config", "/nonexistent/pg_config"], "cannot run /nonexistent/pg_config"),
])
def test_bad_options_get_a_message(arguments, message):
    result = runner(*arguments)
    assert result.returncode != 0 and message in result.stdout and "Traceback" not in result.stdout
