"""`load`: build a store from files or Python objects."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from hinsearch.errors import InputError
from hinsearch.ingest.warming import write_and_warm
from hinsearch.readers.sources import read_all
from hinsearch.results import Table
from hinsearch.store.assembling import assemble
from hinsearch.store.contents import Contents
from hinsearch.store.writing.transactions import check_destination, write_store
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
    store: FilePath,
    *sources: object,
    replace: bool = False,
    format: str | None = None,
    memory: str | int | None = None,
    encoding: str = "utf-8",
) -> Table[Loaded]:
    r"""Build a store from schemas, files of known formats, folders and Python objects, and report what was met.

    A failed load leaves no store, and an existing one as it was.

    Parameters
    ----------
    store : path
        The file to write.
    *sources : path, dict or networkx graph
        Schemas (.toml files, or dicts of the same shape), files of known formats, folders and zips of them, and graphs.
    replace : bool, default False
        Whether to replace a store that exists.
    format : str, optional
        The format of the files, for those that are not recognised.
    memory : str or int, optional
        The memory budget, such as "8GB". By default it is half of the machine's memory.
    encoding : str, default "utf-8"
        The encoding of the files of known formats. A schema states that of its own files.

    Returns
    -------
    Table
        A row for each type and relation, with its size. `notes` says what was left out or may be a mistake.

    Raises
    ------
    InputError
        If a source cannot be read. The message names the file and the line.
    StoreError
        If the store exists and `replace` is not set, or if it cannot be written.
    TooLargeError
        If the input would pass the memory budget or a stated limit.

    Examples
    --------
    >>> import hinsearch
    >>> from pathlib import Path
    >>> _ = Path("facts.csv").write_text("head,relation,tail\naspirin,treats,pain\nibuprofen,treats,pain\n")
    >>> [(row.name, row.size) for row in hinsearch.load("facts.hin", "facts.csv")]
    [('node', 3), ('treats', 2)]
    """
    given = flattened(sources)
    if not given:
        raise InputError("Give at least one source to load, such as a schema (.toml).")
    path = as_path(store, "The store")
    check_destination(path, replace)
    with closing(read_all(given, format, memory, encoding)) as batches:
        contents = assemble(batches)
    if not any(len(edges.sources) for edges in contents.edges.values()):
        contents.notes.append("The sources hold no edges, so no node is like another.")
    write_and_warm(path, contents, lambda: write_store(path, contents, replace))
    return Table(Loaded._fields, list(_report(contents)), contents.notes)


def as_path(value: object, what: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{what} must be given as a path, not as a {type(value).__name__}.")
    return Path(value)


def _report(contents: Contents) -> Iterator[Loaded]:
    for kind, nodes in contents.nodes.items():
        unlisted = len(nodes) - contents.listed_nodes[kind.name]
        yield Loaded("type", kind.name, len(nodes), contents.repeated_nodes[kind.name], unlisted, None)
    for relation, edges in contents.edges.items():
        repeated = contents.repeated_edges[relation.name]
        yield Loaded("relation", relation.name, len(edges.sources), repeated, None, contents.loops(relation))
