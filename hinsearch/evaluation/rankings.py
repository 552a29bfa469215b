"""`evaluate ranking`: several ways of ranking, side by side, against one set of judgements."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from hinsearch.engine.network import Network
from hinsearch.errors import QueryError, UsageError
from hinsearch.evaluation.comparison import Comparison
from hinsearch.evaluation.ground_truth import judgements_from
from hinsearch.evaluation.judgements import trials
from hinsearch.evaluation.metrics import GAINS
from hinsearch.evaluation.systems import run, systems_for
from hinsearch.model.schema import choose
from hinsearch.search.plans import is_keyed, path_texts
from hinsearch.support.arguments import as_tuple, whole_number
from hinsearch.support.charts import check_chart
from hinsearch.support.files import FilePath, Frame

GUIDED_EXAMPLES = 2
QUERIES = 200


def evaluate_ranking(
    network: Network,
    *,
    qrels: FilePath | Frame | None,
    attribute: str | None,
    hide: str | None,
    share: float,
    truth: str | None,
    path: str | Sequence[str] | None,
    measure: str | Sequence[str] | None,
    guided: bool,
    predictor: str | Sequence[str] | None,
    examples: int | None,
    k: int,
    gain: str,
    queries: int | None,
    seed: int,
    runs: FilePath | None,
    plot: FilePath | None,
) -> Comparison:
    gain = choose("gain", gain, GAINS)
    if plot is not None:
        check_chart(Path(plot))
    if is_keyed(path):
        raise UsageError("The paths are compared one by one, and mixed equally. Give them without weights.")
    paths, k = path_texts(path), whole_number("k", k)
    predictors = [None, *as_tuple(predictor)] if guided else as_tuple(predictor)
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
    systems, notes = systems_for(judgements, paths, as_tuple(measure), predictors)
    outcomes, remarks = run(judgements, chosen, systems, k, gain)
    comparison = Comparison(outcomes, k, gain, examples, [*notes, *remarks])
    if runs is not None:
        comparison.write_runs(Path(runs))
    if plot is not None:
        comparison.plot(Path(plot))
    return comparison
