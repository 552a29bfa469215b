"""Assemble the batches that readers yield into a graph's contents."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.errors import InputError, TooLargeError
from hinsearch.model.placeholders import PLACEHOLDER
from hinsearch.model.schema import NodeType, Relation
from hinsearch.store.batches import Aliases, Attachment, Batch, Edges, Guessed, Nodes, number_taken
from hinsearch.store.contents import Contents, distinct_edges
from hinsearch.store.layout import KEY
from hinsearch.store.numbering import IdColumn, Places, encode, joined, number
from hinsearch.support.progress import track

# Matrices number their entries in 32 bits, and the whole graph holds each edge twice.
MAX_EDGES = 10**9
# The place of an id that stands for no node.
NOBODY = -1
# Fewer ids are not worth handing to another thread.
MANY_IDS = 20_000


class _Piece(NamedTuple):
    sources: IdColumn
    targets: IdColumn
    weights: NDArray[np.float64] | None


def assemble(batches: Iterable[Batch], stored: Mapping[str, Relation] | None = None) -> Contents:
    """`stored` are the relations of the store that the contents are to change."""
    with ThreadPoolExecutor(2) as pool:
        assembly = _Assembly(stored or {}, pool)
        for batch in batches:
            assembly.take(batch)
    return assembly.finish()


class _Assembly:
    """Each part is let go as soon as it is merged, which keeps the peak of memory low."""

    def __init__(self, stored: Mapping[str, Relation], pool: Executor) -> None:
        self.pool = pool
        self.compacting: deque[Future[IdColumn]] = deque()
        self.stored_by_lower = {name.lower(): relation for name, relation in stored.items()}
        self.meant: dict[Relation, Relation] = {}
        self.types: dict[str, NodeType] = {}
        self.relations: dict[str, Relation] = {}
        # The names of the types and of the relations, by their lower case.
        self.type_names: dict[str, str] = {}
        self.relation_names: dict[str, str] = {}
        self.listed: dict[str, list[Nodes]] = defaultdict(list)
        self.aliases: dict[str, dict[str, str | None]] = defaultdict(dict)
        self.ends: dict[str, list[IdColumn]] = defaultdict(list)
        self.pieces: dict[str, list[_Piece]] = defaultdict(list)
        self.contents = Contents()

    def take(self, batch: Batch) -> None:
        match batch:
            case NodeType():
                self._declare_type(batch)
            case Nodes():
                self._declare_type(NodeType(batch.type))
                self.listed[batch.type].append(batch)
                if batch.numbered is not None:
                    self.contents.numbered[batch.type] = batch.numbered
            case Aliases():
                self.aliases[batch.type].update(batch.ids)
            case Relation():
                self._declare_relation(batch)
            case Guessed(relation):
                self.meant[relation] = self._known_as(batch)
                self.contents.guessed_types |= {relation.source, relation.target}
            case Edges(given, sources, targets, weights, counted):
                self._declare_relation(relation := self.meant.get(given, given))
                ends = (sources, targets) if relation.source == given.source else (targets, sources)
                piece = _Piece(self._end(ends[0]), self._end(ends[1]), weights)
                self.ends[relation.source].append(piece.sources)
                self.ends[relation.target].append(piece.targets)
                self.pieces[relation.name].append(piece)
                if counted:
                    self.contents.counted.add(relation.name)
            case str() if batch not in self.contents.notes:
                self.contents.notes.append(batch)
            case Attachment():
                self.contents.attachments.append(batch)

    def finish(self) -> Contents:
        self._catch_up(0)
        # Arrow would keep what it has freed, and numpy could not use it.
        pa.default_memory_pool().release_unused()
        if not self.types:
            raise InputError("The sources hold no nodes and no edges.")
        if sum(piece.sources.size for pieces in self.pieces.values() for piece in pieces) > MAX_EDGES:
            raise TooLargeError(f"A store holds up to {MAX_EDGES:,} edges. Load a part of the graph.")
        for kind in track(self.types.values(), "Numbering the nodes"):
            self._merge_nodes(kind)
            pa.default_memory_pool().release_unused()
        for relation in track(self.relations.values(), "Sorting the edges"):
            self._merge_edges(relation)
        return self.contents

    def _end(self, ids: pa.Array) -> IdColumn:
        """The two ends of a large batch are compacted on other threads while the next batch is read."""
        column = IdColumn(ids)
        if column.size < MANY_IDS:
            return column.compact()
        self.compacting.append(self.pool.submit(column.compact))
        self._catch_up(2)
        return column

    def _catch_up(self, behind: int) -> None:
        while len(self.compacting) > behind:
            self.compacting.popleft().result()

    def _known_as(self, guessed: Guessed) -> Relation:
        """Labels that differ only in case are one relation, which keeps the first spelling."""
        for each in (guessed.relation, *guessed.synonyms):
            lower = each.name.lower()
            for known in (self.relations.get(self.relation_names.get(lower, "")), self.stored_by_lower.get(lower)):
                if known and (known.source, known.target) == (each.source, each.target):
                    return replace(each, name=known.name)
        return guessed.relation

    def _declare_type(self, kind: NodeType) -> None:
        _claim_name("types", kind.name, self.type_names)
        if kind.name not in self.types or kind.abbrev:
            self.types[kind.name] = kind

    def _declare_relation(self, relation: Relation) -> None:
        if relation.name not in self.relations:
            _claim_name("relations", relation.name, self.relation_names)
            self._declare_type(NodeType(relation.source))
            self._declare_type(NodeType(relation.target))
        if (known := self.relations.setdefault(relation.name, relation)) != relation:
            raise InputError(
                f"Two sources disagree about the relation {relation.name!r}. In one it {known.in_words}, "
                f"and in the other it {relation.in_words}. Make them agree, or rename one."
            )

    def _merge_nodes(self, kind: NodeType) -> None:
        """Make the table of a type's nodes, and give each end of an edge the places of its nodes."""
        rows = _NodeRows(kind.name, self.listed.pop(kind.name, []))
        ends = self.ends.pop(kind.name, [])
        listed = [IdColumn(chunk) for chunk in rows.table["id"].chunks]
        ids = number([*listed, *ends])
        row_places = joined(column.places for column in listed)
        under_alias = np.zeros(len(row_places), bool)
        if aliases := self.aliases[kind.name]:
            ids, merged, is_alias = _without_aliases(ids, aliases)
            under_alias, row_places = is_alias[row_places], merged[row_places]
            for end in ends:
                end.places = merged[end.places]
        if (nobody := row_places == NOBODY).any():
            rows.drop(nobody)
            row_places, under_alias = row_places[~nobody], under_alias[~nobody]
        # A row under an alias must not give the node its name.
        nodes, repeats, differing = rows.merged(ids, row_places, usable=~under_alias)
        self.contents.nodes[kind] = nodes
        self.contents.repeated_nodes[kind.name] = repeats
        if "name" in differing and kind.name in self.contents.guessed_types:
            later = np.setdiff1d(np.arange(len(row_places)), np.unique(row_places, return_index=True)[1])
            again = rows.table.take(later)
            refuse_ids_of_one_file(kind.name, again["id"], again["name"], nodes["name"].take(row_places[later]))
        if differing:
            self.contents.notes.append(
                f"Rows of {kind.name} with the same id differ in {', '.join(differing)}. Each node has the first value."
            )
        self.contents.listed_nodes[kind.name] = int(row_places.max(initial=-1)) + 1
        if self.contents.listed_nodes[kind.name] < len(ids):
            self.contents.notes += _lookalike_note(kind.name, ids)
            # Among the words of texts, "unknown" is a word like any other.
            if all(self.relations[name].target != kind.name for name in self.contents.counted):
                self.contents.notes += _placeholder_note(kind.name, ids[self.contents.listed_nodes[kind.name] :])

    def _merge_edges(self, relation: Relation) -> None:
        pieces = self.pieces.pop(relation.name, [])
        sources = joined(piece.sources.places for piece in pieces)
        targets = joined(piece.targets.places for piece in pieces)
        weights = np.concatenate([np.empty(0), *(piece.weights for piece in pieces if piece.weights is not None)])
        del pieces
        if any(self.aliases[kind] for kind in (relation.source, relation.target)):
            whole = np.minimum(sources, targets) > NOBODY
            sources, targets, weights = sources[whole], targets[whole], weights[whole] if relation.weighted else weights
        # Keys count from 1.
        sources += 1
        targets += 1
        edges = distinct_edges(relation, sources, targets, weights if relation.weighted else None)
        self.contents.edges[relation] = edges
        self.contents.repeated_edges[relation.name] = len(sources) - len(edges.sources)


def _without_aliases(ids: pa.Array, aliases: dict[str, str | None]) -> tuple[pa.Array, Places, NDArray[np.bool_]]:
    """The ids that remain, the place among them of each given id, and which of those were aliases."""
    found = pc.index_in(ids, pa.array(aliases.keys(), pa.string()))
    # A name may stand for another name, and that for an id.
    finals = pa.array([meant and aliases.get(meant, meant) for meant in aliases.values()], pa.string())
    meant = pc.if_else(found.is_valid(), finals.take(found), ids)
    places = np.full(len(ids), NOBODY, np.int32)
    remaining, places[meant.is_valid().to_numpy(zero_copy_only=False)] = encode(pa.chunked_array([meant.drop_null()]))
    return remaining, places, found.is_valid().to_numpy(zero_copy_only=False)


# Only text that reads back unchanged is stored as a number, so 007 and 1.50 stay as they are.
INTEGER = r"^(0|-?[1-9]\d{0,17})$"
# How igraph, yEd and Gephi number the nodes of each file.
POSITION = r"^n?\d+(::n\d+)*$"

Flags = NDArray[np.bool_]


class _NodeRows:
    def __init__(self, kind: str, batches: list[Nodes]) -> None:
        self._kind = kind
        sizes = [len(batch.table) for batch in batches]
        self._counted = np.array([not batch.recurring for batch in batches], bool).repeat(sizes)
        self._numbered = np.array([batch.numbered is not None for batch in batches], bool).repeat(sizes)
        start = pa.schema({"id": pa.string(), "name": pa.string()}).empty_table()
        self.table = pa.concat_tables([start, *(batch.table for batch in batches)], promote_options="default")
        taken = {KEY: KEY}
        for name in self.table.column_names:
            _claim_name(f"{kind} columns", name, taken)
        if KEY in self.table.column_names:
            raise InputError(f"The {kind} column {KEY!r} has a name that the store reserves. Rename it.")

    def merged(self, ids: pa.Array, places: Places, usable: Flags) -> tuple[pa.Table, int, list[str]]:
        """A row for each of `ids`, the number of repeated rows, and the columns in which those lost a value.

        `places` says where each row's id is among `ids`. Only `usable` rows give values.
        """
        counted = self._counted
        repeats = int(counted.sum() - np.count_nonzero(np.bincount(places[counted])))
        if repeats:
            self._refuse_shared_numbers(ids, places)
        columns = {"id": ids}
        differing = []
        for name in self.table.column_names[1:]:
            values = _first_values(self.table[name], places, usable, len(ids))
            columns[name] = values if name == "name" else _typed(values)
            if repeats and _any_lost(self.table[name], values.take(places), counted & usable):
                differing.append(name)
        return pa.table(columns), repeats, differing

    def drop(self, rows: Flags) -> None:
        self.table = self.table.filter(~rows)
        self._counted = self._counted[~rows]
        self._numbered = self._numbered[~rows]

    def _refuse_shared_numbers(self, ids: pa.Array, places: Places) -> None:
        numbered = places[self._numbered]
        if len(shared := numbered[np.bincount(places)[numbered] > 1]):
            raise number_taken(self._kind, ids[shared[0]].as_py())


def _claim_name(what: str, name: str, taken: dict[str, str]) -> None:
    """Add a name to those `taken`, which are by their lower case, as SQLite does not tell cases apart."""
    if (earlier := taken.setdefault(name.lower(), name)) != name:
        raise InputError(f"The {what} {earlier!r} and {name!r} differ only in case. Rename one.")


def refuse_ids_of_one_file(kind: str, ids: pa.ChunkedArray, names: pa.ChunkedArray, earlier: pa.ChunkedArray) -> None:
    """Where most nodes had other names in an earlier source, ids like n0 say only where a node stands in its file."""
    differs = pc.not_equal(names, earlier)
    if pc.all(pc.match_substring_regex(ids, POSITION)).as_py() and (pc.mean(differs).as_py() or 0) > 0.5:
        node_id, name, other = (column[pc.index(differs, True).as_py()].as_py() for column in (ids, names, earlier))
        raise InputError(
            f"{kind}:{node_id} is {other!r} in one source and {name!r} in another, so each numbers its nodes its own "
            "way. Give the nodes ids that hold in both: in GraphML and networkx, as data called id."
        )


def _first_values(column: pa.ChunkedArray, places: Places, usable: Flags, size: int) -> pa.ChunkedArray:
    """For each node, the first value that one of its usable rows gives."""
    filled = np.flatnonzero(pc.fill_null(pc.not_equal(column, ""), False).to_numpy() & usable)
    row_of = np.full(size, len(column))
    np.minimum.at(row_of, places[filled], filled)
    return column.take(pa.array(row_of, mask=row_of == len(column)))


def _any_lost(given: pa.ChunkedArray, kept: pa.ChunkedArray, among: Flags) -> bool:
    lost = pc.and_(pc.not_equal(given, ""), pc.not_equal(given, kept))
    return bool(pc.any(lost.filter(among)).as_py())


def _typed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.int64()) if pc.all(pc.match_substring_regex(column, INTEGER)).as_py() else column


def _lookalike_note(kind: str, ids: pa.Array) -> Iterator[str]:
    """A note, if some of a type's distinct ids differ only in how they are typed."""
    if pc.all(pc.ascii_is_decimal(ids), min_count=0).as_py():
        return
    places = pc.dictionary_encode(_plain(ids)).indices.to_numpy()
    if len(repeated := np.flatnonzero(np.bincount(places) > 1)):
        one, other = ids.filter(places == repeated[0])[:2].to_pylist()
        yield (
            f"Ids of {kind} that differ from another only in case, Unicode form or a final . or .0: {len(repeated):,}, "
            f"such as {one!r} and {other!r}. They are separate nodes; to make them one, spell them alike."
        )


def _placeholder_note(kind: str, unlisted: pa.Array) -> Iterator[str]:
    if found := unlisted.filter(pc.match_substring_regex(unlisted, PLACEHOLDER))[:1].to_pylist():
        hint = f'If it stands for no value, leave it out: in a schema, give the relation missing = ["{found[0]}"].'
        yield f"{kind}:{found[0]} is a node, and makes the nodes that share it alike. {hint}"


def _plain(ids: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(ids, "NFKC")), r"\.0?$", "")
