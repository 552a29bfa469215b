"""The ways of ranking that `evaluate ranking` compares, and their run over the same trials."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Floats, Integers
from hinsearch.engine.scorer import Scorer
from hinsearch.errors import NoPathError, QueryError
from hinsearch.evaluation.comparison import Outcome
from hinsearch.evaluation.judgements import Judgements, Trial
from hinsearch.evaluation.metrics import measure
from hinsearch.measures.base import Settings
from hinsearch.model.spelling import spell
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import Place, node_at
from hinsearch.search.candidates import CANDIDATE_STEPS, candidate_paths
from hinsearch.search.guided.guide import Guide
from hinsearch.search.plans import Plan, parsed, plan_for, weighted_paths
from hinsearch.search.routes import suits, walks_freely
from hinsearch.support.progress import track


class System(NamedTuple):
    name: str
    paths: tuple[str, ...]
    measure: str | None = None
    guided: bool = False
    predictor: str | None = None

    def plan(self, judgements: Judgements, trial: Trial) -> Plan:
        network, source, target = judgements.network, judgements.source, judgements.target
        if not self.guided:
            return plan_for(
                network, source, weighted_paths(self.paths), target, self.measure, CANDIDATE_STEPS, Settings()
            )
        guide = Guide(source, target, self.paths, self.measure, CANDIDATE_STEPS, Settings())
        examples = [Place(target, position) for position in trial.examples]
        return guide.plan(network, Place(source, trial.query), examples, [], self.predictor)


def systems_for(
    judgements: Judgements, paths: tuple[str, ...], measures: Sequence[str], predictors: Sequence[str | None]
) -> tuple[list[System], list[str]]:
    """Each path under each measure that takes it, their equal mixes and the guided searches, with notes."""
    network, systems = judgements.network, []
    given = [parsed(network, path) for path in paths]
    ends = judgements.source, judgements.target
    every, left_out = (given, ()) if given else candidate_paths(network, *ends, None, CANDIDATE_STEPS)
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
        for system in systems:
            try:
                plan = system.plan(judgements, trial)
            except NoPathError:
                # What a user would do next, and no reason to drop a hard query for every system.
                plan = system._replace(guided=False).plan(judgements, trial)
                unguided.add(trial.query)
            nodes, scores = _through_ties(plan.scorer, trial.query, k, excluded)
            outcome.results[system.name] = _by_key(judgements, nodes[:k], scores[:k])
            outcome.metrics[system.name] = measure(scores, trial.truth.at(nodes), trial.truth.values, k, gain)
        outcomes.append(outcome)
    note = f"For {len(unguided):,} queries no path reached the examples, so guided search used the equal mix."
    return outcomes, [note] if unguided else []


def _through_ties(scorer: Scorer, query: int, k: int, excluded: Sequence[int]) -> tuple[Integers, Floats]:
    """The top k, and all that tie with the k-th."""
    depth = 2 * k
    nodes, scores = scorer.best(query, depth, None, excluded)
    while len(scores) == depth and scores[-1] == scores[k - 1]:
        depth *= 8
        nodes, scores = scorer.best(query, depth, None, excluded)
    end = k + scores[k:].count(scores[k - 1]) if len(scores) > k else k
    return np.array(nodes[:end], int), np.array(scores[:end])


def _by_key(judgements: Judgements, nodes: Integers, values: Floats) -> dict[str, float]:
    ids, _ = directory_of(judgements.network, judgements.target).labels_at(nodes.tolist())
    return {f"{judgements.target}:{node_id}": value for node_id, value in zip(ids, values.tolist(), strict=True)}
