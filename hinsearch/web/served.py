"""A graph as the server sees it: with the checks of cost, and the few facts that only the page needs."""

from collections.abc import Sequence
from typing import Any

from hinsearch.engine.network import Network, memoize
from hinsearch.errors import TooLargeError
from hinsearch.graph import Graph
from hinsearch.model.conditions import parse_conditions
from hinsearch.model.metapath import Metapath
from hinsearch.nodes.finder import finder_of
from hinsearch.nodes.resolve import Place, node_at, resolve
from hinsearch.results import Node, Table
from hinsearch.search.candidates import candidate_paths
from hinsearch.search.plans import parsed
from hinsearch.search.routes import is_aligner, walks_freely
from hinsearch.store.reading import retry_on_change
from hinsearch.support import plugins
from hinsearch.web import limits
from hinsearch.web.queries import Explain, Similar

STARTERS_PER_TYPE = 3


class ServedGraph(Graph):
    @retry_on_change
    def overview(self) -> dict[str, Any]:
        """The store's name, the measures, the alignments, and the best-connected nodes of each type."""
        network = self._network()
        starters = [
            node_at(network, Place(kind, position))._asdict()
            for kind in network.schema.types
            for position in finder_of(network, kind).best_connected(STARTERS_PER_TYPE)
        ]
        return {
            "store": self._store.path.name,
            "measures": sorted(plugins.installed("measure")),
            "alignments": self.alignments(),
            "starters": starters,
            "limits": {"results": limits.MAX_RESULTS, "steps": limits.MAX_STEPS},
        }

    @retry_on_change
    def nodes(self, names: Sequence[str]) -> Table[Node]:
        network = self._network()
        return Table(Node._fields, [node_at(network, resolve(network, name)) for name in names])

    @retry_on_change
    def check_similar(self, query: Similar) -> None:
        network = self._network()
        if query.measure and is_aligner(query.measure):
            raise TooLargeError(
                f"{query.measure} is an aligner, which would align both networks while others wait. "
                f"Ask lookup for a stored alignment, {limits.ELSEWHERE}"
            )
        if query.why and query.k > limits.MAX_EXPLAINED:
            raise TooLargeError(f"why explains up to {limits.MAX_EXPLAINED} results. Lower k, {limits.ELSEWHERE}")
        paths = _checked_given(network, tuple(query.path)) if query.path else _paths_mixed(network, query)
        limits.check_walks(network, paths, query.measure, 1 + query.k if query.why else 1)
        if query.where:
            kind = paths[0].target if paths else _ends(network, query)[1]
            limits.check_conditions(sum(len(parse_conditions(text, kind, network.schema)) for text in query.where))

    @retry_on_change
    def check_explain(self, query: Explain) -> None:
        network = self._network()
        paths = [parsed(network, path) for path in query.path]
        if walks_freely(query.measure) and not paths:
            raise TooLargeError(f"{query.measure} would walk a graph for every path. Give a path, {limits.ELSEWHERE}")
        limits.check_paths(network, paths, indexed=walks_freely(query.measure))
        limits.check_walks(network, paths, query.measure)


def _ends(network: Network, query: Similar) -> tuple[str, str]:
    source, examples = resolve(network, query.node).type, query.like + query.unlike
    if query.to:
        return source, network.schema.type_named(query.to)
    return source, resolve(network, examples[0], source).type if examples else source


@memoize
def _checked_given(network: Network, texts: tuple[str, ...]) -> Sequence[Metapath]:
    paths = [parsed(network, text) for text in texts]
    limits.check_paths(network, paths, indexed=True)
    limits.check_density(network, paths)
    return paths


def _paths_mixed(network: Network, query: Similar) -> Sequence[Metapath]:
    """The paths that the engine takes where none is given: none at all, for a walk on the whole graph."""
    if walks_freely(query.measure) and not query.like + query.unlike:
        return []
    paths, _ = candidate_paths(network, *_ends(network, query), query.measure, query.max_steps)
    # Of several candidates, none is too dense.
    if len(paths) == 1:
        limits.check_density(network, paths)
    return paths
