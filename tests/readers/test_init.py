"""Drafted schemas make sense, and load as they are."""

import gzip
import json
import tomllib

import numpy as np
import pandas as pd
import pytest

import hinsearch
from hinsearch.ingest.init import init
from tests.readers.table_contents import contents_of, edges_of

FILMS = """id,title,year,director,genres,plot
1,Alien,1979,Scott,Horror|Sci-Fi,A crew meets a creature
2,Aliens,1986,Cameron,Action|Horror,
3,Heat,1995,,Action,A detective hunts a crew
"""


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        ({"films.csv": FILMS}, "film-director:2 film-genre:5 film-word:6"),
        (
            {"My films.csv": "Seen, 2024\n\n" + FILMS.replace(",", ";")},
            "my_film-director:2 my_film-genre:5 my_film-word:6",
        ),
        ({"r.csv": "Who,,What,\nsource,target,year,note\na,b,1,x\na,c,2,y\n"}, "node-node:2"),
        (
            {"shop.csv": 'id,name,brand,price\n1,Pen,Ace,$9.00\n2,Ink,Ace,$9.00\n3,Desk,Oak,"$1,200.00"\n'},
            "shop-brand:3",
        ),
        ({"shop.csv": "id;name;brand;price;tax\n1;Pen;Ace;9,50 €;7%\n2;Ink;Oak;9,50 €;19%\n"}, "shop-brand:2"),
        ({"films.csv": "title,genres\nHeat,a|b\nHeat,b\n"}, "film-genre:3"),
        ({"r.csv": "userId,movieId,rating,timestamp\n1,1,4.5,9\n1,2,3,9\n"}, "user-movie:2"),
        ({"r.csv": "user;artist;plays\nann;x;1,234\nbob;x;2\n"}, "user-artist:2"),
        ({"web.txt": "# A graph\n# From\tTo\n0\t1\n1\t2\n"}, "node-node:2"),
        ({"posts.csv": "user,text\n1,Good morning\n1,Good night\n"}, "user-word:3"),
        ({"web.txt": "1 2 0.5\n2 3 1\n"}, "node-node:2"),
        ({"friends.csv": "ann,bob\nbob,ann\n"}, "node-node:1"),
        ({"friends.csv": "user_id,friend_id\n1,2\n2,1\n1,3\n"}, "user-user:2"),
        (
            {"tags.csv": "userId,movieId,tag,time\n1,1,fun,9\n1,2,fun,8\n2,1,sad,7\n"},
            "tag_row-user:3 tag_row-movie:3 tag_row-tag:3",
        ),
        ({"users.csv": "id,name\n1,Ann\n2,Bob\n", "posts.csv": "id,title,author_id\n1,Hi,2\n2,Ho,1\n"}, "post-user:2"),
        ({"c.csv": "user,time,lat,lon\n1,2024-01-31,1,2\n1,2024-02-01,1,2\n"}, "user-place:1 user-moment:2"),
        (
            {
                "authors.csv": "id,name\na,Ann\nb,Bob\n",
                "articles.csv": "id,title,year\n1,Joins,2020\n2,Scans,2021\n",
                "writes.csv": "source,target\na,1\nb,1\n",
                "cites.csv": "citing,cited\n2,1\n",
            },
            "author-article:2 article-article:1",
        ),
        ({"t.csv": "actor_1,movie_title,actor_2\nAnn,Heat,Bo\nBo,Up,\nCy,Her,Ann\n"}, "movie-actor:5"),
        ({"films.csv": "title,actor\nHeat,Ann\nHeat,Bo\nUp,Cy\nUp,Ann\n"}, "film-actor:4"),
        ({"r.csv": "Who,,How\nuser,item,rating\n,,(stars)\nann,x,1\nbo,x,2\n"}, "user-item:2"),
        ({"r.csv": "rating,item,user\n1,x,ann\n2,x,bo\n3,y,bo\n"}, "item-user:3"),
        ({"r.csv": "user,item\n1,7\nNA,7\n,8\n2,NA\n"}, "user-item:1"),
        ({"r.csv": "source,target\nNA,a\nb,NA\nc,NA\n"}, "node-node:3"),
        ({"lands.csv": "id,name,region\nNA,Namibia,AF\nUS,USA,NA\nCA,Canada,NA\n"}, "land-region:3"),
        ({"books.csv": 'id,title,author\n1,A,"Ruiz, Ana"\n2,B,"Ruiz, Bo"\n3,C,Homer\n'}, "book-author:3"),
        ({"books.csv": ",year,tags\nEmma,1815,a|b\nUlysses,1922,b\n"}, "book-tag:3"),
        ({"paper_author.txt": "1\t1\n1\t2\n2\t1\n"}, "paper-author:3"),
        ({"g.tsv": "# Drug\tGene\n1\t1\n1\t2\n"}, "drug-gene:2"),
        ({"edges.csv": "source,target\na,b\nb,a\na,c\n"}, "node-node:3"),
        ({"UPPER.CSV.GZ": gzip.compress(b"user,item\nann,x\nbo,x\n")}, "user-item:2"),
        (
            {
                "employees.csv": "employeeID,lastName,reportsTo\n1,Ruiz,2\n2,Okoro,NULL\n",
                "shippers.csv": "shipperID,companyName\n1,Speedy\n2,United\n",
                "orders.csv": "orderID,employeeID,shipVia,freight\n10,1,2,3.5\n11,1,1,4.5\n",
            },
            "employee-employee:1 order-employee:2 order-shipper:2",
        ),
    ],
)
def test_a_draft_loads_as_it_is(tmp_path, tables, expected):
    for name, text in tables.items():
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    (tmp_path / "elsewhere").mkdir()
    schema = tmp_path / "elsewhere" / "schema.toml"
    relations = tomllib.loads(init([tmp_path / name for name in tables], output=schema))["relations"]
    found = contents_of(schema)
    assert [f"{keys['from']}-{keys['to']}:{len(found[name])}" for name, keys in relations.items()] == expected.split()


def test_a_parquet_file_with_lists_and_records(tmp_path):
    pd.DataFrame({"id": [1, 2], "tags": [["a", "b"], []], "more": [{"x": 1}, None]}).to_parquet(tmp_path / "t.parquet")
    init(tmp_path / "t.parquet", output=tmp_path / "s.toml")
    assert list(contents_of(tmp_path / "s.toml")["has_tag"]) == [("1", "a"), ("1", "b")]


def test_from_a_table_to_an_answer_without_harming_a_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "films.csv").write_text(FILMS)
    schema = tmp_path / "schema.toml"
    schema.write_text("mine")
    printed = cli("init", "films.csv").stdout
    assert "--replace" in cli("init", "films.csv", "-o", "schema.toml", code=1).stderr
    assert ".toml" in cli("init", "films.csv", "-o", "films.csv", "--replace", code=1).stderr
    assert schema.read_text() == "mine"
    cli("init", "films.csv", "-o", "schema.toml", "--replace")
    assert schema.read_text() == printed
    hinsearch.load("films.hin", schema)
    with hinsearch.open("films.hin") as graph:
        assert [(hit.name, hit.score) for hit in graph.similar("Alien", "FGF")] == [("Aliens", 0.5)]


@pytest.mark.parametrize("written", [str, json.dumps, lambda items: str(np.array(items))])
def test_lists_that_a_program_wrote_into_cells(tmp_path, written):
    lists = [["O'Brien", 'a "b", c'], [], ["Köln", "x\\y"], [7, 2024]]
    frame = pd.DataFrame({"id": range(4), "tags": map(written, lists), "crew": "[{'id': 1, 'name': 'x'}, {'id': 2}]"})
    frame.to_csv(tmp_path / "t.csv", index=False)
    init(tmp_path / "t.csv", output=tmp_path / "s.toml")
    expected = {(str(row), str(item)) for row, items in enumerate(lists) for item in items}
    assert set(contents_of(tmp_path / "s.toml")["has_tag"]) == expected
    with pytest.raises(hinsearch.InputError, match=r"line 2: .* is no list of texts or numbers"):
        edges_of(file=tmp_path / "t.csv", source="id", column="crew", split="[]")


def test_citations_point_to_the_cited_and_a_position_is_no_weight(tmp_path):
    (tmp_path / "cites.csv").write_text("cited,citing,order\n1,5,1\n1,6,2\n")
    (keys,) = tomllib.loads(init(tmp_path / "cites.csv"))["relations"].values()
    assert (keys["source"], keys["target"], "weight" in keys) == ("citing", "cited", False)


@pytest.mark.parametrize(
    "table",
    [
        "id,title,author_id,author_name\n1,Tides,7,Ana\n2,Ports,8,Ana\n",
        "id,title,author_ids,authors\n1,Tides,7;8,Ana;Ana\n2,Ports,8,Ana\n",
        "author_id,author_name,paper_id,paper_title\n7,Ana,1,Tides\n7,Ana,2,Ports\n8,Ana,2,Ports\n",
    ],
)
def test_an_id_and_its_name_are_one_node(tmp_path, table):
    (tmp_path / "papers.csv").write_text(table)
    init(tmp_path / "papers.csv", output=tmp_path / "s.toml")
    found = contents_of(tmp_path / "s.toml")
    assert found["author"] == [{"id": "7", "name": "Ana"}, {"id": "8", "name": "Ana"}]
    assert [paper["name"] for paper in found["paper"]] == ["Tides", "Ports"]


def test_numbered_rows_count_on_through_the_parts(tmp_path):
    parts = [tmp_path / "films (1).csv", tmp_path / "films (2).csv"]
    parts[0].write_text("title,genres,Year\nHeat,a|b,1986\n")
    parts[1].write_text("year,Genres,Title\n1995,b,Heat\n")
    init(parts, output=tmp_path / "s.toml")
    found = contents_of(tmp_path / "s.toml")
    assert [(film["id"], film["Year"]) for film in found["film"]] == [("1", 1986), ("2", 1995)]
    assert list(found["has_genre"]) == [("1", "a"), ("1", "b"), ("2", "b")]


def test_the_report_tells_sizes_columns_and_second_readings(cli, tmp_path):
    (tmp_path / "votes.csv").write_text('source,target,weight,"a\n[types.x]"\n1,2,-1,x\n2,3,1,y\n')
    report = " ".join(cli("init", tmp_path / "votes.csv", "-o", tmp_path / "s.toml").stderr.split())
    for said in ("node: 3 nodes", "votes: 2 edges", "[types.x]: not used", "such as '-1'", "write directed = false"):
        assert said in report
    assert list(tomllib.loads((tmp_path / "s.toml").read_text())["types"]) == ["node"]


def test_dates_that_fit_two_forms_are_left_to_the_user(tmp_path):
    (tmp_path / "t.csv").write_text("id,tags,day\n1,a|b,01/02/2020\n2,b,03/04/2020\n")
    text = init(tmp_path / "t.csv")
    assert "date_format" not in tomllib.loads(text)["types"]["t"]
    assert "%d/%m/%Y" in text
    assert "%m/%d/%Y" in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name,age\n1,Ann,31\n2,Bo,45\n", "no edges.*age is an attribute"),
        ("user,item,rating\n", "no edges"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "Save a matrix as a list of edges"),
        ("<html>\n<p>a,b</p>\n<p>a,c</p>\n", "is XML or HTML"),
        ('{"nodes": [],\n"links": [],\n"x": 1}', "is JSON"),
        ("Dear all, this is a letter.\nIt has some lines, and some commas.\n", "lines of text"),
        ("\0\1\2,3\n", "not utf-8 text"),
    ],
)
def test_nothing_is_drafted_for_what_gives_no_graph(tmp_path, text, message):
    (tmp_path / "t.txt").write_text(text)
    with pytest.raises(hinsearch.InputError, match=message):
        init(tmp_path / "t.txt", output=tmp_path / "s.toml")
    assert not (tmp_path / "s.toml").exists()


def test_two_tables_of_names_are_drafted_to_be_aligned(tmp_path):
    (tmp_path / "old.csv").write_text("id,name\n1,Ana Ruiz\n2,Ben Okoro\n3,Cleo Marsh\n")
    (tmp_path / "new.csv").write_text("id,name\na,Benjamin Okoro\nb,Ana M. Ruiz\nc,Dev Patel\n")
    text = init(tmp_path / "old.csv", tmp_path / "new.csv", output=tmp_path / "s.toml")
    assert "give no edges" in text
    hinsearch.load(tmp_path / "g.hin", tmp_path / "s.toml")
    with hinsearch.open(tmp_path / "g.hin") as graph:
        graph.align(between=["old", "new"])
        assert graph.lookup("old:1")[0].name == "Ana M. Ruiz"
