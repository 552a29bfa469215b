"""A snapshot of a store, seen as matrices."""

from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVarTuple

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.cache import Arrays, Cache, Memo, Value, cache_key, versioned
from hinsearch.engine.matrix import Matrix, scale_rows, with_values
from hinsearch.engine.nearest import Nearest, NearestMatrix
from hinsearch.engine.query import Outsider
from hinsearch.engine.sparse import Vector
from hinsearch.engine.wildcard import Wildcard
from hinsearch.errors import QueryError
from hinsearch.model.conditions import OPERATORS, Condition
from hinsearch.model.metapath import ANY, NEAR, Step, Stop
from hinsearch.model.schema import Relation
from hinsearch.store.alignments import stored_alignments
from hinsearch.store.cache_folder import tag_of
from hinsearch.store.layout import edge_table, node_table, vector_table
from hinsearch.store.reading import Keys, Snapshot
from hinsearch.store.vectors import Vectors, unit_vectors
from hinsearch.support import memory
from hinsearch.support.progress import working

Arguments = TypeVarTuple("Arguments")


class Options(NamedTuple):
    """How a graph was opened. `hinsearch.open` describes each."""

    memory: str | int | None = None
    one_shot: bool = False
    shared: bool = False


class Network:
    """The nodes of each type have positions from 0, in the store's order: these are the rows and columns."""

    def __init__(self, snapshot: Snapshot, cache: Cache, options: Options) -> None:
        self.snapshot = snapshot
        self.schema = snapshot.schema
        self.cache = cache
        self.options = options
        self.compiled = not options.one_shot
        # For whatever is worth keeping between queries, until the store changes.
        self.memo = Memo(256)

    @cached_property
    def budget(self) -> int:
        return memory.budget(self.options.memory)

    def size(self, kind: str) -> int:
        return len(self.keys(kind))

    def edge_count(self, relation: str) -> int:
        counted = self.schema.relations[relation]
        key = cache_key("count", self.edges_key(counted))
        return int(self.cache.array(key, lambda: self.snapshot.edge_count(counted)))

    def keys(self, kind: str) -> Keys:
        """The store's key of the node at each position."""
        return self._numbering(kind)["keys"]

    def node_version(self, kind: str) -> str:
        """Changes with the type's nodes, names and attributes."""
        return tag_of(kind) + self._version(node_table(kind))

    def vectors_version(self, kind: str) -> str | None:
        """Changes with the type's vectors. None if it has none."""
        if vector_table(kind) not in self.snapshot.versions:
            return None
        return cache_key(self._version(vector_table(kind)), self.node_version(kind))

    def vectors(self, kind: str) -> Vectors | None:
        """A row of length 1 for each node, and of zeros for one without a vector. None if the type has none."""
        if (version := self.vectors_version(kind)) is None:
            return None
        return self.cache.array(cache_key("vectors", version), lambda: unit_vectors(self.snapshot, kind, self.budget))

    @cached_property
    def guessed(self) -> frozenset[str]:
        """The relations that `align` made, whose weights say how sure each link is."""
        return frozenset(alignment.relation for alignment in stored_alignments(self.snapshot))

    def numbering_version(self, kind: str) -> str:
        """Changes when a type gains or loses nodes. Matrices depend on this alone, so they outlive an edit of names."""
        return str(self._numbering(kind)["version"])

    def edges_key(self, relation: Relation) -> str:
        """Changes with a relation's edges."""
        ends = [self.numbering_version(kind) for kind in (relation.source, relation.target)]
        return cache_key("adjacency", self._version(edge_table(relation.name)), ends)

    def before_additions(self, kind: str) -> "Network | None":
        """The network at an earlier moment, if a type has only gained a few nodes since."""
        return None

    def adjacency(self, relation: Relation) -> Matrix:
        """The weights of a relation's edges, sources by targets."""
        matrix = Matrix(self.cache, self.edges_key(relation), lambda: self._read_adjacency(relation))
        if relation.symmetric:
            matrix.transposed = matrix
        return matrix

    def edges(self, relation: Relation) -> tuple[Integers, Integers, Floats]:
        """The sources, targets and weights of the entries of `adjacency`, without caching them."""
        return self._placed(relation, *self.snapshot.edges(relation, self.keys(relation.source)))

    def _placed(
        self, relation: Relation, sources: Keys, targets: Keys, weights: Floats
    ) -> tuple[Integers, Integers, Floats]:
        rows, columns = positions(self.keys(relation.source), sources), positions(self.keys(relation.target), targets)
        # Plain SQL can add an edge to a node that does not exist.
        if not (whole := (rows >= 0) & (columns >= 0)).all():
            rows, columns, weights = rows[whole], columns[whole], weights[whole]
        if not relation.symmetric:
            return rows, columns, weights
        back = rows != columns
        return np.append(rows, columns[back]), np.append(columns, rows[back]), np.append(weights, weights[back])

    def wildcard(self, start: str, end: str) -> Wildcard:
        return self.memo.built(("wildcard", start, end), Wildcard, self, start, end)

    def step(self, step: Step) -> Matrix:
        """The weights of the edges that a step can take."""
        if step.relation.name == NEAR:
            return self._nearest(step)
        if step.start.paired:
            return self.step(step.reversed()).transposed
        if step.relation.name == ANY:
            wildcard = self.wildcard(step.start.type, step.end.type)
            matrix = wildcard.apart() if step.end.paired else wildcard.merged()
        else:
            matrix = self.adjacency(step.relation) if step.forward else self.adjacency(step.relation).transposed
            matrix.outside_row = lambda outsider: outsider.links.get(step.unrestricted(), Vector.zero())
        return self._restricted(matrix, step) if step.restricted else matrix

    def counts(self, steps: Iterable[Step]) -> list[Matrix]:
        """The matrices whose product counts the paths along some steps."""
        return [self.step(step) for step in steps]

    def walks(self, steps: Iterable[Step]) -> list[Matrix]:
        """The matrices whose product gives the chances of a walk along some steps.

        A guessed link is never taken with more than its confidence, so a walk may get lost there.
        """

        def capped(rows: Any) -> Any:
            return scale_rows(rows, 1 / np.maximum(rows.sum(axis=1), 1))

        return [
            self.step(step).derive("capped", capped, by_row=True)
            if step.relation.name in self.guessed
            else self.step(step).transitions
            for step in steps
        ]

    def mask(self, stop: Stop) -> Mask:
        """Which nodes of a type meet the conditions."""
        key = cache_key("mask", stop, self.node_version(stop.type))
        return self.cache.array(key, lambda: self._evaluate(stop.type, stop.conditions))

    def _evaluate(self, kind: str, conditions: tuple[Condition, ...]) -> Mask:
        mask = np.ones(self.size(kind), bool)
        for condition in conditions:
            # A node without a name goes by its id.
            names = ["name", "id"] if condition.attribute == "name" else [condition.attribute]
            values = [row[0] if row[0] is not None else row[-1] for row in self.snapshot.columns(kind, names)]
            passing = condition.passing(values)
            mask &= np.fromiter(map(passing.__contains__, values), bool, len(values))
        return mask

    def _restricted(self, whole: Matrix, step: Step) -> Matrix:
        """An outsider has no attributes, so the conditions on the step's start do not apply to it."""

        def passing(ends: Integers, weights: Floats) -> Mask:
            nodes = self.wildcard(step.start.type, step.end.type).nodes()[ends] if step.end.paired else ends
            tests: list[Any] = [OPERATORS[each.operator](weights, float(each.value)) for each in step.conditions]
            return np.logical_and.reduce([self.mask(step.end)[nodes], *tests])

        def build() -> Any:
            matrix = whole.scipy()
            starting = np.repeat(self.mask(step.start), np.diff(matrix.indptr))
            return with_values(matrix, matrix.data * (starting & passing(matrix.indices, matrix.data)))

        def outside_row(outsider: Outsider) -> Vector:
            row = whole.outside_row(outsider)
            return row.where(passing(*row))

        return Matrix(self.cache, cache_key("restricted", whole.key, self._conditions_key(step)), build, outside_row)

    def _conditions_key(self, step: Step) -> object:
        return step.conditions, [(stop, self.node_version(stop.type)) for stop in (step.start, step.end)]

    def _nearest(self, step: Step) -> Matrix:
        kind = step.start.type
        if (vectors := self.vectors(kind)) is None:
            raise QueryError(f"The step ~ needs vectors, and {kind} has none. Make them with `hinsearch embed`.")
        key = cache_key("nearest", self.vectors_version(kind), self._conditions_key(step))
        return NearestMatrix(self.cache, key, Nearest(vectors, self.mask(step.start), self.mask(step.end)))

    def _version(self, table: str) -> str:
        return versioned(table, self.snapshot.version(table))

    def _numbering(self, kind: str) -> Arrays:
        key = cache_key("keys", self._version(node_table(kind)))
        return self.cache.arrays(key, lambda: numbering(kind, self.snapshot.keys(kind)))

    def _read_adjacency(self, relation: Relation) -> Any:
        with working(f"Reading {relation.name}"):
            return self._matrix_of(relation, *self.edges(relation))

    def _matrix_of(self, relation: Relation, rows: Integers, columns: Integers, weights: Floats) -> Any:
        from scipy.sparse import csr_array

        matrix = csr_array((weights, (rows, columns)), shape=(self.size(relation.source), self.size(relation.target)))
        return matrix if relation.weighted else matrix.sign()


def numbering(kind: str, keys: Keys) -> Arrays:
    """The version is made from the ends of each run of consecutive keys, which are few."""
    gaps = np.flatnonzero(keys[1:] - keys[:-1] != 1)
    return {"keys": keys, "version": np.array(versioned(kind, keys[:1], keys[gaps], keys[gaps + 1], keys[-1:]))}


def memoize(function: Callable[[Network, *Arguments], Value]) -> Callable[[Network, *Arguments], Value]:
    """Keep a function's results with the network that it is given, until the store changes."""

    @wraps(function)
    def recall(network: Network, *arguments: *Arguments) -> Value:
        return network.memo.built((function, arguments), function, network, *arguments)

    return recall


def positions(keys: Keys, wanted: Keys) -> Integers:
    """The position of each wanted key, or -1."""
    if not len(keys) or not len(wanted):
        return np.full(len(wanted), -1)
    if keys[-1] - keys[0] == len(keys) - 1 and keys[0] <= wanted.min() and wanted.max() <= keys[-1]:
        return np.subtract(wanted, keys[0], out=np.empty(len(wanted), np.int32), casting="unsafe")
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1).astype(np.int32)
