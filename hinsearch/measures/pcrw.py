"""The path-constrained random walk."""

from hinsearch.engine.factors import Factors
from hinsearch.engine.network import Network
from hinsearch.measures.base import PathMeasure
from hinsearch.model.metapath import Metapath


class PCRW(PathMeasure):
    """The chance that a walk from x along the path ends at y: it favours prominent nodes near x.

        (W₁·W₂·…·Wₙ)[x,y], where Wᵢ is step i's matrix with each row divided by its sum

    On author-paper-venue, it is the share of an author's papers that a venue published.

    Lao and Cohen, "Relational Retrieval Using a Combination of Path-Constrained Random Walks", Machine Learning 2010.
    """

    def factors(self, network: Network, path: Metapath) -> Factors:
        return Factors(network.walks(path.steps))
