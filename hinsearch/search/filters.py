"""Which nodes may be results."""

from collections.abc import Sequence
from typing import NamedTuple

from hinsearch.engine.network import Network, memoize
from hinsearch.engine.query import Filter
from hinsearch.model.conditions import parse_conditions
from hinsearch.model.metapath import Stop
from hinsearch.nodes.resolve import NodeName, Place, resolve
from hinsearch.search import limits
from hinsearch.support.arguments import as_tuple

Texts = str | Sequence[str] | None
Nodes = NodeName | Sequence[NodeName] | None


class Restrictions(NamedTuple):
    """The options that restrict the results, as the user gave them."""

    where: Texts = None
    exclude: Nodes = None

    def filter(self, network: Network, kind: str, left_out: Sequence[Place] = ()) -> Filter:
        """The filter on results of one type. It also drops the nodes `left_out`."""
        if self.exclude is not None:
            left_out = [*left_out, *(resolve(network, node, kind) for node in as_tuple(self.exclude))]
        meeting = _meeting(network, kind, as_tuple(self.where))
        return meeting.without([place.position for place in left_out if place.type == kind])


@memoize
def _meeting(network: Network, kind: str, where: tuple[str, ...]) -> Filter:
    conditions = {each for text in where if text for each in parse_conditions(text, kind, network.schema)}
    limits.check_conditions(network, len(conditions))
    return Filter(network.size(kind), network.mask(Stop(kind, tuple(sorted(conditions)))) if conditions else None)
