"""Choose the reader for each source, and read them all under one progress bar."""

import os
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hinsearch.errors import InputError, unknown
from hinsearch.memory import budget, require
from hinsearch.progress import working
from hinsearch.readers import in_memory, networkx_graph, schema_tables
from hinsearch.readers.formats import hne, triples
from hinsearch.readers.formats.catalogue import BYTES_PER_ROW, FORMATS, recognise
from hinsearch.readers.formats.inputs import Input, is_data
from hinsearch.readers.labels import listing
from hinsearch.readers.schema_size import estimate_rows
from hinsearch.store.batches import Batch, Edges, Nodes

FOLDER_SCHEMA = "schema.toml"

Advance = Callable[[float], None]


class _Job(NamedTuple):
    """A reader that has not started. It reports its progress in shares of the memory that it `needs`."""

    read: Callable[[Advance], Iterable[Batch]]
    needs: float = 0


def read_all(
    sources: Iterable[object], format: str | None = None, memory: str | int | None = None
) -> Generator[Batch, None, None]:
    """The batches of schemas, files, folders and Python objects. Files of one format are read as one graph.

    Sources that are missing, of no known format or clearly too large are refused before any is read.
    """
    if format is not None and format not in FORMATS:
        raise InputError(unknown("format", format, FORMATS))
    jobs, paths = [], []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            jobs.append(_object_job(source))
        elif schema := _schema_at(_existing(Path(source))):
            jobs.append(_schema_job(schema))
        else:
            paths.append(Path(source))
    jobs += _file_jobs(paths, format)
    require(sum(job.needs for job in jobs), "Loading these sources", "Load a part of them", budget(memory))
    return _run(jobs)


def _run(jobs: list[_Job]) -> Generator[Batch, None, None]:
    with working("Reading the sources", sum(job.needs for job in jobs) or None) as advance:
        for job in jobs:
            yield from job.read(advance)


def _object_job(source: object) -> _Job:
    if hasattr(source, "is_multigraph"):
        return _Job(lambda advance: networkx_graph.read(source))
    if in_memory.accepts(source):
        batches = in_memory.read(source)
        return _Job(lambda advance: batches)
    raise InputError(f"Cannot load a {type(source).__name__}. Give a path, a networkx graph, or a schema as a dict.")


def _existing(path: Path) -> Path:
    if not path.is_file() and not path.is_dir():
        beside = [file.name for file in path.parent.glob("*")]
        raise InputError(f"There is no file {path}. {unknown('file', path.name, beside)}")
    return path


def _schema_at(path: Path) -> Path | None:
    schema = path / FOLDER_SCHEMA if path.is_dir() else path
    return schema if schema.suffix.lower() == ".toml" and schema.is_file() else None


def _schema_job(schema: Path) -> _Job:
    def read(advance: Advance) -> Iterator[Batch]:
        for batch in schema_tables.read(schema):
            yield batch
            rows = batch.table if isinstance(batch, Nodes) else batch.sources if isinstance(batch, Edges) else ()
            advance(len(rows) * BYTES_PER_ROW)

    return _Job(read, estimate_rows(schema) * BYTES_PER_ROW)


def _file_jobs(paths: list[Path], format: str | None) -> Iterator[_Job]:
    # A file that is given twice is read once.
    files = {file.resolve(): file for path in paths for file in _files_at(path)}.values()
    formats = {file: format or recognise(Input(file)) for file in files}
    has_triples = "triples" in formats.values()
    groups: dict[str | None, list[Path]] = defaultdict(list)
    for file, name in formats.items():
        groups[name or ("triples" if has_triples and triples.is_node_table(Input(file)) else None)].append(file)
    strays = groups.pop(None, [])
    if refused := [file for file in strays if file in paths or not groups]:
        raise _unknown_format(refused[0])
    if strays:
        yield _Job(lambda advance: [f"Files of no known format were left out: {listing(list(map(str, strays)))}."])
    yield from (_format_job(name, members) for name, members in groups.items() if name)


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := sorted(file for file in path.rglob("*") if file.is_file() and is_data(file.relative_to(path))):
        return files
    raise InputError(f"The folder {path} holds no files to load.")


def _format_job(name: str, paths: list[Path]) -> _Job:
    known = FORMATS[name]
    files = hne.with_companions(list(map(Input, paths))) if name == "hne" else list(map(Input, paths))
    needs = 1 + known.cost * sum(file.estimate_count(known.mark) for file in files)
    # Progress goes by the bytes on disk, which are known exactly.
    share = needs / max(sum(file.size for file in files), 1)

    def read(advance: Advance) -> Iterator[Batch]:
        return known.read([Input(file.path, lambda amount: advance(amount * share)) for file in files])

    return _Job(read, needs)


def _unknown_format(path: Path) -> InputError:
    if not Input(path).head:
        return InputError(f"{path} is empty.")
    if path.suffix.lower() in (".zip", ".7z", ".rar"):
        return InputError(f"Cannot read the archive {path}. Unpack it, and load the folder.")
    return InputError(
        f"Cannot tell the format of {path}. For a table, draft a schema (.toml) with `hinsearch init`, and load that. "
        f"Otherwise give --format: {', '.join(FORMATS)}."
    )
