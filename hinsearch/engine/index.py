"""An inverted index over the targets' rows, laid out so that a search can skip most of it.

Equal rows form one group, which is scored once. Groups are sorted so that neighbours are alike, and cut into blocks
whose sums fit in the processor's cache. A segment holds the entries of one feature (a column) within one block.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hinsearch.engine.arrays import Floats, Integers, Mask, children, reduce_rows
from hinsearch.engine.cache import Arrays, cache_key
from hinsearch.engine.factors import Normaliser
from hinsearch.engine.matrix import Matrix, scale_rows
from hinsearch.support.progress import working

# Where segments would be short, blocks are as large as 16-bit offsets allow.
BLOCK_GROUPS, MAX_BLOCK_GROUPS = 2**14, 2**16
MIN_BLOCK_ENTRIES, BLOCK_ENTRIES = 2**11, 2**20
MIN_BLOCKS = 8
# Shorter segments cost more to find than skipping them saves.
MIN_ENTRIES_PER_FEATURE = 8
# The same for the segments that queries meet, which are those of the common features.
MIN_ENTRIES_PER_MET_SEGMENT = 100
LENGTH_CLASS_RATIO = 3
LONG_ROW = 30
MIN_ENTRIES_FOR_COARSE = 200_000
COARSE_STEPS = 2**16 - 1

Int32s = NDArray[np.int32]
Offsets = NDArray[np.uint16]


class Groups(NamedTuple):
    """Each group's nodes, ascending, and its term and scale of the normaliser. The entries are already scaled."""

    member_starts: Int32s
    members: Int32s
    terms: Floats
    scales: Floats


class Blocks(NamedTuple):
    """Each block's groups, and what bounds their scores."""

    group_starts: Int32s
    least_terms: Floats
    greatest_terms: Floats
    greatest_norms: Floats
    greatest_lengths: Int32s
    first_nodes: Int32s


class Segments(NamedTuple):
    """Where each feature's segments start. Then each segment's block, its entries and the greatest of their values."""

    feature_starts: Int32s
    blocks: Int32s
    entry_starts: Int32s
    greatest_values: Floats


class Postings(NamedTuple):
    """Each entry's group, as a place in its block, and its value.

    Where queries read very many entries, each also has a `coarse` value: its share of its segment's greatest, in
    16 bits and rounded up. Those are read much faster, and tell which few groups need their exact score.
    """

    offsets: Offsets
    values: NDArray[np.float64 | np.uint16]
    coarse: NDArray[np.uint16]


class Index(NamedTuple):
    groups: Groups
    blocks: Blocks
    segments: Segments
    entries: Postings


def index_key(targets: Matrix, normaliser: Normaliser) -> str:
    return cache_key("index", normaliser.name, targets.key)


def index_of(targets: Matrix, normaliser: Normaliser) -> Index:
    def flat() -> Arrays:
        return {name: array for part in _build(targets, normaliser) for name, array in part._asdict().items()}

    arrays = targets.cache.arrays(index_key(targets, normaliser), flat)
    return Index._make(part._make(map(arrays.get, part._fields)) for part in (Groups, Blocks, Segments, Postings))


@working("Indexing the path")
def _build(targets: Matrix, normaliser: Normaliser) -> Index:
    squares, rows = targets.squared_norms(), targets.scipy()
    norms = np.sqrt(squares) * normaliser.scale(squares)
    if normaliser is Normaliser.COSINE:
        rows = scale_rows(rows, normaliser.scale(squares))
    # Where all norms are 1 they bound nothing, and the rows' shapes say more.
    member_starts, members = _groups(rows, _shapes(rows) if normaliser is Normaliser.COSINE else -norms)
    leaders = members[member_starts[:-1]]
    rows = rows[leaders]
    groups = Groups(
        member_starts, members, normaliser.target_term(squares[leaders]), normaliser.scale(squares[leaders])
    )
    rows.data = _narrowed(rows.data)
    # Unlike counts, chances and unit vectors differ little in norm. If their rows are long, no block can be skipped.
    of_shares = rows.dtype != np.uint16 and rows.data.max(initial=0) <= 1 + 1e-9
    alike = of_shares and len(leaders) <= BLOCK_GROUPS and rows.nnz > LONG_ROW * len(leaders)
    whole = np.array([0, len(leaders)], np.int32)
    starts = whole if alike else _cut_into_blocks(rows.indptr, np.bincount(rows.indices, minlength=rows.shape[1]))
    blocks = Blocks(
        starts,
        reduce_rows(np.minimum, groups.terms, starts),
        reduce_rows(np.maximum, groups.terms, starts),
        reduce_rows(np.maximum, norms[leaders], starts),
        reduce_rows(np.maximum, np.diff(rows.indptr), starts).astype(np.int32),
        reduce_rows(np.minimum, leaders, starts),
    )
    rows = rows.tocsc()
    return Index(groups, blocks, *_segments(rows, starts, of_shares))


def _shapes(rows: Any) -> Integers:
    """A number for each row that sorts by its rough length, and then by its strongest feature."""
    lengths = np.diff(rows.indptr)
    greatest = np.repeat(reduce_rows(np.maximum, rows.data, rows.indptr), lengths)
    strongest = reduce_rows(np.maximum, rows.indices * (rows.data == greatest), rows.indptr)
    return (np.log1p(lengths) / np.log(LENGTH_CLASS_RATIO)).astype(np.int64) * rows.shape[1] + strongest


def _groups(rows: Any, likeness: NDArray[Any]) -> tuple[Int32s, Int32s]:
    """Where each group of equal rows starts, and their nodes. Groups go by likeness, and then by their first nodes."""
    hashes = rows @ np.random.default_rng(0).random(rows.shape[1])
    nodes = np.flatnonzero(np.diff(rows.indptr)).astype(np.int32)
    nodes = nodes[np.argsort(hashes[nodes], kind="stable")]
    # A hash only proposes: the rows themselves are compared.
    proposed = np.flatnonzero(hashes[nodes[1:]] == hashes[nodes[:-1]]) + 1
    differences = rows[nodes[proposed]] != rows[nodes[proposed - 1]]
    is_first = np.ones(len(nodes), bool)
    is_first[proposed] = np.diff(differences.indptr) > 0
    leaders = nodes[is_first]
    by_node = np.argsort(leaders)
    places, sizes = children(_starts(is_first), by_node[np.argsort(likeness[leaders[by_node]], kind="stable")])
    return np.append(0, sizes.cumsum()).astype(np.int32), nodes[places]


def _cut_into_blocks(row_starts: Integers, feature_entries: Integers) -> Int32s:
    groups, total = len(row_starts) - 1, int(row_starts[-1])
    met = feature_entries @ feature_entries // max(total, 1)
    blocks = np.clip(met // MIN_ENTRIES_PER_MET_SEGMENT, 1, MIN_BLOCKS)
    entries = min(
        max(MIN_BLOCK_ENTRIES, MIN_ENTRIES_PER_FEATURE * len(feature_entries), total // blocks), BLOCK_ENTRIES
    )
    size = min(BLOCK_GROUPS, groups // _affordable_blocks(groups, feature_entries)) if blocks > 1 else MAX_BLOCK_GROUPS
    starts = [0]
    while starts[-1] < groups:
        first = starts[-1]
        end = int(np.searchsorted(row_starts, int(row_starts[first]) + entries))
        starts.append(min(end, first + size, groups))
    return np.array(starts, np.int32)


def _affordable_blocks(groups: int, feature_entries: Integers) -> int:
    """Around a hub, a query has few features with very many entries. Small blocks then let it skip nearly all.

    It may spend as many steps on finding its segments as the root of the entries that it would otherwise read.
    """
    shares = feature_entries / groups
    blocks = 1
    while (
        2 * blocks <= groups and shares @ np.minimum(feature_entries, 2 * blocks) <= (shares @ feature_entries) ** 0.5
    ):
        blocks *= 2
    return blocks


def _segments(columns: Any, block_starts: Int32s, of_shares: bool) -> tuple[Segments, Postings]:
    sizes = np.diff(block_starts)
    block_of_group = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    offset_of_group = (np.arange(block_starts[-1]) - block_starts[block_of_group]).astype(np.uint16)
    blocks = block_of_group[columns.indices]
    is_first = np.diff(blocks, prepend=np.int32(-1)) != 0
    is_first[columns.indptr[:-1][np.diff(columns.indptr) > 0]] = True
    starts = _starts(is_first)
    feature_starts = np.searchsorted(starts, columns.indptr).astype(np.int32)
    greatest = reduce_rows(np.maximum, columns.data, starts).astype(np.float64)
    lengths = np.diff(columns.indptr).astype(np.float64)
    heavy = of_shares and lengths @ lengths > MIN_ENTRIES_FOR_COARSE * columns.shape[0]
    coarse = _coarse(columns.data, starts, greatest) if heavy else np.empty(0, np.uint16)
    postings = Postings(offset_of_group[columns.indices], columns.data, coarse)
    return Segments(feature_starts, blocks[is_first], starts, greatest), postings


def _coarse(values: Floats, segment_starts: Int32s, greatest: Floats) -> NDArray[np.uint16]:
    shares = np.repeat(greatest, np.diff(segment_starts))
    np.divide(values, shares, out=shares)
    shares *= COARSE_STEPS
    return np.ceil(shares, out=shares).astype(np.uint16)


def _narrowed(values: Floats) -> NDArray[Any]:
    """A search is as fast as its entries can be read, and path counts fit in two bytes."""
    narrow = np.minimum(values, np.iinfo(np.uint16).max).astype(np.uint16)
    return narrow if np.array_equal(narrow, values) else values


def _starts(is_first: Mask) -> Int32s:
    return np.append(np.flatnonzero(is_first), len(is_first)).astype(np.int32)
