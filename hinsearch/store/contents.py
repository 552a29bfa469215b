"""Assemble the batches that readers yield into a graph's contents: each node and each edge once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.errors import InputError, TooLargeError
from hinsearch.model.schema import NodeType, Relation
from hinsearch.progress import track
from hinsearch.store.batches import Aliases, Batch, Edges, Nodes
from hinsearch.store.layout import KEY

# Matrices number their entries in 32 bits, and the whole graph holds each edge twice.
MOST_EDGES = 10**9
# Only text that reads back unchanged is stored as a number, so 007 and 1.50 stay as they are.
INTEGER = r"^(0|-?[1-9]\d{0,17})$"


class EdgeList(NamedTuple):
    """Edges between node keys, sorted, each once."""

    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    weights: NDArray[np.float64] | None


@dataclass
class Contents:
    """Nodes in the order in which they were first met, listed ones first. The first node of a type has key 1."""

    nodes: dict[NodeType, pa.Table] = field(default_factory=dict)
    edges: dict[Relation, EdgeList] = field(default_factory=dict)
    # What was met on the way, by the name of the type or relation.
    created_nodes: dict[str, int] = field(default_factory=dict)
    repeated_nodes: dict[str, int] = field(default_factory=dict)
    repeated_edges: dict[str, int] = field(default_factory=dict)
    loops: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class _Ends:
    """One end of a batch of edges. Its ids are held once each, until its type's nodes are numbered."""

    def __init__(self, ids: pa.Array) -> None:
        encoded = pc.dictionary_encode(ids)
        self.ids: pa.Array = encoded.dictionary.cast(pa.string())
        self.keys: NDArray[np.int32] = encoded.indices.to_numpy()


def assemble(batches: Iterable[Batch]) -> Contents:
    types: dict[str, NodeType] = {}
    relations: dict[str, Relation] = {}
    listed: dict[str, list[Nodes]] = defaultdict(list)
    aliases: dict[str, dict[str, str]] = defaultdict(dict)
    ends: dict[str, list[_Ends]] = defaultdict(list)
    pieces: dict[str, list[tuple[_Ends, _Ends, NDArray[np.float64] | None]]] = defaultdict(list)
    contents = Contents()
    for batch in batches:
        match batch:
            case NodeType():
                _declare_type(types, batch)
            case Nodes():
                _declare_type(types, NodeType(batch.type))
                listed[batch.type].append(batch)
            case Aliases():
                aliases[batch.type] |= batch.ids
            case Relation():
                _declare_relation(types, relations, batch)
            case Edges(relation):
                _declare_relation(types, relations, relation)
                sources, targets = _Ends(batch.sources), _Ends(batch.targets)
                ends[relation.source].append(sources)
                ends[relation.target].append(targets)
                pieces[relation.name].append((sources, targets, batch.weights))
            case str():
                contents.notes.append(batch)
    if not types:
        raise InputError("The sources hold no nodes and no edges.")
    for kind in track(types.values(), "Numbering the nodes"):
        name = kind.name
        contents.nodes[kind] = _number_nodes(name, listed.pop(name, []), ends.pop(name, []), aliases[name], contents)
        # Arrow would keep what it has freed, and numpy could not use it.
        pa.default_memory_pool().release_unused()
    if sum(len(sources.keys) for parts in pieces.values() for sources, _, _ in parts) > MOST_EDGES:
        raise TooLargeError(f"A store holds up to {MOST_EDGES:,} edges. Load a part of the graph.")
    for relation in track(relations.values(), "Sorting the edges"):
        contents.edges[relation] = _merge_edges(relation, pieces.pop(relation.name, []), contents)
    return contents


def _declare_type(types: dict[str, NodeType], kind: NodeType) -> None:
    if kind.name not in types:
        _refuse_case_clash("types", [*types, kind.name])
    if kind.name not in types or kind.abbrev:
        types[kind.name] = kind


def _declare_relation(types: dict[str, NodeType], relations: dict[str, Relation], relation: Relation) -> None:
    if relation.name not in relations:
        _refuse_case_clash("relations", [*relations, relation.name])
        _declare_type(types, NodeType(relation.source))
        _declare_type(types, NodeType(relation.target))
    if (known := relations.setdefault(relation.name, relation)) != relation:
        raise InputError(f"Two sources disagree about the relation {relation.name!r}: {known} and {relation}.")


def _refuse_case_clash(what: str, names: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if seen.setdefault(name.lower(), name) != name:
            raise InputError(f"The {what} {seen[name.lower()]!r} and {name!r} differ only in case. Rename one.")


def _number_nodes(
    kind: str, batches: list[Nodes], ends: list[_Ends], aliases: dict[str, str], contents: Contents
) -> pa.Table:
    """The table of a type's nodes. Each of `ends` is left holding the keys of its nodes."""
    nothing = pa.array([], pa.string())
    tables = (batch.table for batch in batches)
    rows = pa.concat_tables([pa.table({"id": nothing, "name": nothing}), *tables], promote_options="default")
    _refuse_case_clash(f"{kind} columns", [KEY, *rows.column_names])
    if KEY in rows.column_names:
        raise InputError(f"The {kind} column {KEY!r} has a name that the store reserves. Rename it.")
    ids, places = encode(pa.chunked_array([*rows["id"].chunks, *(end.ids for end in ends)], pa.string()))
    # A row under an alias must not give the node its name.
    speaks = np.ones(len(rows), bool)
    if aliases:
        alias = pc.index_in(ids, pa.array(aliases.keys(), pa.string()))
        speaks = alias.is_null().to_numpy(zero_copy_only=False)[places[: len(rows)]]
        ids, merged = encode(pa.chunked_array([pc.coalesce(pa.array(aliases.values(), pa.string()).take(alias), ids)]))
        places = merged[places]
    own_places, first = places[: len(rows)], len(rows)
    for end in ends:
        end.keys = places[first:][end.keys] + np.int32(1)
        first += len(end.ids)
        end.ids = nothing
    listed = int(own_places.max(initial=-1)) + 1
    once = np.repeat(np.array([not batch.recurring for batch in batches], bool), [len(b.table) for b in batches])
    contents.repeated_nodes[kind] = int(once.sum() - np.count_nonzero(np.bincount(own_places[once])))
    contents.created_nodes[kind] = len(ids) - listed
    columns = {name: _first_values(rows[name], own_places, speaks, len(ids)) for name in rows.column_names[1:]}
    return pa.table({"id": ids, **{name: c if name == "name" else _typed(c) for name, c in columns.items()}})


def encode(texts: pa.ChunkedArray) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct texts in the order in which they come, and the place of each text among them."""
    chunks = pc.dictionary_encode(texts).chunks
    places = np.concatenate([np.empty(0, np.int32), *(chunk.indices.to_numpy() for chunk in chunks)])
    return chunks[-1].dictionary if chunks else pa.array([], texts.type), places


def _first_values(
    column: pa.ChunkedArray, places: NDArray[np.int32], speaks: NDArray[np.bool_], size: int
) -> pa.ChunkedArray:
    """For each node, the first value that one of its rows gives."""
    filled = np.flatnonzero(pc.fill_null(pc.not_equal(column, ""), False).to_numpy() & speaks)
    row_of = np.full(size, len(column))
    np.minimum.at(row_of, places[filled], filled)
    return column.take(pa.array(row_of, mask=row_of == len(column)))


def _typed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.int64()) if pc.all(pc.match_substring_regex(column, INTEGER)).as_py() else column


def _merge_edges(
    relation: Relation, pieces: list[tuple[_Ends, _Ends, NDArray[np.float64] | None]], contents: Contents
) -> EdgeList:
    sources = np.concatenate([np.empty(0, np.int32), *(piece[0].keys for piece in pieces)])
    targets = np.concatenate([np.empty(0, np.int32), *(piece[1].keys for piece in pieces)])
    given = np.concatenate([np.empty(0), *(piece[2] for piece in pieces if piece[2] is not None)])
    edges = distinct_edges(relation, sources, targets, given if relation.weighted else None)
    contents.repeated_edges[relation.name] = len(sources) - len(edges.sources)
    contents.loops[relation.name] = int((edges.sources == edges.targets).sum()) * (relation.source == relation.target)
    return edges


def distinct_edges(
    relation: Relation, sources: NDArray[np.int32], targets: NDArray[np.int32], weights: NDArray[np.float64] | None
) -> EdgeList:
    """A repeated edge counts once without weights, and adds up with them."""
    if relation.symmetric:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    pairs = sources.astype(np.int64)
    pairs <<= 32
    pairs |= targets
    if weights is None:
        pairs.sort()
        fresh = np.ones(len(pairs), bool)
        fresh[1:] = pairs[1:] != pairs[:-1]
        pairs = pairs[fresh]
    else:
        pairs, inverse = np.unique(pairs, return_inverse=True)
        weights = np.bincount(inverse, weights, len(pairs)).astype(np.float64)
    return EdgeList((pairs >> 32).astype(np.int32), pairs.astype(np.int32), weights)
