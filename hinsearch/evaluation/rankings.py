"""`evaluate ranking`: several ways of ranking, side by side, against one set of judgements."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hinsearch.defaults import MAX_STEPS
from hinsearch.engine.arrays import Floats, Integers
from hinsearch.engine.network import Network
from hinsearch.engine.query import Filter, Source
from hinsearch.engine.scorer import ScoreRow
from hinsearch.errors import NoPathError, QueryError, UsageError
from hinsearch.evaluation.comparison import Comparison, Outcome
from hinsearch.evaluation.ground_truth import Judgements, Trial, judgements_from, trials
from hinsearch.evaluation.metrics import GAINS, measure
from hinsearch.model.schema import choose
from hinsearch.model.spelling import spell
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import Place, node_at
from hinsearch.search.askers import asker_at
from hinsearch.search.candidates import candidate_paths
from hinsearch.search.guided.guide import Guide
from hinsearch.search.plans import Plan, Scoring, is_keyed, parsed, path_texts, plan_for, weighted_paths
from hinsearch.search.routes import suits, walks_freely
from hinsearch.support.arguments import as_tuple, whole_number
from hinsearch.support.charts import check_chart
from hinsearch.support.files import FilePath, Frame
from hinsearch.support.progress import track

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


class System(NamedTuple):
    name: str
    paths: tuple[str, ...]
    measure: str | None = None
    guided: bool = False
    predictor: str | None = None

    def plan(self, judgements: Judgements, trial: Trial) -> Plan:
        network, source, target = judgements.network, judgements.source, judgements.target
        scoring = Scoring(weighted_paths(self.paths), target, self.measure)
        if not self.guided:
            return plan_for(network, source, scoring)
        guide = Guide(source, target, scoring)
        examples = [Place(target, position) for position in trial.examples]
        return guide.plan(network, asker_at(network, Place(source, trial.query)), examples, [], self.predictor)


def systems_for(
    judgements: Judgements, paths: tuple[str, ...], measures: Sequence[str], predictors: Sequence[str | None]
) -> tuple[list[System], list[str]]:
    """Each path under each measure that takes it, their equal mixes and the guided searches, with notes."""
    network, systems = judgements.network, []
    given = [parsed(network, path) for path in paths]
    ends = judgements.source, judgements.target
    every, left_out = (given, ()) if given else candidate_paths(network, *ends, None, MAX_STEPS)
    notes = list(left_out)
    for name in measures or [""]:
        if walks_freely(name) and not given:
            systems.append(System(name, (), name))
            continue
        taken = tuple(spell(path, network.schema) for path in every if suits(name, path))
        systems += [System(f"{name} {path}".strip(), (path,), name or None) for path in taken]
        if len(taken) > 1:
            systems.append(System(f"{name} equal mix".strip(), taken, name or None))
        if len(taken) < len(every):
            notes.append(f"{name} is left out on the paths that are not a half followed by its reverse.")
    systems += [System(f"guided {name or ''}".strip(), paths, guided=True, predictor=name) for name in predictors]
    if not systems:
        raise QueryError(f"There is nothing to compare: {' '.join(notes)} Use the measure hetesim.")
    return systems, notes


def run(
    judgements: Judgements, trials: Sequence[Trial], systems: Sequence[System], k: int, gain: str
) -> tuple[list[Outcome], list[str]]:
    """The outcome of each trial, with notes."""
    outcomes, unguided = [], set()
    for trial in track(trials, "Ranking"):
        query = node_at(judgements.network, Place(judgements.source, trial.query))
        outcome = Outcome(query, _by_key(judgements, *trial.truth), {}, {})
        excluded = [*trial.examples, *trial.known]
        if judgements.source == judgements.target:
            excluded.append(trial.query)
        wanted = Filter(judgements.network.size(judgements.target)).without(excluded)
        for system in systems:
            try:
                plan = system.plan(judgements, trial)
            except NoPathError:
                # What a user would do next, and no reason to drop a hard query for every system.
                plan = system._replace(guided=False).plan(judgements, trial)
                unguided.add(trial.query)
            nodes, scores = _through_ties(plan.scorer.row(Source([trial.query])), k, wanted)
            outcome.results[system.name] = _by_key(judgements, nodes[:k], scores[:k])
            outcome.metrics[system.name] = measure(scores, trial.truth.at(nodes), trial.truth.values, k, gain)
        outcomes.append(outcome)
    note = f"For {len(unguided):,} queries no path reached the examples, so guided search used the equal mix."
    return outcomes, [note] if unguided else []


def _through_ties(row: ScoreRow, k: int, wanted: Filter) -> tuple[Integers, Floats]:
    """The top k, and all that tie with the k-th."""
    depth = 2 * k
    while len(best := row.best(depth, wanted)) == depth and best[-1][1] == best[k - 1][1]:
        depth *= 8
    best = best[:k] + [pair for pair in best[k:] if pair[1] == best[k - 1][1]]
    return np.array([node for node, _ in best], int), np.array([score for _, score in best])


def _by_key(judgements: Judgements, nodes: Integers, values: Floats) -> dict[str, float]:
    ids, _ = directory_of(judgements.network, judgements.target).labels_at(nodes.tolist())
    return {f"{judgements.target}:{node_id}": value for node_id, value in zip(ids, values.tolist(), strict=True)}
