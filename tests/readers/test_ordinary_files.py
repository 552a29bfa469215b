"""Small invented files, each after a kind that people bring. Each is drafted by `init`, and loaded by its draft."""

import shutil
from pathlib import Path

import pytest

import hinsearch
from tests.readers.loaded import load

INPUTS = Path(__file__).parent / "inputs"
# The sizes of some types and relations, and whether `load` reads the files without a schema.
SIZES = {
    "list-in-last-row": ({"paper": 4, "author": 7, "has_author": 13}, False),
    "list-in-last-row-quoted": ({"paper": 4, "author": 5, "has_author": 9}, False),
    "wos-trailing-tab": ({"paper": 3, "author": 4, "writes": 6}, True),
    "wos-tags": ({"paper": 3, "author": 4, "venue": 2}, True),
    "scopus-comma-authors": ({"author": 10, "has_author": 16}, False),
    "authors-taken-as-id": ({"paper": 4, "author": 6, "writes": 8}, True),
    "affiliations": ({"affiliation": 6, "has_affiliation": 6}, False),
    "export-in-parts": ({"paper": 6, "has_author": 12}, False),
    "bibtex": ({"paper": 2, "author": 3}, True),
    "recbole-inter": ({"user": 3, "item": 3, "interacts": 5}, True),
    "double-colon": ({"user": 2, "item": 3, "rated": 4}, True),
    "headerless-ratings": ({"user": 3, "item": 3, "user_item": 5}, False),
    "konect-bipartite": ({"left": 3, "right": 3, "edge": 6}, True),
    "gephi-directed": ({"node": 4, "node_node": 4}, True),
    "node-type-column": ({"author": 3, "paper": 2, "author_paper": 4}, True),
    "networkx-edgelist": ({"node": 4, "edge": 3}, True),
    "gexf": ({"node": 2, "node_node": 1}, True),
    "ntriples": ({"node": 4, "likes": 3}, True),
    "apoc-csv": ({"Person": 2, "Movie": 1, "ACTED_IN": 2}, True),
    "graphml-mixed": ({"node": 3, "node_node": 1, "node_node_directed": 1}, True),
    "triples-index-column": ({"node": 4, "treats": 3}, False),
    "bibliographies/dblp_volumes.xml": ({"venue": 1}, True),
    "bibliographies/dblp_person_pid.xml": ({"author": 2, "writes": 4}, True),
    "bibliographies/aminer_v13.json": ({"paper": 1, "author": 1, "venue": 1}, True),
    "neo4j/neo4j_separate_edge_header": ({"Person": 2, "KNOWS": 1}, True),
    "neo4j/neo4j_typed_start_id": ({"Person": 2, "KNOWS": 1}, True),
    "neo4j/neo4j_composite_id": ({"people": 2, "KNOWS": 1}, True),
    "neo4j/apoc_type_property.graphml": ({"Person": 1, "Film": 2, "LIKES": 2}, True),
}


def files(name):
    return sorted((INPUTS / name).iterdir()) if (INPUTS / name).is_dir() else [INPUTS / name]


@pytest.fixture
def drafted(tmp_path):
    def run(name):
        hinsearch.init(files(name), output=tmp_path / "s.toml", replace=True)
        return load(tmp_path, tmp_path / "s.toml")

    return run


@pytest.fixture
def alike(tmp_path):
    """The names of the nodes that are like one, in the graph that was loaded last."""

    def run(node, path=None, **options):
        with hinsearch.open(tmp_path / ".graph.hin") as graph:
            return {hit.name for hit in graph.similar(node, path=path, **options)}

    return run


@pytest.mark.parametrize("name", SIZES)
def test_sizes(tmp_path, drafted, name):
    sizes, known = SIZES[name]
    graph = drafted(name)
    assert graph.sizes.items() >= sizes.items()
    if known:
        assert load(tmp_path, *files(name))[:3] == graph[:3]


def test_papers_go_by_the_ids_of_their_export(drafted):
    assert drafted("wos-tags").nodes["paper:WOS:001"]["name"] == "Tidal models"
    assert drafted("authors-taken-as-id").of_type("paper").keys() == {f"2-s2.0-{number}" for number in "1234"}
    assert drafted("bibliographies/aminer_v13.json").nodes["paper:p1"]["year"] == 2005
    assert drafted("bibliographies/aminer_v13.json").nodes["venue:v1"]["name"] == "Zorb Symposium"
    assert drafted("bibliographies/dblp_person_pid.xml").nodes["author:1/1-1"]["name"] == "Ona Brell 0001"


@pytest.mark.parametrize("name", ["recbole-inter", "double-colon", "headerless-ratings"])
def test_ratings_are_weights(drafted, name):
    (edges,) = drafted(name).edges.values()
    assert list(edges.values())[:2] == [5, 3]


def test_a_stated_direction_holds(drafted):
    edges = drafted("gephi-directed").edges["node_node"]
    assert (edges["ana", "ben"], edges["ben", "ana"]) == (2, 5)


def test_placeholders_make_nothing_alike(drafted, alike):
    graph = drafted("placeholders")
    assert "'[No author name available]'" in graph.notes
    assert "'NA'" in graph.notes
    assert alike("Port ranking") == set()
    assert alike("Tidal models") == {"Ferry networks", "Harbour survey"}


def test_columns_with_one_value_make_nothing_alike(drafted, alike):
    assert drafted("constant-column").relations.keys() == {"has_author"}
    assert alike("Ana Ruiz") == {"Ben Okoro"}


def test_one_missing_weight_leaves_the_others(drafted):
    graph = drafted("weight-dropped-na")
    assert list(graph.edges["na"].values()) == [5, 1, 4, 5]
    assert "na.csv, line 3" in graph.notes


def test_row_numbers_are_no_heads(tmp_path):
    edges = load(tmp_path, *files("triples-index-column"), format="triples").edges
    assert {name: set(pairs) for name, pairs in edges.items()} == {
        "treats": {("aspirin", "pain"), ("ibu", "pain"), ("ibu", "fever")}
    }


def test_dates_are_compared_as_dates_or_not_at_all(tmp_path, alike):
    folder = shutil.copytree(INPUTS / "where-dates", tmp_path / "files")
    load(tmp_path, folder / "s.toml")
    with pytest.raises(hinsearch.QueryError, match=r"dates in joined.*cannot be read.*date_format"):
        alike("Ana", "PP", where="joined>=2022-05-01")
    hinsearch.init(folder / "people.csv", folder / "k.csv", output=tmp_path / "s.toml")
    load(tmp_path, tmp_path / "s.toml")
    assert alike("Ana", "people -people_people-> people", where="joined>=2022-05-01") == {"Ben", "Dev"}


def test_the_volumes_of_a_conference_are_one_venue(drafted, alike):
    drafted("bibliographies/dblp_volumes.xml")
    assert alike("Ona Brell", "APVPA") == {"Tavi Morn"}


@pytest.mark.parametrize("name", ["dblp_disambiguation.xml", "openalex_null_author.jsonl"])
def test_nobody_is_no_coauthor(drafted, alike, name):
    assert drafted(f"bibliographies/{name}").sizes["author"] == 2
    assert alike("Ona Brell", "APAPA") == set()


def test_titles_lose_their_markup(drafted):
    graph = drafted("bibliographies/openalex_markup.jsonl")
    assert graph.nodes["paper:W1"]["name"] == "Growth of Zorbia in CO2 & brine"
    assert graph.of_type("term").keys().isdisjoint(["sub", "scp", "amp", "i"])
