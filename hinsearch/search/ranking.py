"""What `similar` returns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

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


class Asked(NamedTuple):
    type: str
    id: str
    name: str
    measure: str


class RankingDocument(NamedTuple):
    query: Asked
    paths: Sequence[PathUse]
    results: Sequence[Hit | ExplainedHit]
    notes: Sequence[str]


class Ranking(Table[Hit]):
    """The hits of `similar`, best first."""

    def __init__(
        self, query: Node, measure: str, used: Sequence[PathUse], hits: Sequence[Hit], notes: Sequence[str]
    ) -> None:
        super().__init__(hits[0]._fields if hits else Hit._fields, hits, notes)
        self.query = query
        self.measure = measure
        self.used = used

    @property
    def paths(self) -> Mapping[str, float]:
        """The weight of each path that was used."""
        return {use.path: use.weight for use in self.used}

    def document(self) -> RankingDocument:
        return RankingDocument(Asked(*self.query, self.measure), self.used, self.rows, self.notes)
