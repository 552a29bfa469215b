"""The cosine of TF-IDF vectors."""

from typing import Any

import numpy as np

from hinsearch.engine import chains
from hinsearch.engine.arrays import Floats
from hinsearch.engine.cache import cache_key
from hinsearch.engine.factors import Factors, Normaliser
from hinsearch.engine.matrix import Matrix, diagonal, with_values
from hinsearch.engine.network import Network
from hinsearch.measures.base import PathMeasure
from hinsearch.model.metapath import Metapath, Step
from hinsearch.support import memory


class TfIdf(PathMeasure):
    """Nodes with the same rare connections: sharing a word that few use counts for more than sharing a common one.

        the cosine of x's and y's vectors, whose entry for a middle node m is ln(1 + paths to m) · ln((1 + n) / nₘ)

    Of the n nodes at the path's end that reach the middle, nₘ reach m. With an odd number of steps, the middle is the
    later end of the middle step, unless the path turns back at the earlier one, as paper-term-paper-author does.

    Salton and Buckley, "Term-Weighting Approaches in Automatic Text Retrieval", 1988, with path counts for term counts.
    """

    def factors(self, network: Network, path: Metapath) -> Factors:
        middle = _middle(path)
        sources = _counts(network, path.steps[:middle])
        back = path.reversed().steps[: len(path) - middle]
        targets = (
            _counts(network, back) if back else diagonal(network.cache, path.target, np.ones(network.size(path.target)))
        )
        weights = rarity(targets)

        def weigh(counts: Any) -> Any:
            return with_values(counts, np.log1p(counts.data) * weights[counts.indices])

        left, right = (side.derive(f"tfidf {targets.key}", weigh, by_row=True) for side in (sources, targets))
        return Factors([left], [right], Normaliser.COSINE, middle)


def rarity(matrix: Matrix) -> Floats:
    """The inverse document frequency of each column. One without entries counts as if it had one."""

    def build() -> Floats:
        rows = matrix.rows
        holders = np.bincount(rows.indices, minlength=rows.width)
        return np.log((1 + np.count_nonzero(np.diff(rows.indptr))) / np.maximum(holders, 1))

    return matrix.cache.array(cache_key("rarity", matrix.key), build)


def _middle(path: Metapath) -> int:
    half = len(path) // 2
    turns_early = half > 0 and path.steps[half].end.type == path.steps[half - 1].start.type
    return half if len(path) % 2 == 0 or turns_early else half + 1


def _counts(network: Network, steps: tuple[Step, ...]) -> Matrix:
    """A logarithm cannot be carried step by step, so the product must be built."""
    chain = network.counts(steps)
    chains.check_range(chain, tiny_matters=True)
    if len(chain) > 1 and (size := max(chains.entries(chain), chains.cost(chain))) > chains.ALWAYS_WORTH_ENTRIES:
        hint = "Use a shorter path, or the measure hetesim"
        memory.require(size * chains.BYTES_PER_ENTRY, "tfidf along this path", hint, network.budget)
    return chains.product(chain)
