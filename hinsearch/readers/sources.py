"""Choose the reader for each source, and read them all under one progress bar."""

import os
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hinsearch.errors import InputError, unknown
from hinsearch.readers.bibliographies import aminer, dblp, openalex
from hinsearch.readers.graphs import graphml, hne, neo4j, triples
from hinsearch.readers.graphs.property_graph import read_networkx
from hinsearch.readers.inputs import Input, is_data, no_file
from hinsearch.readers.names import listing
from hinsearch.readers.schemas.entries import SchemaSources
from hinsearch.readers.schemas.reading import read_schema_tables, schema_needs
from hinsearch.store.batches import Advance, Batch
from hinsearch.store.schema_text import SCHEMA_FILE
from hinsearch.support.memory import budget, require
from hinsearch.support.progress import working

# What a load holds at its peak. `python -m benchmarks.readers` sets the estimates beside the measured peaks.
BYTES_PER_PAPER = 950
BYTES_PER_AUTHORSHIP = 240
BYTES_PER_LABELLED_ROW = 105


class Format(NamedTuple):
    """`read` gets all files of its format at once. A load holds about `cost` bytes for each `mark` in them."""

    recognises: Callable[[Input], bool]
    read: Callable[[list[Input]], Iterator[Batch]]
    mark: bytes = b"\n"
    cost: int = BYTES_PER_LABELLED_ROW


FORMATS = {
    "hne": Format(hne.recognises, hne.read),
    "graphml": Format(graphml.recognises, graphml.read, b"<data "),
    # The dump starts with very short records, by which its papers would be overcounted and its authors are not.
    "dblp-xml": Format(dblp.recognises_xml, dblp.read_xml, b"<author", BYTES_PER_AUTHORSHIP),
    "dblp-api": Format(dblp.recognises_json, dblp.read_json, b'"info"', BYTES_PER_PAPER),
    "openalex": Format(openalex.recognises, openalex.read, b'"publication_year"', BYTES_PER_PAPER),
    "aminer-json": Format(aminer.recognises_json, aminer.read_json, b'"authors"', BYTES_PER_PAPER),
    "aminer-text": Format(aminer.recognises_text, aminer.read_text, b"#index", BYTES_PER_PAPER),
    "neo4j": Format(neo4j.recognises, neo4j.read),
    "triples": Format(triples.recognises, triples.read),
}


def recognise(file: Input) -> str | None:
    return next((name for name, known in FORMATS.items() if known.recognises(file)), None)


SAMPLE_SCHEMA = '{"types": {"a": {}, "b": {}}, "relations": {"links": {"from": "a", "to": "b", "data": ...}}}'


class UnknownFormatError(InputError):
    """A file is of no known format, and may be a plain table."""


class PendingRead(NamedTuple):
    """A reader that has not started. It reports its progress in shares of the memory that it `needs`."""

    read: Callable[[Advance], Iterable[Batch]]
    needs: float = 0


def read_all(
    sources: Iterable[object], format: str | None = None, memory: str | int | None = None
) -> Generator[Batch, None, None]:
    """The batches of schemas, files, folders and Python objects.

    Sources that are missing, of no known format or too large are refused before any is read.
    """
    with working("Looking at the sources"):
        jobs = plan(sources, format)
    needs = memory_needed(jobs)
    require(needs, "Loading these sources", "Load a part of them", budget(memory))
    with working("Reading the sources", needs or None) as advance:
        for job in jobs:
            yield from job.read(advance)


def memory_needed(jobs: Iterable[PendingRead]) -> float:
    """About how many bytes a load holds at its peak, beyond the program itself."""
    return sum(job.needs for job in jobs)


def plan(sources: Iterable[object], format: str | None = None) -> list[PendingRead]:
    """A job for each schema and object, and one for all the files of a format, which make one graph."""
    if format is not None and format not in FORMATS:
        raise InputError(unknown("format", format, FORMATS))
    jobs = []
    paths = []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            jobs.append(_object_job(source))
        elif schema := _schema_at(Path(source)):
            jobs.append(_schema_job(schema))
        else:
            paths.append(Path(source))
    return [*jobs, *_file_jobs(paths, format)]


def _object_job(source: object) -> PendingRead:
    if isinstance(source, Mapping):
        return _schema_job(source)
    if hasattr(source, "is_multigraph"):
        return PendingRead(lambda advance: read_networkx(source))
    kind = type(source).__name__
    if hasattr(source, "shape"):
        raise InputError(f"Say what the {kind} holds, in a dict shaped like a schema: {SAMPLE_SCHEMA}")
    raise InputError(f"Cannot load a {kind}. Give a path, a networkx graph, or a schema as a dict.")


def _schema_at(path: Path) -> Path | None:
    schema = path / SCHEMA_FILE if path.is_dir() else path
    return schema if schema.suffix.lower() == ".toml" and schema.is_file() else None


def _schema_job(schema: Path | Mapping[str, Any]) -> PendingRead:
    entries = SchemaSources(schema)
    return PendingRead(partial(read_schema_tables, entries), schema_needs(entries))


def _file_jobs(paths: list[Path], format: str | None) -> Iterator[PendingRead]:
    # A file that is given twice is read once.
    files = [Input(file) for file in {file.resolve(): file for path in paths for file in _files_at(path)}.values()]
    groups: dict[str | None, list[Input]] = defaultdict(list)
    for file in files:
        groups[format or recognise(file)].append(file)
    strays = []
    for file in groups.pop(None, []):
        if "triples" in groups and triples.is_node_table(file):
            groups["triples"].append(file)
        elif file.path in paths or not groups:
            raise _unknown_format(file)
        else:
            strays.append(str(file.path))
    if strays:
        yield PendingRead(lambda advance: [f"Files of no known format were left out: {listing(strays)}."])
    yield from (_format_job(name, members) for name, members in groups.items() if name)


def _files_at(path: Path) -> list[Path]:
    if path.is_file():
        # dblp's reader finds the DTD beside its file.
        return [] if path.suffix == ".dtd" else [path]
    if not path.is_dir():
        raise InputError(no_file(path))
    if files := sorted(file for file in path.rglob("*") if file.is_file() and is_data(file.relative_to(path))):
        return files
    raise InputError(f"The folder {path} holds no files to load.")


def _format_job(name: str, given: list[Input]) -> PendingRead:
    known = FORMATS[name]
    files = hne.with_companions(given) if name == "hne" else given
    needs = 1 + known.cost * sum(file.estimate_count(known.mark) for file in files)
    # Progress goes by the bytes on disk, which are known exactly.
    share = needs / max(sum(file.size for file in files), 1)

    def read(advance: Advance) -> Iterator[Batch]:
        return known.read([Input(file.path, lambda amount: advance(amount * share)) for file in files])

    return PendingRead(read, needs)


def _unknown_format(file: Input) -> InputError:
    file.refuse_packed()
    if not file.head:
        return InputError(f"{file.path} is empty.")
    if "\0" in file.head:
        return InputError(f"{file.path} is not UTF-8 text. Save it as UTF-8, or describe it in a schema.")
    return UnknownFormatError(
        f"Cannot tell the format of {file.path}. For a table, draft a schema (.toml) with `hinsearch init`, "
        f"and load that. Otherwise give `format=`: {', '.join(FORMATS)}."
    )
