"""Small graphs for tests."""

import csv
import random
from pathlib import Path

ROOT = Path(__file__).parents[1]


def write_schema(folder, relations, nodes=None):
    """Write tables and their schema.

    `relations` maps "NAME FROM TO", perhaps with " directed", to edges: pairs or triples, or a text such as "a-b a-c".
    `nodes` maps a type to its rows, the header first.
    """
    nodes = nodes or {}
    types = dict.fromkeys([*nodes, *(kind for heading in relations for kind in heading.split()[1:3])])
    lines = []
    for kind in types:
        lines.append(f"[types.{kind}]")
        if kind in nodes:
            lines.append(_table(folder, f"{kind}.csv", nodes[kind]))
    for heading, edges in relations.items():
        name, source, target, *flags = heading.split()
        edges = [edge.split("-") for edge in edges.split()] if isinstance(edges, str) else list(edges)
        header = ["source", "target", "weight"][: len(edges[0]) if edges else 2]
        lines += [f"[relations.{name}]", f'from = "{source}"', f'to = "{target}"']
        lines += [f"directed = {str(bool(flags)).lower()}", _table(folder, f"{name}-edges.csv", [header, *edges])]
        lines += ['weight = "weight"'] * (len(header) == 3)
    (folder / "schema.toml").write_text("\n".join(lines), encoding="utf-8")
    return folder / "schema.toml"


def _table(folder, name, rows):
    with (folder / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return f'file = "{name}"'


def random_graph(seed, size=7):
    """Relations and nodes with all that a graph may have: weights, directions, loops, repeats, isolated nodes."""
    rng = random.Random(seed)
    sizes = {"author": size, "paper": size + 2, "venue": 3}

    def edges(source, target, count, weighted):
        pairs = [(str(rng.randrange(sizes[source])), str(rng.randrange(sizes[target]))) for _ in range(count)]
        return [(*pair, rng.choice([0.5, 1, 2, 3.7])) for pair in pairs] if weighted else pairs

    relations = {
        "writes author paper": edges("author", "paper", 2 * size, seed % 2),
        "reviews author paper": edges("author", "paper", size, False),
        "appears paper venue": edges("paper", "venue", size + 2, seed % 3 == 0),
        "knows author author": edges("author", "author", size, seed % 2 == 0),
    }
    if seed % 4:
        relations["cites paper paper directed"] = edges("paper", "paper", size + 3, seed % 2)
    years = [2010, 2015, 2020, ""]
    nodes = {kind: [("id", "year"), *((str(i), rng.choice(years)) for i in range(n))] for kind, n in sizes.items()}
    return relations, nodes


def scores_of(ranking):
    return {hit.id: hit.score for hit in ranking}
