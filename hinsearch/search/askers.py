"""Who asks a question: one node, a set of nodes, or a node that is not in the store."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from hinsearch.engine.network import Network, memoize
from hinsearch.engine.query import Outsider, Source
from hinsearch.engine.sparse import Vector
from hinsearch.errors import QueryError, TooLargeError, UsageError
from hinsearch.model.metapath import NEAR, Metapath, Step, steps_from
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import NodeName, Place, namesake_notes, node_at, resolve
from hinsearch.results import Node
from hinsearch.store.vectors import embedding_of
from hinsearch.support.arguments import as_tuple

Nodes = NodeName | Sequence[NodeName] | None
# Nodes, each perhaps as `RELATION=NODE`, or a dict of them with the weights of the links.
Links = Nodes | Mapping[NodeName, float]

MAX_MEMBERS = 10_000
MAX_CHARACTERS = 1_000_000
NAMES_SHOWN = 3
CHARACTERS_SHOWN = 60
# Whether a relation holds words is judged by this many nodes at each end.
SAMPLE = 100


class Asker(NamedTuple):
    """`label` names the asker in results. A set and an outside node have no id."""

    type: str
    source: Source
    label: Node
    notes: Sequence[str] = ()

    @property
    def places(self) -> list[Place]:
        return [Place(self.type, member) for member in self.source.members]


class Question(NamedTuple):
    """The options that say who asks, as the user gave them."""

    node: Nodes = None
    type: str | None = None
    text: str | None = None
    linked_to: Links = None

    def asker(self, network: Network, paths: Sequence[Metapath]) -> Asker:
        """`paths` are those that the user named. They tell the type, and which relation a link takes."""
        kind = network.schema.type_named(self.type) if self.type else paths[0].source if paths else None
        nodes, links = as_tuple(self.node), as_tuple(self.linked_to)
        outside = self.text is not None or bool(links)
        if bool(nodes) == outside:
            either = "Give either nodes of the store, or `text=` and `linked_to=` for one that is not in it."
            raise UsageError(either if outside else f"There is no query. {either}")
        if nodes:
            return _members(network, nodes, kind)
        if not kind and self.text is not None and len(described := text_types(network)) == 1:
            [kind] = described
        if not kind:
            raise UsageError("Say with `type=` what kind of node the text or the links describe.")
        weights = self.linked_to if isinstance(self.linked_to, Mapping) else {}
        return _outsider(
            network, kind, self.text, [(link, weights.get(link, 1) if weights else 1) for link in links], paths
        )


def asker_at(network: Network, place: Place) -> Asker:
    return Asker(place.type, Source([place.position]), node_at(network, place))


def _members(network: Network, nodes: Sequence[NodeName], kind: str | None) -> Asker:
    if len(nodes) == 1:
        place = resolve(network, nodes[0], kind)
        label = node_at(network, place)
        return Asker(place.type, Source([place.position]), label, namesake_notes(network, nodes[0], label))
    if len(nodes) > MAX_MEMBERS:
        raise TooLargeError(f"A query may have up to {MAX_MEMBERS:,} nodes, not {len(nodes):,}. Give fewer.")
    kind = kind or _common_type(network, nodes)
    places = {resolve(network, node, kind): node for node in nodes}
    labels = {place: node_at(network, place) for place in sorted(places)}
    first, *others = labels.values()
    if stray := next((label for label in others if label.type != first.type), None):
        raise QueryError(
            f"The nodes of a query must be of one type, but {first} is of type {first.type} and {stray} of type "
            f"{stray.type}. Ask for each type by itself, or describe a new node with `type=` and `linked_to=`."
        )
    notes = [note for place, label in labels.items() for note in namesake_notes(network, places[place], label)]
    label = Node(first.type, "", _listed([label.name for label in labels.values()])) if others else first
    return Asker(first.type, Source([place.position for place in labels]), label, notes)


def _common_type(network: Network, nodes: Sequence[NodeName]) -> str | None:
    """The type of most of the first names that fit one node. It settles the names that fit several types."""
    types = []
    for node in sorted(nodes, key=str)[:SAMPLE]:
        with suppress(QueryError):
            types.append(resolve(network, node).type)
    return max(types, key=types.count, default=None)


def _listed(names: Sequence[str]) -> str:
    shown = (
        names if len(names) <= NAMES_SHOWN else [*names[: NAMES_SHOWN - 1], f"{len(names) - NAMES_SHOWN + 1} others"]
    )
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _outsider(
    network: Network, kind: str, text: str | None, links: Sequence[tuple[NodeName, float]], paths: Sequence[Metapath]
) -> Asker:
    edges: defaultdict[Step, list[tuple[int, float]]] = defaultdict(list)
    names, notes, meaning = [], [], None
    for link, weight in links:
        step, place = _link(network, kind, link, weight, paths)
        edges[step].append((place.position, weight))
        names.append(node_at(network, place).name)
        notes += namesake_notes(network, link, node_at(network, place))
    if text is not None:
        if len(text := str(text)) > MAX_CHARACTERS:
            raise TooLargeError(f"A text may have up to {MAX_CHARACTERS:,} characters, and this has {len(text):,}.")
        if text.strip() and (not paths or any(path.uses([NEAR]) for path in paths)):
            from hinsearch.embedding import embed_text

            meaning = embed_text(network, kind, text)
        known = _known_words(network, kind, text)
        if not known and meaning is None:
            raise QueryError(_no_words(network, kind))
        for step, position in known:
            edges[step].append((position, 1))
    vectors = {step: _vector(network, step, pairs) for step, pairs in edges.items()}
    described = [f"“{shorten(text, CHARACTERS_SHOWN, placeholder='…')}”"] if text else []
    described += [f"linked to {_listed(names)}"] if names else []
    return Asker(
        kind, Source([], Outsider(vectors, meaning)), Node(kind, "", f"the new {kind} {' '.join(described)}"), notes
    )


def _vector(network: Network, step: Step, pairs: Sequence[tuple[int, float]]) -> Vector:
    """As in a store, repeats add up where a relation has weights, and count once where it has none."""
    nodes, weights = map(np.array, zip(*pairs, strict=True))
    vector = Vector.summed(nodes, weights, network.size(step.end.type))
    return vector if step.relation.weighted else Vector(vector.nodes, np.ones(len(vector.nodes)))


def _link(network: Network, kind: str, link: NodeName, weight: float, paths: Sequence[Metapath]) -> tuple[Step, Place]:
    """The step that a link takes, and its end. Within one type, a directed link points away from the outsider."""
    steps = [step for step in steps_from(network.schema, kind) if step.forward or step.end.type != kind]
    steps = [step for step in steps if step.relation.name not in network.guessed]
    prefix, _, rest = link.partition("=") if isinstance(link, str) else ("", "", "")
    if rest and (named := [step for step in steps if step.relation.name.lower() == prefix.strip().lower()]):
        steps, link = named, rest.strip()
    first_steps = [step for step in steps if any(path.steps[0].unrestricted() == step for path in paths)]
    ends = {step.end.type for step in first_steps or steps}
    place = resolve(network, link, ends.pop() if len(ends) == 1 else None)
    fitting = [step for step in first_steps if step.end.type == place.type]
    fitting = fitting or [step for step in steps if step.end.type == place.type]
    node = node_at(network, place)
    if not fitting:
        linkable = ", ".join(dict.fromkeys(step.end.type for step in steps)) or "nothing"
        raise QueryError(
            f"No relation links a {kind} to {node}, which is a {node.type}. It can be linked to: {linkable}."
        )
    if len(fitting) > 1:
        relations = _listed([step.relation.name for step in fitting])
        example = f"{fitting[0].relation.name}={node.key}"
        raise QueryError(f"The relations {relations} could each link a {kind} to {node}. Name one, as in {example!r}.")
    if not (isinstance(weight, Real) and 0 < float(weight) < np.inf):
        raise QueryError(f"The weight of the link to {node} must be a number above 0, not {weight!r}.")
    if weight != 1 and not fitting[0].relation.weighted:
        raise QueryError(f"The relation {fitting[0].relation.name} has no weights. Give {node} without one.")
    return fitting[0], place


def text_types(network: Network) -> dict[str, list[str]]:
    """The types that a text can describe, by its words or by its meaning, each with the types of its words."""
    words = {kind: [step.end.type for step in _word_steps(network, kind)] for kind in network.schema.types}
    models = {kind for kind in words if (embedding := embedding_of(network.snapshot, kind)) and embedding.model}
    return {kind: ends for kind, ends in words.items() if ends or kind in models}


def _known_words(network: Network, kind: str, text: str) -> list[tuple[Step, int]]:
    """Each word of the text that the store has, as often as it occurs, with the step that leads to it."""
    counts = Counter(_split([text])[0])
    return [
        (step, position)
        for step in _word_steps(network, kind)
        for word, count in counts.items()
        for position in directory_of(network, step.end.type).with_name(word)[0] * count
    ]


def _split(texts: Sequence[str]) -> list[list[str]]:
    import pyarrow

    from hinsearch.readers.words import words

    return words(pyarrow.array(texts, pyarrow.string())).to_pylist()


@memoize
def _word_steps(network: Network, kind: str) -> list[Step]:
    """The steps to words. A store does not mark them, and words may have been split before they were loaded.

    So they are the steps to types whose names are single words, and of several, those that quote the nodes' texts.
    """
    leaving = [step for step in steps_from(network.schema, kind) if step.end.type != kind]
    wordy = {end for end in {step.end.type for step in leaving} if _holds_words(network, end)}
    steps = [step for step in leaving if step.end.type in wordy]
    return [step for step in steps if len(steps) > 1 and _quotes_texts(network, step)] or steps


def _sample(network: Network, kind: str) -> list[int]:
    size = network.size(kind)
    return list(range(0, size, max(1, size // SAMPLE)))


def _holds_words(network: Network, kind: str) -> bool:
    names = directory_of(network, kind).labels_at(_sample(network, kind))[1]
    single = [split == [name] and not name.isdigit() for name, split in zip(names, _split(names), strict=True)]
    return sum(single) > len(single) / 2


def _quotes_texts(network: Network, step: Step) -> bool:
    kind = step.start.type
    nodes = _sample(network, kind)
    rows = network.snapshot.rows(kind, ["name", *network.schema.attributes[kind]], network.keys(kind)[nodes])
    texts = _split([" ".join(map(str, filter(None, row))) for row in rows])
    edges, ends = network.step(step).rows, directory_of(network, step.end.type)
    quoted = [
        name in text
        for node, text in zip(nodes, texts, strict=True)
        for name in ends.labels_at(edges.row(node).nodes.tolist())[1]
    ]
    return sum(quoted) > len(quoted) / 2


def _no_words(network: Network, kind: str) -> str:
    if steps := _word_steps(network, kind):
        look = f"Use words that `hinsearch find` finds among the {steps[0].end.type} nodes"
        return f"No word of the text is in the store. {look}, or run `hinsearch embed` to search by meaning."
    if other := next((other for other in network.schema.types if _word_steps(network, other)), None):
        return f"A {kind} has no words in this store, but a {other} has. Give `type='{other}'` and `to='{kind}'`."
    return (
        f"A {kind} has no words in this store. Name a text column as `words` in the schema, or run `hinsearch embed`."
    )
