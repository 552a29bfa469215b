"""The compiled top-k search of an index, which skips the blocks that cannot matter.

Indices are cast to unsigned in the inner loops, which spares numba its check for negative ones. Nothing here allocates,
which spares it counting references.
"""

from typing import Any, NamedTuple

import numpy as np

from hinsearch.engine import order
from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.index import COARSE_STEPS, Blocks, Groups, Index, Int32s, Offsets, Postings, Segments
from hinsearch.engine.order import DECADES, SAFE_MARGIN, Top
from hinsearch.engine.sparse import CSR
from hinsearch.support.jit import in_place_kernel, in_place_subroutine, prefetch

# A block with fewer entries than its size over this is read by its entries, and any other from end to end.
SPARSE_BLOCK = 6
# This many sums are compared at once.
CHUNK = 32
# Segments are short and far apart, so the processor cannot foresee them. The one this far ahead is fetched early.
LOOK_AHEAD = 6
CACHE_LINE = 64
PREFETCHED_GROUPS = 128
DECADE_OF_ONE = int(np.searchsorted(DECADES, 1.0))

rounded_in = in_place_subroutine(order.rounded_in)
unsigned = np.uint64
signed: Any = np.int64


class Scratch(NamedTuple):
    """The working memory of one thread."""

    # By group of one block: the sums, which a search leaves at zero, and the places and sums of those that may matter.
    sums: Floats
    offsets: Int32s
    dots: Floats
    # By block: where the query's segments start, and a bound on its scores.
    block_starts: Integers
    bounds: Floats
    # By segment of the query, sorted by block: where its entries start and end, and its feature's weight.
    spans: Int32s
    weights: Floats
    # A heap, first of the query's weights and then of the blocks.
    keys: Floats
    items: Integers
    lanes: Floats
    # The query as a dense row, for exact scores after coarse ones.
    query: Floats

    @staticmethod
    def of(index: Index) -> "Scratch":
        """Memory that no query reaches is never touched, and so costs nothing."""
        groups = int(np.diff(index.blocks.group_starts).max(initial=0)) + CHUNK
        blocks, segments = len(index.blocks.least_terms), len(index.segments.blocks) + 1
        heap = max(blocks, len(index.segments.feature_starts))
        by_group = np.zeros(groups), np.empty(groups, np.int32), np.empty(groups)
        by_block = np.empty(blocks + 2, np.int64), np.empty(blocks)
        by_segment = np.empty((segments, 2), np.int32), np.empty(segments)
        return Scratch(
            *by_group, *by_block, *by_segment, np.empty(heap), np.empty(heap, np.int64), np.empty(CHUNK), np.zeros(heap)
        )


@in_place_kernel
def search(
    index: Index,
    targets: CSR,
    scratch: Scratch,
    queries: CSR,
    terms: Floats,
    rows: Integers,
    k: int,
    allowed: Mask,
    top: Top,
) -> int:
    """Write the k best targets of some rows of `queries` to `top`, and count them. An empty `allowed` allows all.

    If the index has coarse values, they must also stand in place of its exact ones, which are read from `targets`.
    """
    filled = 0
    for place in range(len(rows)):
        row = rows[place]
        first, end = queries.indptr[row], queries.indptr[row + 1]
        # The best so far are a heap with the worst on top. It starts full of zeros, which any result replaces.
        scores, nodes = top.scores[filled : filled + k], top.nodes[filled : filled + k]
        for rank in range(k):
            scores[rank], nodes[rank] = 0.0, -1
        features, weights = queries.indices[first:end], queries.data[first:end]
        scattered = len(features) if len(index.entries.coarse) else 0
        for entry in range(scattered):
            scratch.query[features[entry]] = weights[entry]
        _search_one(index, targets, scratch, features, weights, terms[row], allowed, scores, nodes)
        for entry in range(scattered):
            scratch.query[features[entry]] = 0.0
        count = 0
        for size in range(len(scores), 0, -1):
            count += _pop(scores, nodes, size) > 0
        top.counts[place] = count
        filled += count
    return filled


@in_place_kernel
def add_scores(
    index: Index, scratch: Scratch, features: Int32s, weights: Floats, term: float, factor: float, totals: Floats
) -> None:
    """Add `factor` times each target's score to its total."""
    (member_starts, members, terms, _), blocks, segments, entries = index
    _sort_segments(segments, features, weights, False, scratch)
    for block in range(len(scratch.bounds)):
        first, end = blocks.group_starts[block], blocks.group_starts[block + 1]
        if _add_up(entries, block, scratch) * SPARSE_BLOCK > end - first:
            found = _collect_all(end - first, 0.0, scratch)
        else:
            found = _collect_entries(block, entries.offsets, 0.0, scratch)
        for place in range(unsigned(found)):
            group = unsigned(first + scratch.offsets[place])
            score = factor * (scratch.dots[place] / (term + terms[group]))
            for member in range(unsigned(member_starts[group]), unsigned(member_starts[group + unsigned(1)])):
                totals[unsigned(members[member])] += score


@in_place_subroutine
def _search_one(
    index: Index,
    targets: CSR,
    scratch: Scratch,
    features: Int32s,
    weights: Floats,
    term: float,
    allowed: Mask,
    scores: Floats,
    nodes: Integers,
) -> None:
    """Visit the blocks by their bounds, best first, until no block could hold a score as high as the k-th."""
    groups, blocks, segments, entries = index
    bounds, keys, items = scratch.bounds, scratch.keys, scratch.items
    coarse = len(entries.coarse) > 0
    _sort_segments(segments, features, weights, coarse, scratch)
    if len(bounds) > 1:
        _tighten(blocks, weights, scratch)
    waiting = 0
    for block in range(len(bounds)):
        keys[waiting], items[waiting] = -bounds[block] / (term + blocks.least_terms[block]), -block
        waiting += bounds[block] > 0
    _heapify(keys, items, waiting)
    for size in range(signed(waiting), 0, -1):
        block, floor = -items[0], scores[0] * SAFE_MARGIN
        bound = -_pop(keys, items, size)
        if bound < floor:
            break
        # Around a hub, many blocks can only tie with the k-th, and a later node loses a tie.
        if (
            blocks.first_nodes[block] > nodes[0]
            and rounded_in(bound, _decade(bound, signed(DECADE_OF_ONE))) <= scores[0]
        ):
            continue
        first, end = blocks.group_starts[block], blocks.group_starts[block + 1]
        dense = _add_up(entries, block, scratch) * SPARSE_BLOCK > end - first
        least, greatest = term + blocks.least_terms[block], term + blocks.greatest_terms[block]
        found = 0 if dense else _collect_entries(block, entries.offsets, floor * least, scratch)
        if not floor and not len(allowed) and len(scores) < CHUNK:
            sums = scratch.sums[: end - first] if dense else scratch.dots[:found]
            reached = _reached_by(len(scores), sums, scratch.lanes)
            # A coarse value is up to one step too high.
            for segment in range(scratch.block_starts[block], scratch.block_starts[block + 1] if coarse else 0):
                reached -= scratch.weights[segment]
            floor = reached / greatest * SAFE_MARGIN if reached > 0 else 0.0
        if dense:
            found = _collect_all(end - first, floor * least, scratch)
        _offer(groups, targets, coarse, first, scratch, found, floor * least, term, allowed, scores, nodes)


@in_place_subroutine
def _sort_segments(segments: Segments, features: Int32s, weights: Floats, coarse: bool, scratch: Scratch) -> None:
    """A counting sort of the features' segments by their blocks, which also bounds each block's dot products."""
    feature_starts, block_of, entry_starts, greatest_values = segments
    starts, bounds, spans = scratch.block_starts, scratch.bounds, scratch.spans
    starts[0] = starts[1] = 0
    for block in range(len(bounds)):
        starts[block + 2], bounds[block] = 0, 0.0
    for place in range(len(features)):
        feature = unsigned(features[place])
        for ahead in range(feature_starts[feature], feature_starts[feature + unsigned(1)], CACHE_LINE // 8):
            prefetch(greatest_values, ahead)
            prefetch(block_of, ahead)
            prefetch(entry_starts, ahead)
    for place in range(len(features)):
        feature = unsigned(features[place])
        for segment in range(unsigned(feature_starts[feature]), unsigned(feature_starts[feature + unsigned(1)])):
            starts[unsigned(block_of[segment] + 2)] += 1
            bounds[unsigned(block_of[segment])] += weights[place] * greatest_values[segment]
    for place in range(2, len(starts)):
        starts[place] += starts[place - 1]
    for place in range(len(features)):
        feature = unsigned(features[place])
        for segment in range(unsigned(feature_starts[feature]), unsigned(feature_starts[feature + unsigned(1)])):
            cursor = unsigned(block_of[segment] + 1)
            span = unsigned(starts[cursor])
            spans[span, 0], spans[span, 1] = entry_starts[segment], entry_starts[segment + unsigned(1)]
            scratch.weights[span] = weights[place] * (greatest_values[segment] / COARSE_STEPS if coarse else 1.0)
            starts[cursor] += 1


@in_place_subroutine
def _tighten(blocks: Blocks, weights: Floats, scratch: Scratch) -> None:
    """A row of m entries meets at most the query's m heaviest, so their norm times its own is a bound too."""
    bounds, keys, items = scratch.bounds, scratch.keys, scratch.items
    count, needed, whole = len(weights), 0, 0.0
    for place in range(count):
        keys[place], items[place] = -(weights[place] ** 2), 0
        whole -= keys[place]
    for block in range(len(bounds)):
        if needed < blocks.greatest_lengths[block] < count:
            needed = signed(blocks.greatest_lengths[block])
    _heapify(keys, items, count if needed else 0)
    # Each weight that leaves the heap makes room at its end for the sum so far.
    squares = 0.0
    for size in range(count, count - needed, -1):
        squares -= _pop(keys, items, size)
        keys[size - 1] = squares
    for block in range(len(bounds)):
        length = blocks.greatest_lengths[block]
        by_norms = (keys[count - length] if length < count else whole) ** 0.5 * blocks.greatest_norms[block]
        if by_norms < bounds[block] * SAFE_MARGIN:
            bounds[block] = by_norms / SAFE_MARGIN


@in_place_subroutine
def _add_up(entries: Postings, block: int, scratch: Scratch) -> int:
    """Add up a block's dot products in the scratch, and count the entries that this took."""
    offsets, values, _ = entries
    sums, spans = scratch.sums, scratch.spans
    first, end = scratch.block_starts[block], scratch.block_starts[block + 1]
    read = 0
    for place in range(unsigned(first), unsigned(end)):
        if place + LOOK_AHEAD < end:
            ahead = spans[place + unsigned(LOOK_AHEAD), 0]
            for line in range(4):
                prefetch(offsets, ahead + line * CACHE_LINE // offsets.itemsize)
                prefetch(values, ahead + line * CACHE_LINE // values.itemsize)
        weight = scratch.weights[place]
        read += spans[place, 1] - spans[place, 0]
        for entry in range(unsigned(spans[place, 0]), unsigned(spans[place, 1])):
            sums[offsets[entry]] += weight * values[entry]
    return read


@in_place_subroutine
def _reached_by(k: int, values: Floats, lanes: Floats) -> float:
    """A number that k of the values reach: the k-th of the lanes' maxima. It spares the heap most of its work."""
    for lane in range(CHUNK):
        lanes[lane] = 0.0
    for first in range(0, len(values) - CHUNK + 1, CHUNK):
        for lane in range(CHUNK):
            value = values[unsigned(first + lane)]
            lanes[lane] = value if value > lanes[lane] else lanes[lane]
    best = 0.0
    for lane in range(CHUNK if len(values) >= CHUNK else 0):
        reaching = 0
        for other in range(CHUNK):
            reaching += lanes[other] >= lanes[lane]
        best = lanes[lane] if (reaching >= k) & (lanes[lane] > best) else best
    return best


@in_place_subroutine
def _collect_all(size: int, least_sum: float, scratch: Scratch) -> int:
    """List the groups whose sums pass `least_sum`, count them, and clear the sums. Most chunks hold none."""
    sums, found, dots = scratch.sums, scratch.offsets, scratch.dots
    count = 0
    for first in range(0, size, CHUNK):
        passing = 0
        for offset in range(CHUNK):
            passing += sums[unsigned(first + offset)] > least_sum
        if passing:
            for place in range(unsigned(first), unsigned(first + CHUNK)):
                found[unsigned(count)], dots[unsigned(count)] = place, sums[place]
                count += sums[place] > least_sum
        for offset in range(CHUNK):
            sums[unsigned(first + offset)] = 0.0
    return count


@in_place_subroutine
def _collect_entries(block: int, offsets: Offsets, least_sum: float, scratch: Scratch) -> int:
    """The same as `_collect_all`, for a block of which few groups have a sum."""
    sums, found, dots, spans = scratch.sums, scratch.offsets, scratch.dots, scratch.spans
    count = 0
    for place in range(unsigned(scratch.block_starts[block]), unsigned(scratch.block_starts[block + 1])):
        for entry in range(unsigned(spans[place, 0]), unsigned(spans[place, 1])):
            offset = offsets[entry]
            total = sums[offset]
            found[unsigned(count)], dots[unsigned(count)] = offset, total
            count += total > least_sum
            sums[offset] = 0.0
    return count


@in_place_subroutine
def _offer(
    groups: Groups,
    targets: CSR,
    coarse: bool,
    first: int,
    scratch: Scratch,
    found: int,
    least_sum: float,
    term: float,
    allowed: Mask,
    scores: Floats,
    nodes: Integers,
) -> None:
    """Offer the nodes of the listed groups whose sums pass `least_sum` to the heap of the best."""
    member_starts, members, terms, scales = groups
    offsets, dots = scratch.offsets, scratch.dots
    passing = 0
    for listed in range(unsigned(found)):
        offsets[unsigned(passing)], dots[unsigned(passing)] = offsets[listed], dots[listed]
        passing += dots[listed] > least_sum
    for place in range(passing if passing < PREFETCHED_GROUPS else PREFETCHED_GROUPS):
        prefetch(terms, first + offsets[place])
        prefetch(member_starts, first + offsets[place])
    floor, decade = scores[0] * SAFE_MARGIN, signed(DECADE_OF_ONE)
    for listed in range(unsigned(passing)):
        group = unsigned(first + offsets[listed])
        if dots[listed] < floor * (term + terms[group]):
            continue
        dot = dots[listed]
        if coarse:
            dot, leader = 0.0, members[member_starts[group]]
            for entry in range(unsigned(targets.indptr[leader]), unsigned(targets.indptr[leader + 1])):
                dot += scratch.query[unsigned(targets.indices[entry])] * targets.data[entry]
            dot *= scales[group]
        score = dot / (term + terms[group])
        decade = _decade(score, decade)
        score = rounded_in(score, decade)
        for member in range(unsigned(member_starts[group]), unsigned(member_starts[group + unsigned(1)])):
            node = signed(members[member])
            if not _worse(scores[0], nodes[0], score, node):
                break
            if not len(allowed) or allowed[unsigned(node)]:
                _sift_down(scores, nodes, len(scores), signed(0), score, node)
        floor = scores[0] * SAFE_MARGIN


@in_place_subroutine
def _decade(score: float, near: int) -> int:
    """The score's place among the DECADES, found from that of a similar score."""
    while near < len(DECADES) and DECADES[near] < score:
        near += 1
    while near and DECADES[near - 1] >= score:
        near -= 1
    return near


@in_place_subroutine
def _worse(key: float, item: int, other_key: float, other_item: int) -> bool:
    """The order of a heap, which is that of results from the last to the first."""
    return (key < other_key) | ((key == other_key) & (item > other_item))


@in_place_subroutine
def _sift_down(keys: Floats, items: Integers, size: int, start: int, key: float, item: int) -> None:
    """Put a key and its item into a heap in place of those at `start`."""
    place = start
    while 2 * place + 1 < size:
        left, right = unsigned(2 * place + 1), unsigned(2 * place + 2 if 2 * place + 2 < size else size - 1)
        child = right if _worse(keys[right], items[right], keys[left], items[left]) else left
        if not _worse(keys[child], items[child], key, item):
            break
        keys[unsigned(place)], items[unsigned(place)] = keys[child], items[child]
        place = signed(child)
    keys[unsigned(place)], items[unsigned(place)] = key, item


@in_place_subroutine
def _heapify(keys: Floats, items: Integers, size: int) -> None:
    for place in range(size // 2 - 1, -1, -1):
        _sift_down(keys, items, size, place, keys[place], items[place])


@in_place_subroutine
def _pop(keys: Floats, items: Integers, size: int) -> float:
    """Move the top of a heap to just behind what remains of it, and return its key."""
    key, item = keys[0], items[0]
    _sift_down(keys, items, size - 1, signed(0), keys[size - 1], items[size - 1])
    keys[size - 1], items[size - 1] = key, item
    return key
