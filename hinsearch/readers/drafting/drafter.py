"""Guess a schema from tables: which hold nodes, which hold edges, and which columns name further nodes."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

from hinsearch.readers.drafting import roles
from hinsearch.readers.drafting.sheets import Field, Sheet, singular
from hinsearch.readers.names import UNTYPED, unused
from hinsearch.store.schema_text import Keys, entry_text

PREFACE = """\
# A draft, guessed from headings and values. Check it, delete what you do not need, and load it:
#
#     hinsearch load my.hin schema.toml
"""
COMMENTS = {
    "id": "edges name a node by this",
    "name": "shown in results; further columns become attributes",
    "numbered": "no column tells the rows apart; a later table of them needs an id_prefix",
    "abbrev": "its letter in paths, as another type has its initial",
    "directed": "a guess: false makes (a, b) and (b, a) one edge",
    "weight": "the weights of a repeated edge add up",
    "column": "an empty cell gives no edge",
    "split": "a cell holds a list",
    "words": "an edge to each word of the text, weighted by its count",
    "latitude": "an edge to the cell of a grid, weighted by the number of rows",
    "skip": "lines above the first row",
    "decimal": "a guess: numbers such as 1,234 and 1.234 can be read in two ways",
}
NO_TYPE = "# The tables do not say what these nodes are. If they are of several types, mend from and to below.\n"


@dataclasses.dataclass
class Draft:
    types: dict[str, Keys] = dataclasses.field(default_factory=dict)
    relations: dict[str, Keys] = dataclasses.field(default_factory=dict)

    def relate(self, name: str, source: str, target: str, keys: Keys, directed: bool = True) -> None:
        for kind in (source, target):
            self.types.setdefault(kind, {})
        direction = {"directed": directed} if source == target else {}
        name = unused(f"{source}_{name}" if name in self.relations else name, self.relations)
        self.relations[name] = {"from": source, "to": target, **direction, **keys}

    def text(self) -> str:
        entries = [PREFACE]
        abbrevs = self._abbrevs()
        for name, keys in self.types.items():
            remark = NO_TYPE if name == UNTYPED and "file" not in keys else ""
            entries.append(remark + entry_text("types", name, keys | {"abbrev": abbrevs.get(name)}, COMMENTS))
        entries += [entry_text("relations", name, keys, COMMENTS) for name, keys in self.relations.items()]
        return "\n".join(entries)

    def _abbrevs(self) -> dict[str, str]:
        """Of the types that share an initial, the first keeps it and the others get a free letter."""
        taken = {name[0].upper() for name in self.types}
        owners = {name[0].upper(): name for name in reversed(self.types)}
        abbrevs = {}
        for name in self.types:
            free = [letter for letter in name.upper() + ascii_uppercase if letter.isalpha() and letter not in taken]
            if name not in owners.values() and free:
                abbrevs[name] = free[0]
                taken.add(free[0])
        return abbrevs


# In the name of a file of edges, these suggest that the edges have no direction.
MUTUAL = ("friend", "coauthor", "co_author", "collaborat", "similar", "undirected", "edge")
# Headings that name a part which people play, and the types that people have.
ROLES = ("friend", "follower", "followee", "author", "owner", "manager", "sender", "recipient")
PEOPLE = ("user", "person", "people", "member", "employee")
HEADINGS_OF_NO_TYPE = ("column", "id", *roles.ENDS, *roles.ENDS.values())


class NodeSheet(NamedTuple):
    sheet: Sheet
    id: Field | None
    name: Field | None


def draft_schema(sheets: Sequence[Sheet], folder: Path) -> str:
    """The text of a schema that will stand in `folder`."""
    return _Drafter(sheets, folder).run().text()


class _Drafter:
    def __init__(self, sheets: Sequence[Sheet], folder: Path) -> None:
        self.sheets = sheets
        self.folder = folder
        self.draft = Draft()
        self.nodes: dict[str, NodeSheet] = {}
        # A table that comes alone must give all relations from its own columns.
        self.alone = len(sheets) == 1

    def run(self) -> Draft:
        kinds = {sheet.kind for sheet in self.sheets}
        edge_sheets = []
        for sheet in self.sheets:
            if ends := roles.ends_of(sheet, kinds - {sheet.kind}):
                edge_sheets.append((sheet, *ends))
            else:
                self._add_type(sheet)
        several_networks = sum(1 for sheet, _, _ in edge_sheets if roles.coordinates_of(sheet)) > 1
        for sheet, source, target in edge_sheets:
            if (place := roles.coordinates_of(sheet)) and target is place[0]:
                self._add_checkins(sheet, source, place, sheet.stem if several_networks else source.kind)
            else:
                self._add_edges(sheet, source, target)
        for kind, nodes in self.nodes.items():
            self._add_columns(kind, nodes)
        return self.draft

    def _file(self, sheet: Sheet) -> Keys:
        path = sheet.path
        if not path.is_absolute() or path.is_relative_to(self.folder.absolute()):
            path = Path(os.path.relpath(path.parent.resolve() / path.name, self.folder.resolve()))
        return {"file": path.as_posix(), **sheet.options, "decimal": roles.doubtful_decimal_sign(sheet)}

    def _add_type(self, sheet: Sheet) -> None:
        key = roles.id_of(sheet)
        name = roles.name_of(sheet)
        named_by_key = self.alone and key and key.named_as_id and key.kind not in ("id", "key")
        kind = key.kind if key and named_by_key else sheet.kind
        # In tags.csv a column tag may repeat. A row is then one use of a tag.
        if not key and name and name.kind == kind and name.repeats:
            kind = f"{kind}_row"
            name = None
        kind = unused(kind, self.draft.types)
        self.nodes[kind] = NodeSheet(sheet, key, name)
        keys = self._file(sheet) | ({"id": key.column} if key else {"numbered": True})
        if name:
            keys["name"] = name.column
        if sheet.partial:
            keys["attributes"] = [each.column for each in sheet.fields if each not in (key, name)]
        self.draft.types[kind] = keys

    def _add_columns(self, kind: str, nodes: NodeSheet) -> None:
        for field in nodes.sheet.fields:
            keys = self._relation_from(field, kind, nodes)
            if "words" in keys:
                self.draft.relate(f"{field.name}_words", kind, "word", keys)
            elif keys:
                self.draft.relate(f"has_{field.kind}", kind, self._people_in(field) or field.kind, keys)
        if place := roles.coordinates_of(nodes.sheet):
            self.draft.relate("located_at", kind, "place", _place_keys(place))

    def _people_in(self, field: Field) -> str | None:
        """The type with a table whose ids a column such as author_id holds."""
        if field.kind in self.nodes or field.kind not in ROLES:
            return None
        tables = ((kind, nodes.id) for kind, nodes in self.nodes.items() if kind in PEOPLE)
        return next((kind for kind, ids in tables if ids and field.share_among(ids) == 1), None)

    def _relation_from(self, field: Field, kind: str, nodes: NodeSheet) -> Keys:
        """The keys of the relation that a column of a node table gives, or none."""
        words = {"words": field.column}
        column = {"column": field.column}
        if field is nodes.name:
            return words if self.alone and field.is_prose else {}
        if field is nodes.id or (field.measurement and not field.named_as_id and field.kind not in self.nodes):
            return {}
        if field.holds_lists:
            return column
        if field.name in roles.TEXTS:
            return words
        if field.separator:
            return column | {"split": field.separator}
        if field.is_prose and not field.repeats:
            return words
        names_other_nodes = (field.kind != kind and field.kind in self.nodes) or self._people_in(field)
        return column if names_other_nodes or field.repeats or (self.alone and not field.named_as_id) else {}

    def _add_checkins(self, sheet: Sheet, user: Field, place: roles.Pair, unlisted_kind: str) -> None:
        keys = {**self._file(sheet), "source": user.column, **_place_keys(place)}
        kind = self._listed_type(user, sheet, 0) or unlisted_kind
        self.draft.relate(f"{sheet.stem}_places", kind, "place", keys)
        if (time := sheet.named("time", "timestamp", "datetime")) and time.mostly(r"^(\d{4}-|\d{9,10}$)"):
            self.draft.relate(f"{sheet.stem}_moments", kind, "moment", keys | {"time": time.column})

    def _add_edges(self, sheet: Sheet, source: Field, target: Field) -> None:
        keys = {**self._file(sheet), "source": source.column}
        if target.name in roles.TEXTS:
            kind = self._listed_type(source, sheet, 0) or source.kind
            self.draft.relate(f"{sheet.stem}_words", kind, "word", keys | {"words": target.column})
            return
        keys["target" if target.full and not target.holds_lists else "column"] = target.column
        if weight := roles.weight_of(sheet, (source, target)):
            keys["weight"] = weight.column
        directed = not any(word in sheet.stem for word in MUTUAL)
        self.draft.relate(sheet.stem, *self._end_types(sheet, source, target), keys, directed)

    def _end_types(self, sheet: Sheet, source: Field, target: Field) -> tuple[str, str]:
        # Headings such as citing and cited name two roles of one type.
        alike = source.kind[:3] == target.kind[:3] or (source.kind in PEOPLE and target.kind in ROLES)
        one_type = alike and _type_by_heading(source) != UNTYPED
        kinds = [
            self._listed_type(end, sheet, side, trust_values=one_type) or _type_by_heading(end)
            for side, end in enumerate((source, target))
        ]
        listed = [kind for kind in kinds if kind in self.nodes]
        overlapping = not source.numeric and source.share_among(target) + target.share_among(source) > 0.6
        if len(listed) < 2 and (one_type or overlapping):
            kind = (listed or kinds)[0]
            return kind, kind
        if kinds.count(UNTYPED) == 1 and UNTYPED not in self.nodes:
            side = kinds.index(UNTYPED)
            kinds[side] = _type_by_file_name(sheet, side, other=kinds[1 - side])
        return kinds[0], kinds[1]

    def _listed_type(self, end: Field, sheet: Sheet, side: int, trust_values: bool = False) -> str | None:
        """The type with a table whose ids `end` holds: by its heading, its values, or the name of its file."""
        if end.kind in self.nodes:
            return end.kind
        ids = {kind: nodes.id for kind, nodes in self.nodes.items() if nodes.id}
        shares = {kind: end.share_among(ids[kind]) for kind in ids}
        fitting = [kind for kind in ids if shares[kind] >= 0.5]
        leading = [kind for kind in fitting if side == 0 and sheet.stem.startswith(kind)]
        # Small numbers fit any table, so a heading of its own counts for more.
        if end.numeric and not trust_values and _type_by_heading(end) != UNTYPED:
            fitting = [kind for kind in fitting if end.kind in kind or kind in end.kind or kind in leading]
        in_file_name = sorted((kind for kind in fitting if kind in sheet.stem), key=sheet.stem.index)
        if leading or len(in_file_name) > 1:
            return in_file_name[0] if side == 0 else in_file_name[-1]
        return max(fitting, key=lambda kind: (shares[kind], ids[kind].share_among(end)), default=None)


def _place_keys(place: roles.Pair) -> Keys:
    return {"latitude": place[0].column, "longitude": place[1].column}


def _type_by_heading(end: Field) -> str:
    return UNTYPED if end.kind in HEADINGS_OF_NO_TYPE else end.kind


def _type_by_file_name(sheet: Sheet, side: int, other: str) -> str:
    """A name for one end: "paper" if the file is paper_author and the `other` end is "author"."""
    parts = [singular(part) for part in sheet.stem.split("_")]
    if len(parts) == 2 and parts[1 - side] == other:
        return parts[side]
    return f"{sheet.stem}_{('source', 'target')[side]}"
