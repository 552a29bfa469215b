"""`lookup`: a node's likely counterparts in the other network, with the evidence for each."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hinsearch.align.task import Task, joins, starting_at
from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import Arrays, cache_key
from hinsearch.engine.network import Network
from hinsearch.errors import QueryError
from hinsearch.model.schema import choose
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import NodeName, Place, node_at, resolve
from hinsearch.results import Node, Table, as_json
from hinsearch.store.alignments import Alignment, Answer, evidence_for, stored_alignments
from hinsearch.store.reading import loaded_version
from hinsearch.support.arguments import whole_number
from hinsearch.support.progress import working

LIKELY = 0.5
NEIGHBOURS_NAMED = 3


class Neighbour(NamedTuple):
    """A known pair: `here` is linked to the query, and `there` to the candidate."""

    here: Node
    there: Node


class RelationPair(NamedTuple):
    """Relations that correspond: `here` links the query to a known pair, and `there` links the candidate to it."""

    here: str
    there: str


class Evidence(NamedTuple):
    # What spoke for the match, strongest first.
    kinds: Sequence[str]
    neighbours: Sequence[Neighbour]
    relations: Sequence[RelationPair] = ()

    def __str__(self) -> str:
        parts = []
        if self.kinds:
            parts.append(f"by {', '.join(self.kinds)}")
        if self.neighbours:
            names = ", ".join(pair.here.name for pair in self.neighbours[:NEIGHBOURS_NAMED])
            if (more := len(self.neighbours) - NEIGHBOURS_NAMED) > 0:
                names += f" and {more} more"
            parts.append(f"both are linked to {names}")
        if self.relations:
            parts.append(f"through {', '.join(map(' ≈ '.join, self.relations[:NEIGHBOURS_NAMED]))}")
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


class _LabelledEdges(NamedTuple):
    """One side's edges in compressed rows, each with the number of its link among the `names`."""

    indptr: Integers
    columns: Integers
    links: Integers
    names: NDArray[np.str_]

    def neighbours(self, node: int) -> Integers:
        return self.columns[self.indptr[node] : self.indptr[node + 1]]

    def relations(self, node: int, neighbour: int) -> list[str]:
        return self.names[self.links[self.indptr[node] + np.flatnonzero(self.neighbours(node) == neighbour)]].tolist()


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
        """The node's anchors, and the pairs that were answered with yes, less those that were answered with no."""
        known = self._anchors.row(node).nodes.tolist() if self._anchors else []
        for here, there, same in self._answers:
            if here == directory_of(self.network, self.here).label(node)[0]:
                others = directory_of(self.network, self.there).with_id(there)
                known = [each for each in known if each not in others] + others * same
        return known

    def guessed(self, node: int, k: int, one_to_one: bool) -> list[tuple[int, float]]:
        """The best candidates with their weights, in the order of the file that align writes."""
        matrix = self.network.adjacency(self.network.schema.relations[self.alignment.relation])
        matrix = matrix.derive("one to one", _assigned) if one_to_one else matrix
        row = (matrix if self._forward else matrix.transposed).rows.row(node)
        best = np.argsort(-row.values, kind="stable")[:k]
        return list(zip(row.nodes[best].tolist(), row.values[best].tolist(), strict=True))

    def evidence(self, node: int, other: int) -> Evidence:
        keys = int(self.network.keys(self.here)[node]), int(self.network.keys(self.there)[other])
        ends = sorted(keys) if self._task.within else keys if self._forward else keys[::-1]
        shared = self._shared_neighbours(node, other)
        neighbours = [
            Neighbour(node_at(self.network, Place(self.here, a)), node_at(self.network, Place(self.there, b)))
            for a, b in shared
        ]
        relations = [pair for a, b in shared for pair in self._relations((node, a), (other, b))]
        kinds = evidence_for(self.network.snapshot, self.alignment.relation, *ends)
        return Evidence(kinds, neighbours, list(dict.fromkeys(relations)))

    def _shared_neighbours(self, node: int, other: int) -> list[tuple[int, int]]:
        """The known pairs that are linked to both nodes. Those with the fewest links say most, and come first."""
        if not self._anchors and not self._task.within:
            return []
        here, there = self._edges
        near = sorted(set(here.neighbours(node).tolist()), key=lambda each: (len(here.neighbours(each)), each))
        theirs = set(there.neighbours(other).tolist())
        if self._task.within:
            return [(each, each) for each in near if each in theirs]
        assert self._anchors
        return [
            (each, partner) for each in near for partner in self._anchors.row(each).nodes.tolist() if partner in theirs
        ]

    def _relations(self, edge: tuple[int, int], other: tuple[int, int]) -> list[RelationPair]:
        """The corresponding relations among those of an edge here and those of an edge there."""
        pairs = product(self._edges[0].relations(*edge), self._edges[1].relations(*other))
        return [RelationPair(*pair) for pair in pairs if (pair if self._forward else pair[::-1]) in self._corresponding]

    @cached_property
    def _corresponding(self) -> set[tuple[str, str]]:
        return {(left, right) for left, right, *_ in self.alignment.correspondences}

    @cached_property
    def _answers(self) -> list[Answer]:
        given = [Answer(*each) for each in self.alignment.answers]
        turned = [Answer(target, source, same) for source, target, same in given]
        return given + turned if self._task.within else given if self._forward else turned

    @cached_property
    def _edges(self) -> tuple[_LabelledEdges, _LabelledEdges]:
        return self._read_edges(self.here, self.there), self._read_edges(self.there, self.here)

    def _read_edges(self, kind: str, other: str) -> _LabelledEdges:
        @working("Finding neighbours")
        def build() -> Arrays:
            from hinsearch.align.problem import Side
            from hinsearch.align.sides import Surroundings

            links = Surroundings(self.network, kind, self._task.evidence, None if self._task.within else other).links()
            edges = Side(self.network.size(kind), links).edges
            indptr = np.searchsorted(edges.rows, np.arange(self.network.size(kind) + 1))
            names = np.array([link.name for link in links], str)
            return {"indptr": indptr, "columns": edges.columns, "links": edges.labels // 2, "names": names}

        return _LabelledEdges(**self.network.cache.arrays(cache_key("aligned edges", kind, self._task.key), build))


def lookup(
    network: Network, node: NodeName, *, k: int, one_to_one: bool, to: str | None, relation: str | None
) -> Counterparts:
    k = whole_number("k", k)
    to = network.schema.type_named(to) if to else None
    alignment, place = _locate(network, node, to, relation)
    matches = Matches(network, alignment, place.type)
    query = node_at(network, place)
    known = matches.known(place.position)
    found = [(other, 1.0) for other in known]
    # In one table, a node with a known duplicate may have more.
    if not known or matches.here == matches.there:
        found += [each for each in matches.guessed(place.position, k, one_to_one) if each[0] not in known]
    rows = []
    for rank, (other, weight) in enumerate(found[:k], 1):
        counterpart = node_at(network, Place(matches.there, other))
        rows.append(Counterpart(rank, *counterpart, weight, other in known, matches.evidence(place.position, other)))
    return Counterparts(query, alignment, rows, [] if known else _notes(matches, query, rows, one_to_one))


def outdated(network: Network) -> list[str]:
    """The stored alignments that the graph has changed under."""
    return [made.relation for made in stored_alignments(network.snapshot) if Matches(network, made, made.source).stale]


def alignments_named(network: Network, relation: str | None) -> list[Alignment]:
    """The stored alignment of that name or, without a name, all of them with the newest first."""
    stored = {made.relation: made for made in reversed(stored_alignments(network.snapshot))}
    if not stored:
        raise QueryError("This store holds no alignment. Make one with `hinsearch align STORE --anchors RELATION`.")
    return [stored[choose("alignment", relation, stored)]] if relation else list(stored.values())


def _locate(network: Network, node: NodeName, to: str | None, relation: str | None) -> tuple[Alignment, Place]:
    chosen = alignments_named(network, relation)
    both_ways = [(made, *ends) for made in chosen for ends in ((made.source, made.target), (made.target, made.source))]
    directions = [(made, here) for made, here, there in both_ways if to in (None, there)]
    # Both networks often have a node of the same name. It is then taken from the first.
    place = resolve(network, node, directions[0][1] if directions else None)
    for made, here in directions:
        if here == place.type:
            return made, place
    pairs = "; ".join(f"{made.relation} aligns {made.source} with {made.target}" for made in chosen)
    raise QueryError(f"No alignment leads from {node_at(network, place)}{f' to {to}' if to else ''}: {pairs}.")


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
