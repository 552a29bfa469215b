"""A snapshot of a store, seen as matrices."""

from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVarTuple

import numpy as np

from hinsearch.engine.arrays import Integers, Mask
from hinsearch.engine.cache import Arrays, Cache, Memo, Value, digest
from hinsearch.engine.matrix import Matrix, with_values
from hinsearch.model.conditions import Condition
from hinsearch.model.metapath import Step, Stop
from hinsearch.model.schema import Relation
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
        ends = [self.node_version(kind) for kind in (counted.source, counted.target)]
        key = digest("count", self.snapshot.version(edge_table(relation)), ends)
        return int(self.cache.array(key, lambda: self.snapshot.edge_count(counted)))

    def keys(self, kind: str) -> Keys:
        """The store's key of the node at each position."""
        return self._numbering(kind)["keys"]

    def node_version(self, kind: str) -> str:
        """Changes with the type's nodes, names and attributes."""
        return self.snapshot.version(node_table(kind))

    def vectors_version(self, kind: str) -> str | None:
        """Changes with the type's vectors. None if it has none."""
        if vector_table(kind) not in self.snapshot.versions:
            return None
        return digest(self.snapshot.version(vector_table(kind)), self.node_version(kind))

    def vectors(self, kind: str) -> Vectors | None:
        """A row of length 1 for each node, and of zeros for one without a vector. None if the type has none."""
        if (version := self.vectors_version(kind)) is None:
            return None
        return self.cache.array(digest("vectors", version), lambda: unit_vectors(self.snapshot, kind, self.budget))

    def adjacency(self, relation: Relation) -> Matrix:
        """The weights of a relation's edges, sources by targets."""
        ends = [self._numbering(kind)["digest"].item() for kind in (relation.source, relation.target)]
        key = digest("adjacency", self.snapshot.version(edge_table(relation.name)), ends)
        matrix = Matrix(self.cache, key, lambda: self._read_adjacency(relation))
        if relation.symmetric:
            matrix.transposed = matrix
        return matrix

    def step(self, step: Step) -> Matrix:
        """The weights of the edges that a step can take."""
        matrix = self.adjacency(step.relation)
        if step.start.conditions or step.end.conditions:
            ends = (step.start, step.end) if step.forward else (step.end, step.start)
            label = digest([(stop, self.node_version(stop.type)) for stop in ends])
            matrix = matrix.derive(label, lambda whole: self._restrict(whole, *ends))
        return matrix if step.forward else matrix.transposed

    def counts(self, steps: Iterable[Step]) -> list[Matrix]:
        """The matrices whose product counts the paths along some steps."""
        return [self.step(step) for step in steps]

    def walks(self, steps: Iterable[Step]) -> list[Matrix]:
        """The matrices whose product gives the chances of a walk along some steps."""
        return [self.step(step).transitions for step in steps]

    def mask(self, stop: Stop) -> Mask:
        """Which nodes of a type meet the conditions."""
        key = digest("mask", stop, self.node_version(stop.type))
        return self.cache.array(key, lambda: self._evaluate(stop.type, stop.conditions))

    def _evaluate(self, kind: str, conditions: tuple[Condition, ...]) -> Mask:
        mask = np.ones(self.size(kind), bool)
        for condition in conditions:
            # A node without a name goes by its id.
            names = ["name", "id"] if condition.attribute == "name" else [condition.attribute]
            values = [row[0] if row[0] is not None else row[-1] for row in self.snapshot.columns(kind, names)]
            passing = {value for value in set(values) if condition.holds(value)}
            mask &= np.fromiter(map(passing.__contains__, values), bool, len(values))
        return mask

    def _restrict(self, matrix: Any, sources: Stop, targets: Stop) -> Any:
        kept = np.repeat(self.mask(sources), np.diff(matrix.indptr)) & self.mask(targets)[matrix.indices]
        return with_values(matrix, matrix.data * kept)

    def _numbering(self, kind: str) -> Arrays:
        # Matrices depend on the digest alone, so they outlive an edit of names or attributes.
        def build() -> Arrays:
            keys = self.snapshot.keys(kind)
            return {"keys": keys, "digest": np.array(digest(keys))}

        return self.cache.arrays(digest("keys", self.node_version(kind)), build)

    def _read_adjacency(self, relation: Relation) -> Any:
        from scipy.sparse import csr_array, diags_array

        source_keys, target_keys = self.keys(relation.source), self.keys(relation.target)
        with working(f"Reading {relation.name}"):
            sources, targets, weights = self.snapshot.edges(relation, source_keys)
            rows, columns = _positions(source_keys, sources), _positions(target_keys, targets)
            # Plain SQL can add an edge to a node that does not exist.
            if not (whole := (rows >= 0) & (columns >= 0)).all():
                rows, columns, weights = rows[whole], columns[whole], weights[whole]
            matrix = csr_array((weights, (rows, columns)), shape=(len(source_keys), len(target_keys)))
        if relation.symmetric:
            matrix = matrix + (matrix - diags_array(matrix.diagonal())).T
        return matrix if relation.weighted else matrix.sign()


def memoize(function: Callable[[Network, *Arguments], Value]) -> Callable[[Network, *Arguments], Value]:
    """Keep a function's results with the network that it is given, until the store changes."""

    @wraps(function)
    def recall(network: Network, *arguments: *Arguments) -> Value:
        return network.memo.built((function, arguments), function, network, *arguments)

    return recall


def _positions(keys: Keys, wanted: Keys) -> Integers:
    """The position of each wanted key, or -1."""
    if not len(keys) or not len(wanted):
        return np.full(len(wanted), -1)
    if keys[-1] - keys[0] == len(keys) - 1 and keys[0] <= wanted.min() and wanted.max() <= keys[-1]:
        return np.subtract(wanted, keys[0], out=np.empty(len(wanted), np.int32), casting="unsafe")
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1).astype(np.int32)
