"""The character CNN on Twitter and Facebook handles, by the paper's protocol and as an aligner.

    python -m benchmarks.charcnn

It reads usernames/pairs.tsv from the folder HINSEARCH_DATA (default: ../shared/data), and prints Markdown tables.
"""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from benchmarks.data import REAL
from benchmarks.timing import print_table
from hinsearch.align.evaluation.metrics import ranking_metrics
from hinsearch.align.problem import Problem, Side
from hinsearch.align.scores import Floats, MatrixScores, Nodes
from hinsearch.aligners.charcnn import align
from hinsearch.aligners.charcnn.model import PairModel

SEED = 0
DIMENSIONS = 100

Row = tuple[str, list[float]]


def read_pairs() -> tuple[list[str], list[str], list[str]]:
    """The Twitter handle, the Facebook handle and the person of each pair."""
    path = REAL / "usernames" / "pairs.tsv"
    if not path.is_file():
        raise SystemExit(f"There is no {path}. Set HINSEARCH_DATA to the folder that holds usernames/.")
    with path.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["platforms"] == "twitter-facebook"]
    return [row["a"] for row in rows], [row["b"] for row in rows], [row["entity"] for row in rows]


def labelled_pairs(rows: Nodes) -> tuple[Nodes, Nodes]:
    """The true pairs of `rows`, and for each a false one drawn from the same rows."""
    shifts = np.random.default_rng(SEED).integers(1, len(rows), size=len(rows))
    others = rows[(np.arange(len(rows)) + shifts) % len(rows)]
    return np.column_stack([np.tile(rows, 2), np.concatenate([rows, others])]), np.repeat([1, 0], len(rows))


def ngram_vectoriser() -> TfidfVectorizer:
    return TfidfVectorizer(analyzer="char", ngram_range=(2, 3))


def baseline_guesses(left: list[str], right: list[str], train: Nodes, pairs: Nodes) -> Iterator[tuple[str, Floats]]:
    """Classifiers on name embeddings: side by side as in the paper, and compared as our network compares them."""
    embedder = make_pipeline(ngram_vectoriser(), TruncatedSVD(DIMENSIONS, random_state=SEED))
    embedder.fit([names[row] for names in (left, right) for row in train])
    left_vectors, right_vectors = embedder.transform(left), embedder.transform(right)
    known, labels = labelled_pairs(train)
    joins = {"side by side": lambda a, b: np.hstack([a, b]), "compared": lambda a, b: np.hstack([abs(a - b), a * b])}
    classifiers = {
        "Random forest": RandomForestClassifier(random_state=SEED),
        "SVM": SVC(),
        "Boosted trees": HistGradientBoostingClassifier(random_state=SEED),
    }
    for way, join in joins.items():
        seen, unseen = (join(left_vectors[each[:, 0]], right_vectors[each[:, 1]]) for each in (known, pairs))
        for name, classifier in classifiers.items():
            yield f"{name}, embeddings {way}", classifier.fit(seen, labels).predict(unseen)


def classification_rows(left: list[str], right: list[str], train: Nodes, test: Nodes) -> Iterator[Row]:
    pairs, labels = labelled_pairs(test)
    guesses = {}
    for alphabet in 96, 70:
        model = PairModel.train([(left[row], right[row]) for row in train], seed=SEED, alphabet=alphabet)
        guesses[f"charcnn, alphabet of {alphabet}"] = model.score(left, right, pairs) > 0.5
    for name, guess in [*guesses.items(), *baseline_guesses(left, right, train, pairs)]:
        yield name, list(precision_recall_fscore_support(labels, guess, average="binary")[:3])


def handle_problem(left: list[str], right: list[str]) -> tuple[Problem, MatrixScores]:
    """The problem in which every pair is an anchor, in the order given, and the scores of n-gram TF-IDF."""
    # Shuffled, so that a node's number says nothing about its counterpart.
    order = np.random.default_rng(SEED).permutation(len(right))
    truth, right = np.column_stack([np.arange(len(left)), np.argsort(order)]), [right[row] for row in order]
    vectoriser = ngram_vectoriser().fit(left + right)
    cosines = MatrixScores((vectoriser.transform(left) @ vectoriser.transform(right).T).toarray())
    return Problem(Side(len(left), profile={"name": left}), Side(len(right), profile={"name": right}), truth), cosines


def alignment_rows(left: list[str], right: list[str], train: Nodes, test: Nodes) -> Iterator[Row]:
    whole, cosines = handle_problem(left, right)
    problem, truth = replace(whole, anchors=whole.anchors[train]), whole.anchors
    differing = [row for row in test if left[row].lower() != right[row].lower()]
    for name, scores in ("charcnn", align(problem, seed=SEED)), ("n-gram TF-IDF", cosines):
        for which, rows in ("all pairs", test), ("handles differ", differing):
            figures = ranking_metrics(scores, truth[rows])
            yield f"{name}, {which}", [figures[key] for key in ("hits@1", "hits@10", "mrr")]


def print_percentages(title: str, columns: Sequence[str], rows: Iterator[Row]) -> None:
    cells = ([name, *(f"{100 * figure:.1f}" for figure in figures)] for name, figures in rows)
    print_table(title, ["Method", *columns], cells)


def main() -> None:
    left, right, people = read_pairs()
    train, test = next(GroupShuffleSplit(test_size=0.2, random_state=SEED).split(left, groups=people))
    print(f"{len(train):,} pairs for training and {len(test):,} for testing, split by person.")
    print_percentages("Pairs", ["Precision", "Recall", "F1"], classification_rows(left, right, train, test))
    print_percentages("Alignment", ["hits@1", "hits@10", "MRR"], alignment_rows(left, right, train, test))


if __name__ == "__main__":
    main()
