"""The compiled loops of path measures.

Indices are cast to unsigned in the inner loops, which spares numba its check for negative ones.
"""

import heapq
import threading

import numpy as np

from hinsearch.engine import order
from hinsearch.engine.index import BLOCK_GROUPS, Index, Int32s, Offsets
from hinsearch.engine.sparse import Floats, Integers, Mask, Rows
from hinsearch.jit import kernel, prefetch

# A node's score and its negated position: the heap's least is then the last in the order of results.
Heap = list[tuple[float, int]]

SAFE_MARGIN = order.SAFE_MARGIN
# A block with fewer entries than its size over this is cleared by its entries, and any other from end to end.
SPARSE_BLOCK = 5
LOOK_AHEAD = 6
PREFETCHED_ENTRIES = 128

rounded = kernel(order.rounded)
unsigned = np.uint64


class Scratch(threading.local):
    """Each thread's room for one block. A search leaves the sums at zero."""

    def __init__(self) -> None:
        self.sums, self.found = np.zeros(BLOCK_GROUPS), np.empty(BLOCK_GROUPS, np.int32)


scratch = Scratch()


@kernel
def search(
    index: Index,
    queries: Rows,
    source_terms: Floats,
    sources: Integers,
    k: int,
    allowed: Mask,
    sums: Floats,
    found: Int32s,
) -> tuple[Integers, Integers, Floats]:
    """The k best targets of each source. An empty `allowed` allows all."""
    counts = np.empty(len(sources), np.int64)
    nodes, scores = np.empty(len(sources) * k, np.int64), np.empty(len(sources) * k)
    filled = 0
    for place, source in enumerate(sources):
        first, end = queries.starts[source], queries.starts[source + 1]
        features, weights = queries.columns[first:end], queries.values[first:end]
        heap = _search_one(index, features, weights, source_terms[source], k, allowed, sums, found)
        counts[place] = len(heap)
        filled += len(heap)
        for back in range(1, len(heap) + 1):
            scores[filled - back], negated = heapq.heappop(heap)
            nodes[filled - back] = -negated
    return counts, nodes[:filled], scores[:filled]


@kernel
def _search_one(
    index: Index, features: Int32s, weights: Floats, term: float, k: int, allowed: Mask, sums: Floats, found: Int32s
) -> Heap:
    """Visit the blocks by their bounds, best first, until no block could hold a score as high as the k-th."""
    block_starts, least_terms, offsets, values = index.block_starts, index.least_terms, index.offsets, index.values
    starts, segments, segment_weights, bounds = _segments_by_block(index, features, weights)
    _tighten(bounds, index, weights, term)
    heap = [(0.0, 0) for _ in range(0)]
    floor = 0.0
    blocks = [(-bounds[block], block) for block in range(len(bounds)) if bounds[block] > 0]
    heapq.heapify(blocks)
    while blocks and -blocks[0][0] >= floor:
        block = heapq.heappop(blocks)[1]
        following = blocks[0][1] if blocks else block
        for place in range(starts[following], min(starts[following + 1], starts[following] + LOOK_AHEAD)):
            _fetch(segments[place, 0], segments[place, 1], offsets, values)
        own, own_weights = segments[starts[block] : starts[block + 1]], segment_weights[starts[block] :]
        count = _accumulate(own, own_weights, offsets, values, floor * (term + least_terms[block]), sums, found)
        if count:
            floor = _offer(index, block_starts[block], found[:count], sums, term, heap, k, allowed, floor)
        _clear(own, offsets, sums[: block_starts[block + 1] - block_starts[block]])
    return heap


@kernel
def _segments_by_block(index: Index, features: Int32s, weights: Floats) -> tuple[Integers, Int32s, Floats, Floats]:
    """The entry ranges and weights of the query's segments, sorted by block, and a bound on each block's dots."""
    bounds = np.zeros(len(index.least_terms))
    starts = np.zeros(len(bounds) + 2, np.int64)
    for feature in features:
        for ahead in range(index.feature_starts[feature], index.feature_starts[feature + 1], 8):
            prefetch(index.greatest_values, ahead)
            prefetch(index.segment_blocks, ahead)
            prefetch(index.segment_starts, ahead)
    for place, feature in enumerate(features):
        for segment in range(unsigned(index.feature_starts[feature]), unsigned(index.feature_starts[feature + 1])):
            block = unsigned(index.segment_blocks[segment])
            starts[block + unsigned(2)] += 1
            bounds[block] += weights[place] * index.greatest_values[segment]
    for place in range(2, len(starts)):
        starts[place] += starts[place - 1]
    segments, segment_weights = np.empty((starts[-1], 2), np.int32), np.empty(starts[-1])
    for place, feature in enumerate(features):
        for segment in range(unsigned(index.feature_starts[feature]), unsigned(index.feature_starts[feature + 1])):
            cursor = unsigned(index.segment_blocks[segment] + 1)
            segments[unsigned(starts[cursor]), 0] = index.segment_starts[segment]
            segments[unsigned(starts[cursor]), 1] = index.segment_starts[segment + unsigned(1)]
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
def _fetch(first: int, end: int, offsets: Offsets, values: Floats) -> None:
    """Segments are short and far apart, so the processor cannot foresee them. A cache line holds 8 or 32 items."""
    for entry in range(first, min(end + 7, first + PREFETCHED_ENTRIES), 8):
        prefetch(values, entry)
    for entry in range(first, min(end + 31, first + PREFETCHED_ENTRIES), 32):
        prefetch(offsets, entry)


@kernel
def _accumulate(
    segments: Int32s, weights: Floats, offsets: Offsets, values: Floats, least_sum: float, sums: Floats, found: Int32s
) -> int:
    """Add up a block's dot products, and list the groups that pass `least_sum`. A sum only grows, so it passes once."""
    count = 0
    for place in range(len(segments)):
        if place + LOOK_AHEAD < len(segments):
            _fetch(segments[place + LOOK_AHEAD, 0], segments[place + LOOK_AHEAD, 1], offsets, values)
        weight = weights[place]
        for entry in range(unsigned(segments[place, 0]), unsigned(segments[place, 1])):
            offset = offsets[entry]
            before = sums[offset]
            after = sums[offset] = before + weight * values[entry]
            if after > least_sum and before <= least_sum:
                found[unsigned(count)] = offset
                count += 1
    return count


@kernel
def _clear(segments: Int32s, offsets: Offsets, sums: Floats) -> None:
    entries = 0
    for place in range(len(segments)):
        entries += segments[place, 1] - segments[place, 0]
    if entries * SPARSE_BLOCK > len(sums):
        sums.fill(0.0)
        return
    for place in range(len(segments)):
        for entry in range(unsigned(segments[place, 0]), unsigned(segments[place, 1])):
            sums[offsets[entry]] = 0.0


@kernel
def _offer(
    index: Index, first: int, found: Int32s, sums: Floats, term: float, heap: Heap, k: int, allowed: Mask, floor: float
) -> float:
    """Offer the listed groups' nodes to the heap. Returns the new floor, under which no score matters."""
    terms, member_starts, members = index.terms, index.member_starts, index.members
    for offset in found[:PREFETCHED_ENTRIES]:
        prefetch(terms, first + offset)
        prefetch(member_starts, first + offset)
    for offset in found:
        group, dot = unsigned(first + offset), sums[unsigned(offset)]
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


@kernel
def spread(matrix: Rows, nodes: Integers, values: Floats, sums: Floats) -> tuple[Integers, Floats]:
    """The product of a sparse vector and a matrix. `sums` holds a zero for each column, and is used up."""
    starts, columns, weights = matrix.starts, matrix.columns, matrix.values
    for place, node in enumerate(nodes):
        value = values[place]
        for entry in range(unsigned(starts[unsigned(node)]), unsigned(starts[unsigned(node + 1)])):
            sums[np.uint32(columns[entry])] += weights[entry] * value
    reached, count = np.empty(len(sums), np.int64), 0
    for column in range(len(sums)):
        total = sums[column]
        reached[unsigned(count)], sums[unsigned(count)] = column, total
        count += total != 0
    return reached[:count], sums[:count]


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
