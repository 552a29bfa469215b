"""The squared norms of the rows of a product that is too large to build."""

from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from operator import matmul
from typing import Any

import numpy as np

from hinsearch.engine import chains
from hinsearch.engine.arrays import Floats, reduce_rows
from hinsearch.engine.cache import cache_key
from hinsearch.engine.chains import Chain
from hinsearch.engine.matrix import Matrix
from hinsearch.errors import TooLargeError
from hinsearch.support.progress import track, working

# About a quarter of an hour.
MAX_OPERATIONS = 3e11
BYTES_PER_GRAM_ENTRY, MAX_GRAM_BYTES = 32, 2**35
MAX_BLOCK_ENTRIES = 20_000_000
# A lookup in the Gram matrix costs as much as this many multiplications in a sparse product.
LOOKUP_COST = 4


def squared_norms(chain: Chain, budget: int) -> Floats:
    if len(chain) == 1 or (chains.worth_building(chain, budget) and not chains.is_large(chain)):
        return chains.product(chain).squared_norms()
    return chain[0].cache.array(cache_key("squared norms", chains.chain_key(chain)), lambda: _compute(chain, budget))


def operations(chain: Chain, budget: int) -> float:
    """About how many multiplications the norms take, for a product that is not built."""
    return _cheapest(chain, budget)[0]


def _cheapest(chain: Chain, budget: int) -> tuple[float, Chain, Matrix | None]:
    """Multiply a few rows at a time or, where the chain narrows to a hub, stop there: ‖f·G‖² = f·(G·Gᵀ)·fᵀ."""
    plans: list[tuple[float, Chain, Matrix | None]] = [(_row_work(chain).sum(), chain, None)]
    for cut in range(1, len(chain)):
        head, loop = chain[:cut], [*chain[cut:], *chains.backwards(chain[cut:])]
        if chains.entries(loop) * BYTES_PER_GRAM_ENTRY <= min(budget, MAX_GRAM_BYTES):
            building, matrix = _gram(loop, budget)
            lookups = (chains.row_entries(head) ** 2).sum()
            plans.append((_row_work(head).sum() + building + LOOKUP_COST * lookups, head, matrix))
    return min(plans, key=lambda plan: plan[0])


def _compute(chain: Chain, budget: int) -> Floats:
    if chains.worth_building(chain, budget) and chains.worth_building(chain[:-1], budget):
        from hinsearch.engine.kernels import product_norms

        with working("Normalising the path"):
            return product_norms(chains.product(chain[:-1]).rows, chain[-1].rows)
    work, head, gram = _cheapest(chain, budget)
    if work > MAX_OPERATIONS:
        raise TooLargeError(
            f"Normalising this path takes about {work:.0e} operations within the memory budget, and the limit is "
            f"{MAX_OPERATIONS:.0e}. Use a shorter path, restrict a step, or choose pcrw or count, which need no norms."
        )
    if gram is None:
        return np.concatenate([reduce_rows(np.add, block.data**2, block.indptr) for block in _blocks(head, budget)])
    from hinsearch.engine.kernels import quadratic_forms

    rows = gram.rows
    return np.concatenate([quadratic_forms(b.indptr, b.indices, b.data, rows) for b in _blocks(head, budget)])


def _gram(loop: Chain, budget: int) -> tuple[float, Matrix]:
    """The cost of a product, and the product: whole if the steps on the way fit too, otherwise a few rows at a time."""
    if chains.fits(loop, budget):
        return chains.cost(loop), chains.product(loop)
    from scipy.sparse import vstack

    key = cache_key("stacked", chains.chain_key(loop))
    return _row_work(loop).sum(), Matrix(loop[0].cache, key, lambda: vstack(list(_blocks(loop, budget))))


def _blocks(chain: Chain, budget: int) -> Iterator[Any]:
    """The product's rows, as many at a time as the budget allows."""
    block_of = np.cumsum(_row_work(chain)) // max(1, min(MAX_BLOCK_ENTRIES, budget // chains.BYTES_PER_ENTRY))
    cuts = [0, *(np.flatnonzero(np.diff(block_of)) + 1), len(block_of)]
    first, *rest = (matrix.scipy() for matrix in chain)
    for start, end in track(list(pairwise(cuts)), "Normalising the path"):
        yield reduce(matmul, rest, first[start:end])


def _row_work(chain: Chain) -> Floats:
    """For each row, a bound on the multiplications that carry it through the chain."""
    work, remaining = np.zeros(chain[-1].rows.width), 0
    for matrix in reversed(chain):
        remaining += len(matrix.rows.data)
        work = np.minimum(chains.sum_over_columns(matrix, work + 1), remaining)
    return work
