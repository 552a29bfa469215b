"""What `export` does: choose the format, guard the destination, and write one moment of the store."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from hinsearch.errors import HinsearchError, QueryError, unknown
from hinsearch.results import Table
from hinsearch.store.attachments import attachments_of
from hinsearch.store.exporting import graphs
from hinsearch.store.exporting.rows import sizes
from hinsearch.store.exporting.tables import file_of, write_tables
from hinsearch.store.reading import frozen_snapshot
from hinsearch.store.schema_text import SCHEMA_FILE
from hinsearch.support.files import drafted, publish_new
from hinsearch.support.progress import working

FORMATS = ("csv", "graphml")


class Written(NamedTuple):
    """A file, and how many nodes and edges it holds."""

    file: str
    rows: int | None


def export(
    store: Path, destination: Path, format: str | None, replace: bool, outdated: Collection[str] = ()
) -> Table[Written]:
    """`outdated` are the alignments that the graph has changed under."""
    graphml = _format_of(destination, format) == "graphml"
    with frozen_snapshot(store) as snapshot:
        with working("Counting the rows"):
            rows = sizes(snapshot)
            total = sum(rows.values())
            attachments = attachments_of(snapshot, total, outdated)
        files: dict[Path, int | None] = {destination: total}
        if not graphml:
            files = {destination / SCHEMA_FILE: None}
            files |= {destination / file_of(name): size for name, size in rows.items()}
            files |= {destination / file_of(name, ".parquet"): len(table) for name, table in attachments.items()}
        for file in files:
            _check_free(file, store, replace)
        with working("Exporting", total) as advance:
            if graphml:
                with drafted(destination, Path.replace if replace else publish_new) as draft, draft.open("wb") as out:
                    graphs.write_graphml(snapshot, attachments.values(), out, advance)
            else:
                with _folder(destination):
                    write_tables(snapshot, attachments, destination, replace, advance)
        return Table(Written._fields, [Written(str(file), size) for file, size in files.items()])


def to_networkx(store: Path) -> Any:
    with frozen_snapshot(store) as snapshot, working("Converting", sum(sizes(snapshot).values())) as advance:
        return graphs.to_networkx(snapshot, advance)


def _format_of(destination: Path, format: str | None) -> str:
    if format is None and destination.suffix.lower() in (".csv", ".tsv", ".toml", ".xml", ".gz", ".parquet", ".json"):
        raise QueryError(f"Cannot export to {destination}. Give a folder for tables, or a file that ends in .graphml.")
    if format not in (None, *FORMATS):
        raise QueryError(unknown("format", str(format), FORMATS))
    return format or ("graphml" if destination.suffix.lower() == ".graphml" else "csv")


def _check_free(file: Path, store: Path, replace: bool) -> None:
    if file.exists() and (not file.is_file() or file.samefile(store)):
        raise HinsearchError(f"Cannot write {file}: it is a folder, a device or the store itself. Choose another name.")
    if file.exists() and not replace:
        raise HinsearchError(f"{file} already exists. Use `replace=True` to overwrite it, or export elsewhere.")


@contextmanager
def _folder(folder: Path) -> Iterator[None]:
    """A folder that is there for the block. One that was made for it goes again if it stays empty."""
    made = not folder.is_dir()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HinsearchError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        if made:
            with suppress(OSError):
                folder.rmdir()
