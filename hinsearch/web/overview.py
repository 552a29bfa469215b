"""What the explorer reads of a store once, beside `info`."""

from typing import Any

from hinsearch.graph import Graph
from hinsearch.nodes.neighbours import noun
from hinsearch.search import limits
from hinsearch.search.routes import walks_freely
from hinsearch.support import plugins
from hinsearch.web import queries

STARTERS_PER_TYPE = 3
LIMITS = {
    "results": queries.MAX_RESULTS,
    "explained": limits.MAX_EXPLAINED,
    "mapped": queries.MAX_MEMBERS,
    "nodes": queries.MAX_EXAMPLES,
    "paths": queries.MAX_PATHS,
    "steps": limits.MAX_STEPS,
    "characters": queries.MAX_CHARACTERS,
    # A text travels in the address, of which the server reads 64 KB. One Chinese character takes nine bytes there.
    "text": min(queries.MAX_TEXT, 5000),
}


def overview_of(graph: Graph) -> dict[str, Any]:
    hubs = {kind: graph.hubs(kind, k=STARTERS_PER_TYPE) for kind in graph.info()["types"]}
    return {
        "store": graph.store.name,
        "nouns": {kind: [noun(kind, 1), noun(kind, 2)] for kind in hubs},
        "starters": [node for nodes in hubs.values() for node in nodes.records()],
        "alignments": graph.alignments(),
        "texts": graph.text_types(),
        "walks": [name for name in plugins.installed("measure") if walks_freely(name)],
        "limits": LIMITS,
    }
