"""Names as people type them, and telling nodes apart."""

import csv
import json
import pickle
from collections import Counter

import pytest

import hinsearch
from tests.graphs import random_graph

PEOPLE = [
    "Jiawei Han 0001",
    "Michael Stonebraker",
    "Jennifer Widom",
    "Wei Wang",
    "Wei Wang 0011",
    "Wei Wang 0007",
    "Jeffrey D. Ullman",
    "Jeffrey S. Shulman",
    "Hector Garcia-Molina",
    "Hepatitis B virus",
    "C++",
    "Version 1.5",
    "Alexander Kim",
    "Alexandra Kim",
    "Ruiz, Ana",
]


@pytest.fixture
def people(build):
    writes = [(place, "joint") for place in range(len(PEOPLE))] + [(4, "own"), (6, "own")]
    relations = {"writes author paper": writes, "appears paper venue": "joint-ICDE own-STOC"}
    papers = [("id", "name", "year"), ("joint", "A title that is long enough to be a title", 1999)]
    papers.append(("own", "Another title that is long enough to be one", ""))
    return build(relations, {"author": [("id", "name"), *enumerate(PEOPLE)], "paper": papers})


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        ("JiaweiHan", "Jiawei Han 0001"),
        ("jiawei_han", "Jiawei Han 0001"),
        ("Mike Stonebraker", "Michael Stonebraker"),
        ("Jennifer A. Widom", "Jennifer Widom"),
        ("J. Widom", "Jennifer Widom"),
        ("Widom, Jennifer", "Jennifer Widom"),
        ("Ana Ruiz", "Ruiz, Ana"),
        ("A. Ruiz", "Ruiz, Ana"),
        ("Wei Wang 11", "Wei Wang 0011"),
        ("Jeff Ullman", "Jeffrey D. Ullman"),
        ("Jeffrey David Ullman", "Jeffrey D. Ullman"),
        ("Hector Garcia Molina", "Hector Garcia-Molina"),
    ],
)
def test_a_name_typed_otherwise_is_resolved_with_a_note(people, asked, meant):
    ranking = people.similar(asked, "APA")
    assert ranking.query.name == meant
    assert f"Took {asked!r} to mean {ranking.query}." in ranking.notes
    assert people.find(asked)[0].name == meant


@pytest.mark.parametrize("asked", ["Hepatitis virus", "C", "Version 15", "Jeffrey X. Ullman", "Wei Wang 12", "Widom"])
def test_another_name_is_not_taken_for_it(people, asked):
    with pytest.raises(hinsearch.QueryError, match="There is no node"):
        people.show(asked)


def test_a_change_guesses_no_name(people):
    with pytest.raises(hinsearch.QueryError, match="There is no node"):
        people.remove(node="Mike Stonebraker")


def test_candidates_come_with_what_tells_them_apart(people):
    with pytest.raises(
        hinsearch.QueryError, match=r"fits 2 nodes: Alexander Kim \(author:12\) \[1 paper · venue: ICDE"
    ):
        people.show("Alex Kim")
    with pytest.raises(
        hinsearch.QueryError, match=r"are: Jeffrey D. Ullman \(author:6\) \[2 papers · venues: ICDE, STOC"
    ):
        people.show("Jeffery Ulman")


def test_a_bare_name_tells_of_namesakes_whatever_their_numbers(people):
    (note,) = people.show("Wei Wang").notes
    assert "2 numbered namesakes, such as 'Wei Wang 0011', 'Wei Wang 0007'" in note
    assert not people.show("author:3").notes


def test_a_word_means_the_prominent_node_that_writes_it_so(sample):
    with hinsearch.open(sample) as graph:
        venue = graph.show("SIGMOD")
        word = graph.show("sigmod")
        assert (venue.node.key, word.node.key) == ("venue:SIGMOD Conference", "term:sigmod")
        assert "may also mean venue:SIGMOD Record or term:sigmod" in venue.notes[-1]
        assert "may also mean venue:SIGMOD Conference" in word.notes[-1]
        assert graph.similar("SIGMOD", "TPT").query.key == "term:sigmod"
        assert graph.show("XML").node.key == "term:xml"
        with pytest.raises(hinsearch.QueryError, match=r"fits 2 nodes: venue:SIGMOD Conference.*SIGMOD Record"):
            graph.similar("sigmod", "VPAPV")


def test_a_match_is_still_a_tuple_of_five(people):
    found = people.find("wei wang")
    ((kind, node_id, name, edges, score), *_) = found
    assert (kind, node_id, name, edges, score) == ("author", "3", "Wei Wang", 1, 1)
    about = "2 papers · venues: ICDE, STOC · with Jeffrey D. Ullman, Jiawei Han 0001"
    assert found[1].about == found.records()[1]["about"] == pickle.loads(pickle.dumps(found))[1].about == about
    assert people.find("long enough title")[0].about.startswith("year: 1999 · venue: ICDE · authors: Wei Wang 0011")


@pytest.mark.parametrize("seed", range(4))
def test_show_counts_as_the_edge_lists_do(build, seed):
    relations, nodes = random_graph(seed)
    graph = build({name: relations[name] for name in ("writes author paper", "appears paper venue")}, nodes)
    writes = {edge[:2] for edge in relations["writes author paper"]}
    appears = {edge[:2] for edge in relations["appears paper venue"]}
    for author, year in nodes["author"][1:]:
        profile = graph.show(f"author:{author}", k=100)
        groups = {group.path: {each.id: each.weight for each in group.nodes} for group in profile.neighbours}
        papers = {paper for writer, paper in writes if writer == author}
        assert profile.attributes == ({"year": year} if year else {})
        assert (set(groups.get("AP", ())), profile.edges) == (papers, len(papers))
        assert groups.get("APA", {}) == Counter(other for other, paper in writes if paper in papers and other != author)
        assert groups.get("APV", {}) == Counter(venue for paper, venue in appears if paper in papers)
        assert [group.total for group in profile.neighbours] == list(map(len, groups.values()))


def test_show_names_relations_where_types_do_not_tell(build):
    relations = {f"r{number} node node directed": f"x{number}-y{number}" for number in range(60)}
    graph = build({**relations, "born_in node node directed": "ada-london", "knows node node directed": "bob-ada"})
    profile = graph.show("ada")
    assert {group.kind: group.nodes[0].id for group in profile.neighbours} == {
        "born in": "london",
        "knows (incoming)": "bob",
    }
    for group in profile.neighbours:
        assert graph.similar("ada", group.path)[0].id == group.nodes[0].id


def test_show_on_the_command_line(cli, sample):
    text = cli("show", sample, "Jennifer Widom", "-k", 1).stdout
    assert text.startswith("Jennifer Widom (author:204), with 36 edges\n\npapers (1 of 36)\n")
    assert "other authors of its papers (1 of " in text
    answer = json.loads(cli("show", sample, "Jennifer Widom", "--json").stdout)
    rows = csv.DictReader(cli("show", sample, "Jennifer Widom", "--csv").stdout.splitlines())
    assert [row["id"] for row in rows] == [node["id"] for group in answer["neighbours"] for node in group["nodes"]]
