"""All the evidence that a problem offers."""

from collections.abc import Mapping

from scipy import sparse

from hinsearch.align.problem import Problem
from hinsearch.aligners.metapath.evidence import Comparison, Evidence
from hinsearch.aligners.metapath.neighbours import Network, link_evidence
from hinsearch.aligners.metapath.pairs import Pairs
from hinsearch.aligners.metapath.profile import ProfileField
from hinsearch.aligners.metapath.remembered import PairScorer, Scored
from hinsearch.aligners.metapath.shared import SharedType, of_neighbours

# While learning, each kind of evidence proposes this many candidates for each node.
CANDIDATES_PER_KIND = 20


class Sources:
    def __init__(self, problem: Problem, scorers: Mapping[str, PairScorer]) -> None:
        left, right = problem.left, problem.right
        types = [SharedType(name, left.shared[name], right.shared[name]) for name in sorted(left.shared)]
        fields = [ProfileField(name, left.profile[name], right.profile[name]) for name in sorted(left.profile)]
        # What each node says about itself.
        self.own: list[Evidence] = [*fields, *types]
        self._fixed = [*self.own, *(Scored(kind, scorer) for kind, scorer in scorers.items())]
        self.networks = (Network(left), Network(right)) if left.links and right.links else None
        if self.networks:
            self._fixed += [of_neighbours(own, *self.networks) for own in types]

    def evidence(self, matching: sparse.csr_array) -> list[Evidence]:
        return [*(link_evidence(*self.networks, matching) if self.networks else ()), *self._fixed]

    def compare(self, matching: sparse.csr_array, settled: Pairs, k: int) -> Comparison:
        """Weigh the pairs in `matching` and about `k` more for each node and kind, leaving out the settled nodes."""
        evidence = self.evidence(matching)
        pairs = Pairs.union([matching, *(marks for piece in evidence for marks in piece.propose(k))], settled.shape)
        return Comparison(pairs.outside(settled), evidence)
