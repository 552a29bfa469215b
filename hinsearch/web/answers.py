"""The shapes of the answers, for the OpenAPI description. They are derived from the Python API's result types."""

from collections.abc import Sequence
from functools import cache, reduce
from operator import or_
from types import GenericAlias, UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import create_model


class Refusal(NamedTuple):
    # The cause, and what to do about it.
    error: str


def answer_of(method: Any) -> Any:
    """The model of what a method of Graph returns, once that is JSON."""
    result = get_type_hints(method)["return"]
    if rows := get_args(result):
        results: Any = GenericAlias(list, model_of(rows[0]))
        return create_model(f"{rows[0].__name__}Table", results=(results, ...), notes=(list[str], ...))
    return model_of(get_type_hints(result.document)["return"])


@cache
def model_of(annotation: Any) -> Any:
    """The same type, with a pydantic model for each named tuple and typed dict, as `as_json` makes an object of it."""
    if hasattr(annotation, "_fields") or is_typeddict(annotation):
        fields: dict[str, Any] = {name: (model_of(kind), ...) for name, kind in get_type_hints(annotation).items()}
        return create_model(annotation.__name__.removesuffix("Document"), **fields)
    origin, parts = get_origin(annotation), tuple(map(model_of, get_args(annotation)))
    if origin is UnionType:
        return reduce(or_, parts)
    return GenericAlias(list if origin is Sequence else origin, parts) if origin else annotation
