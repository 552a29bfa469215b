"""`evaluate ranking`: several ways of ranking, side by side, on the same queries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Floats, Integers
from hinsearch.engine.network import Network
from hinsearch.engine.query import Filter
from hinsearch.engine.scorer import ScoreRow
from hinsearch.engine.sparse import Vector
from hinsearch.errors import NoPathError, QueryError
from hinsearch.evaluation.comparison import Comparison, Outcome
from hinsearch.evaluation.ground_truth import GroundTruth, Judgements
from hinsearch.evaluation.metrics import GAINS, measure
from hinsearch.evaluation.systems import Contenders, System
from hinsearch.model.metapath import Metapath, steps_from
from hinsearch.model.schema import choose
from hinsearch.model.spelling import spell
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import Place, node_at
from hinsearch.search.filters import Restrictions, Texts
from hinsearch.support.arguments import whole_number
from hinsearch.support.charts import check_chart
from hinsearch.support.files import FilePath
from hinsearch.support.progress import track

GUIDED_EXAMPLES = 2
QUERIES = 200
# A filtered rank is looked for this far down.
FILTERED_DEPTH = 400


class Protocol(NamedTuple):
    """The options that say how the queries are drawn and judged, as the user gave them."""

    k: int
    gain: str
    queries: int | None
    examples: int | None
    exclude_path: Texts
    filtered: bool
    seed: int


class Trial(NamedTuple):
    judgements: Judgements
    query: int
    examples: list[int]
    truth: Vector
    # The nodes that are no answer.
    excluded: Sequence[int]


def evaluate_ranking(
    network: Network,
    truth: GroundTruth,
    contenders: Contenders,
    protocol: Protocol,
    runs: FilePath | None,
    plot: FilePath | None,
) -> Comparison:
    if plot is not None:
        check_chart(Path(plot))
    guided = bool(contenders.predictors)
    examples = GUIDED_EXAMPLES * guided if protocol.examples is None else protocol.examples
    examples = whole_number("examples", examples, least=int(guided))
    k, seed = whole_number("k", protocol.k), whole_number("seed", protocol.seed, least=0)
    protocol = protocol._replace(k=k, gain=choose("gain", protocol.gain, GAINS), examples=examples, seed=seed)
    from_file = truth.qrels is not None or truth.test is not None
    most = whole_number("queries", protocol.queries) if protocol.queries is not None else None if from_file else QUERIES
    judgements, notes = truth.judgements(network, contenders.paths, seed)
    trials = list(islice(_trials(judgements, protocol, examples), most))
    if not trials:
        raise QueryError(f"No query has {examples + 1} or more relevant nodes, so there is nothing to measure.")
    systems, remarks = contenders.systems(judgements)
    outcomes, warnings = _run(network, trials, systems, protocol)
    if protocol.filtered:
        notes.append(f"Each relevant node is ranked without the others, and MRR looks {FILTERED_DEPTH} results deep.")
    comparison = Comparison(outcomes, k, protocol.gain, examples, [*notes, *remarks, *warnings])
    if runs is not None:
        comparison.write_runs(Path(runs))
    if plot is not None:
        comparison.plot(Path(plot))
    return comparison


def _trials(judgements: Sequence[Judgements], protocol: Protocol, examples: int) -> Iterator[Trial]:
    """The queries in random order, each with some relevant nodes taken out as examples, if one is then left."""
    rng = np.random.default_rng(protocol.seed)
    queries = [(each, query) for each in judgements for query in each.queries.tolist()]
    restrictions = Restrictions(exclude_path=protocol.exclude_path)
    for each, query in map(queries.__getitem__, rng.permutation(len(queries))):
        relevant = each.grades(query)
        if not len(relevant.nodes):
            continue
        excluded = [*each.known(query), query] if each.source == each.target else [*each.known(query)]
        if reach := restrictions.reach(each.network, each.source, each.target):
            excluded += reach.scores(query).nodes.tolist()
        relevant = relevant.where(~np.isin(relevant.nodes, excluded))
        if len(relevant.nodes) > examples:
            drawn = rng.choice(relevant.nodes, examples, replace=False).tolist()
            yield Trial(each, query, drawn, relevant.where(~np.isin(relevant.nodes, drawn)), [*excluded, *drawn])


def _run(
    network: Network, trials: Sequence[Trial], systems: Sequence[System], protocol: Protocol
) -> tuple[list[Outcome], list[str]]:
    """The outcome of each trial or, for filtered ranks, of each relevant node, with notes."""
    outcomes, unguided = [], set()
    linked: Counter[Metapath] = Counter()
    # The trials of one link come together, so that its model is prepared once.
    for trial in track(sorted(trials, key=lambda trial: repr(trial.judgements.link)), "Ranking"):
        each = trial.judgements
        wanted = Filter(network.size(each.target)).without(trial.excluded)
        depth = FILTERED_DEPTH + len(trial.truth.nodes) if protocol.filtered else protocol.k
        rankings = {}
        for system in systems:
            try:
                row = system.row(each, trial.query, trial.examples)
            except NoPathError:
                # What a user would do next, and no reason to drop a hard query for every system.
                row = system._replace(guided=False).row(each, trial.query, [])
                unguided.add(trial.query)
            rankings[system.name] = _through_ties(row, depth, wanted)
        truths = (
            [trial.truth.where(trial.truth.nodes == node) for node in trial.truth.nodes]
            if protocol.filtered
            else [trial.truth]
        )
        outcomes += [_outcome(network, trial, truth, rankings, protocol) for truth in truths]
        if not each.link:
            linked.update(_mostly_linked(network, trial, [nodes[: protocol.k] for nodes, _ in rankings.values()]))
    notes = [
        f"Most results of a ranking are nodes that the query is already linked to, and they count as misses. "
        f"To leave them out, give {spell(path, network.schema)} to `exclude_path=`."
        for path, count in linked.items()
        if count > len(trials) / 2
    ]
    if unguided:
        notes.append(f"For {len(unguided):,} queries no path reached the examples, so guided search went without them.")
    return outcomes, notes


def _through_ties(row: ScoreRow, k: int, wanted: Filter) -> tuple[Integers, Floats]:
    """The top k, and all that tie with the k-th."""
    depth = 2 * k
    while len(best := row.best(depth, wanted)) == depth and best[-1][1] == best[k - 1][1]:
        depth *= 8
    best = best[:k] + [pair for pair in best[k:] if pair[1] == best[k - 1][1]]
    return np.array([node for node, _ in best], int), np.array([score for _, score in best])


def _outcome(
    network: Network, trial: Trial, truth: Vector, rankings: dict[str, tuple[Integers, Floats]], protocol: Protocol
) -> Outcome:
    k, target = protocol.k, trial.judgements.target

    def by_key(nodes: Integers, values: Floats) -> dict[str, float]:
        ids, _ = directory_of(network, target).labels_at(nodes.tolist())
        return {f"{target}:{node_id}": value for node_id, value in zip(ids, values.tolist(), strict=True)}

    outcome = Outcome(node_at(network, Place(trial.judgements.source, trial.query)), by_key(*truth), {}, {})
    for name, (nodes, scores) in rankings.items():
        kept = trial.truth.at(nodes) == truth.at(nodes)
        nodes, scores = nodes[kept], scores[kept]
        outcome.results[name] = by_key(nodes[:k], scores[:k])
        metrics = measure(scores, truth.at(nodes), truth.values, k, protocol.gain)
        if protocol.filtered:
            metrics = metrics._replace(mrr=measure(scores, truth.at(nodes), truth.values, FILTERED_DEPTH).mrr)
        outcome.metrics[name] = metrics
    return outcome


def _mostly_linked(network: Network, trial: Trial, pages: Sequence[Integers]) -> Iterator[Metapath]:
    """The steps that lead from the query to most results of some ranking, though these are not relevant."""
    for step in steps_from(network.schema, trial.judgements.source):
        if step.end.type == trial.judgements.target:
            linked = np.setdiff1d(network.step(step).rows.row(trial.query).nodes, trial.truth.nodes)
            if any(np.isin(page, linked).sum() > len(page) / 2 for page in pages):
                yield Metapath((step,))
