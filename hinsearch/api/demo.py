"""`demo`: build the bundled sample, and ask it some questions."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from hinsearch.api.graph import Graph
from hinsearch.api.loading import load
from hinsearch.api.results import Table
from hinsearch.store.layout import FilePath

PACKAGE = Path(__file__).parents[1]
# Inside the package once installed, and beside it in a checkout.
SCHEMAS = PACKAGE / "schemas" if (PACKAGE / "schemas").is_dir() else PACKAGE.parent / "schemas"
AUTHOR = "Jennifer Widom"


class Scene(NamedTuple):
    question: str
    # The command that gives the same answer, without `hinsearch`.
    command: list[str]
    answer: Table[Any]


def demo(store: FilePath | None = None) -> list[Scene]:
    """Build the bundled DBLP sample, at `store` if it is to be kept, and return some questions with their answers."""
    with TemporaryDirectory() as scratch:
        path = Path(store or Path(scratch, "demo.hin"))
        load(path, SCHEMAS / "sample-dblp.toml")
        with Graph(path, one_shot=True) as graph:
            return list(_scenes(graph, str(store or path.name)))


def _scenes(graph: Graph, store: str) -> Iterator[Scene]:
    for question, node, path in (
        (f"Who publishes where {AUTHOR} does, and as much?", AUTHOR, "APVPA"),
        ("Who writes on the same topics?", AUTHOR, "APTPA"),
        ("Which venues share their authors with VLDB?", "VLDB", "VPAPV"),
    ):
        yield Scene(question, ["similar", store, node, "--path", path, "-k", "4"], graph.similar(node, path, k=4))
