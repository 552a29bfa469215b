"""Guided queries: how often the heaviest path is the one that was meant, and their speed beside scipy.

python -m benchmarks.guided [--queries 5000] [--scale 1] [--seed 0]
"""

from collections.abc import Iterator, Sequence

import click
import numpy as np

import hinsearch
from benchmarks.data import generated_store, real_store
from benchmarks.speed.peers import PlainGraph, Scipy
from benchmarks.timing import duration, print_table, timed

PATHS = ["APA", "APAPA", "APVPA", "APTPA"]
PREDICTORS = ["learned", "ranks", "paper"]
FALOUTSOS_EXAMPLES = ["Spiros Papadimitriou", "Jiawei Han", "KDD", "Philip S. Yu"]
TIMED_QUERIES = {"typical": 100, "hubs": 15}
K = 10


def draws(
    graph: hinsearch.Graph, authors: Sequence[str], examples: int, least: int, rng: np.random.Generator
) -> Iterator[tuple[str, str, list[hinsearch.Hit]]]:
    """A query, a path, and examples from its top ten. A draw with under `least` results is passed over."""
    while True:
        query, path = f"author:{authors[rng.integers(len(authors))]}", PATHS[rng.integers(len(PATHS))]
        top = graph.similar(query, path, k=K)
        if len(top) >= max(least, examples):
            yield query, path, [top[place] for place in rng.permutation(len(top))[:examples]]


def best_possible(graph: hinsearch.Graph, query: str, like: Sequence[hinsearch.Hit], least: int) -> str:
    """The best guess of one who knows how the draws are made: the shortest top ten that holds all the examples."""
    tops = {path: {hit.id for hit in graph.similar(query, path, k=K)} for path in PATHS}
    holding = [path for path, top in tops.items() if len(top) >= least and top >= {hit.id for hit in like}]
    return min(holding, key=lambda path: len(tops[path]))


def recovery(graph: hinsearch.Graph, authors: Sequence[str], queries: int, seed: int) -> Iterator[list[object]]:
    for least, label in (K, "has ten results"), (1, "has any results"):
        for examples in 1, 3:
            cases, right = draws(graph, authors, examples, least, np.random.default_rng(seed)), []
            for _, (query, path, like) in zip(range(queries), cases, strict=False):
                guesses = [next(iter(graph.similar(query, like=like, predictor=name).paths)) for name in PREDICTORS]
                right.append([guess == path for guess in (*guesses, best_possible(graph, query, like, least))])
            yield [label, examples, *(f"{share:.1%}" for share in np.mean(right, axis=0))]


def faloutsos(graph: hinsearch.Graph) -> Iterator[list[str]]:
    for example in FALOUTSOS_EXAMPLES:
        weights = [graph.similar("Christos Faloutsos", like=example, predictor=name).paths for name in PREDICTORS]
        yield [example, *(", ".join(f"{p} {w:.2f}" for p, w in paths.items() if w >= 0.01) for paths in weights)]


def scipy_peers(data: PlainGraph) -> list[Scipy]:
    return [Scipy(data.names["A"], data.factors(path, "pathsim"), same_type=True) for path in PATHS]


def speed(scale: float, seed: int) -> Iterator[list[object]]:
    """Mean times of queries that neither side has seen, after as many others."""
    store, rng = generated_store(scale), np.random.default_rng(seed)
    data = PlainGraph.read(store)
    peers, positions = scipy_peers(data), {f"author:{name}": position for position, name in enumerate(data.ids["A"])}
    with hinsearch.open(store) as graph:
        for kind, count in TIMED_QUERIES.items():
            authors = [data.ids["A"][author] for author in data.sources("AP", kind, 100 * count, seed)]
            cases = [case for _, case in zip(range(2 * count), draws(graph, authors, 2, K, rng), strict=False)]
            ours = [timed(graph.similar, query, like=like, k=K)[0] for query, _, like in cases]
            theirs = [sum(timed(peer.top, positions[query], K)[0] for peer in peers) for query, *_ in cases]
            means = np.mean(ours[count:]), np.mean(theirs[count:])
            yield [kind, *map(duration, means), f"{means[1] / means[0]:.1f}×"]


@click.command(help=__doc__)
@click.option("--queries", default=5000, help="Draws for each row of the first table.")
@click.option("--scale", default=1.0, help="The size of the timed graph. 1 is the large graph, 0 skips the timing.")
@click.option("--seed", default=0)
def main(queries: int, scale: float, seed: int) -> None:
    store = real_store("dblp-4area")
    with hinsearch.open(store) as graph:
        header = ["The path", "Examples", *PREDICTORS, "Best possible"]
        rows = recovery(graph, PlainGraph.read(store).ids["A"], queries, seed)
        print_table("The heaviest path is the one that was meant", header, rows)
        print_table("Christos Faloutsos", ["Example", *PREDICTORS], faloutsos(graph))
    if scale:
        header = ["Authors", "Guided query", "scipy, four paths", "scipy / guided"]
        print_table("Warm guided queries with two examples", header, speed(scale, seed))


if __name__ == "__main__":
    main()
