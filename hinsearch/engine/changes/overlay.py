"""Search the index of an earlier moment without the changed targets, and score those beside it."""

from dataclasses import dataclass

import numpy as np

from hinsearch.engine import chains, planner
from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.chains import Chain
from hinsearch.engine.changes.matrix import Transitions, bases, has_bases, patch_of, product_patch
from hinsearch.engine.changes.patch import GONE, Renumbering
from hinsearch.engine.factors import Factors, Normaliser
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.network import Network
from hinsearch.engine.order import Ranked, cut
from hinsearch.engine.path_scorer import PathScorer, StepScorer, Upgrading
from hinsearch.engine.query import Query
from hinsearch.engine.scorer import Scorer, ScoreRow
from hinsearch.engine.sparse import CSR, Vector
from hinsearch.store import journal

# A query loses about as much time to an overlay as building this many entries of an index takes.
ENTRIES_PER_QUERY = 2000


def plan(factors: Factors, network: Network, compiled: bool) -> Scorer | None:
    """None unless the factors are patches. Once an overlay has cost as much as a new index would, that is built."""
    whole = [*factors.left, *factors.right]
    if len(whole) < 2 or not any(matrix.base for matrix in whole):
        return None
    if not (has_bases(factors.left) and has_bases(factors.right)):
        return None

    def rebuild() -> Scorer:
        journal.discard(network.snapshot.store.path)
        anew = Factors(_unpatched(factors.left), _unpatched(factors.right), factors.normaliser)
        return planner.plan(anew, network.budget, compiled, at_once=True)

    base = Factors(*planner.halves(Factors(bases(factors.left), bases(factors.right))), factors.normaliser)
    left, right, scale = _halves(factors, len(base.left))
    if patch_of(left[-1]).columns.moved != patch_of(right[-1]).columns.moved:
        return None
    if not (found := product_patch(right)):
        return rebuild()
    for half in (left, right):
        chains.check_exponents(list(map(_exponents, half)), tiny_matters=factors.normaliser is Normaliser.DICE)
    overlay = Overlay.of(planner.plan(base, network.budget, compiled), factors.normaliser, left, right, scale, *found)
    return Upgrading(overlay, rebuild, 1 + int(chains.entries(base.right)) // ENTRIES_PER_QUERY)


def _halves(factors: Factors, middle: int) -> tuple[Chain, Chain, Vector]:
    """Both halves, and factors for some of the middle's nodes."""
    if factors.right:
        return factors.left, factors.right, Vector.zero()
    onward, *rest = factors.left[middle:]
    scale, onward = onward.split() if isinstance(onward, Transitions) else (Vector.zero(), onward)
    return factors.left[:middle], chains.backwards([onward, *rest]), scale


def _unpatched(chain: Chain) -> list[Matrix]:
    """The same matrices, but to be cached, in place of their bases."""
    return [
        Matrix(matrix.cache, matrix.key, matrix.scipy, matrix.outside_row) if matrix.base else matrix
        for matrix in chain
    ]


def _exponents(matrix: Matrix) -> Floats:
    least, greatest = np.transpose(
        [chains.exponents(matrix.base or matrix), chains.exponents_of(patch_of(matrix).fresh)]
    )
    return np.array([least.min(), greatest.max()])


@dataclass(frozen=True)
class Overlay(PathScorer):
    base: PathScorer | Upgrading
    middle: Renumbering
    scale: Vector
    targets: Renumbering
    # By the base's positions: the targets whose scores it still has right.
    unchanged: Mask
    # The other targets, and the scorer that has their rows alone.
    changed: Integers
    fresh: PathScorer

    @staticmethod
    def of(
        base: PathScorer | Upgrading,
        normaliser: Normaliser,
        left: Chain,
        right: Chain,
        scale: Vector,
        changed: Integers,
        rows: CSR,
    ) -> "Overlay":
        targets = patch_of(right[0]).rows
        old = targets.old(changed)
        unchanged = np.ones(targets.before, bool)
        unchanged[old[old != GONE]] = unchanged[targets.removed] = False
        steps = list(map(patch_of, left))
        squares = None if normaliser is Normaliser.NONE else rows.squared_norms()
        back = CSR.from_scipy(rows.scipy().T)
        fresh = StepScorer(steps, left[0].outside_row, normaliser, len(changed), False, [back], squares)
        own = base, steps[-1].columns, scale, targets, unchanged, changed, fresh
        return Overlay(steps, left[0].outside_row, normaliser, targets.size, False, *own)

    def search(self, query: Query) -> ScoreRow:
        nodes, values = query.vector
        vector = Vector(nodes, values * np.where(np.isin(nodes, self.scale.nodes), self.scale.at(nodes), 1))
        old = Vector(self.middle.old(nodes), vector.values)
        places, scores = self.fresh.search(Query(vector, query.term)).vector()
        base = self.base.search(Query(old.where(old.nodes != GONE), query.term))
        return OverlayRow(self, base, Vector(self.changed[places], scores))


class OverlayRow(ScoreRow):
    def __init__(self, overlay: Overlay, base: ScoreRow, fresh: Vector) -> None:
        self._overlay = overlay
        self._base = base
        self._fresh = fresh
        self.prunes = base.prunes

    def vector(self) -> Vector:
        scores = self._base.vector()
        return self._merged(scores.where(self._overlay.unchanged[scores.nodes]))

    def at(self, targets: Integers) -> Floats:
        scores = self._fresh.at(targets)
        kept = ~np.isin(targets, self._overlay.changed)
        scores[kept] = self._base.at(self._overlay.targets.old(targets[kept]))
        return scores

    def top(self, k: int, allowed: Mask | None = None) -> Ranked:
        targets, wanted = self._overlay.targets, self._overlay.unchanged
        if allowed is not None:
            gaps = targets.removed - np.arange(len(targets.removed))
            wanted = wanted & np.insert(allowed[: targets.size - targets.added], gaps, False)
        return cut(self._merged(Vector(*self._base.top(k, wanted))), k, allowed)

    def _merged(self, old: Vector) -> Vector:
        renumbered = Vector(self._overlay.targets.new(old.nodes), old.values)
        return Vector.total([renumbered, self._fresh], self._overlay.size)
