"""Every job, named GROUP/...; a group is one module."""

from dataclasses import replace

from bench.jobs import any_key, files, keyed, loads, lookups, neutral, real, rising, sequences
from bench.jobs import shapes, statements, survey

GROUPS = {"keyed": keyed.JOBS, "sequences": sequences.JOBS, "shapes": shapes.JOBS,
          "neutral": neutral.JOBS, "real": real.JOBS, "lookups": lookups.JOBS,
          "files": files.JOBS, "loads": loads.JOBS, "statements": statements.JOBS,
          "any-key": any_key.JOBS, "rising": rising.JOBS, "survey": survey.JOBS}
JOBS = [replace(job, name=f"{group}/{job.name}") for group, jobs in GROUPS.items() for job in jobs]
