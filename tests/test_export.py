"""An export loads back to the same graph."""

import csv
import shutil

import networkx as nx
import pytest

import hinsearch
from tests.graphs import ROOT, random_graph
from tests.stores import ESCAPE, HOSTILE, dump, run_sql

WEIGHTS = [0.1 + 0.2, 1 / 3, 5e-324, 1e18, 0.0, 123456789.123456789, 1.234, 1000.0]


def reloaded(graph, folder):
    graph.export(folder)
    hinsearch.load(folder / "back.hin", folder / "schema.toml")
    return dump(folder / "back.hin")


@pytest.fixture
def odd(build):
    graph = build({"writes author paper": "a1-p1"})
    graph.add(type="odd t/ype", node=[{"id": text, "name": text, "=head": text, "type": text} for text in HOSTILE])
    graph.add(type="bare", node=[{"id": text} for text in HOSTILE])
    edges = [(f"odd t/ype:{text}", f"bare:{text}", WEIGHTS[i % len(WEIGHTS)]) for i, text in enumerate(HOSTILE)]
    graph.add(relation="a.b & c", from_type="odd t/ype", to_type="bare", directed=True, edge=edges)
    return graph


@pytest.mark.parametrize("seed", range(4))
def test_tables_load_back(build, tmp_path, seed):
    graph = build(*random_graph(seed))
    graph.remove(node=["author:2", "paper:0"])
    run_sql(tmp_path / "graph.hin", "UPDATE hin_types SET abbrev = 'Au' WHERE name = 'author'; DELETE FROM edge_knows")
    assert reloaded(graph, tmp_path / "out") == dump(tmp_path / "graph.hin")
    with hinsearch.open(tmp_path / "out" / "back.hin") as back:
        assert back.info() == graph.info()


def test_odd_text_and_exact_weights_survive_and_no_cell_is_a_formula(odd, tmp_path):
    odd.add(type="bare", node=ESCAPE)
    assert reloaded(odd, tmp_path / "out") == dump(tmp_path / "graph.hin")
    for table in (tmp_path / "out").glob("*.csv"):
        with table.open(newline="", encoding="utf-8") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert {cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))} <= {"-1"}


def test_an_edge_without_its_node_is_left_out(build, tmp_path):
    graph = build({"writes author paper": "a1-p1"})
    run_sql(tmp_path / "graph.hin", "INSERT INTO edge_writes VALUES (1, 9)")
    assert reloaded(graph, tmp_path / "out")["writes"]["edges"] == {("a1", "p1"): None}


@pytest.mark.parametrize("destination", ["out", "out.graphml"])
@pytest.mark.parametrize("stale", [False, True])
def test_an_alignment_loads_back_whole(tmp_path, destination, stale):
    shutil.copyfile(ROOT / "tests" / "released" / "9506f29.sqlite", tmp_path / "graph.hin")
    with hinsearch.open(tmp_path / "graph.hin", one_shot=True) as graph:
        if stale:
            graph.add(node="author:late")
        graph.export(tmp_path / destination)
        hinsearch.load(tmp_path / "back.hin", tmp_path / destination)
        with hinsearch.open(tmp_path / "back.hin", one_shot=True) as back:
            assert back.alignments() == graph.alignments()
            for node in (f"author:{number}" for number in range(12)):
                assert back.lookup(node).to_dict() == graph.lookup(node).to_dict()
            graph.add(node="author:later")
            back.add(node="author:later")
            assert back.lookup("author:1").notes == graph.lookup("author:1").notes


def test_networkx_reads_the_graphml(odd, tmp_path):
    odd.add(node="paper:p1", set={"year": 2020})
    odd.export(tmp_path / "g.graphml")
    read, expected = nx.read_graphml(tmp_path / "g.graphml"), odd.to_networkx()
    assert list(read.nodes(data=True)) == list(expected.nodes(data=True))
    assert list(read.edges(data=True)) == list(expected.edges(data=True))


@pytest.mark.parametrize("seed", range(3))
def test_graphml_loads_back(build, tmp_path, seed):
    build(*random_graph(seed)).export(tmp_path / "g.graphml")
    hinsearch.load(tmp_path / "back.hin", tmp_path / "g.graphml")
    assert dump(tmp_path / "back.hin") == dump(tmp_path / "graph.hin")


def test_text_that_xml_cannot_hold_is_refused_without_a_file(odd, tmp_path):
    odd.add(node="author:a1", set={"name": ESCAPE})
    with pytest.raises(hinsearch.StoreError, match=r"'author:a1'\. Export tables"):
        odd.export(tmp_path / "g.graphml")
    assert not list(tmp_path.glob("*graphml*"))


def test_nothing_is_overwritten_unasked(cli, build, tmp_path):
    build({"writes author paper": "a1-p1"})
    store, taken = tmp_path / "graph.hin", tmp_path / "taken.graphml"
    taken.write_text("mine")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for destination in (tmp_path, taken):
        assert "--replace" in cli("export", store, destination, code=1).output
    assert "store itself" in cli("export", store, store, "--format", "graphml", "--replace", code=1).output
    assert "Cannot make the folder" in cli("export", store, store, "--replace", code=1).output
    assert "Give a folder" in cli("export", store, tmp_path / "all.csv", code=1).output
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    cli("export", store, tmp_path, "--replace")
    assert {file for file in before if file.read_bytes() != before[file]} == {tmp_path / "schema.toml"}
