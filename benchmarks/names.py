"""The default aligner on names, tables and places: its quality, and how far its confidence can be trusted.

    python -m benchmarks.names [PART]...

Without arguments it runs all parts. usernames, checkins, tables, networks and duplicates read real data. unequal,
together, reliability and scale generate theirs.
"""

import csv
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GroupShuffleSplit

import hinsearch
from benchmarks.alignment import HERE, load_in
from benchmarks.charcnn import handle_problem, read_pairs
from benchmarks.data import REAL
from benchmarks.timing import duration, print_table, timed_process
from hinsearch.align.evaluation.metrics import ranking_metrics, touching
from hinsearch.align.evaluation.populations import population
from hinsearch.align.evaluation.trials import pairs_from
from hinsearch.align.problem import Link, Problem, Side, Visits, marks, no_pairs
from hinsearch.align.scores import ExplainedScores, Floats, MatrixScores, Nodes, Scores
from hinsearch.align.sides import problem_of
from hinsearch.align.task import task_for
from hinsearch.align.values import points_in
from hinsearch.aligners.metapath import align

KNOWN, SPLITS = 0.2, 5
FIGURES = "hits@1", "hits@10", "mrr"
BANDS = 0.1, 0.3, 0.5, 0.7, 0.9, 1.01
CONFIDENCE = "F1", *(f"from {low}" for low in BANDS[:-1])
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
    count = max(len(true), 1)
    return Band(float(entries.data[chosen].sum() / count), float(true.sum() / count), len(true))


def splits(entities: Nodes | list[str]) -> list[tuple[Nodes, Nodes]]:
    return list(GroupShuffleSplit(SPLITS, train_size=KNOWN, random_state=0).split(entities, groups=entities))


def mean_row(label: str, trials: list[tuple[Scores, Nodes]]) -> Row:
    metrics = [ranking_metrics(scores, truth) for scores, truth in trials]
    figures = ([100 * each[figure] for each in metrics] for figure in FIGURES)
    return [label, *(f"{np.mean(values):.1f}" + f" ± {np.std(values):.1f}" * (len(trials) > 1) for values in figures)]


def confidence_row(label: str, trials: list[tuple[ExplainedScores, Problem, Nodes]]) -> Row:
    """The F1 of the likely pairs, and each band's mean confidence, true share and size, as means over the trials."""
    scores = []
    for trial in trials:
        likely = reliability(*trial, 0.5, BANDS[-1])
        scores.append(2 * likely.true_share * likely.guesses / (likely.guesses + len(trial[2])))
    cells = []
    for limits in pairwise(BANDS):
        confidence, true_share, guesses = np.transpose([reliability(*trial, *limits) for trial in trials])
        means = (np.dot(values, guesses) / max(guesses.sum(), 1) for values in (confidence, true_share))
        cells.append("{:.2f} / {:.2f} ({:.0f})".format(*means, guesses.mean()))
    return [label, f"{np.mean(scores):.3f}", *cells]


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
    rows = [{**row, "network": network} for network in ("twitter", "foursquare") for row in read_checkins(network)]
    numbers = {user: number for number, user in enumerate(dict.fromkeys((row["network"], row["user"]) for row in rows))}
    size = sum(network == "twitter" for network, _ in numbers)
    truth = np.array([[numbers[user] for user in row.items()] for row in read_checkins("anchors")]) - [0, size]
    users = [numbers[row["network"], row["user"]] for row in rows]
    visits = marks(np.column_stack([users, np.arange(len(rows))]), (len(numbers), len(rows)))
    counts = visits @ sparse.csr_array(
        DictVectorizer().fit_transform({"cell": f"{row['lat']} {row['lon']}"} for row in rows)
    )
    points = points_in([[row[axis] for row in rows] for axis in ("lat", "lon", "time")], len(rows))
    parts = splits(truth[:, 0])
    for label, known in (
        ("places and times", points),
        ("places", points * [1, 1, np.nan]),
        ("the cells' ids alone", None),
    ):
        left, right = (
            Side(
                counts[own].shape[0],
                shared={"place": counts[own]},
                visits=None if known is None else Visits(visits[own], known),
            )
            for own in (slice(size), slice(size, None))
        )
        yield mean_row(
            f"metapath, {label}", [(align(Problem(left, right, truth[train])), truth[test]) for train, test in parts]
        )
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    cosines = MatrixScores((vectors[:size] @ vectors[size:].T).toarray())
    yield mean_row("TF-IDF of the cells", [(cosines, truth[test]) for _, test in parts])


def products() -> tuple[Problem, Nodes]:
    """Abt-Buy without anchors, and its true pairs."""
    tables = []
    for name in "Abt", "Buy", "abt_buy_perfectMapping":
        with (REAL / "abt-buy" / f"{name}.csv").open(encoding="latin-1", newline="") as file:
            tables.append(list(csv.DictReader(file)))
    *shops, pairs = tables
    abt, buy = ({row["id"]: number for number, row in enumerate(shop)} for shop in shops)
    fields = "name", "description", "price"
    left, right = (Side(len(shop), profile={field: [row[field] for row in shop] for field in fields}) for shop in shops)
    return Problem(left, right, no_pairs()), np.array([(abt[row["idAbt"]], buy[row["idBuy"]]) for row in pairs])


def handles() -> tuple[Problem, Nodes]:
    left, right, _ = read_pairs()
    problem = handle_problem(left, right)[0]
    return replace(problem, anchors=no_pairs()), problem.anchors


def partly(problem: Problem, truth: Nodes, seed: int) -> tuple[Problem, Nodes]:
    """Each table loses the rows of another 30% of the true pairs, so that many rows have no counterpart."""
    draws = np.random.default_rng(seed).random(len(truth))
    lost = truth[draws < 0.3, 0], truth[draws > 0.7, 1]
    kept = [np.setdiff1d(np.arange(size), nodes) for size, nodes in zip(problem.shape, lost, strict=True)]
    left, right = (
        Side(len(nodes), profile={field: [texts[node] for node in nodes] for field, texts in side.profile.items()})
        for side, nodes in zip((problem.left, problem.right), kept, strict=True)
    )
    truth = truth[np.isin(truth[:, 0], kept[0]) & np.isin(truth[:, 1], kept[1])]
    return Problem(left, right, no_pairs()), np.column_stack(
        [np.searchsorted(*each) for each in zip(kept, truth.T, strict=True)]
    )


def with_anchors(problem: Problem, truth: Nodes, seed: int) -> tuple[Problem, Nodes]:
    known = np.random.default_rng(seed).permutation(truth)[: round(KNOWN * len(truth))]
    return problem.knowing(known), truth[~touching(truth, known)]


def tables() -> Iterator[Row]:
    for name, whole in ("Abt-Buy", products()), ("Handles", handles()):
        parts = [partly(*whole, seed) for seed in range(SPLITS)]
        cases = {
            "no anchors": [whole],
            "20% known": [with_anchors(*whole, seed) for seed in range(SPLITS)],
            "partly, no anchors": parts,
            "partly, 20% known": [with_anchors(*part, seed) for seed, part in enumerate(parts)],
        }
        for case, problems in cases.items():
            yield confidence_row(f"{name}, {case}", [(align(problem), problem, truth) for problem, truth in problems])


def networks() -> Iterator[Row]:
    """Only Douban lists all its true pairs. In the others, a guess between two unlisted nodes cannot be judged."""
    for name, percent in ("douban", 20), ("dbp15k-zh-en", 30), ("twitter-foursquare", 20), ("acm-dblp", 20):
        with TemporaryDirectory() as scratch, hinsearch.open(load_in(HERE, Path(scratch), name)) as graph:
            task = task_for(graph._network(), "same_as", None)
            problem, truth = problem_of(task), pairs_from(task, REAL / "alignment" / name / f"test{percent}.tsv")
        scores = align(problem)
        yield confidence_row(f"{name}, all guesses", [(scores, problem, truth)])
        guesses = scores.matrix.tocoo(copy=True)
        guesses.data *= touching(np.column_stack(guesses.coords), truth)
        yield confidence_row(f"{name}, guesses for listed nodes", [(ExplainedScores(guesses.tocsr()), problem, truth)])


def duplicates() -> Iterator[Row]:
    """Both tables as one. Two rows are duplicates if true pairs connect them."""
    for name, (problem, truth) in ("Abt-Buy", products()), ("Handles", handles()):
        size = sum(problem.shape)
        table = Side(
            size,
            profile={field: [*texts, *problem.right.profile[field]] for field, texts in problem.left.profile.items()},
        )
        _, entities = connected_components(
            marks(truth + np.array([0, problem.left.size]), (size, size)), directed=False
        )
        same = np.argwhere((entities[:, np.newaxis] == entities) & ~np.eye(size, dtype=bool))
        joined = Problem(table, table, no_pairs(), within=True)
        yield confidence_row(f"{name}, as one table", [(align(joined), joined, same)])


def unequal_pair(
    in_both: float, seed: int, size: int = 1000, edges: tuple[int, int] = (42_000, 4_600)
) -> tuple[Problem, Nodes]:
    """A dense network with communities and a thin one, of whose edges at least the share `in_both` are in the dense."""
    random = np.random.default_rng(seed)
    groups = random.integers(12, size=size)
    first, second = (np.outer(each, each) for each in random.lognormal(0, 0.6, (2, size)))
    ties = np.triu(first * np.where(groups[:, np.newaxis] == groups, 15, 1), 1).ravel()

    def draw(weights: Floats, count: float) -> Nodes:
        return random.choice(len(weights), round(count), replace=False, p=weights / weights.sum())

    dense = draw(ties, edges[0])
    thin = np.union1d(
        dense[draw(second.ravel()[dense], in_both * edges[1])], draw(ties * second.ravel(), (1 - in_both) * edges[1])
    )
    truth = np.column_stack([np.arange(size), random.permutation(size)])
    links = (
        marks(nodes[np.column_stack(np.divmod(cells, size))], (size, size))
        for nodes, cells in zip(truth.T, (dense, thin), strict=True)
    )
    left, right = (Side(size, [Link("knows", matrix + matrix.T, False)]) for matrix in links)
    return with_anchors(Problem(left, right, no_pairs()), truth, seed)


def unequal() -> Iterator[Row]:
    for in_both in 0.8, 0.45:
        pairs = [unequal_pair(in_both, seed) for seed in range(SPLITS)]
        yield mean_row(f"{in_both:.0%}", [(align(problem), truth) for problem, truth in pairs])


def together() -> Iterator[Row]:
    problem, truth = population(2000, ["links", "name"], in_both=0.7, links_kept=0.6)
    for label, dropped in ("names", {"links": ()}), ("links", {"profile": {}}), ("both", {}):
        scores = align(Problem(replace(problem.left, **dropped), replace(problem.right, **dropped), problem.anchors))
        yield mean_row(label, [(scores, truth)])


def reliability_rows() -> Iterator[Row]:
    for evidence in ["links"], ["name"], ["place"], ["links", "name"]:
        for in_both in 1.0, 0.5:
            problem, truth = population(3000, evidence, in_both, known=0.3, links_kept=0.5 if in_both == 1 else 0.7)
            yield confidence_row(f"{' and '.join(evidence)}, {in_both:.0%} in both", [(align(problem), problem, truth)])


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
    "tables": (["Tables", *CONFIDENCE], tables),
    "networks": (["Networks", *CONFIDENCE], networks),
    "duplicates": (["Table", *CONFIDENCE], duplicates),
    "unequal": (["The thin network's edges that are in both", *FIGURES], unequal),
    "together": (["Evidence", *FIGURES], together),
    "reliability": (["Evidence", *CONFIDENCE], reliability_rows),
    "scale": (["Evidence", "Nodes a side", "Time", "Peak memory"], scale),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        header, rows = PARTS[part]
        print_table(part, header, rows())
