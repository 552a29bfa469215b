"""Guess a schema from tables: which hold nodes, which hold edges, and which columns name further nodes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hinsearch.readers.columns import matches
from hinsearch.readers.decimals import WRITTEN_WITH
from hinsearch.readers.draft_text import Draft, Keys, unused
from hinsearch.readers.sheets import Field, Sheet, singular

ENDS = (("source", "target"), ("from", "to"), ("src", "dst"), ("head", "tail"), ("start", "end"))
NAMES = ("name", "title", "label", "full_name", "username", "screen_name")
WEIGHTS = ("weight", "count", "plays", "rating", "score", "strength")
TEXTS = ("text", "plot", "abstract", "description", "overview", "summary", "bio", "body", "post", "review")
MUTUAL = ("friend", "coauthor", "co_author", "collaborat", "similar", "undirected", "edge")
LEAST_WORDS_IN_PROSE = 6


class NodeSheet(NamedTuple):
    sheet: Sheet
    id: Field | None
    name: Field | None


class Drafter:
    """`folder` is where the schema will stand."""

    def __init__(self, sheets: Sequence[Sheet], folder: Path) -> None:
        self.folder, self.draft = folder, Draft()
        self.nodes: dict[str, NodeSheet] = {}
        self.wide = len(sheets) == 1
        kinds = {singular(sheet.stem) for sheet in sheets}
        edges = [(sheet, _ends(sheet, kinds - {singular(sheet.stem)})) for sheet in sheets]
        self.networks = sum(bool(ends and _place(sheet)) for sheet, ends in edges)
        for sheet in (sheet for sheet, ends in edges if not ends):
            self._add_type(sheet)
        for sheet, ends in edges:
            if ends and (place := _place(sheet)) and ends[1] is place[0]:
                self._add_checkins(sheet, ends[0], *place)
            elif ends:
                self._add_edges(sheet, *ends)
        for kind, nodes in self.nodes.items():
            self._add_columns(kind, nodes)

    def _file(self, sheet: Sheet) -> Keys:
        path = sheet.path
        near = not path.is_absolute() or path.is_relative_to(self.folder.absolute())
        relative = os.path.relpath(path.parent.resolve() / path.name, self.folder.resolve())
        decimal = {"decimal": sign} if (sign := _doubtful_sign(sheet)) else {}
        return {"file": Path(relative if near else path).as_posix(), **sheet.options, **decimal}

    def _add_type(self, sheet: Sheet) -> None:
        key, name = _id(sheet), _name(sheet)
        by_key = key and key.named_as_id and key.kind not in ("id", "key") and self.wide
        kind = unused(key.kind if key and by_key else singular(sheet.stem), self.draft.types)
        self.nodes[kind] = NodeSheet(sheet, key, name)
        keys = {"id": key.column} if key else {"numbered": True}
        self.draft.types[kind] = {**self._file(sheet), **keys, **({"name": name.column} if name else {})}
        if sheet.partial:
            self.draft.types[kind]["attributes"] = [each.column for each in sheet.fields if each not in (key, name)]

    def _add_columns(self, kind: str, nodes: NodeSheet) -> None:
        for field in nodes.sheet.fields:
            keys = {"column": field.column}
            if field is nodes.name:
                if self.wide and field.words_per_cell >= LEAST_WORDS_IN_PROSE:
                    self.draft.relate(f"{field.name}_words", kind, "word", {"words": field.column})
            elif field is nodes.id or (field.measurement and not field.named_as_id and field.kind not in self.nodes):
                continue
            elif field.holds_lists or (field.separator and field.name not in TEXTS):
                split = {} if field.holds_lists else {"split": field.separator}
                self.draft.relate(f"has_{field.kind}", kind, field.kind, keys | split)
            elif field.name in TEXTS or (field.words_per_cell >= LEAST_WORDS_IN_PROSE and not field.repeats):
                self.draft.relate(f"{field.name}_words", kind, "word", {"words": field.column})
            elif field.kind in self.nodes.keys() - {kind} or field.repeats or (self.wide and not field.named_as_id):
                self.draft.relate(f"has_{field.kind}", kind, field.kind, keys)
        if place := _place(nodes.sheet):
            self.draft.relate("located_at", kind, "place", {"latitude": place[0].column, "longitude": place[1].column})

    def _add_checkins(self, sheet: Sheet, user: Field, north: Field, east: Field) -> None:
        keys = {**self._file(sheet), "source": user.column, "latitude": north.column, "longitude": east.column}
        # Several files of check-ins are taken for as many networks, unless a table lists their users.
        kind = self._listed(user, sheet, 0) or (sheet.stem if self.networks > 1 else user.kind)
        self.draft.relate(f"{sheet.stem}_places", kind, "place", keys)
        if (time := sheet.named("time", "timestamp", "datetime")) and time.mostly(r"^(\d{4}-|\d{9,10}$)"):
            self.draft.relate(f"{sheet.stem}_moments", kind, "moment", keys | {"time": time.column})

    def _add_edges(self, sheet: Sheet, source: Field, target: Field) -> None:
        keys = {**self._file(sheet), "source": source.column}
        if target.name in TEXTS:
            kind = self._listed(source, sheet, 0) or source.kind
            self.draft.relate(f"{sheet.stem}_words", kind, "word", keys | {"words": target.column})
            return
        keys["target" if target.full and not target.holds_lists else "column"] = target.column
        if weight := _weight(sheet, (source, target)):
            keys["weight"] = weight.column
        directed = not any(word in sheet.stem for word in MUTUAL)
        self.draft.relate(sheet.stem, *self._end_types(sheet, source, target), keys, directed)

    def _end_types(self, sheet: Sheet, source: Field, target: Field) -> tuple[str, str]:
        # Headings such as citing and cited name two roles of one type.
        roles = source.kind[:3] == target.kind[:3] and _unlisted(source) != "node"
        kinds = [self._listed(end, sheet, side, roles) or _unlisted(end) for side, end in enumerate((source, target))]
        listed = [kind for kind in kinds if kind in self.nodes]
        overlapping = not source.numeric and source.share_among(target) + target.share_among(source) > 0.6
        if len(listed) < 2 and (roles or overlapping):
            kinds = (listed or kinds)[:1] * 2
        elif "node" in kinds and kinds[0] != kinds[1] and "node" not in self.nodes:
            kinds[kinds.index("node")] = _other_end(sheet, kinds)
        return kinds[0], kinds[1]

    def _listed(self, end: Field, sheet: Sheet, side: int, role: bool = False) -> str | None:
        """The type with a table whose ids `end` holds: by its heading, its values, or the name of its file."""
        if end.kind in self.nodes:
            return end.kind
        shares = {kind: end.share_among(nodes.id) for kind, nodes in self.nodes.items() if nodes.id}
        fitting = [kind for kind, share in shares.items() if share >= 0.5]
        # Small numbers fit any table, so a heading of its own counts for more.
        if end.numeric and not role and _unlisted(end) != "node":
            fitting = [
                kind
                for kind in fitting
                if end.kind in kind or kind in end.kind or (side == 0 and sheet.stem.startswith(kind))
            ]
        in_name = sorted((kind for kind in fitting if kind in sheet.stem), key=sheet.stem.index)
        if len(in_name) > 1 or (in_name and side == 0 and sheet.stem.startswith(in_name[0])):
            return in_name[-side]
        return max(fitting, key=lambda kind: (shares[kind], self._coverage(kind, end)), default=None)

    def _coverage(self, kind: str, end: Field) -> float:
        ids = self.nodes[kind].id
        return ids.share_among(end) if ids else 0


def _unlisted(end: Field) -> str:
    return "node" if end.kind in ("column", "id", *sum(ENDS, ())) else end.kind


def _other_end(sheet: Sheet, kinds: list[str]) -> str:
    """A name for the unknown one of `kinds`: "paper" if the file is paper_author and the other is "author"."""
    side, parts = kinds.index("node"), [singular(part) for part in sheet.stem.split("_")]
    return parts[side] if len(parts) == 2 and parts[1 - side] == kinds[1 - side] else f"{sheet.stem}_{ENDS[0][side]}"


def _id(sheet: Sheet) -> Field | None:
    stated = sheet.named("id", f"{singular(sheet.stem)}_id", "key")
    if stated and stated.full:
        return stated
    first = sheet.fields[0]
    usable = [first] * (not first.measurement or first.mostly(r"^\d+$")) + [
        each for each in sheet.fields if each.named_as_id
    ]
    return next(
        (each for each in [*usable, *filter(None, [_name(sheet)])] if each.unique and each.name != "year"), None
    )


def _name(sheet: Sheet) -> Field | None:
    kind = singular(sheet.stem)
    if isinstance(sheet.fields[0].column, int):
        return next((each for each in sheet.fields[1:2] if not each.measurement), None)
    named = sheet.named(*NAMES, f"{kind}_name", f"{kind}_title")
    return named or next((each for each in sheet.fields if each.name == kind and not each.numeric), None)


def _place(sheet: Sheet) -> tuple[Field, Field] | None:
    north, east = sheet.named("lat", "latitude"), sheet.named("lon", "lng", "long", "longitude")
    return (north, east) if north and east and north.numeric and east.numeric else None


def _ends(sheet: Sheet, other_kinds: set[str]) -> tuple[Field, Field] | None:
    """The two columns that make a table one of edges, if it is one."""
    for names in ENDS:
        source, target = (sheet.named(name, f"{name}_id") for name in names)
        if source and target and source.full and not sheet.named(*NAMES[:2]):
            return source, target
    if len(sheet.fields) < 2 or not sheet.fields[0].full or sheet.named("id"):
        return None
    first, second, *rest = sheet.fields
    if (place := _place(sheet)) and not first.unique and first not in place:
        return first, place[0]
    if second.name in TEXTS and not first.unique:
        return first, second
    if isinstance(first.column, int):
        return _ends_without_header(first, second, rest)
    if _name(sheet) or (first.unique and first.kind == singular(sheet.stem)):
        return None
    keys = all(end.named_as_id or end.kind in other_kinds for end in (first, second))
    narrow = len(rest) <= 2 and all(each.measurement for each in rest) and not (second.separator or second.holds_lists)
    return (first, second) if (keys and not first.unique) or (narrow and second.name not in TEXTS) else None


def _ends_without_header(first: Field, second: Field, rest: list[Field]) -> tuple[Field, Field] | None:
    if len(rest) == 1 and not (second.numeric or rest[0].numeric or first.unique):
        return first, rest[0]
    ids_with_names = not second.repeats and first.numeric != second.numeric
    return None if first.unique and (ids_with_names or not all(each.numeric for each in rest)) else (first, second)


def _weight(sheet: Sheet, ends: tuple[Field, Field]) -> Field | None:
    rest = [each for each in sheet.fields if each not in ends]
    weight = sheet.named(*WEIGHTS) or (rest[0] if len(rest) == 1 else None)
    if weight is None or weight in ends or any(word in weight.name for word in ("year", "time", "date", "id", "type")):
        return None
    readable = any(matches(weight.cells, pattern).all() for pattern in WRITTEN_WITH.values())
    return weight if readable and not matches(weight.cells, "^-").any() else None


def _doubtful_sign(sheet: Sheet) -> str | None:
    """The likelier decimal sign, where a column has only numbers that can be read in two ways."""
    for field in sheet.fields:
        both = field.numeric and all(matches(field.distinct, pattern).all() for pattern in WRITTEN_WITH.values())
        if both and matches(field.distinct, "[.,]" if sheet.semicolons else ",").any():
            return "," if sheet.semicolons else "."
    return None
