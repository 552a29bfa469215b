"""Which nodes may be results."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine import chains, planner
from hinsearch.engine.arrays import Mask
from hinsearch.engine.cache import cache_key
from hinsearch.engine.network import Network, memoize
from hinsearch.engine.query import Filter
from hinsearch.engine.scorer import Mix, Scorer
from hinsearch.errors import QueryError
from hinsearch.model.conditions import parse_conditions
from hinsearch.model.metapath import Stop
from hinsearch.nodes.resolve import resolve
from hinsearch.search import limits
from hinsearch.search.askers import Asker, Nodes
from hinsearch.search.plans import check_ends, parsed, path_texts
from hinsearch.support.arguments import as_texts, as_tuple

Texts = str | Sequence[str] | None


class Restrictions(NamedTuple):
    """The options that restrict the results, as the user gave them."""

    where: Texts = None
    exclude: Nodes = None
    exclude_path: Texts = None
    having: Texts = None

    def for_all(self, network: Network, target: str) -> Filter:
        """The filter on results of one type, whoever asks."""
        wanted = _meeting(network, target, as_texts("where", self.where), path_texts(self.having))
        if self.exclude is None:
            return wanted
        places = [resolve(network, node, target) for node in as_tuple(self.exclude)]
        return wanted.without([place.position for place in places if place.type == target])

    def reach(self, network: Network, source: str, target: str) -> Scorer | None:
        """The scorer that is above zero for the results which `exclude_path` leaves out."""
        return _reach(network, source, target, path_texts(self.exclude_path)) if self.exclude_path else None

    def for_asker(self, network: Network, asker: Asker, target: str) -> Filter:
        """The whole filter of one query. The asker is never among its own results."""
        wanted = self.for_all(network, target)
        if reach := self.reach(network, asker.type, target):
            wanted = wanted.without(reach.row(asker.source).vector().nodes)
        return wanted.without(asker.source.members) if asker.type == target else wanted


@memoize
def _meeting(network: Network, kind: str, where: tuple[str, ...], having: tuple[str, ...]) -> Filter:
    conditions = {each for text in where if text for each in parse_conditions(text, kind, network.schema)}
    limits.check_conditions(network, len(conditions))
    masks = [network.mask(Stop(kind, tuple(sorted(conditions))))] if conditions else []
    masks += [_leading_somewhere(network, kind, text) for text in having]
    return Filter(network.size(kind), np.logical_and.reduce(masks) if masks else None)


def _leading_somewhere(network: Network, kind: str, text: str) -> Mask:
    path = parsed(network, text)
    if path.source != kind:
        raise QueryError(f"The path of `having=` must start at the results' type, {kind}, and {text!r} does not.")
    limits.check_paths(network, [path], indexed=False)
    chain = network.counts(path.steps)
    return network.cache.array(cache_key("having", chains.chain_key(chain)), lambda: chains.row_entries(chain) > 0)


@memoize
def _reach(network: Network, source: str, target: str, texts: tuple[str, ...]) -> Scorer:
    paths = [parsed(network, text) for text in texts]
    for text, path in zip(texts, paths, strict=True):
        check_ends(text, path, source, target)
    limits.check_paths(network, paths, indexed=False)
    parts = [(planner.follower(network.counts(path.steps), network.compiled), 1.0) for path in paths]
    return parts[0][0] if len(parts) == 1 else Mix(parts, network.size(target))
