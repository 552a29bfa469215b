import networkx as nx
import pandas as pd
import pytest

import hinsearch
from hinsearch import InputError, TooLargeError
from hinsearch.readers.names import distinct
from tests.graphs import random_graph
from tests.readers.loaded import load, load_texts


def graphml(body, direction="directed"):
    keys = '<key id="t" for="node" attr.name="labelV"><default>person</default></key><key id="r" attr.name="labelE"/>'
    return f'<graphml>{keys}<graph edgedefault="{direction}">\n{body}</graph></graphml>'


def test_labels_are_mended_whatever_their_order():
    labels = ["Gr>G", "Gr_G", "knows", "Knows", "/film/genre", "<>", "x" * 200]
    names = ["Gr_G_2", "Gr_G", "knows_2", "Knows", "film/genre", "unnamed", "x" * 90]
    assert distinct(labels) == names
    assert distinct(labels[::-1]) == names[::-1]


def test_graphml_with_defaults_and_edges_before_their_nodes(tmp_path):
    body = """<edge source="a" target="c"><data key="r">in</data><data key="weight">2.5</data></edge>
        <edge source="c" target="b"><data key="r">in</data></edge><edge source="b" target="a"/>
        <node id="a"><data key="label">Ann</data></node><node id="b"/><node id="c"><data key="t">city</data></node>"""
    graph = load_texts(tmp_path, {"g.xml": graphml(body, "undirected")})
    assert graph.edges == {"in": {("a", "c"): 2.5, ("b", "c"): 1}, "person_person": {("a", "b"): None}}
    assert graph.nodes["person:a"]["name"] == "Ann"


def test_graphml_from_networkx_loads_like_the_graph_itself(tmp_path):
    source = nx.relabel_nodes(nx.karate_club_graph(), str)
    nx.set_node_attributes(source, "member", "type")
    nx.write_graphml(source, tmp_path / "g.graphml")
    assert load(tmp_path, tmp_path / "g.graphml")[:3] == load(tmp_path, source)[:3]


@pytest.mark.parametrize("seed", range(3))
def test_an_export_loads_back(build, tmp_path, seed):
    graph = build(*random_graph(seed))
    graph.export(tmp_path / "g.graphml")
    hinsearch.load(tmp_path / "back.hin", tmp_path / "g.graphml")
    with hinsearch.open(tmp_path / "back.hin") as back:
        assert nx.utils.graphs_equal(back.to_networkx(), graph.to_networkx())


def test_an_exports_attributes_keep_their_names(tmp_path):
    before = load_texts(tmp_path, {"n.csv": "id:ID,:LABEL,type,label,price ($)\n007,film,short,x,3\n"})
    with hinsearch.open(tmp_path / ".graph.hin") as graph:
        graph.export(tmp_path / "g.graphml")
    assert load(tmp_path, tmp_path / "g.graphml").nodes == before.nodes


def test_neo4j_keeps_id_spaces_apart(tmp_path):
    files = {
        "roles.csv": ":START_ID(P),weight:float,:END_ID(M),:TYPE\n1,2,1,ACTED_IN\n7,1,1,ACTED_IN\n",
        "people.csv": "id:ID(P),name:string,born:int,x:IGNORE,:LABEL\n1,基努,1964,x,Person;Actor\n",
        "films.csv": ":ID(M);title\n1;The Matrix\n",
    }
    graph = load_texts(tmp_path, files)
    assert graph.nodes["Person:1"] == {"type": "Person", "id": "1", "name": "基努", "born": 1964, "labels": "Actor"}
    assert graph.nodes["M:1"]["name"] == "The Matrix"
    assert graph.edges == {"ACTED_IN": {("1", "1"): 2, ("7", "1"): 1}}


def test_triples_take_types_from_a_node_table_and_split_labels(tmp_path):
    files = {
        "t.csv": "Subject,Object,Predicate\na,b,likes\na,c,likes\nb,a,a>b\n",
        "n.tsv": "id\tname\tkind\na\tAnn\tuser\nb\tBo\tuser\nc\tCake\tfood (sweet)\n",
    }
    graph = load_texts(tmp_path, files)
    assert {name: (*edges, graph.relations[name]["directed"]) for name, edges in graph.edges.items()} == {
        "user_likes_user": (("a", "b"), True),
        "user_likes_food _sweet": (("a", "c"), False),
        "a_b": (("b", "a"), True),
    }
    assert "'a>b' is now a_b" in graph.notes


@pytest.mark.parametrize("title", ["Export, 2024\n\n", "Export,,\n"])
@pytest.mark.parametrize(
    "files",
    [
        {"n.csv": ":ID,name,:LABEL\na,Ann,user\nb,Bo,user\n", "e.csv": ":START_ID,:TYPE,:END_ID\na,likes,b\n"},
        {"n.csv": "ID,Name,Kind\na,Ann,user\nb,Bo,user\n", "e.csv": "Head,Relation,Tail\na,likes,b\n"},
    ],
)
def test_a_title_above_the_header_is_passed_over(tmp_path, files, title):
    graph = load_texts(tmp_path, {name: title + text for name, text in files.items()})
    assert graph.edges == {"likes": {("a", "b"): None}}
    assert [node["name"] for node in graph.of_type("user").values()] == ["Ann", "Bo"]


def test_a_row_of_triples_is_not_taken_for_their_header(tmp_path):
    graph = load_texts(tmp_path, {"t.tsv": "a\tr\tb\nh\tr\tt\n"}, format="triples")
    assert set(graph.edges["r"]) == {("a", "b"), ("h", "t")}


def test_a_node_that_the_node_table_lacks_is_named(tmp_path):
    graph = load_texts(tmp_path, {"n.csv": "id,kind\n1,user\n2,user\n", "t.csv": "head,relation,tail\n1,likes,2.0\n"})
    assert "got the type node: 1, such as '2.0'" in graph.notes


def test_sif_has_several_targets_and_lone_nodes(tmp_path):
    graph = load_texts(tmp_path, {"g.sif": "a pp b c\nb pp a\n\nalone\nc pd Gene::1\n"})
    assert {name: set(edges) for name, edges in graph.edges.items()} == {
        "pp": {("a", "b"), ("a", "c")},
        "pd": {("c", "Gene::1")},
    }
    assert {"node:alone", "Gene:Gene::1"} < graph.nodes.keys()


def test_links_listed_both_ways_are_one_undirected_edge(tmp_path):
    (tmp_path / "node.dat").write_text('0\tNA\t0\n1\t"b\t0\n')
    (tmp_path / "info.dat").write_text("TYPE\tMEANING\n0\t\tGENE\nLINK\tSTART\tEND\tMEANING\n0\t0\t0\tbinds\n")
    graph = load_texts(tmp_path, {"link.dat": "0\t1\t0\t5\n1\t0\t0\t5\n1\t1\t0\t2\n1\t0\t1\t3\n"})
    assert graph.edges == {"binds": {("0", "1"): 5, ("1", "1"): 2}, "link1": {("1", "0"): 3}}
    assert [relation["directed"] for relation in graph.relations.values()] == [False, True]
    assert [node["name"] for node in graph.of_type("GENE").values()] == ["NA", '"b']


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.graphml", graphml('<edge source="a"/>'), "line 2: the <edge> needs the attribute 'target'"),
        ("g.graphml", graphml("<hyperedge/>"), "hyperedge"),
        ("g.graphml", graphml('<edge source="a" target="b"><data key="weight">-1</data></edge>'), "line 2: .* '-1'"),
        ("g.graphml", '<!DOCTYPE g [<!ENTITY e SYSTEM "x.dtd">]>' + graphml("&e;"), "no outside entity"),
        ("n.csv", ":ID,:LABEL\n1,A\n1,B\n", "listed as both 'A' and 'B'"),
        ("n.csv", ":START_ID,:END_ID\n1,\n", "line 2"),
        ("g.sif", "a pp b\na pp\n", "line 2"),
        ("g.nt", "<a>\t<r>\t<b> .\n<b>\t<r> .\n", "line 2: the RDF is broken"),
        ("link.dat", "0\t1\t0\t1\n", "no node.dat"),
    ],
)
def test_a_faulty_graph_is_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        load_texts(tmp_path, {name: text})


def test_only_some_types_in_node_dat_have_features(tmp_path):
    (tmp_path / "link.dat").write_text("0\t1\t0\t1\n")
    graph = load_texts(tmp_path, {"node.dat": "0\tAnn\t0\t0.1,0.2\n\n1\t\t1\r\n"})
    assert graph.nodes == {
        "type0:0": {"type": "type0", "id": "0", "name": "Ann"},
        "type1:1": {"type": "type1", "id": "1"},
    }
    with pytest.raises(InputError, match="line 2: a node needs an id, a name and a type"):
        load_texts(tmp_path, {"node.dat": "0\tAnn\t0\n1\tBo\n"})


def test_the_labels_of_gephi_and_yed(tmp_path):
    body = """<node id="a"><data key="d"><y:Shape><y:NodeLabel>Ann<y:Model/></y:NodeLabel></y:Shape></data></node>
        <edge source="a" target="a"><data key="d"><y:Line><y:EdgeLabel>knows</y:EdgeLabel></y:Line></data></edge>
        <edge source="a" target="a"><data key="e">likes</data></edge>"""
    keys = '<graphml xmlns:y="y"><key id="d" yfiles.type="nodegraphics"/><key id="e" attr.name="Edge Label"/>'
    graph = load_texts(tmp_path, {"g.graphml": graphml(body).replace("<graphml>", keys)})
    assert (graph.nodes["person:a"]["name"], list(graph.edges)) == ("Ann", ["knows", "likes"])


def test_missing_values_stay_missing(tmp_path):
    source = nx.Graph()
    source.add_node("a", year=float("nan"), word="nan")
    nx.write_graphml(source, tmp_path / "g.graphml")
    source.add_node("a", name=pd.NA, day=pd.NaT)
    for each in (source, tmp_path / "g.graphml"):
        assert load(tmp_path, each).nodes == {"node:a": {"type": "node", "id": "a", "word": "nan"}}
    edges = load_texts(tmp_path, {"r.csv": ":START_ID,:END_ID,weight:float\na,b,\na,c,2\n"}).edges
    assert edges == {"r": {("a", "b"): 1, ("a", "c"): 2}}


def test_a_column_of_ids_is_not_made_into_relations(tmp_path):
    with pytest.raises(TooLargeError, match="limit is 5,000"):
        load_texts(tmp_path, {"t.tsv": "".join(f"a\t{row}\tb\n" for row in range(5001))}, format="triples")


@pytest.mark.parametrize(
    ("folder", "sizes"),
    [
        ("formats/neo4j", {"Company": 3188, "Concept": 163, "concept_of": 9442}),
        ("formats/graphml", {"Team": 20, "played": 380}),
        ("formats/hetionet", {"Gene": 20_945, "CtD": 755, "Gr_G": 5000}),
        ("pubmed", {"GENE": 13_561, "CHEMICAL": 26_522, "GENE-causing-DISEASE": 25_962}),
    ],
)
def test_real_graphs(tmp_path, real_data, folder, sizes):
    report = hinsearch.load(tmp_path / "g.hin", real_data / folder)
    assert {row.name: row.size for row in report if row.name in sizes} == sizes
