"""What `join` returns."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hinsearch.errors import import_extra
from hinsearch.results import Table

if TYPE_CHECKING:
    import pyarrow


class Pair(NamedTuple):
    source: str
    target: str
    rank: int
    score: float


class PairFile(NamedTuple):
    file: str
    sources: int
    rows: int


class PairTable(Table[Pair]):
    """Ranked pairs with their nodes as `type:id`. They are held in `arrow`, and become tuples only when read."""

    def __init__(self, arrow: "pyarrow.Table", notes: Sequence[str] = ()) -> None:
        super().__init__(Pair._fields, _ArrowRows(arrow), notes)
        self.arrow = arrow

    def to_pandas(self) -> Any:
        import_extra("pandas", "pandas")
        return self.arrow.to_pandas()


class _ArrowRows(Sequence[Pair]):
    def __init__(self, arrow: "pyarrow.Table") -> None:
        self._arrow = arrow

    def __len__(self) -> int:
        return len(self._arrow)

    def __iter__(self) -> Iterator[Pair]:
        for batch in self._arrow.to_batches(10_000):
            yield from map(Pair, *(column.to_pylist() for column in batch.columns))

    def __getitem__(self, place: Any) -> Any:
        chosen = range(len(self))[place]
        rows = list(_ArrowRows(self._arrow.take(np.array(chosen, int, ndmin=1))))
        return rows if isinstance(place, slice) else rows[0]
