"""PathSim."""

from hinsearch.engine.factors import Factors, Normaliser
from hinsearch.engine.network import Network
from hinsearch.measures.base import PathMeasure
from hinsearch.model.metapath import Metapath


class PathSim(PathMeasure):
    """Peers: nodes with the same connections, and about as many of them.

        2·M[x,y] / (M[x,x] + M[y,y]), where M counts the paths

    With 2 and 1 papers in two venues, an author scores 1 with another who has 2 and 1, and 0.08 with one who has 50
    and 20.

    Sun, Han, Yan, Yu and Wu, "PathSim: Meta Path-Based Top-K Similarity Search in Heterogeneous Information
    Networks", VLDB 2011.
    """

    symmetric_only = True

    def factors(self, network: Network, path: Metapath) -> Factors:
        half = network.counts(path.half())
        return Factors(half, half, Normaliser.DICE)
