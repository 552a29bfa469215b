"""What readers yield to the loader."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hinsearch.errors import InputError
from hinsearch.model.schema import NodeType, Relation

# Scores square the products of weights, which must not overflow.
MAX_WEIGHT = 1e18
A_WEIGHT = f"a number from 0 to {MAX_WEIGHT:g}"

# Moves a progress bar on.
Advance = Callable[[float], None]


@dataclass(frozen=True)
class Nodes:
    """Rows of text: a column `id`, perhaps one called `name`, and a column for each attribute.

    `recurring` rows name nodes wherever they come up, such as an author in each paper, and so count as no repeats.
    `numbered` is given where the ids are only the rows' numbers, and is the text that stands before each.
    """

    type: str
    table: pa.Table
    recurring: bool = False
    numbered: str | None = None


@dataclass(frozen=True)
class Aliases:
    """Other ids of nodes, each with the id that it stands for. They hold for earlier batches too.

    An id that stands for None is no node at all, and is left out with its edges.
    """

    type: str
    ids: Mapping[str, str | None]


@dataclass(frozen=True)
class Edges:
    """Ids of both ends, as text. `weights` is given exactly where the relation is weighted.

    `counted` weights were not in the input, but count how often an edge came up, as those of words do.
    """

    relation: Relation
    sources: pa.Array
    targets: pa.Array
    weights: NDArray[np.float64] | None = None
    counted: bool = False


@dataclass(frozen=True)
class Guessed:
    """A relation that was made from labels. If the store or an earlier source has a synonym, that is meant."""

    relation: Relation
    synonyms: Sequence[Relation]


@runtime_checkable
class Attachment(Protocol):
    """Vectors, or an alignment's evidence. They are saved after all nodes and edges, to which they refer by id."""

    def save(self, database: Any) -> None: ...


# A type or a relation alone declares it, and text is a note for the user.
Batch = NodeType | Relation | Nodes | Aliases | Guessed | Edges | Attachment | str


def number_taken(kind: str, node_id: str) -> InputError:
    """The first rows of two tables are not one node."""
    return InputError(
        f"The rows of {kind} are numbered, and the id {node_id!r} is already that of another row. If they are new, "
        'give them ids of their own: beside numbered = true, write an unused prefix, such as id_prefix = "february-".'
    )


def bad_weights(weights: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which weights are negative, infinite, not a number or too large."""
    return ~((weights >= 0) & (weights <= MAX_WEIGHT))
