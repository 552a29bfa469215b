"""The known pairs of an evaluation: those that the aligner sees, and those that it must find."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from hinsearch.align.evaluation.metrics import touching
from hinsearch.align.problem import Problem
from hinsearch.align.scores import Nodes
from hinsearch.align.sides import pairs_of, require_one_to_one
from hinsearch.align.task import Task, joins, known_pairs_named
from hinsearch.errors import InputError, QueryError, unknown
from hinsearch.nodes.directory import directory_of
from hinsearch.readers.tables import Table, table_of
from hinsearch.support.files import FilePath, Frame

COLUMNS = ("source", "target")


def pairs_from(task: Task, origin: FilePath | Frame) -> Nodes:
    """The pairs in a relation, or in a table with the columns source and target."""
    names = task.network.schema.relations
    if isinstance(origin, str) and origin.lower() in map(str.lower, names):
        relation = known_pairs_named(task.network, origin)
        if not joins(relation, task.left, task.right):
            raise QueryError(f"{relation.name} does not join {task.left} and {task.right}. Name a relation that does.")
        return pairs_of(task, relation)
    if isinstance(origin, str | os.PathLike) and not Path(origin).is_file():
        raise InputError(f"There is no file {origin}. {unknown('relation', str(origin), names)}")
    table = table_of(origin, COLUMNS, "the table of pairs")
    pairs = np.unique(np.array(_read(task, table), np.int64).reshape(-1, 2), axis=0)
    require_one_to_one(task, pairs, table.label)
    return pairs


def hiding(problem: Problem, share: float, seed: int) -> Nodes:
    """A random share of the anchors."""
    if not 0 < share <= 1:
        raise QueryError(f"hide is the share of the anchors to test on, above 0 and up to 1, not {share}.")
    count = round(share * len(problem.anchors))
    if not count:
        raise QueryError(f"{len(problem.anchors)} anchors are too few to hide {share:.0%}. Give pairs with `test=`.")
    return np.random.default_rng(seed).permutation(problem.anchors)[:count]


def without(problem: Problem, truth: Nodes) -> Problem:
    """The problem without the anchors that touch a node of `truth`."""
    return replace(problem, anchors=problem.anchors[~touching(problem.anchors, truth)])


def _read(task: Task, table: Table) -> list[tuple[int, int]]:
    pairs = []
    for cells, origin in table.records():
        source, target = cells.values()
        if source.startswith(f"{task.right}:") and target.startswith(f"{task.left}:"):
            source, target = target, source
        left, right = _positions(task, task.left, source), _positions(task, task.right, target)
        if not left or not right:
            kind, text = (task.right, target) if left else (task.left, source)
            hint = f"The column source holds ids of {task.left}, and target those of {task.right}."
            raise InputError(f"{origin}: there is no {kind} {text!r}. {hint}")
        pairs.append((left[0], right[0]))
    return pairs


def _positions(task: Task, kind: str, text: str) -> list[int]:
    directory = directory_of(task.network, kind)
    return directory.with_id(text) or directory.with_id(text.removeprefix(f"{kind}:"))
