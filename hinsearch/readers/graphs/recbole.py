"""Read RecBole's atomic files, whose headings are such as user_id:token."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.model.placeholders import PLACEHOLDER
from hinsearch.model.schema import Relation
from hinsearch.readers.columns import Columns, possible_headers
from hinsearch.readers.graphs.labelled import Identities, LabelledGraph
from hinsearch.readers.inputs import Input
from hinsearch.readers.names import valid_name
from hinsearch.readers.tables.base import matches
from hinsearch.store.batches import Batch, Edges, Nodes

HEADING = re.compile(r"(.+):(token|float)(_seq)?")
# For each suffix of a file of edges, its relation and the names of its ends. Other ends are taken by their place.
LINKS = {
    ".inter": (Relation("interacts", "user", "item"), "user_id", "item_id"),
    ".link": (Relation("is_entity", "item", "entity"), "item_id", "entity_id"),
    ".net": (Relation("follows", "user", "user", directed=True), "source_id", "target_id"),
}


def recognises(file: Input) -> bool:
    return bool(_header(file))


def _header(file: Input) -> list[str]:
    return next((cells for cells in possible_headers(file.head) if all(map(HEADING.fullmatch, cells[:2]))), [])


def read(files: list[Input]) -> Iterator[Batch]:
    facts = LabelledGraph(_entities)
    for file in files:
        if not (header := _header(file)):
            raise InputError(f"{file.path} needs a header such as user_id:token, item_id:token.")
        table = Columns(file, header)
        places = {heading.rsplit(":", 1)[0]: place for place, heading in enumerate(table.headings) if heading}
        suffix = file.name.suffix
        if len(header) < {".user": 1, ".item": 1, ".kg": 3}.get(suffix, 2):
            raise InputError(f"{file.path} has too few columns for a {suffix} file.")
        if suffix in (".user", ".item"):
            yield from _nodes(suffix[1:], table, places)
        elif suffix == ".kg":
            head, relation, tail = _places(places, "head_id", "relation_id", "tail_id")
            for rows in table.rows():
                facts.add_edges(table.ids(rows, head), table.ids(rows, relation), table.ids(rows, tail))
        else:
            yield from _edges(table, places, *LINKS.get(suffix, LINKS[".inter"]))
    yield from facts.batches()


def _places(places: dict[str, int], *names: str) -> list[int]:
    return [places[name] for name in names] if places.keys() >= set(names) else list(range(len(names)))


def _entities(ids: pa.Array) -> Identities:
    return Identities(ids, ids, pa.repeat("entity", len(ids)))


def _edges(table: Columns, places: dict[str, int], relation: Relation, *ends: str) -> Iterator[Batch]:
    source, target = _places(places, *ends)
    weight = next((places[name] for name in ("rating", "weight") if name in places), None)
    weighted = replace(relation, weighted=weight is not None)
    for rows in table.rows():
        yield Edges(weighted, table.ids(rows, source), table.ids(rows, target), table.weights(rows, weight))
    yield from table.unread_note([source, target, weight])


def _nodes(kind: str, table: Columns, places: dict[str, int]) -> Iterator[Batch]:
    """A title is the name, any other list of tokens a relation, and the rest are attributes."""
    (identity,) = _places(places, f"{kind}_id")
    others = {name: place for name, place in places.items() if place != identity}
    title = next((name for name in others if name.endswith(("title", "name"))), None)
    lists = {name: place for name, place in others.items() if table.headings[place].endswith("token_seq")}
    lists.pop(title or "", None)
    for rows in table.rows():
        ids = table.ids(rows, identity)
        columns = {"name" if name == title else name: rows.cells[others[name]] for name in others if name not in lists}
        yield Nodes(kind, pa.table(columns | {"id": ids}))
        for name, place in lists.items():
            tokens = table.table.lists(rows, place + 1, " ")
            named = ~matches(tokens.values, f"^$|{PLACEHOLDER}")
            relation = Relation(valid_name(f"{kind}_{name}"), kind, valid_name(name))
            yield Edges(relation, ids.take(pc.list_parent_indices(tokens)).filter(named), tokens.values.filter(named))
