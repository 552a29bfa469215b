import pytest

from hinsearch import QueryError, TooLargeError
from hinsearch.model.conditions import parse_conditions
from hinsearch.model.metapath import enumerate_paths
from hinsearch.model.parsing import parse_path
from hinsearch.model.schema import NodeType, Relation, Schema
from hinsearch.model.spelling import in_words, spell


def schema_of(types, *relations):
    kinds = [NodeType(*kind.split("=")) for kind in types.split(",")]
    return Schema({kind.name: kind for kind in kinds}, {r.name: r for r in relations}, {"paper": ("year", "kind")})


WRITES, APPEARS = Relation("writes", "author", "paper"), Relation("published_in", "paper", "venue")
PLAIN = schema_of("author,paper,venue", WRITES, APPEARS)
AWKWARD = schema_of(
    "author,paper,venue,award,research field,pre-print=PP",
    WRITES,
    APPEARS,
    Relation("reviews", "author", "paper"),
    Relation("cites", "paper", "paper", directed=True),
    Relation("co-works", "author", "author"),
    Relation("wins", "author", "award"),
    Relation("is in", "paper", "research field"),
    Relation("precedes", "pre-print", "paper"),
)


@pytest.mark.parametrize(
    "text",
    [
        "APVPA",
        "apvpa",
        "A-P-V-P-A",
        " author - Paper-venue-paper-author ",
        "author -writes-> paper -published_in-> venue <-published_in- paper <-writes- author",
        "author-writes->paper-venue-paper<-writes-author",
    ],
)
def test_all_spellings_give_one_path(text):
    assert spell(parse_path(text, PLAIN), PLAIN) == "APVPA"


@pytest.mark.parametrize("schema", [PLAIN, AWKWARD])
def test_every_path_reads_back_from_its_spelling(schema):
    paths = [path for a in schema.types for b in schema.types for path in enumerate_paths(schema, a, b, 3)]
    assert len(set(paths)) == len(paths) > 10
    assert [parse_path(spell(path, schema), schema) for path in paths] == paths


def test_conditions_are_part_of_a_path():
    path = parse_path("author-paper[year >= 2015 and kind='a, b-c]']-author", PLAIN)
    assert spell(path, PLAIN) == 'AP[kind="a, b-c]",year>=2015]A'
    assert parse_path(spell(path, PLAIN), PLAIN) == path
    assert path.symmetric
    assert not parse_path("AP[year>=2015]VPA", PLAIN).symmetric


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("author-papr", "Unknown type 'papr'. Did you mean 'paper'"),
        ("VPX", "No type has the letter 'X'"),
        ("author-venue", "No such step leads from author to venue"),
        ("author -wrote-> paper", "Unknown relation 'wrote'. Did you mean 'writes'"),
        ("paper -writes-> author", "paper <-writes- author"),
        ("author-paper", "'author -writes-> paper' or 'author -reviews-> paper'"),
        ("AA", "ambiguous.*author-author.*author-award"),
        ("V", "at least two types"),
        ("venue-", "must end with a type"),
        ("", "must end with a type"),
        ("VP[yaer>1]", "Unknown paper attribute 'yaer'. Did you mean 'year'"),
        ("VP[year]", "Cannot read the condition"),
    ],
)
def test_a_bad_path_is_refused_with_its_cause(text, message):
    with pytest.raises(QueryError, match=message):
        parse_path(text, AWKWARD)


def test_a_very_long_path_is_refused():
    with pytest.raises(TooLargeError, match="up to 16 steps"):
        parse_path("AP" * 20, PLAIN)


@pytest.mark.parametrize(
    ("condition", "passing", "failing"),
    [
        ("year>=2015", [2015, "2016", "10000"], [2014, "999", "n/a", None]),
        ("year=2015", [2015, "2015.0"], [2016, None]),
        ("year!=2015", [2016, "n/a"], [2015, None]),
        ("kind=short paper", ["short paper"], ["short"]),
        ("kind~ART", ["article"], ["book"]),
        ("kind>=2020-03-01", ["2020-11-01"], ["2019-12-31"]),
        ("id=7", ["7"], ["007", "7.0"]),
    ],
)
def test_conditions(condition, passing, failing):
    (parsed,) = parse_conditions(condition, "paper", PLAIN)
    assert [value for value in passing + failing if parsed.holds(value)] == passing


def test_meanings_in_words():
    assert in_words(parse_path("APVPA", PLAIN)).startswith("authors that share venues, through their papers")
    assert in_words(parse_path("APAPA", PLAIN)).startswith("authors linked to the same authors, through their papers")
    assert in_words(parse_path("AP[year>2000]V", PLAIN)).startswith("the venues of this author's papers with year>2000")
    assert in_words(parse_path("APAPV", PLAIN)).startswith("the venues of papers that share authors with this author's")
    meanings = [in_words(path) for path in enumerate_paths(AWKWARD, "paper", "paper", 3)]
    assert len(set(meanings)) == len(meanings)
