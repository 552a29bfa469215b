"""Read coordinates and times, and turn them into the ids of places, and of places at a time."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.readers.tables.base import Column, RowBatch, TableReader, lengths
from hinsearch.readers.tables.numbers import floats

UNIX_SECONDS = re.compile(r"\d{9,10}(\.\d*)?")


@dataclass(frozen=True)
class Grid:
    """How finely a type parts space and time. It belongs to the type, so that all networks meet in the same nodes."""

    cell_degrees: float = 0.01
    slot_hours: float = 1


@dataclass(frozen=True)
class CheckIns:
    grid: Grid
    latitude: Column
    longitude: Column
    time: Column | None = None
    time_format: str | None = None

    def ids(self, table: TableReader, rows: RowBatch) -> pa.Array:
        """For each row, such as "39.71,-104.93" or "39.71,-104.93 2011-09-28 10:00:00", or "" where it has none."""
        located = (lengths(table.text(rows, self.latitude)) + lengths(table.text(rows, self.longitude))) > 0
        north = self._centres(_degrees(table, rows, self.latitude, located, "latitude", 90))
        east = self._centres(_degrees(table, rows, self.longitude, located, "longitude", 180))
        east[east == 180] = -180
        ids = pc.binary_join_element_wise(
            *(pa.array(axis, mask=~located).cast(pa.string()) for axis in (north, east)), ","
        )
        if self.time is not None:
            ids = pc.binary_join_element_wise(ids, self._slots(table, rows, self.time), " ")
        return pc.fill_null(ids, "")

    def _centres(self, degrees: NDArray[np.float64]) -> NDArray[np.float64]:
        # Cells are centred on round numbers, so that coordinates that were already rounded lie on no border.
        cell = self.grid.cell_degrees
        return np.round(np.floor(degrees / cell + 0.5) * cell, 9) + 0.0

    def _slots(self, table: TableReader, rows: RowBatch, column: Column) -> pa.Array:
        texts = table.text(rows, column)
        given = lengths(texts) > 0
        seconds = _seconds(pc.if_else(given, texts, None), self.time_format)
        expected = f"does not fit the time_format {self.time_format!r}."
        if self.time_format is None:
            expected = 'is not like 2024-01-31T14:30. For another form, state it: time_format = "%d/%m/%Y %H:%M".'
        table.refuse(rows, column, given & np.isnan(seconds), f"the time {{}} {expected}")
        slot = round(self.grid.slot_hours * 3600)
        starts = np.nan_to_num(seconds) // slot * slot
        return pa.array(starts.astype(np.int64), pa.timestamp("s"), mask=~given).cast(pa.string())


def _degrees(
    table: TableReader, rows: RowBatch, column: Column, given: NDArray[np.bool_], what: str, most: int
) -> NDArray[np.float64]:
    # No coordinate reaches a thousand, so a comma can only mark decimals.
    degrees = floats(pc.replace_substring(pc.replace_substring(table.text(rows, column), ",", "."), "−", "-"))
    cause = f"the {what} {{}} is not a number from -{most} to {most}."
    table.refuse(rows, column, given & ~(np.abs(degrees) <= most), cause)
    return degrees


def _seconds(texts: pa.Array, time_format: str | None) -> NDArray[np.float64]:
    """Seconds since 1970, or NaN. A time without a zone is in UTC."""
    if time_format is None:
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                return texts.cast(pa.timestamp("us", zone)).cast(pa.int64()).to_numpy(zero_copy_only=False) / 1e6
    # Arrow's own strptime takes 30 February for a day in March.
    distinct = pc.dictionary_encode(texts)
    seconds = pa.array([_parse(text, time_format) for text in distinct.dictionary.to_pylist()], pa.float64())
    return seconds.take(distinct.indices).to_numpy(zero_copy_only=False)


def iso_dates(texts: pa.Array, date_format: str) -> pa.Array:
    """A column in ISO form, if all its values are dates in `date_format`. Any other column stays as it is."""
    distinct = pc.dictionary_encode(texts)
    try:
        dates = [text and str(datetime.strptime(text, date_format)) for text in distinct.dictionary.to_pylist()]
    except (ValueError, re.error):
        return texts
    return pa.array([date.removesuffix(" 00:00:00") for date in dates], pa.string()).take(distinct.indices)


def _parse(text: str, time_format: str | None) -> float | None:
    if time_format is None and UNIX_SECONDS.fullmatch(text):
        return float(text)
    try:
        moment = datetime.strptime(text, time_format) if time_format else datetime.fromisoformat(text)
    except (ValueError, re.error):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
