"""Which two types of a store are aligned, and which of its relations may count as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hinsearch.engine.cache import cache_key, digest, versioned
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.network import Network
from hinsearch.errors import InputError, QueryError, UsageError
from hinsearch.model.schema import Relation
from hinsearch.nodes.directory import directory_of
from hinsearch.store.alignments import stored_alignments
from hinsearch.store.layout import edge_table, node_table
from hinsearch.support.arguments import as_tuple


@dataclass(frozen=True)
class Task:
    network: Network
    left: str
    right: str
    anchors: Relation | None

    @property
    def within(self) -> bool:
        """Whether the duplicates in one type are sought."""
        return self.left == self.right

    @cached_property
    def evidence(self) -> list[Relation]:
        """All relations but stored matches and those between the two types, which would give the answer away."""
        given = given_relations(self.network)
        if self.within:
            return [each for each in given if each != self.anchors]
        return [each for each in given if not joins(each, self.left, self.right)]

    @cached_property
    def inputs(self) -> str:
        """Differs once anything that an aligner could read has changed."""
        relations = [*self.evidence, *filter(None, [self.anchors])]
        version, types = self.network.snapshot.version, self.network.schema.types
        edges = [version(edge_table(relation.name)) for relation in relations]
        vectors = filter(None, map(self.network.vectors_version, types))
        return digest(self.left, self.right, edges, [version(node_table(kind)) for kind in types], *vectors)

    @property
    def key(self) -> str:
        """For what the cache keeps of this task, which may quote any node."""
        nodes = list(map(self.network.node_version, self.network.schema.types))
        return cache_key(self.left, self.right, nodes, versioned("inputs", self.inputs))


def task_for(network: Network, anchors: str | None, between: Sequence[str] | None, within: str | None = None) -> Task:
    """The two types are those that the `anchors` join or, without anchors, those named by `between` or `within`."""
    if not isinstance(anchors, str | None):
        raise UsageError("`anchors=` names a relation of the store. First `add` the known pairs as one.")
    if len(names := as_tuple(between)) not in (0, 2):
        raise QueryError(f"between must name two types, not {between!r}.")
    if within and names:
        raise UsageError("Give two types with `between=`, or one with `within=`, but not both.")
    types = [network.schema.type_named(name) for name in ([within] * 2 if within else names)]
    relation = known_pairs_named(network, anchors) if anchors else None
    if relation and types and not joins(relation, *types):
        option = "within" if within else "between"
        raise QueryError(f"{relation.name} joins {relation.source} and {relation.target}. Leave out `{option}=`.")
    if not relation and not types:
        raise UsageError("Name the relation of known pairs with `anchors=` or, without any, two types with `between=`.")
    left, right = (relation.source, relation.target) if relation else types
    if left == right and not within:
        raise QueryError(
            f"Both sides are of type {left}. To align two networks, load each with a type of its own. "
            f"To find duplicates in one, use `within={left}`."
        )
    return Task(network, left, right, relation)


def known_pairs_named(network: Network, name: str) -> Relation:
    relation = network.schema.relation_named(name)
    if relation not in given_relations(network):
        raise QueryError(f"{relation.name} holds the guesses of an earlier align. Name a relation of known pairs.")
    return relation


def given_relations(network: Network) -> list[Relation]:
    """The relations that align did not make, in an order that does not depend on the store's."""
    made = {alignment.relation for alignment in stored_alignments(network.snapshot)}
    return [relation for name, relation in sorted(network.schema.relations.items()) if name not in made]


def joins(relation: Relation, one: str, other: str) -> bool:
    return {relation.source, relation.target} == {one, other}


def starting_at(network: Network, relation: Relation, kind: str) -> Matrix:
    """A relation's weights, with the nodes of `kind` as rows."""
    matrix = network.adjacency(relation)
    return matrix if relation.source == kind else matrix.transposed


def pair_in(task: Task, source: str, target: str, origin: str) -> tuple[int, int]:
    """The left and the right node that a row of a table names, each by its id or as `type:id`."""
    if not task.within and source.startswith(f"{task.right}:") and target.startswith(f"{task.left}:"):
        source, target = target, source
    found = []
    for kind, text in (task.left, source), (task.right, target):
        directory = directory_of(task.network, kind)
        if not (positions := directory.with_id(text) or directory.with_id(text.removeprefix(f"{kind}:"))):
            hint = f"The column source holds ids of {task.left}, and target those of {task.right}."
            raise InputError(f"{origin}: there is no {kind} {text!r}. {hint}")
        found.append(positions[0])
    return found[0], found[1]
