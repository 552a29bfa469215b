"""`align`, `lookup`, and aligners as queries and as plugins."""

import csv
import json
import re
import sqlite3
import tomllib
from contextlib import closing

import numpy as np
import pytest
from scipy import sparse

import hinsearch
from hinsearch import HinsearchError, QueryError, StoreError, TooLargeError
from hinsearch.align.candidates import Candidates
from hinsearch.align.scores import ExplainedScores
from hinsearch.support import plugins
from tests.align.twins import SIZE, twins
from tests.graphs import ROOT, scores_of


@pytest.fixture
def graph(build):
    return build(twins())


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install the manual's aligner as pip would lay it out, perhaps with other code, under a module name of its own."""
    manual = (ROOT / "docs" / "alignment.md").read_text(encoding="utf-8")
    source, project = (
        re.search(rf"```\w+ {name}\n(.*?)```", manual, re.S)[1] for name in ("witnesses.py", "pyproject.toml")
    )
    ((group, entries),) = tomllib.loads(project)["project"]["entry-points"].items()

    def install(code=source):
        module, record = tmp_path.name, tmp_path / "witnesses-1.0.dist-info"
        record.mkdir()
        (record / "METADATA").write_text("Metadata-Version: 2.1\nName: witnesses\nVersion: 1.0\n")
        entry = entries["witnesses"].replace("witnesses", module)
        (record / "entry_points.txt").write_text(f"[{group}]\nwitnesses = {entry}\n")
        (tmp_path / f"{module}.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        plugins.installed.cache_clear()

    yield install
    plugins.installed.cache_clear()


def sql(tmp_path, statement):
    with closing(sqlite3.connect(tmp_path / "graph.hin")) as connection, connection:
        return connection.execute(statement).fetchall()


def neighbours(edges, node):
    return {other for edge in edges for end, other in (edge, edge[::-1]) if end == node}


def test_lookup_finds_counterparts_from_either_side_with_evidence(graph):
    assert graph.alignments() == []
    graph.align("same_as")
    assert graph.alignments() == [
        {"relation": "matches", "anchors": "same_as", "method": "metapath", "from": "a", "to": "b"}
    ]
    for number in range(40, SIZE, 8):
        forward, backward = graph.lookup(f"a:{number}")[0], graph.lookup(f"b:x{number}")[0]
        assert (forward.id, backward.id, forward.known) == (f"x{number}", str(number), False)
        assert 0.5 < forward.confidence == backward.confidence <= 1
        assert forward.evidence.kinds == backward.evidence.kinds == ["neighbours"]
        here, there = neighbours(twins()["knows a a"], str(number)), neighbours(twins()["follows b b"], f"x{number}")
        shared = {(node, f"x{node}") for node in here if int(node) < 40 and f"x{node}" in there}
        assert {(pair.here.id, pair.there.id) for pair in forward.evidence.neighbours} == shared
    assert [(row.id, row.confidence, row.known) for row in graph.lookup("b:x3")] == [("3", 1, True)]


def test_the_file_the_relation_and_lookup_agree(graph, cli, tmp_path):
    store, file = tmp_path / "graph.hin", tmp_path / "out.csv"
    cli("align", store, "--anchors", "same_as", "--method", "isorank", "--option", "alpha=0.5", "-k", 3, "-o", file)
    rows = list(csv.DictReader(file.read_text().splitlines()))
    open_nodes = {f"{prefix}{number}" for prefix in ("a:", "b:x") for number in range(40, SIZE)}
    assert {row["source"] for row in rows} == open_nodes >= {row["target"] for row in rows}
    for node in ("a:50", "b:x77"):
        written = [(row["target"], int(row["rank"]), float(row["score"])) for row in rows if row["source"] == node]
        found = json.loads(cli("lookup", store, node, "-k", 3, "--json").stdout)
        assert [(f"{row['type']}:{row['id']}", row["rank"], row["confidence"]) for row in found["results"]] == written
        assert (found["calibrated"], found["method"]) == (False, "isorank:alpha=0.5")
        assert "no confidence" in found["notes"][0]
    friends = scores_of(graph.similar("a:3", "a -matches-> b -follows- b", measure="count", k=SIZE))
    assert friends == dict.fromkeys(neighbours(twins()["follows b b"], "x3"), 1)


def test_one_to_one_gives_no_node_two_counterparts(graph, tmp_path):
    graph.align("same_as", method="isorank")
    assigned = {number: [row.id for row in graph.lookup(f"a:{number}", one_to_one=True)] for number in range(SIZE)}
    graph.align("same_as", method="isorank", one_to_one=True)
    assert {number: [row.id for row in graph.lookup(f"a:{number}")] for number in range(SIZE)} == assigned
    counts = sql(tmp_path, "SELECT count(*), count(DISTINCT source), count(DISTINCT target) FROM edge_matches")
    assert counts == [(SIZE, SIZE, SIZE)]


def test_without_anchors_names_give_the_start_and_a_stranger_has_no_good_match(build):
    names = ["".join(letters) for letters in np.random.default_rng(0).choice(list("abcdefghijklmnop"), (60, 9))]
    nodes = {"a": [("id", "name"), *enumerate([*names, "zzyzx"])], "b": [("id", "name"), *enumerate(names[::-1])]}
    graph = build({}, nodes)
    assert "No anchors" in graph.align(between=["a", "b"]).notes[0]
    best = graph.lookup(names[5])[0]
    assert (best.type, best.name, best.evidence.kinds) == ("b", names[5], ["name"])
    assert graph.lookup("zzyzx").notes[0].startswith("No good match")


def test_reasons_come_strongest_first():
    added = np.random.default_rng(0).normal(size=(4, 6, 7))
    evidence = {kind: sparse.csr_array(matrix) for kind, matrix in zip("wxyz", added, strict=True)}
    scores = ExplainedScores(sparse.csr_array(np.ones((6, 7))), evidence)
    rows, columns = scores.matrix.nonzero()
    texts = Candidates(None, None, scores, scores.matrix).reasons(rows, columns).to_pylist()
    for text, row, column in zip(texts, rows, columns, strict=True):
        strongest_first = sorted(zip(added[:, row, column], "wxyz", strict=True), reverse=True)
        assert json.loads(text or "[]") == [kind for weight, kind in strongest_first if weight > 0]


def test_only_its_own_relation_is_replaced(graph, tmp_path):
    with pytest.raises(StoreError, match="'knows' was not made by align"):
        graph.align("same_as", method="isorank", relation="KNOWS")
    graph.align("same_as", method="isorank")
    graph.align("same_as", method="final", relation="Matches")
    assert [(made["relation"], made["method"]) for made in graph.alignments()] == [("Matches", "final")]
    with pytest.raises(QueryError, match="guesses of an earlier align"):
        graph.align("matches")
    sql(tmp_path, "ALTER TABLE edge_matches DROP COLUMN evidence")
    with pytest.raises(StoreError, match="was not made by align"):
        graph.align("same_as", method="isorank")


def test_a_failed_write_keeps_the_earlier_alignment(graph, tmp_path):
    graph.align("same_as", method="isorank")
    before = sql(tmp_path, "SELECT * FROM edge_matches")
    sql(tmp_path, "CREATE TRIGGER full BEFORE INSERT ON hin_alignments BEGIN SELECT raise(ABORT, 'disk full'); END")
    with pytest.raises(StoreError, match="disk full"):
        graph.align("same_as", method="final")
    assert sql(tmp_path, "SELECT * FROM edge_matches") == before


def test_nothing_is_stored_if_nodes_change_meanwhile(graph, install, tmp_path):
    install(
        "import sqlite3, numpy\n"
        "def align(problem, store=''):\n"
        "    sqlite3.connect(store, isolation_level=None).execute('DELETE FROM node_b WHERE _key = 5')\n"
        "    return numpy.eye(problem.left.size, problem.right.size)\n"
    )
    with pytest.raises(StoreError, match="changed during the alignment"):
        graph.align("same_as", method="witnesses", option={"store": tmp_path / "graph.hin"})
    assert graph.alignments() == []


def test_matches_follow_the_removal_of_nodes_and_of_the_relation(graph, cli, tmp_path):
    graph.align("same_as", method="isorank")
    first, second, *_ = graph.lookup("a:50")
    cli("remove", tmp_path / "graph.hin", "--node", f"b:{first.id}")
    assert graph.lookup("a:50")[0].id == second.id
    cli("remove", tmp_path / "graph.hin", "--relation", "matches", "--all")
    assert graph.alignments() == []


def test_lookup_says_when_the_store_has_changed(graph, tmp_path):
    graph.align("same_as", method="isorank")
    assert "changed" not in " ".join(graph.lookup("a:50").notes)
    sql(tmp_path, "DELETE FROM edge_knows WHERE source = 1")
    assert "Run align again" in graph.lookup("a:50").notes[-1]


def test_the_manuals_aligner_works_as_method_and_measure(graph, install, cli):
    install()
    assert "Count the known pairs" in cli("aligners").stdout
    anchored = {f"x{node}" for node in neighbours(twins()["knows a a"], "50") if int(node) < 40}
    counts = {f"x{n}": len(anchored & neighbours(twins()["follows b b"], f"x{n}")) for n in range(40, SIZE)}
    found = scores_of(graph.similar("a:50", to="b", measure="witnesses", k=SIZE))
    unit = found["x50"] / counts["x50"]
    assert found == pytest.approx({node: count * unit for node, count in counts.items() if count})
    assert scores_of(graph.similar("b:x50", to="a", measure="witnesses"))["50"] == found["x50"]
    graph.align("same_as", method="witnesses")
    assert graph.lookup("a:50")[0].confidence == pytest.approx(found["x50"])


def test_a_query_runs_its_aligner_once_until_the_store_changes(graph, install, tmp_path):
    install(
        "import numpy\n"
        "def align(problem):\n"
        "    with open(__file__ + '.log', 'a') as log: log.write('.')\n"
        "    return -1.0 - numpy.arange(120 * 120).reshape(120, 120) % 7\n"
    )
    log = tmp_path / f"{tmp_path.name}.py.log"
    assert len(graph.similar("a:50", to="b", measure="witnesses")) == 10
    with hinsearch.open(tmp_path / "graph.hin") as again:
        again.similar("b:x50", to="a", measure="witnesses")
    assert log.read_text() == "."
    sql(tmp_path, "DELETE FROM edge_same_as WHERE source = 1")
    graph.similar("a:50", to="b", measure="witnesses")
    assert log.read_text() == ".."


@pytest.mark.parametrize(("body", "message"), [("[1]", "must return 120 × 120 scores"), ("1 / 0", "ZeroDivisionError")])
def test_a_broken_aligner_is_named(graph, install, body, message):
    install(f"def align(problem): return {body}")
    with pytest.raises(HinsearchError, match=message):
        graph.align("same_as", method="witnesses")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("align --anchors knows", "Both sides are of type a"),
        ("align --anchors same_as --method kgua", "Did you mean 'kgeua'"),
        ("align --anchors same_as --method isorank --option alfa=1", "Did you mean 'alpha'"),
        ("align --anchors same_as --method isorank --option iterations=1.5", "whole number"),
        ("align --anchors same_as --option rounds", "name=value"),
        ("align --anchors same_as -o out.xls", ".parquet"),
        ("align --anchors same_as --memory 10KB", "budget is 10.0 KB"),
        ("align --between a b", "Too few anchors"),
        ("lookup a:1", "holds no alignment"),
        ("similar a:1 --measure kgeua", "--to"),
    ],
)
def test_bad_input_gets_one_message(graph, cli, tmp_path, command, message):
    name, *arguments = command.split()
    assert message in cli(name, tmp_path / "graph.hin", *arguments, code=1).stderr


def test_the_budget_reaches_the_aligner(build):
    graph = build({**twins(), "has a trait": "1-t", "owns b trait": "x1-t"}, memory="100KB")
    with pytest.raises(TooLargeError, match="FINAL on 120 × 120"):
        graph.align("same_as", method="final", k=1)


def test_the_demo_finds_an_author_under_another_spelling(cli, tmp_path):
    *_, aligning, looking_up = hinsearch.demo(tmp_path / "both.hin", acm=True)
    assert (looking_up.answer.query.name, looking_up.answer[0].name) == ("Xiaoyang Sean Wang", "X. Sean Wang")
    cli(*aligning.command)
    assert json.loads(cli(*looking_up.command, "--json").stdout) == looking_up.answer.to_dict()
