"""`train`: teach guided search what a user's examples mean, from labelled queries."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hinsearch.engine.network import Network
from hinsearch.errors import InputError, QueryError, TooLargeError
from hinsearch.model.schema import choose
from hinsearch.model.spelling import in_words
from hinsearch.nodes.resolve import NodeName, resolve
from hinsearch.results import Table
from hinsearch.search.askers import asker_at
from hinsearch.search.guided.features import PREDICTORS
from hinsearch.search.guided.guide import MAX_GIVEN_PATHS, Guide, resolve_examples
from hinsearch.search.guided.model import Model
from hinsearch.search.guided.trainer import Label
from hinsearch.search.plans import Scoring, check_ends, parsed
from hinsearch.store.reading import retry_on_change
from hinsearch.support.arguments import as_tuple
from hinsearch.support.files import FilePath, Frame, check_output

# A query, its example or examples, and the path that was meant.
LabelledQuery = tuple[NodeName, NodeName | Sequence[NodeName], str]

COLUMNS = ("query", "like", "path")


class TaughtPath(NamedTuple):
    path: str
    labelled_queries: int
    meaning: str


def train(
    current: Callable[[], Network],
    labels: FilePath | Frame | Iterable[LabelledQuery],
    output: FilePath,
    *,
    predictor: str,
    measure: str | None,
) -> Table[TaughtPath]:
    check_output(Path(output), [".json"], current().snapshot.store.path)
    queries = _read_labels(labels)
    predictor = choose("predictor", predictor, PREDICTORS)
    model, paths = retry_on_change(lambda: _train(current(), queries, predictor, measure))()
    model.write(Path(output))
    return paths


def _read_labels(labels: FilePath | Frame | Iterable[LabelledQuery]) -> list[LabelledQuery]:
    """In a table, the rows with the same query and path are one labelled query with several examples."""
    if not isinstance(labels, str | os.PathLike | Frame):
        listed = list(labels)
        if any(len(label) != len(COLUMNS) for label in listed):
            raise InputError("Give each label as (query, examples, path).")
        return listed
    from hinsearch.readers.tables import table_of

    examples: dict[tuple[str, str], list[NodeName]] = {}
    for cells, origin in table_of(labels, COLUMNS, "the table of labels").records():
        if not all(cells.values()):
            raise InputError(f"{origin}: fill the columns {', '.join(COLUMNS)}.")
        examples.setdefault((cells["query"], cells["path"]), []).append(cells["like"])
    return [(query, like, path) for (query, path), like in examples.items()]


def _train(
    network: Network, labels: Sequence[LabelledQuery], predictor: str, measure: str | None
) -> tuple[Model, Table[TaughtPath]]:
    """The model, and its paths: the usual candidates, and all that the labels name."""
    if not labels:
        raise InputError(f"There are no labelled queries. Give rows of {', '.join(COLUMNS)}, under that header.")
    first = parsed(network, labels[0][2])
    resolved = [_resolved(network, label, first.source, first.target) for label in labels]
    counts = Counter(label.path for label in resolved)
    if len(counts) > MAX_GIVEN_PATHS:
        raise TooLargeError(f"The labels may name up to {MAX_GIVEN_PATHS} paths, not {len(counts)}. Name fewer.")
    guide = Guide(first.source, first.target, Scoring(measure=measure))
    paths = list(dict.fromkeys([*guide.usual_paths(network), *counts]))
    model = guide.trainer(network, paths, predictor).on_labels(resolved)
    rows = [TaughtPath(name, counts[path], in_words(path)) for name, path in zip(model.own, paths, strict=True)]
    return model, Table(TaughtPath._fields, rows)


def _resolved(network: Network, label: LabelledQuery, source: str, target: str) -> Label:
    node, like, text = label
    path = parsed(network, text)
    query = resolve(network, node, source, guess=False)
    if (path.source, path.target) != (source, target):
        raise QueryError(f"One model is for one pair of types, but {text!r} does not lead from {source} to {target}.")
    check_ends(text, path, query.type, target)
    examples = resolve_examples(network, asker_at(network, query), as_tuple(like), target)
    if not examples:
        raise QueryError(f"The labelled query {node!r} has no example. Give at least one.")
    return Label(query.position, np.unique([place.position for place in examples]), path)
