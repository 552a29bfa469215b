from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from hinsearch.align.events import Events
from hinsearch.align.problem import Problem, no_pairs, require_anchors, require_at_least
from hinsearch.align.scores import MatrixScores, Nodes, Scores
from hinsearch.aligners.common.histories import (
    HOUR,
    HOW_TO_LOAD,
    by_period,
    has,
    owned_with,
    padded,
    place_numbers,
    sequences,
    time_step,
)
from hinsearch.aligners.common.neural import Model, seeded, tensor, torch
from hinsearch.aligners.common.products import scale_columns
from hinsearch.aligners.common.shortlist import Shortlist, best, tfidf
from hinsearch.errors import QueryError

RATE = 0.003
PLACES_PER_WORD = 10
PERIODS = 12
POOLED = (4, 4, 2), (2, 2, 1)


def align(
    problem: Problem,
    *,
    seed: int = 0,
    events: int = 8,
    words: int = 6,
    idf: bool = False,
    candidates: int = 30,
    steps: int = 400,
) -> Scores:
    """After "Locate Who You Are": matches the texts of one network with the places of the other.

    A table M tells how much a word speaks of a place: log(1 + c(w, l)) · log(1 + c(w) / (1 + c(w, l))), where c counts
    the events with the word w at the place l. With `idf`, the second factor is the usual one, by the number of places
    that have the word. A pair of users becomes a block of posts by check-ins by words, with M and the time between
    post and check-in as its channels. Two 3-D convolutions with pooling judge it. The texts are the left network's,
    unless only the other way round is possible. It needs anchors and PyTorch.

    This rests on a survey's formulas. Our choices: all sizes; `events` posts and check-ins of each user; and `words` of
    each post, in no order. M is counted from the events that have both words and a place. Without any, half of the
    anchors are spent on it, each post taking the place of its author's nearest check-in. Only the `candidates` whose
    places the words make likeliest are judged.

    Shao, Wang, Gao, Shen, Li and Cheng, "Locate who you are: matching geo-location to text for user identity linkage",
    CIKM 2021.
    """
    require_anchors(problem, "geotext")
    require_at_least(1, events=events, words=words, steps=steps)
    both = problem.read_events()
    swapped = not _fits(both)
    if swapped:
        both = both[::-1]
        problem = Problem(problem.right, problem.left, no_pairs()).knowing(problem.known[:, ::-1])
    if not _fits(both):
        hint = f"{HOW_TO_LOAD['words']} Load check-ins as a relation with latitude, longitude and time."
        raise QueryError(f"geotext needs dated events with words in one network, and with places in the other. {hint}")
    with seeded(seed) as random:
        counts = tagged_counts(both)
        if not counts.nnz:
            # M would know by heart the anchors that it was counted from, so those cannot also train the judge.
            spent, kept = np.split(random.permutation(problem.anchors), [len(problem.anchors) // 2])
            counts = _paired_counts(both[0], both[1], spent)
            problem = replace(problem, anchors=kept, extra_anchors=np.vstack([spent, problem.extra_anchors]))
        model = Locator(both, relevance(counts, idf), events, words)
        shortlist = Shortlist(problem, likely_places(both[0], both[1], counts), candidates, random)
        scores = shortlist.classified(model, model.logits, steps, RATE)
    return scores.transposed() if swapped else scores


def _fits(both: Sequence[Events]) -> bool:
    return bool(both) and has(both[0], "words") and has(both[1], "places")


def tagged_counts(both: Sequence[Events]) -> sparse.csr_array:
    """Words by places: how many events have both."""
    return sparse.csr_array(both[0].words.T @ both[0].places + both[1].words.T @ both[1].places)


def _paired_counts(texts: Events, visits: Events, anchors: Nodes) -> sparse.csr_array:
    located = owned_with(visits, visits.places)
    posts, nearest = [], []
    for writer, visitor in anchors:
        written, visited = texts.owned[[writer]].indices, located[[visitor]].indices
        if len(visited):
            times = visits.times[visited]
            posts += written.tolist()
            nearest += visited[np.searchsorted((times[1:] + times[:-1]) / 2, texts.times[written])].tolist()
    return sparse.csr_array(texts.words[posts].T @ visits.places[nearest])


def relevance(counts: sparse.csr_array, idf: bool) -> sparse.csr_array:
    """The table M."""
    entries = counts.tocoo()
    if idf:
        rarity = counts.shape[1] / np.diff(counts.indptr)[entries.row]
    else:
        rarity = counts.sum(axis=1)[entries.row] / (1 + entries.data)
    return sparse.csr_array((np.log1p(entries.data) * np.log1p(rarity), entries.coords), shape=counts.shape)


def likely_places(texts: Events, visits: Events, counts: sparse.csr_array) -> Scores:
    """The cosine of where a user's words point to and where another has been, period by period."""
    shares = normalize(scale_columns(counts, np.sign(visits.places.sum(axis=0))), "l1")
    pointed = normalize(texts.words @ best(MatrixScores(shares**2), PLACES_PER_WORD), "l1")
    bounds = np.quantile(texts.times, np.arange(1, PERIODS) / PERIODS)
    periods = [np.searchsorted(bounds, each.times) for each in (texts, visits)]
    return tfidf(*by_period([texts, visits], [pointed, visits.places], periods))


class Locator(Model):
    def __init__(self, both: Sequence[Events], table: sparse.csr_array, events: int, words: int) -> None:
        texts, visits = both
        self.posts = sequences(owned_with(texts, texts.words), events)
        self.visits = sequences(owned_with(visits, visits.places), events)
        self.words = padded(sequences(texts.words, words))
        self.places = place_numbers(visits)
        self.times = [padded(each.times / time_step(both, HOUR)) for each in both]
        # Places are counted from 1.
        self.table = sparse.hstack([sparse.csr_array((table.shape[0], 1)), table], format="csr")
        nn = torch.nn
        self.layers = nn.Sequential(
            *(nn.BatchNorm3d(2), nn.Conv3d(2, 8, 3, padding=1), nn.ReLU(), nn.AdaptiveMaxPool3d(POOLED[0])),
            *(nn.Conv3d(8, 16, 3, padding=1), nn.ReLU(), nn.AdaptiveMaxPool3d(POOLED[1])),
            *(nn.Flatten(), nn.Linear(16 * int(np.prod(POOLED[1])), 32), nn.ReLU(), nn.Linear(32, 1)),
        )

    def logits(self, rows: Nodes, columns: Nodes) -> torch.Tensor:
        posts, visits = self.posts[rows][:, :, None], self.visits[columns][:, None]
        gaps = np.log1p(np.abs(self.times[0][posts] - self.times[1][visits]))
        words, places, gaps = np.broadcast_arrays(self.words[posts], self.places[visits][..., None], gaps[..., None])
        related = self.table[words.ravel(), places.ravel()].reshape(gaps.shape)
        self.layers.train(torch.is_grad_enabled())
        return self.layers(tensor(np.stack([related, gaps], axis=1)))[:, 0]
