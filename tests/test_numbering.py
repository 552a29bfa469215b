"""Ids are numbered as a dict would number them, whether or not they look like numbers."""

import random

import pyarrow as pa
import pytest

import hinsearch
from hinsearch.store import assembling
from hinsearch.store.numbering import IdColumn, number
from tests.graphs import write_schema
from tests.stores import dump

LOOKALIKES = ["007", "00", "-1", "+1", "0x1", "1.0", "1e1", " 1", "", "٣", "999999999", "4294967297", "a"]


@pytest.mark.parametrize("odd", ["0", *LOOKALIKES])
def test_ids_are_numbered_in_the_order_in_which_they_come(odd):
    draw = random.Random(odd)
    for _ in range(20):
        lists = [[str(draw.randrange(30)) for _ in range(draw.choice([0, 1, 40]))] for _ in range(4)]
        lists.insert(draw.randrange(3), list(map(str, range(10, 20))))
        (chosen := draw.choice(lists)).insert(draw.randint(0, len(chosen)), odd)
        columns = [IdColumn(pa.array(["sliced off", *ids])[1:]) for ids in lists]
        for column in draw.sample(columns, 3):
            column.compact()
        expected = list(dict.fromkeys(each for ids in lists for each in ids))
        assert number(columns).to_pylist() == expected
        assert [column.places.tolist() for column in columns] == [list(map(expected.index, ids)) for ids in lists]


def test_threads_change_nothing(tmp_path, monkeypatch):
    relations = {f"r{step} a b": [(node, f"b{node * step % 7}") for node in range(50)] for step in range(1, 5)}
    schema = write_schema(tmp_path, relations)
    hinsearch.load(tmp_path / "one.hin", schema)
    monkeypatch.setattr(assembling, "MANY_IDS", 1)
    hinsearch.load(tmp_path / "many.hin", schema)
    assert dump(tmp_path / "many.hin") == dump(tmp_path / "one.hin")
