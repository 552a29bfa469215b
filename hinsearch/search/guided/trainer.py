"""Train the softmax on the graph itself: draw a query and a path, and take examples from that path's first page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import cache_key
from hinsearch.engine.chains import chain_key
from hinsearch.engine.network import Network
from hinsearch.engine.query import Source
from hinsearch.measures.base import Settings
from hinsearch.model.metapath import Metapath
from hinsearch.model.spelling import spell
from hinsearch.search.guided.features import PAGE, PREDICTORS, Survey
from hinsearch.search.guided.model import VERSION, Model, TrainingExample, fit
from hinsearch.search.routes import Route, route
from hinsearch.support.progress import track

# The queries that are drawn, times the paths.
RANKINGS = 1600
EXAMPLES = (1, 1, 2, 3)
# The prior: users tend to mean a path that fills a page, a short path, and one that ranks their examples high.
PART_PAGE_PRIOR = 0.2
STEP_PRIOR = 0.8
RANK_POWER = -0.25
# From this many targets on, training repays the start of the compiled search.
COMPILED_FROM = 20_000
# Beside a user's labels the drawn queries count as much as this many, so that a handful of labels is enough.
DRAWS_WORTH = 10
LABEL_WEIGHT = 10


class Label(NamedTuple):
    query: int
    examples: Integers
    path: Metapath


class Trainer:
    def __init__(self, network: Network, paths: Sequence[Metapath], measure: str | None, predictor: str) -> None:
        self._network = network
        self._paths = paths
        self._measure = measure
        self._predictor = predictor
        self._spellings = [spell(path, network.schema) for path in paths]
        self._settings = Settings(compiled=network.size(paths[0].target) >= COMPILED_FROM)

    def on_graph(self) -> Model:
        """The model that needs no labels. It is kept until the paths' edges change."""
        edges = [(path, chain_key(self._network.counts(path.steps))) for path in self._paths]
        key = cache_key("guide", VERSION, self._predictor, self._measure, edges)
        table = self._network.cache.array(key, lambda: fit(self._drawn(), len(self._paths), self._predictor))
        return Model.of(self._predictor, table, self._spellings)

    def on_labels(self, labels: Sequence[Label]) -> Model:
        routes = self._routes()
        drawn = self._drawn()
        total = sum(case.weight for case in drawn)
        cases = [case._replace(weight=case.weight / total * DRAWS_WORTH * LABEL_WEIGHT) for case in drawn]
        for query, examples, path in track(labels, "Reading the labelled queries"):
            standing = Survey(self._network, routes, Source([query]), self._settings).standing(
                examples, self._predictor
            )
            cases.append(
                TrainingExample(PREDICTORS[self._predictor].compute(standing), self._paths.index(path), LABEL_WEIGHT)
            )
        table = fit(cases, len(routes), self._predictor)
        return Model.of(self._predictor, table, self._spellings, labelled=True)

    def _routes(self) -> list[Route]:
        return [route(self._network, path, self._measure, self._settings) for path in self._paths]

    def _drawn(self) -> list[TrainingExample]:
        first_steps = self._network.counts({path.steps[0] for path in self._paths})
        active = np.flatnonzero(sum(np.diff(step.rows.indptr) for step in first_steps))
        if len(self._paths) < 2 or not len(active):
            return []
        rng = np.random.default_rng(0)
        routes = self._routes()
        queries = rng.choice(active, max(1, RANKINGS // len(routes))).tolist()
        surveys = (
            Survey(self._network, routes, Source([q]), self._settings)
            for q in track(queries, "Learning from the graph")
        )
        return [case for survey in surveys for case in self._cases(survey, rng)]

    def _cases(self, survey: Survey, rng: np.random.Generator) -> Iterator[TrainingExample]:
        pages = survey.pages()
        shown = np.unique(np.concatenate(pages))
        standing = survey.standing(shown, self._predictor)
        shortest = min(map(len, self._paths))
        for meant, (path, page) in enumerate(zip(self._paths, pages, strict=True)):
            prior = (1 if len(page) >= PAGE else PART_PAGE_PRIOR) * STEP_PRIOR ** (len(path) - shortest)
            appeal = np.minimum(np.arange(1.0, len(page) + 1), PAGE) ** RANK_POWER
            for count in (count for count in EXAMPLES if count <= len(page)):
                picked = rng.permutation(len(page))[:count]
                features = PREDICTORS[self._predictor].compute(standing.of(np.searchsorted(shown, page[picked])))
                yield TrainingExample(features, meant, prior * float(np.prod(appeal[picked] / appeal.mean())))
