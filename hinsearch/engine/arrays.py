"""Names for kinds of arrays, and what is done to all the rows of a sparse matrix at once."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

ENTRIES_PER_BAND = 250_000


def spans(starts: Integers, lengths: Integers) -> Integers:
    """All the integers of some ranges, one range after another."""
    ends = np.cumsum(lengths)
    return np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0)


def children(starts: Integers, parents: Integers) -> tuple[Integers, Integers]:
    """The places of the entries of some rows, and how many each row has."""
    firsts = starts[parents]
    lengths = starts[parents + 1] - firsts
    return spans(firsts, lengths), lengths


def bands(starts: Integers) -> list[tuple[int, int]]:
    """Runs of rows with about equally many entries, to be shared out among threads."""
    cuts = np.searchsorted(
        starts[:-1], np.arange(ENTRIES_PER_BAND, starts[-1], ENTRIES_PER_BAND, dtype=starts.dtype)
    ).tolist()
    return list(pairwise([0, *cuts, len(starts) - 1]))


def reduce_rows(operation: np.ufunc, values: NDArray[Any], starts: Integers) -> NDArray[Any]:
    """The sum, or the largest, of each row's values. An empty row gives 0."""
    filled = np.flatnonzero(np.diff(starts))
    result = np.zeros(len(starts) - 1, values.dtype)
    result[filled] = operation.reduceat(values, starts[filled])
    return result


def inverse(values: Floats) -> Floats:
    """1 / values, and 0 where a value is 0."""
    return np.divide(1.0, values, out=np.zeros(len(values)), where=values != 0)
