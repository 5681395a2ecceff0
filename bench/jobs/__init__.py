"""Every job, named GROUP/...; a group is one module."""

from dataclasses import replace

from bench.jobs import any_key, apps, files, keyed, loads, lookups, neutral, real, rising
from bench.jobs import sequences, shapes, statements, survey

GROUPS = {"keyed": keyed.JOBS, "sequences": sequences.JOBS, "shapes": shapes.JOBS,
          "neutral": neutral.JOBS, "real": real.JOBS, "lookups": lookups.JOBS,
          "files": files.JOBS, "loads": loads.JOBS, "statements": statements.JOBS,
          "any-key": any_key.JOBS, "rising": rising.JOBS, "survey": survey.JOBS,
          "apps": apps.JOBS}
JOBS = [replace(job, name=f"{group}/{job.name}") for group, jobs in GROUPS.items() for job in jobs]
