"""The squared norms of the rows of a product that is too large to build."""

from itertools import pairwise

import numpy as np

from hinsearch.engine import chains
from hinsearch.engine.cache import digest
from hinsearch.engine.chains import Chain
from hinsearch.engine.sparse import Floats, Rows, reduce_rows
from hinsearch.errors import TooLargeError
from hinsearch.progress import track

# About a quarter of an hour.
MOST_OPERATIONS = 3e11
MOST_BLOCK_ENTRIES = 20_000_000
# A lookup in the Gram matrix costs as much as this many multiplications in a sparse product.
LOOKUP_COST = 4


def squared_norms(chain: Chain, budget: int) -> Floats:
    if len(chain) == 1 or chains.worth_building(chain, budget):
        return chains.product(chain).squared_norms()
    return chain[0].cache.array(digest("squared norms", chains.chain_key(chain)), lambda: _compute(chain, budget))


def _compute(chain: Chain, budget: int) -> Floats:
    """Multiply a few rows at a time or, where the chain narrows to a hub, stop there: ‖f·G‖² = f·(G·Gᵀ)·fᵀ."""
    plans: list[tuple[float, Chain, Chain]] = [(_row_work(chain).sum(), chain, [])]
    for cut in range(1, len(chain)):
        head = chain[:cut]
        gram: Chain = [*chain[cut:], *chains.backwards(chain[cut:])]
        if chains.fits(gram, budget):
            lookups = (chains.row_entries(head) ** 2).sum()
            plans.append((_row_work(head).sum() + chains.cost(gram) + LOOKUP_COST * lookups, head, gram))
    operations, head, gram = min(plans, key=lambda plan: plan[0])
    if operations > MOST_OPERATIONS:
        raise TooLargeError(
            f"Normalising this path takes about {operations:.0e} operations, and the limit is {MOST_OPERATIONS:.0e}. "
            "Use a shorter path, restrict a step, or choose pcrw or count, which need no normalising."
        )
    gram_rows = chains.product(gram).rows if gram else None
    block_entries = max(1, min(MOST_BLOCK_ENTRIES, budget // chains.BYTES_PER_ENTRY))
    block_of = np.cumsum(_row_work(head)) // block_entries
    cuts = [0, *(np.flatnonzero(np.diff(block_of)) + 1), len(block_of)]
    blocks = track(list(pairwise(cuts)), "Normalising the path")
    return np.concatenate([_block_norms(head, gram_rows, slice(*block)) for block in blocks])


def _row_work(chain: Chain) -> Floats:
    """For each row, a bound on the multiplications that carry it through the chain."""
    work, remaining = np.zeros(chain[-1].rows.width), 0
    for matrix in reversed(chain):
        remaining += len(matrix.rows.values)
        work = np.minimum(chains.sum_over_columns(matrix, work + 1), remaining)
    return work


def _block_norms(head: Chain, gram: Rows | None, rows: slice) -> Floats:
    block = head[0].scipy()[rows]
    for matrix in head[1:]:
        block = block @ matrix.scipy()
    if gram is None:
        return reduce_rows(np.add, block.data**2, block.indptr)
    from hinsearch.engine.kernels import quadratic_forms

    return quadratic_forms(block.indptr, block.indices, block.data, gram)
