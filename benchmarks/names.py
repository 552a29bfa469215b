"""The default aligner on names and places: its quality, how reliable its confidence is, and its memory at scale.

    python -m benchmarks.names [usernames] [checkins] [together] [reliability] [scale]

Without arguments it runs all parts. The first two read real data, and the others generate theirs.
"""

import csv
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GroupShuffleSplit

from benchmarks.charcnn import handle_problem, read_pairs
from benchmarks.data import REAL
from benchmarks.timing import duration, print_table, timed_process
from hinsearch.align.evaluation.metrics import ranking_metrics
from hinsearch.align.evaluation.populations import population
from hinsearch.align.problem import Problem, Side, marks
from hinsearch.align.scores import ExplainedScores, MatrixScores, Nodes, Scores
from hinsearch.aligners.metapath import align

KNOWN, SPLITS = 0.2, 5
FIGURES = "hits@1", "hits@10", "mrr"
BANDS = 0.1, 0.3, 0.5, 0.7, 0.9, 1.01
LARGE = 100_000

Row = list[str]


class Band(NamedTuple):
    confidence: float
    true_share: float
    guesses: int


def reliability(scores: ExplainedScores, problem: Problem, truth: Nodes, low: float, high: float) -> Band:
    """How true the guesses with a confidence from `low` up to `high` are."""
    entries = scores.matrix.tocoo()
    chosen = ~np.isin(entries.row, problem.anchors[:, 0]) & (entries.data >= low) & (entries.data < high)
    true = marks(truth, problem.shape)[entries.row, entries.col][chosen]
    return Band(float(entries.data[chosen].mean()), float(true.mean()), len(true))


def splits(entities: Nodes | list[str]) -> list[tuple[Nodes, Nodes]]:
    return list(GroupShuffleSplit(SPLITS, train_size=KNOWN, random_state=0).split(entities, groups=entities))


def mean_row(label: str, trials: list[tuple[Scores, Nodes]]) -> Row:
    metrics = [ranking_metrics(scores, truth) for scores, truth in trials]
    return [label, *(f"{100 * np.mean([each[figure] for each in metrics]):.1f}" for figure in FIGURES)]


def usernames() -> Iterator[Row]:
    left, right, people = read_pairs()
    differs = np.array([one.lower() != other.lower() for one, other in zip(left, right, strict=True)])
    whole, cosines = handle_problem(left, right)
    truth = whole.anchors
    learned = [(align(replace(whole, anchors=truth[train])), test) for train, test in splits(people)]
    for method, trials in ("metapath", learned), ("n-gram TF-IDF", [(cosines, test) for _, test in learned]):
        yield mean_row(f"{method}, all pairs", [(scores, truth[test]) for scores, test in trials])
        yield mean_row(f"{method}, handles differ", [(scores, truth[test[differs[test]]]) for scores, test in trials])


def read_checkins(name: str) -> list[dict[str, str]]:
    with (REAL / "checkins" / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def checkins() -> Iterator[Row]:
    visits: dict[tuple[str, str], list[str]] = {}
    for network in "twitter", "foursquare":
        for row in read_checkins(network):
            visits.setdefault((network, row["user"]), []).append(f"{row['lat']} {row['lon']}")
    counts = sparse.csr_array(DictVectorizer().fit_transform({"place": places} for places in visits.values()))
    numbers, size = {user: number for number, user in enumerate(visits)}, sum(user[0] == "twitter" for user in visits)
    truth = np.array([[numbers[user] for user in row.items()] for row in read_checkins("anchors")]) - [0, size]
    sides = [Side(places.shape[0], shared={"place": places}) for places in (counts[:size], counts[size:])]
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    cosines = MatrixScores((vectors[:size] @ vectors[size:].T).toarray())
    parts = splits(truth[:, 0])
    yield mean_row(
        "metapath", [(align(Problem(sides[0], sides[1], truth[train])), truth[test]) for train, test in parts]
    )
    yield mean_row("TF-IDF", [(cosines, truth[test]) for _, test in parts])


def together() -> Iterator[Row]:
    problem, truth = population(2000, ["links", "name"], in_both=0.7, links_kept=0.6)
    for label, dropped in ("names", {"links": ()}), ("links", {"profile": {}}), ("both", {}):
        scores = align(Problem(replace(problem.left, **dropped), replace(problem.right, **dropped), problem.anchors))
        yield mean_row(label, [(scores, truth)])


def reliability_rows() -> Iterator[Row]:
    for evidence in ["links"], ["name"], ["place"], ["links", "name"]:
        for in_both in 1.0, 0.5:
            problem, truth = population(3000, evidence, in_both, known=0.3, links_kept=0.5 if in_both == 1 else 0.7)
            scores = align(problem)
            bands = (reliability(scores, problem, truth, *band) for band in pairwise(BANDS))
            cells = (f"{band.confidence:.2f} / {band.true_share:.2f} ({band.guesses})" for band in bands)
            yield [" and ".join(evidence), f"{in_both:.0%}", *cells]


def scale() -> Iterator[Row]:
    for evidence in "name", "links":
        for size in LARGE // 4, LARGE:
            seconds, peak = timed_process(
                "-c", f"import benchmarks.names as b; b.align_generated({size}, '{evidence}')"
            )
            yield [evidence, f"{size:,}", duration(seconds), f"{peak / 1e6:,.0f} MB"]


def align_generated(size: int, evidence: str) -> None:
    align(population(size, [evidence], in_both=0.8)[0])


PARTS = {
    "usernames": (["Method", *FIGURES], usernames),
    "checkins": (["Method", *FIGURES], checkins),
    "together": (["Evidence", *FIGURES], together),
    "reliability": (["Evidence", "In both", *(f"from {low}" for low in BANDS[:-1])], reliability_rows),
    "scale": (["Evidence", "Nodes a side", "Time", "Peak memory"], scale),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        header, rows = PARTS[part]
        print_table(part, header, rows())
