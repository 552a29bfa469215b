"""Guess which columns of a table hold its ids, names, weights, coordinates and the ends of its edges."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.readers.drafting.fields import DATE, NUMBER, Field
from hinsearch.readers.drafting.sheets import Sheet
from hinsearch.readers.schemas.reading import WEIGHT_HEADINGS
from hinsearch.readers.tables.base import matches
from hinsearch.readers.tables.numbers import MIN_TIME, WRITTEN_WITH, floats

ENDS = {
    **{"source": "target", "from": "to", "src": "dst", "head": "tail", "start": "end"},
    **{"subject": "object", "from_node": "to_node"},
}
NAMES = ("name", "full_name", "company_name", "last_name", "title", "label", "username", "screen_name")
FOREIGN_NAMES = ("titel", "titre", "titulo", "título", "titolo", "nom", "nombre", "nome")
# Ids that a row has of its own.
KEYS = ("eid", "ut", "pmid", "uuid", "doi", "isbn", "asin", "sku", "tconst")
NOT_IDS = ("year", "first_name", "last_name")
# What a row of a wide table may be, and what it may have several of.
WORKS = ("film", "movie", "series", "show", "book", "song", "track", "game", "paper", "article", "document", "product")
PEOPLE = ("user", "person", "people", "member", "employee", "customer")
# Parts that people play.
ROLES = ("friend", "follower", "followee", "author", "owner", "manager", "sender", "recipient", "actor", "director")
THINGS = (*WORKS, *PEOPLE, *ROLES, "item", "artist", "tag", "genre", "venue", "conf", "term", "group", "gene", "drug")
NOT_WEIGHTS = ("year", "time", "date", "id", "type", "order", "position", "rank", "index")
TEXTS = ("text", "plot", "abstract", "description", "overview", "summary", "bio", "body", "post", "review")

Pair = tuple[Field, Field]


def id_of(sheet: Sheet) -> Field | None:
    stated = sheet.named("id", f"{sheet.kind}_id", "key")
    if stated and stated.full and len(stated.filled) + 1 >= len(stated.cells):
        return stated
    first = sheet.fields[0]
    own = first.kind not in ROLES or first.kind == sheet.kind or not name_of(sheet)
    leading = [first] if own and (not first.measurement or first.mostly(r"^(\d+$|http)")) else []
    keys = [each for each in sheet.fields if each.name in KEYS]
    others = [each for each in sheet.fields if each.named_as_id and each.kind not in ROLES]
    candidates = [*leading, *keys] if first.named_as_id else [*keys, *leading]
    usable = (
        each for each in (*candidates, *others, name_of(sheet)) if each and each.unique and each.name not in NOT_IDS
    )
    return next((each for each in usable if not _is_list(each) or each is name_of(sheet)), None)


def name_of(sheet: Sheet) -> Field | None:
    if not sheet.has_headings:
        return next((second for second in sheet.fields[1:2] if not second.measurement), None)
    first = sheet.fields[0]
    kinds = (sheet.kind, *([first.kind] if first.named_as_id and first.unique else []))
    own = [f"{kind}_{part}" for kind in kinds for part in ("name", "title")]
    if named := sheet.named(*NAMES, *own, *FOREIGN_NAMES):
        return named
    if (like_the_file := sheet.named(*kinds)) and not like_the_file.numeric:
        return like_the_file
    if len(sheet.fields) == 2 and first.unique and _are_names(first, sheet.fields[1]):
        return sheet.fields[1]
    title = re.compile(rf"({'|'.join(WORKS)})(_name|_title)?|(primary|original)_title")
    return next(
        (each for each in sheet.fields if title.fullmatch(each.name) and not (each.numeric or each.repeats)), None
    )


def names_by_id(sheet: Sheet) -> dict[Field, Field]:
    """For each column such as author_id, the one beside it with the names, such as author_name."""
    pairs = {}
    for place, ids in enumerate(sheet.fields):
        if ids.named_as_id and ids.kind not in ("id", "key"):
            stem = re.sub(r"_(ids?|key)", "", ids.name)
            found = sheet.named(re.sub(r"(?<=_)(id|key)", "name", ids.name), f"{stem}_title", stem, f"{stem}s")
            # A bare title that follows an id which comes again and again is that id's.
            bare = [each for each in sheet.fields[place + 1 : place + 2] if each.name in ("name", "title")]
            found = found or next((each for each in bare if ids.repeats and _determines(ids, each)), None)
            if found and not found.measurement:
                pairs[ids] = found
    return pairs


def _determines(one: Field, other: Field) -> bool:
    return len(pa.table({"one": one.cells, "other": other.cells}).group_by(["one", "other"]).aggregate([])) == len(
        one.values
    )


def _is_list(field: Field) -> bool:
    return field.holds_lists or field.separator is not None


def coordinates_of(sheet: Sheet) -> Pair | None:
    north, east = sheet.named("lat", "latitude"), sheet.named("lon", "lng", "long", "longitude")
    return (north, east) if north and east and north.numeric and east.numeric else None


def holds_bare_triples(sheet: Sheet) -> bool:
    """Whether it has no header, and three columns with words that come again in the middle, perhaps after an index."""
    fields = sheet.fields
    if len(fields) == 4 and fields[0].numeric and fields[0].unique:
        fields = fields[1:]
    if sheet.has_headings or len(fields) != 3 or not all(each.full for each in fields):
        return False
    head, relation, tail = fields
    weighted = tail.numeric and not head.numeric
    return (
        not (relation.numeric or weighted)
        and relation.repeats
        and relation.distinct <= max(head.distinct, tail.distinct)
    )


def ends_of(sheet: Sheet, other_kinds: set[str]) -> Pair | None:
    """The two columns that make a table one of edges, if it is one. Other tables suggest the `other_kinds`."""
    for pair in ENDS.items():
        source, target = (sheet.named(f"{name}_id", name) for name in pair)
        if source and target and len(source.filled) and not source.mostly(DATE) and not sheet.named("name", "title"):
            return source, target
    weighted = sheet.named(*WEIGHT_HEADINGS)
    names = names_by_id(sheet).values()
    # The ends come first, unless a weight or a time stands before them.
    fields = sorted(
        (each for each in sheet.fields if each not in names),
        key=lambda each: bool(weighted) and (each is weighted or each.name in ("time", "timestamp", "date")),
    )
    if (own := sheet.named("id")) and not (weighted and own is fields[0] and not name_of(sheet)):
        return None
    fields = fields[1:] if own else fields
    if len(fields) < 2 or len(fields[0].filled) < len(fields[0].cells) / 2:
        return None
    first, second, *rest = fields
    if first.name.startswith("cited") and second.name.startswith("citing"):
        return second, first
    if (place := coordinates_of(sheet)) and not first.unique and first not in place:
        return first, place[0]
    if second.name in TEXTS and not first.unique:
        return first, second
    if not sheet.has_headings:
        return _ends_without_header(first, second, rest)
    refer = [end.named_as_id or end.kind in other_kinds or (weighted and end.kind in THINGS) for end in (first, second)]
    name = name_of(sheet)
    if first.unique and (first.kind == sheet.kind or name or (not rest and not refer[1] and _are_names(first, second))):
        return None
    if all(refer) and not first.unique and (name is None or name in names or name in (first, second)):
        return first, second
    # A title that comes again in most rows is an end, as in a row for each film and actor.
    if own or (name and name not in names and not (name in (first, second) and name.distinct < 0.7 * len(name.cells))):
        return None
    narrow = len(rest) <= 2 and all(each.measurement for each in rest)
    names_nothing = second.measurement and (second is weighted or second.mostly(DATE) or second.name in ("year", "age"))
    return (first, second) if narrow and not (_is_list(second) or second.name in TEXTS or names_nothing) else None


def _are_names(ids: Field, names: Field) -> bool:
    return (ids.numeric or ids.named_as_id) and not (
        names.numeric
        or names.repeats
        or names.kind in THINGS
        or names.named_as_id
        or _is_list(names)
        or names.name in TEXTS
    )


def _ends_without_header(first: Field, second: Field, rest: list[Field]) -> Pair | None:
    ids_with_names = not second.repeats and first.numeric != second.numeric
    holds_nodes = first.unique and (ids_with_names or not all(each.measurement for each in rest))
    return None if holds_nodes else (first, second)


def weight_of(sheet: Sheet, ends: Pair) -> Field | None:
    """The column that is meant as the weight. Not all its values need be fit for one."""
    names = names_by_id(sheet).values()
    rest = [each for each in sheet.fields if each not in ends and each not in names]
    if named := next((each for name in WEIGHT_HEADINGS for each in rest if name in each.name.split("_")), None):
        return named if matches(named.sample, NUMBER).any() else None
    numbers = [each for each in rest if each.numeric and not holds_times(each)]
    numbers = [each for each in numbers if not any(word in each.name for word in NOT_WEIGHTS)]
    return numbers[0] if len(numbers) == 1 or (numbers and not sheet.has_headings) else None


def holds_times(field: Field) -> bool:
    return field.numeric and bool((floats(field.sample) >= MIN_TIME).all())


def holds_ratings(sheet: Sheet, ends: Pair) -> bool:
    """Whether a table without headings is like MovieLens's: user, item, a mark up to 10, and perhaps a time."""
    if not (weight := weight_of(sheet, ends)) or not weight.mostly(r"^(10|\d)([.,][05])?$") or weight.distinct < 2:
        return False
    if matches(weight.values, "^-").any():
        return False
    # A user who rates the item of the same number would be a loop.
    loops = pc.any(pc.equal(ends[0].cells, ends[1].cells)).as_py()
    return bool(loops or any(map(holds_times, sheet.fields[2:])) or re.search("rating|review|user", sheet.stem))


def has_some_edges_both_ways(source: Field, target: Field) -> bool:
    """An undirected list has each edge one way round, or each edge both ways."""
    forth, back = (
        pc.binary_join_element_wise(one.cells, other.cells, pa.scalar("\t", pa.large_string()))
        for one, other in ((source, target), (target, source))
    )
    return 0 < (pc.mean(pc.is_in(back, forth).filter(pc.not_equal(forth, back))).as_py() or 0) < 1


def decimal_sign(sheet: Sheet) -> tuple[str | None, bool]:
    """The decimal sign that the schema must state, if any, and whether it is a guess."""
    numbers = [each for each in sheet.fields if each.numeric and not each.named_as_id]
    signed = [each for each in numbers if matches(each.sample, "[.,]").any()]
    if not any(matches(each.sample, "[.,]" if sheet.semicolons else ",").any() for each in signed):
        return None, False
    fitting = [
        sign
        for sign, pattern in WRITTEN_WITH.items()
        if all((matches(each.values, pattern) | ~matches(each.values, NUMBER)).all() for each in signed)
    ]
    if len(fitting) == 2:
        return "," if sheet.semicolons else ".", True
    return next(iter(fitting), None), False
