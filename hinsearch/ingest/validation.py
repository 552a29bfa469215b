"""Refuse input whose ids do not mean what they mean in the store. It would change the wrong nodes, or copy them."""

import json
from collections.abc import Iterable

import pyarrow as pa

from hinsearch.engine.network import Network
from hinsearch.errors import InputError
from hinsearch.model.schema import Relation
from hinsearch.readers.names import UNTYPED
from hinsearch.store.assembling import refuse_ids_of_one_file
from hinsearch.store.changing.staging import as_stored
from hinsearch.store.contents import Contents
from hinsearch.store.layout import node_table, quoted

SAMPLE = 1000


def validate(network: Network, contents: Contents) -> None:
    for relation in contents.edges:
        _refuse_swapped_ids(network, contents, relation)
    for kind, nodes in contents.nodes.items():
        if kind.name in contents.guessed_types:
            own = as_stored(kind.name, network.schema.types)
            listed = contents.listed_nodes[kind.name]
            _refuse_other_names(network, own, nodes[: min(listed, SAMPLE)])
            if own == UNTYPED or own not in network.schema.types:
                _refuse_copies(network, own, nodes["id"][listed:].to_pylist())


def matching(network: Network, kind: str, column: str, texts: Iterable[str]) -> list[tuple[str, str]]:
    """The ids and names of the stored nodes that have one of the texts in a column."""
    if kind not in network.schema.types or not (wanted := list(texts)):
        return []
    query = f"SELECT id, name FROM {quoted(node_table(kind))} WHERE {column} IN (SELECT value FROM json_each(?))"
    with network.snapshot.reading(node_table(kind)) as connection:
        return connection.execute(query, [json.dumps(wanted)]).fetchall()


def _refuse_swapped_ids(network: Network, contents: Contents, relation: Relation) -> None:
    """Only if all ends are unlisted, unknown in their own type and known in the other, which is hardly chance."""
    kinds = (relation.source, relation.target)
    edges = contents.edges[relation]
    nodes = {kind.name: table for kind, table in contents.nodes.items()}
    firsts = []
    for kind, other, keys in zip(kinds, kinds[::-1], (edges.sources, edges.targets), strict=True):
        if not len(keys) or keys.min() <= contents.listed_nodes[kind]:
            return
        ids = nodes[kind]["id"].take(keys[:SAMPLE] - 1).to_pylist()
        if matching(network, kind, "id", ids) or len(matching(network, other, "id", ids)) < len(set(ids)):
            return
        firsts.append(ids[0])
    raise InputError(
        f"{relation.name} leads from {kinds[0]} to {kinds[1]}, but the store has {kinds[1]}:{firsts[0]} and "
        f"{kinds[0]}:{firsts[1]}. Swap the ends. New nodes with such ids must be added before their edges."
    )


def _refuse_other_names(network: Network, kind: str, nodes: pa.Table) -> None:
    ids = nodes["id"].to_pylist()
    stored = dict(matching(network, kind, "id", ids))
    refuse_ids_of_one_file(kind, nodes["id"], nodes["name"], pa.array(map(stored.get, ids), pa.string()))


def _refuse_copies(network: Network, kind: str, unlisted: list[str]) -> None:
    """A file of edges alone cannot say of which types its ends are."""
    others = [other for other in network.schema.types if other != kind]
    new = set(unlisted).difference(row[0] for row in matching(network, kind, "id", unlisted)) if others else set()
    for other in others:
        if found := matching(network, other, "id", new):
            raise InputError(
                f"The input does not list the node {found[0][0]!r}, and would make it a {kind}, but the store has "
                f"{other}:{found[0][0]}. Give the files that list the nodes too."
            )
