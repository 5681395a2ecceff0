"""Interleaves a job's arms."""

import time
from collections.abc import Callable, Mapping
from functools import partial

from bench.engines import Engine
from bench.job import Job, PeerWork
from bench.lab import Lab
from bench.result import Result, Sample

LEAST_ROUNDS, MOST_ROUNDS, SECONDS_PER_JOB = 3, 9, 1.5


def compare(lab: Lab, job: Job, rounds: int | None, engines: Mapping[str, Engine]) -> Result:
    """Runs every arm once a round, each round starting one arm later.

    Without a number of rounds, a quick job gets more of them.
    """
    def on_engine(engine: Engine, work: PeerWork) -> Sample:
        return Sample(engine(work, job.rows, lab.first_input))

    arms: dict[str, Callable[[], Sample]] = {arm.name: partial(lab.measure, job, arm)
                                             for arm in job.arms}
    if work := job.peer_work:
        arms |= {name: partial(on_engine, engine, work) for name, engine in engines.items()}
    rounds = rounds or job.usual_rounds
    lab.set_up(job)
    order = list(arms)
    samples: dict[str, list[Sample]] = {name: [] for name in order}
    deadline = time.monotonic() + SECONDS_PER_JOB
    for done in range(rounds or MOST_ROUNDS):
        if not rounds and done >= LEAST_ROUNDS and time.monotonic() > deadline:
            break
        for name in order:
            samples[name].append(arms[name]())
        order.append(order.pop(0))
    return Result(job, samples)
