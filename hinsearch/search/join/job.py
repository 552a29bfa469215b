"""A join, cut into chunks that any thread or worker can run."""

from dataclasses import dataclass

import numpy as np

from hinsearch.engine.arrays import Integers, Mask
from hinsearch.engine.order import Pairs, Top, first_pairs
from hinsearch.engine.scorer import Scorer

MIN_CHUNKS = 32
MAX_ROWS_PER_CHUNK = 20_000
# Where each source takes milliseconds, smaller chunks keep progress and interruption prompt.
MAX_SLOW_SOURCES_PER_CHUNK = 32


@dataclass(frozen=True)
class Job:
    scorer: Scorer
    k: int
    allowed: Mask | None
    # Whether sources and targets are of one type, so that each source must be left out of its own results.
    same_type: bool

    def chunks(self, sources: Integers) -> list[Integers]:
        """They do not depend on the threads or workers, so a join can resume on others."""
        most = MAX_ROWS_PER_CHUNK // self.k if self.scorer.prunes else MAX_SLOW_SOURCES_PER_CHUNK
        size = max(1, min(most, len(sources) // MIN_CHUNKS))
        return [sources[first : first + size] for first in range(0, len(sources), size)]

    def run(self, sources: Integers) -> Pairs:
        top = self.scorer.top_of_each(sources, self.k + self.same_type, self.allowed)
        owners = np.repeat(np.arange(len(sources)), top.counts)
        others = np.flatnonzero((top.nodes != sources[owners]) | (not self.same_type))
        counts = np.bincount(owners[others], minlength=len(sources))
        return first_pairs(sources, Top(counts, top.nodes[others], top.scores[others]), self.k)
