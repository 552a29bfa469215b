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
    r"""Draft a commented schema for CSV, TSV or Parquet tables.

    Parameters
    ----------
    *files : path
        One wide table, edge lists, or tables of nodes with tables of edges.
    output : path, optional
        A .toml file in which to save the draft, which names its files relative to it, or else to the working folder.
    encoding : str, default "utf-8"
        The encoding of the tables.
    replace : bool, default False
        Whether to replace `output` if it exists.

    Returns
    -------
    str
        The text of the schema.

    Raises
    ------
    InputError
        If a file cannot be read as a table, or if `output` exists and `replace` is not set.

    Examples
    --------
    >>> import hinsearch
    >>> from pathlib import Path
    >>> _ = Path("films.csv").write_text("title,genres\nAlien,Horror|Sci-Fi\nSolaris,Drama|Sci-Fi\n")
    >>> text = hinsearch.init("films.csv", output="schema.toml")
    >>> [(row.name, row.size) for row in hinsearch.load("films.hin", "schema.toml")]
    [('film', 2), ('genre', 3), ('has_genre', 4)]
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
