"""The path count."""

from hinsearch.engine.factors import Factors
from hinsearch.engine.network import Network
from hinsearch.measures.base import PathMeasure
from hinsearch.model.metapath import Metapath


class Count(PathMeasure):
    """The number of paths between two nodes, each weighted by the product of its edges: a baseline that favours hubs.

        M[x,y]

    On author-paper-author, it is the number of papers that two authors wrote together.
    """

    def factors(self, network: Network, path: Metapath) -> Factors:
        return Factors(network.counts(path.steps))
