"""A store's tables for two networks whose alignment is known: `a:N` is `b:xN`."""

import random

import networkx as nx

SIZE = 120


def twins(known=40, seed=0):
    """Relations for `build`. The second network has lost a few edges, and lists the rest in another order."""
    rng = random.Random(seed)
    edges = list(nx.gnm_random_graph(SIZE, 5 * SIZE, seed).edges)
    return {
        "knows a a": [(str(u), str(v)) for u, v in edges],
        "follows b b": [(f"x{u}", f"x{v}") for u, v in rng.sample(edges, len(edges) - 20)],
        "same_as a b": pairs(range(known)),
    }


def pairs(numbers):
    return [(str(number), f"x{number}") for number in numbers]


def write_pairs(path, rows):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in [("source", "target"), *rows]))
    return path
