"""Evidence from a name or another profile field: its character n-grams, and string similarities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import JaroWinkler, LCSseq, Postfix, Prefix

from hinsearch.align.scores import Floats
from hinsearch.aligners.common.ngrams import ngram_cosine, words
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.remembered import Remembered
from hinsearch.aligners.metapath.shared import Cosine

LONGEST_EDITED = 64
# Texts with hardly an n-gram in common are most of the pairs, and not worth the string similarities.
MIN_COSINE_EDITED = 0.05


class ProfileField(Cosine):
    def __init__(self, field: str, left: Sequence[str], right: Sequence[str]) -> None:
        super().__init__(field, ngram_cosine(left, right))
        split = [[words(text) for text in side] for side in (left, right)]
        self._joined = [np.array(["".join(text)[:LONGEST_EDITED] for text in side], object) for side in split]
        self._sorted = [np.array(["".join(sorted(text))[:LONGEST_EDITED] for text in side], object) for side in split]
        self._edits = Remembered(self._string_similarities)

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        alike = similarity > MIN_COSINE_EDITED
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
