"""What a measure has to say. Filtering, ties and the cut at k are the engine's."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from hinsearch.defaults import TOLERANCE
from hinsearch.engine import planner, walk_graph
from hinsearch.engine.changes import overlay
from hinsearch.engine.factors import Factors, Normaliser
from hinsearch.engine.guesses import Discounted, SureNetwork
from hinsearch.engine.network import Network
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.walk_graph import WalkGraph
from hinsearch.model.metapath import Metapath


class Settings(NamedTuple):
    # The error that a measure which iterates may leave.
    tolerance: float = TOLERANCE
    # Whether to use compiled searches, which repay their start-up from the second query on.
    compiled: bool = True


class Measure(ABC):
    # Whether a path must be a half followed by its reverse.
    symmetric_only = False

    @abstractmethod
    def along(self, network: Network, path: Metapath, settings: Settings) -> Scorer:
        """The scorer for one path."""

    def across(self, network: Network, source: str, target: str, settings: Settings) -> Scorer | None:
        """The scorer between two types where no path is given, or None to have the candidate paths mixed."""
        return None


class PathMeasure(Measure):
    """A measure that is a normalised product of matrices. It gets the indexed search, and plans for large paths."""

    @abstractmethod
    def factors(self, network: Network, path: Metapath) -> Factors: ...

    def searched_factors(self, network: Network, path: Metapath) -> Factors:
        """Factors with the same scores, for a measure that has quicker ones than those that explain a score."""
        return self.factors(network, path)

    def along(self, network: Network, path: Metapath, settings: Settings) -> Scorer:
        factors = self.searched_factors(network, path)
        if path.uses(network.guessed) and factors.normaliser is not Normaliser.NONE:
            return Discounted.of(factors, self.factors(SureNetwork(network), path), network)
        return overlay.plan(factors, network, settings.compiled) or planner.plan(
            factors, network.budget, settings.compiled
        )


class GraphMeasure(Measure):
    """A measure on one plain graph: the bipartite graph of a path's half or, without a path, the whole network."""

    symmetric_only = True

    @abstractmethod
    def on(self, graph: WalkGraph, tolerance: float) -> Scorer:
        """The scorer between all the graph's nodes."""

    def along(self, network: Network, path: Metapath, settings: Settings) -> Scorer:
        return self._between_types(walk_graph.of_half(network, path), settings)

    def across(self, network: Network, source: str, target: str, settings: Settings) -> Scorer:
        return self._between_types(walk_graph.of_network(network, source, target), settings)

    def _between_types(self, graph: WalkGraph, settings: Settings) -> Scorer:
        return graph.between_types(self.on(graph, settings.tolerance))
