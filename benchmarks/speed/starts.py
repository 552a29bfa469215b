"""From the files to a first answer, the first query on a path, and the first query after a change."""

import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from unittest import mock

import hinsearch
from benchmarks.speed import peers
from benchmarks.speed.peers import PlainGraph
from benchmarks.timing import duration, on_terminal, timed
from hinsearch.support.memory import format_size

START_HEADER = ["Step", "hinsearch", "Peak memory", "Peer", "hinsearch / peer"]
CHANGE_HEADER = ["Change", "Measure", "The change", "The next query", "The query after", "scipy", "scipy / next query"]
AUTHOR = 5
FIRST_QUERIES = [("APTPA", "hetesim"), ("APTPA", "pcrw"), ("APVPA", "pathsim")]


def _multiplying(graph: PlainGraph, path: str, measure: str) -> float:
    """The seconds that scipy needs to multiply half a path's steps, which are in memory."""
    steps = graph.chain(path)[:2]
    return timed(peers.product, steps if measure == "pathsim" else peers.walks(steps))[0]


def start_rows(schema: Path) -> Iterator[list[str]]:
    """Each step is a new process. The first begins with an empty cache."""

    def row(step: str, seconds: float, peak: float, peer: float) -> list[str]:
        return [step, duration(seconds), format_size(peak), duration(peer), f"{seconds / peer:.1f}"]

    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "graph.hin")
        command = partial(on_terminal, "-m", "hinsearch", environment={"HINSEARCH_CACHE": f"{folder}/cache"})
        similar = partial(command, "similar", store, f"author:{AUTHOR}")
        script = on_terminal(Path(__file__).with_name("script.py"), schema.parent, AUTHOR)
        load = command("load", store, schema)
        first = similar("--path", "APTPA")
        assert re.findall(r"\d\.\d{4}", first.output) == re.findall(r"\d\.\d{4}", script.output)
        yield row(
            "`load` and a first APTPA query", load.seconds + first.seconds, max(load.peak, first.peak), script.seconds
        )
        graph = PlainGraph.read(store)
        yield row("Of that, the query", first.seconds, first.peak, _multiplying(graph, "APTPA", "pathsim"))
        for path, measure in FIRST_QUERIES:
            run = similar("--path", path, "--measure", measure)
            yield row(f"First {path} by `{measure}`", run.seconds, run.peak, _multiplying(graph, path, measure))


def _changes(graph: hinsearch.Graph, round: int) -> Iterator[tuple[str, Callable[[], object]]]:
    edges = [(f"author:{AUTHOR + n}", f"paper:{1000 * round + n}") for n in range(3)]
    paper = f"paper:new{round}"

    def add_paper() -> None:
        graph.add(node=paper)
        graph.add(relation="writes", edge=[(f"author:{AUTHOR}", paper), (f"author:new{round}", paper)])
        graph.add(relation="mentions", edge=[(paper, f"term:{10**n}") for n in range(6)])

    yield "Add three edges", partial(graph.add, relation="writes", edge=edges)
    yield "Remove them", partial(graph.remove, relation="writes", edge=edges)
    yield "Add a paper, a new author and six terms", add_paper
    yield "Remove an old paper", partial(graph.remove, node=f"paper:{77 + round}")


def change_rows(store: Path) -> Iterator[list[str]]:
    """APTPA in one Python program, on a copy of the store. The last results must equal those of an empty cache."""
    plain = PlainGraph.read(store)
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict("os.environ", HINSEARCH_CACHE=f"{folder}/cache"):
        copy = Path(folder, "graph.hin")
        hinsearch.copy(store, copy)
        with hinsearch.open(copy) as graph:
            measures = ["pathsim", "hetesim", "pcrw"]
            for measure, author in product(measures, range(3)):
                graph.similar(f"author:{author}", "APTPA", measure=measure)
            size = hinsearch.cache(copy)[0].bytes
            for round, measure in enumerate(measures):
                ask = partial(graph.similar, f"author:{AUTHOR}", "APTPA", measure=measure)
                peer = _multiplying(plain, "APTPA", measure)
                for label, change in _changes(graph, round):
                    times = [timed(step)[0] for step in (change, ask, ask)]
                    yield [label, measure, *map(duration, (*times, peer)), f"{peer / times[1]:.0f}×"]
            print(f"\nThe cache grew by {hinsearch.cache(copy)[0].bytes / size - 1:.1%}.")
            found = ask().rows
        hinsearch.cache(copy, clear=True)
        with hinsearch.open(copy, one_shot=True) as fresh:
            assert fresh.similar(f"author:{AUTHOR}", "APTPA", measure=measure).rows == found
