"""Number the distinct ids in columns of text, in the order in which they first come."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Places = NDArray[np.int32]

# Any number of this many digits fits 32 bits.
MAX_DIGITS = 9


class IdColumn:
    """Ids that wait for `number`, which puts their `places` in their stead."""

    places: Places

    def __init__(self, ids: pa.Array) -> None:
        self.size = len(ids)
        self.ids = ids

    def compact(self) -> "IdColumn":
        """Hold the ids in less memory: as numbers if they are, and otherwise each distinct text once."""
        self.ids = self.ids.cast(pa.int32()) if _are_numbers(self.ids) else pc.dictionary_encode(self.ids)
        return self

    def settle(self, places: Places) -> None:
        self.places = places
        del self.ids


def number(columns: Sequence[IdColumn]) -> pa.Array:
    """The distinct ids of all the columns. Each column gets the places of its own among them."""
    if all(_are_numbers(column.ids) for column in columns):
        largest = max((pc.max(column.compact().ids).as_py() or 0 for column in columns), default=0)
        if largest < 2 * sum(column.size for column in columns):
            return _number_by_table(columns, largest)
    return _number_by_hashing(columns)


def encode(texts: pa.ChunkedArray) -> tuple[pa.Array, Places]:
    """The distinct texts in the order in which they come, and the place of each text among them."""
    chunks = pc.dictionary_encode(texts).chunks
    return chunks[-1].dictionary if chunks else pa.array([], texts.type), joined(c.indices.to_numpy() for c in chunks)


def joined(parts: Iterable[Places]) -> Places:
    return np.concatenate([np.empty(0, np.int32), *parts])


def _are_numbers(ids: pa.Array) -> bool:
    """Whether all the ids are whole numbers that read back unchanged, as 007 would not."""
    if ids.type != pa.string():
        return ids.type == pa.int32()
    # The first id alone tells most columns of other text.
    if not all(pc.ascii_is_decimal(part).false_count == 0 for part in (ids[:1], ids)):
        return False
    lengths = pc.binary_length(ids).to_numpy()
    padded = pc.starts_with(ids, "0").to_numpy(zero_copy_only=False) & (lengths > 1)
    return lengths.max(initial=0) <= MAX_DIGITS and not padded.any()


def _number_by_table(columns: Sequence[IdColumn], largest: int) -> pa.Array:
    """Where ids are small numbers, an array has room for the place of each. That is many times faster than hashing."""
    place_of = np.full(largest + 1, -1, np.int32)
    distinct = []
    count = 0
    for column in columns:
        ids = column.ids.to_numpy()
        places = place_of.take(ids)
        if len(unknown := np.flatnonzero(places < 0)):
            new = ids[unknown]
            distinct.append(_first_of_each(new))
            place_of[distinct[-1]] = np.arange(count, count + len(distinct[-1]))
            count += len(distinct[-1])
            places[unknown] = place_of.take(new)
        column.settle(places)
    return pa.array(joined(distinct)).cast(pa.string())


def _first_of_each(numbers: Places) -> Places:
    ascending = (numbers[1:] > numbers[:-1]).all()
    return numbers if ascending else pc.unique(numbers).to_numpy()


def _number_by_hashing(columns: Sequence[IdColumn]) -> pa.Array:
    """Of a compacted column, only the distinct ids are hashed as text."""
    for column in columns:
        if column.ids.type == pa.int32():
            column.ids = pc.dictionary_encode(column.ids)
    texts = [getattr(column.ids, "dictionary", column.ids).cast(pa.string()) for column in columns]
    distinct, places = encode(pa.chunked_array(texts, pa.string()))
    first = 0
    for column, size in zip(columns, map(len, texts), strict=True):
        own = places[first : first + size]
        column.settle(
            own.take(column.ids.indices.to_numpy()) if pa.types.is_dictionary(column.ids.type) else own.copy()
        )
        first += size
    return distinct
