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
    from hinsearch.graph import Graph, open
    from hinsearch.ingest.init import init
    from hinsearch.ingest.load import load
    from hinsearch.sample import demo
    from hinsearch.search.ranking import Hit, Ranking
    from hinsearch.web.server import serve

# These come in on first use, so that `hinsearch --help` imports no numerical library.
_HOMES = {
    "Graph": "graph",
    "Hit": "search.ranking",
    "Ranking": "search.ranking",
    "demo": "sample",
    "init": "ingest.init",
    "load": "ingest.load",
    "open": "graph",
    "serve": "web.server",
    "sweep_alignment": "align.evaluation.compare",
}

__all__ = [
    "Graph",
    "HinsearchError",
    "Hit",
    "InputError",
    "NoPathError",
    "QueryError",
    "Ranking",
    "StoreError",
    "TooLargeError",
    "UsageError",
    "demo",
    "init",
    "load",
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
