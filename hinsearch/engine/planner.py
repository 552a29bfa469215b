"""Turn a measure's factors into a scorer: over an index where the halves are worth building, else step by step."""

from hinsearch.engine import chains, norms
from hinsearch.engine.chains import Chain
from hinsearch.engine.factors import Factors, Normaliser
from hinsearch.engine.index import index_key
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.path_scorer import PathScorer, StepScorer, Upgrading
from hinsearch.engine.scorer import Scorer

# Building an entry costs as much as reading this many.
BUILDING_COST = 30
# The choice of the middle does not depend on the memory.
ANY_BUDGET = 2**60


def plan(factors: Factors, budget: int, compiled: bool = True, at_once: bool = False) -> PathScorer | Upgrading:
    """Without `compiled` a search takes some milliseconds more, and spares the half second that numba needs.

    Large halves take seconds to build, so the first query walks the steps, unless the index is wanted `at_once`.
    """
    left, right = halves(factors)
    normaliser = factors.normaliser
    for half in filter(None, (left, right)):
        chains.check_range(half, tiny_matters=normaliser is Normaliser.DICE)
    on_demand = any(matrix.on_demand for matrix in left)
    if on_demand or not (right and chains.worth_building(right, budget)):
        return step_by_step(factors, budget, compiled)
    sources = [chains.product(left)] if chains.worth_building(left, budget) else left
    targets = chains.product(right)
    large = chains.is_large(left) or chains.is_large(right)
    if not compiled:
        return step_by_step(factors if large else Factors(sources, [targets], normaliser), budget, compiled)

    def indexed() -> PathScorer:
        from hinsearch.engine.index_scorer import IndexScorer

        return IndexScorer.over(sources, targets, normaliser)

    if at_once or not large or targets.cache.has(index_key(targets, normaliser)):
        return indexed()
    return Upgrading(step_by_step(factors, budget, compiled), indexed, queries=1)


def step_by_step(factors: Factors, budget: int, compiled: bool) -> PathScorer:
    left, right = halves(factors)
    to_middle, from_middle = _steps(left, budget), _steps(chains.backwards(right), budget)
    squares = None if factors.normaliser is Normaliser.NONE else norms.squared_norms(right, budget)
    steppers = [[matrix.stepper for matrix in half] for half in (to_middle, from_middle)]
    size = [*to_middle, *from_middle][-1].stepper.width
    return StepScorer(steppers[0], to_middle[0].outside_row, factors.normaliser, size, compiled, steppers[1], squares)


def follower(chain: Chain, compiled: bool) -> Scorer:
    """The scorer of a plain product that only follows its steps, and so needs no preparation."""
    steps = [matrix.stepper for matrix in chain]
    return StepScorer(steps, chain[0].outside_row, Normaliser.NONE, steps[-1].width, compiled, (), None)


def halves(factors: Factors) -> tuple[Chain, Chain]:
    """Both chains, cut at the cheapest middle where the measure leaves that open. One step has no right half."""
    if factors.right or len(factors.left) == 1 or any(matrix.on_demand for matrix in factors.left):
        return factors.left, factors.right
    whole = factors.left
    splits = [(whole[:cut], chains.backwards(whole[cut:])) for cut in range(1, len(whole))]

    def cheapest() -> int:
        return min(range(len(splits)), key=lambda place: _cost(*splits[place]))

    return splits[chains.estimate("middle", whole, cheapest)]


def _cost(left: Chain, right: Chain) -> tuple[int, float]:
    """First comes a cut that can be indexed and lies in the path's middle, where rows are most alike.

    Then what building the halves would cost, and searching once from every source.
    """
    entries = chains.entries(left) + chains.entries(right)
    if not chains.worth_building(right, ANY_BUDGET):
        return len(left) + len(right), entries
    through_middle = chains.row_entries(chains.backwards(left)) @ chains.row_entries(chains.backwards(right))
    lopsided = abs(len(left) - len(right)) > 1
    return lopsided, float(through_middle) + BUILDING_COST * entries


def _steps(chain: Chain, budget: int) -> list[Matrix]:
    """The chain, with neighbours multiplied wherever their product is smaller than they are."""
    merged = list(chain[:1])
    for matrix in chain[1:]:
        pair = [merged[-1], matrix]
        buildable = chains.stored(pair) == pair and chains.fits(pair, budget)
        if buildable and chains.entries(pair) <= sum(len(step.rows.data) for step in pair):
            merged[-1] = chains.product(pair)
        else:
            merged.append(matrix)
    return merged
