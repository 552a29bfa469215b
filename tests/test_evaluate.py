"""Ranking metrics against scikit-learn and brute force, and `evaluate ranking` from each source of judgements."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import dcg_score, ndcg_score

import hinsearch
from hinsearch.evaluation.metrics import measure

PAPERS = {"writes author paper": "q-p1 q-p2 a-p1 a-p2 b-p1 c-p2 d-p3"}


def metrics(scores, grades, judged=None, k=10, gain="linear"):
    judged = [grade for grade in grades if grade] if judged is None else judged
    return measure(*(np.array(each, float) for each in (scores, grades, judged)), k, gain)


def test_ties_are_averaged():
    found = metrics([1] * 5, [10, 0, 0, 1, 5])
    assert (found.dcg, found.ndcg) == pytest.approx((9.4351, 0.6910), abs=5e-5)


def test_the_ideal_comes_from_the_judgements():
    assert metrics([2, 1], [1, 0], judged=[1, 1], k=2).ndcg == pytest.approx(0.6131, abs=5e-5)


@pytest.mark.parametrize(("gain", "expected"), [("linear", 0.7967), ("exponential", 0.7098)])
def test_gains_and_the_output_names_them(build, cli, tmp_path, gain, expected):
    build({"writes author paper": "q-p1 q-p2 a-p1 a-p2 b-p1"})
    (tmp_path / "judged.csv").write_text("Query;Node;Grade\nq;a;1\nq;b;3\n")
    command = ["evaluate", "ranking", tmp_path / "graph.hin", "--qrels", tmp_path / "judged.csv", "--path", "APA"]
    result = cli(*command, "--gain", gain)
    assert f"{expected}" in result.stdout
    assert f"{gain} gain" in result.stderr
    assert json.loads(cli(*command, "--gain", gain, "--json").stdout)["gain"] == gain


def test_no_results_score_zero():
    assert metrics([], [], judged=[1]) == (0, 0, 0, 0, 0, 0, 0)


@pytest.mark.parametrize("seed", range(25))
def test_metrics_equal_scikit_learn_and_the_mean_over_all_orders(seed):
    rng = np.random.default_rng(seed)
    scores, grades, k = -np.sort(-rng.integers(1, 4, 6)), rng.integers(0, 4, 6) * rng.integers(0, 2, 6), seed % 7 + 1
    grades[rng.integers(6)] = 2
    found = metrics(scores, grades, k=k)
    assert (found.dcg, found.ndcg) == pytest.approx(
        (dcg_score([grades], [scores], k=k), ndcg_score([grades], [scores], k=k))
    )
    plain, total = [], np.count_nonzero(grades)
    for order in map(list, permutations(range(6))):
        if list(scores[order]) == list(scores):
            ranks = np.flatnonzero(grades[order][:k]) + 1
            average_precision = sum(count / rank for count, rank in enumerate(ranks, 1)) / total
            first = 1 / ranks[0] if len(ranks) else 0
            plain.append((len(ranks) / k, len(ranks) / total, average_precision, first, len(ranks) > 0))
    assert found[2:] == pytest.approx(np.mean(plain, axis=0))


def test_a_tie_across_the_cut_is_averaged_whole(build, tmp_path):
    graph = build({"writes author paper": [(author, "p") for author in ["q", *range(50)]]})
    (tmp_path / "qrels").write_text("author:q 0 author:49 1\n")
    (row,) = graph.evaluate("ranking", qrels=tmp_path / "qrels", path="APA", k=2).records()
    assert row["recall"] == pytest.approx(2 / 50)


def test_judgements_by_attribute(build):
    areas = [("id", "area"), ("q", "db"), ("a", "db"), ("b", "ai"), ("c", ""), ("d", "ai")]
    comparison = build(PAPERS, {"author": areas}).evaluate_ranking(attribute="area", path="APA", k=1)
    precision = {outcome.query.id: outcome.metrics["APA"].precision for outcome in comparison.outcomes}
    assert precision == {"q": 1, "a": 1, "b": 0, "d": 0}
    # t is 3.182 with three degrees of freedom.
    assert comparison.records()[0]["precision_margin"] == pytest.approx(3.182 * np.std([1, 1, 0, 0], ddof=1) / 2, 1e-3)


def test_hidden_links_are_really_hidden(build):
    ring = [(node, (node + step) % 60) for node in range(60) for step in (1, 2, 3)]
    graph = build({"knows user user": ring})
    comparison = graph.evaluate_ranking(hide="knows", share=0.5, path=["UU", "UUU"], measure="count", k=5)
    hidden = {(outcome.query.key, friend) for outcome in comparison.outcomes for friend in outcome.truth}
    assert len(hidden) == len(ring)
    assert hidden == {pair[::-1] for pair in hidden}
    recall = {row["system"]: row["recall"] for row in comparison.records()}
    assert recall["count UU"] == 0 < recall["count UUU"]


def test_a_hidden_paper_joins_nobody(build):
    graph = build({"writes author paper": [(f"{side}{paper}", paper) for paper in range(20) for side in "ab"]})
    comparison = graph.evaluate_ranking(hide="paper", truth="APA", path="APA")
    assert (len(comparison.outcomes), comparison.records()[0]["recall"]) == (12, 0)


def test_side_by_side_with_runs_and_a_plot(sample, cli, tmp_path):
    compared = ["--path", "APA", "--path", "APVPA", "--measure", "pathsim", "--measure", "pcrw", "--json"]
    command = ["evaluate", "ranking", sample, *compared]
    hidden = [*command, "--hide", "paper", "--truth", "APA", "--queries", 30, "--guided", "--predictor", "paper"]
    report = json.loads(cli(*hidden, "--runs", tmp_path / "runs", "--plot", tmp_path / "plot.png").stdout)
    by_system = {row["system"]: row for row in report["results"]}
    plain = [f"{name} {path}" for name in ("pathsim", "pcrw") for path in ("APA", "APVPA", "equal mix")]
    assert list(by_system) == [*plain, "guided", "guided paper"]
    assert by_system["pathsim APA"]["ndcg"] > by_system["pathsim APVPA"]["ndcg"]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    run = [line.split() for line in (tmp_path / "runs/pcrw_APVPA.run").read_text().splitlines()]
    assert {(len(line), line[1], line[5]) for line in run} == {(6, "Q0", "pcrw_APVPA")}
    assert max(int(line[3]) for line in run) == 10
    again = json.loads(cli(*command, "--qrels", tmp_path / "runs/truth.qrels").stdout)
    assert again["queries"] == report["queries"] == 30


def test_judgements_as_a_frame_as_parquet_and_with_decimal_commas(build, tmp_path):
    graph, frame = build(PAPERS), pd.DataFrame({"query": "q", "node": ["a", "b"], "grade": [1, 2.5]})
    (tmp_path / "qrels").write_text("q 0 a 1\nq 0 b 2.5\n")
    frame.to_parquet(tmp_path / "j.parquet")
    frame.to_csv(tmp_path / "j.csv", sep=";", decimal=",", index=False)
    expected = list(graph.evaluate_ranking(qrels=tmp_path / "qrels"))
    for qrels in (frame, tmp_path / "j.parquet", tmp_path / "j.csv"):
        assert list(graph.evaluate_ranking(qrels=qrels)) == expected
    with pytest.raises(hinsearch.InputError, match="row 2: There is no node 'zebra'"):
        graph.evaluate_ranking(qrels=frame.replace("b", "zebra"))


def test_a_chart_that_cannot_be_saved_is_refused_before_the_work(build, tmp_path):
    with pytest.raises(hinsearch.QueryError, match="End its name with"):
        build(PAPERS).evaluate_ranking(hide="writes", runs=tmp_path / "runs", plot=tmp_path / "chart.doc")
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("qrels", "q 0 a 1\nq 0 zebra 1\n", "line 2: There is no node 'zebra'"),
        ("qrels", "q a 1\n", "line 1: expected `query 0 node grade`"),
        ("qrels", "q 0 a high\n", "the grade 'high'"),
        ("qrels", "q 0 a 1\nq 0 a 2\n", "already has another grade"),
        ("qrels", "q 0 a 1\nq 0 p1 2\n", "not author and paper"),
        ("qrels", "", "holds no judgements"),
        ("qrels", "q 0 a 0\n", "nothing to measure"),
        ("j.csv", "query,node,stars\nq,a,1\n", "Call the one with the grades 'grade'"),
    ],
)
def test_bad_judgements_are_refused(build, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(hinsearch.HinsearchError, match=message):
        build(PAPERS).evaluate_ranking(qrels=tmp_path / name)


def test_a_split_by_an_attribute_hides_just_those_nodes(build):
    papers = [("id", "year"), ("old", 2010), ("new", 2021), ("older", 2000)]
    graph = build({"writes author paper": "a-old b-old b-older c-older a-new c-new"}, {"paper": papers})
    comparison = graph.evaluate_ranking(
        hide="paper[year>=2020]", truth="APA", path=["APA", "APAPA"], system="recommend"
    )
    assert {outcome.query.id: list(outcome.truth) for outcome in comparison.outcomes} == {
        "a": ["author:c"],
        "c": ["author:a"],
    }
    recall = {row["system"]: row["recall"] for row in comparison.records()}
    assert (recall["APA"], recall["APAPA"], recall["recommend"]) == (0, 1, 1)


def test_filtered_ranks_of_test_triples(build, tmp_path):
    graph = build({"likes user film": "u1-f1 u2-f1 u3-f1 u4-f1 u1-f2 u2-f2 u3-f2 u1-f3 u2-f3 u1-f4 q-f5"})
    (tmp_path / "test.csv").write_text("head,relation,tail\nq,likes,f2\nq,likes,f4\nq,likes,nowhere\n")
    known = pd.DataFrame({"head": ["q"], "relation": "likes", "tail": "f1"})
    comparison = graph.evaluate_ranking(
        test=tmp_path / "test.csv", known=known, filtered=True, system="popularity", k=1
    )
    ranks = {(o.query.id, *o.truth): o.metrics["popularity"] for o in comparison.outcomes}
    assert set(ranks) == {("q", "film:f2"), ("q", "film:f4"), ("f2", "user:q"), ("f4", "user:q")}
    # f1 is known and f2 is another answer, so only f3 stands above f4.
    assert [(ranks["q", film].mrr, ranks["q", film].hits) for film in ("film:f2", "film:f4")] == [(1, 1), (0.5, 0)]
    assert "1 test links name a node that the store lacks" in comparison.notes[1]


def test_a_query_s_own_links_are_noticed_and_can_be_left_out(build):
    graph = build({"rated user film": "q-f1 q-f2 u-f1 u-f2 u-f3"})
    options = {"qrels": pd.DataFrame({"query": ["q"], "node": "f3"}), "path": "UFUF", "measure": "count", "k": 2}
    naive, fair = graph.evaluate_ranking(**options), graph.evaluate_ranking(**options, exclude_path="UF")
    assert (naive.records()[0]["ndcg"], fair.records()[0]["ndcg"]) == (0, 1)
    assert ["give UF to `exclude_path=`" in each.notes[-1] for each in (naive, fair)] == [True, False]


def test_without_paths_all_systems_are_compared_and_a_mix_may_have_weights(build):
    graph = build({"writes author paper": [(author, author // 2 + step) for author in range(30) for step in range(3)]})
    systems = [row[0] for row in graph.evaluate_ranking(hide="writes")]
    assert systems == ["AP", "APAP", "equal mix", "default", "recommend", "popularity"]
    mixes = graph.evaluate_ranking(hide="paper", truth="APA", path={"APA": 1, "APAPA": 0}).records()
    assert mixes[-1] == mixes[0] | {"system": "weighted mix"}


def test_runs_serve_other_tools(build, tmp_path):
    graph = build({"likes user film": [("a", "x"), ("b", "x"), ("c", "y"), ("e%20f", "z")]})
    (tmp_path / "qrels.dev.tsv").write_text("user:a\t0\tuser:b\t0.5\nuser:c\t0\tuser:e%20f\t1\n")
    (row,) = graph.evaluate_ranking(qrels=tmp_path / "qrels.dev.tsv", path="UFU", runs=tmp_path / "runs").records()
    assert row["ndcg"] == 0.5
    lines = {name: sorted((tmp_path / "runs" / name).read_text().splitlines()) for name in ("truth.qrels", "UFU.run")}
    assert lines["truth.qrels"] == ["user:a 0 user:b 5", "user:c 0 user:e%2520f 10"]
    assert [line.split()[:3:2] for line in lines["UFU.run"]] == [["user:a", "user:b"], ["user:c", "no-result"]]
