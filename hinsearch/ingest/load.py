"""`load`: build a store from files or Python objects."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from hinsearch.errors import InputError
from hinsearch.readers.sources import read_all
from hinsearch.results import Table
from hinsearch.store.assembling import assemble
from hinsearch.store.contents import Contents
from hinsearch.store.writing.files import check_destination, write_store
from hinsearch.support.arguments import flattened
from hinsearch.support.files import FilePath


class Loaded(NamedTuple):
    """A type or relation: its size, its repeated rows, the nodes that only an edge named, and the loops."""

    kind: str
    name: str
    size: int
    repeated: int
    unlisted: int | None
    loops: int | None


def load(
    store: FilePath, *sources: object, replace: bool = False, format: str | None = None, memory: str | int | None = None
) -> Table[Loaded]:
    """Build a store from schemas, files of known formats, folders and Python objects, and report what was met.

    `format` names the format of files that are not recognised. Input that would pass `memory` is refused at once.
    A failed load leaves no store, and an existing one as it was.
    """
    given = flattened(sources)
    if not given:
        raise InputError("Give at least one source to load, such as a schema (.toml).")
    check_destination(Path(store), replace)
    with closing(read_all(given, format, memory)) as batches:
        contents = assemble(batches)
    write_store(Path(store), contents, replace)
    return Table(Loaded._fields, list(_report(contents)), contents.notes)


def _report(contents: Contents) -> Iterator[Loaded]:
    for kind, nodes in contents.nodes.items():
        unlisted = len(nodes) - contents.listed_nodes[kind.name]
        yield Loaded("type", kind.name, len(nodes), contents.repeated_nodes[kind.name], unlisted, None)
    for relation, edges in contents.edges.items():
        repeated = contents.repeated_edges[relation.name]
        yield Loaded("relation", relation.name, len(edges.sources), repeated, None, contents.loops(relation))
