"""What `add` and `remove` are given: sources as for `load`, plain tables, or values."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from hinsearch.engine.network import Network
from hinsearch.errors import InputError, UsageError, unknown
from hinsearch.ingest.inline import edge_batch, node_batches
from hinsearch.model.schema import Relation, Schema
from hinsearch.readers.schemas.entries import EdgeSource, Entries
from hinsearch.readers.sources import UnknownFormatError, read_all
from hinsearch.store.batches import Batch
from hinsearch.store.changing.staging import as_stored
from hinsearch.support.arguments import flattened


class NewRelation(NamedTuple):
    from_type: str | None = None
    to_type: str | None = None
    directed: bool | None = None


@dataclass(frozen=True)
class ChangeInput:
    sources: Sequence[object]
    type: str | None
    relation: str | None
    nodes: Sequence[Any] | None
    edges: Sequence[Sequence[Any]] | None
    columns: Sequence[str | int] | None
    format: str | None
    values: Mapping[str, Any] = field(default_factory=dict)
    # None where no relation can be new.
    new: NewRelation | None = None

    @property
    def holds_something(self) -> bool:
        return bool(self.sources or self.nodes or self.edges)

    @property
    def is_empty_list(self) -> bool:
        """A program may well have nothing to change this time, which is no mistake."""
        return not self.holds_something and (self.nodes is not None or self.edges is not None)

    def batches(self, network: Network) -> Iterator[Batch]:
        self._check()
        sources = flattened(self.sources)
        if self.type or self.relation:
            sources = [self._schema_of(table, network.schema) for table in sources]
        try:
            yield from read_all(sources, self.format, network.budget)
        except UnknownFormatError as error:
            raise InputError(f"{error} A plain table needs no schema: give its `type=` or `relation=`.") from error
        yield from node_batches(network, self.nodes or (), self.type, self.values)
        if self.edges:
            weighted = any(len(edge) == 3 for edge in self.edges)
            yield edge_batch(network, self.edges, replace(self._relation(network.schema), weighted=weighted))

    def _check(self) -> None:
        plain = self.sources and (self.type or self.relation)
        or_all = "" if self.new else " To remove a whole `type=` or `relation=`, add `all=True`."
        faults = {
            f"Give a source, a `node=` or an `edge=`.{or_all}": not self.holds_something,
            "Give either sources, or `node=` and `edge=`.": self.sources and (self.nodes or self.edges),
            "A plain table holds either a `type=` or a `relation=`.": self.sources and self.type and self.relation,
            "`edge=` needs the `relation=` that it belongs to.": self.edges and not self.relation,
            "`relation=` needs a table or an `edge=`.": self.relation and not (self.sources or self.edges is not None),
            "`set=` needs a `node=`.": self.values and self.nodes is None,
            "`set=` cannot change a node's id.": "id" in self.values,
            "`columns=` needs a table, with `type=` or `relation=`.": self.columns and not plain,
            "`format=` is for sources that describe themselves, without `type=` or `relation=`.": self.format and plain,
            "`from_type=`, `to_type=` and `directed=` need a `relation=`.": any(self.new or ()) and not self.relation,
        }
        for hint, found in faults.items():
            if found:
                raise UsageError(hint)

    def _relation(self, schema: Schema) -> Relation:
        """The relation as the options describe it, with the rest from the store. Its weights are left open."""
        name, new = as_stored(str(self.relation), schema.relations), self.new or NewRelation()
        stored = schema.relations.get(name)
        source, target = new.from_type or (stored and stored.source), new.to_type or (stored and stored.target)
        if not source or not target:
            hint = " For a new relation, give `from_type=` and `to_type=`." if self.new else ""
            raise InputError(unknown("relation", name, schema.relations) + hint)
        source, target = as_stored(source, schema.types), as_stored(target, schema.types)
        directed = stored.directed if stored and new.directed is None else new.directed
        if source == target and directed is None:
            raise InputError(f"The relation {name!r} stays within one type: state `directed=True` or `directed=False`.")
        return Relation(name, source, target, bool(directed))

    def _schema_of(self, table: object, schema: Schema) -> dict[str, Any]:
        """The schema, as a dict, that describes a plain table."""
        keys = ("id", "name") if self.type else ("source", "target", "weight")
        if self.columns and not len(keys) - 1 <= len(self.columns) <= len(keys):
            raise InputError(f"`columns=` takes the columns of {', '.join(keys[:-1])}, and perhaps that of {keys[-1]}.")
        entry: dict[str, Any] = {"file" if isinstance(table, str | os.PathLike) else "data": table}
        entry |= zip(keys, self.columns or (), strict=False)
        if self.type:
            return {"types": {self.type: entry}}
        relation = self._relation(schema)
        entry |= {"from": relation.source, "to": relation.target, "directed": relation.directed}
        described = {"types": {relation.source: {}, relation.target: {}}, "relations": {relation.name: entry}}
        if self.new and not self.columns and _has_weights(described):
            entry["weight"] = "weight"
        return described


def _has_weights(schema: Mapping[str, Any]) -> bool:
    (edges,) = Entries(schema).edges
    return isinstance(edges, EdgeSource) and edges.table.place("weight") is not None
