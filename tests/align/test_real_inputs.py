"""Knowledge graphs, plain tables, duplicates, reviews, and evidence from weights, numbers, vectors and visits."""

import csv
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import sparse

import hinsearch
from benchmarks.names import reliability
from hinsearch import InputError, QueryError
from hinsearch.align.evaluation.metrics import ranking_metrics
from hinsearch.align.evaluation.populations import population
from hinsearch.align.problem import Link, Problem, Side, marks
from hinsearch.align.scores import MatrixScores
from hinsearch.align.sides import problem_of
from hinsearch.align.task import task_for
from hinsearch.align.values import quantities
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath import align, attributes
from hinsearch.aligners.metapath.links import DirectWitnesses, Topology
from hinsearch.aligners.metapath.mixture import _marginals
from tests.align.twins import twins

SIZE = 200
SAME = np.column_stack([np.arange(SIZE)] * 2)


def hits(scores, truth):
    return ranking_metrics(scores, truth)["hits@1"]


def names(count, seed=0):
    letters = np.random.default_rng(seed).choice(list("abcdefghijklmnopqrstuvwxyz"), (count, 2, 6))
    return [" ".join(map("".join, name)) for name in letters]


def table(*columns, header=("id", "name")):
    return [header, *((str(number), *row) for number, row in enumerate(zip(*columns, strict=True)))]


def write(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.fixture
def families(tmp_path):
    """Two graphs with the same ids, in which only the labels tell a family's members apart."""
    roles = ["mother", "father", "son", "daughter", "uncle", "aunt"]
    members = [(f"h{house}", role, f"{role}{house}") for house in range(60) for role in roles]
    left = write(tmp_path / "en.tsv", [*members, ("h0", "near", "h1")])
    right = write(tmp_path / "de.tsv", [*((f"x{c}", f"{b}_of", a) for a, b, c in members), ("h0", "near", "h1")])
    known = [(f"h{house}",) * 2 for house in range(60)] + [(f"x{c}", c) for *_, c in members[:150]]
    pairs = write(tmp_path / "pairs.tsv", [("de", "en"), *known, ("nobody", "h3")])
    loaded = hinsearch.load(tmp_path / "kg.hin", left, right, pairs, format="graph-pair")
    assert "in no triple: 1." in loaded.notes[-1]
    with hinsearch.open(tmp_path / "kg.hin") as graph:
        yield graph


def test_corresponding_relations_are_learned_used_and_shown(families):
    assert "correspond: 6," in families.align("same_as").notes[-1]
    assert ("son", "son_of", True, 60) in families.review(relations=True)
    for role in "mother", "son", "aunt":
        best = families.lookup(f"en:{role}50")[0]
        assert (best.id, best.evidence.relations) == (f"x{role}50", [(role, f"{role}_of")])
        assert best.confidence > 0.9
    assert "through son_of ≈ son" in str(families.lookup("de:xson50")[0].evidence)
    assert families.align("same_as", method="kgeua:rounds=1")[0].candidates


def test_pairs_that_fit_neither_graph_are_refused(tmp_path):
    files = [write(tmp_path / name, [("a", "r", "b")]) for name in ("one.tsv", "two.tsv")]
    with pytest.raises(InputError, match="names a node of each graph"):
        hinsearch.load(tmp_path / "kg.hin", *files, write(tmp_path / "p.tsv", [("c", "d")]), format="graph-pair")


def test_witnesses_are_the_matched_neighbours_of_both_nodes():
    problem, _ = population(150, links_kept=0.5)
    # A hub's neighbours are searched, not read through.
    star = marks(np.column_stack([[0] * 149, range(1, 150)]), (150, 150))
    sides = problem.left, replace(problem.right, links=[*problem.right.links, Link("hub", star, True)])
    matching = sparse.random_array((150, 150), density=0.003, format="csr", dtype=np.float32, random_state=0)
    signal = DirectWitnesses(*map(Topology, sides), matching)
    shares, *_ = signal._witnesses(Pairs.of(np.array(list(product(range(150), repeat=2))), (150, 150)))
    left, right = (side.adjacency().toarray() * (1 - np.eye(150)) for side in sides)
    np.testing.assert_allclose(shares.sum(axis=1).reshape(150, 150), left @ matching @ right, atol=1e-5)


def test_marginals_are_exact_where_the_candidates_form_no_cycle():
    pairs, odds = np.array([(0, 0), (0, 1), (1, 1), (2, 1), (2, 2)], np.int32), np.array([3, 0.5, 2, 7, 1])
    chosen = [np.array(each, bool) for each in product((0, 1), repeat=5)]
    valid = np.array([each for each in chosen if all(len(set(end)) == each.sum() for end in pairs[each].T)])
    weights = np.array([np.prod(odds[each] / (0.5 * 0.2)) for each in valid])
    found = _marginals(*pairs.T.copy(), odds, 3, 3, 0.5, 0.2)
    np.testing.assert_allclose(found, weights @ valid / weights.sum())


@pytest.mark.parametrize("in_both", [1.0, 0.6])
def test_confidence_holds_without_anchors(in_both):
    problem, truth = population(2000, ["name"], in_both, known=0, seed=3)
    scores = align(problem)
    for low, high in (0.1, 0.5), (0.5, 0.9), (0.9, 1.1):
        band = reliability(scores, problem, truth, low, high)
        assert band.confidence == pytest.approx(band.true_share, abs=0.12), band


def test_unrelated_tables_have_no_likely_pairs(build):
    graph = build({}, {"a": table(names(SIZE)), "b": table(names(SIZE, seed=1))})
    assert graph.align(between=["a", "b"])[0].likely == 0


def test_placeholders_are_no_evidence(build):
    def side(stranger):
        people = [*names(12), "NA", stranger]
        return table(
            people, [*(f"{name}@example.org" for name in people[:12]), "NA", "n/a"], header=("id", "name", "email")
        )

    anchors = [(str(number),) * 2 for number in range(8)]
    edges = {"same a b": anchors, "lives a city": "12-NA 0-Oslo", "is_in b city": "12-NA 0-Oslo"}
    graph = build(edges, {"a": side("Zed Quill"), "b": side("Omar Finch")})
    graph.align("same")
    assert graph.lookup("a:10")[0].confidence > 0.9
    assert not graph.lookup("a:12")
    assert not [row for row in graph.lookup("a:13") if row.confidence > 0.1]


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (["$1,299.00", "5", ""], ["1.299,00 €", "5,0", ""], [1299, 5, np.nan]),
        (["1970-01-02", "1970-01-13"], ["02/01/1970", "13/01/1970"], [86400, 12 * 86400]),
        (["January 2, 1970"], ["2 Jan 1970"], [86400]),
    ],
)
def test_numbers_and_dates_are_read_in_each_tables_own_form(left, right, expected):
    np.testing.assert_array_equal(quantities([left, right]), [expected, expected])


def test_codes_are_no_numbers():
    assert quantities([["01234", "00501"], ["01234", "00501"]]) is None


def test_near_numbers_match_though_their_digits_differ():
    prices = 1000 * np.arange(1, SIZE + 1)
    left, right = (
        Side(SIZE, profile={"price": [form.format(each) for each in values]})
        for form, values in (("${:,}", prices), ("{}", prices - 1))
    )
    assert hits(align(Problem(left, right, SAME[::4])), np.delete(SAME, np.s_[::4], axis=0)) > 0.9


def test_weights_tell_nodes_apart_where_all_are_linked():
    random = np.random.default_rng(0)
    weights = np.triu(random.lognormal(size=(80, 80)), 1)
    noisy = 100 * weights * random.lognormal(0, 0.3, weights.shape)
    left, right = (Side(80, [Link("calls", sparse.csr_array(each + each.T), False)]) for each in (weights, noisy))
    assert hits(align(Problem(left, right, SAME[:32]), rounds=3), SAME[32:80]) > 0.9


@pytest.mark.parametrize("most_pairs", [10**8, 100])
def test_vectors_are_evidence(monkeypatch, most_pairs):
    monkeypatch.setattr(attributes, "MAX_VECTOR_PAIRS", most_pairs)
    meaning, noise = np.random.default_rng(0).normal(size=(2, SIZE, 24))
    left, right = (Side(SIZE, vectors={"vectors": each}) for each in (meaning, meaning + 0.3 * noise))
    assert hits(align(Problem(left, right, SAME[:0])), SAME) > 0.9


def test_stored_vectors_reach_the_aligner(build, tmp_path):
    graph = build(twins())
    graph.align("same_as", method="isorank")
    for kind in "a", "b":
        np.save(tmp_path / "vectors.npy", np.random.default_rng(0).normal(size=(120, 4)))
        graph.embed(kind, vectors=tmp_path / "vectors.npy")
    assert problem_of(task_for(graph._network(), "same_as", None)).left.vectors["vectors"].shape == (120, 4)
    assert "Run align again" in graph.lookup("a:50").notes[-1]


def test_visits_to_neighbouring_cells_and_hours_are_close(build):
    """All visit the same town, each on a day of their own, and the two networks never agree on a cell or an hour."""
    days = np.datetime64("2020-01-01") + 9 * np.arange(SIZE)
    edges = {
        "went a moment": [(str(number), f"48.1,11.5 {day} 10:00:00") for number, day in enumerate(days)],
        "was b moment": [(str(number), f"48.11,11.5 {day} 11:00:00") for number, day in enumerate(days)],
        "same a b": [(str(number),) * 2 for number in range(50)],
    }
    graph = build(edges)
    graph.align("same")
    best = graph.lookup("a:120")[0]
    assert (best.id, best.evidence.kinds[0]) == ("120", "close in time")


def test_a_rows_own_coordinates_are_compared_across_the_date_line(build):
    north = [str(each) for each in np.linspace(-60, 60, SIZE)]
    header = "id", "lat", "lon"
    graph = build(
        {},
        {"a": table(north, ["179.999"] * SIZE, header=header), "b": table(north, ["-179.999"] * SIZE, header=header)},
    )
    graph.align(between=["a", "b"])
    best = graph.lookup("a:77")[0]
    assert (best.id, best.evidence.kinds[0]) == ("77", "close in space")


def test_a_node_may_have_several_known_counterparts(build):
    edges = twins()
    graph = build({**edges, "same_as a b": [*edges["same_as a b"], ("1", "x100")]})
    assert graph.align("same_as", option={"rounds": 2})[0].anchors == 41
    assert [(row.id, row.known) for row in sorted(graph.lookup("a:1"), key=lambda row: row.id)] == [
        ("x1", True),
        ("x100", True),
    ]
    assert "x100" not in [row.id for row in graph.lookup("a:100")]


def test_a_nodes_other_counterparts_are_no_rivals_in_its_rank():
    scores = MatrixScores(np.array([[0.9, 0.8, 0.1], [0.0, 0.0, 0.7]]))
    assert hits(scores, np.array([(0, 0), (0, 1), (1, 2)])) == 1


def test_duplicates_in_one_table(build, cli, tmp_path):
    people = names(SIZE)
    people += [*(name[:-1] for name in people[:10]), people[0].upper(), people[0][1:]]
    graph = build({"knows person person": f"3-50 {SIZE + 3}-50"}, {"person": table(people)})
    cli("align", tmp_path / "graph.hin", "--within", "person")
    assert graph.alignments()[0]["relation"] == "duplicates"

    def likely(node):
        return {int(row.id) for row in graph.lookup(f"person:{node}") if row.confidence >= 0.5}

    assert likely(0) == {SIZE, SIZE + 10, SIZE + 11}
    assert (likely(5), likely(SIZE + 5), likely(50)) == ({SIZE + 5}, {5}, set())
    assert graph.lookup(f"person:{SIZE + 3}")[0].evidence.neighbours[0].here.id == "50"
    graph.align(
        within="person", answers=write(tmp_path / "no.tsv", [("source", "target", "answer"), (SIZE + 5, 5, "no")])
    )
    assert likely(5) == likely(SIZE + 5) == set()


def test_review_asks_about_doubtful_pairs_and_later_runs_keep_the_answers(build, cli, tmp_path):
    people = [*names(60), "=Sam Lee", "=Sam Lee"]
    graph = build({}, {"a": table(people), "b": table(people)})
    store, file = tmp_path / "graph.hin", tmp_path / "answers.csv"
    graph.align(between=["a", "b"])
    cli("review", store, "-k", 1, "-o", file)
    (asked,) = csv.DictReader(file.read_text().splitlines())
    assert (asked["source_name"], asked["target_name"], asked["answer"]) == ("'=Sam Lee", "'=Sam Lee", "")
    file.write_text(file.read_text().rstrip() + "Yes\na:3,b:3,,,,,no\na:4,b:4,,,,,\n")
    with pytest.raises(QueryError, match="may hold answers"):
        graph.review(output=file)
    assert "1 yes and 1 no" in cli("align", store, "--between", "a", "b", "--answers", file).stderr
    graph.align(between=["b", "a"])
    assert [(f"b:{row.id}", row.known) for row in graph.lookup(asked["source"])] == [(asked["target"], True)]
    assert graph.lookup(f"a:{121 - int(asked['source'][2:])}")[0].confidence > 0.9
    assert "3" not in [row.id for row in graph.lookup("a:3")]
    graph.align(between=["a", "b"], answers=write(tmp_path / "back.tsv", [("source", "target", "answer"), (3, 3, "?")]))
    assert graph.lookup("a:3")[0].id == "3"
    with pytest.raises(InputError, match="'perhaps' is not yes, no"):
        graph.align(
            between=["a", "b"], answers=write(tmp_path / "bad.tsv", [("source", "target", "answer"), (3, 3, "perhaps")])
        )


def test_only_pairs_that_matter_are_stored_and_the_file_has_the_rest(build, tmp_path):
    graph = build(twins())
    stored = graph.align("same_as", output=tmp_path / "all.csv")[0].candidates
    written = [
        row for row in csv.DictReader((tmp_path / "all.csv").read_text().splitlines()) if row["source"][0] == "a"
    ]
    assert stored == sum(float(row["score"]) >= 0.001 for row in written) < len(written) / 5


def test_fields_that_many_rows_share_make_no_duplicates():
    random = np.random.default_rng(0)
    rows = [*range(SIZE), *range(10)]
    profile = {
        "name": [*names(SIZE - 2), "", "", *(name[:-1] for name in names(10))],
        "sex": random.choice(["female", "male"], SIZE)[rows].tolist(),
        "country": random.choice(["Norway", "Peru", "Ghana"], SIZE)[rows].tolist(),
        "source": ["survey"] * len(rows),
    }
    side = Side(len(rows), profile=profile)
    likely = sparse.triu(align(Problem(side, side, SAME[:0], within=True)).matrix >= 0.5)
    assert np.column_stack(likely.nonzero()).tolist() == [[row, SIZE + row] for row in range(10)]
