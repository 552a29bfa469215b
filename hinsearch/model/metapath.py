"""Metapaths: sequences of steps along relations, and their enumeration."""

from collections.abc import Iterator
from dataclasses import dataclass

from hinsearch.errors import TooLargeError
from hinsearch.model.conditions import Condition
from hinsearch.model.schema import Relation, Schema

MAX_STEPS = 16


@dataclass(frozen=True)
class Stop:
    """A place on a path: the nodes of a type that meet some conditions."""

    type: str
    conditions: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class Step:
    """A move along a relation, or against it. A symmetric relation has only the forward step."""

    relation: Relation
    forward: bool
    start: Stop
    end: Stop

    def reversed(self) -> "Step":
        return Step(self.relation, self.relation.symmetric or not self.forward, self.end, self.start)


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

    def half(self) -> tuple[Step, ...]:
        """The steps before the middle. Of an odd number of steps, the middle one is left out."""
        return self.steps[: len(self) // 2]


def check_length(steps: int) -> None:
    if steps > MAX_STEPS:
        raise TooLargeError(f"A path may have up to {MAX_STEPS} steps, not {steps}. Use a shorter one.")


def steps_from(schema: Schema, kind: str) -> list[Step]:
    """Every step that leaves a type, in the order of the schema's relations."""
    forward = [Step(r, True, Stop(r.source), Stop(r.target)) for r in schema.relations.values()]
    both_ways = dict.fromkeys(way for step in forward for way in (step, step.reversed()))
    return [step for step in both_ways if step.start.type == kind]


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
