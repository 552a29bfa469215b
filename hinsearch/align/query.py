"""An aligner as the measure of a query. It runs once, and its candidates are cached until the store changes."""

import json
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from hinsearch.align.task import Task, given_relations, joins
from hinsearch.engine.cache import cache_key
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.network import Network
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import CSR, Vector
from hinsearch.errors import QueryError
from hinsearch.model.schema import Relation
from hinsearch.store.alignments import stored_alignments
from hinsearch.support import plugins
from hinsearch.support.progress import working

if TYPE_CHECKING:
    from hinsearch.align.candidates import Candidates

CANDIDATES = 100


@dataclass(frozen=True)
class _Stored(Scorer):
    weights: CSR

    def scores(self, source: int) -> Vector:
        return self.weights.row(source)


def aligner_scorer(network: Network, source: str, target: str, method: str) -> tuple[Scorer, list[str]]:
    """The scores of an aligner from one type to another, and notes on them."""
    if source == target:
        raise QueryError(f"{method} matches {source} with the nodes of another network. Name their type with `to=`.")
    anchors = _anchors(network, source, target)
    # Both directions share one run.
    left, right = (anchors.source, anchors.target) if anchors else sorted((source, target))
    task = Task(network, left, right, anchors)
    key = cache_key("aligner", plugins.version("aligner", method), task.key)
    run = cache(lambda: _run(task, method))
    weights = Matrix(network.cache, key, lambda: run().with_anchors())
    notes = network.cache.array(cache_key("notes", key), lambda: np.array(json.dumps(run().notes)))
    start = f"the anchors in {anchors.name}" if anchors else "no anchors"
    note = f"Aligned from {start}. Only about {CANDIDATES} candidates of each node have a score."
    return _Stored((weights if source == left else weights.transposed).rows), [note, *json.loads(notes.item())]


def _anchors(network: Network, source: str, target: str) -> Relation | None:
    """The one relation between the types or, of several, that which the newest stored alignment learned from."""
    between = {relation.name: relation for relation in given_relations(network) if joins(relation, source, target)}
    if len(between) < 2:
        return next(iter(between.values()), None)
    for made in reversed(stored_alignments(network.snapshot)):
        if made.anchors in between:
            return between[made.anchors]
    raise QueryError(
        f"Each of {', '.join(between)} could hold the anchors between {source} and {target}. "
        "Run `hinsearch align --anchors RELATION` once: queries then use the same."
    )


@working("Aligning")
def _run(task: Task, method: str) -> "Candidates":
    from hinsearch.align.candidates import find_candidates
    from hinsearch.align.methods import method_named
    from hinsearch.align.sides import problem_of

    return find_candidates(problem_of(task), method_named(method), CANDIDATES, seed=0)
