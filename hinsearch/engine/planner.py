"""Turn a measure's factors into a scorer: over an index where the halves are worth building, else step by step."""

import numpy as np

from hinsearch.engine import chains, norms
from hinsearch.engine.cache import digest
from hinsearch.engine.chains import Chain
from hinsearch.engine.factors import Factors, Normaliser
from hinsearch.engine.path_scorer import StepScorer
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import CSR


def plan(factors: Factors, budget: int, compiled: bool = True) -> Scorer:
    """Without `compiled` a search takes some milliseconds more, and spares the half second that numba needs."""
    left, right = halves(factors)
    normaliser = factors.normaliser
    for half in filter(None, (left, right)):
        chains.check_range(half, tiny_matters=normaliser is Normaliser.DICE)
    if not (right and chains.worth_building(left, budget) and chains.worth_building(right, budget)):
        return step_by_step(factors, budget, compiled)
    sources, targets = chains.product(left), chains.product(right)
    if not compiled:
        return step_by_step(Factors([sources], [targets], normaliser), budget, compiled)
    from hinsearch.engine.index_scorer import IndexScorer

    return IndexScorer.of(sources, targets, normaliser)


def step_by_step(factors: Factors, budget: int, compiled: bool) -> Scorer:
    left, right = halves(factors)
    to_middle, from_middle = _steps(left, budget), _steps(chains.backwards(right), budget)
    squares = None if factors.normaliser is Normaliser.NONE else norms.squared_norms(right, budget)
    size = [*to_middle, *from_middle][-1].width
    return StepScorer(to_middle, factors.normaliser, size, compiled, from_middle, squares)


def halves(factors: Factors) -> tuple[Chain, Chain]:
    """Both chains, cut at the cheapest middle where the measure leaves that open. One step has no right half."""
    if factors.right or len(factors.left) == 1:
        return factors.left, factors.right
    whole = factors.left
    splits = [(whole[:cut], chains.backwards(whole[cut:])) for cut in range(1, len(whole))]
    key = digest("middle", chains.chain_key(whole))
    return splits[whole[0].cache.array(key, lambda: np.argmin([sum(map(chains.entries, s)) for s in splits]))]


def _steps(chain: Chain, budget: int) -> list[CSR]:
    """The chain, with neighbours multiplied wherever their product is smaller than they are."""
    merged = list(chain[:1])
    for matrix in chain[1:]:
        pair = [merged[-1], matrix]
        if chains.fits(pair, budget) and chains.entries(pair) <= sum(len(step.rows.data) for step in pair):
            merged[-1] = chains.product(pair)
        else:
            merged.append(matrix)
    return [matrix.rows for matrix in merged]
