"""Pairs of random walks, compiled."""

import numpy as np

from hinsearch.engine.arrays import Floats, Integers
from hinsearch.engine.sparse import CSR
from hinsearch.support.jit import kernel, subroutine

# Pairs advance together, so that the processor can wait for many of their memory reads at once.
PAIRS_AT_ONCE = 2048

unsigned = np.uint64


@subroutine
def _uniform(counter: np.uint64) -> float:
    """SplitMix64: a random number in [0, 1) for each value of a counter."""
    bits = counter * unsigned(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> unsigned(31))) >> unsigned(11)) * 2.0**-53


@kernel
def alias_table(walk: CSR) -> tuple[Floats, Integers]:
    """Walker's alias method: draw an entry of a row evenly, and keep it with some chance or else take its alias."""
    keep, aliases = walk.data.copy(), np.arange(len(walk.data)).astype(np.int32)
    for row in range(len(walk.indptr) - 1):
        first, end = walk.indptr[row], walk.indptr[row + 1]
        for entry in range(first, end):
            keep[entry] *= end - first
        light = [entry for entry in range(first, end) if keep[entry] < 1]
        heavy = [entry for entry in range(first, end) if keep[entry] >= 1]
        while light and heavy:
            entry = light.pop()
            aliases[entry] = heavy[-1]
            keep[heavy[-1]] -= 1 - keep[entry]
            if keep[heavy[-1]] < 1:
                light.append(heavy.pop())
    return keep, aliases


@subroutine
def _step_all(walk: CSR, keep: Floats, aliases: Integers, places: Integers, counter: np.uint64) -> None:
    """Move each walk one step, or to -1 from a dead end. Each loop has one read that is likely to miss the cache."""
    starts, columns, walkers = walk.indptr, walk.indices, unsigned(len(places))
    for walker in range(walkers):
        node = unsigned(places[walker])
        first, count = starts[node], starts[node + unsigned(1)] - starts[node]
        places[walker] = first + np.int64(_uniform(counter + walker) * count) if count else -1
    for walker in range(walkers if len(keep) else unsigned(0)):
        entry = places[walker]
        if entry >= 0:
            kept = _uniform(counter + walkers + walker) < keep[unsigned(entry)]
            places[walker] = entry + (aliases[unsigned(entry)] - entry) * (not kept)
    for walker in range(walkers):
        if places[walker] >= 0:
            places[walker] = columns[unsigned(places[walker])]


@kernel
def count_meetings(
    walk: CSR, keep: Floats, aliases: Integers, nodes: Integers, walks: Floats, decay: float, seed: int
) -> Floats:
    """Start `walks` pairs, on average, from each node, and count those that part at the first step and meet later."""
    meetings = np.zeros(len(nodes))
    owners, places = np.empty(PAIRS_AT_ONCE, np.int64), np.empty(2 * PAIRS_AT_ONCE, np.int64)
    counter = unsigned(_uniform(unsigned(seed + 1)) * 2.0**62)
    owner, unstarted, active = -1, 0, 0
    while True:
        veterans = active
        while active < PAIRS_AT_ONCE and (unstarted or owner + 1 < len(nodes)):
            if unstarted:
                owners[active], places[2 * active], places[2 * active + 1] = owner, nodes[owner], nodes[owner]
                active, unstarted = active + 1, unstarted - 1
                continue
            owner, counter = owner + 1, counter + unsigned(1)
            can_part = walk.indptr[nodes[owner] + 1] - walk.indptr[nodes[owner]] > 1
            unstarted = np.int64(walks[owner] + _uniform(counter)) * can_part
        if not active:
            return meetings
        _step_all(walk, keep, aliases, places[: 2 * active], counter + unsigned(1))
        counter += unsigned(4 * active)
        kept = 0
        for pair in range(active):
            one, other = places[unsigned(2 * pair)], places[unsigned(2 * pair + 1)]
            meetings[unsigned(owners[unsigned(pair)])] += (one == other) & (one >= 0) & (pair < veterans)
            counter += unsigned(1)
            owners[unsigned(kept)] = owners[unsigned(pair)]
            places[unsigned(2 * kept)], places[unsigned(2 * kept + 1)] = one, other
            kept += (one != other) & (one >= 0) & (other >= 0) & (_uniform(counter) < decay)
        active = kept
