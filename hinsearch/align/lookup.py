"""`lookup`: a node's likely counterparts in the other network, with the evidence for each."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hinsearch.align.task import Task, joins, starting_at
from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import digest
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.network import Network
from hinsearch.engine.sparse import CSR
from hinsearch.errors import QueryError
from hinsearch.model.schema import choose
from hinsearch.nodes.resolve import NodeName, Place, node_at, resolve
from hinsearch.results import Node, Table, as_json
from hinsearch.store.alignments import Alignment, evidence_for, stored_alignments
from hinsearch.store.reading import loaded_version
from hinsearch.support.arguments import whole_number
from hinsearch.support.progress import working

LIKELY = 0.5
NEIGHBOURS_NAMED = 3


class Neighbour(NamedTuple):
    """A known pair: `here` is linked to the query, and `there` to the candidate."""

    here: Node
    there: Node


class Evidence(NamedTuple):
    # What spoke for the match, strongest first.
    kinds: Sequence[str]
    neighbours: Sequence[Neighbour]

    def __str__(self) -> str:
        parts = []
        if self.kinds:
            parts.append(f"by {', '.join(self.kinds)}")
        if self.neighbours:
            names = ", ".join(pair.here.name for pair in self.neighbours[:NEIGHBOURS_NAMED])
            if (more := len(self.neighbours) - NEIGHBOURS_NAMED) > 0:
                names += f" and {more} more"
            parts.append(f"both are linked to {names}")
        return "; ".join(parts)


class Counterpart(NamedTuple):
    rank: int
    type: str
    id: str
    name: str
    confidence: float
    known: bool
    evidence: Evidence


class LookupDocument(NamedTuple):
    query: Node
    relation: str
    method: str
    calibrated: bool
    results: Sequence[Counterpart]
    notes: Sequence[str]


class Counterparts(Table[Counterpart]):
    """The result of `lookup`, likeliest first. Unless it is `calibrated`, `confidence` holds a bare score."""

    def __init__(self, query: Node, alignment: Alignment, rows: Sequence[Counterpart], notes: Sequence[str]) -> None:
        heading = "confidence" if alignment.calibrated else "score"
        super().__init__([heading if name == "confidence" else name for name in Counterpart._fields], rows, notes)
        self.query = query
        self.relation = alignment.relation
        self.method = alignment.method
        self.calibrated = alignment.calibrated

    def records(self) -> list[dict[str, Any]]:
        return as_json(self.rows)

    def document(self) -> LookupDocument:
        return LookupDocument(self.query, self.relation, self.method, self.calibrated, self.rows, self.notes)


class Matches:
    """An alignment as seen from the type `here`. The anchors are those that the store has now."""

    def __init__(self, network: Network, alignment: Alignment, here: str) -> None:
        self.network, self.alignment, self.here = network, alignment, here
        self._forward = here == alignment.source
        self.there = alignment.target if self._forward else alignment.source
        anchors = network.schema.relations.get(alignment.anchors or "")
        anchors = anchors if anchors and joins(anchors, here, self.there) else None
        self._task = Task(network, alignment.source, alignment.target, anchors)
        self._anchors = starting_at(network, anchors, here).rows if anchors else None

    @property
    def stale(self) -> bool:
        if self._task.inputs == self.alignment.inputs:
            return False
        with self.network.snapshot.store.reading() as connection:
            return loaded_version(connection, self.alignment.relation) != self.alignment.inputs

    def known(self, node: int) -> list[int]:
        return self._anchors.row(node).nodes.tolist() if self._anchors else []

    def guessed(self, node: int, k: int, one_to_one: bool) -> list[tuple[int, float]]:
        """The best candidates with their weights, in the order of the file that align writes."""
        matrix = self.network.adjacency(self.network.schema.relations[self.alignment.relation])
        matrix = matrix.derive("one to one", _assigned) if one_to_one else matrix
        row = (matrix if self._forward else matrix.transposed).rows.row(node)
        best = np.argsort(-row.values, kind="stable")[:k]
        return list(zip(row.nodes[best].tolist(), row.values[best].tolist(), strict=True))

    def kinds(self, node: int, other: int) -> list[str]:
        keys = int(self.network.keys(self.here)[node]), int(self.network.keys(self.there)[other])
        return evidence_for(self.network.snapshot, self.alignment.relation, *(keys if self._forward else keys[::-1]))

    def shared_neighbours(self, node: int, other: int) -> list[tuple[int, int]]:
        """The known pairs that are linked to both nodes. Those with the fewest links say most, and come first."""
        if not self._anchors:
            return []
        here, there = self._neighbours
        near: Integers = here.row(node).nodes
        near = near[np.argsort(here.indptr[near + 1] - here.indptr[near], kind="stable")]
        anchored = near[(self._anchors.indptr[near + 1] > self._anchors.indptr[near]) & (near != node)]
        partners = self._anchors.indices[self._anchors.indptr[anchored]]
        shared = np.isin(partners, there.row(other).nodes)
        return list(zip(anchored[shared].tolist(), partners[shared].tolist(), strict=True))

    @cached_property
    def _neighbours(self) -> tuple[CSR, CSR]:
        return self._links(self.here, self.there), self._links(self.there, self.here)

    def _links(self, kind: str, other: str) -> CSR:
        @working("Finding neighbours")
        def build() -> Any:
            from hinsearch.align.problem import Side
            from hinsearch.align.sides import Surroundings

            links = Surroundings(self.network, kind, self._task.evidence, other).links()
            return Side(self.network.size(kind), links).adjacency()

        return Matrix(self.network.cache, digest("aligned neighbours", kind, self._task.inputs), build).rows


def lookup(
    network: Network, node: NodeName, *, k: int, one_to_one: bool, to: str | None, relation: str | None
) -> Counterparts:
    k = whole_number("k", k)
    to = network.schema.type_named(to) if to else None
    alignment, place = _locate(network, node, to, relation)
    matches = Matches(network, alignment, place.type)
    query = node_at(network, place)
    known = matches.known(place.position)
    found = [(other, 1.0) for other in known] or matches.guessed(place.position, k, one_to_one)
    rows = []
    for rank, (other, weight) in enumerate(found[:k], 1):
        counterpart = node_at(network, Place(matches.there, other))
        rows.append(Counterpart(rank, *counterpart, weight, bool(known), _evidence(matches, place.position, other)))
    return Counterparts(query, alignment, rows, [] if known else _notes(matches, query, rows, one_to_one))


def outdated(network: Network) -> list[str]:
    """The stored alignments that the graph has changed under."""
    return [made.relation for made in stored_alignments(network.snapshot) if Matches(network, made, made.source).stale]


def _locate(network: Network, node: NodeName, to: str | None, relation: str | None) -> tuple[Alignment, Place]:
    stored = {made.relation: made for made in reversed(stored_alignments(network.snapshot))}
    if not stored:
        raise QueryError("This store holds no alignment. Make one with `hinsearch align STORE --anchors RELATION`.")
    chosen = [stored[choose("alignment", relation, stored)]] if relation else list(stored.values())
    both_ways = [(made, *ends) for made in chosen for ends in ((made.source, made.target), (made.target, made.source))]
    directions = [(made, here) for made, here, there in both_ways if to in (None, there)]
    # Both networks often have a node of the same name. It is then taken from the first.
    place = resolve(network, node, directions[0][1] if directions else None)
    for made, here in directions:
        if here == place.type:
            return made, place
    pairs = "; ".join(f"{made.relation} aligns {made.source} with {made.target}" for made in chosen)
    raise QueryError(f"No alignment leads from {node_at(network, place)}{f' to {to}' if to else ''}: {pairs}.")


def _evidence(matches: Matches, position: int, other: int) -> Evidence:
    neighbours = [
        Neighbour(node_at(matches.network, Place(matches.here, a)), node_at(matches.network, Place(matches.there, b)))
        for a, b in matches.shared_neighbours(position, other)
    ]
    return Evidence(matches.kinds(position, other), neighbours)


def _notes(matches: Matches, query: Node, rows: Sequence[Counterpart], one_to_one: bool) -> list[str]:
    notes = list(matches.alignment.notes)
    if not rows:
        cause = "the assignment leaves it unmatched" if one_to_one else f"{matches.there} has no candidate for it"
        notes.insert(0, f"No good match for {query}: {cause}.")
    elif matches.alignment.calibrated and rows[0].confidence < LIKELY:
        notes.insert(0, f"No good match for {query}: every candidate is more likely wrong than right.")
    if matches.stale:
        notes.append(f"The store has changed since {matches.alignment.relation} was made. Run align again to renew it.")
    return notes


@working("Assigning")
def _assigned(weights: Any) -> Any:
    from hinsearch.align.candidates import only_assigned

    return only_assigned(weights)
