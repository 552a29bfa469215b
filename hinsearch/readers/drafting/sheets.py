"""Read a table of which nothing is known, and say what each column looks like."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import multimode
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.readers.inputs import no_file
from hinsearch.readers.tables import TableFile, TableReader, TypedTable, is_parquet
from hinsearch.readers.tables.base import BRACKETED, BRACKETS, Column, lengths, matches
from hinsearch.readers.tables.layouts import Layout
from hinsearch.readers.tables.numbers import WRITTEN_WITH

SAMPLE_ROWS = 20_000
NUMBER = "|".join(WRITTEN_WITH.values())
DATE_LINK_OR_TRUTH = r"(?i)^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|https?://|(true|false|yes|no)$)"
MIN_WORDS_IN_PROSE = 6
MAX_WORDS_IN_ITEM = 4
# The first ending that fits is replaced.
PLURALS = {
    r"(?<=movie)s$": "",
    r"(?<=ser|pec)ies$": "ies",
    r"(?<=\w\w)ies$": "y",
    r"(?<=ss|ch|sh)es$|(?<=\w[^sui])s$": "",
}


def identifier(text: str) -> str:
    """A heading or a file's name in lower case, as words joined by underscores."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))[:40].rstrip("_")


def singular(name: str) -> str:
    for plural, ending in PLURALS.items():
        if re.search(plural, name):
            return re.sub(plural, ending, name)
    return name


@dataclass(eq=False)
class Field:
    column: Column
    name: str
    cells: pa.Array
    holds_lists: bool = False

    @cached_property
    def kind(self) -> str:
        """The type that its heading suggests: "user" for userId, user_2 and users."""
        return singular(re.sub(r"(_(ids?|key))?(_?\d|_[ab])?$", "", self.name)) or self.name

    @property
    def named_as_id(self) -> bool:
        return bool(re.search(r"(^|_)(id|key)(_?\d)?$", self.name))

    @cached_property
    def filled(self) -> pa.Array:
        filled = lengths(self.cells) > 0
        return self.cells if filled.all() else self.cells.filter(filled)

    @cached_property
    def sample(self) -> pa.Array:
        """Filled cells from all over the column."""
        return self.filled[:: len(self.filled) // SAMPLE_ROWS + 1]

    @cached_property
    def distinct(self) -> int:
        return pc.count_distinct(self.filled).as_py()

    @property
    def full(self) -> bool:
        return len(self.filled) == len(self.cells)

    @property
    def unique(self) -> bool:
        return self.distinct == len(self.cells)

    @property
    def repeats(self) -> bool:
        return self.distinct < 0.9 * len(self.filled)

    def mostly(self, pattern: str) -> bool:
        return len(self.filled) > 0 and bool(matches(self.sample, pattern).mean() >= 0.8)

    @cached_property
    def numeric(self) -> bool:
        return self.mostly(NUMBER)

    @property
    def measurement(self) -> bool:
        """Whether its values describe a row, as a year does, and name nothing."""
        return not len(self.filled) or self.numeric or self.mostly(DATE_LINK_OR_TRUTH)

    @property
    def is_prose(self) -> bool:
        return _mean_words(self.sample) >= MIN_WORDS_IN_PROSE

    @cached_property
    def separator(self) -> str | None:
        """The sign between the items of its cells, if they hold lists."""
        if self.mostly(r"(?s)^\[.*\]$"):
            return BRACKETS if matches(self.filled, BRACKETED).all() else None
        return next((sign for sign in "|;," if self._holds_lists_with(sign)), None)

    def _holds_lists_with(self, sign: str) -> bool:
        cells = self.sample.unique()
        share = matches(cells, f"[{sign}]").sum() / max(len(cells), 1)
        if not share:
            return False
        items = pc.utf8_trim_whitespace(pc.split_pattern(cells, sign).flatten())
        # "Lee, Ann" has a comma in every cell, and two items.
        always_pairs = share == 1 and len(items) <= 2 * len(cells)
        if len(items.unique()) <= len(cells) and not always_pairs:
            return True
        if sign == "|":
            return bool(share > 0.02)
        # Commas also stand in names and prose, so they count only under a heading in the plural.
        plural = singular(self.name) != self.name
        return bool(share > 0.2 and _mean_words(items) < MAX_WORDS_IN_ITEM and (sign == ";" or plural))

    def share_among(self, other: "Field") -> float:
        """The share of its values that `other` has too."""
        values = self.sample.unique()
        shared = other.filled.filter(pc.is_in(other.filled, values))
        return len(shared.unique()) / max(len(values), 1)


def _mean_words(texts: pa.Array) -> float:
    return 1 + (pc.mean(pc.count_substring(texts, " ")).as_py() or 0)


USUAL_HEADINGS = ("id", "name", "title", "source", "target", "from", "to")


@dataclass
class Sheet:
    """`options` are the keys that a schema needs in order to read the file."""

    path: Path
    fields: list[Field]
    options: dict[str, Any] = field(default_factory=dict)
    semicolons: bool = False
    # Whether it has further columns, which cannot be read.
    partial: bool = False

    @property
    def stem(self) -> str:
        return identifier(self.path.name.partition(".")[0]) or "table"

    @property
    def kind(self) -> str:
        """The type that the file's name suggests."""
        return singular(self.stem)

    @property
    def has_header(self) -> bool:
        return isinstance(self.fields[0].column, str)

    def named(self, *names: str) -> Field | None:
        """The column that has the earliest of `names`."""
        return next((each for name in names for each in self.fields if each.name == name), None)


def read_sheet(path: Path, encoding: str) -> Sheet:
    if is_parquet(path):
        table = TypedTable(path, [], str(path))
        fields = _fields(table, by_name=True)
        return Sheet(path, fields, partial=len(fields) < len(table.names))
    if not path.is_file():
        raise InputError(no_file(path))
    options: dict[str, Any] = {} if encoding == "utf-8" else {"encoding": encoding}
    if ".csv" not in path.name.lower() and _is_spaced(_top_rows(path, options)):
        options["delimiter"] = " "
    first = _first_row(_top_rows(path, options))
    if first.first_line > 1:
        options["skip"] = first.first_line - 1
    headings = [cell for cell in first.filled if first.filled.count(cell) == 1]
    fields = _fields(TableFile(path, headings, **options), by_name=True) if headings else []
    if not (fields and _is_header(first.filled, fields)):
        options["delimiter"] = first.delimiter
        fields = _fields(TableFile(path, [1], header=False, **options), by_name=False)
    return Sheet(path, fields, options, first.delimiter == ";", partial=len(fields) < len(first.filled))


def _top_rows(path: Path, options: dict[str, Any]) -> list[Layout]:
    """The likeliest reading of each of the top lines, less the comments."""
    rows: dict[int, Layout] = {}
    for layout in TableFile(path, **options).possible_layouts():
        rows.setdefault(layout.first_line, layout)
    return [row for row in rows.values() if not _is_comment(row)] or list(rows.values())


def _is_comment(row: Layout) -> bool:
    return row.cells[0].startswith(("# ", "%")) or row.cells == ["#"]


def _is_spaced(rows: list[Layout]) -> bool:
    """Whether the lines are those of an edge list with spaces between its two or three columns."""
    return {(len(row.cells), row.cells[0].strip().count(" ")) for row in rows} in ({(1, 1)}, {(1, 2)})


def _first_row(rows: list[Layout]) -> Layout:
    """The first row that is no title: it is as wide as most, and fills over half as many cells as the fullest."""
    width = max(multimode(len(row.cells) for row in rows))
    wide = [row for row in rows if len(row.cells) >= width]
    fullest = max(len(row.filled) for row in wide)
    return next((row for row in wide if len(row.filled) > fullest / 2), wide[0])


def _is_header(cells: list[str], fields: list[Field]) -> bool:
    """A row of data gives itself away by numbers where others have them, or by values that come again."""
    if all(each.name in USUAL_HEADINGS for each in fields[:2]):
        return True
    if any(each.numeric and not matches(pa.array([each.column]), NUMBER)[0] for each in fields):
        return True
    first = pa.array(cells, pa.string())
    again = len(fields) <= 3 and any(pc.any(pc.is_in(each.filled, first)).as_py() for each in fields)
    return not (again or matches(first, NUMBER).any())


def _fields(table: TableReader, by_name: bool) -> list[Field]:
    """The columns that have a heading of their own, and hold text or lists of it."""
    batches = list(table.rows())
    fields = []
    for number, name in enumerate(table.names, 1):
        if name and table.names.count(name) == 1:
            with suppress(InputError):
                texts = [table.text(rows, number).cast(pa.large_string()) for rows in batches]
                cells = pa.chunked_array(texts, pa.large_string()).combine_chunks()
                lists = any(pa.types.is_nested(rows.cells[number - 1].type) for rows in batches)
                fields.append(Field(name if by_name else number, identifier(name) or "column", cells, lists))
    if not fields:
        raise InputError(f"{table.label} has no column of text with a heading of its own.")
    return fields
