"""Metapaths: sequences of steps along relations, and their enumeration."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from hinsearch.errors import TooLargeError
from hinsearch.model.conditions import Condition
from hinsearch.model.schema import Relation, Schema

MAX_STEPS = 16
# Any relation, and closeness in meaning.
ANY = "*"
NEAR = "~"


@dataclass(frozen=True)
class BuiltIn(Relation):
    """ANY or NEAR between two types. No stored relation can have their names."""

    def __post_init__(self) -> None:
        pass


@dataclass(frozen=True)
class Stop:
    """A place on a path: the nodes of a type that meet some conditions."""

    type: str
    conditions: tuple[Condition, ...] = ()
    # Between two steps `*`, a place is a node together with the relation and direction by which it was reached.
    paired: bool = False


@dataclass(frozen=True)
class Step:
    """A move along a relation, or against it. A symmetric relation has only the forward step."""

    relation: Relation
    forward: bool
    start: Stop
    end: Stop
    # On the weights of the edges.
    conditions: tuple[Condition, ...] = ()

    @staticmethod
    def built_in(name: str, start: str, end: str) -> "Step":
        return Step(BuiltIn(name, min(start, end), max(start, end)), start <= end, Stop(start), Stop(end))

    @property
    def restricted(self) -> bool:
        return bool(self.conditions or self.start.conditions or self.end.conditions)

    def unrestricted(self) -> "Step":
        return Step(self.relation, self.forward, replace(self.start, conditions=()), replace(self.end, conditions=()))

    def reversed(self) -> "Step":
        return Step(self.relation, self.relation.symmetric or not self.forward, self.end, self.start, self.conditions)


@dataclass(frozen=True)
class Metapath:
    steps: tuple[Step, ...]

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def source(self) -> str:
        return self.steps[0].start.type

    @property
    def target(self) -> str:
        return self.steps[-1].end.type

    @property
    def stops(self) -> tuple[Stop, ...]:
        return (self.steps[0].start, *(step.end for step in self.steps))

    @property
    def symmetric(self) -> bool:
        """Whether the path is a half followed by its reverse."""
        return len(self) % 2 == 0 and self == self.reversed()

    def reversed(self) -> "Metapath":
        return Metapath(tuple(step.reversed() for step in reversed(self.steps)))

    def then(self, other: "Metapath") -> "Metapath":
        return Metapath(self.steps + other.steps)

    def uses(self, relations: Container[str]) -> bool:
        return any(step.relation.name in relations for step in self.steps)

    def half(self) -> tuple[Step, ...]:
        """The steps before the middle. Of an odd number of steps, the middle one is left out."""
        return self.steps[: len(self) // 2]


def pair_wildcards(steps: Sequence[Step]) -> Metapath:
    """The path in which, from the left, each two steps `*` that return to their type must take the same relation."""
    paired = list(steps)
    for place in range(1, len(paired)):
        there, back = paired[place - 1], paired[place]
        if there.relation.name == ANY and there.relation == back.relation and not there.start.paired:
            stop = replace(there.end, paired=True)
            paired[place - 1 : place + 1] = replace(there, end=stop), replace(back, start=stop)
    return Metapath(tuple(paired))


def check_length(steps: int) -> None:
    if steps > MAX_STEPS:
        raise TooLargeError(f"A path may have up to {MAX_STEPS} steps, not {steps}. Use a shorter one.")


def steps_from(schema: Schema, kind: str) -> list[Step]:
    """Every step that leaves a type, in the order of the schema's relations."""
    if kind not in schema.steps:
        forward = [Step(r, True, Stop(r.source), Stop(r.target)) for r in schema.relations.values()]
        both_ways = dict.fromkeys(way for step in forward for way in (step, step.reversed()))
        schema.steps[kind] = tuple(step for step in both_ways if step.start.type == kind)
    return list(schema.steps[kind])


def enumerate_paths(schema: Schema, source: str, target: str, max_steps: int = 4) -> Iterator[Metapath]:
    """Every metapath between two types, once each, shortest first. Lazy, since a wide schema has millions."""
    check_length(max_steps)
    leaving = {kind: steps_from(schema, kind) for kind in schema.types}
    # The types from which the target is exactly n steps away: no dead end is ever entered.
    within = [{target}]
    for _ in range(max_steps):
        within.append({kind for kind, steps in leaving.items() if any(s.end.type in within[-1] for s in steps)})

    def continuations(kind: str, remaining: int) -> Iterator[tuple[Step, ...]]:
        if not remaining:
            yield ()
            return
        for step in leaving[kind]:
            if step.end.type in within[remaining - 1]:
                yield from ((step, *rest) for rest in continuations(step.end.type, remaining - 1))

    for length in range(1, max_steps + 1):
        yield from map(Metapath, continuations(source, length))
