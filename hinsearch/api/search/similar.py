"""`similar`: the nodes most like one."""

from collections.abc import Sequence
from itertools import count, repeat
from typing import cast

from hinsearch.api.base import GraphBase, consistent
from hinsearch.api.nodes import NodeName, Place, namesake_notes, node_at, resolve
from hinsearch.api.results import Node
from hinsearch.api.search.guiding import Guide, resolve_examples
from hinsearch.api.search.plans import (
    Conditions,
    Paths,
    Plan,
    Weights,
    allowed_by,
    is_keyed,
    parsed,
    plan_for,
    settings_of,
    target_type,
    weighted_paths,
)
from hinsearch.api.search.rankings import ExplainedHit, Hit, Ranking
from hinsearch.api.search.reasons import reason
from hinsearch.errors import UsageError
from hinsearch.matrices.network import Network
from hinsearch.measures.base import TOLERANCE, Settings
from hinsearch.measures.candidates import CANDIDATE_STEPS
from hinsearch.names.directory import directory_of
from hinsearch.support.arguments import several, whole_number
from hinsearch.support.files import FilePath
from hinsearch.support.progress import track

Nodes = NodeName | Sequence[NodeName] | None


class Searching(GraphBase):
    @consistent
    def similar(
        self,
        node: NodeName,
        path: Paths = None,
        *,
        weight: Weights = None,
        to: str | None = None,
        measure: str | None = None,
        k: int = 10,
        where: Conditions = None,
        exclude: Nodes = None,
        like: Nodes = None,
        unlike: Nodes = None,
        predictor: FilePath | None = None,
        max_steps: int = CANDIDATE_STEPS,
        why: bool = False,
        tolerance: float = TOLERANCE,
    ) -> Ranking:
        """The k nodes most like `node`, which is a name or `type:id`.

        path: a metapath, a list to mix, or a dict of their weights. Without it the candidate paths are mixed.
        weight: a weight for each path of a list. By default they are equal.
        to: the type of the results. By default the path's last type, or the node's own.
        measure: by default `pathsim` where the path allows it, otherwise `hetesim`.
        where: conditions that the results must meet, such as `year>=2015`.
        exclude: nodes to leave out of the results.
        like, unlike: examples of wanted and unwanted results. They weigh the candidate paths, which `path` limits.
        predictor: what weighs them: `ranks` (the default), `paper`, or a file that `train` wrote.
        max_steps: the longest candidate path, where no `path` is given.
        why: give each hit a `why`, which names the paths and nodes that add most to its score.
        tolerance: the error that `simrank` and `ppr` may leave.
        """
        network, paths = self._network(), weighted_paths(path, weight)
        query = resolve(network, node, parsed(network, paths[0][0]).source if paths else None)
        k, settings, left_out = whole_number("k", k), settings_of(tolerance, self._compiled), [query]
        wanted, unwanted = several(like), several(unlike)
        if wanted or unwanted:
            if is_keyed(path) or several(weight):
                raise UsageError("Examples choose the weights of the paths. Give either weights or examples.")
            examples = resolve_examples(network, query, wanted + unwanted, target_type(network, paths, to))
            given, max_steps = tuple(text for text, _ in paths), whole_number("max_steps", max_steps)
            guide = Guide(query.type, examples[0].type, given, measure, max_steps, settings)
            plan = guide.plan(network, query, examples[: len(wanted)], examples[len(wanted) :], predictor)
            left_out += examples
        elif predictor is not None:
            raise UsageError("`predictor=` is for guided queries. Give an example with `like=`.")
        else:
            plan = plan_for(network, query.type, paths, to, measure, max_steps, settings)
        if exclude is not None:
            left_out += [resolve(network, other, plan.target) for other in several(exclude)]
        ranking = _rank(network, plan, query, k, where, left_out)
        if doubts := namesake_notes(network, node, ranking.query):
            ranking.notes = [*doubts, *ranking.notes]
        return _with_reasons(network, plan, query, ranking, settings) if why else ranking


def _rank(network: Network, plan: Plan, query: Place, k: int, where: Conditions, left_out: Sequence[Place]) -> Ranking:
    kind = plan.target
    excluded = [position for other_kind, position in left_out if other_kind == kind]
    positions, scores = plan.scorer.best(query.position, k, allowed_by(network, kind, where), excluded)
    ids, names = directory_of(network, kind).labels_at(positions)
    # The constructor of a named tuple is several times slower.
    hits = list(map(tuple.__new__, repeat(Hit), zip(count(1), repeat(kind), ids, names, scores)))
    node = node_at(network, query)
    notes = plan.notes if hits else [*plan.notes, _why_empty(plan, query, node)]
    return Ranking(node, plan.measure, plan.used, hits, notes)


def _with_reasons(network: Network, plan: Plan, query: Place, ranking: Ranking, settings: Settings) -> Ranking:
    hits = [
        ExplainedHit(*hit, reason(network, plan, query, resolve(network, hit), settings))
        for hit in track(ranking, "Explaining the results")
    ]
    return Ranking(ranking.query, ranking.measure, ranking.used, cast(list[Hit], hits), ranking.notes)


def _why_empty(plan: Plan, query: Place, node: Node) -> str:
    if plan.routes and not any(len(route.first_step.rows.row(query.position).nodes) for route in plan.routes):
        relations = " or ".join(dict.fromkeys(route.path.steps[0].relation.name for route in plan.routes))
        return f"No results: {node} has no {relations} edge on which the path could start."
    unfiltered, _ = plan.scorer.best(query.position, 1, None, [query.position] if query.type == plan.target else [])
    if unfiltered:
        return f"No results: every {plan.target} that is similar to {node} was filtered out or excluded."
    along = f" along {', '.join(use.path for use in plan.used)}" if plan.used else ""
    return f"No results: no other {plan.target} has a score above zero with {node}{along}."
