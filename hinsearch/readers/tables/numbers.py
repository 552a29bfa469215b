"""Read numbers that are written with a decimal point or a decimal comma, and perhaps in groups of thousands."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.readers.tables.base import Column, RowBatch, TableReader, lengths, matches
from hinsearch.readers.tables.text import TableFile
from hinsearch.store.batches import A_WEIGHT, bad_weights

# For each decimal sign, the signs that may then part thousands.
GROUPING = {".": r"[, '’\x{a0}\x{202f}]", ",": r"[. '’\x{a0}\x{202f}]"}
WRITTEN_WITH = {
    sign: rf"^[+-]?((\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)([{sign}]\d*)?|[{sign}]\d+)([eE][+-]?\d+)?$"
    for sign, group in GROUPING.items()
}
PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# A column of numbers from here up holds Unix times.
MIN_TIME = 1e8
STATE_IT = 'State the decimal sign in the schema: decimal = "." or decimal = ",".'


def floats(texts: pa.Array) -> NDArray[np.float64]:
    """Plain numbers, with NaN for any other text."""
    try:
        return texts.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return pc.if_else(matches(texts, PLAIN), texts, "nan").cast(pa.float64()).to_numpy()


class NumberColumn:
    """One column, batch after batch. The first number that can be read only one way settles its decimal sign."""

    def __init__(self, table: TableReader, column: Column) -> None:
        self.table = table
        self.column = column
        self.sign = table.decimal

    def weights(self, rows: RowBatch) -> NDArray[np.float64]:
        weights = floats(self.plain(rows))
        self.table.refuse(rows, self.column, bad_weights(weights), f"the weight {{}} is not {A_WEIGHT}.")
        return weights

    def attribute(self, rows: RowBatch, empty: NDArray[np.bool_] | bool = False) -> pa.Array:
        """The column as it is, unless it holds only numbers of a known decimal sign, apart from the `empty` rows."""
        texts = self.table.text(rows, self.column)
        stated = self.table.decimal if isinstance(self.table, TableFile) else None
        sign = "," if self.table.may_have_decimal_commas else stated
        if not sign or not (self.sign == "," or matches(texts, ",").any()):
            return texts
        return self.plain(rows) if (matches(texts, WRITTEN_WITH[sign]) | (lengths(texts) == 0) | empty).all() else texts

    def plain(self, rows: RowBatch) -> pa.Array:
        """The numbers with a decimal point and without groups. What is no number stays as it is."""
        texts = self.table.text(rows, self.column)
        if self._surely_plain(texts):
            return texts
        fits = {sign: matches(texts, pattern) for sign, pattern in WRITTEN_WITH.items()}
        sign = self.sign = self.sign or self._settle(rows, texts, fits)
        if sign is None:
            return pc.if_else(fits["."], pc.replace_substring_regex(texts, GROUPING["."], ""), texts)
        cause = f"the number {{}} does not have the decimal sign of its column, {sign!r}. Write all numbers one way."
        self.table.refuse(rows, self.column, (fits["."] | fits[","]) & ~fits[sign], cause)
        ungrouped = pc.replace_substring_regex(texts, GROUPING[sign], "")
        return pc.if_else(fits[sign], pc.replace_substring(ungrouped, ",", "."), texts)

    def _surely_plain(self, texts: pa.Array) -> bool:
        """The common case, found without a pattern."""
        if self.sign == "," or (self.sign is None and self.table.may_have_decimal_commas):
            return False
        try:
            texts.cast(pa.float64())
        except pa.ArrowInvalid:
            return False
        if self.sign is None and pc.any(pc.match_substring(texts, ".")).as_py():
            self.sign = "."
        return True

    def _settle(self, rows: RowBatch, texts: pa.Array, fits: dict[str, NDArray[np.bool_]]) -> str | None:
        if (telling := fits["."] != fits[","]).any():
            return "." if fits["."][telling.argmax()] else ","
        doubtful = fits["."] & matches(texts, "[.,]" if self.table.may_have_decimal_commas else ",")
        cause = f"the number {{}} is ambiguous: its sign may mark decimals or thousands. {STATE_IT}"
        self.table.refuse(rows, self.column, doubtful, cause)
        return None
