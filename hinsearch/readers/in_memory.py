"""Read pandas frames, Arrow tables and scipy matrices, which a dict shaped like a schema describes."""

from collections.abc import Iterator, Mapping
from typing import Any

from hinsearch.errors import InputError
from hinsearch.readers import schema_tables
from hinsearch.store.batches import Batch

SAMPLE = '{"types": {"a": {}, "b": {}}, "relations": {"links": {"from": "a", "to": "b", "data": ...}}}'


def accepts(source: object) -> bool:
    return isinstance(source, Mapping) or hasattr(source, "shape")


def read(source: Any) -> Iterator[Batch]:
    if not isinstance(source, Mapping):
        raise InputError(f"Say what the {type(source).__name__} holds, in a dict shaped like a schema: {SAMPLE}")
    return schema_tables.read(source)
