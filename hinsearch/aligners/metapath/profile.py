"""Evidence from a name or another profile field: its character n-grams, and string similarities."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import JaroWinkler, LCSseq, Postfix, Prefix
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from hinsearch.align.scores import Floats
from hinsearch.aligners.metapath.factors import rarity_weighted
from hinsearch.aligners.metapath.pairs import Pairs
from hinsearch.aligners.metapath.remembered import Remembered
from hinsearch.aligners.metapath.shared import Cosine

NGRAM_LENGTHS = (2, 4)
# Long texts, such as biographies, are compared by their beginning, since the cost grows with the length.
LONGEST_TEXT = 200
LONGEST_EDITED = 64
# Texts with hardly an n-gram in common are most of the pairs, and not worth the string similarities.
LEAST_COSINE_EDITED = 0.05


class ProfileField(Cosine):
    def __init__(self, field: str, left: Sequence[str], right: Sequence[str]) -> None:
        words = [[_words(text) for text in side] for side in (left, right)]
        super().__init__(field, rarity_weighted(*map(_ngrams, words)))
        self._joined = [np.array(["".join(text)[:LONGEST_EDITED] for text in side], object) for side in words]
        self._sorted = [np.array(["".join(sorted(text))[:LONGEST_EDITED] for text in side], object) for side in words]
        self._edits = Remembered(self._string_similarities)

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        alike = similarity > LEAST_COSINE_EDITED
        worked_out = self._edits(pairs[alike])
        edits = np.zeros((len(worked_out), len(pairs)), np.float32)
        edits[:, alike] = worked_out
        return [*super().details(pairs, similarity), *edits]

    def _string_similarities(self, pairs: Pairs) -> Floats:
        left, right = self._joined[0][pairs.rows], self._joined[1][pairs.columns]
        shorter = np.maximum(np.minimum(_lengths(left), _lengths(right)), 1)
        scorers = JaroWinkler.similarity, Prefix.normalized_similarity, Postfix.normalized_similarity
        return np.array(
            [
                *(process.cpdist(left, right, scorer=scorer) for scorer in scorers),
                # 1 where one text abbreviates the other.
                process.cpdist(left, right, scorer=LCSseq.similarity) / shorter,
                process.cpdist(self._sorted[0][pairs.rows], self._sorted[1][pairs.columns], scorer=fuzz.ratio) / 100,
            ]
        )


def _lengths(texts: NDArray[np.object_]) -> Floats:
    return np.fromiter(map(len, texts), np.float32, len(texts))


def _words(text: str) -> list[str]:
    """The words of a text in any script, without case, accents or punctuation."""
    letters = (char for char in unicodedata.normalize("NFKD", text[:LONGEST_TEXT]) if not unicodedata.combining(char))
    return "".join(" " if unicodedata.category(char)[0] in "PZC" else char for char in letters).casefold().split()


def _ngrams(texts: list[list[str]]) -> sparse.csr_array:
    """Counts of n-grams. Words are joined, as handles join them, and the ends are marked, so one letter is enough."""
    counter = HashingVectorizer(
        analyzer="char", ngram_range=NGRAM_LENGTHS, alternate_sign=False, norm=None, dtype=np.float32
    )
    return sparse.csr_array(counter.transform(f" {''.join(words)} " if words else "" for words in texts))
