"""`init`: draft a schema for tables."""

from pathlib import Path

from hinsearch.errors import InputError
from hinsearch.readers.drafting.drafter import draft_schema
from hinsearch.readers.drafting.sheets import read_sheet
from hinsearch.support.arguments import flattened
from hinsearch.support.files import FilePath, drafted, publish_new
from hinsearch.support.progress import track, working


def init(
    *files: FilePath | list[FilePath],
    output: FilePath | None = None,
    encoding: str = "utf-8",
    replace: bool = False,
) -> str:
    """Draft a commented schema for CSV, TSV or Parquet tables, and return its text. `output` also saves it.

    The schema names its files relative to `output`, or else to the working folder.
    """
    paths = list(dict.fromkeys(map(Path, flattened(files))))
    if not paths:
        raise InputError("Give at least one table to draft a schema for.")
    destination = None if output is None else Path(output)
    if destination and destination.suffix.lower() != ".toml":
        raise InputError(f"A schema's name must end in .toml, and {destination} does not.")
    if destination and destination.exists() and not replace:
        raise InputError(f"{destination} exists. Choose another name, or give `replace=True`.")
    sheets = [read_sheet(path, encoding) for path in track(paths, "Reading the tables")]
    with working("Drafting the schema"):
        text = draft_schema(sheets, destination.parent if destination else Path())
    if destination:
        with drafted(destination, Path.replace if replace else publish_new) as draft:
            draft.write_text(text, encoding="utf-8")
    return text
