"""What `similar` returns."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hinsearch.results import Node, Table


class Hit(NamedTuple):
    rank: int
    type: str
    id: str
    name: str
    score: float


class ExplainedHit(NamedTuple):
    """A hit with one more field."""

    rank: int
    type: str
    id: str
    name: str
    score: float
    why: str


class PathUse(NamedTuple):
    """A path's part in a ranking."""

    path: str
    weight: float
    measure: str
    meaning: str


class Ranking(Table[Hit]):
    """The hits of `similar`, best first."""

    def __init__(
        self, query: Node, measure: str, used: Sequence[PathUse], hits: Sequence[Hit], notes: Sequence[str]
    ) -> None:
        Table.__init__(self, hits[0]._fields if hits else Hit._fields, hits, notes)
        self.query, self.measure, self.used = query, measure, used

    @property
    def paths(self) -> Mapping[str, float]:
        """The weight of each path that was used."""
        return {use.path: use.weight for use in self.used}

    def to_dict(self) -> dict[str, Any]:
        query = {**self.query._asdict(), "measure": self.measure}
        return {"query": query, "paths": [use._asdict() for use in self.used], **super().to_dict()}
