"""The shapes of the answers, for the OpenAPI description. The Python API makes the answers themselves."""

from pydantic import BaseModel, Field


class Refusal(BaseModel):
    error: str = Field(description="The cause, and how to mend it.")


class Node(BaseModel):
    type: str
    id: str
    name: str


class Noted(BaseModel):
    notes: list[str]


class NodeType(BaseModel):
    nodes: int
    letter: str | None
    attributes: list[str]


class Relation(BaseModel):
    edges: int
    source: str = Field(alias="from")
    to: str
    directed: bool
    weighted: bool


class Info(BaseModel):
    types: dict[str, NodeType]
    relations: dict[str, Relation]


class Nodes(Noted):
    results: list[Node]


class Found(Node):
    edges: int
    score: float


class Findings(Noted):
    results: list[Found]


class Path(BaseModel):
    path: str
    meaning: str


class ListedPath(Path):
    steps: int
    symmetric: bool


class PathList(Noted):
    paths: list[ListedPath]


class WeightedPath(Path):
    weight: float
    measure: str


class Hit(Node):
    rank: int
    score: float
    why: str | None = Field(None, description="Only if it was asked for.")


class Ranking(Noted):
    query: Node
    paths: list[WeightedPath]
    results: list[Hit]


class Instance(BaseModel):
    nodes: list[Node]
    relations: list[str]
    share: float


class Connection(Path):
    measure: str
    score: float
    count: int
    instances: list[Instance]


class Explanation(Noted):
    source: Node
    target: Node
    paths: list[Connection]


class Neighbours(BaseModel):
    here: Node
    there: Node


class Evidence(BaseModel):
    kinds: list[str]
    neighbours: list[Neighbours]


class Counterpart(Node):
    rank: int
    confidence: float
    known: bool
    evidence: Evidence


class Counterparts(Noted):
    query: Node
    relation: str
    method: str
    calibrated: bool = Field(description="Whether a confidence is a chance, or only a score.")
    results: list[Counterpart]
