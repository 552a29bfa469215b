"""Conditions that cannot be judged, and values that `add` must take or refuse."""

import shutil

import pytest

import hinsearch
from hinsearch.model.conditions import Condition
from tests.readers.loaded import load, load_texts
from tests.readers.table_contents import contents_of
from tests.stores import dump


@pytest.mark.parametrize(
    ("operator", "value", "values", "message"),
    [
        ("=", "200O", [1999, 2000], "holds numbers, such as 1999, and '200O' is none"),
        ("!=", "1995-2000", ["1999", "2000.5", "n/a"], "holds numbers"),
        (">", "3,400.5", ["3400.5"], "holds numbers"),
        (">", "1000", ["3,400.5", "12"], "such as '3,400.5', are no numbers"),
        ("=", "3400.5", ["3,400.5"], "are no numbers"),
        (">", "5", ["red", "blue"], "holds text"),
        ("=", "25/01/2020", ["2020-01-25"], "is no ISO date"),
        (">", "2020-01-01", ["2020-01-25", "25/01/2020"], "such as '25/01/2020', cannot be read"),
        ("=", "2020", ["25 Jan 2020"], "cannot be read"),
        ("<", "26/01/2020", ["25/01/2020"], "cannot be read"),
    ],
)
def test_a_condition_that_cannot_be_judged_is_refused(operator, value, values, message):
    with pytest.raises(hinsearch.QueryError, match=message):
        Condition("x", operator, value).passing(values)


@pytest.mark.parametrize(
    ("operator", "value", "passing", "failing"),
    [
        (">", "9:45", ["10:00", "14:30:10"], ["9:30", "09:00"]),
        (">=", "2020-01-01", ["2020-01-25"], ["2019-01-25", "NA", "unknown", None]),
        (">=", "2000", ["2001"], ["1999", "in press"]),
        ("=", "in press", ["in press"], ["1999", "2000", "2001"]),
        ("=", "Up", [], ["1984", "Alien", "Heat"]),
        ("=", "12", ["12"], ["12b", "x"]),
        ("=", "25/01/2020", ["25/01/2020"], ["26/01/2020"]),
    ],
)
def test_other_conditions_are_judged(operator, value, passing, failing):
    assert Condition("x", operator, value).passing(passing + failing) == set(passing)


def test_a_schema_gives_values_their_type(tmp_path):
    (tmp_path / "t.csv").write_text('id,year,day,price\nNA,1999,25/01/2020,"3,400.5"\nb,NA,NA,NA\n')
    keys = {"file": tmp_path / "t.csv", "missing": ["NA"], "date_format": "%d/%m/%Y", "decimal": "."}
    assert contents_of({"types": {"a": keys}})["a"] == [
        {"id": "NA", "name": None, "year": 1999, "day": "2020-01-25", "price": "3400.5"},
        {"id": "b", "name": None, "year": None, "day": None, "price": None},
    ]


def test_a_forgotten_weight_and_a_placeholder_get_notes(tmp_path):
    (tmp_path / "t.csv").write_text("source,target,Weight\na,NA,2\n")
    relation = {"from": "a", "to": "b", "file": tmp_path / "t.csv"}
    weight, placeholder = contents_of({"types": {"a": {}, "b": {}}, "relations": {"r": relation}})["notes"]
    assert 'weight = "Weight"' in weight
    assert 'missing = ["NA"]' in placeholder


def test_a_paper_with_words_is_added_to_the_sample(sample, tmp_path):
    (tmp_path / "new.csv").write_text("id,name\nnew,Zorbs and more zorbs\n")
    relations = {"mentions": {"from": "paper", "to": "term", "words": "name"}}
    schema = {"types": {"paper": {"file": tmp_path / "new.csv"}, "term": {}}, "relations": relations}
    with hinsearch.open(shutil.copy(sample, tmp_path / "g.hin")) as graph:
        graph.add(schema)
        assert [(hit.id, hit.score) for hit in graph.similar("paper:new", "PT", measure="count")] == [("zorbs", 1)]


def test_labels_that_differ_in_case_land_alike_on_load_and_on_add(tmp_path):
    files = {"1.csv": "head,relation,tail\na,knows,b\n", "2.csv": "head,relation,tail\na,Knows,c\nb,KNOWS,c\n"}
    assert load_texts(tmp_path, files).sizes == {"node": 3, "knows": 3}
    hinsearch.load(tmp_path / "g.hin", tmp_path / "1.csv")
    with hinsearch.open(tmp_path / "g.hin") as graph:
        graph.add(tmp_path / "2.csv")
    assert dump(tmp_path / "g.hin") == dump(tmp_path / ".graph.hin")


@pytest.mark.parametrize(
    "options",
    [
        {"node": {"type": "node", "id": "c", "name": "x" * (2**20 + 1)}},
        {"node": {"type": "node", "id": "c", "name": "\ud800"}},
        {"node": {"type": "node", "id": "c", "": "x"}},
        {"node": "c", "type": ["node"]},
        {"node": "node:c", "set": ["year"]},
        {"edge": ("a", "b"), "relation": "new", "from_type": 1, "to_type": 2},
    ],
    ids=range(6),
)
def test_add_refuses_what_is_no_name_or_could_not_be_loaded_again(tmp_path, options):
    load_texts(tmp_path, {"1.csv": "head,relation,tail\na,knows,b\n"})
    with hinsearch.open(tmp_path / ".graph.hin") as graph, pytest.raises(hinsearch.HinsearchError):
        graph.add(**options)


def test_an_export_with_a_long_name_loads_again(tmp_path):
    text = f'<graphml><graph><node id="a"><data key="name">{"x" * 2**21}</data></node></graph></graphml>'
    before = load_texts(tmp_path, {"g.graphml": text})
    with hinsearch.open(tmp_path / ".graph.hin") as graph:
        graph.export(tmp_path / "tables")
    assert load(tmp_path, tmp_path / "tables").nodes == before.nodes


@pytest.mark.parametrize("options", [{"store": 3}, {"format": ["triples"]}, {"encoding": "hex"}])
def test_arguments_of_a_wrong_kind_are_refused(tmp_path, options):
    (tmp_path / "t.csv").write_text("head,relation,tail\na,knows,b\n")
    with pytest.raises(hinsearch.InputError):
        hinsearch.load(options.pop("store", tmp_path / "g.hin"), tmp_path / "t.csv", **options)
