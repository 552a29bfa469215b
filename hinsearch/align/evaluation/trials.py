"""Run aligners on problems whose answer is known: held-out pairs, or a sweep over factors and seeds."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

import numpy as np
import psutil

from hinsearch.align.candidates import assign, find_candidates, part_of
from hinsearch.align.evaluation.metrics import assignment_metrics, ranking_metrics, touching
from hinsearch.align.evaluation.synthetic import Setting, make_pair
from hinsearch.align.methods import Method
from hinsearch.align.problem import Problem, Side
from hinsearch.align.scores import Nodes
from hinsearch.align.sides import pairs_of
from hinsearch.align.task import Task, joins, known_pairs_named, pair_in
from hinsearch.errors import InputError, QueryError, unknown
from hinsearch.readers.tables import table_of
from hinsearch.support.charts import chart
from hinsearch.support.files import FilePath, Frame
from hinsearch.support.progress import track

CANDIDATES = 30
SECONDS_BETWEEN_SAMPLES = 0.02
COLUMNS = ("source", "target")
PLOTTED = "hits@1"
PANELS_PER_ROW = 4


@dataclass
class Cost:
    cpu_seconds: float = 0.0
    # How far the process grew beyond its size at the start.
    megabytes: float = 0.0


def trial(problem: Problem, truth: Nodes, method: Method, seed: int) -> tuple[dict[str, float], list[str]]:
    """The figures, and the aligner's notes. No node of `truth` is in an anchor.

    As in `align`, a node's rivals are all the nodes without a known counterpart, whichever the method.

    `precision`, `recall` and `f1` are those of the one-to-one assignment, which settles ties in a shuffled order.
    `cpu_seconds` covers the alignment and 30 candidates of each node, and in a first run the compiling too. `megabytes`
    is how far the process grew meanwhile. A later method may reuse memory, so run one alone for a sure figure.
    """
    with _measured() as cost:
        found = find_candidates(problem, method, CANDIDATES, seed)
    left, right = problem.open_nodes()
    among = np.column_stack([np.searchsorted(left, truth[:, 0]), np.searchsorted(right, truth[:, 1])])
    ranking = ranking_metrics(part_of(found.scores, left, right), among)
    assignment = assignment_metrics(assign(found.weights), truth)
    figures = {**ranking, **assignment, "cpu_seconds": cost.cpu_seconds, "megabytes": cost.megabytes}
    return figures, found.notes if found.calibrated else []


@contextmanager
def _measured() -> Iterator[Cost]:
    process = psutil.Process()
    cost = Cost()
    done = threading.Event()
    size_before = process.memory_info().rss
    time_before = time.process_time()

    def watch() -> None:
        finished = False
        while not finished:
            finished = done.wait(SECONDS_BETWEEN_SAMPLES)
            cost.megabytes = max(cost.megabytes, (process.memory_info().rss - size_before) / 2**20)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield cost
    finally:
        done.set()
        watcher.join()
        cost.cpu_seconds = time.process_time() - time_before


def pairs_from(task: Task, origin: FilePath | Frame) -> Nodes:
    """The pairs in a relation, or in a table with the columns source and target."""
    names = task.network.schema.relations
    if isinstance(origin, str) and origin.lower() in map(str.lower, names):
        relation = known_pairs_named(task.network, origin)
        if not joins(relation, task.left, task.right):
            raise QueryError(f"{relation.name} does not join {task.left} and {task.right}. Name a relation that does.")
        return pairs_of(task, relation)
    if isinstance(origin, str | os.PathLike) and not Path(origin).is_file():
        raise InputError(f"There is no file {origin}. {unknown('relation', str(origin), names)}")
    records = table_of(origin, COLUMNS, "the table of pairs").records()
    pairs = [pair_in(task, cells["source"], cells["target"], line) for cells, line in records]
    return np.unique(np.array(pairs, np.int64).reshape(-1, 2), axis=0)


def held_out(problem: Problem, share: float, seed: int) -> Nodes:
    """A random share of the anchors, with the other known pairs of their nodes."""
    if not 0 < share <= 1:
        raise QueryError(f"hide is the share of the anchors to test on, above 0 and up to 1, not {share}.")
    count = round(share * len(problem.anchors))
    if not count:
        raise QueryError(f"{len(problem.anchors)} anchors are too few to hide {share:.0%}. Give pairs with `test=`.")
    drawn = np.random.default_rng(seed).permutation(problem.anchors)[:count]
    return np.vstack([drawn, problem.extra_anchors[touching(problem.extra_anchors, drawn)]])


def without_anchors_of(problem: Problem, truth: Nodes) -> Problem:
    """The problem without the anchors that touch a node of `truth`."""
    return problem.knowing(problem.known[~touching(problem.known, truth)])


@dataclass(frozen=True)
class Study:
    methods: Sequence[Method]
    seeds: Sequence[int]
    # The network to copy. Without one, each seed generates its own.
    side: Side | None
    known: float
    budget: int | None

    def run(self, points: Sequence[tuple[str, Setting]]) -> list[dict[str, Any]]:
        """A row for each point and method, with the means over the seeds. A point names the factor that it varies."""
        rows = []
        for factor, setting in track(points, "Levels"):
            by_seed = [self._trials(setting, seed) for seed in self.seeds]
            for method, runs in zip(self.methods, zip(*by_seed, strict=True), strict=True):
                means = {name: fmean(run[name] for run in runs) for name in runs[0]}
                heading = {"factor": factor, "level": getattr(setting, factor), "method": str(method)}
                rows.append({**heading, PLOTTED: means[PLOTTED], "sd": pstdev(run[PLOTTED] for run in runs), **means})
        return rows

    def _trials(self, setting: Setting, seed: int) -> list[dict[str, float]]:
        problem, truth = make_pair(setting, self.side, known=self.known, seed=seed)
        return [trial(replace(problem, budget=self.budget), truth, method, seed)[0] for method in self.methods]


def plot_sweep(rows: Sequence[dict[str, Any]], path: Path) -> None:
    """A panel for each factor and a line for each method, with bars of one standard deviation over the seeds."""
    factors, methods = (list(dict.fromkeys(row[column] for row in rows)) for column in ("factor", "method"))
    across, down = min(len(factors), PANELS_PER_ROW), ceil(len(factors) / PANELS_PER_ROW)
    with chart(path, (3.6 * across + 2, 3.2 * down)) as figure:
        for place, factor in enumerate(factors, 1):
            panel = figure.add_subplot(down, across, place, xlabel=factor.replace("_", " "), ylabel=PLOTTED)
            panel.set_ylim(-0.03, 1.03)
            for method in methods:
                own = (row for row in rows if (row["factor"], row["method"]) == (factor, method))
                line = sorted((row["level"], row[PLOTTED], row["sd"]) for row in own)
                panel.errorbar(*zip(*line, strict=True), marker="o", capsize=2, label=method)
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")
