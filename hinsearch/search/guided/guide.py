"""The plan of a guided query: examples choose the paths and their weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hinsearch.engine.network import Network, memoize
from hinsearch.errors import NoPathError, QueryError, TooLargeError, unknown
from hinsearch.measures.base import Settings
from hinsearch.model.metapath import Metapath
from hinsearch.nodes.resolve import NodeName, Place, node_at, resolve
from hinsearch.search.candidates import MAX_CANDIDATES, candidate_paths, first_affordable
from hinsearch.search.guided.features import DEFAULT_PREDICTOR, DEPTH, PREDICTORS, Survey
from hinsearch.search.guided.model import Model
from hinsearch.search.guided.trainer import Trainer
from hinsearch.search.guided.weights import weigh
from hinsearch.search.plans import Plan, check_ends, mixed, parsed
from hinsearch.search.routes import Route, check_types, route, suits, walks_freely
from hinsearch.search.tracing import few_paths, trace
from hinsearch.support.files import FilePath

MAX_EXAMPLES = 1000
MAX_EXAMPLES_TRACED = 8
MAX_GIVEN_PATHS = 32
UNSURE = f"No path has all the examples in its top {DEPTH}, so the weights hedge, and favour paths with few results."


@dataclass(frozen=True)
class Guide:
    """What the guided queries between two types share. Without `given` paths, any of up to `max_steps` may be used."""

    source: str
    target: str
    given: tuple[str, ...]
    measure: str | None
    max_steps: int
    settings: Settings

    def plan(
        self, network: Network, query: Place, like: Sequence[Place], unlike: Sequence[Place], predictor: FilePath | None
    ) -> Plan:
        if both := [place for place in like if place in unlike]:
            raise QueryError(f"{_listed(network, both)} is given both as `like=` and as `unlike=`. Choose one.")
        chosen, like, unlike = _predictor(predictor), list(dict.fromkeys(like)), list(dict.fromkeys(unlike))
        examples = np.array([place.position for place in (*like, *unlike)])
        routes, notes = self._candidates(network, query, like or unlike, chosen)
        if not routes:
            raise self._unreached(network, query, like or unlike, notes)
        name = chosen.predictor if isinstance(chosen, Model) else chosen
        evidence = Survey(network, routes, query.position, self.settings).evidence(examples, name)
        reached, liked = evidence.scores.max(axis=0) > 0, np.arange(len(examples)) < len(like)
        if not reached[: len(like) or None].any():
            raise self._unreached(network, query, like or unlike, notes)
        if lost := [place for place, found in zip(like, reached, strict=False) if not found]:
            notes.append(f"No candidate path reaches {_listed(network, lost)}, which had no say in the weights.")
        model = chosen if isinstance(chosen, Model) else _self_taught(network, self, chosen)
        spellings = [each.spelling for each in routes]
        weights, sure = weigh(model, spellings, evidence.of(liked & reached), evidence.of(~liked))
        heaviest = [(routes[row], float(weights[row])) for row in np.argsort(-weights, kind="stable") if weights[row]]
        return mixed(network, heaviest, notes if sure else [*notes, UNSURE])

    def usual_paths(self, network: Network) -> list[Metapath]:
        """The paths to train on. Unless the schema is wide, they are also every query's candidates."""
        if self.given:
            return self._given_paths(network)
        return list(candidate_paths(network, self.source, self.target, self.measure, self.max_steps)[0])

    def _given_paths(self, network: Network) -> list[Metapath]:
        if len(self.given) > MAX_GIVEN_PATHS:
            raise TooLargeError(f"A guided query weighs up to {MAX_GIVEN_PATHS} paths, not {len(self.given)}.")
        paths = {parsed(network, text): text for text in self.given}
        for path, text in paths.items():
            check_ends(text, path, self.source, self.target)
        return list(paths)

    def trainer(self, network: Network, paths: Sequence[Metapath], predictor: str) -> Trainer:
        # Training takes over a thousand rankings, which are slow by a free walk. Ranks mean the same under any measure.
        measure = None if walks_freely(self.measure) else self.measure
        return Trainer(network, paths, measure, predictor)

    def _candidates(
        self, network: Network, query: Place, examples: Sequence[Place], predictor: Model | str
    ) -> tuple[list[Route], list[str]]:
        paths, notes = network.memo.built(("candidates", self), self._fixed_candidates, network)
        if paths is None:
            others = [place.position for place in examples[:MAX_EXAMPLES_TRACED]]
            paths, notes = self._pruned(network, trace(network, *query, self.target, others, self.max_steps))
        if isinstance(predictor, Model):
            taught = (parsed(network, spelling) for spelling in predictor.own)
            fitting = [path for path in taught if (path.source, path.target) == (self.source, self.target)]
            if not fitting:
                raise QueryError(f"The model knows no path from {self.source} to {self.target}. Train one for them.")
            if not self.given:
                paths = list(dict.fromkeys([*paths, *(path for path in fitting if suits(self.measure, path))]))
        return [route(network, path, self.measure, self.settings) for path in paths], [*notes]

    def _fixed_candidates(self, network: Network) -> tuple[list[Metapath] | None, list[str]]:
        """No paths if the schema is wide, so that they must be traced for each query."""
        if self.given:
            return self._given_paths(network), []
        check_types(self.measure, self.source, self.target)
        paths = few_paths(network, self.source, self.target, self.max_steps, MAX_CANDIDATES)
        return (None, []) if paths is None else self._pruned(network, paths)

    def _pruned(self, network: Network, paths: Sequence[Metapath]) -> tuple[list[Metapath], list[str]]:
        suiting = [path for path in paths if suits(self.measure, path)]
        kept = first_affordable(network, suiting)
        note = (
            f"The candidates were pruned from {len(suiting):,} paths to the {len(kept)} strongest "
            "that are quick to search. Name others with `path=`."
        )
        return kept, [note] if len(kept) < len(suiting) else []

    def _unreached(self, network: Network, query: Place, examples: Sequence[Place], notes: list[str]) -> NoPathError:
        tried = f"among {', '.join(self.given)}" if self.given else f"of up to {self.max_steps} steps"
        hint = "other paths" if self.given else "a greater `max_steps=`"
        cause = (
            f"No candidate path {tried} leads from {node_at(network, query)} to {_listed(network, examples)}, "
            f"so there is nothing to weigh. Give another example, or {hint}."
        )
        return NoPathError(" ".join([cause, *notes]))


@memoize
def _self_taught(network: Network, guide: Guide, predictor: str) -> Model:
    return guide.trainer(network, guide.usual_paths(network), predictor).on_graph()


def resolve_examples(network: Network, query: Place, names: Sequence[NodeName], kind: str | None) -> list[Place]:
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
        if place == query:
            raise QueryError(f"{node_at(network, query)} is the query itself. Give another node as the example.")
    return places


def _predictor(choice: FilePath | None) -> Model | str:
    """The name of a predictor, or the model in a file."""
    if choice is None:
        return DEFAULT_PREDICTOR
    if isinstance(choice, str) and choice in PREDICTORS:
        return choice
    if not Path(choice).is_file():
        raise QueryError(f"{unknown('predictor', str(choice), PREDICTORS)} Or give a file that `hinsearch train` made.")
    return Model.read(Path(choice))


def _listed(network: Network, places: Sequence[Place]) -> str:
    first = " or ".join(str(node_at(network, place)) for place in places[:3])
    return f"{first} or the others" if len(places) > 3 else first
