"""`evaluate ranking`: several ways of ranking, side by side, against one set of judgements."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from hinsearch.api.base import GraphBase, consistent
from hinsearch.api.evaluation.comparison import Comparison
from hinsearch.api.evaluation.judging import judgements_from
from hinsearch.api.evaluation.systems import run, systems_for
from hinsearch.api.search.plans import is_keyed, path_texts
from hinsearch.errors import QueryError, UsageError
from hinsearch.evaluate.judgements import trials
from hinsearch.evaluate.metrics import GAINS
from hinsearch.model.schema import choose
from hinsearch.support.arguments import several, whole_number
from hinsearch.support.charts import check_chart
from hinsearch.support.files import FilePath, Frame

GUIDED_EXAMPLES = 2
QUERIES = 200


class EvaluatingRankings(GraphBase):
    @consistent
    def evaluate_ranking(
        self,
        *,
        qrels: FilePath | Frame | None = None,
        attribute: str | None = None,
        hide: str | None = None,
        share: float = 0.3,
        truth: str | None = None,
        path: str | Sequence[str] | None = None,
        measure: str | Sequence[str] | None = None,
        guided: bool = False,
        predictor: str | Sequence[str] | None = None,
        examples: int | None = None,
        k: int = 10,
        gain: str = "linear",
        queries: int | None = None,
        seed: int = 0,
        runs: FilePath | None = None,
        plot: FilePath | None = None,
    ) -> Comparison:
        """nDCG, DCG, precision, recall, MAP and MRR at k, of each path under each measure, their mix, and guidance.

        The judgements come from one of:
        qrels: a TREC qrels file, or a .csv, .tsv, .parquet or frame with the columns query, node and grade.
        attribute: `type.attribute`. Nodes with the same value are relevant to each other.
        hide: a relation or a type, of which a `share` is hidden. Relevant nodes are those that the path `truth`
            reaches through something hidden. For a relation, `truth` is by default that relation.

        guided: add guided search, with the default predictor. `predictor` adds it with others.
        examples: relevant nodes that guided search is given, and that no ranking is then judged on. By default 2.
        queries: how many to draw. By default all those of `qrels`, and otherwise 200.
        runs: a folder for TREC runs and their qrels.
        plot: an image file for a chart.
        """
        gain = choose("gain", gain, GAINS)
        if plot is not None:
            check_chart(Path(plot))
        if is_keyed(path):
            raise UsageError("The paths are compared one by one, and mixed equally. Give them without weights.")
        network, paths, k = self._network(), path_texts(path), whole_number("k", k)
        predictors = [None, *several(predictor)] if guided else several(predictor)
        if examples is None:
            examples = GUIDED_EXAMPLES if predictors else 0
        if queries is None and qrels is None:
            queries = QUERIES
        examples = whole_number("examples", examples, least=1 if predictors else 0)
        queries = None if queries is None else whole_number("queries", queries)
        seed = whole_number("seed", seed, least=0)
        judgements = judgements_from(network, paths, qrels, attribute, hide, share, truth, seed)
        chosen = list(islice(trials(judgements, examples, seed), queries))
        if not chosen:
            raise QueryError(f"No query has {examples + 1} or more relevant nodes, so there is nothing to measure.")
        systems, notes = systems_for(judgements, paths, several(measure), predictors)
        outcomes, remarks = run(judgements, chosen, systems, k, gain)
        comparison = Comparison(outcomes, k, gain, examples, [*notes, *remarks])
        if runs is not None:
            comparison.write_runs(Path(runs))
        if plot is not None:
            comparison.plot(Path(plot))
        return comparison
