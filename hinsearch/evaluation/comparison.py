"""What `evaluate ranking` returns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from hinsearch.evaluation.files import write_qrels, write_run
from hinsearch.evaluation.metrics import Metrics, mean_and_margin
from hinsearch.results import Node, Table
from hinsearch.support.charts import chart

TITLES = {
    "ndcg": "nDCG",
    "dcg": "DCG",
    "precision": "precision",
    "recall": "recall",
    "map": "MAP",
    "mrr": "MRR",
    "hits": "hits",
}


class Outcome(NamedTuple):
    """One query: the grades of its relevant nodes, and each system's top k with their scores. Nodes are `type:id`."""

    query: Node
    truth: dict[str, float]
    results: dict[str, dict[str, float]]
    metrics: dict[str, Metrics]


class Comparison(Table[tuple[Any, ...]]):
    """A row for each system: each metric's mean, and half the width of its 95% confidence interval."""

    def __init__(self, outcomes: Sequence[Outcome], k: int, gain: str, examples: int, notes: Sequence[str]) -> None:
        self.outcomes = outcomes
        self.k = k
        self.gain = gain
        self.examples = examples
        rows = []
        for system in outcomes[0].metrics:
            by_metric = np.array([outcome.metrics[system] for outcome in outcomes]).T
            rows.append((system, *(value for values in by_metric for value in mean_and_margin(values))))
        columns = ["system", *(column for name in Metrics._fields for column in (name, f"{name}_margin"))]
        summary = f"Means at k = {k} over {len(outcomes):,} queries, ± the 95% confidence interval, with {gain} gain."
        super().__init__(columns, rows, [f"{summary} Ties are averaged.", *notes])

    def to_dict(self) -> dict[str, Any]:
        settings = {"k": self.k, "gain": self.gain, "queries": len(self.outcomes), "examples": self.examples}
        return settings | super().to_dict()

    def draw(self, file: TextIO, max_rows: int | None = None) -> None:
        """Each mean with its margin under one title."""

        def cell(mean: float, margin: float | None) -> str:
            return f"{mean:.4f}" if margin is None else f"{mean:.3f} ±{margin:.3f}"

        rows = [(row[0], *map(cell, row[1::2], row[2::2])) for row in self.rows]
        Table(["system", *TITLES.values()], rows).draw(file, max_rows)

    def write_runs(self, folder: Path) -> None:
        """A TREC run for each system, and the judgements as `truth.qrels`."""
        folder.mkdir(parents=True, exist_ok=True)
        write_qrels(folder / "truth.qrels", [(query, *pair) for query, o in self._named() for pair in o.truth.items()])
        for system, *_ in self.rows:
            write_run(folder, system, ((query, o.results[system].items()) for query, o in self._named()))

    def _named(self) -> Iterator[tuple[str, Outcome]]:
        """A node that asks several times, as for filtered ranks, gets a number from its second time on."""
        times: Counter[str] = Counter()
        for outcome in self.outcomes:
            times[key := outcome.query.key] += 1
            yield key if times[key] == 1 else f"{key}#{times[key]}", outcome

    def plot(self, file: Path) -> None:
        """Bars of each metric, with the confidence intervals."""
        records = self.records()[::-1]
        with chart(file, (13, 1.2 + 0.35 * len(self))) as figure:
            for axes, (name, title) in zip(figure.subplots(1, len(TITLES), sharey=True), TITLES.items(), strict=True):
                margins = [record[f"{name}_margin"] or 0 for record in records]
                axes.barh([record["system"] for record in records], [record[name] for record in records], xerr=margins)
                axes.set_title(f"{title}@{self.k}")
                axes.spines[["top", "right"]].set_visible(False)
            figure.supxlabel(self.notes[0], fontsize="small")
