"""`evaluate alignment`."""

import json

import numpy as np
import pandas as pd
import pytest

import hinsearch
from hinsearch import HinsearchError
from hinsearch.align.evaluation.compare import sweep_alignment
from hinsearch.align.evaluation.metrics import ranking_metrics
from hinsearch.align.evaluation.synthetic import Setting, make_pair
from hinsearch.align.evaluation.trials import trial
from hinsearch.align.methods import Method
from hinsearch.align.problem import Problem, Side
from hinsearch.aligners import isorank
from tests.align.twins import SIZE, pairs, twins, write_pairs

HIDDEN = pairs(range(40, SIZE))


@pytest.fixture
def graph(build):
    return build({**twins(), "truth b a": [pair[::-1] for pair in HIDDEN]})


def quality(table):
    return [{k: v for k, v in row.items() if k not in ("cpu_seconds", "megabytes")} for row in table.records()]


def test_test_pairs_come_from_a_relation_a_file_or_a_frame(graph, tmp_path):
    keyed = [(f"b:{right}", f"a:{left}") for left, right in HIDDEN]
    origins = ["truth", write_pairs(tmp_path / "ids.tsv", HIDDEN), write_pairs(tmp_path / "keys.tsv", keyed)]
    origins.append(pd.DataFrame(HIDDEN, columns=["source", "target"]))
    first, *others = (quality(graph.evaluate_alignment("same_as", test=each, method="isorank")) for each in origins)
    assert others == [first] * 3
    assert first[0]["hits@10"] > 0.9
    assert graph.alignments() == []


def test_an_aligner_never_sees_a_test_pair(graph, tmp_path):
    hidden = graph.evaluate_alignment("same_as", hide=0.25, method="isorank")
    assert hidden.notes[0].startswith("30 anchors were known, and 10 pairs")
    overlapping = graph.evaluate_alignment("same_as", test="same_as", method="isorank")
    assert overlapping.notes[1].startswith("40 anchors touch a test pair")
    assert overlapping.records()[0]["hits@1"] < 0.2


def test_ties_are_never_in_our_favour():
    truth = np.column_stack([np.arange(20)] * 2)
    problem = Problem(Side(20), Side(20), truth[:0])
    figures, _ = trial(problem, truth, Method("constant", lambda problem: np.ones((20, 20)), {}), seed=0)
    assert (figures["hits@10"], figures["auc"], figures["mrr"]) == (0, 0, pytest.approx(1 / 20))
    assert figures["f1"] < 0.3


def test_known_nodes_are_no_rivals():
    def aligner(problem):
        return np.array([[1, 9, 9], [9, 2, 1], [9, 3, 4]])

    truth = np.array([[1, 1], [2, 2]])
    figures, _ = trial(Problem(Side(3), Side(3), np.array([[0, 0]])), truth, Method("fixed", aligner, {}), seed=0)
    assert (figures["hits@1"], figures["accuracy"], figures["mrr"], figures["f1"]) == (0.75, 0.5, 0.875, 1)


def test_memory_is_measured():
    def hungry(problem):
        return np.ones(2**24)[:4].reshape(2, 2)

    truth = np.array([[0, 0]])
    assert trial(Problem(Side(2), Side(2), truth[:0]), truth, Method("hungry", hungry, {}), 0)[0]["megabytes"] > 100


def test_methods_stand_side_by_side(graph, cli, tmp_path):
    command = ["evaluate", "alignment", tmp_path / "graph.hin", "--anchors", "same_as", "--test", "truth"]
    command += ["--method", "isorank", "--method", "isorank:iterations=1"]
    whole, cut = json.loads(cli(*command, "--json").stdout)["results"]
    assert whole["mrr"] > cut["mrr"]
    assert cli(*command).stdout.split()[:3] == ["figure", "isorank", "isorank:iterations=1"]


def test_a_sweep_averages_over_seeds_and_draws(tmp_path):
    table = sweep_alignment("size", level=[60, 90], method="isorank", known=0, seeds=2, plot=tmp_path / "size.svg")
    for row, size in zip(table.records(), (60, 90), strict=True):
        made = [make_pair(Setting(size=size), known=0, seed=seed) for seed in (0, 1)]
        runs = [ranking_metrics(isorank.align(problem), truth)["mrr"] for problem, truth in made]
        assert (row["level"], row["mrr"]) == (size, pytest.approx(np.mean(runs)))
    assert "isorank" in (tmp_path / "size.svg").read_text()


def test_a_sweep_copies_a_network_of_the_store(build, cli, tmp_path):
    build(twins())
    command = ["evaluate", "alignment", tmp_path / "graph.hin", "--type", "a", "--method", "isorank", "--seeds", 1]
    rows = json.loads(cli(*command, "--sweep", "all", "--json").stdout)["results"]
    assert {row["factor"] for row in rows} == {"structural_noise", "attribute_noise", "imbalance"}
    noisy = [row["mrr"] for row in rows if row["factor"] == "structural_noise"]
    assert noisy[0] > noisy[-1] + 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"anchors": "same_as", "test": "knows"}, "does not join a and b"),
        ({"anchors": "same_as", "test": "trut"}, "Did you mean 'truth'"),
        ({"anchors": "same_as", "hide": 2}, "share of the anchors"),
        ({"anchors": "same_as", "seed": -1}, "seed must be"),
        ({"anchors": "same_as", "plot": "x.png"}, "Without `sweep=`"),
        ({"between": ["a", "b"]}, "too few to hide"),
        ({"sweep": "size", "type": "a"}, "has its own size"),
        ({"sweep": "noise", "type": "a"}, "Unknown factor"),
        ({"sweep": "imbalance"}, "`type=`"),
        ({"sweep": "imbalance", "type": "a", "plot": "x.doc"}, ".png"),
    ],
)
def test_bad_input_gets_one_message(graph, options, message):
    with pytest.raises(HinsearchError, match=message):
        graph.evaluate_alignment(method="isorank", **options)


def test_an_unknown_id_is_refused_with_its_line(graph, tmp_path):
    with pytest.raises(HinsearchError, match="line 3: there is no b 'nobody'"):
        graph.evaluate_alignment("same_as", test=write_pairs(tmp_path / "t.tsv", [HIDDEN[0], ("41", "nobody")]))


def test_final_reaches_its_usual_figure_on_douban(real_data, real_store):
    with hinsearch.open(real_store("alignment/douban")) as graph:
        table = graph.evaluate_alignment("same_as", test=real_data / "alignment/douban/test20.tsv", method="final")
    assert table.records()[0]["mrr"] > 0.58
