"""Exact, fast similarity search in heterogeneous networks.

hinsearch.load("dblp.hin", "schema.toml")
with hinsearch.open("dblp.hin") as graph:
    graph.similar("Christos Faloutsos", path="APVPA")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hinsearch.errors import HinsearchError, InputError, NoPathError, QueryError, StoreError, TooLargeError, UsageError

if TYPE_CHECKING:
    from hinsearch.align.evaluation.compare import sweep_alignment
    from hinsearch.align.lookup import Counterparts
    from hinsearch.evaluation.comparison import Comparison
    from hinsearch.graph import Graph, open
    from hinsearch.ingest.init import init
    from hinsearch.ingest.load import load
    from hinsearch.nodes.browse import Info
    from hinsearch.results import Node, Table
    from hinsearch.sample import demo
    from hinsearch.search.explain.explain import Explanation
    from hinsearch.search.join.join import PairTable
    from hinsearch.search.ranking import Hit, Ranking
    from hinsearch.store.cache_folder import cache
    from hinsearch.store.writing.transactions import copy
    from hinsearch.support.progress import no_progress
    from hinsearch.web.server import serve

__version__ = "0.2.0"

# These come in on first use, so that `hinsearch --help` imports no numerical library.
_HOMES = {
    "Comparison": "evaluation.comparison",
    "Counterparts": "align.lookup",
    "Explanation": "search.explain.explain",
    "Graph": "graph",
    "Hit": "search.ranking",
    "Info": "nodes.browse",
    "Node": "results",
    "PairTable": "search.join.join",
    "Ranking": "search.ranking",
    "Table": "results",
    "cache": "store.cache_folder",
    "copy": "store.writing.transactions",
    "demo": "sample",
    "init": "ingest.init",
    "load": "ingest.load",
    "no_progress": "support.progress",
    "open": "graph",
    "serve": "web.server",
    "sweep_alignment": "align.evaluation.compare",
}

__all__ = [
    "Comparison",
    "Counterparts",
    "Explanation",
    "Graph",
    "HinsearchError",
    "Hit",
    "Info",
    "InputError",
    "NoPathError",
    "Node",
    "PairTable",
    "QueryError",
    "Ranking",
    "StoreError",
    "Table",
    "TooLargeError",
    "UsageError",
    "cache",
    "copy",
    "demo",
    "init",
    "load",
    "no_progress",
    "open",
    "serve",
    "sweep_alignment",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hinsearch' has no attribute {name!r}")
    return getattr(import_module(f"hinsearch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
