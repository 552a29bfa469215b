"""`review`: what a person should check in an alignment, and the answers that come back."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hinsearch.align.lookup import Matches, alignments_named
from hinsearch.align.task import Task, pair_in
from hinsearch.engine.network import Network
from hinsearch.errors import InputError, QueryError
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import Place, node_at
from hinsearch.results import Table
from hinsearch.store.alignments import Answer, Correspondence
from hinsearch.support.arguments import whole_number
from hinsearch.support.files import FilePath, Frame, check_output, drafted

DELIMITERS = {".csv": ",", ".tsv": "\t"}
VERDICTS = {
    **dict.fromkeys(["yes", "y", "true", "1", "1.0"], True),
    **dict.fromkeys(["no", "n", "false", "0", "0.0"], False),
    **dict.fromkeys(["?", "unsure"], None),
}


class Question(NamedTuple):
    source: str
    target: str
    source_name: str
    target_name: str
    confidence: float
    evidence: str
    # For the person to fill in.
    answer: str = ""


def review(network: Network, *, k: int, relation: str | None, relations: bool, output: FilePath | None) -> Table[Any]:
    k = whole_number("k", k)
    alignment = alignments_named(network, relation)[0]
    if output is not None:
        check_output(Path(output), DELIMITERS)
        if Path(output).exists():
            raise QueryError(f"{output} exists, and may hold answers. Name a new file.")
    table: Table[Any]
    if relations:
        table = Table(Correspondence._fields, [Correspondence(*each) for each in alignment.correspondences[:k]])
    elif alignment.calibrated:
        hint = "Write yes or no in the column answer, and give the file to the next align with `answers=`."
        table = Table(Question._fields, _questions(Matches(network, alignment, alignment.source), k), [hint])
    else:
        raise QueryError(f"{alignment.method} gives no confidence to tell doubtful pairs by. Align with metapath.")
    if output is not None:
        with drafted(Path(output)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            table.write_csv(file, DELIMITERS[Path(output).suffix.lower()])
    return table


def _questions(matches: Matches, k: int) -> list[Question]:
    """The pairs whose confidence is nearest to a half. A node is asked about once, as one answer may settle it."""
    network = matches.network
    rows, columns, confidence = network.edges(network.schema.relations[matches.alignment.relation])
    asked: set[Place] = set()
    questions: list[Question] = []
    for entry in np.argsort(np.abs(confidence - 0.5), kind="stable"):
        if len(questions) == k or not confidence[entry] < 1:
            break
        one, other = Place(matches.here, int(rows[entry])), Place(matches.there, int(columns[entry]))
        if asked.isdisjoint((one, other)):
            asked |= {one, other}
            source, target = node_at(network, one), node_at(network, other)
            evidence = str(matches.evidence(one.position, other.position))
            questions.append(
                Question(source.key, target.key, source.name, target.name, float(confidence[entry]), evidence)
            )
    return questions


def with_answers(task: Task, earlier: Iterable[Answer], sources: Sequence[FilePath | Frame]) -> list[Answer]:
    """The earlier answers and those in some tables. A later answer replaces an earlier one, and `?` takes it back."""
    from hinsearch.readers.tables import table_of

    verdicts: dict[tuple[str, ...], bool | None] = {(source, target): same for source, target, same in earlier}
    left, right = directory_of(task.network, task.left), directory_of(task.network, task.right)
    for source in sources:
        for cells, origin in table_of(source, Answer._fields, "the table of answers").records():
            if not (answer := cells["answer"].strip().lower()):
                continue
            if answer not in VERDICTS:
                raise InputError(f"{origin}: the answer {cells['answer']!r} is not yes, no or ?.")
            row, column = pair_in(task, cells["source"], cells["target"], origin)
            ids = left.label(row)[0], right.label(column)[0]
            verdicts[tuple(sorted(ids)) if task.within else ids] = VERDICTS[answer]
    return [Answer(source, target, same) for (source, target), same in verdicts.items() if same is not None]
