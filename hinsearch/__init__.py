"""Exact, fast similarity search in heterogeneous networks.

>>> hinsearch.load("dblp.hin", "schema.toml")
>>> with hinsearch.open("dblp.hin") as graph:
...     graph.similar("Christos Faloutsos", path="APVPA")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hinsearch.errors import HinsearchError, InputError, QueryError, StoreError, TooLargeError

if TYPE_CHECKING:
    from hinsearch.api.demo import demo
    from hinsearch.api.graph import Graph, open
    from hinsearch.api.loading import load
    from hinsearch.api.results import Hit, Ranking

# These come in on first use, so that `hinsearch --help` imports no numerical library.
_HOMES = {"Graph": "graph", "open": "graph", "load": "loading", "demo": "demo", "Hit": "results", "Ranking": "results"}

__all__ = [
    "Graph",
    "HinsearchError",
    "Hit",
    "InputError",
    "QueryError",
    "Ranking",
    "StoreError",
    "TooLargeError",
    "demo",
    "load",
    "open",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hinsearch' has no attribute {name!r}")
    return getattr(import_module(f"hinsearch.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
