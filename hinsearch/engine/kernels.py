"""Compiled loops over sparse rows.

Indices are cast to unsigned in the inner loops, which spares numba its check for negative ones.
"""

import threading
from typing import TYPE_CHECKING

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, bands
from hinsearch.support.jit import in_place_kernel, kernel, prefetch
from hinsearch.support.threads import in_threads

if TYPE_CHECKING:
    from hinsearch.engine.sparse import CSR

# Bisecting a row beats reading it once it is this many times longer than the other.
LOPSIDED = 16
LOOK_AHEAD = 8
# More sums than this do not fit the processor's cache, so each is fetched some entries before it is needed.
MAX_CACHED_SUMS, SUMS_AHEAD = 500_000, 96

unsigned = np.uint64


class _Zeros(threading.local):
    """Each thread's dense row. Fresh pages would cost more than the work that is done in them."""

    row = np.zeros(0)


_zeros = _Zeros()


def dots(left: "CSR", right: "CSR", rows: Integers, columns: Integers) -> Floats:
    """The dot product of each of `rows` in `left` with the matching one of `columns` in `right`."""
    if len(_zeros.row) < left.width:
        _zeros.row = np.zeros(left.width)
    return _dots(left, right, rows, columns, _zeros.row)


@kernel
def _dots(left: "CSR", right: "CSR", rows: Integers, columns: Integers, dense: Floats) -> Floats:
    """A run of equal `rows` shares one dense copy of its row."""
    features, weights, right_features, right_weights = left.indices, left.data, right.indices, right.data
    products, first, end = np.empty(len(rows)), 0, 0
    for pair in range(len(rows)):
        if pair == 0 or rows[pair] != rows[pair - 1]:
            first, end = left.indptr[rows[pair]], left.indptr[rows[pair] + 1]
            for entry in range(first, end):
                dense[features[entry]] = weights[entry]
        low, high, total = right.indptr[columns[pair]], right.indptr[columns[pair] + 1], 0.0
        if high - low > LOPSIDED * (end - first):
            for entry in range(first, end):
                other = low + np.searchsorted(right_features[low:high], features[entry])
                if other < high and right_features[other] == features[entry]:
                    total += weights[entry] * right_weights[other]
        else:
            for other in range(unsigned(low), unsigned(high)):
                total += dense[np.uint32(right_features[other])] * right_weights[other]
        products[pair] = total
        if pair + 1 == len(rows) or rows[pair] != rows[pair + 1]:
            for entry in range(first, end):
                dense[features[entry]] = 0.0
    return products


@kernel
def spread(matrix: "CSR", nodes: Integers, values: Floats, sums: Floats) -> tuple[Integers, Floats]:
    """The product of a sparse vector and a matrix. `sums` holds a zero for each column, and is used up."""
    starts, columns, weights = matrix.indptr, matrix.indices, matrix.data
    foreseen = unsigned(len(columns) - SUMS_AHEAD if len(sums) > MAX_CACHED_SUMS and len(columns) > SUMS_AHEAD else 0)
    for place, node in enumerate(nodes):
        value = values[place]
        for entry in range(unsigned(starts[unsigned(node)]), unsigned(starts[unsigned(node + 1)])):
            if entry < foreseen:
                prefetch(sums, columns[entry + unsigned(SUMS_AHEAD)])
            sums[np.uint32(columns[entry])] += weights[entry] * value
    reached, count = np.empty(len(sums), np.int64), 0
    for column in range(len(sums)):
        total = sums[column]
        reached[unsigned(count)], sums[unsigned(count)] = column, total
        count += total != 0
    return reached[:count], sums[:count]


@kernel
def quadratic_forms(starts: Integers, columns: Integers, values: Floats, gram: "CSR") -> Floats:
    """f·K·fᵀ for each row f, with K the Gram matrix."""
    forms = np.zeros(len(starts) - 1)
    for row in range(len(forms)):
        for one in range(starts[row], starts[row + 1]):
            first, end = gram.indptr[columns[one]], gram.indptr[columns[one] + 1]
            for other in range(starts[row], starts[row + 1]):
                place = first + np.searchsorted(gram.indices[first:end], columns[other])
                if place < end and gram.indices[place] == columns[other]:
                    forms[row] += values[one] * values[other] * gram.data[place]
    return forms


def product_norms(left: "CSR", right: "CSR") -> Floats:
    """The squared norm of each row of a product, which is not built."""
    norms = np.empty(left.height)
    in_threads(lambda band: _product_norms(left, right, *band, np.zeros(right.width), norms), bands(left.indptr))
    return norms


@in_place_kernel
def _product_norms(left: "CSR", right: "CSR", first: int, end: int, sums: Floats, norms: Floats) -> None:
    starts, columns, weights = right.indptr, right.indices, right.data
    for row in range(first, end):
        for entry in range(left.indptr[row], left.indptr[row + 1]):
            # The next rows of `right` lie far apart, so the processor cannot foresee them.
            ahead = starts[left.indices[min(entry + LOOK_AHEAD, len(left.indices) - 1)]]
            prefetch(starts, left.indices[min(entry + 2 * LOOK_AHEAD, len(left.indices) - 1)])
            prefetch(columns, ahead)
            prefetch(weights, ahead)
            middle = left.indices[entry]
            for other in range(unsigned(starts[middle]), unsigned(starts[middle + 1])):
                sums[np.uint32(columns[other])] += left.data[entry] * weights[other]
        total = 0.0
        for entry in range(left.indptr[row], left.indptr[row + 1]):
            middle = left.indices[entry]
            for other in range(unsigned(starts[middle]), unsigned(starts[middle + 1])):
                total += sums[np.uint32(columns[other])] ** 2
                sums[np.uint32(columns[other])] = 0.0
        norms[row] = total
