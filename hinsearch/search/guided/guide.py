"""The plan of a guided query: examples choose the paths and their weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hinsearch.defaults import PREDICTOR
from hinsearch.engine.network import Network, memoize
from hinsearch.errors import NoPathError, QueryError, TooLargeError, UsageError, unknown
from hinsearch.model.metapath import Metapath
from hinsearch.nodes.resolve import NodeName, Place, node_at, resolve
from hinsearch.search import limits
from hinsearch.search.askers import Asker, Nodes
from hinsearch.search.candidates import MAX_CANDIDATES, candidate_paths, first_affordable, shunned
from hinsearch.search.guided.adapt import NamedPath, adapted_plan
from hinsearch.search.guided.features import DEPTH, PAGE, PREDICTORS, Survey
from hinsearch.search.guided.model import Model, weigh
from hinsearch.search.guided.trainer import Trainer
from hinsearch.search.learned.default import learned
from hinsearch.search.learned.paths import similarity_paths
from hinsearch.search.learned.recipes import Recipe, recipe_along, with_examples
from hinsearch.search.planning import recipe_for
from hinsearch.search.plans import Paths, Plan, Scoring, Weights, given_paths, is_keyed, mixed, parsed
from hinsearch.search.routes import LEARNED, Route, check_types, route, suits, walks_freely
from hinsearch.search.tracing import few_paths, trace
from hinsearch.support.arguments import as_tuple, whole_number
from hinsearch.support.files import FilePath

MAX_EXAMPLES = 1000
MAX_EXAMPLES_TRACED = 8
MAX_GIVEN_PATHS = 32
UNSURE = f"No path has all the examples in its top {DEPTH}, so they name no one path, and the weights hedge."


class Examples(NamedTuple):
    like: tuple[NodeName, ...] = ()
    unlike: tuple[NodeName, ...] = ()
    predictor: FilePath | None = None

    @staticmethod
    def of(like: Nodes, unlike: Nodes, predictor: FilePath | None, path: Paths, weight: Weights) -> "Examples":
        examples = Examples(as_tuple(like), as_tuple(unlike), predictor)
        if (examples.like or examples.unlike) and (is_keyed(path) or as_tuple(weight)):
            raise UsageError("Examples choose the weights of the paths. Give either weights or examples.")
        return examples


def guided_plan(network: Network, query: Asker, scoring: Scoring, examples: Examples) -> tuple[Plan, list[int]]:
    """The plan, and the positions of the examples."""
    whole_number("max_steps", scoring.max_steps)
    places = resolve_examples(network, query, examples.like + examples.unlike, scoring.target(network))
    like, unlike = places[: len(examples.like)], places[len(examples.like) :]
    plan = Guide(query.type, places[0].type, scoring).plan(network, query, like, unlike, examples.predictor)
    return plan, [place.position for place in places]


@dataclass(frozen=True)
class Guide:
    """What the guided queries between two types share."""

    source: str
    target: str
    scoring: Scoring

    def plan(
        self, network: Network, query: Asker, like: Sequence[Place], unlike: Sequence[Place], predictor: FilePath | None
    ) -> Plan:
        if both := [place for place in like if place in unlike]:
            raise QueryError(f"{_listed(network, both)} is given both as `like=` and as `unlike=`. Choose one.")
        like, unlike = list(dict.fromkeys(like)), list(dict.fromkeys(unlike))
        adapts = predictor in (None, LEARNED)
        recipe = _recipe(network, self) if adapts and not self.scoring.measure else None
        named = None
        if like or not recipe:
            named = self._named_path(network, query, like, unlike, _predictor(None if adapts else predictor), adapts)
            if not recipe:
                return named.plan
        wanted, unwanted = ([place.position for place in places] for places in (like, unlike))
        return adapted_plan(network, learned(network, recipe), query.source, wanted, unwanted, named)

    def _named_path(
        self,
        network: Network,
        query: Asker,
        like: Sequence[Place],
        unlike: Sequence[Place],
        chosen: Model | str,
        discount_ties: bool,
    ) -> NamedPath:
        """The candidate paths, each weighed by the chance that the examples mean it."""
        routes, notes = self._candidates(network, query, like, chosen)
        if not routes:
            raise self._unreached(network, query, like, notes)
        examples = np.array([place.position for place in (*like, *unlike)])
        survey = Survey(network, routes, query.source, self.scoring.settings(network))
        standing = survey.standing(examples, chosen.predictor if isinstance(chosen, Model) else chosen)
        reached = standing.scores.max(axis=0) > 0
        liked = np.arange(len(examples)) < len(like)
        if like and not reached[liked].any():
            raise self._unreached(network, query, like, notes)
        if lost := [place for place, found in zip(like, reached, strict=False) if not found]:
            notes.append(f"No candidate path reaches {_listed(network, lost)}, which had no say in the weights.")
        wanted = standing.of(liked & reached)
        crowds = (
            survey.crowds(examples[liked & reached], wanted.scores) if discount_ties else np.ones_like(wanted.ranks)
        )
        weights, sure = np.full(len(routes), 1 / len(routes)), True
        if standing.leading.any():
            model = chosen if isinstance(chosen, Model) else _trained_on_graph(network, self, chosen)
            weights, sure = weigh(model, [each.spelling for each in routes], wanted, standing.of(~liked), crowds)
        order = [row for row in np.argsort(-weights, kind="stable") if weights[row]]
        plan = mixed(
            network, [(routes[row], float(weights[row])) for row in order], notes if sure else [*notes, UNSURE]
        )
        ranks = np.full(len(like), DEPTH + 1)
        ranks[reached[liked]] = np.maximum(wanted.ranks, crowds)[order[0]]
        return NamedPath(plan, float(weights @ standing.leading[:, :PAGE].sum(axis=1)), ranks, sure)

    def usual_paths(self, network: Network) -> list[Metapath]:
        """The paths to train on. Unless the schema is wide, they are also every query's candidates."""
        if self.scoring.paths:
            return self._given_paths(network)
        return list(candidate_paths(network, self.source, self.target, self.scoring.measure, self.scoring.max_steps)[0])

    def _given_paths(self, network: Network) -> list[Metapath]:
        if (count := len(self.scoring.paths)) > MAX_GIVEN_PATHS:
            raise TooLargeError(f"A guided query weighs up to {MAX_GIVEN_PATHS} paths, not {count}.")
        return list(given_paths(network, self.source, self.target, self.scoring))

    def trainer(self, network: Network, paths: Sequence[Metapath], predictor: str) -> Trainer:
        # Training takes over a thousand rankings, which are slow by a free walk. Ranks mean the same under any measure.
        measure = None if walks_freely(self.scoring.measure) else self.scoring.measure
        return Trainer(network, paths, measure, predictor)

    def _candidates(
        self, network: Network, query: Asker, examples: Sequence[Place], predictor: Model | str
    ) -> tuple[list[Route], list[str]]:
        # A user's own model may have learned to use guessed links.
        guessed = frozenset() if isinstance(predictor, Model) else shunned(network, self.source, self.target)
        paths, notes = network.memo.built(("candidates", self, guessed), self._fixed_candidates, network, guessed)
        if not examples:
            paths, notes = self.usual_paths(network), []
        elif paths is None:
            others = [place.position for place in examples[:MAX_EXAMPLES_TRACED]]
            traced = trace(network, query.type, query.source, self.target, others, self.scoring.max_steps)
            paths, notes = self._pruned(network, traced, guessed)
        if isinstance(predictor, Model):
            taught = (parsed(network, spelling) for spelling in predictor.own)
            fitting = [path for path in taught if (path.source, path.target) == (self.source, self.target)]
            if not fitting:
                raise QueryError(f"The model knows no path from {self.source} to {self.target}. Train one for them.")
            if not self.scoring.paths:
                paths = list(dict.fromkeys([*paths, *(path for path in fitting if suits(self.scoring.measure, path))]))
        return [route(network, path, self.scoring.measure, self.scoring.settings(network)) for path in paths], [*notes]

    def _fixed_candidates(self, network: Network, guessed: frozenset[str]) -> tuple[list[Metapath] | None, list[str]]:
        """No paths if the schema is wide, so that they must be traced for each query."""
        if self.scoring.paths:
            return self._given_paths(network), []
        check_types(self.scoring.measure, self.source, self.target)
        paths = few_paths(network, self.source, self.target, self.scoring.max_steps, MAX_CANDIDATES)
        return (None, []) if paths is None else self._pruned(network, paths, guessed)

    def _pruned(
        self, network: Network, paths: Sequence[Metapath], guessed: frozenset[str]
    ) -> tuple[list[Metapath], list[str]]:
        suiting = [path for path in paths if suits(self.scoring.measure, path) and not path.uses(guessed)]
        kept = first_affordable(network, suiting)
        limits.check_search(network, kept, self.scoring.measure)
        note = (
            f"The candidates were pruned from {len(suiting):,} paths to the {len(kept)} strongest "
            "that are quick to search. Name others with `path=`."
        )
        return kept, [note] if len(kept) < len(suiting) else []

    def _unreached(self, network: Network, query: Asker, examples: Sequence[Place], notes: list[str]) -> NoPathError:
        tried = (
            f"among {', '.join(dict(self.scoring.paths))}"
            if self.scoring.paths
            else f"of up to {self.scoring.max_steps} steps"
        )
        hint = "other paths" if self.scoring.paths else "a greater `max_steps=`"
        cause = (
            f"No candidate path {tried} leads from {query.label} to {_listed(network, examples)}, "
            f"so there is nothing to weigh. Give another example, or {hint}."
        )
        return NoPathError(" ".join([cause, *notes]))


@memoize
def _recipe(network: Network, guide: Guide) -> Recipe | None:
    """The blend that the examples adapt: the default, or that of the paths which the user named."""
    max_steps = guide.scoring.max_steps
    if guide.scoring.paths:
        recipe: Recipe | None = recipe_along(network, guide.usual_paths(network))
    else:
        recipe = recipe_for(network, guide.source, guide.target, max_steps)
    if recipe is None:
        return None
    own = [part.path for part in recipe.parts if part.measure == "tfidf"]
    return with_examples(
        network, recipe, own if guide.source == guide.target else similarity_paths(network, guide.target, max_steps)
    )


@memoize
def _trained_on_graph(network: Network, guide: Guide, predictor: str) -> Model:
    return guide.trainer(network, guide.usual_paths(network), predictor).on_graph()


def resolve_examples(network: Network, query: Asker, names: Sequence[NodeName], kind: str | None) -> list[Place]:
    """The nodes that are meant, which must be of one type: `kind`, if that is given."""
    if len(names) > MAX_EXAMPLES:
        raise TooLargeError(f"A query may have up to {MAX_EXAMPLES:,} examples, not {len(names):,}. Give fewer.")
    places = []
    for name in names:
        places.append(place := resolve(network, name, kind or query.type))
        kind = kind or place.type
        if place.type != kind:
            raise QueryError(
                f"The example {node_at(network, place)} is not of type {kind}. "
                "All examples must be of one type, that of the results."
            )
        if place in query.places:
            raise QueryError(f"{node_at(network, place)} is the query itself. Give another node as the example.")
    return places


def _predictor(choice: FilePath | None) -> Model | str:
    """The name of a predictor, or the model in a file."""
    if choice is None:
        return PREDICTOR
    if isinstance(choice, str) and choice in PREDICTORS:
        return choice
    if not Path(choice).is_file():
        raise QueryError(
            f"{unknown('predictor', str(choice), [LEARNED, *PREDICTORS])} Or give a file that `hinsearch train` made."
        )
    return Model.read(Path(choice))


def _listed(network: Network, places: Sequence[Place]) -> str:
    first = " or ".join(str(node_at(network, place)) for place in places[:3])
    return f"{first} or the others" if len(places) > 3 else first
