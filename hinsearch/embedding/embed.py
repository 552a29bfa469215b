"""`embed`: store a vector for each node of a type."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hinsearch.embedding.model import SentenceModel, local_model, recorded_model
from hinsearch.engine.network import Network
from hinsearch.errors import HinsearchError, InputError, UsageError
from hinsearch.model.schema import choose
from hinsearch.results import Table
from hinsearch.store.changing import Change
from hinsearch.store.reading import retry_on_change
from hinsearch.store.vectors import (
    NUMBER,
    Embedding,
    NewVectors,
    NodeVector,
    count_vectors,
    embedding_of,
    node_texts,
    node_vectors,
    text_hash,
)
from hinsearch.support import memory
from hinsearch.support.arguments import as_tuple
from hinsearch.support.files import FilePath
from hinsearch.support.progress import working

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Embedded(NamedTuple):
    """A type, how many of its nodes have a vector, how many of those are new, and where they came from."""

    type: str
    nodes: int
    vectors: int
    new: int
    width: int | None
    model: str | None


def embed(
    current: Callable[[], Network],
    type: str,
    *,
    column: str | Sequence[str] | None,
    model: FilePath | None,
    vectors: object,
    clear: bool,
) -> Table[Embedded]:
    columns = as_tuple(column)
    if bool(columns or model) + (vectors is not None) + clear > 1:
        raise UsageError("Give only one of these: `column=` and `model=`, or `vectors=`, or `clear=True`.")
    kind = current().schema.type_named(type)
    if clear:
        new, replace = None, True
    elif vectors is None:
        new, replace = _from_text(current, kind, columns, model)
    else:
        from hinsearch.embedding.given import read_vectors

        new, replace = retry_on_change(lambda: read_vectors(current(), kind, vectors))()
    _save(current(), kind, new, replace)
    return retry_on_change(lambda: _report(current(), kind, len(new.ids) if new else 0))()


def embed_changed(current: Callable[[], Network], changes: Iterable[Change]) -> list[str]:
    """After `add`, give vectors to the nodes that are new or have another text. Returns notes on what was done."""
    notes = []
    for kind in (change.name for change in changes if change.kind == "type" and (change.added or change.updated)):
        embedding, lacking = retry_on_change(_lacking)(current, kind)
        if not embedding or not lacking:
            continue
        without = f"Nodes of {kind} without a vector: {len(lacking):,}."
        try:
            if model := retry_on_change(lambda kind: recorded_model(current(), kind))(kind):
                _save(current(), kind, _encoded(current(), kind, model, embedding, lacking), replace=False)
                notes.append(f"Nodes of {kind} that got a vector: {len(lacking):,}.")
            else:
                notes.append(f"{without} Give theirs to `hinsearch embed`, with `vectors=`.")
        except HinsearchError as error:
            # The change itself is stored, and must not seem to have failed.
            notes.append(f"{without} {error}")
    return notes


def _lacking(current: Callable[[], Network], kind: str) -> tuple[Embedding | None, list[NodeVector]]:
    """The nodes that could have a vector, and have none."""
    snapshot = current().snapshot
    if (embedding := embedding_of(snapshot, kind)) is None:
        return None, []
    nodes = node_vectors(snapshot, kind, embedding)
    return embedding, [node for node in nodes if node.vector is None and (node.text or not embedding.model)]


def _from_text(
    current: Callable[[], Network], kind: str, given: Sequence[str], name: FilePath | None
) -> tuple[NewVectors, bool]:
    """The vectors to store, and whether they replace all others. What is not given stays as it was last time."""
    network = current()
    stored = embedding_of(network.snapshot, kind)
    if stored and not stored.model and not name:
        raise UsageError(f"The vectors of {kind} are your own. To replace them with a model's, name it with `model=`.")
    choices = ["id", "name", *network.schema.attributes[kind]]
    columns = tuple(choose("column", each, choices) for each in given or (stored and stored.columns) or ["name"])
    nodes = [node for node in node_texts(network.snapshot, kind, columns) if node.text]
    if not nodes:
        hint = f"Choose with `column=` from: {', '.join(choices)}."
        raise InputError(f"No node of {kind} has any text in {' or '.join(columns)}. {hint}")
    name = _model_name(name) if name else (stored and stored.model) or DEFAULT_MODEL
    # Queries must not go on with earlier weights of the same name.
    local_model.cache_clear()
    model = SentenceModel(name, download=True)
    embedding = Embedding(model.width, name, columns)
    if embedding == stored and retry_on_change(lambda: model.reproduces(current(), kind, embedding))():
        return _encoded(network, kind, model, embedding, retry_on_change(_lacking)(current, kind)[1]), False
    return _encoded(network, kind, model, embedding, nodes), True


def _model_name(model: FilePath) -> str:
    """A folder is recorded by its full path, so that it is found from anywhere."""
    return str(Path(model).resolve()) if Path(model).is_dir() else os.fspath(model)


def _encoded(
    network: Network, kind: str, model: SentenceModel, embedding: Embedding, nodes: list[NodeVector]
) -> NewVectors:
    needed = len(nodes) * model.width * NUMBER.itemsize
    memory.require(needed, f"Embedding {len(nodes):,} nodes", "Use a smaller model", network.budget)
    texts = [node.text for node in nodes]
    return NewVectors(
        kind, embedding, [node.id for node in nodes], model.encode_many(texts), list(map(text_hash, texts))
    )


def _save(network: Network, kind: str, new: NewVectors | None, replace: bool) -> None:
    from hinsearch.store.writing.tables import drop_vectors
    from hinsearch.store.writing.transactions import transaction

    with working("Storing the vectors"), transaction(network.snapshot.store.path) as database:
        if replace:
            drop_vectors(database, kind)
        if new:
            new.save(database)


def _report(network: Network, kind: str, new: int) -> Table[Embedded]:
    nodes = network.size(kind)
    if (embedding := embedding_of(network.snapshot, kind)) is None:
        return Table(Embedded._fields, [Embedded(kind, nodes, 0, 0, None, None)])
    count = count_vectors(network.snapshot, kind, embedding)
    cause = f"have no text in {' or '.join(embedding.columns)}" if embedding.model else "were given none"
    notes = [f"Nodes that have no vector because they {cause}: {nodes - count:,}."] if count < nodes else []
    return Table(Embedded._fields, [Embedded(kind, nodes, count, new, embedding.width, embedding.model)], notes)
