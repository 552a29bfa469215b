"""Sort a graph whose nodes and edges carry labels into types and relations."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.errors import InputError, TooLargeError
from hinsearch.model.schema import Relation
from hinsearch.readers.names import UNTYPED, distinct, listing, renaming_note, valid_name
from hinsearch.store.batches import Batch, Edges, Guessed, Nodes
from hinsearch.store.contents import paired
from hinsearch.store.layout import KEY
from hinsearch.store.numbering import IdColumn, Places, encode, joined, number

EDGES_PER_BATCH = 2**20


class Direction(Enum):
    """Whether a label's edges are directed."""

    ALWAYS = auto()
    NEVER = auto()
    # Between two types, a format that has only arrows says nothing by them.
    WITHIN_TYPE = auto()
    # Within a type, unless each edge is also there in reverse.
    UNLESS_MIRRORED = auto()
    # The format does not say. An undirected list has each edge one way round, or each edge both ways.
    IF_RECIPROCATED = auto()


class EdgeGroup(NamedTuple):
    """The edges of one label between two types. A weight that was not given is NaN."""

    label: str
    direction: Direction
    source_type: str
    target_type: str
    sources: Places
    targets: Places
    weights: NDArray[np.float64]

    def as_relation(self, name: str) -> tuple[Relation, "EdgeGroup"]:
        """The relation that the edges make, and those of them that it holds."""
        within = self.source_type == self.target_type
        kept = self
        direction = self.direction
        if within and direction in (Direction.UNLESS_MIRRORED, Direction.IF_RECIPROCATED) and self._is_mirrored():
            direction = Direction.NEVER
            kept = self._only(self.sources <= self.targets)
        elif direction is Direction.IF_RECIPROCATED and not self._is_reciprocated():
            direction = Direction.NEVER
        directed = direction is Direction.ALWAYS or (within and direction is not Direction.NEVER)
        return Relation(name, self.source_type, self.target_type, directed, not np.isnan(self.weights).all()), kept

    def batches(self, relation: Relation, ids: pa.Array) -> Iterator[Edges]:
        for first in range(0, len(self.sources), EDGES_PER_BATCH):
            part = self._only(slice(first, first + EDGES_PER_BATCH))
            weights = np.nan_to_num(part.weights, nan=1) if relation.weighted else None
            yield Edges(relation, ids.take(part.sources), ids.take(part.targets), weights)

    def _only(self, kept: slice | NDArray[np.bool_]) -> "EdgeGroup":
        return self._replace(sources=self.sources[kept], targets=self.targets[kept], weights=self.weights[kept])

    def _is_reciprocated(self) -> bool:
        back = paired(self.targets, self.sources)[self.sources != self.targets]
        return bool(np.isin(back, paired(self.sources, self.targets)).any())

    def _is_mirrored(self) -> bool:
        forth = np.lexsort((self.weights, self.targets, self.sources))
        back = np.lexsort((self.weights, self.sources, self.targets))
        pairs = (self.sources, self.targets), (self.targets, self.sources), (self.weights, self.weights)
        return all(np.array_equal(one[forth], other[back], equal_nan=True) for one, other in pairs)


def one_way_round(sources: Places, targets: Places, types: Places) -> tuple[Places, Places]:
    """Undirected edges, each turned like the first one between the same two types."""
    starts, ends = types[sources], types[targets]
    pairs = paired(np.minimum(starts, ends), np.maximum(starts, ends))
    _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
    turned = starts != starts[first][pair]
    return np.where(turned, targets, sources), np.where(turned, sources, targets)


MAX_LABELS = 5000


class Identities(NamedTuple):
    """Edges name nodes by `keys`, which are unique across types."""

    keys: pa.Array
    ids: pa.Array
    types: pa.Array


def untyped(keys: pa.Array) -> Identities:
    return Identities(keys, keys, pa.repeat(UNTYPED, len(keys)))


class LabelledGraph:
    """Collects nodes and edges in any order. `unlisted` identifies the nodes that only an edge names."""

    def __init__(self, unlisted: Callable[[pa.Array], Identities] = untyped) -> None:
        self.unlisted = unlisted
        self.declared: dict[str, Relation] = {}
        self._nodes: list[Identities] = []
        self._attributes: list[Mapping[str, pa.Array]] = []
        self._sources: list[IdColumn] = []
        self._labels: list[IdColumn] = []
        self._targets: list[IdColumn] = []
        self._weights: list[NDArray[np.float64]] = []
        self._directions: list[Direction] = []
        self._lone: list[IdColumn] = []

    def add_nodes(self, nodes: Identities, attributes: Mapping[str, pa.Array]) -> None:
        self._nodes.append(nodes)
        self._attributes.append({heading: cells for heading, cells in attributes.items() if _holds_a_value(cells)})

    def mention(self, keys: pa.Array) -> None:
        """Name nodes as an edge would, without adding one."""
        self._lone.append(IdColumn(keys).compact())

    def add_edges(
        self,
        sources: pa.Array,
        labels: pa.Array,
        targets: pa.Array,
        weights: NDArray[np.float64] | None = None,
        direction: Direction = Direction.WITHIN_TYPE,
    ) -> None:
        """An edge with an empty label is named after the types that it joins."""
        encoded = pc.dictionary_encode(labels)
        _limit("relations", len(encoded.dictionary))
        self._labels.append(IdColumn(encoded))
        self._sources.append(IdColumn(sources).compact())
        self._targets.append(IdColumn(targets).compact())
        self._directions.append(direction)
        self._weights.append(np.broadcast_to(np.nan, len(sources)) if weights is None else weights)

    def batches(self) -> Iterator[Batch]:
        listed = Identities(*(_joined([getattr(nodes, part) for nodes in self._nodes]) for part in Identities._fields))
        columns = [IdColumn(listed.keys)], self._sources, self._targets, self._lone
        keys, (rows, sources, targets, lone) = _number(*columns)
        first_rows = np.unique(rows, return_index=True)[1]
        others = self.unlisted(keys[len(first_rows) :])
        if len(first_rows):
            yield from _untyped_note(others)
        ids = _joined([listed.ids.take(first_rows), others.ids])
        labels, types = encode(pa.chunked_array([listed.types.take(first_rows), others.types], pa.string()))
        _limit("types", len(labels))
        _refuse_two_types(listed, labels.take(types[rows]))
        labels, types = yield from _ignoring_case("types", labels, types)
        _refuse_shared_ids(keys, ids, types)
        names = distinct(labels.to_pylist())
        yield from renaming_note("types", labels.to_pylist(), names)
        yield from self._node_batches(names, types[rows])
        for run in _runs(types[lone]):
            yield Nodes(names[types[lone[run[0]]]], pa.table({"id": ids.take(lone[run])}), recurring=True)
        texts, (relations,) = _number(self._labels)
        _limit("relations", len(texts))
        texts, relations = yield from _ignoring_case("relations", texts, relations)
        yield from self._edge_batches(list(self._groups(names, types, texts, relations, sources, targets)), ids)

    def _node_batches(self, names: list[str], types: Places) -> Iterator[Batch]:
        headings = list(dict.fromkeys(heading for given in self._attributes for heading in given if heading != "name"))
        renamed = distinct(headings, reserved=("id", "name", KEY), clean=lambda heading: heading or "unnamed")
        columns = dict(zip(headings, renamed, strict=True))
        yield from renaming_note("attributes", columns, columns.values())
        first = 0
        for nodes, attributes in zip(self._nodes, self._attributes, strict=True):
            table = pa.table({"id": nodes.ids, **{columns.get(key, key): cells for key, cells in attributes.items()}})
            own_types = types[first : first + len(table)]
            first += len(table)
            for rows in _runs(own_types):
                part = table.take(rows)
                filled = [name for name in part.column_names if _holds_a_value(part[name])]
                yield Nodes(names[own_types[rows[0]]], part.select(list(dict.fromkeys(["id", *filled]))))

    def _groups(
        self, names: list[str], types: Places, texts: pa.Array, labels: Places, sources: Places, targets: Places
    ) -> Iterator[EdgeGroup]:
        weights = np.concatenate([np.empty(0), *self._weights])
        sizes = [column.size for column in self._sources]
        undirected = np.array([each is Direction.NEVER for each in self._directions], bool).repeat(sizes)
        for rows in _runs(2 * labels + undirected):
            label = texts[labels[rows[0]]].as_py()
            direction = self._directions[np.searchsorted(np.cumsum(sizes), rows[0], "right")]
            starts, ends = sources[rows], targets[rows]
            if direction is Direction.NEVER and label not in self.declared:
                starts, ends = one_way_round(starts, ends, types)
            for part in _runs(paired(types[starts], types[ends])):
                kinds = names[types[starts[part[0]]]], names[types[ends[part[0]]]]
                yield EdgeGroup(label, direction, *kinds, starts[part], ends[part], weights[rows[part]])

    def _edge_batches(self, groups: list[EdgeGroup], ids: pa.Array) -> Iterator[Batch]:
        _limit("relations", len(groups))
        # A relation joins one pair of types and has one direction, so a label that spans several is split.
        uses = Counter((group.label, group.source_type, group.target_type) for group in groups)
        split = [label for label, pairs in Counter(label for label, _, _ in uses).items() if label and pairs > 1]
        wishes = []
        for label, direction, source, target, *_ in groups:
            wish = _named_by_ends(source, label, target) if label in ("", *split) else label
            if uses[label, source, target] > 1 and direction is not Direction.NEVER:
                yield f"{wish} has directed and undirected edges. The directed ones became {wish}_directed."
                wish += "_directed"
            wishes.append(wish)
        names = distinct(wishes)
        if split:
            yield f"Labels that join several pairs of types became a relation for each pair: {listing(split)}."
        yield from renaming_note("relations", wishes, names)
        for group, name in zip(groups, names, strict=True):
            relation, kept = group.as_relation(name)
            relation = self._as_declared(relation)
            synonyms = _synonyms(relation, group)
            yield Guessed(relation, [each for each in synonyms if each.name == name or each.name not in names])
            yield from kept.batches(relation, ids)

    def _as_declared(self, found: Relation) -> Relation:
        declared = self.declared.get(found.name, found)
        return declared if (declared.source, declared.target) == (found.source, found.target) else found


def _synonyms(relation: Relation, group: EdgeGroup) -> Iterator[Relation]:
    """The relations that the same edges would make in a file with other edges beside them."""
    turned = replace(relation, source=relation.target, target=relation.source)
    for each in (relation, turned) if group.direction is Direction.NEVER else (relation,):
        for name in filter(None, (group.label, _named_by_ends(each.source, group.label, each.target))):
            yield replace(each, name=valid_name(name))


def _ignoring_case(what: str, labels: pa.Array, places: Places) -> Generator[str, None, tuple[pa.Array, Places]]:
    """Labels that differ only in case are one, as they are in paths. Yields a note, and returns those that remain."""
    _, merged = encode(pa.chunked_array([pc.utf8_lower(labels)]))
    kept = labels.take(np.unique(merged, return_index=True)[1])
    if len(kept) == len(labels):
        return labels, places
    pairs = zip(labels.to_pylist(), kept.take(merged).to_pylist(), strict=True)
    changes = [f"{label} is {first}" for label, first in pairs if label != first]
    yield f"Labels of {what} that differ only in case were taken as one: {listing(changes)}."
    return kept, merged[places]


def _named_by_ends(source: str, label: str, target: str) -> str:
    return "_".join(filter(None, (source, label, target)))


def _holds_a_value(cells: pa.Array) -> bool:
    return bool(pc.any(pc.not_equal(cells, "")).as_py())


def _joined(arrays: list[pa.Array]) -> pa.Array:
    return pa.chunked_array(arrays, pa.string()).combine_chunks()


def _number(*groups: list[IdColumn]) -> tuple[pa.Array, list[Places]]:
    """The distinct texts in groups of columns, and each group as places among them."""
    texts = number([column for group in groups for column in group])
    return texts, [joined(column.places for column in group) for group in groups]


def _runs(values: NDArray[np.integer]) -> list[NDArray[np.intp]]:
    """The places of each distinct value, in the order in which the values first come."""
    order = np.argsort(values, kind="stable")
    runs = np.split(order, np.flatnonzero(np.diff(values[order])) + 1) if len(values) else []
    return sorted(runs, key=lambda run: run[0])


def _untyped_note(unlisted: Identities) -> Iterator[str]:
    ids = unlisted.ids.filter(pc.equal(unlisted.types, UNTYPED))
    if len(ids):
        example = f"{len(ids):,}, such as {ids[0].as_py()!r}"
        yield f"Nodes that are not listed, and so got the type {UNTYPED}: {example}. Check how their ids are spelled."


def _refuse_two_types(listed: Identities, first_types: pa.Array) -> None:
    if (row := pc.index(pc.equal(pc.utf8_lower(listed.types), pc.utf8_lower(first_types)), False).as_py()) >= 0:
        both = f"{first_types[row].as_py()!r} and {listed.types[row].as_py()!r}"
        raise InputError(f"The id {listed.ids[row].as_py()!r} is listed as both {both}. Give each node its own id.")


def _refuse_shared_ids(keys: pa.Array, ids: pa.Array, types: Places) -> None:
    identities = paired(types, pc.dictionary_encode(ids).indices.to_numpy())
    order = np.argsort(identities, kind="stable")
    if len(twins := np.flatnonzero(np.diff(identities[order]) == 0)):
        one, other = order[twins[0] : twins[0] + 2]
        shared = f"would both have the id {ids[one].as_py()!r} in one type"
        raise InputError(f"The nodes {keys[one].as_py()} and {keys[other].as_py()} {shared}. Rename one.")


def _limit(what: str, count: int) -> None:
    if count > MAX_LABELS:
        raise TooLargeError(
            f"The labels would make {count:,} {what} or more, and the limit is {MAX_LABELS:,}. "
            "Check that the right column holds them, or describe the file in a schema (.toml)."
        )
