"""SimRank."""

from hinsearch.engine.scorer import Scorer
from hinsearch.engine.walk_graph import WalkGraph
from hinsearch.measures.base import GraphMeasure
from hinsearch.measures.simrank.series import series_of


class SimRank(GraphMeasure):
    """Two nodes are alike if the nodes that point to them are alike.

        s(x,y) = 0.8 · Σ W[x,a]·W[y,b]·s(a,b), and s(x,x) = 1, where W takes incoming edges by their weights

    Two leaves of one hub score 0.8. Nodes that no two walks of equal length bring together score 0.

    Jeh and Widom, "SimRank: A Measure of Structural-Context Similarity", KDD 2002.
    """

    def on(self, graph: WalkGraph, tolerance: float) -> Scorer:
        return series_of(graph, tolerance)
