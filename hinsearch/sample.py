"""`demo`: build the bundled sample, and ask it some questions."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from hinsearch.graph import Graph
from hinsearch.ingest.load import load
from hinsearch.results import Table
from hinsearch.support.files import FilePath

PACKAGE = Path(__file__).parent
# Inside the package once installed, and beside it in a checkout.
SCHEMAS = PACKAGE / "schemas" if (PACKAGE / "schemas").is_dir() else PACKAGE.parent / "schemas"
AUTHOR = "Jennifer Widom"
EXAMPLE = "Michael J. Franklin"
TITLE = "Maintaining views over XML data"
SPELLED_OTHERWISE = "Xiaoyang Sean Wang"


class Scene(NamedTuple):
    question: str
    # The command that gives the same answer, without `hinsearch`.
    command: list[str]
    answer: Table[Any]


def demo(store: FilePath | None = None, *, acm: bool = False, replace: bool = False) -> list[Scene]:
    """Build the bundled sample, and return some questions with their answers.

    Parameters
    ----------
    store
        Where to keep the sample's DBLP half.
    acm
        Keep the ACM half there too. Most names then fit two authors, one in each half, so the questions without a
        path are left out.

    Returns
    -------
    list of Scene
        Each has a question, the command that asks it, and the answer.

    Raises
    ------
    StoreError
        `store` exists, and `replace` is not set.

    Examples
    --------
    >>> hinsearch.demo("kept.hin")[0].answer[0].name
    'Michael J. Franklin'
    """
    with TemporaryDirectory() as scratch:
        kept = Path(store or Path(scratch, "demo.hin"))
        both = kept if acm else Path(scratch, "both.hin")
        if not acm:
            load(kept, SCHEMAS / "sample-dblp.toml", replace=replace)
        load(both, SCHEMAS / "sample-dblp.toml", SCHEMAS / "sample-acm.toml", replace=replace)
        name = str(store or kept.name)
        with Graph(kept, one_shot=True) as dblp, Graph(both, one_shot=True) as halves:
            return [*_scenes(dblp, name, acm), *_across(halves, name if acm else both.name)]


def _scenes(graph: Graph, store: str, acm: bool) -> Iterator[Scene]:
    def similar(question: str, *nodes: str, **choices: Any) -> Scene:
        flags = [word for name, value in choices.items() for word in (f"--{name}", value)]
        return Scene(question, ["similar", store, *nodes, *flags, "-k", "4"], graph.similar(nodes, k=4, **choices))

    yield similar(f"Who publishes where {AUTHOR} does, and as much?", AUTHOR, path="APVPA")
    yield similar("Which venues share their authors with VLDB?", "VLDB", path="VPAPV")
    if acm:  # Without a path, the name would fit an author in each half.
        return
    yield similar(f"Who is like {AUTHOR}, if the graph chooses the paths?", AUTHOR)
    yield similar(f"Who is like {AUTHOR} in the way that {EXAMPLE} is?", AUTHOR, like=EXAMPLE)
    yield similar("Who could review a new paper with this title?", type="paper", text=TITLE, to="author")


def _across(graph: Graph, store: str) -> Iterator[Scene]:
    command = ["align", store, "--anchors", "same_as", "-k", "3"]
    question = "Which authors of the ACM library are those of DBLP?"
    yield Scene(question, command, graph.align("same_as", k=3))
    question = f"Who is DBLP's {SPELLED_OTHERWISE} in the ACM library?"
    yield Scene(question, ["lookup", store, SPELLED_OTHERWISE, "-k", "2"], graph.lookup(SPELLED_OTHERWISE, k=2))
