"""Find nodes by words of their names: whole, begun, contained or mistyped."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice

import numpy as np

from hinsearch.engine.cache import Arrays, digest
from hinsearch.engine.directory import directory_of, fold
from hinsearch.engine.network import Network
from hinsearch.engine.order import cut
from hinsearch.engine.sparse import Floats, Integers, Vector
from hinsearch.model.metapath import steps_from
from hinsearch.progress import working

WORD = re.compile(r"[^\W_]+")
WHOLE, BEGUN, CONTAINED, MISTYPED = 1.0, 0.9, 0.7, 0.6
MOST_WORDS_ASKED = 12
MOST_LOOSE_MATCHES = 500
# The best-connected matches are then ranked by how much of their name was typed.
SHORTLIST = 200


def degrees(network: Network, kind: str) -> Integers:
    """The number of edges at each node of a type."""
    ends = [(network.adjacency(step.relation), step.forward) for step in steps_from(network.schema, kind)]

    def count() -> Integers:
        total = np.zeros(network.size(kind), np.int64)
        for matrix, forward in ends:
            total += np.diff(matrix.rows.starts) if forward else np.bincount(matrix.rows.columns, None, len(total))
        return total

    key = digest("degrees", network.node_version(kind), [(matrix.key, forward) for matrix, forward in ends])
    return network.cache.array(key, count)


class Finder:
    """An inverted index from the sorted words of a type's names to its nodes."""

    def __init__(self, network: Network, kind: str) -> None:
        self._directory, self._degrees = directory_of(network, kind), degrees(network, kind)
        arrays = network.cache.arrays(digest("words", network.node_version(kind)), lambda: self._build(kind))
        self._starts, self._nodes = arrays["starts"], arrays["nodes"]
        self._text = arrays["words"].tobytes().decode()
        self._words = self._text.split()

    def find(self, text: str, k: int) -> list[tuple[float, int, int]]:
        """The score, degree and position of up to k nodes whose names match every word of `text`, best first."""
        folded = fold(text)
        words = WORD.findall(folded)[:MOST_WORDS_ASKED]
        fits = self._fits(words)
        # Degree only decides between equal fits.
        ranked = Vector(fits.nodes, fits.values + 1e-10 * np.minimum(self._degrees[fits.nodes], 10**7))
        shortlist = cut(ranked, max(k, SHORTLIST), None).nodes
        scores = dict(zip(shortlist.tolist(), fits.at(shortlist).tolist(), strict=True))
        # A name of which more was typed is the better match, and the whole name the best.
        for node, fit in scores.items():
            unasked = max(0, len(WORD.findall(fold(self._directory.label(node)[1]))) - len(words))
            scores[node] = fit * (0.95 if unasked <= 2 else 0.85)
        scores |= dict.fromkeys(self._directory.with_name(text)[1] + self._directory.with_id(text), 1.0)
        found = [(round(score, 3), int(self._degrees[node]), node) for node, score in scores.items()]
        return sorted(found, key=lambda match: (-match[0], -match[1], match[2]))[:k]

    def _fits(self, words: list[str]) -> Vector:
        """For the nodes that match every word, the mean fit of the words."""
        fits = Vector(np.empty(0, int), np.empty(0))
        for place, word in enumerate(sorted(words, key=len, reverse=True)):
            fit = self._fit(word)
            fits = Vector.from_dense(fit) if not place else Vector(fits.nodes, fits.values + fit[fits.nodes])
            fits = fits.where(fit[fits.nodes] > 0)
            if not len(fits.nodes):
                break
        return Vector(fits.nodes, fits.values / max(len(words), 1))

    def _fit(self, word: str) -> Floats:
        """How well each node's best word fits. Better fits are written last."""
        fit = np.zeros(len(self._directory))
        first, end = bisect_left(self._words, word), bisect_left(self._words, word + "\U0010ffff")
        if end - first < MOST_LOOSE_MATCHES:
            for place, quality in self._loose_matches(word):
                fit[self._nodes_of(place, place + 1)] = quality
        fit[self._nodes_of(first, end)] = BEGUN
        if self._words[first : first + 1] == [word]:
            fit[self._nodes_of(first, first + 1)] = WHOLE
        return fit

    def _loose_matches(self, word: str) -> Iterator[tuple[int, float]]:
        from rapidfuzz import distance, process

        # A number with a typo is another number.
        typos = 0 if word.isdigit() or len(word) < 3 else 1 if len(word) < 7 else 2
        if typos:
            scorer = distance.OSA.distance
            near = process.extract(word, self._words, scorer=scorer, score_cutoff=typos, limit=MOST_LOOSE_MATCHES)
            yield from ((place, MISTYPED - edits / 10) for _, edits, place in reversed(near))
        for match in islice(re.finditer(re.escape(word), self._text), MOST_LOOSE_MATCHES):
            start, end = self._text.rfind("\n", 0, match.start()) + 1, self._text.find("\n", match.end())
            yield bisect_left(self._words, self._text[start:end]), CONTAINED

    def _nodes_of(self, first_word: int, end_word: int) -> Integers:
        return self._nodes[self._starts[first_word] : self._starts[end_word]]

    def _build(self, kind: str) -> Arrays:
        numbers: dict[str, int] = {}
        words, counts = array("i"), array("i")
        with working(f"Indexing the names of {kind}"):
            for _, name in self._directory.labels():
                own = WORD.findall(fold(name))
                words.extend([numbers.setdefault(word, len(numbers)) for word in own])
                counts.append(len(own))
            vocabulary = sorted(numbers)
            places = np.argsort([numbers[word] for word in vocabulary])[np.asarray(words)]
            nodes = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
            return {
                "words": np.frombuffer("".join(f"{word}\n" for word in vocabulary).encode(), np.uint8),
                "starts": np.append(0, np.cumsum(np.bincount(places, minlength=len(vocabulary)))),
                "nodes": nodes[np.argsort(places, kind="stable")],
            }


def finder_of(network: Network, kind: str) -> Finder:
    return network.memo.get(("finder", kind), lambda: Finder(network, kind))
