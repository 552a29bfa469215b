"""Split texts into words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.readers.tables.base import lists_of

# Function words only: the usual longer lists also drop subjects, such as "system" and "fire".
STOP_WORDS = """
    a about after again against all also am an and any are as at be because been before being between both but by can
    could did do does doing during each for from had has have having he her here hers him his how i if in into is it
    its itself me more most my no nor not of off on once only onto or other our ours out over s same she should so some
    such t than that the their theirs them then there these they this those through to too under until up upon us very
    via vs was we were what when where which while who whom whose why will with within without would you your yours
"""
BETWEEN_WORDS = r"[^\pL\pM\pN]+"
# The same for lower-cased ASCII. Compiling the Unicode classes takes longer than a query does.
BETWEEN_ASCII_WORDS = r"[^a-z0-9]+"
# These scripts put no space between words, so each character counts as one.
UNSPACED = r"[\p{Han}\p{Hiragana}]"


def words(texts: pa.Array) -> pa.ListArray:
    """For each text, its lower-cased words in order, without English stop words. A missing text has none."""
    texts = pc.fill_null(texts, "")
    is_ascii = pc.all(pc.string_is_ascii(texts), min_count=0).as_py()
    if not is_ascii:
        texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), UNSPACED, r" \0 ")
    between = BETWEEN_ASCII_WORDS if is_ascii else BETWEEN_WORDS
    pieces = pc.ascii_split_whitespace(pc.replace_substring_regex(pc.utf8_lower(texts), between, " "))
    found = pieces.flatten()
    kept = pc.invert(pc.is_in(found, pa.array(["", *STOP_WORDS.split()])))
    counts = np.bincount(pc.list_parent_indices(pieces).filter(kept).to_numpy(), minlength=len(texts))
    return lists_of(found.filter(kept), counts)
