"""What a release wrote opens whole. tests/released/make.py made the files, and recorded that release's answers."""

import json
import shutil

import pytest

import hinsearch
from tests.graphs import ROOT
from tests.stores import dump

RELEASED = ROOT / "tests" / "released"
ANSWERS = json.loads((RELEASED / "9506f29-answers.json").read_bytes())


@pytest.fixture
def store(tmp_path):
    return shutil.copyfile(RELEASED / "9506f29.sqlite", tmp_path / "old.hin")


def assert_holds(found, expected):
    """A later release may say more, but must say all that was said."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == pytest.approx(expected)


def assert_answers_as_released(graph):
    assert_holds(graph.info(), ANSWERS["info"])
    for path, hits in ANSWERS["similar"].items():
        assert_holds(graph.similar("author:1", path).records(), hits)
    assert_holds(graph.alignments(), ANSWERS["alignments"])
    assert_holds(graph.lookup("author:1").to_dict(), ANSWERS["lookup"])


def test_a_released_store_answers_as_it_did_and_is_not_written_to(store):
    with hinsearch.open(store, one_shot=True) as graph:
        assert_answers_as_released(graph)
    assert store.read_bytes() == (RELEASED / "9506f29.sqlite").read_bytes()


def test_a_released_store_can_be_changed(store):
    before = dump(store)
    with hinsearch.open(store, one_shot=True) as graph:
        graph.add(relation="writes", edge=("author:new", "paper:0", 2))
        assert "new" in [hit.id for hit in graph.similar("paper:0", "PA")]
        graph.remove(node="author:new")
    assert dump(store) == before


def test_a_released_model_weighs_the_paths_as_it_did(store):
    with hinsearch.open(store, one_shot=True) as graph:
        # These paths cross no guessed link, which now counts as its confidence.
        paths = ["APA", "APAPA", "AAA"]
        ranking = graph.similar("author:1", paths, like="author:2", predictor=RELEASED / "9506f29-model.json").to_dict()
    assert_holds(ranking["results"], ANSWERS["guided"]["results"])
    assert_holds(ranking["paths"], [{"weight": path["weight"]} for path in ANSWERS["guided"]["paths"]])
