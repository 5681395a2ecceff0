"""Every job, named GROUP/...; a group is one module."""

from dataclasses import replace

from bench.jobs import keyed, lookups, neutral, real, sequences, shapes, survey

GROUPS = {"keyed": keyed.JOBS, "sequences": sequences.JOBS, "shapes": shapes.JOBS,
          "neutral": neutral.JOBS, "real": real.JOBS, "lookups": lookups.JOBS,
          "survey": survey.JOBS}
JOBS = [replace(job, name=f"{group}/{job.name}") for group, jobs in GROUPS.items() for job in jobs]
