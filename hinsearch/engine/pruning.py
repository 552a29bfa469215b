"""The compiled top-k search of an index, which skips the blocks that cannot matter.

Indices are cast to unsigned in the inner loops, which spares numba its check for negative ones.
"""

import heapq
import threading
from typing import NamedTuple

import numpy as np

from hinsearch.engine import order
from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.index import BLOCK_GROUPS, Blocks, Groups, Index, Int32s, Offsets, Postings, Segments
from hinsearch.engine.sparse import CSR
from hinsearch.support.jit import kernel, prefetch, subroutine

# A node's score and its negated position: the heap's least is then the last in the order of results.
Heap = list[tuple[float, int]]

SAFE_MARGIN = order.SAFE_MARGIN
# A block with fewer entries than its size over this is read by its entries, and any other from end to end.
SPARSE_BLOCK = 6
# This many sums are compared at once.
CHUNK = 32
# Segments are short and far apart, so the processor cannot foresee them. The one this far ahead is fetched early.
LOOK_AHEAD = 6
CACHE_LINE = 64
PREFETCHED_GROUPS = 128

rounded = subroutine(order.rounded)
unsigned = np.uint64


class Visits(NamedTuple):
    """The segments that a source's features have, sorted by block."""

    # By block: where its segments start, and a bound on its dot products.
    block_starts: Integers
    bounds: Floats
    # By segment: where its entries start and end, and its feature's weight.
    spans: Int32s
    weights: Floats


class Scratch(NamedTuple):
    """One block's sums, which a search leaves at zero, and the places and sums of the groups that may matter."""

    sums: Floats
    offsets: Int32s
    dots: Floats


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.scratch = Scratch(np.zeros(BLOCK_GROUPS), np.empty(BLOCK_GROUPS, np.int32), np.empty(BLOCK_GROUPS))


per_thread = _PerThread()


@kernel
def search(
    index: Index, queries: CSR, terms: Floats, k: int, allowed: Mask, scratch: Scratch
) -> tuple[Integers, Integers, Floats]:
    """The k best targets of each row of `queries`. An empty `allowed` allows all."""
    counts = np.empty(len(terms), np.int64)
    nodes, scores = np.empty(len(terms) * k, np.int64), np.empty(len(terms) * k)
    filled = 0
    for place, term in enumerate(terms):
        first, end = queries.indptr[place], queries.indptr[place + 1]
        heap = _search_one(index, queries.indices[first:end], queries.data[first:end], term, k, allowed, scratch)
        counts[place] = len(heap)
        filled += len(heap)
        for back in range(1, len(heap) + 1):
            scores[filled - back], negated = heapq.heappop(heap)
            nodes[filled - back] = -negated
    return counts, nodes[:filled], scores[:filled]


@kernel
def add_scores(
    index: Index, features: Int32s, weights: Floats, term: float, factor: float, totals: Floats, scratch: Scratch
) -> None:
    """Add `factor` times each target's score to its total."""
    (member_starts, members, terms), blocks, segments, entries = index
    visits = _visits(segments, blocks, features, weights)
    _, offsets, dots = scratch
    for block in range(len(visits.bounds)):
        first, end = blocks.group_starts[block], blocks.group_starts[block + 1]
        for place in range(unsigned(_read_block(entries, visits, block, end - first, 0.0, scratch))):
            group = unsigned(first + offsets[place])
            score = factor * (dots[place] / (term + terms[group]))
            for member in range(unsigned(member_starts[group]), unsigned(member_starts[group + unsigned(1)])):
                totals[unsigned(members[member])] += score


@subroutine
def _search_one(
    index: Index, features: Int32s, weights: Floats, term: float, k: int, allowed: Mask, scratch: Scratch
) -> Heap:
    """Visit the blocks by their bounds, best first, until no block could hold a score as high as the k-th."""
    groups, blocks, segments, entries = index
    visits = _visits(segments, blocks, features, weights)
    _tighten(visits.bounds, blocks, weights, term)
    # numba needs to see the type of an empty list's items.
    heap = [(0.0, 0) for _ in range(0)]
    floor = 0.0
    waiting = [(-visits.bounds[block], block) for block in range(len(visits.bounds)) if visits.bounds[block] > 0]
    heapq.heapify(waiting)
    while waiting and -waiting[0][0] >= floor:
        block = heapq.heappop(waiting)[1]
        first, end = blocks.group_starts[block], blocks.group_starts[block + 1]
        found = _read_block(entries, visits, block, end - first, floor * (term + blocks.least_terms[block]), scratch)
        if found:
            floor = _offer(groups, first, scratch, found, term, heap, k, allowed, floor)
    return heap


@subroutine
def _visits(segments: Segments, blocks: Blocks, features: Int32s, weights: Floats) -> Visits:
    """A counting sort of the features' segments by their blocks."""
    feature_starts, block_of, entry_starts, greatest_values = segments
    bounds = np.zeros(len(blocks.least_terms))
    starts = np.zeros(len(bounds) + 2, np.int64)
    for feature in features:
        for ahead in range(feature_starts[feature], feature_starts[feature + 1], CACHE_LINE // 8):
            prefetch(greatest_values, ahead)
            prefetch(block_of, ahead)
            prefetch(entry_starts, ahead)
    for place, feature in enumerate(features):
        for segment in range(unsigned(feature_starts[feature]), unsigned(feature_starts[feature + 1])):
            block = unsigned(block_of[segment])
            starts[block + unsigned(2)] += 1
            bounds[block] += weights[place] * greatest_values[segment]
    for place in range(2, len(starts)):
        starts[place] += starts[place - 1]
    spans, span_weights = np.empty((starts[-1], 2), np.int32), np.empty(starts[-1])
    for place, feature in enumerate(features):
        for segment in range(unsigned(feature_starts[feature]), unsigned(feature_starts[feature + 1])):
            cursor = unsigned(block_of[segment] + 1)
            span = unsigned(starts[cursor])
            spans[span, 0], spans[span, 1] = entry_starts[segment], entry_starts[segment + unsigned(1)]
            span_weights[span] = weights[place]
            starts[cursor] += 1
    return Visits(starts, bounds, spans, span_weights)


@subroutine
def _tighten(bounds: Floats, blocks: Blocks, weights: Floats, term: float) -> None:
    """Turn bounds on dot products into bounds on scores.

    A row of m entries meets at most the query's m heaviest, so their norm times its own is a bound too.
    """
    heaviest = [-weight for weight in weights]
    squares = np.zeros(len(weights) + 1)
    needed = 0
    for weight in weights:
        squares[-1] += weight**2
    for length in blocks.greatest_lengths:
        needed = max(needed, length if length < len(weights) else 0)
    if needed:
        heapq.heapify(heaviest)
    for count in range(needed):
        squares[count + 1] = squares[count] + heapq.heappop(heaviest) ** 2
    for block in range(len(bounds)):
        by_norms = np.sqrt(squares[min(len(weights), blocks.greatest_lengths[block])]) * blocks.greatest_norms[block]
        bounds[block] = min(bounds[block], by_norms) / (term + blocks.least_terms[block])


@subroutine
def _read_block(entries: Postings, visits: Visits, block: int, size: int, least_sum: float, scratch: Scratch) -> int:
    """Add up a block's dot products. Those that pass `least_sum` are listed in the scratch, and counted."""
    offsets, values = entries
    starts, _, spans, weights = visits
    sums = scratch.sums
    read = 0
    for place in range(starts[block], starts[block + 1]):
        ahead = spans[min(place + LOOK_AHEAD, len(spans) - 1), 0]
        for line in range(4):
            prefetch(offsets, ahead + line * CACHE_LINE // offsets.itemsize)
            prefetch(values, ahead + line * CACHE_LINE // values.itemsize)
        weight = weights[place]
        read += spans[place, 1] - spans[place, 0]
        for entry in range(unsigned(spans[place, 0]), unsigned(spans[place, 1])):
            sums[offsets[entry]] += weight * values[entry]
    if read * SPARSE_BLOCK > size:
        return _collect_all(size, least_sum, scratch)
    return _collect_entries(spans[starts[block] : starts[block + 1]], offsets, least_sum, scratch)


@subroutine
def _collect_all(size: int, least_sum: float, scratch: Scratch) -> int:
    """List the groups whose sums pass `least_sum`, count them, and clear the sums. Most chunks hold none."""
    sums, found, dots = scratch
    count = 0
    for first in range(0, size, CHUNK):
        passing = 0
        for offset in range(CHUNK):
            passing += sums[unsigned(first + offset)] > least_sum
        if passing:
            for offset in range(unsigned(first), unsigned(first + CHUNK)):
                found[unsigned(count)], dots[unsigned(count)] = offset, sums[offset]
                count += sums[offset] > least_sum
        for offset in range(CHUNK):
            sums[unsigned(first + offset)] = 0.0
    return count


@subroutine
def _collect_entries(spans: Int32s, offsets: Offsets, least_sum: float, scratch: Scratch) -> int:
    """The same as `_collect_all`, for a block of which few groups have a sum."""
    sums, found, dots = scratch
    count = 0
    for place in range(len(spans)):
        for entry in range(unsigned(spans[place, 0]), unsigned(spans[place, 1])):
            offset = offsets[entry]
            if sums[offset] > least_sum:
                found[unsigned(count)], dots[unsigned(count)] = offset, sums[offset]
                count += 1
            sums[offset] = 0.0
    return count


@subroutine
def _offer(
    groups: Groups,
    first: int,
    scratch: Scratch,
    found: int,
    term: float,
    heap: Heap,
    k: int,
    allowed: Mask,
    floor: float,
) -> float:
    """Offer the listed groups' nodes to the heap. Returns the new floor, under which no score matters."""
    member_starts, members, terms = groups
    _, offsets, dots = scratch
    for place in range(min(found, PREFETCHED_GROUPS)):
        prefetch(terms, first + offsets[place])
        prefetch(member_starts, first + offsets[place])
    for place in range(unsigned(found)):
        group, dot = unsigned(first + offsets[place]), dots[place]
        if dot < floor * (term + terms[group]):
            continue
        score = rounded(dot / (term + terms[group]))
        for member in range(member_starts[group], member_starts[group + unsigned(1)]):
            entry = (score, -int(members[member]))
            if score <= 0 or (len(heap) == k and entry < heap[0]):
                break
            if len(allowed) and not allowed[members[member]]:
                continue
            if len(heap) < k:
                heapq.heappush(heap, entry)
            else:
                heapq.heapreplace(heap, entry)
        floor = heap[0][0] * SAFE_MARGIN if len(heap) == k else 0.0
    return floor
