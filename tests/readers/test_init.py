"""Drafted schemas make sense, and load as they are."""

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
    ],
)
def test_a_draft_loads_as_it_is(tmp_path, tables, expected):
    for name, text in tables.items():
        (tmp_path / name).write_text(text)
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
