"""Guess which columns of a table hold its ids, names, weights, coordinates and the ends of its edges."""

from hinsearch.readers.drafting.sheets import Field, Sheet
from hinsearch.readers.tables.base import matches
from hinsearch.readers.tables.numbers import WRITTEN_WITH

ENDS = {"source": "target", "from": "to", "src": "dst", "head": "tail", "start": "end"}
NAMES = ("name", "full_name", "company_name", "last_name", "title", "label", "username", "screen_name")
WEIGHTS = ("weight", "count", "plays", "rating", "score", "strength")
NOT_WEIGHTS = ("year", "time", "date", "id", "type", "order", "position", "rank", "index")
TEXTS = ("text", "plot", "abstract", "description", "overview", "summary", "bio", "body", "post", "review")

Pair = tuple[Field, Field]


def id_of(sheet: Sheet) -> Field | None:
    stated = sheet.named("id", f"{sheet.kind}_id", "key")
    if stated and stated.full:
        return stated
    first = sheet.fields[0]
    candidates = [*(each for each in sheet.fields if each.named_as_id), name_of(sheet)]
    if not first.measurement or first.mostly(r"^\d+$"):
        candidates.insert(0, first)
    return next((each for each in candidates if each and each.unique and each.name != "year"), None)


def name_of(sheet: Sheet) -> Field | None:
    if not sheet.has_header:
        return next((second for second in sheet.fields[1:2] if not second.measurement), None)
    if named := sheet.named(*NAMES, f"{sheet.kind}_name", f"{sheet.kind}_title"):
        return named
    like_the_file = sheet.named(sheet.kind)
    return like_the_file if like_the_file and not like_the_file.numeric else None


def coordinates_of(sheet: Sheet) -> Pair | None:
    north, east = sheet.named("lat", "latitude"), sheet.named("lon", "lng", "long", "longitude")
    return (north, east) if north and east and north.numeric and east.numeric else None


def ends_of(sheet: Sheet, other_kinds: set[str]) -> Pair | None:
    """The two columns that make a table one of edges, if it is one. Other tables suggest the `other_kinds`."""
    for names in ENDS.items():
        source, target = (sheet.named(name, f"{name}_id") for name in names)
        if source and target and source.full and not sheet.named("name", "title"):
            return source, target
    if len(sheet.fields) < 2 or not sheet.fields[0].full or sheet.named("id"):
        return None
    first, second, *rest = sheet.fields
    if first.name.startswith("cited") and second.name.startswith("citing"):
        return second, first
    if (place := coordinates_of(sheet)) and not first.unique and first not in place:
        return first, place[0]
    if second.name in TEXTS and not first.unique:
        return first, second
    if not sheet.has_header:
        return _ends_without_header(first, second, rest)
    if name_of(sheet) or (first.unique and first.kind == sheet.kind):
        return None
    keys = not first.unique and all(end.named_as_id or end.kind in other_kinds for end in (first, second))
    narrow = len(rest) <= 2 and all(each.measurement for each in rest)
    single = not (second.separator or second.holds_lists or second.name in TEXTS)
    return (first, second) if keys or (narrow and single) else None


def _ends_without_header(first: Field, second: Field, rest: list[Field]) -> Pair | None:
    triples = len(rest) == 1 and not (second.numeric or rest[0].numeric or first.unique)
    if triples:
        return first, rest[0]
    ids_with_names = not second.repeats and first.numeric != second.numeric
    holds_nodes = first.unique and (ids_with_names or not all(each.numeric for each in rest))
    return None if holds_nodes else (first, second)


def weight_of(sheet: Sheet, ends: Pair) -> Field | None:
    rest = [each for each in sheet.fields if each not in ends]
    weight = sheet.named(*WEIGHTS) or (rest[0] if len(rest) == 1 else None)
    if weight is None or weight in ends or any(word in weight.name for word in NOT_WEIGHTS):
        return None
    readable = any(matches(weight.cells, pattern).all() for pattern in WRITTEN_WITH.values())
    return weight if readable and not matches(weight.cells, "^-").any() else None


def doubtful_decimal_sign(sheet: Sheet) -> str | None:
    """The likelier decimal sign, where a column has only numbers that can be read in two ways."""
    signs, likelier = ("[.,]", ",") if sheet.semicolons else (",", ".")
    for field in sheet.fields:
        signed = field.numeric and matches(field.sample, signs).any()
        if signed and all(matches(field.filled, pattern).all() for pattern in WRITTEN_WITH.values()):
            return likelier
    return None
