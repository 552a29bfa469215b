"""Choose the reader for each source, and read them all under one progress bar."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hinsearch.errors import InputError
from hinsearch.readers.formats import FORMATS, by_format
from hinsearch.readers.graphs import hne
from hinsearch.readers.graphs.property_graph import read_networkx
from hinsearch.readers.inputs import Input, inputs_at
from hinsearch.readers.names import listing
from hinsearch.readers.schemas.entries import SchemaSources
from hinsearch.readers.schemas.reading import read_schema_tables, schema_needs
from hinsearch.store.batches import Advance, Batch
from hinsearch.store.schema_text import SCHEMA_FILE
from hinsearch.support.memory import budget, require
from hinsearch.support.progress import working

SAMPLE_SCHEMA = '{"types": {"a": {}, "b": {}}, "relations": {"links": {"from": "a", "to": "b", "data": ...}}}'


class UnknownFormatError(InputError):
    """A file is of no known format, and may be a plain table."""


class PendingRead(NamedTuple):
    """A reader that has not started. It reports its progress in shares of the bytes that it `needs` at its peak."""

    read: Callable[[Advance], Iterable[Batch]]
    needs: float = 0


def read_all(
    sources: Iterable[object], format: str | None = None, memory: str | int | None = None, encoding: str = "utf-8"
) -> Generator[Batch, None, None]:
    """The batches of schemas, files, folders and Python objects.

    Sources that are missing, of no known format or too large are refused before any is read.
    """
    with working("Looking at the sources"):
        reads = plan(sources, format, encoding)
    needs = sum(pending.needs for pending in reads)
    require(needs, "Loading these sources", "Load a part of them", budget(memory))
    with working("Reading the sources", needs or None) as advance:
        for pending in reads:
            yield from pending.read(advance)


def plan(sources: Iterable[object], format: str | None = None, encoding: str = "utf-8") -> list[PendingRead]:
    """A read for each schema and object, and one for all the files of a format, which make one graph."""
    if not isinstance(format, str | None):
        raise InputError(f"`format=` takes the name of one format, not {format!r:.80}.")
    reads: list[PendingRead] = []
    paths = []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            reads += _object_reads(source)
        elif schema := _schema_at(Path(source)):
            reads += _schema_reads(SchemaSources(schema))
        else:
            paths.append(Path(source))
    return [*reads, *_file_reads(paths, format, encoding)]


def files_at(paths: Sequence[Path], encoding: str) -> list[Input]:
    """The files that some paths stand for, each once. dblp's reader finds the DTD beside its file."""
    files = (file for path in paths if path.suffix != ".dtd" for file in inputs_at(path, encoding))
    return list({file.path.resolve(): file for file in files}.values())


def _object_reads(source: object) -> list[PendingRead]:
    if isinstance(source, Mapping | SchemaSources):
        return _schema_reads(SchemaSources(source) if isinstance(source, Mapping) else source)
    if hasattr(source, "is_multigraph"):
        return [PendingRead(lambda advance: read_networkx(source))]
    kind = type(source).__name__
    if hasattr(source, "shape"):
        raise InputError(f"Say what the {kind} holds, in a dict shaped like a schema: {SAMPLE_SCHEMA}")
    raise InputError(f"Cannot load a {kind}. Give a path, a networkx graph, or a schema as a dict.")


def _schema_at(path: Path) -> Path | None:
    schema = path / SCHEMA_FILE if path.is_dir() else path
    return schema if schema.suffix.lower() == ".toml" and schema.is_file() else None


def _schema_reads(schema: SchemaSources) -> list[PendingRead]:
    tables = PendingRead(partial(read_schema_tables, schema), schema_needs(schema))
    return [tables, *(pending for source in schema.formats for pending in _file_reads(*source))]


def _file_reads(paths: list[Path], format: str | None, encoding: str) -> Iterator[PendingRead]:
    groups, strays = by_format(files_at(paths, encoding), format)
    for file in strays:
        if file.path in paths or not groups:
            raise _unknown_format(file)
    if strays:
        note = f"Files of no known format were left out: {listing([str(file.path) for file in strays])}."
        yield PendingRead(lambda advance: [note])
    yield from (_format_read(name, files) for name, files in groups.items())


def _format_read(name: str, given: list[Input]) -> PendingRead:
    known = FORMATS[name]
    files = hne.with_companions(given) if name == "hne" else given
    needs = 1 + known.cost * sum(file.estimate_count(known.mark) for file in files)
    # Progress goes by the sizes of the files, which are known exactly.
    share = needs / max(sum(file.size for file in files), 1)

    def read(advance: Advance) -> Iterator[Batch]:
        return known.read([replace(file, advance=lambda amount: advance(amount * share)) for file in files])

    return PendingRead(read, needs)


def _unknown_format(file: Input) -> InputError:
    file.refuse_unless_text()
    return UnknownFormatError(
        f"Cannot tell the format of {file.path}. For a table, draft a schema (.toml) with `hinsearch init`, "
        f"and load that. Otherwise give `format=`: {', '.join(FORMATS)}."
    )
