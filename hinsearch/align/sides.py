"""From a store to a problem: each side's links, shared types and profile, and the anchors."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Link, Problem, Side, without_loops
from hinsearch.align.scores import Nodes
from hinsearch.align.task import Task, starting_at
from hinsearch.engine.network import Network
from hinsearch.errors import QueryError
from hinsearch.model.schema import Relation
from hinsearch.nodes.directory import directory_of
from hinsearch.support.progress import working

# A node in the middle of a path may join this many pairs for each of its edges: a paper may have 50 authors.
PAIRS_PER_EDGE = 25


class Surroundings:
    """What the nodes of one type reach, along `relations`."""

    def __init__(self, network: Network, kind: str, relations: Sequence[Relation], other: str | None = None) -> None:
        """A type next to `kind` is private, unless the type `other` shares it."""
        self.network, self.kind, self.relations = network, kind, relations
        self.direct = list(self._steps(kind))
        shared = self._used_by(other) if other else set()
        self.private = [(relation, end) for relation, end in self.direct if end not in shared]

    def links(self) -> list[Link]:
        """Relations within the type, round trips through a private type, and those with a step within that type."""
        links = [Link(each.name, self._matrix(each, self.kind), each.directed) for each in self._within(self.kind)]
        for relation, middle in self.private:
            out = self._matrix(relation, self.kind)
            links.append(_round_trip(relation.name, out, out, False))
            for inner in self._within(middle):
                onward = _product(out, self._matrix(inner, middle))
                links.append(_round_trip(f"{relation.name}-{inner.name}", onward, out, inner.directed))
        return [link for link in links if link.matrix.nnz]

    def reached(self) -> set[str]:
        """The types one step away, or two through a private type."""
        beyond = {end for _, middle in self.private for _, end in self._steps(middle)}
        return ({end for _, end in self.direct} | beyond) - {self.kind}

    def features(self, kind: str) -> sparse.csr_array:
        """The weight of the paths from each node to each node of a reached type."""
        paths = [self._matrix(relation, self.kind) for relation, end in self.direct if end == kind]
        for relation, middle in self.private:
            onward = [self._matrix(second, middle) for second, end in self._steps(middle) if end == kind]
            paths += [_product(self._matrix(relation, self.kind), matrix) for matrix in onward]
        return sum(paths[1:], paths[0]).sorted_indices()

    def profile(self) -> dict[str, list[str]]:
        """The names and attributes that some node has. A node without a name has none here: its id is no evidence."""
        columns = ["name", *self.network.schema.attributes[self.kind]]
        values = zip(*self.network.snapshot.columns(self.kind, columns), strict=True)
        texts = (["" if value is None else str(value) for value in column] for column in values)
        return {name.lower(): column for name, column in zip(columns, texts, strict=False) if any(column)}

    def _used_by(self, other: str) -> set[str]:
        """The types next to `other`, and those that its own types point to, as its posts do to words."""
        near = {end for _, end in self._steps(other)}
        own = near - {end for _, end in self.direct}
        return near | {each.target for each in self.relations if each.source in own and not self._is_pairing(each)}

    def _is_pairing(self, relation: Relation) -> bool:
        """Whether no node has two edges, as between the papers of two libraries: both types then stay private."""
        rows = self.network.adjacency(relation).rows
        return max(np.diff(rows.indptr).max(initial=0), np.bincount(rows.indices).max(initial=0)) <= 1

    def _steps(self, kind: str) -> Iterator[tuple[Relation, str]]:
        for relation in self.relations:
            if (relation.source == kind) != (relation.target == kind):
                yield relation, relation.target if relation.source == kind else relation.source

    def _within(self, kind: str) -> list[Relation]:
        return [relation for relation in self.relations if relation.source == relation.target == kind]

    def _matrix(self, relation: Relation, start: str) -> sparse.csr_array:
        # A copy, as the cached matrix is read-only, and an aligner may work in place.
        return starting_at(self.network, relation, start).scipy().copy()


@working("Reading the networks")
def problem_of(task: Task) -> Problem:
    network = task.network
    for kind in task.left, task.right:
        if not network.size(kind):
            raise QueryError(f"The type {kind} has no nodes, so there is nothing to align.")
    anchors = pairs_of(task, task.anchors) if task.anchors else np.zeros((0, 2), np.int64)
    left = Surroundings(network, task.left, task.evidence, task.right)
    right = Surroundings(network, task.right, task.evidence, task.left)
    shared = sorted(filter(network.size, left.reached() & right.reached()))
    profiles = left.profile(), right.profile()
    fields = sorted(profiles[0].keys() & profiles[1].keys())
    sides = [
        Side(
            network.size(around.kind),
            around.links(),
            {kind: around.features(kind) for kind in shared},
            {field: profile[field] for field in fields},
        )
        for around, profile in zip((left, right), profiles, strict=True)
    ]
    return Problem(sides[0], sides[1], anchors, network.budget)


@working("Reading the network")
def side_of(network: Network, kind: str, relations: Sequence[Relation]) -> Side:
    """One network, to be aligned with a copy of itself. The types next to it are its attributes."""
    around = Surroundings(network, kind, relations)
    within = {relation.name for relation in relations if relation.source == relation.target == kind}
    links = around.links()
    # Round trips would repeat the attributes, so they serve only a network that has no links of its own.
    own = [link for link in links if link.name in within]
    attributes = {end for _, end in around.direct}
    shared = sorted(filter(network.size, attributes if own else around.reached() - attributes))
    return Side(network.size(kind), own or links, {end: around.features(end) for end in shared}, around.profile())


def pairs_of(task: Task, relation: Relation) -> Nodes:
    """The edges of a relation between the two types, one (left, right) in each row."""
    pairs = np.column_stack(starting_at(task.network, relation, task.left).scipy().nonzero()).astype(np.int64)
    require_one_to_one(task, pairs, relation.name)
    return pairs


def require_one_to_one(task: Task, pairs: Nodes, origin: str) -> None:
    kinds = task.left, task.right
    for end in (0, 1):
        repeated = np.flatnonzero(np.bincount(pairs[:, end]) > 1)
        if len(repeated):
            node = _key(task.network, kinds[end], repeated[0])
            partners = pairs[pairs[:, end] == repeated[0], 1 - end]
            first, second = (_key(task.network, kinds[1 - end], partner) for partner in partners[:2])
            others = f" So do {len(repeated) - 1:,} more nodes of {kinds[end]}." if len(repeated) > 1 else ""
            raise QueryError(
                f"The pairs in {origin} conflict: {node} has both {first} and {second} as its counterpart.{others} "
                "Keep one pair for each node."
            )


def _key(network: Network, kind: str, position: int) -> str:
    return f"{kind}:{directory_of(network, kind).label(int(position))[0]}"


def _product(first: sparse.csr_array, second: sparse.csr_array) -> sparse.csr_array:
    """The product without the hubs in its middle, which say little. So it grows only as the edges do."""
    arriving, leaving = np.bincount(first.indices, minlength=first.shape[1]), np.diff(second.indptr)
    modest = np.flatnonzero(arriving * leaving <= PAIRS_PER_EDGE * (arriving + leaving))
    return first[:, modest] @ second[modest]


def _round_trip(name: str, out: sparse.csr_array, back: sparse.csr_array, directed: bool) -> Link:
    matrix = without_loops(_product(out, back.T.tocsr()))
    return Link(name, (matrix if directed else matrix.maximum(matrix.T)).sorted_indices(), directed)
