"""`init`: draft a schema for some files, and check it."""

import tomllib
from contextlib import closing
from pathlib import Path

from hinsearch.errors import InputError
from hinsearch.ingest.load import as_path
from hinsearch.readers.drafting.draft import Draft, file_key
from hinsearch.readers.drafting.drafter import draft_tables
from hinsearch.readers.drafting.roles import holds_bare_triples
from hinsearch.readers.drafting.sheets import joined_parts, read_parquet_sheet, read_sheet
from hinsearch.readers.formats import by_format
from hinsearch.readers.graphs import triples
from hinsearch.readers.inputs import Input
from hinsearch.readers.names import listing
from hinsearch.readers.schemas.entries import SchemaSources
from hinsearch.readers.sources import files_at, read_all
from hinsearch.readers.tables import is_parquet
from hinsearch.store.assembling import assemble
from hinsearch.store.contents import Contents
from hinsearch.support.arguments import flattened
from hinsearch.support.files import FilePath, drafted, publish_new
from hinsearch.support.progress import track, working


def init(
    *files: FilePath | list[FilePath],
    output: FilePath | None = None,
    encoding: str = "utf-8",
    replace: bool = False,
) -> str:
    r"""Draft a schema for some files, and check it by reading them.

    Parameters
    ----------
    *files : path
        One wide table, edge lists, tables of nodes with tables of edges, or files of known formats.
        A folder, a zip archive and a workbook stand for all that they hold.
    output : path, optional
        A .toml file in which to save the draft, which names its files relative to it, or else to the working folder.
    encoding : str, default "utf-8"
        The encoding of the tables.
    replace : bool, default False
        Whether to replace `output` if it exists.

    Returns
    -------
    str
        The text of the schema. Comments at its top say what it gives, what became of each column, and what to check.

    Raises
    ------
    InputError
        If a file cannot be read, if the files give neither an edge nor two tables of names to align, or if `output`
        exists and `replace` is not set.

    Examples
    --------
    >>> import hinsearch
    >>> from pathlib import Path
    >>> _ = Path("films.csv").write_text("title,genres\nAlien,Horror|Sci-Fi\nSolaris,Drama|Sci-Fi\n")
    >>> text = hinsearch.init("films.csv", output="schema.toml")
    >>> [(row.name, row.size) for row in hinsearch.load("films.hin", "schema.toml")]
    [('film', 2), ('genre', 3), ('has_genre', 4)]
    """
    paths = list(dict.fromkeys(as_path(file, "A file") for file in flattened(files)))
    if not paths:
        raise InputError("Give at least one table to draft a schema for.")
    destination = None if output is None else as_path(output, "`output=`")
    if destination and destination.suffix.lower() != ".toml":
        raise InputError(f"A schema's name must end in .toml, and {destination} does not.")
    if destination and destination.exists() and not replace:
        raise InputError(f"{destination} exists. Choose another name, or give `replace=True`.")
    if destination and not destination.parent.is_dir():
        raise InputError(f"Cannot write {destination}: the folder {destination.parent} does not exist.")
    folder = destination.parent if destination else Path()
    draft = _draft(paths, encoding, folder)
    text = draft.text(_checked(draft, folder))
    if destination:
        with drafted(destination, Path.replace if replace else publish_new) as temporary:
            temporary.write_text(text, encoding="utf-8")
    return text


def _draft(paths: list[Path], encoding: str, folder: Path) -> Draft:
    files = files_at([path for path in paths if not is_parquet(path)], encoding)
    # A folder may hold an earlier draft, and the store that was built by it.
    files = [file for file in files if file.path in paths or file.name.suffix not in (".toml", ".hin")]
    parquet = [path for path in (*paths, *(file.path for file in files)) if is_parquet(path)]
    known, tables = by_format([file for file in files if file.path not in parquet])
    if "triples" in known and not _describe_themselves(known["triples"], alone=not (tables or parquet)):
        tables = [file for file in files if file in tables or file in known["triples"]]
        del known["triples"]
    sheets = [*map(read_parquet_sheet, parquet)]
    left_out = []
    for file in track(tables, "Reading the tables"):
        try:
            sheets.append(read_sheet(file))
        except InputError as error:
            # A folder or an archive often holds notes and programs beside its tables.
            if file.path in paths or len(files) == 1 or file.name.suffix in (".csv", ".tsv"):
                raise
            left_out.append(f"A file was left out. {error}")
    if len(sheets) == len(tables) and all(
        holds_bare_triples(sheet) and "skip" not in sheet.options for sheet in sheets
    ):
        known.setdefault("triples", []).extend(tables)
        sheets = []
    with working("Drafting the schema"):
        draft = draft_tables(joined_parts(sheets), folder)
    draft.notes += left_out
    for name, group in known.items():
        if group:
            keys = {"format": name, "file": file_key([file.path for file in group], folder)}
            draft.sources[name.replace("-", "_")] = keys | {"encoding": None if encoding == "utf-8" else encoding}
    return draft


def _describe_themselves(files: list[Input], alone: bool) -> bool:
    """Whether files that could be read as triples say more than a draft from their headings would."""
    if any(
        triples.states_types(file) or triples.states_direction(file) or file.name.suffix == ".sif" for file in files
    ):
        return True
    return alone and all(map(triples.states_relations, files))


def _checked(draft: Draft, folder: Path) -> Contents:
    """What the files give when they are read by the draft."""
    contents = Contents()
    # Tables of names need no edges to be matched with each other.
    named = [] if draft.relations or draft.sources else [kind for kind, keys in draft.types.items() if keys.get("name")]
    if draft.relations or draft.sources or len(named) > 1:
        with closing(read_all([SchemaSources(tomllib.loads(draft.entries()), folder)])) as batches:
            contents = assemble(batches)
    if len(named) > 1:
        match = f"hinsearch align STORE --between {named[0]} {named[1]}"
        draft.notes.append(f"The files give no edges, so `similar` finds nothing. To match their rows, run: {match}")
    elif not any(len(edges.sources) for edges in contents.edges.values()):
        fates = [f"{column} is {fate}" for _, columns in draft.columns for column, fate in columns.items()]
        found = f" Of the columns, {listing(fates)}." if fates else ""
        raise InputError(
            f"The files give no edges, so nothing in them would be alike.{found} Give the tables of edges too, "
            'or write a schema whose relation names a column, as in column = "genre". Save a matrix as a list of edges.'
        )
    return contents
