"""The parameters of each request. They have the names of the Python API's options, and unknown ones are refused."""

from typing import Annotated, Any, Literal, Self, get_origin

from pydantic import BaseModel, ConfigDict, Field
from starlette.datastructures import QueryParams

from hinsearch import defaults
from hinsearch.search import limits

# The command line and Python have none of these limits.
MAX_RESULTS = 1000
MAX_MATCHES = 100
MAX_EXAMPLES = 20
MAX_PATHS = 12
MAX_STEPS_LISTED = 6
MAX_STEPS_TRACED = 4
MAX_CHARACTERS = 1000
MAX_TEXT = 10_000
MAX_MEMBERS = 100
MAX_FILTERS = 4
# SimRank's work grows with the inverse square of the tolerance.
MIN_TOLERANCE = 0.001

Text = Annotated[str, Field(min_length=1, max_length=MAX_CHARACTERS)]
NodeName = Annotated[Text, Field(description="A name, or type:id.")]
Count = Annotated[int, Field(ge=1, le=MAX_RESULTS, description="How many results.")]
Paths = Annotated[list[Text], Field(max_length=MAX_PATHS, description="A metapath, such as APVPA.")]
Weights = Annotated[list[float], Field(max_length=MAX_PATHS, description="The weight of each path, in order.")]
Measure = Annotated[Text | None, Field(description="By default pathsim where the path allows it, else hetesim.")]
Members = Annotated[list[Text], Field(max_length=MAX_MEMBERS)]
Filters = Annotated[list[Text], Field(max_length=MAX_FILTERS)]
Examples = Annotated[list[Text], Field(max_length=MAX_EXAMPLES)]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["json", "csv", "excel"] = Field(
        "json", description="csv downloads the results as a table. excel is CSV whose accents Excel reads correctly."
    )

    @classmethod
    def read(cls, given: QueryParams) -> Self:
        fields = cls.model_fields
        lists = {
            name: given.getlist(name)
            for name in given
            if name in fields and get_origin(fields[name].annotation) is list
        }
        return cls.model_validate({**given, **lists})

    @classmethod
    def parameters(cls) -> list[dict[str, Any]]:
        """As OpenAPI describes them."""
        schema = cls.model_json_schema()
        return [
            {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": own}
            | {"description": own.get("description", "")}
            for name, own in schema["properties"].items()
        ]

    def options(self) -> dict[str, Any]:
        """The keyword arguments of the method that answers."""
        return self.model_dump(exclude={"format"})


class Find(Parameters):
    text: Text = Field(description="Part of a name. Case, accents and typos are forgiven.")
    type: Text | None = Field(None, description="Look only among nodes of this type.")
    k: Count = defaults.K


class Nodes(Parameters):
    node: list[Text] = Field(max_length=1 + 2 * MAX_EXAMPLES, description="A name, or type:id.")


class Show(Parameters):
    node: NodeName
    k: int = Field(defaults.NEIGHBOURS, ge=1, le=MAX_MATCHES, description="How many neighbours of each kind.")


class PathsBetween(Parameters):
    from_type: Text = Field(description="The type at which the paths start.")
    to_type: Text = Field(description="The type at which they end.")
    max_steps: int = Field(defaults.MAX_STEPS, ge=1, le=MAX_STEPS_LISTED, description="The longest path.")


class Choices(Parameters):
    from_type: Text = Field(description="The type of the query.")
    node: Members = Field([], description="The query, if it is known. Paths on which it cannot start are left out.")
    to: Text | None = Field(None, description="The type of the results. By default the same.")
    path: Text | None = Field(None, description="A path to check as well.")


class Map(Parameters):
    node: Members = Field(description="A name, or type:id. All must be of one type.")
    path: Paths = Field([])
    weight: Weights = Field([])
    measure: Measure = None


class Asking(Parameters):
    """What describes a node that is not in the store."""

    type: Text | None = Field(None, description="The type of the query, where no path gives it.")
    text: str | None = Field(None, max_length=MAX_TEXT, description="The words of a node that is not in the store.")
    linked_to: Members = Field([], description="A link of such a node: NODE, or RELATION=NODE.")


class Ranked(Asking):
    """What all rankings take."""

    node: Members = Field([], description="A name, or type:id. Several nodes are one query.")
    k: Count = defaults.K
    where: list[Text] = Field([], max_length=limits.MAX_CONDITIONS, description="A condition, such as year>=2015.")
    having: Filters = Field([], description="A path that must lead somewhere from each result.")
    exclude: Members = Field([], description="A node to leave out of the results.")
    exclude_path: Filters = Field([], description="A path. What the query reaches along it is left out.")
    why: bool = Field(False, description=f"Give each result its reason. For k up to {limits.MAX_EXPLAINED}.")


class Similar(Ranked):
    path: Paths = Field([])
    weight: Weights = Field([])
    to: Text | None = Field(None, description="The type of the results.")
    measure: Measure = None
    like: Examples = Field([], description="A node that the results should be more like.")
    unlike: Examples = Field([], description="A node that they should be less like.")
    predictor: Literal["learned", "ranks", "paper"] | None = Field(
        None, description="What weighs the examples. By default learned."
    )
    max_steps: int = Field(
        defaults.MAX_STEPS, ge=1, le=MAX_STEPS_TRACED, description="The longest path, if none is given."
    )
    tolerance: float = Field(
        defaults.TOLERANCE, ge=MIN_TOLERANCE, lt=1, description="Error allowed in simrank and ppr."
    )


class Recommend(Ranked):
    link: Text = Field(description="A relation, or a path such as APA. Its model is learned at the first request.")


class Explain(Asking):
    a: Members = Field([], description="The query: a name, or type:id. Several nodes are one query.")
    b: NodeName
    path: Paths = Field([])
    measure: Measure = None
    k: int = Field(defaults.INSTANCES, ge=1, le=limits.MAX_EXPLAINED, description="How many instances of each path.")
    max_steps: int = Field(
        defaults.MAX_STEPS, ge=1, le=MAX_STEPS_TRACED, description="The longest path, if none is given."
    )


class Lookup(Parameters):
    node: NodeName
    k: int = Field(defaults.K, ge=1, le=MAX_MATCHES, description="How many matches.")
    one_to_one: bool = Field(False, description="Give only the match in the best assignment.")
    to: Text | None = Field(None, description="Of several alignments, the one that leads to this type.")
    relation: Text | None = Field(None, description="Of several alignments, the one of this name.")
