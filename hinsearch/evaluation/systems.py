"""The ways of ranking that `evaluate ranking` compares."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.defaults import MAX_STEPS
from hinsearch.engine.network import Network, memoize
from hinsearch.engine.query import Source
from hinsearch.engine.scorer import ComputedRow, ScoreRow
from hinsearch.engine.sparse import Vector
from hinsearch.errors import QueryError, UsageError
from hinsearch.evaluation.ground_truth import Judgements
from hinsearch.model.metapath import Metapath, steps_from
from hinsearch.model.schema import choose
from hinsearch.model.spelling import spell
from hinsearch.nodes.resolve import Place
from hinsearch.search.askers import asker_at
from hinsearch.search.candidates import candidate_paths
from hinsearch.search.guided.guide import Guide
from hinsearch.search.learned.plans import link_plan
from hinsearch.search.planning import plan_for
from hinsearch.search.plans import Paths, Scoring, Weights, is_keyed, parsed, path_texts, weighted_paths
from hinsearch.search.routes import suits, walks_freely
from hinsearch.support.arguments import as_tuple

DEFAULT, RECOMMEND, POPULARITY = BUILT_IN = ("default", "recommend", "popularity")


class System(NamedTuple):
    name: str
    scoring: Scoring = Scoring()
    guided: bool = False
    predictor: str | None = None

    def row(self, judgements: Judgements, query: int, examples: Sequence[int]) -> ScoreRow:
        network, source, target = judgements.network, judgements.source, judgements.target
        scoring = self.scoring._replace(to=target)
        if self.name == POPULARITY:
            return _popularity(network, target, judgements.link)
        if self.name == RECOMMEND and judgements.link:
            plan = link_plan(network, judgements.link)
        elif self.guided:
            like = [Place(target, position) for position in examples]
            plan = Guide(source, target, scoring).plan(
                network, asker_at(network, Place(source, query)), like, [], self.predictor
            )
        else:
            plan = plan_for(network, source, scoring)
        return plan.scorer.row(Source([query]))


@memoize
def _popularity(network: Network, kind: str, link: Metapath | None) -> ScoreRow:
    """Each node's number of edges: of the kind on which the link arrives, or else of any kind."""
    steps = [link.steps[-1].reversed()] if link else steps_from(network.schema, kind)
    degrees = sum((np.diff(matrix.rows.indptr) for matrix in network.counts(steps)), np.zeros(network.size(kind)))
    return ComputedRow(Vector.from_dense(degrees))


class Contenders(NamedTuple):
    """The options that say what to compare, as the user gave them."""

    path: Paths
    weight: Weights
    measure: str | Sequence[str] | None
    system: str | Sequence[str] | None
    guided: bool
    predictor: str | Sequence[str] | None

    @property
    def paths(self) -> tuple[str, ...]:
        return path_texts(list(self.path.keys()) if is_keyed(self.path) else self.path)

    @property
    def predictors(self) -> Sequence[str | None]:
        return [None, *as_tuple(self.predictor)] if self.guided else as_tuple(self.predictor)

    def systems(self, judgements: Sequence[Judgements]) -> tuple[list[System], list[str]]:
        """The systems, and notes. Where none is named, all that fit the judgements."""
        first = judgements[0]
        named = [choose("system", name, BUILT_IN) for name in as_tuple(self.system)]
        if RECOMMEND in named and not first.link:
            raise UsageError("recommend finds links, so it needs judgements from `hide=` or `test=`.")
        systems: list[System] = []
        notes: list[str] = []
        if self.paths or self.measure or not (named or len(judgements) > 1):
            systems, notes = self._along_paths(first)
        if not (self.paths or self.measure or named):
            named = [
                name
                for name in BUILT_IN
                if (first.link or name != RECOMMEND) and (len(judgements) == 1 or name != DEFAULT)
            ]
        systems += map(System, named)
        scoring = Scoring(weighted_paths(self.paths))
        systems += [System(f"guided {name or ''}".strip(), scoring, True, name) for name in self.predictors]
        if not systems:
            raise QueryError(f"There is nothing to compare: {' '.join(notes)} Use the measure hetesim.")
        if RECOMMEND in named and first.link and len(first.link) > 1:
            path = spell(first.link, first.network.schema)
            notes.append(
                f"recommend gives only new links. To judge all by those alone, give {path} to `exclude_path=`."
            )
        return systems, notes

    def _along_paths(self, judgements: Judgements) -> tuple[list[System], list[str]]:
        """Each path under each measure that takes it, and their mixes."""
        network, systems = judgements.network, []
        given = [parsed(network, path) for path in self.paths]
        ends = judgements.source, judgements.target
        every, left_out = (given, ()) if given else candidate_paths(network, *ends, None, MAX_STEPS)
        notes = list(left_out)
        for measure in as_tuple(self.measure) or [None]:
            if walks_freely(measure) and not given:
                systems.append(System(str(measure), Scoring(measure=measure)))
                continue
            taken = [spell(path, network.schema) for path in every if suits(measure, path)]
            mixes = {path: weighted_paths(path) for path in taken}
            if len(taken) > 1:
                mixes["equal mix"] = weighted_paths(taken)
            if len(taken) < len(every):
                notes.append(f"{measure} is left out on the paths that are not a half followed by its reverse.")
            elif is_keyed(self.path) or as_tuple(self.weight):
                mixes["weighted mix"] = weighted_paths(self.path, self.weight)
            systems += [
                System(f"{measure or ''} {name}".strip(), Scoring(mix, None, measure)) for name, mix in mixes.items()
            ]
        return systems, notes
