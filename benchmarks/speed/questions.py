"""Sets, texts and the learned default, warm, through `graph.similar`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

import hinsearch
from benchmarks.speed.peers import PlainGraph
from benchmarks.timing import duration, timed

SET_HEADER = ["Measure", "Path", "One author", "Ten authors", "Ten / one"]
TEXT_HEADER = ["Words", "hinsearch", "scipy", "scipy / hinsearch"]
DEFAULT_HEADER = ["Graph", "Typical authors", "Prolific authors"]
SETS = 40
TEXTS = 100
WARM_UP = 5


def _mean(call: Callable[..., object], arguments: Sequence[object]) -> float:
    return fmean([timed(call, each)[0] for each in arguments][WARM_UP:])


def set_rows(store: Path, seed: int) -> Iterator[list[str]]:
    data = PlainGraph.read(store)
    authors = [data.key("A", author) for author in data.sources("AP", "typical", 20 * SETS, seed)]
    singles, sets = authors[: 10 * SETS], np.reshape(authors[10 * SETS :], (SETS, 10)).tolist()
    with hinsearch.open(store) as graph:
        for measure in ("hetesim", "pcrw", "tfidf"):
            for path in ("APVPA", "APTPA"):
                one, ten = (_mean(partial(graph.similar, path=path, measure=measure), each) for each in (singles, sets))
                yield [measure, path, duration(one), duration(ten), f"{ten / one:.1f}"]


def text_rows(store: Path, seed: int) -> Iterator[list[str]]:
    """Each text holds the words of a random paper. scipy is given their columns, and its factors are ready."""
    words = PlainGraph.read(store).steps["PT"]
    holders = np.maximum(np.bincount(words.indices, minlength=words.shape[1]), 1)
    rarity = np.log((1 + np.count_nonzero(np.diff(words.indptr))) / holders)
    papers = sparse.csr_array(normalize(words.log1p() * rarity))
    by_word = papers.T.tocsr()
    chosen = np.random.default_rng(seed).choice(np.flatnonzero(np.diff(words.indptr)), TEXTS).tolist()

    def peer(paper: int) -> np.ndarray:
        scores = (papers[paper : paper + 1] @ by_word).data
        return -np.sort(-np.partition(scores, -min(10, len(scores)))[-10:])

    with hinsearch.open(store) as graph:
        texts = [" ".join(hit.name for hit in graph.similar(f"paper:{paper}", "PT", k=99)) for paper in chosen]
        search = partial(graph.similar, path="PTP", measure="tfidf")
        ours, theirs = _mean(lambda text: search(text=text), texts), _mean(peer, chosen)
        for paper, text in zip(chosen, texts, strict=True):
            np.testing.assert_allclose([hit.score for hit in search(text=text)], peer(paper), rtol=1e-9)
    yield [f"{words[chosen].nnz / TEXTS:.0f}", duration(ours), duration(theirs), f"{theirs / ours:.1f}×"]


def default_rows(stores: dict[str, Path], seed: int) -> Iterator[list[str]]:
    for label, store in stores.items():
        data = PlainGraph.read(store)
        with hinsearch.open(store) as graph:
            drawn = (data.sources("AP", kind, count, seed) for kind, count in (("typical", 300), ("hubs", 50)))
            yield [label, *(duration(_mean(graph.similar, [data.key("A", a) for a in each])) for each in drawn)]
