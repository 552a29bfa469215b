"""`add` and `remove`, against a store that is loaded afresh."""

import json
import random
from contextlib import closing

import networkx as nx
import pandas as pd
import pytest
import sqlite_utils

import hinsearch
from tests.graphs import random_graph, scores_of, write_schema
from tests.stores import HOSTILE, dump, rows, run_sql, stamps, triggers

RELATIONS = {
    "writes author paper": "a1-p1 a2-p1 a3-p2",
    "knows author author": [("a1", "a2", 2.0), ("a3", "a2", 0.5)],
}
NODES = {"author": [("id", "name", "born"), ("a1", "Ada", 1815), ("a2", "Bo", 1900), ("a3", "Cy", "")]}


@pytest.fixture
def graph(build):
    return build(RELATIONS, NODES)


@pytest.fixture
def store(graph, tmp_path):
    return tmp_path / "graph.hin"


@pytest.fixture
def schema_of(tmp_path_factory):
    return lambda *graph: write_schema(tmp_path_factory.mktemp("source"), *graph)


def loaded(schema):
    hinsearch.load(schema.with_name("fresh.hin"), schema)
    return schema.with_name("fresh.hin")


def assert_same_answers(graph, store):
    with hinsearch.open(store) as fresh:
        for node in dump(store)["author"]["nodes"]:
            query = f"author:{node['id']}", ["author -writes-> paper <-writes- author", "AA"]
            assert scores_of(graph.similar(*query, measure="pcrw")) == pytest.approx(
                scores_of(fresh.similar(*query, measure="pcrw"))
            )


@pytest.mark.parametrize("seed", range(6))
def test_adding_the_rest_gives_the_whole(build, tmp_path, schema_of, seed):
    relations, nodes = random_graph(seed)
    first = {name: edges[:3] for name, edges in relations.items() if "venue" not in name}
    rest = {name: edges[3:] if name in first else edges for name, edges in relations.items()}
    graph = build(first, {"author": [row[:1] for row in nodes["author"]], "paper": nodes["paper"]})
    graph.similar("author:1")
    graph.add(schema_of(rest, nodes), merge="sum")
    whole = loaded(schema_of(relations, nodes))
    changed, expected = dump(tmp_path / "graph.hin"), dump(whole)
    assert changed.keys() == expected.keys()
    for name, part in expected.items():
        assert changed[name] == (part | {"edges": pytest.approx(part["edges"])} if "edges" in part else part)
    assert triggers(tmp_path / "graph.hin") == triggers(whole)
    assert_same_answers(graph, whole)


@pytest.mark.parametrize("seed", range(6))
def test_removing_nodes_gives_the_graph_without_them(build, tmp_path, schema_of, seed):
    relations, nodes = random_graph(seed)
    graph = build(relations, nodes)
    graph.similar("author:1")
    gone = random.Random(seed).sample([(kind, row[0]) for kind in nodes for row in nodes[kind][1:]], 3)
    graph.remove(node=[":".join(node) for node in gone])
    nodes = {kind: [row for row in table if (kind, row[0]) not in gone] for kind, table in nodes.items()}
    relations = {
        heading: [edge for edge in edges if set(gone).isdisjoint(zip(heading.split()[1:3], edge, strict=False))]
        for heading, edges in relations.items()
    }
    rest = loaded(schema_of(relations, nodes))
    assert dump(tmp_path / "graph.hin") == dump(rest)
    assert triggers(tmp_path / "graph.hin") == triggers(rest)
    assert_same_answers(graph, rest)


def test_adding_a_file_twice_changes_nothing_and_says_so(graph, store, tmp_path):
    before = dump(store), stamps(store)
    report = graph.add(tmp_path / "schema.toml")
    assert (dump(store), stamps(store)) == before
    assert report.rows == [
        ("type", "author", 0, 0, 0, 3),
        ("relation", "writes", 0, 0, 0, 3),
        ("relation", "knows", 0, 0, 0, 2),
    ]
    assert "merge='sum'" in " ".join(report.notes)


def test_repeats_within_one_change_add_up_and_are_told(graph, store):
    report = graph.add(relation="knows", edge=[("a1", "a3", 1), ("a3", "a1", 1)])
    assert dump(store)["knows"]["edges"][frozenset(["a1", "a3"])] == 2
    assert "added up: 1" in report.notes[0]


@pytest.mark.parametrize(("merge", "weight"), [("sum", 5), ("replace", 3), ("keep", 2)])
def test_another_weight_needs_a_way_to_merge(graph, merge, weight):
    with pytest.raises(hinsearch.InputError, match=r"2\.0 in the store and 3\.0 in the input.*`merge=`"):
        graph.add(relation="knows", edge=("a2", "a1", 3))
    graph.add(relation="knows", edge=("a2", "a1", 3), merge=merge)
    assert scores_of(graph.similar("a1", "AA", measure="count")) == {"a2": weight}


def test_an_undirected_edge_is_found_whichever_way_sql_stored_it(graph, store):
    run_sql(store, "INSERT INTO edge_knows VALUES (3, 1, 4)")
    graph.add(relation="knows", edge=("a1", "a3", 1), merge="sum")
    assert dump(store)["knows"]["edges"][frozenset(["a1", "a3"])] == 5
    assert graph.remove(relation="knows", edge=("a1", "a3"))[0].removed == 1


def test_only_what_a_change_touches_is_rebuilt(graph, store, monkeypatch):
    graph.similar("Ada", ["APA", "AA"], measure="pcrw")
    before, read = stamps(store), []
    edges = hinsearch.store.reading.Snapshot.edges
    monkeypatch.setattr("hinsearch.store.reading.Snapshot.edges", lambda *a: read.append(a[1].name) or edges(*a))
    graph.add(relation="writes", edge=("Cy", "paper:p1"))
    assert {name for name, stamp in stamps(store).items() if stamp != before[name]} == {"writes"}
    graph.add(node="Cy", set={"name": "Cyril"})
    assert {hit.name for hit in graph.similar("Ada", ["APA", "AA"], measure="pcrw")} == {"Bo", "Cyril"}
    assert read == []


def test_values_replace_and_attributes_arrive(graph, store):
    before = triggers(store)
    given = [{"id": "a1", "Born": "007", "name": None}, {"id": "a2", "Born": 1900}, {"id": 4, "city": "Oslo"}]
    assert graph.add(type="Author", node=given).rows == [("type", "author", 1, 1, 0, 1)]
    assert dump(store)["author"]["nodes"] == [
        {"id": "a1", "name": "Ada", "born": "007"},
        {"id": "a2", "name": "Bo", "born": "1900"},
        {"id": "a3", "name": "Cy"},
        {"id": "4", "city": "Oslo"},
    ]
    assert triggers(store) == before
    assert rows(store, "SELECT name FROM pragma_index_list('node_author')") == [("id_node_author",)]


def test_hostile_text_stays_text_in_sql(graph, store):
    column = 'a "b"; [c] --'
    graph.add(type="it.em/s", node=[{"id": text, "name": text, column: text} for text in HOSTILE])
    graph.add(type="it.em/s", node=[{"id": text, column + "'": text} for text in HOSTILE])
    assert dump(store)["it.em/s"]["nodes"] == [dict.fromkeys(["id", "name", column, column + "'"], t) for t in HOSTILE]
    assert graph.remove(type="it.em/s", node=HOSTILE)[0].removed == len(HOSTILE)


def test_plain_tables_frames_and_networkx(graph, store, tmp_path):
    (tmp_path / "cites.csv").write_text("source,target,weight\np1,p2,0.1\n")
    (tmp_path / "more.tsv").write_text("7\tp3\tp1\n")
    graph.add(tmp_path / "cites.csv", relation="cites", from_type="paper", to_type="paper", directed=True)
    report = graph.add(tmp_path / "more.tsv", relation="cites", columns=[2, 3, 1])
    assert "such as paper:p3" in report.notes[0]
    graph.add(pd.DataFrame({"key": ["p3"], "title": ["Three"]}), type="paper", columns=["key", "title"])
    turned = nx.Graph([("p3", "a1", {"relation": "writes"})])
    nx.set_node_attributes(turned, {"p3": "paper", "a1": "author"}, "type")
    graph.add(turned)
    assert dump(store)["cites"] == {"shape": ("paper", "paper", 1, 1), "edges": {("p1", "p2"): 0.1, ("p3", "p1"): 7}}
    assert {hit.name for hit in graph.similar("Ada", "AP", measure="count")} == {"p1", "Three"}
    assert graph.remove(tmp_path / "cites.csv", relation="cites").rows == [("relation", "cites", 0, 0, 1, 0)]


def test_removing_a_source_undoes_adding_it(graph, store, schema_of):
    before = dump(store)
    source = schema_of(
        {"writes author paper": "a1-p9 a9-p9"}, {"author": [["id"], ["a1"], ["a9"]], "paper": [["id"], ["p9"]]}
    )
    graph.add(source)
    assert "other edges: 1" in graph.remove(source).notes[0]
    assert dump(store) == before


def test_a_new_node_inherits_nothing_from_a_removed_one(graph):
    hit = graph.similar("Bo", "AA", measure="count")[1]
    assert [row.removed for row in graph.remove(node=hit)] == [1, 1, 1]
    graph.add(node="author:new")
    assert graph.find("new")[0].edges == 0


def test_whole_relations_and_types_go(graph, store):
    assert graph.remove(type="paper", all=True).rows == [
        ("type", "paper", 0, 0, 2, 0),
        ("relation", "writes", 0, 0, 3, 0),
    ]
    graph.remove(relation="knows", all=True)
    graph.remove(node="ada")
    assert list(dump(store)) == ["author"]
    with pytest.raises(hinsearch.QueryError, match="only type"):
        graph.remove(type="author", all=True)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("add", {}, "Give a source"),
        ("add", {"type": "author", "node": pd.DataFrame({"id": ["x"]})}, "as a source"),
        ("add", {"relation": "writes", "edge": [{"source": 1, "target": 2}] * 2}, "An edge is"),
        ("add", {"node": "Nobody"}, "type:id"),
        ("add", {"node": {"id": 1}}, "needs a type"),
        ("add", {"node": {"type": "author"}}, "cannot be empty"),
        ("add", {"node": "author:x", "set": {"_key": 1}}, "reserves"),
        ("add", {"edge": ("a1", "p1")}, "needs the `relation=`"),
        ("add", {"relation": "write", "edge": ("a1", "p1")}, "Did you mean 'writes'.*`from_type=`"),
        ("add", {"relation": "writes", "edge": ("new", "p1", 2)}, "has no weights"),
        ("add", {"relation": "writes", "edge": ("paper:p1", "author:a1")}, "where a node of author belongs"),
        ("add", {"relation": "writes", "edge": [("a", "b", 1, 2)]}, "An edge is"),
        ("add", {"relation": "knows", "edge": ("new", "a1")}, "has weights"),
        ("add", {"relation": "knows", "edge": ("new", "a1", -1)}, "not a number from 0"),
        ("add", {"relation": "knows", "edge": [("new", "a1", 1), ("a1", "a2", 9)]}, "`merge=`"),
        ("add", {"relation": "knows", "edge": ("a1", "a3", 1), "directed": True}, "undirected within author"),
        ("add", {"relation": "r", "edge": ("a", "b"), "from_type": "t", "to_type": "t"}, "`directed=True` or"),
        ("remove", {"node": ["author:a1", "author:a7"]}, "no node 'author:a7'.*`ignore_missing=True`"),
        ("remove", {"relation": "writes", "edge": [("a1", "p1"), ("a1", "p2")]}, "no writes edge from 'a1' to 'p2'"),
        ("remove", {"type": "author"}, "Give a source"),
        ("remove", {"type": "author", "node": "a1", "all": True}, "`all=True` takes"),
    ],
)
def test_a_refused_change_leaves_the_store_as_it_was(graph, store, method, options, message):
    before = store.read_bytes()
    with pytest.raises(hinsearch.HinsearchError, match=message):
        getattr(graph, method)(**options)
    assert store.read_bytes() == before


def test_an_empty_list_is_no_mistake(cli, graph, store):
    assert graph.add(relation="writes", edge=[]).rows == graph.remove(node=[]).rows == []
    assert "Give a source" in cli("add", store, code=2).output


def test_missing_ones_can_be_passed_over(graph, schema_of):
    source = schema_of({"likes author film": "a1-f1", "knows author author": "a2-a1"}, {"film": [["id"], ["f1"]]})
    with pytest.raises(hinsearch.QueryError, match="Unknown type 'film'"):
        graph.remove(source)
    assert graph.remove(source, ignore_missing=True).rows == [("relation", "knows", 0, 0, 1, 0)]
    edges = [("a1", "p1"), ("a1", "p2"), ("a7", "p1")]
    assert graph.remove(relation="writes", edge=edges, ignore_missing=True).rows == [("relation", "writes", 0, 0, 1, 2)]


def test_a_write_restores_triggers(graph, store):
    before = triggers(store)
    with closing(sqlite_utils.Database(store)) as database:
        database.table("node_author").transform()
    run_sql(store, "DROP TRIGGER stamp_delete_edge_writes; DELETE FROM node_author WHERE id = 'a3'")
    graph.add(node="author:new")
    assert triggers(store) == before
    assert set(dump(store)["writes"]["edges"]) == {("a1", "p1"), ("a2", "p1")}
    assert graph.info()["relations"]["writes"]["edges"] == 2


def test_the_commands(cli, graph, store, tmp_path):
    cli("add", store, "--node", "author:a4", "--set", "name=Di = D", "--set", "born=1999")
    cli("add", store, "--relation", "knows", "--edge", "Di = D", "Ada", "--weight", "3")
    assert "dry run" in cli("remove", store, "--node", "Di = D", "--dry-run").stderr
    assert scores_of(graph.similar("Ada", "AA", measure="count", where="born>1950")) == {"a4": 3}
    (tmp_path / "gone.txt").write_text("a4\n")
    assert "--type or --relation" in cli("remove", store, tmp_path / "gone.txt", code=1).output
    report = cli("remove", store, tmp_path / "gone.txt", "--type", "author", "--columns", "1", "--json")
    assert [row["removed"] for row in json.loads(report.stdout)["results"]] == [1, 1]
    assert "NAME=VALUE" in cli("add", store, "--node", "Ada", "--set", "born", code=2).output


def test_names_in_each_others_places_are_refused(build):
    nodes = {"author": [("id", "name"), (1, "Ada")], "paper": [("id", "name"), (1, "Notes"), (2, "Sketch")]}
    graph = build({"writes author paper": "1-1"}, nodes)
    with pytest.raises(hinsearch.QueryError, match="Swap them"):
        graph.add(relation="writes", edge=("Sketch", "Ada"))
    graph.add(relation="writes", edge=[("Ada", "Sketch"), ("author:Sketch", "paper:Ada")])
    assert graph.info()["relations"]["writes"]["edges"] == 3


def orders(customers, **keys):
    table = {"data": pd.DataFrame({"customer": customers}), "numbered": True, **keys}
    by = {"from": "order", "to": "customer", "column": "customer"}
    return {"types": {"order": table, "customer": {}}, "relations": {"by": by}}


def test_the_numbered_rows_of_two_tables_are_never_merged(tmp_path):
    store, both = tmp_path / "shop.hin", tmp_path / "both.hin"
    january, february = orders(["Ann", "Bob"]), orders(["Cy"], id_prefix="feb-")
    hinsearch.load(store, january)
    before = dump(store)
    with pytest.raises(hinsearch.InputError, match=r"'1' is already that of another row.*id_prefix"):
        hinsearch.load(both, january, orders(["Cy"]))
    with hinsearch.open(store) as graph:
        with pytest.raises(hinsearch.InputError, match="id_prefix"):
            graph.add(orders(["Cy"]))
        with pytest.raises(hinsearch.QueryError, match="only numbered"):
            graph.remove(orders(["Ann"]))
        assert dump(store) == before
        graph.add(february)
        assert [hit.id for hit in graph.similar("Cy", "CO")] == ["feb-1"]
        hinsearch.load(both, january, february)
        assert dump(store) == dump(both)
        graph.remove(february)
        assert graph.info()["types"]["order"]["nodes"] == 2


def test_ids_in_each_others_places_are_refused(graph):
    swapped = pd.DataFrame({"source": ["p1", "p2"], "target": ["a3", "a1"]})
    with pytest.raises(hinsearch.InputError, match="the store has paper:p1 and author:a3"):
        graph.add(swapped, relation="writes")
    with pytest.raises(hinsearch.InputError, match="Swap the ends"):
        graph.add(relation="writes", edge=("p1", "a3"))
    graph.add(node="author:p1")
    assert graph.add(relation="writes", edge=("author:p1", "paper:a3"))[-1].added == 1
