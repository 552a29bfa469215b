"""The measures, written from their definitions by listing every path. It shares no code with hinsearch."""

import math
from collections import defaultdict

import numpy as np


class Oracle:
    """A node is (type, id). A step is (relation, forward, least year at its end or None).

    A step may also be its edges: a dict of weights by pair of nodes.
    """

    def __init__(self, relations, nodes):
        self.years = {(kind, row[0]): row[1] for kind, rows in nodes.items() for row in rows[1:]}
        self.edges, self.ends, self.directed = {}, {}, {}
        for heading, rows in relations.items():
            name, source, target, *flags = heading.split()
            weights = defaultdict(float)
            for a, b, *weight in rows:
                pair = ((source, a), (target, b))
                for each in {pair, pair[::-1]} if source == target and not flags else {pair}:
                    weights[each] = weights[each] + weight[0] if weight else 1
            self.edges[name], self.ends[name], self.directed[name] = weights, (source, target), bool(flags)

    def nodes(self, kind):
        return [node for node in self.years if node[0] == kind]

    def step_edges(self, steps):
        """For each step, the weight of each edge that it may take."""
        least_years = [None, *(None if isinstance(step, dict) else step[2] for step in steps)]

        def passes(node, least):
            return least is None or (self.years[node] != "" and self.years[node] >= least)

        result = []
        for place, step in enumerate(steps):
            edges = step if isinstance(step, dict) else self.one_way(*step[:2])
            start, end = least_years[place : place + 2]
            result.append({(a, b): w for (a, b), w in edges.items() if passes(a, start) and passes(b, end)})
        return result

    def one_way(self, name, forward):
        return {pair if forward else pair[::-1]: weight for pair, weight in self.edges[name].items()}

    def tfidf(self, steps, x):
        edges, middle = self.step_edges(steps), math.ceil(len(steps) / 2)
        if len(steps) % 2 and middle > 1 and self.types(steps[middle - 1])[1] == self.types(steps[middle - 2])[0]:
            middle -= 1
        back = [{pair[::-1]: weight for pair, weight in each.items()} for each in edges[middle:][::-1]]
        there = {y: counts for y in self.nodes(self.types(steps[-1])[1]) if (counts := totals(all_paths(back, y)))}

        def weighted(counts):
            holders = {node: max(1, sum(node in others for others in there.values())) for node in counts}
            return {node: math.log(1 + n) * math.log((1 + len(there)) / holders[node]) for node, n in counts.items()}

        here = weighted(totals(all_paths(edges[:middle], x)))
        return {y: cosine(here, weighted(counts)) for y, counts in there.items() if here.keys() & counts.keys()}

    def types(self, step):
        if isinstance(step, dict):
            return tuple(node[0] for node in next(iter(step)))
        return self.ends[step[0]][:: 1 if step[1] else -1]

    def count(self, steps, x):
        return totals(all_paths(self.step_edges(steps), x))

    def pcrw(self, steps, x):
        return totals(all_paths([as_chances(edges) for edges in self.step_edges(steps)], x))

    def pathsim(self, steps, x):
        counts = self.count(steps, x)
        return {y: 2 * count / (counts[x] + self.count(steps, y)[y]) for y, count in counts.items()}

    def hetesim(self, steps, x):
        edges, half = self.step_edges(steps), len(steps) // 2
        if len(steps) % 2:
            into = {(a, (a, b)): math.sqrt(weight) for (a, b), weight in edges[half].items()}
            out = {((a, b), b): math.sqrt(weight) for (a, b), weight in edges[half].items()}
            edges, half = [*edges[:half], into, out, *edges[half + 1 :]], half + 1
        back = [as_chances({pair[::-1]: weight for pair, weight in each.items()}) for each in edges[: half - 1 : -1]]
        here = totals(all_paths([as_chances(each) for each in edges[:half]], x))
        scores = {}
        for y in self.years:
            there = totals(all_paths(back, y))
            if dot := sum(chance * there.get(middle, 0) for middle, chance in here.items()):
                scores[y] = dot / math.hypot(*here.values()) / math.hypot(*there.values())
        return scores

    def simrank(self, steps, x):
        nodes, weights = self.plain_graph(steps)
        return dict(zip(nodes, dense_simrank(weights)[nodes.index(x)], strict=True))

    def ppr(self, steps, x):
        nodes, weights = self.plain_graph(steps)
        restart = np.eye(len(nodes))[nodes.index(x)]
        walk = np.array([row / row.sum() if row.any() else restart for row in weights])
        return dict(zip(nodes, np.linalg.solve(np.eye(len(nodes)) - 0.9 * walk.T, 0.1 * restart), strict=True))

    def plain_graph(self, steps):
        """The bipartite graph of a path's half or, without steps, the whole graph."""
        edges = defaultdict(float)
        if steps:
            half = self.step_edges(steps)[: len(steps) // 2]
            for x in self.years:
                for middle, count in totals(all_paths(half, x)).items():
                    edges[x, ("middle", middle)] = edges[("middle", middle), x] = count
        for name, weights in {} if steps else self.edges.items():
            for pair, weight in weights.items():
                edges[pair] += weight
                if not self.directed[name] and len(set(self.ends[name])) == 2:
                    edges[pair[::-1]] += weight
        nodes = list(dict.fromkeys([*self.years, *(a for a, _ in edges)]))
        return nodes, np.array([[edges.get((a, b), 0.0) for b in nodes] for a in nodes])


def all_paths(step_edges, start):
    """The end and the weight of every path."""
    paths = [(start, 1.0)]
    for edges in step_edges:
        paths = [(b, weight * w) for node, weight in paths for (a, b), w in edges.items() if a == node]
    return paths


def totals(paths):
    sums = defaultdict(float)
    for end, weight in paths:
        sums[end] += weight
    return dict(sums)


def cosine(one, other):
    dot = sum(value * other.get(key, 0) for key, value in one.items())
    return dot / math.hypot(*one.values()) / math.hypot(*other.values())


def as_chances(edges):
    leaving = totals((a, weight) for (a, _), weight in edges.items())
    return {(a, b): weight / leaving[a] for (a, b), weight in edges.items()}


def dense_simrank(weights, rounds=90):
    incoming = weights.sum(axis=0)
    walk = weights / np.where(incoming > 0, incoming, 1)
    scores = np.eye(len(weights))
    for _ in range(rounds):
        scores = 0.8 * walk.T @ scores @ walk
        np.fill_diagonal(scores, 1)
    return scores
