"""The compiled loops of path measures.

Indices are cast to unsigned in the inner loops, which spares numba its check for negative ones.
"""

import heapq

import numpy as np

from hinsearch.engine import order
from hinsearch.engine.index import BLOCK_GROUPS, Index, Int32s
from hinsearch.engine.sparse import Floats, Integers, Mask, Rows
from hinsearch.jit import kernel

# A node's score and its negated position: the heap's least is then the last in the order of results.
Heap = list[tuple[float, int]]

SAFE_MARGIN = order.SAFE_MARGIN
SCAN_WIDTH = 64
# A block with fewer entries than its size over this is read by its entries, and any other from end to end.
SPARSE_BLOCK = 8

rounded = kernel(order.rounded)
unsigned = np.uint64


@kernel
def search(
    index: Index, queries: Rows, source_terms: Floats, sources: Integers, k: int, allowed: Mask
) -> tuple[Integers, Integers, Floats]:
    """The k best targets of each source. An empty `allowed` allows all."""
    counts = np.empty(len(sources), np.int64)
    nodes, scores = np.empty(len(sources) * k, np.int64), np.empty(len(sources) * k)
    sums = np.zeros(BLOCK_GROUPS + SCAN_WIDTH)
    filled = 0
    for place, source in enumerate(sources):
        first, end = queries.starts[source], queries.starts[source + 1]
        features, weights = queries.columns[first:end], queries.values[first:end]
        heap = _search_one(index, features, weights, source_terms[source], k, allowed, sums)
        counts[place] = len(heap)
        filled += len(heap)
        for back in range(1, len(heap) + 1):
            scores[filled - back], negated = heapq.heappop(heap)
            nodes[filled - back] = -negated
    return counts, nodes[:filled], scores[:filled]


@kernel
def _search_one(
    index: Index, features: Int32s, weights: Floats, term: float, k: int, allowed: Mask, sums: Floats
) -> Heap:
    """Visit the blocks by their bounds, best first, until no block could hold a score as high as the k-th."""
    starts, segments, segment_weights, bounds = _segments_by_block(index, features, weights)
    _tighten(bounds, index, weights, term)
    heap = [(0.0, 0) for _ in range(0)]
    floor = 0.0
    blocks = [(-bounds[block], block) for block in range(len(bounds)) if bounds[block] > 0]
    heapq.heapify(blocks)
    while blocks and -blocks[0][0] >= floor:
        block = heapq.heappop(blocks)[1]
        own = segments[starts[block] : starts[block + 1]]
        entries = _accumulate(index, own, segment_weights[starts[block] : starts[block + 1]], sums)
        floor = _collect(index, block, own, entries, sums, term, heap, k, allowed, floor)
    return heap


@kernel
def _segments_by_block(index: Index, features: Int32s, weights: Floats) -> tuple[Integers, Int32s, Floats, Floats]:
    """The query's segments and their weights, sorted by block, and a bound on each block's dot products."""
    bounds = np.zeros(len(index.least_terms))
    starts = np.zeros(len(bounds) + 2, np.int64)
    for place, feature in enumerate(features):
        for segment in range(unsigned(index.feature_starts[feature]), unsigned(index.feature_starts[feature + 1])):
            block = unsigned(index.segment_blocks[segment])
            starts[block + unsigned(2)] += 1
            bounds[block] += weights[place] * index.greatest_values[segment]
    for place in range(2, len(starts)):
        starts[place] += starts[place - 1]
    segments, segment_weights = np.empty(starts[-1], np.int32), np.empty(starts[-1])
    for place, feature in enumerate(features):
        for segment in range(unsigned(index.feature_starts[feature]), unsigned(index.feature_starts[feature + 1])):
            cursor = unsigned(index.segment_blocks[segment] + 1)
            segments[unsigned(starts[cursor])] = segment
            segment_weights[unsigned(starts[cursor])] = weights[place]
            starts[cursor] += 1
    return starts, segments, segment_weights, bounds


@kernel
def _tighten(bounds: Floats, index: Index, weights: Floats, term: float) -> None:
    """Turn bounds on dot products into bounds on scores.

    A row of m entries meets at most the query's m heaviest, so their norm times its own is a bound too.
    """
    heaviest = [-weight for weight in weights]
    heapq.heapify(heaviest)
    squares = np.zeros(len(weights) + 1)
    for count in range(len(weights)):
        squares[count + 1] = squares[count] + heapq.heappop(heaviest) ** 2
    for block in range(len(bounds)):
        by_norms = np.sqrt(squares[min(len(weights), index.greatest_lengths[block])]) * index.greatest_norms[block]
        bounds[block] = min(bounds[block], by_norms) / (term + index.least_terms[block])


@kernel
def _accumulate(index: Index, segments: Int32s, weights: Floats, sums: Floats) -> int:
    offsets, values = index.offsets, index.values
    entries = 0
    for place, segment in enumerate(segments):
        first, end, weight = index.segment_starts[segment], index.segment_starts[segment + 1], weights[place]
        entries += end - first
        for entry in range(unsigned(first), unsigned(end)):
            sums[offsets[entry]] += weight * values[entry]
    return entries


@kernel
def _collect(
    index: Index,
    block: int,
    segments: Int32s,
    entries: int,
    sums: Floats,
    term: float,
    heap: Heap,
    k: int,
    allowed: Mask,
    floor: float,
) -> float:
    """Offer a block's groups to the heap, and clear their sums. Returns the new floor, under which nothing matters."""
    first_group, least_term = index.block_starts[block], term + index.least_terms[block]
    size = index.block_starts[block + 1] - first_group
    if entries * SPARSE_BLOCK < size:
        for segment in segments:
            for entry in range(unsigned(index.segment_starts[segment]), unsigned(index.segment_starts[segment + 1])):
                offset = index.offsets[entry]
                if sums[offset] > floor * least_term:
                    floor = _offer(index, first_group + offset, sums[offset], term, heap, k, allowed, floor)
                sums[offset] = 0.0
        return floor
    for start in range(0, size, SCAN_WIDTH):
        least_sum, promising = floor * least_term, 0
        for lane in range(SCAN_WIDTH):
            promising += sums[unsigned(start + lane)] > least_sum
        if promising:
            for place in range(start, start + SCAN_WIDTH):
                if sums[unsigned(place)] > floor * least_term:
                    floor = _offer(index, first_group + place, sums[place], term, heap, k, allowed, floor)
        for lane in range(SCAN_WIDTH):
            sums[unsigned(start + lane)] = 0.0
    return floor


@kernel
def _offer(index: Index, group: int, dot: float, term: float, heap: Heap, k: int, allowed: Mask, floor: float) -> float:
    score = dot / (term + index.terms[group])
    if score < floor:
        return floor
    score = rounded(score)
    for node in index.members[index.member_starts[group] : index.member_starts[group + 1]]:
        entry = (score, -int(node))
        if score <= 0 or (len(heap) == k and entry < heap[0]):
            break
        if not len(allowed) or allowed[node]:
            heapq.heappush(heap, entry)
            if len(heap) > k:
                heapq.heappop(heap)
    return heap[0][0] * SAFE_MARGIN if len(heap) == k else 0.0


@kernel
def quadratic_forms(starts: Integers, columns: Integers, values: Floats, gram: Rows) -> Floats:
    """f·K·fᵀ for each row f, with K the Gram matrix."""
    forms = np.zeros(len(starts) - 1)
    for row in range(len(forms)):
        for one in range(starts[row], starts[row + 1]):
            first, end = gram.starts[columns[one]], gram.starts[columns[one] + 1]
            for other in range(starts[row], starts[row + 1]):
                place = first + np.searchsorted(gram.columns[first:end], columns[other])
                if place < end and gram.columns[place] == columns[other]:
                    forms[row] += values[one] * values[other] * gram.values[place]
    return forms
