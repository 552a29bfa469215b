"""Events as they are read from a store, and the comparison of all aligners that fit one."""

from datetime import UTC, datetime

import numpy as np
import pytest
from scipy import sparse

import hinsearch
from hinsearch.align.sides import problem_of
from hinsearch.align.task import task_for
from hinsearch.aligners.common.histories import sequences
from hinsearch.support import plugins

SCHEMA = """
[types.writer]
[types.walker]
[types.photo]
[types.moment]
[types.post]
file = "posts.csv"
attributes = ["date", "text", "lat", "lon"]
[relations.wrote]
from = "writer"
to = "post"
file = "wrote.csv"
[relations.shows]
from = "post"
to = "photo"
file = "shows.csv"
[relations.visited]
from = "walker"
to = "moment"
file = "visits.csv"
source = "user"
latitude = "lat"
longitude = "lon"
time = "time"
[relations.same_as]
from = "writer"
to = "walker"
file = "same.csv"
"""
FILES = {
    "schema.toml": SCHEMA,
    "posts.csv": "id,date,text,lat,lon\n"
    "late,2021-05-02,The harbour at night,53.541,9.984\nundated,,Harbour,,\n"
    "early,2020-01-01,Harbour cranes,,\nother,2020-06-01,Alps,,\n",
    "wrote.csv": "source,target\nann,late\nann,undated\nann,early\nbo,other\n",
    "shows.csv": "source,target\nlate,ship\n",
    "visits.csv": "user,time,lat,lon\na,2021-05-02T20:00,53.54,9.98\na,2019-03-01T08:00,48.1,11.6\n"
    "b,2020-06-01T09:00,47.4,11\n",
    "same.csv": "source,target\nann,a\nbo,b\n",
}


@pytest.fixture
def graph(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    hinsearch.load(tmp_path / "events.hin", tmp_path / "schema.toml")
    with hinsearch.open(tmp_path / "events.hin") as opened:
        yield opened


def read(graph):
    return problem_of(task_for(graph._network(), "same_as", None)).read_events()


def days(events):
    return [datetime.fromtimestamp(time, UTC).date().isoformat() for time in events.times]


def test_dated_posts_and_check_ins_come_in_order_of_time(graph):
    posts, visits = read(graph)
    assert days(posts) == ["2020-01-01", "2020-06-01", "2021-05-02"]
    assert days(visits) == ["2019-03-01", "2020-06-01", "2021-05-02"]
    assert posts.owned.toarray().tolist() == visits.owned.toarray().tolist() == [[1, 0, 1], [0, 1, 0]]


def test_words_and_places_are_numbered_alike_on_both_sides(graph):
    posts, visits = read(graph)
    assert (posts.words @ posts.words.T).toarray().tolist() == [[2, 0, 1], [0, 1, 0], [1, 0, 2]]
    assert visits.words.shape == posts.words.shape and not visits.words.nnz
    assert (posts.places @ visits.places.T).toarray().tolist() == [[0, 0, 0], [0, 0, 0], [0, 0, 1]]


def test_vectors_and_images_come_from_embed(graph):
    graph.embed("post", vectors=np.eye(4))
    graph.embed("photo", vectors=[[0, 1]])
    posts, visits = read(graph)
    assert posts.vectors.argmax(axis=1).tolist() == [2, 3, 0]
    assert posts.images.tolist() == [[0, 0], [0, 0], [0, 1]]
    assert visits.vectors.shape == (3, 0)


def test_a_year_dates_an_event(graph):
    graph.add(node="post:undated", set={"year": 1999})
    assert days(read(graph)[0])[0] == "1999-01-01"


def test_sequences_thin_long_histories_and_repeat_short_ones():
    owned = sparse.csr_array([[1, 1, 1, 1, 1, 1, 1, 1], [0, 1, 0, 0, 0, 0, 1, 0], [0] * 8])
    assert sequences(owned, 4).tolist() == [[1, 3, 5, 7], [1, 1, 6, 6], [8] * 4]
    assert sequences(owned, 4, start=0.5)[0].tolist() == [4, 5, 6, 7]


def test_all_compares_the_aligners_that_fit_and_says_what_the_others_lack(graph, monkeypatch):
    some = {name: plugins.installed("aligner")[name] for name in ("metapath", "hydra", "usernet", "mag")}
    monkeypatch.setattr(plugins, "installed", lambda kind: some)
    table = graph.evaluate_alignment("same_as", hide=0.5, method="all")
    assert [row["method"] for row in table.records()] == ["metapath"]
    notes = {note.split()[0]: note for note in table.notes}
    assert "with words" in notes["hydra"] and "hinsearch embed" in notes["usernet"] and "edges" in notes["mag"]
