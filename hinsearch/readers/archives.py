"""What a zip archive or a workbook holds. Nothing is unpacked to disk."""

import csv
import io
import warnings
from collections.abc import Callable, Iterator
from datetime import datetime, time
from functools import partial
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

from hinsearch.errors import InputError, TooLargeError

MAX_MEMBERS = 100_000
# Ordinary text shrinks to about a tenth. Small archives may shrink more.
MAX_EXPANSION = 200
SMALL_BYTES = 2**24
MAX_WORKBOOK_BYTES = 2**29
MAX_CELLS = 2 * 10**7
# Excel's own limit.
MAX_SHEET_ROWS = 2**20


class Member(NamedTuple):
    """A file in an archive, or a sheet of a workbook as CSV."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]


def zip_members(source: Any, label: str) -> Iterator[Member]:
    archive = _checked_zip(source, label)
    for entry in archive.infolist():
        if entry.flag_bits & 1:
            raise InputError(f"{label} is encrypted. Unpack it first, and give what it holds.")
        if not entry.is_dir():
            yield Member(entry.filename, entry.file_size, partial(archive.open, entry))


def sheets(source: Any, label: str) -> Iterator[Member]:
    """The visible sheets that hold something. A formula gives the value that was saved with it."""
    import openpyxl

    if sum(entry.file_size for entry in _checked_zip(source, label).infolist()) > MAX_WORKBOOK_BYTES:
        raise TooLargeError(f"{label} unpacks to over the limit of {MAX_WORKBOOK_BYTES:,} bytes. Save it as CSV.")
    try:
        # openpyxl warns of styles and extensions that it does not keep.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(source, read_only=True, data_only=True, keep_links=False)
            texts = {each.title: _as_csv(each, label) for each in book.worksheets if each.sheet_state == "visible"}
        book.close()
    except (KeyError, IndexError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"Cannot read the workbook {label}: {error}.") from error
    for name, text in texts.items():
        if text:
            yield Member(name, len(text), partial(io.BytesIO, text))


def _checked_zip(source: Any, label: str) -> ZipFile:
    """zipfile reads no more of a member than the size that is stated here."""
    archive = ZipFile(source)
    entries = archive.infolist()
    if len(entries) > MAX_MEMBERS:
        raise TooLargeError(f"{label} holds over the limit of {MAX_MEMBERS:,} files. Unpack it first.")
    packed = sum(entry.compress_size for entry in entries)
    if sum(entry.file_size for entry in entries) > max(SMALL_BYTES, MAX_EXPANSION * packed):
        raise TooLargeError(f"{label} unpacks to over {MAX_EXPANSION} times its size, the limit. Unpack it first.")
    return archive


def _as_csv(sheet: Any, label: str) -> bytes:
    # The size that a sheet states is often wrong.
    sheet.reset_dimensions()
    rows: list[list[str]] = []
    width = 0
    for values in sheet.iter_rows(values_only=True):
        rows.append(cells := list(map(_cell_text, values)))
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(values))
        if len(rows) * width > MAX_CELLS or len(rows) > MAX_SHEET_ROWS:
            raise TooLargeError(f"The sheet {sheet.title!r} of {label} spans over {MAX_CELLS:,} cells. Save it as CSV.")
    width = max(map(len, rows), default=0)
    text = io.StringIO()
    writer = csv.writer(text)
    for cells in rows if width else ():
        writer.writerow(cells + [""] * (width - len(cells)))
        # Any number of cells can share one long text.
        if text.tell() > MAX_WORKBOOK_BYTES:
            raise TooLargeError(f"{label} holds over the limit of {MAX_WORKBOOK_BYTES:,} characters. Save it as CSV.")
    return text.getvalue().encode()


def _cell_text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
