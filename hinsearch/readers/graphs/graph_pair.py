"""Read two graphs that are to be aligned: two files of triples, and a file of known pairs."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.model.schema import Relation
from hinsearch.readers.columns import Columns
from hinsearch.readers.graphs import triples
from hinsearch.readers.inputs import Input
from hinsearch.readers.names import distinct, valid_name
from hinsearch.store.batches import Batch, Edges

ANCHORS = "same_as"


def read(files: list[Input]) -> Iterator[Batch]:
    """Each graph becomes a type that is named after its file, so the two may use the same ids and labels."""
    if len(files) not in (2, 3):
        raise InputError("The format graph-pair takes two files of triples and then, if any are known, one of pairs.")
    kinds = distinct(file.name.stem for file in files[:2])
    graphs = [list(triples.read([file])) for file in files[:2]]
    edges = [[batch for batch in graph if isinstance(batch, Edges)] for graph in graphs]
    labels = [{batch.relation.name.lower() for batch in own} for own in edges]
    taken = labels[0] & labels[1] | {ANCHORS}
    for kind, graph, own in zip(kinds, graphs, edges, strict=True):
        yield from (batch for batch in graph if isinstance(batch, str))
        for batch in own:
            label = batch.relation.name
            name = valid_name(f"{kind}_{label}") if label.lower() in taken else label
            yield replace(batch, relation=Relation(name, kind, kind, True, batch.relation.weighted))
    if len(files) == 3:
        ids = [_joined([ends for batch in own for ends in (batch.sources, batch.targets)]) for own in edges]
        yield from _pairs(files[2], Relation(ANCHORS, kinds[0], kinds[1]), ids)


def _pairs(file: Input, relation: Relation, ids: list[pa.Array]) -> Iterator[Batch]:
    """The columns may come in either order. Rows that name no nodes of the graphs, such as a header, are left out."""
    table = Columns(file, width=2)
    batches = list(table.rows())
    first, second = (_joined([table.ids(rows, place) for rows in batches]) for place in (0, 1))
    orders = [
        (left, right, pc.and_(pc.is_in(left, ids[0]), pc.is_in(right, ids[1])))
        for left, right in ((first, second), (second, first))
    ]
    left, right, found = max(orders, key=lambda order: order[2].true_count)
    if not found.true_count:
        raise InputError(
            f"No row of {file.path} names a node of each graph. Give the triples first, and the pairs last."
        )
    if lost := found[1:].false_count:
        yield f"Pairs in {file.path} that were left out, as a node of theirs is in no triple: {lost:,}."
    yield Edges(relation, left.filter(found), right.filter(found))


def _joined(arrays: list[pa.Array]) -> pa.Array:
    return pa.chunked_array(arrays, pa.string()).combine_chunks()
