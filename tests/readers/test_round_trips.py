"""Random graphs and bibliographies, written in each format and read back. Other libraries write them where they can."""

import csv
import io
import random
import zipfile
from urllib.parse import quote

import networkx as nx
import openpyxl
import pyoxigraph as ox
import pytest
import rispy
from pylatexenc.latexencode import unicode_to_latex

import hinsearch
from tests.readers.loaded import load, load_texts

WORDS = ["Ana", "Zoë", "O'Neil", "NA", "007", "7", "a,b", "x;y", "数据", "R&D", "<b", "50%", "#1", "true"]
SURNAMES = ["Ruiz", "Okoro", "Müller", "O'Neil", "Marsh-Lund", "Na", "Çelik", "Li"]
SEEDS = range(3)


def random_graph(seed, directed):
    """Typed and named nodes, and weighted edges of which some come both ways and one is a loop."""
    draw = random.Random(seed)
    graph = nx.DiGraph() if directed else nx.Graph()
    for node in WORDS:
        graph.add_node(node, type="thing", name=" ".join(draw.sample(WORDS, 2)))
    pairs = [("Ana", "7"), ("7", "Ana"), ("NA", "NA"), *(draw.sample(WORDS, 2) for _ in range(30))]
    graph.add_weighted_edges_from((*pair, draw.randint(1, 40) / 4) for pair in pairs)
    return graph


def table(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def edge_rows(graph):
    return list(graph.edges(data="weight"))


def pajek(graph):
    numbers = {node: number for number, node in enumerate(graph, 1)}
    nodes = [f'{number} "{node}" 0.5 0.5' for node, number in numbers.items()]
    edges = [f"{numbers[start]} {numbers[end]} {weight} c Blue" for start, end, weight in edge_rows(graph)]
    return "\r\n".join([f"*Vertices {len(graph)}", *nodes, "*Arcs" if graph.is_directed() else "*Edges", *edges])


def gephi(graph):
    kind = "Directed" if graph.is_directed() else "Undirected"
    return {
        "nodes.csv": table([("Id", "Label"), *graph.nodes(data="name")]),
        "edges.csv": table([("Source", "Target", "Weight", "Type"), *((*row, kind) for row in edge_rows(graph))]),
    }


def neo4j(graph):
    rows = edge_rows(graph)
    return {
        "things_header.csv": "id:ID,name",
        "things.csv": table(graph.nodes(data="name")),
        "knows-header.csv": ":START_ID,:END_ID,weight:float",
        "knows-part1.csv": table(rows[:9]),
        "knows-part2.csv": table(rows[9:]),
    }


def apoc(graph):
    nodes = [(node, ":Thing", name, "", "", "", "") for node, name in graph.nodes(data="name")]
    edges = [("", "", "", start, end, "KNOWS", weight) for start, end, weight in edge_rows(graph)]
    return {"all.csv": table([("_id", "_labels", "name", "_start", "_end", "_type", "weight"), *nodes, *edges])}


def spaced(graph, header, separator):
    return header + "".join(separator.join(map(str, row)) + "\n" for row in edge_rows(graph))


GRAPHS = {
    "graphml": lambda graph: {"g.graphml": "\n".join(nx.generate_graphml(graph))},
    "gexf": lambda graph: {"g.gexf": "\n".join(nx.generate_gexf(graph))},
    "gml": lambda graph: {"g.gml": "\n".join(nx.generate_gml(graph))},
    "pajek": lambda graph: {"g.net": pajek(graph)},
    "gephi": gephi,
    "networkx": lambda graph: {"g.txt": "\n".join(nx.generate_edgelist(graph))},
    "snap": lambda graph: {
        "g.txt": spaced(graph, "# Directed graph\n" if graph.is_directed() else "# Undirected\n", "\t")
    },
    "konect": lambda graph: {"out.g": spaced(graph, f"% {'a' * graph.is_directed()}sym posweighted\n", " ")},
}


def check(found, graph):
    (edges,) = found.edges.values()
    (relation,) = found.relations.values()
    pair = tuple if graph.is_directed() else frozenset
    assert relation["directed"] == graph.is_directed()
    assert {pair(ends): weight for ends, weight in edges.items()} == {pair(row[:2]): row[2] for row in edge_rows(graph)}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_comes_back(tmp_path, name, directed, seed):
    graph = random_graph(seed, directed)
    if name in ("networkx", "snap", "konect"):
        # In an edge list, this starts a comment.
        graph.remove_node("#1")
    found = load_texts(tmp_path, GRAPHS[name](graph))
    check(found, graph)
    if name in ("graphml", "gexf", "gml", "gephi"):
        assert {node["id"]: node["name"] for node in found.nodes.values()} == dict(graph.nodes(data="name"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("write", [neo4j, apoc])
def test_a_neo4j_graph_comes_back_from_a_zip(tmp_path, write, seed):
    graph = random_graph(seed, directed=True)
    with zipfile.ZipFile(tmp_path / "g.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in write(graph).items():
            archive.writestr(f"import/{name}", text)
    check(load(tmp_path, tmp_path / "g.zip"), graph)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_workbook_comes_back_through_init(tmp_path, seed):
    graph = random_graph(seed, directed=True)
    book = openpyxl.Workbook()
    sheets = {
        "People": [("id", "name"), *graph.nodes(data="name")],
        "Follows": [("from", "to", "weight"), *edge_rows(graph)],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in [["An export"], [], *rows]:
            sheet.append(row)
    book.save(tmp_path / "g.xlsx")
    hinsearch.init(tmp_path / "g.xlsx", output=tmp_path / "s.toml")
    found = load(tmp_path, tmp_path / "s.toml")
    check(found, graph)
    assert {node["id"]: node["name"] for node in found.nodes.values()} == dict(graph.nodes(data="name"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("syntax", [ox.RdfFormat.N_TRIPLES, ox.RdfFormat.TURTLE], ids=str)
def test_rdf_comes_back(tmp_path, syntax, seed):
    graph = random_graph(seed, directed=True)
    terms = {node: ox.NamedNode(f"http://example.org/{quote(node)}") for node in (*graph, "knows", "Thing2")}
    kind = ox.NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#type")
    label = ox.NamedNode("http://www.w3.org/2000/01/rdf-schema#label")
    triples = [ox.Triple(terms[start], terms["knows"], terms[end]) for start, end in graph.edges]
    for node, name in graph.nodes(data="name"):
        triples += [ox.Triple(terms[node], kind, terms["Thing2"]), ox.Triple(terms[node], label, ox.Literal(name))]
    random.Random(seed).shuffle(triples)
    found = load_texts(tmp_path, {"graph": ox.serialize(triples, format=syntax, prefixes={"": "http://example.org/"})})
    assert set(found.edges["knows"]) == {(terms[start].value, terms[end].value) for start, end in graph.edges}
    names = {terms[node].value: name for node, name in graph.nodes(data="name")}
    assert {key: node["name"] for key, node in found.of_type("Thing2").items()} == names


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("ratings.dat", "", "{}::{}::{}::978300760"),
        ("shop.inter", "user_id:token\titem_id:token\trating:float\n", "{}\t{}\t{}"),
        ("out.shop", "% bip weighted\n", "{}\t{} {} "),
    ],
)
def test_ratings_come_back(tmp_path, name, header, row, seed):
    draw = random.Random(seed).randint
    ratings = {(str(draw(1, 9)), str(draw(1, 9))): draw(1, 10) / 2 for _ in range(40)}
    found = load_texts(tmp_path, {name: header + "\n".join(row.format(*pair, mark) for pair, mark in ratings.items())})
    assert list(found.edges.values()) == [ratings]
    assert len(found.nodes) == sum(len(set(side)) for side in zip(*ratings, strict=True))


def random_papers(seed):
    """Each paper's DOI, title, venue and authors. An author has an id, a surname and an initial."""
    draw = random.Random(seed)
    authors = [(str(7000 + number), surname, draw.choice("ABC")) for number, surname in enumerate(SURNAMES)]
    venues = ["Ports, Tides & Salt", "Zeitschrift für Häfen"]
    words = [word for word in WORDS if word.isalpha() and word != "数据"] + ["R&D", "50%", "a,b"]
    return [
        (
            f"10.1000/{number}",
            " ".join(draw.sample(words, 5)),
            draw.choice(venues),
            draw.sample(authors, draw.randint(1, 5)),
        )
        for number in range(12)
    ]


def names(authors, separator, form="{1}, {2}."):
    return separator.join(form.format(*author) for author in authors)


def scopus(separator, form):
    return lambda papers: table(
        [("Authors", "Author(s) ID", "Title", "Source title", "EID")]
        + [
            (names(who, separator, form), names(who, ";", "{0}"), title, venue, doi)
            for doi, title, venue, who in papers
        ]
    )


def openalex(papers):
    header = ("id", "display_name", "authorships.author.id", "authorships.author.display_name")
    return table(
        [(*header, "primary_location.source.display_name")]
        + [
            (
                f"https://openalex.org/W{doi[8:]}",
                title,
                names(who, "|", "https://openalex.org/A{0}"),
                names(who, "|"),
                venue,
            )
            for doi, title, venue, who in papers
        ]
    )


def wos_text(papers):
    more = "\n   "
    records = (
        f"PT J\nAU {names(who, more)}\nTI {title.replace(' ', more, 1)}\nSO {venue}\nUT {doi}\nER\n"
        for doi, title, venue, who in papers
    )
    return "\ufeffFN Clarivate Analytics Web of Science\nVR 1.0\n" + "\n".join(records) + "\nEF"


def bibtex(papers):
    return "".join(
        f"@article{{{doi},\n author = {{{unicode_to_latex(names(who, ' and ', '{2}. {1}'))}}},\n"
        f' title = "{{{unicode_to_latex(title)}}}",\n journal = {{{unicode_to_latex(venue)}}}\n}}\n'
        for doi, title, venue, who in papers
    )


BIBLIOGRAPHIES = {
    "oldest scopus": scopus(", ", "{1}, {2}."),
    "old scopus": scopus(", ", "{1} {2}."),
    "new scopus": scopus("; ", "{1} {2}."),
    "openalex": openalex,
    "wos tabs": lambda papers: (
        "PT\tAU\tTI\tSO\tUT\r\n"
        + "".join(f"J\t{names(who, '; ')}\t{title}\t{venue}\t{doi}\t\r\n" for doi, title, venue, who in papers)
    ),
    "wos text": wos_text,
    "bibtex": bibtex,
    "ris": lambda papers: rispy.dumps(
        [
            {"doi": doi, "title": title, "journal_name": venue, "authors": names(who, "|").split("|")}
            for doi, title, venue, who in papers
        ]
    ),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", BIBLIOGRAPHIES)
def test_a_bibliography_comes_back_from_two_parts_that_overlap(tmp_path, name, seed):
    papers = random_papers(seed)
    write = BIBLIOGRAPHIES[name]
    found = load_texts(tmp_path, {"one.txt": write(papers[:7]), "two.txt": write(papers[5:])})

    def named(relation, *kinds):
        edges = found.edges[relation]
        return {
            tuple(found.nodes[f"{kind}:{end}"]["name"] for kind, end in zip(kinds, ends, strict=True)) for ends in edges
        }

    assert (found.sizes["paper"], found.sizes["author"]) == (12, len({each for *_, who in papers for each in who}))
    assert named("published_in", "paper", "venue") == {(title, venue) for _, title, venue, _ in papers}
    written = {(author.replace(",", ""), title) for author, title in named("writes", "author", "paper")}
    assert written == {(f"{surname} {initial}.", title) for _, title, _, who in papers for _, surname, initial in who}
