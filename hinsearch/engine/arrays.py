"""Names for kinds of arrays, and what is done to all the rows of a sparse matrix at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def spans(starts: Integers, lengths: Integers) -> Integers:
    """All the integers of some ranges, one range after another."""
    ends = np.cumsum(lengths)
    return np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0)


def children(starts: Integers, parents: Integers) -> tuple[Integers, Integers]:
    """The places of the entries of some rows, and how many each row has."""
    firsts = starts[parents]
    lengths = starts[parents + 1] - firsts
    return spans(firsts, lengths), lengths


def reduce_rows(operation: np.ufunc, values: NDArray[Any], starts: Integers) -> NDArray[Any]:
    """The sum, or the largest, of each row's values. An empty row gives 0."""
    filled = np.flatnonzero(np.diff(starts))
    result = np.zeros(len(starts) - 1, values.dtype)
    result[filled] = operation.reduceat(values, starts[filled])
    return result


def inverse(values: Floats) -> Floats:
    """1 / values, and 0 where a value is 0."""
    return np.divide(1.0, values, out=np.zeros(len(values)), where=values != 0)
