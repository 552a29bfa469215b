"""From a store to a problem: each side's links, shared types and profile, and the anchors."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy import sparse

from hinsearch.align.events import events_of
from hinsearch.align.problem import Link, Problem, Side, Visits, marks, no_pairs, without_loops
from hinsearch.align.scores import Floats, Nodes
from hinsearch.align.task import Task, starting_at
from hinsearch.align.values import points_in
from hinsearch.engine.network import Network
from hinsearch.errors import QueryError
from hinsearch.model.placeholders import is_placeholder
from hinsearch.model.schema import Relation
from hinsearch.nodes.directory import directory_of
from hinsearch.store.alignments import Answer
from hinsearch.support.progress import working

# A node in the middle of a path may join this many pairs for each of its edges: a paper may have 50 authors.
PAIRS_PER_EDGE = 25
# The attributes that place a node in space and time.
AXES = ("lat", "latitude"), ("lon", "lng", "long", "longitude"), ("time", "timestamp", "datetime")
# The id of a check-in's cell, such as "39.71,-104.93" or "39.71,-104.93 2011-09-28 10:00:00".
CELL = re.compile(r"(-?\d{1,2}(?:\.\d+)?),(-?\d{1,3}(?:\.\d+)?)(?: (\d{4}-\d\d-\d\d [\d:]+))?")


class Surroundings:
    """What the nodes of one type reach, along `relations`."""

    def __init__(self, network: Network, kind: str, relations: Sequence[Relation], other: str | None = None) -> None:
        """A type next to `kind` is private, unless the type `other` shares it."""
        self.network, self.kind, self.relations = network, kind, relations
        self.direct = list(self.steps(kind))
        shared = self._used_by(other) if other else set()
        self.private = [(relation, end) for relation, end in self.direct if end not in shared]

    def links(self) -> list[Link]:
        """Relations within the type, round trips through a private type, and those with a step within that type."""
        links = [self._link(relation) for relation in self._within(self.kind)]
        for relation, middle in self.private:
            out = self._matrix(relation, self.kind)
            links.append(_round_trip(relation.name, out, out, False))
            for inner in self._within(middle):
                onward = _product(out, self._matrix(inner, middle))
                links.append(_round_trip(f"{relation.name}-{inner.name}", onward, out, inner.directed))
        return [link for link in links if link.matrix.nnz]

    def reached(self) -> set[str]:
        """The types one step away, or two through a private type."""
        beyond = {end for _, middle in self.private for _, end in self.steps(middle)}
        return ({end for _, end in self.direct} | beyond) - {self.kind}

    def features(self, kind: str) -> sparse.csr_array:
        """The weight of the paths from each node to each node of a reached type."""
        paths = [self._matrix(relation, self.kind) for relation, end in self.direct if end == kind]
        for relation, middle in self.private:
            onward = [self._matrix(second, middle) for second, end in self.steps(middle) if end == kind]
            paths += [_product(self._matrix(relation, self.kind), matrix) for matrix in onward]
        total = sum(paths[1:], paths[0]).sorted_indices()
        # Two nodes have nothing in common by both leading to NA.
        real = [not is_placeholder(text) for (text,) in self.network.snapshot.columns(kind, ["id"])]
        total.data *= np.array(real, bool)[total.indices]
        total.eliminate_zeros()
        return total

    def profile(self) -> dict[str, list[str]]:
        """The names and attributes that some node has. A node without a name has none here: its id is no evidence."""
        return self.texts(self.kind, ["name", *self.network.schema.attributes[self.kind]])

    def vectors(self) -> dict[str, Floats]:
        """The nodes' own vectors, and the sum of those of the first neighbouring type that has any, such as papers."""
        found: dict[str, Floats] = {}
        if (own := self.network.vectors(self.kind)) is not None:
            found["vectors"] = own
        for _, end in self.direct:
            if (theirs := self.network.vectors(end)) is not None:
                return {**found, "neighbours' vectors": self.features(end).astype(np.float32) @ theirs}
        return found

    def visits(self) -> Visits | None:
        """The places and times of the nodes themselves, and of the types that they reach."""
        parts = []
        for kind in [self.kind, *sorted(self.reached())]:
            if (points := self.points(kind)) is not None:
                own = kind == self.kind
                parts.append((sparse.eye_array(len(points), format="csr") if own else self.features(kind), points))
        if not parts:
            return None
        counts, points = zip(*parts, strict=True)
        return Visits(sparse.hstack(counts, format="csr"), np.vstack(points))

    def points(self, kind: str) -> Floats | None:
        """Where and when each node of a type is, by its attributes or by an id that a schema made of a check-in."""
        named = [name for name in self.network.schema.attributes[kind] if any(name.lower() in axis for axis in AXES)]
        texts = self.texts(kind, named) if named else {}
        axes = [next((texts[name] for name in axis if name in texts), None) for axis in AXES]
        if not named and self.network.size(kind) and CELL.fullmatch(directory_of(self.network, kind).label(0)[0]):
            cells = [CELL.fullmatch(text) for (text,) in self.network.snapshot.columns(kind, ["id"])]
            axes = [[(cell and cell[group]) or "" for cell in cells] for group in (1, 2, 3)]
        # A row's own time is compared with its profile.
        if kind == self.kind and not axes[0]:
            return None
        return points_in(axes, self.network.size(kind))

    def texts(self, kind: str, columns: Sequence[str]) -> dict[str, list[str]]:
        """The columns that hold a value, by their names in lower case. A placeholder such as NA is no value."""
        values = zip(*self.network.snapshot.columns(kind, columns), strict=True)
        texts = ([_text(value) for value in column] for column in values)
        return {name.lower(): column for name, column in zip(columns, texts, strict=False) if any(column)}

    def _used_by(self, other: str) -> set[str]:
        """The types next to `other`, and those that its own types point to, as its posts do to words."""
        near = {end for _, end in self.steps(other)}
        own = near - {end for _, end in self.direct}
        return near | {each.target for each in self.relations if each.source in own and not self._is_pairing(each)}

    def _is_pairing(self, relation: Relation) -> bool:
        """Whether no node has two edges, as between the papers of two libraries: both types then stay private."""
        rows = self.network.adjacency(relation).rows
        return max(np.diff(rows.indptr).max(initial=0), np.bincount(rows.indices).max(initial=0)) <= 1

    def steps(self, kind: str) -> Iterator[tuple[Relation, str]]:
        for relation in self.relations:
            if (relation.source == kind) != (relation.target == kind):
                yield relation, relation.target if relation.source == kind else relation.source

    def _within(self, kind: str) -> list[Relation]:
        return [relation for relation in self.relations if relation.source == relation.target == kind]

    def _link(self, relation: Relation) -> Link:
        # Not through the cache, in which a knowledge graph would leave thousands of small matrices.
        rows, columns, weights = self.network.edges(relation)
        ends = rows.astype(np.int32), columns.astype(np.int32)
        matrix = sparse.csr_array((weights, ends), shape=(self.network.size(self.kind),) * 2)
        matrix.eliminate_zeros()
        return Link(relation.name, matrix, relation.directed)

    def _matrix(self, relation: Relation, start: str) -> sparse.csr_array:
        # A copy, as the cached matrix is read-only, and an aligner may work in place.
        return starting_at(self.network, relation, start).scipy().copy()


@working("Reading the networks")
def problem_of(task: Task, answers: Sequence[Answer] = ()) -> Problem:
    network = task.network
    for kind in task.left, task.right:
        if not network.size(kind):
            raise QueryError(f"The type {kind} has no nodes, so there is nothing to align.")
    left, right = [_table(task)] * 2 if task.within else _sides(task)
    given = pairs_of(task, task.anchors) if task.anchors else no_pairs()
    confirmed, rejected = (_answered(task, [each for each in answers if each.answer is same]) for same in (True, False))
    shape = left.size, right.size
    if task.within:
        given, confirmed, rejected = (np.vstack([pairs, pairs[:, ::-1]]) for pairs in (given, confirmed, rejected))
    # An answer counts for more than the relation of anchors.
    known = np.column_stack((marks(np.vstack([given, confirmed]), shape).sign() > marks(rejected, shape)).nonzero())
    events = cache(lambda: events_of([Surroundings(network, kind, task.evidence) for kind in (task.left, task.right)]))
    problem = Problem(
        left,
        right,
        no_pairs(),
        network.budget,
        rejected=rejected,
        reviewed=confirmed,
        within=task.within,
        read_events=events,
    )
    return problem.knowing(known[known[:, 0] != known[:, 1]] if task.within else known)


def _sides(task: Task) -> list[Side]:
    network = task.network
    both = (
        Surroundings(network, task.left, task.evidence, task.right),
        Surroundings(network, task.right, task.evidence, task.left),
    )
    shared = sorted(filter(network.size, both[0].reached() & both[1].reached()))
    profiles = [around.profile() for around in both]
    fields = sorted(profiles[0].keys() & profiles[1].keys())
    vectors = [around.vectors() for around in both]
    comparable = [
        name for name, rows in vectors[0].items() if name in vectors[1] and rows.shape[1] == vectors[1][name].shape[1]
    ]
    return [
        Side(
            network.size(around.kind),
            around.links(),
            {kind: around.features(kind) for kind in shared},
            {field: profile[field] for field in fields},
            {name: own[name] for name in comparable},
            around.visits(),
        )
        for around, profile, own in zip(both, profiles, vectors, strict=True)
    ]


def _table(task: Task) -> Side:
    """One type, to be compared with itself. Two rows of one entity have the very same neighbours, so all is shared."""
    around = Surroundings(task.network, task.left, task.evidence)
    size = task.network.size(task.left)
    shared = {kind: around.features(kind) for kind in sorted(filter(task.network.size, around.reached()))}
    if links := around.links():
        shared["neighbours"] = without_loops(Side(size, links).adjacency())
    return Side(size, (), shared, around.profile(), around.vectors(), around.visits())


def _answered(task: Task, answers: Sequence[Answer]) -> Nodes:
    """The pairs of those answers whose nodes are still there."""
    found = [
        directory_of(task.network, task.left).with_id(source) + directory_of(task.network, task.right).with_id(target)
        for source, target, _ in answers
    ]
    return np.array([pair for pair in found if len(pair) == 2], np.int64).reshape(-1, 2)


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
    return np.column_stack(starting_at(task.network, relation, task.left).scipy().nonzero()).astype(np.int64)


def _text(value: object) -> str:
    text = "" if value is None else str(value).strip()
    return "" if is_placeholder(text) else text


def _product(first: sparse.csr_array, second: sparse.csr_array) -> sparse.csr_array:
    """The product without the hubs in its middle, which say little. So it grows only as the edges do."""
    arriving, leaving = np.bincount(first.indices, minlength=first.shape[1]), np.diff(second.indptr)
    modest = np.flatnonzero(arriving * leaving <= PAIRS_PER_EDGE * (arriving + leaving))
    return first[:, modest] @ second[modest]


def _round_trip(name: str, out: sparse.csr_array, back: sparse.csr_array, directed: bool) -> Link:
    matrix = without_loops(_product(out, back.T.tocsr()))
    return Link(name, (matrix if directed else matrix.maximum(matrix.T)).sorted_indices(), directed)
