"""Read a table of which nothing is known, not even whether it has a header."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.model.placeholders import PLACEHOLDER
from hinsearch.readers.drafting.fields import NUMBER, Field, identifier, singular
from hinsearch.readers.inputs import Input, lines_of
from hinsearch.readers.tables import RowBatch, TableFile, TableReader, TypedTable
from hinsearch.readers.tables.base import MAX_FIELD_BYTES, matches
from hinsearch.readers.tables.dialects import DELIMITERS, TOP_LINES, Row, fit, is_blank, top_rows

USUAL_HEADINGS = ("id", "name", "title", "source", "target", "from", "to")
COMMENT = re.compile(r"#[ #\t]|#\s*$|%|sep=.\s*$")
UNIT = r"(?i)^([(\[].*|[kcm]?[gml]|s|min|h|%|eur|usd|[$€£]|years?|°[cf])$"
NO_TABLES = {
    "XML or HTML": r"<[?!]|<\w+[ >]",
    "JSON": r'(//.*\n)*(\{\s*["}]|\[\s*[\[{])',
    "a Matrix Market file": r"%%MatrixMarket",
    "a PDF file": r"%PDF",
    "SQL": r"(?im)(.*\n){0,30}(create table|insert into) ",
}
# What tells the parts of one export apart: export_2, scopus (1), orders-january.
PART = re.compile(r"(_?(part|page|batch|chunk)?_?\d+|_copy|_(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)+$")


@dataclass(eq=False)
class Sheet:
    """A table, perhaps in several files. `options` are the keys that a schema needs in order to read them."""

    paths: list[Path]
    stem: str
    fields: list[Field]
    options: dict[str, Any] = field(default_factory=dict)
    semicolons: bool = False
    # The headings of further columns, which cannot be read.
    unreadable: list[str] = field(default_factory=list)
    comments: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        return ", ".join(path.name for path in self.paths[:3]) + ", …" * (len(self.paths) > 3)

    @property
    def kind(self) -> str:
        """The type that the file's name suggests."""
        return singular(self.stem)

    @property
    def has_headings(self) -> bool:
        return not re.fullmatch(r"column\d+", self.fields[0].name)

    def named(self, *names: str) -> Field | None:
        """The column that has the earliest of `names`."""
        return next((each for name in names for each in self.fields if each.name == name), None)


def read_parquet_sheet(path: Path) -> Sheet:
    table = TypedTable(path, [], str(path))
    return _sheet(path, table, table.names)


def read_sheet(file: Input) -> Sheet:
    _refuse_other_files(file)
    with file.open_text() as text:
        top = [line[:MAX_FIELD_BYTES] for line in islice(lines_of(text), TOP_LINES)]
    start = next((place for place, line in enumerate(top) if not (COMMENT.match(line) or is_blank(line))), 0)
    delimiter = _delimiter(top[start:], file)
    if not (rows := list(top_rows(top, delimiter, start))):
        raise InputError(f"{file.path} is empty.")
    first = _first_row(rows)
    options: dict[str, Any] = {"delimiter": delimiter} | ({"skip": first.skip} if first.skip else {})
    sheet = _with_header(file, first, options)
    if sheet is None:
        table = TableFile(file, [1], header=False, **options)
        # SNAP and others write the header as the last comment.
        stated = top[start - 1].lstrip("#% ").rstrip().split(delimiter) if start else []
        fitting = len(stated) == len(table.names) > 1 and delimiter != " "
        sheet = _sheet(file.path, table, stated if fitting else table.names, options, by_name=False)
    if not _are_headings(first) and _is_text(top[start:], sheet, file):
        raise InputError(f"{file.path} holds lines of text, and is neither a table nor of a known format.")
    sheet.semicolons = delimiter == ";"
    sheet.comments = "".join(top[:start])
    if file.encoding != "utf-8":
        sheet.options["encoding"] = file.encoding
    if titles := [row for row in rows if row.skip < first.skip]:
        example = f"{len(titles)}, such as {top[titles[0].skip].strip()!r:.80}"
        passed = f"Lines of {sheet.label} that were taken for titles: {example}."
        sheet.notes.append(f"{passed} If they are rows, lower skip.")
    return sheet


def joined_parts(sheets: list[Sheet]) -> list[Sheet]:
    """Files with the same columns, whose names differ only by a number or a month at the end, are one table."""
    groups: dict[object, list[Sheet]] = defaultdict(list)
    for sheet in sheets:
        columns = frozenset(each.name for each in sheet.fields)
        groups[PART.sub("", sheet.stem), columns, str(sheet.options)].append(sheet)
    return [_joined(parts) if len(parts) > 1 else parts[0] for parts in groups.values()]


def _joined(parts: list[Sheet]) -> Sheet:
    first = parts[0]
    fields = [
        replace(own, cells=pa.concat_arrays([(part.named(own.name) or own).cells for part in parts]))
        for own in first.fields
    ]
    paths = [part.paths[0] for part in parts]
    whole = replace(first, paths=paths, stem=PART.sub("", first.stem) or "table", fields=fields)
    whole.notes = [note for part in parts for note in part.notes]
    whole.notes.append(
        f"{whole.label} were read as parts of one table. If they are not, give each an entry of its own."
    )
    return whole


def _refuse_other_files(file: Input) -> None:
    file.refuse_unless_text()
    for what, start in NO_TABLES.items():
        if re.match(start, file.head):
            raise InputError(f"{file.path} is {what}, and neither a table nor of a known format. Export it as CSV.")


def _is_text(lines: list[str], sheet: Sheet, file: Input) -> bool:
    """Sentences make one column, or have a space after each of their commas."""
    if len(sheet.fields) == 1:
        return sheet.fields[0].mostly(r"\S \S+ \S")
    wordy = sum(len(line.split()) for line in lines) > 2 * len(sheet.fields) * len(lines)
    return wordy and file.name.suffix != ".csv" and not any(re.search(r"[\t|]|[,;]\S", line) for line in lines)


def _delimiter(lines: list[str], file: Input) -> str:
    """The one that gives the most rows the same width. A tab is seldom text, so it need part only half of them."""
    filled = [line for line in lines if not is_blank(line)]
    fits = {sign: fit(lines, sign) for sign in DELIMITERS}
    if 2 * fits["\t"][0] >= len(filled) > 0:
        return "\t"
    best = max(DELIMITERS, key=fits.__getitem__)
    if best in ",;" and fits[","] == fits[";"] > (0, 0):
        # Commas stand in names and numbers, and semicolons between the items of a list, but neither in a header.
        return max(";,", key=filled[0].count)
    if fits[best][0]:
        return best
    spaced = file.name.suffix != ".csv" and fit(lines, " ")[0] == len(filled) and fit(lines, " ")[1] <= 4
    return " " if spaced else ","


def _first_row(rows: list[Row]) -> Row:
    """The first row that is no title: it has a cell above most values, and fills over half as many as the fullest."""
    width = max(multimode(len(row.cells) for row in rows))
    usual = [row for row in rows if len(row.cells) == width]
    # Some programs end each row but the header with a delimiter.
    needed = width - all(not row.cells[-1].strip() for row in usual)
    fullest = max(len(row.filled) for row in usual)
    for place, row in enumerate(rows):
        if len(row.cells) >= needed and len(row.filled) > fullest / 2 and not _is_above_header(*rows[place:]):
            return row
    return usual[0]


def _is_above_header(row: Row, below: Row | None = None, *later: Row) -> bool:
    """A title or a row of group headings can be as wide as the table. It has gaps, or an empty line follows it."""
    if below is None or _are_headings(row) or _has_number(below) or len(below.filled) < len(row.filled):
        return False
    set_apart = len(below.filled) > len(row.filled) or below.skip > row.skip + row.height
    return set_apart and (_are_headings(below) or any(map(_has_number, later)))


def _has_number(row: Row) -> bool:
    return bool(matches(pa.array(row.filled, pa.string()), NUMBER).any())


def _are_headings(row: Row) -> bool:
    return any(identifier(cell) in USUAL_HEADINGS or identifier(cell).endswith("_id") for cell in row.filled)


def _with_header(file: Input, first: Row, options: dict[str, Any]) -> Sheet | None:
    """The table with its first row as the header, unless that row looks like data."""
    if not (headings := [cell for cell in first.filled if first.filled.count(cell) == 1]):
        return None
    table = TableFile(file, headings, **options)
    sheet = _sheet(file.path, table, table.names, options)
    if not _is_header(first, sheet.fields):
        return None
    if units := _units(sheet.fields):
        options = options | {"skip_below_header": next(table.rows()).lines[0].item() - first.skip - first.height}
        sheet = _sheet(file.path, TableFile(file, headings, **options), table.names, options)
        hint = "If it is a row of data, delete skip_below_header."
        sheet.notes.append(f"The row below the header of {sheet.label} was taken for units: {units:.80}. {hint}")
    # The header itself says which delimiter it has.
    if sheet.options["delimiter"] != " " and "header" not in sheet.options:
        del sheet.options["delimiter"]
    return sheet


def _is_header(row: Row, fields: list[Field]) -> bool:
    """A row of data gives itself away by numbers where others have them, or by values that come again."""
    if all(each.name in USUAL_HEADINGS for each in fields[:2]):
        return True
    first = pa.array(row.filled, pa.string())
    worded = {each for each in fields if not matches(pa.array([str(each.column)]), f"{NUMBER}|{PLACEHOLDER}")[0]}
    if any(each.numeric for each in worded) or (_are_headings(row) and len(worded) == len(fields)):
        return True
    again = sum(pc.is_in(each.values, first).true_count > 0 for each in fields)
    return not (again > (len(fields) > 3) or _has_number(row))


def _units(fields: list[Field]) -> str:
    """The first row, if it has words such as kg above all columns of numbers."""
    if len(fields[0].cells) < 3:
        return ""
    below = [each for each in fields if replace(each, cells=each.cells[1:]).numeric]
    tops = pa.array([each.cells[0].as_py() for each in below], pa.string())
    row = [each.cells[0].as_py() for each in fields]
    # Markdown draws a line there.
    if all(re.fullmatch(":?---+:?", cell) for cell in row):
        return row[0]
    if not len(tops) or matches(tops, r"^[-+.]?\pN").any():
        return ""
    words = ~matches(tops, f"^$|{PLACEHOLDER}")
    return ", ".join(filter(None, row)) if words.sum() > 1 or matches(tops, UNIT).any() or not row[0] else ""


def _index(table: TableReader, batches: list[RowBatch]) -> Field | None:
    """pandas and R write a frame's index under an empty heading. Unless it numbers the rows, it names them."""
    index = Field(1, "id", _cells(table, batches, 1))
    return None if index.numeric or not index.full else index if index.unique else replace(index, name="index")


def _cells(table: TableReader, batches: list[RowBatch], number: int) -> pa.Array:
    texts = [table.text(rows, number).cast(pa.large_string()) for rows in batches]
    return pa.chunked_array(texts, pa.large_string()).combine_chunks()


def _sheet(
    path: Path, table: TableReader, names: list[str], options: dict[str, Any] | None = None, by_name: bool = True
) -> Sheet:
    """The columns that have a heading of their own, and hold text or lists of it."""
    batches = list(table.rows())
    fields = []
    for number, name in enumerate(names, 1):
        if name and names.count(name) == 1:
            with suppress(InputError):
                cells = _cells(table, batches, number)
                lists = any(pa.types.is_nested(rows.cells[number - 1].type) for rows in batches)
                fields.append(Field(name if by_name else number, identifier(name) or "column", cells, lists))
    if not fields:
        raise InputError(f"{table.label} has no column of text with a heading of its own.")
    options = dict(options or {})
    if by_name and not names[0] and (index := _index(table, batches)):
        fields.insert(0, index)
        options["header"] = True
    read = {each.column for each in fields}
    unreadable = [name for name in names if by_name and name and name not in read]
    named = path.parent if re.fullmatch(r"(Sheet|Tabelle|Feuil|Hoja) ?\d*", path.name) else path
    return Sheet([path], identifier(named.name.partition(".")[0]) or "table", fields, options, False, unreadable)
