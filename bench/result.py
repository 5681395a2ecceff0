"""Measurements, the ratios drawn from them, and whether a job met its targets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median

from bench.job import SEQCACHE, STOCK, Job

MEMORY_GROWTH = 1.1


@dataclass
class Sample:
    """One arm in one round."""

    cost: float  # seconds or instructions
    wal_bytes: int = 0
    index_bytes: int = 0
    memory_kb: int = 0
    counters: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    text: str
    met: bool = True


@dataclass
class Result:
    job: Job
    samples: dict[str, list[Sample]]  # by arm, then by round

    def ratios(self, arm: str = SEQCACHE.name, base: str = STOCK.name) -> list[float]:
        """Each round's speed-up of `arm` over `base`."""
        return [theirs.cost / ours.cost
                for ours, theirs in zip(self.samples[arm], self.samples[base])]

    @property
    def ratio(self) -> float:
        return median(self.ratios())

    def medians(self, measure: str) -> tuple[float, float]:
        """A field of Sample, for stock and for seqcache."""
        stock, ours = (median(getattr(sample, measure) for sample in self.samples[arm.name])
                       for arm in (STOCK, SEQCACHE))
        return stock, ours

    @property
    def index_growth(self) -> float | None:
        """The indexes' size against stock's, if the job writes to any."""
        stock, ours = self.medians("index_bytes")
        return ours / stock if stock and self.job.restore else None

    def idle_counters(self) -> list[str]:
        """The job's counters that did not rise in some round: their path was not taken."""
        return [counter for counter in self.job.counters
                if not all(each.counters.get(counter) for each in self.samples[SEQCACHE.name])]

    def checks(self, others: Mapping[str, "Result"]) -> list[Check]:
        """All that is reported besides the speed-up itself."""
        return [*(Check(f"{counter} stayed 0", False) for counter in self.idle_counters()),
                *self._arm_checks(), *self._size_checks(), *self._memory_checks(others)]

    def _arm_checks(self) -> list[Check]:
        checks = [Check(f"{arm} {median(self.ratios(arm)):.2f}x")
                  for arm in self.samples if arm not in (STOCK.name, SEQCACHE.name)]
        if self.job.over_arm:
            arm, least = self.job.over_arm
            ratio = median(self.ratios(base=arm))
            checks.append(Check(f"{ratio:.2f}x the {arm} (≥ {least:g})", ratio >= least))
        return checks

    def _size_checks(self) -> list[Check]:
        checks = []
        if least := self.job.wal_saving:
            stock, ours = self.medians("wal_bytes")
            checks.append(Check(f"WAL {stock / ours:.2f}x less (≥ {least:g})",
                                stock >= ours * least))
        growth, most = self.index_growth, self.job.index_growth
        if growth and most:
            checks.append(Check(f"index size {growth:.2f}x (≤ {most:g})", growth <= most))
        elif growth and self.job.clients > 1:  # An index that sessions load together may be larger.
            checks.append(Check(f"index size {growth:.2f}x"))
        return checks

    def _memory_checks(self, others: Mapping[str, "Result"]) -> list[Check]:
        checks = []
        stock, ours = self.medians("memory_kb")
        if most := self.job.extra_memory_mb:
            extra = (ours - stock) / 1024
            checks.append(Check(f"memory {extra:+.1f} MB (≤ {most})", extra <= most))
        if other := others.get(self.job.memory_like):
            growth = ours / other.medians("memory_kb")[1]
            checks.append(Check(f"memory {growth:.2f}x that of {other.job.name} "
                                f"(≤ {MEMORY_GROWTH})", growth <= MEMORY_GROWTH))
        return checks
