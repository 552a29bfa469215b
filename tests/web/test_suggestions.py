"""The finder's shortcuts, against reading every name."""

import random

import pytest
from rapidfuzz.distance import OSA

import hinsearch
from hinsearch.nodes import finder


def fits(asked, word):
    typos = 0 if len(asked) < 3 else 1 if len(asked) < 7 else 2
    return asked in word or OSA.distance(asked, word) <= typos


@pytest.mark.parametrize("seed", range(3))
def test_every_name_that_fits_each_word_is_found(build, seed):
    rng = random.Random(seed)

    def word():
        return "".join(rng.choices("abcdжз", k=rng.randint(1, 8)))

    names = [f"{word()} {word()}" for _ in range(150)]
    graph = build({"knows person person": "0-1"}, {"person": [("id", "name"), *enumerate(names)]})
    for _ in range(60):
        asked = [word() for _ in range(rng.randint(1, 2))]
        expected = {name for name in names if all(any(fits(a, own) for own in name.split()) for a in asked)}
        expected |= {name for name in names if name.replace(" ", "") == "".join(asked)}
        assert {match.name for match in graph.find(" ".join(asked), k=len(names))} == expected


def test_numbers_are_found_whole_or_begun_and_the_best_connected_lead(build):
    names = ["room 12", "room 123", "room 312", "room 13", "room 124", "room b12"]
    graph = build({"joins place place": "4-0 4-2 4-3"}, {"place": [("id", "name"), *enumerate(names)]})
    assert [match.name for match in graph.find("12")] == ["room 12", "room 124", "room 123", "room b12"]


def test_an_alignments_guesses_do_not_count_as_links(odd_store):
    with hinsearch.open(odd_store) as graph:
        assert [match.known for match in graph.lookup("author:4", k=1)] == [False]
        assert graph.find("Author 4", type="author")[0].edges == len(graph.similar("author:4", "AP"))


def test_types_that_are_indexed_side_by_side_split_names_at_every_sign(build, monkeypatch):
    monkeypatch.setattr(finder, "MANY_NAMES", 0)
    names = [f"{start}{chr(code)}ZED" for start in ("Ab", "Åb") for code in range(33, 128)]
    tables = {kind: [("id", "name"), *enumerate(names)] for kind in ("person", "place")}
    graph = build({"visits person place": "0-1"}, tables | {"nothing": [("id", "name")]})
    found = {(match.type, match.name) for match in graph.find("zed ab", k=1000) if match.score > 0.9}
    assert found == {(kind, name) for kind in tables for name in names if not name[2].isalnum()}
