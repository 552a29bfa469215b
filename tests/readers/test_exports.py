"""The quirks of each format that people export."""

import pytest

from hinsearch import InputError
from tests.readers.loaded import load_texts

SCOPUS = "Authors,Author(s) ID,Title,Year,Source title,Author Keywords,EID\n"


def names(graph, kind):
    return {key: node.get("name") for key, node in graph.of_type(kind).items()}


def test_scopus_authors_go_by_their_ids(tmp_path):
    rows = [
        '"Li Y., Ruiz Jr., A., TIDE Group",1;2;,CO<inf>2</inf>,2020,Ocean,Tides; ports,e1',
        "Li Y.; Li Y.,1; 3,Two,2020,Ocean,tides,e2",
        "[No author name available],[No author id available],Three,2020,NA,NA,e3",
        "Okoro B.,5.72E+10,Four,2020,Ocean,,e4",
    ]
    graph = load_texts(tmp_path, {"s.csv": SCOPUS + "\n".join(rows) + "\n\ufeff" + SCOPUS})
    assert names(graph, "author") == {"1": "Li Y.", "2": "Ruiz Jr., A.", "3": "Li Y.", "Okoro B.": "Okoro B."}
    assert names(graph, "paper") == {"e1": "CO2", "e2": "Two", "e3": "Three", "e4": "Four"}
    assert set(graph.edges["has_keyword"]) == {("e1", "tides"), ("e1", "ports"), ("e2", "tides")}
    assert list(graph.of_type("venue")) == ["Ocean"]


def test_scopus_full_names_are_preferred(tmp_path):
    text = 'Authors,Author full names,Title,EID\nLi Y.; Ng B.,"Li, Yun (1); Ng, Bo (2)",One,e1\n'
    assert names(load_texts(tmp_path, {"s.csv": text}), "author") == {"1": "Li, Yun", "2": "Ng, Bo"}


def test_pubmed_authors_lose_the_final_stop(tmp_path):
    text = 'PMID,Title,Authors,Journal/Book\n1,One,"Ruiz A, Okoro BC.",Cell\n2,Two,"Okoro BC, Ruiz A.",Cell\n'
    assert load_texts(tmp_path, {"p.csv": text}).of_type("author").keys() == {"Ruiz A", "Okoro BC"}


def test_web_of_science_joins_authors_by_their_ids_and_citations_by_doi(tmp_path):
    rows = [
        ("PT", "AF", "TI", "OI", "RI", "CR", "DI", "UT"),
        (
            "J",
            "Ruiz, Ana; Li, Y",
            '"One',
            "Ruiz, Ana/0000-1; Li, Y/0000-2",
            "Ruiz, Ana/A-1",
            "",
            "10.1000/ONE",
            "WOS:1",
        ),
        ("J", "Ruiz, A. M.; Li, Y", "Two", "Li, Y/0000-3", "Ruiz, A M/A-1", "Ruiz A, DOI 10.1000/one", "", "WOS:2"),
        ("J", "Ruiz, Ana; [Anonymous]", "Three", "", "", "Hale G, 2001, Salt; [Anonymous], 2019", "", "WOS:3"),
    ]
    text = "".join("\t".join(row) + "\r\n" for row in rows).encode("utf-16")
    with pytest.raises(InputError, match="state its encoding"):
        load_texts(tmp_path, {"savedrecs.txt": text})
    graph = load_texts(tmp_path, {"savedrecs.txt": text}, encoding="utf-16")
    assert names(graph, "author") == {"0000-1": "Ruiz, Ana", "0000-2": "Li, Y", "0000-3": "Li, Y"}
    assert {paper for author, paper in graph.edges["writes"] if author == "0000-1"} == {"WOS:1", "WOS:2", "WOS:3"}
    assert set(graph.edges["cites"]) == {("WOS:2", "WOS:1"), ("WOS:3", "HALE G, 2001, SALT")}


def test_bibtex_as_people_and_scopus_write_it(tmp_path):
    text = r"""Exported on Monday
@string{kdd = "Proc. KDD"}
@inproceedings{Wang2020, Author = {Jan van M{\"u}ller and {Tide and Port Group} and others},
  title = {{GPU}s \& 5% of $k$}, booktitle = kdd, year = 2020}
@article{Wang2020,
author={van Müller, Jan},
title={\href{Another}{}},
abstract={A brace } that pairs with none},
crossref={whole},
}
@proceedings{whole, title = {Ports (2)}, year = {2021}}
"""
    graph = load_texts(tmp_path, {"refs.bib": text})
    assert names(graph, "paper") == {"Wang2020": "GPUs & 5% of k", "Wang2020#2": "Another"}
    assert graph.of_type("author").keys() == {"van Müller, Jan", "Tide and Port Group"}
    assert set(graph.edges["published_in"]) == {("Wang2020", "Proc. KDD"), ("Wang2020#2", "Ports")}
    assert graph.nodes["paper:Wang2020#2"]["year"] == 2021


def test_ris_records_are_not_merged_by_their_numbers_or_titles(tmp_path):
    record = "TY  - JOUR\nID  - 1\nA1  - {}\nT1  - Editorial\nY1  - 2020/05/01/\nER  -\n"
    graph = load_texts(tmp_path, {"a.ris": record.format("Ruiz, A."), "b.ris": record.format("Li, Y.")})
    assert [(paper["name"], paper["year"]) for paper in graph.of_type("paper").values()] == [("Editorial", 2020)] * 2


def test_gexf_with_defaults_and_both_kinds_of_edges(tmp_path):
    text = """<gexf xmlns="http://gexf.net/1.3"><graph>
    <attributes class="node"><attribute id="0" title="type"><default>person</default></attribute>
    <attribute id="1" title="age"/></attributes>
    <nodes><node id="a" label="Ann"><attvalues><attvalue for="1" value="31"/></attvalues></node><node id="b"/></nodes>
    <edges><edge source="a" target="b" label="knows"/><edge source="b" target="a" kind="knows" type="directed"/></edges>
    </graph></gexf>"""
    graph = load_texts(tmp_path, {"g.gexf": text})
    assert graph.nodes["person:a"] == {"type": "person", "id": "a", "name": "Ann", "age": 31}
    assert graph.edges == {"knows": {("a", "b"): None}, "knows_directed": {("b", "a"): None}}


def test_gml_with_repeated_edges_and_labels(tmp_path):
    nodes = 'Creator "me"\ngraph\n[\n node [ id 0 label "Zoë" graphics [ x 1 ] ] node [ id 1 label "Zoë" ]\n'
    graph = load_texts(tmp_path, {"g.gml": nodes + " edge [ source 0 target 1 value 2 ]\n" * 2 + "]"})
    assert (names(graph, "node"), graph.edges) == ({"0": "Zoë", "1": "Zoë"}, {"node_node": {("0", "1"): 4}})


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("*Vertices 3 1\n*Edgeslist\n1 2 3\n", {"row_column": {("1", "2"): None, ("1", "3"): None}}),
        ("*Vertices 3 1\n*Matrix\n0 2\n", {"row_column": {("1", "3"): 2}}),
        ('% c\n*vertices 2\n1 "a b"\n2 c\n*Arcs :1 "likes"\n2 1\n', {"likes": {("c", "a b"): None}}),
    ],
)
def test_the_sections_of_pajek(tmp_path, text, edges):
    assert load_texts(tmp_path, {"g.net": text}).edges == edges


def test_rdf_classes_labels_literals_and_blank_nodes(tmp_path):
    text = """\ufeff@prefix : <http://a.org/> . @prefix b: <http://b.org#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    :ann a owl:NamedIndividual, :Person, :Actor ; rdfs:label "Anne"@fr, "Ann"@en-GB ; :age 31 ;
        :knows [ a :Person ] ; b:knows :ann .
    """
    graph = load_texts(tmp_path, {"g.ttl": text})
    ann = "http://a.org/ann"
    expected = {"type": "Person", "id": ann, "name": "Ann", "age": 31, "labels": "Actor;NamedIndividual"}
    assert graph.nodes[f"Person:{ann}"] == expected
    assert graph.edges == {"knows": {(ann, "_:b1"): None}, "knows_2": {(ann, ann): None}}


@pytest.mark.parametrize(
    ("text", "directed", "weights"),
    [
        ("# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t1\n", False, [None]),
        ("# Directed graph\n1 2 1217567877\n2  3 1217567878\n", True, [None, None]),
        ("% asym unweighted\n1 2 1 917567877\n", True, [None]),
        ("a b {'weight': np.float64(2.5), 'color': 'red'}\nb c {}\n", False, [2.5, 1]),
    ],
)
def test_an_edge_list_is_read_as_it_says(tmp_path, text, directed, weights):
    graph = load_texts(tmp_path, {"g.txt": text})
    assert (graph.relations["edge"]["directed"], list(graph.edges["edge"].values())) == (directed, weights)


def test_edge_lists_are_parts_or_relations_by_their_names(tmp_path):
    files = {"follows1.edgelist": "a b\n", "follows2.edgelist": "a c\n", "likes.edgelist": "# directed\na b\n"}
    assert load_texts(tmp_path, files).sizes == {"node": 3, "follows": 2, "likes": 1}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.csv", "Authors,Title,EID,stars\nLi Y.,One,e1,3\n"),
        ("e.csv", ":START_ID,:END_ID,stars:int\na,b,3\n"),
        ("e.csv", "head,relation,tail,stars\na,r,b,3\n"),
        ("g.gml", "graph [ node [ id 0 ] edge [ source 0 target 0 stars 3 ] ]"),
    ],
)
def test_what_is_not_read_is_named(tmp_path, name, text):
    assert "not read: stars" in load_texts(tmp_path, {name: text}).notes


def test_movielens_with_its_films(tmp_path):
    files = {"ratings.dat": "1::1::5::9\n", "movies.dat": "1::Léon: A (1994)::Crime|Drama\n".encode("latin-1")}
    graph = load_texts(tmp_path, files, encoding="latin-1")
    assert names(graph, "item") == {"1": "Léon: A (1994)"}
    assert graph.edges == {"rated": {("1", "1"): 5}, "has_genre": {("1", "Crime"): None, ("1", "Drama"): None}}


def test_recbole_with_items_and_their_facts(tmp_path):
    files = {
        "m.item": "item_id:token\tmovie_title:token_seq\tclass:token_seq\n1\tToy Story\tKids Comedy\n",
        "m.link": "item_id:token\tentity_id:token\n1\tm.1\n",
        "m.kg": "head_id:token\trelation_id:token\ttail_id:token\nm.1\tby\tm.2\n",
    }
    graph = load_texts(tmp_path, files)
    assert graph.sizes == {"item": 1, "class": 2, "entity": 2, "item_class": 2, "is_entity": 1, "by": 1}
    assert names(graph, "item") == {"1": "Toy Story"}


def test_hne_passes_over_the_files_of_its_tasks(tmp_path):
    files = {
        "node.dat": "0\ta\t0\n",
        "link.dat": "0\t0\t0\t1\n",
        "label.dat": "0\ta\t0\t3\n",
        "link.dat.test": "0\t0\t1\n",
    }
    assert load_texts(tmp_path, files, format="hne").sizes == {"type0": 1, "link0": 1}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ris", "TY  - JOUR\nTI  - One\nER  - \nTY  - JOUR\nTI  - Tw", "2 records start with TY, and 1 end"),
        ("a.txt", "PT J\nTI One\nUT WOS:1\n", "cut short"),
        ("a.bib", "@article{a, title = {One}}\n@article{b, title = {Tw", "line 2: the entry is broken"),
        ("g.gml", "graph [ node [ id 0 ", "not GML, or is cut short"),
        ("g.net", "*Vertices 2\n*Arcs\n1 3\n", "line 3: there is no node 3"),
        ("g.net", "*Vertices 999999999999\n", "up to 10,000,000 nodes"),
        (
            "g.gexf",
            '<gexf><graph>\n<edge source="a"/></graph></gexf>',
            "line 2: the <edge> needs the attribute 'target'",
        ),
        ("g.ttl", f"@prefix : <http://a.org/{'x' * 5000}> . :a :b :c .", "over 4,096 characters"),
        ("g.ttl", "<a> <b> " + "<<( <a> <b> " * 10**5 + "<c>" + " )>>" * 10**5 + " .", "quoted triples"),
        ("out.g", "% sym signed\n1 2 1\n\n2 3 -1\n", "line 4: the weight"),
        ("g.edgelist", "a b\n" * 40 + "c\n", "line 41: the line lacks field 2"),
    ],
    ids=range(11),
)
def test_a_faulty_file_is_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        load_texts(tmp_path, {name: text})
