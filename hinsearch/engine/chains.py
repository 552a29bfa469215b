"""Products of chains of matrices: how large they would be, and the cheapest order in which to multiply."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hinsearch.engine.arrays import Floats, bands, reduce_rows
from hinsearch.engine.cache import cache_key
from hinsearch.engine.matrix import MAX_ENTRIES, Matrix
from hinsearch.engine.query import Outsider
from hinsearch.engine.sparse import CSR, Vector, carry
from hinsearch.errors import TooLargeError
from hinsearch.support.progress import working
from hinsearch.support.threads import in_threads

Chain = Sequence[Matrix]

# The product itself, its index, and the copies that are alive while these are built.
BYTES_PER_ENTRY = 64
# A product that dwarfs its own steps is slower to build and to search than the steps are to walk.
MAX_GROWTH = 30
ALWAYS_WORTH_ENTRIES = 5_000_000
MAX_EXPONENT = 140


def chain_key(chain: Chain) -> str:
    return cache_key([matrix.key for matrix in chain])


def estimate(label: str, chain: Chain, build: Callable[[], Any]) -> NDArray[Any]:
    """A few numbers about a chain, from the cache. Those of a patched chain must not replace those of its base."""
    patched = any(matrix.base for matrix in chain)
    return chain[0].cache.array(cache_key(label, patched, chain_key(chain)), build)


def backwards(chain: Chain) -> list[Matrix]:
    """The chain whose product is the transpose of this one's."""
    return [matrix.transposed for matrix in reversed(chain)]


def stored(chain: Chain) -> list[Matrix]:
    """The chain without its square matrices whose rows are found on demand, for estimates of size."""
    return [matrix for matrix in chain if not matrix.on_demand]


def row_entries(chain: Chain) -> Floats:
    """For each row of the product, a bound on its entries: the paths from it, but never more than the columns."""
    bounds = np.diff(chain[-1].rows.indptr).astype(np.float64)
    for matrix in reversed(chain[:-1]):
        bounds = np.minimum(sum_over_columns(matrix, bounds), chain[-1].rows.width)
    return bounds


def sum_over_columns(matrix: Matrix, values: Floats) -> Floats:
    """For each row, the sum of `values` over the columns in which it has an entry."""
    starts, columns, *_ = matrix.rows

    def sums(band: tuple[int, int]) -> Floats:
        own = starts[band[0] : band[1] + 1]
        return reduce_rows(np.add, values.take(columns[own[0] : own[-1]]), own - own[0])

    return np.concatenate(in_threads(sums, bands(starts)))


def entries(chain: Chain) -> float:
    """A bound on the entries of the product."""
    return float(estimate("entries", chain, lambda: row_entries(chain).sum()))


def _best_order(chain: Chain) -> tuple[float, Any]:
    """The entries of all the products on the cheapest way, and that way as nested pairs of matrices."""

    @cache
    def best(first: int, end: int) -> tuple[float, Any]:
        if end - first == 1:
            return 0.0, chain[first]
        splits = [(best(first, cut), best(cut, end)) for cut in range(end - 1, first, -1)]
        left, right = min(splits, key=lambda split: split[0][0] + split[1][0])
        return left[0] + right[0] + entries(chain[first:end]), (left[1], right[1])

    return best(0, len(chain))


def cost(chain: Chain) -> float:
    """A bound on the entries that building the product would make."""
    return float(estimate("cost", chain, lambda: _best_order(chain)[0]))


def fits(chain: Chain, budget: int) -> bool:
    return max(entries(chain), cost(chain)) <= min(budget / BYTES_PER_ENTRY, MAX_ENTRIES)


def worth_building(chain: Chain, budget: int) -> bool:
    steps = sum(entries([matrix]) for matrix in chain)
    return fits(chain, budget) and cost(chain) <= MAX_GROWTH * steps + ALWAYS_WORTH_ENTRIES


def is_large(chain: Chain) -> bool:
    """Whether the product takes seconds to build, where a query can do with its steps."""
    return entries(chain) > max(ALWAYS_WORTH_ENTRIES, sum(entries([matrix]) for matrix in chain))


def check_range(chain: Chain, tiny_matters: bool) -> None:
    """Refuse a product whose squared entries could overflow or, if that matters, vanish."""
    check_exponents([exponents(matrix) for matrix in stored(chain)], tiny_matters)


def check_exponents(ranges: Sequence[Floats], tiny_matters: bool) -> None:
    least, greatest = np.sum([np.zeros(2), *ranges], axis=0)
    if greatest > MAX_EXPONENT or (tiny_matters and least < -MAX_EXPONENT):
        raise TooLargeError(
            f"Along this path, the weights could multiply to between 1e{least:.0f} and 1e{greatest:.0f}, too extreme "
            "to score exactly. Rescale the weights, or use hetesim or pcrw, which do not depend on their scale."
        )


def exponents(matrix: Matrix) -> Floats:
    return estimate("range", [matrix], lambda: exponents_of(matrix.rows))


def exponents_of(rows: CSR) -> Floats:
    """The powers of ten of the least entry and of the greatest row sum, or 0 where 1 is more extreme."""
    return np.log10([rows.data.min(initial=1), reduce_rows(np.add, rows.data, rows.indptr).max(initial=1)])


def product(chain: Chain) -> Matrix:
    if len(chain) == 1:
        return chain[0]

    def multiply(order: Any) -> Any:
        return order.scipy() if isinstance(order, Matrix) else _multiplied(multiply(order[0]), multiply(order[1]))

    def build() -> Any:
        with working("Multiplying the path's steps"):
            return multiply(_best_order(chain)[1])

    def outside_row(outsider: Outsider) -> Vector:
        return carry(chain[0].outside_row(outsider), [matrix.stepper for matrix in chain[1:]])

    whole = Matrix(chain[0].cache, cache_key("product", chain_key(chain)), build, outside_row)
    return next((matrix.patched_product(chain, whole) for matrix in chain if matrix.base), whole)


def _multiplied(left: Any, right: Any) -> Any:
    """The product with sorted rows, a band of rows on each core."""
    from scipy.sparse import vstack

    def band(span: tuple[int, int]) -> Any:
        rows = left[slice(*span)] @ right
        rows.sort_indices()
        return rows

    return vstack(in_threads(band, bands(left.indptr)), format="csr")
