"""Guess a schema from tables: which hold nodes, which hold edges, and which columns name further nodes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc

from hinsearch.model.placeholders import PLACEHOLDER
from hinsearch.readers.drafting import roles
from hinsearch.readers.drafting.draft import Draft, file_key
from hinsearch.readers.drafting.fields import NUMBER, Field, singular
from hinsearch.readers.drafting.sheets import Sheet
from hinsearch.readers.lists import BRACKETS, PERSONS
from hinsearch.readers.names import UNTYPED, unused
from hinsearch.readers.tables.base import matches
from hinsearch.store.schema_text import Keys

# In the name of a file of edges, these suggest that the edges have no direction.
MUTUAL = ("friend", "coauthor", "co_author", "collaborat", "similar", "undirected")
HEADINGS_OF_NO_TYPE = ("column", "id", *roles.ENDS, *roles.ENDS.values())
NAMES_OF_NO_TYPE = ("export", "data", "dataset", "table", "result", "scopus", "savedrec", "download", "sheet")
# Headings of a column that names another row of its own table.
SUPERIORS = re.compile("report|manager|boss|supervisor|parent|mentor|advis[eo]r|reply|referre")
# From so many rows on, a column in which no value comes twice is not taken for a relation.
MANY_ROWS = 20
MAX_MISSING = 20


class NodeSheet(NamedTuple):
    sheet: Sheet
    id: Field | None
    name: Field | None


def draft_tables(sheets: Sequence[Sheet], folder: Path) -> Draft:
    """A schema that will stand in `folder`."""
    return _Drafter(sheets, folder).run()


class _Drafter:
    def __init__(self, sheets: Sequence[Sheet], folder: Path) -> None:
        self.sheets = sheets
        self.folder = folder
        self.draft = Draft(notes=[note for sheet in sheets for note in sheet.notes])
        self.nodes: dict[str, NodeSheet] = {}
        self.fates: dict[Field, list[str]] = defaultdict(list)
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
        # Tables of nodes without any of edges, such as two catalogues to be aligned, are each on their own.
        self.alone = self.alone or not (edge_sheets or self._tables_refer_to_each_other())
        several_networks = sum(1 for sheet, _, _ in edge_sheets if roles.coordinates_of(sheet)) > 1
        for sheet, source, target in edge_sheets:
            if (place := roles.coordinates_of(sheet)) and target is place[0]:
                self._add_checkins(sheet, source, place, sheet.stem if several_networks else source.kind)
            else:
                self._add_edges(sheet, source, target)
        for kind, nodes in self.nodes.items():
            self._add_columns(kind, nodes)
        self._note_alike_tables()
        for sheet in self.sheets:
            fates = {str(each.column): ", and ".join(self.fates[each]) or "not used" for each in sheet.fields}
            unreadable = dict.fromkeys(sheet.unreadable, "not used, as it holds no text or has no heading of its own")
            self.draft.columns.append((sheet.label, fates | unreadable))
        return self.draft

    def _file(self, sheet: Sheet) -> Keys:
        sign, guessed = roles.decimal_sign(sheet)
        if guessed:
            read = f'Numbers such as 1,234 and 1.234 in {sheet.label} were read with the decimal sign "{sign}".'
            self.draft.notes.append(f"{read} If it parts thousands, give the other sign as decimal.")
        return {"file": file_key(sheet.paths, self.folder), **sheet.options, "decimal": sign}

    def _tables_refer_to_each_other(self) -> bool:
        fields = (
            (kind, each) for kind, nodes in self.nodes.items() for each in nodes.sheet.fields if each is not nodes.id
        )
        return any(self._referred_type(each, kind) not in (None, kind) for kind, each in fields)

    def _note_alike_tables(self) -> None:
        by_headings = defaultdict(list)
        for kind, nodes in self.nodes.items():
            by_headings[tuple(each.name for each in nodes.sheet.fields)].append(kind)
        for headings, kinds in by_headings.items():
            if len(kinds) > 1 and len(headings) > 2:
                hint = 'If they are parts of one table, keep one type, and list the files: file = ["a.csv", "b.csv"].'
                self.draft.notes.append(
                    f"{' and '.join(kinds)} have the same columns, and became separate types. {hint}"
                )

    def _add_type(self, sheet: Sheet) -> None:
        key = roles.id_of(sheet)
        name = roles.name_of(sheet)
        named_by_key = self.alone and key and key.named_as_id and key.kind not in ("id", "key")
        kind = key.kind if key and named_by_key else sheet.kind
        if self.alone and name and (work := name.name.partition("_")[0]) in roles.WORKS:
            kind = work
        if kind in NAMES_OF_NO_TYPE and name and any(each.kind == "author" for each in sheet.fields):
            kind = "paper"
        # In tags.csv a column tag may repeat. A row is then one use of a tag.
        if not key and name and name.kind == kind and name.repeats:
            kind = f"{kind}_row"
            name = None
        kind = unused(kind, self.draft.types)
        self.nodes[kind] = NodeSheet(sheet, key, name)
        keys = self._file(sheet) | ({"id": key.column} if key else {"numbered": True})
        if key:
            self.fates[key].append(f"the id of {kind}")
        if name:
            keys["name"] = name.column
            self.fates[name].append(f"the name of {kind}")
        if name and not key and name.repeats:
            hint = f'If the rows of one {name.column} are one node, replace numbered = true by id = "{name.column}".'
            self.draft.notes.append(f"Each row of {sheet.label} became a node, though some share their name. {hint}")
        others = [each for each in sheet.fields if each not in (key, name)]
        if sheet.unreadable:
            keys["attributes"] = [each.column for each in others]
        real = {"NA" for each in others if "NA" not in each.placeholders and pc.index(each.values, "NA").as_py() >= 0}
        keys["missing"] = sorted({value for each in others for value in each.placeholders} - real) or None
        self.draft.types[kind] = keys | {"date_format": self._date_format(sheet, others)}

    def _date_format(self, sheet: Sheet, fields: list[Field]) -> str | None:
        choices = [forms for each in fields if (forms := each.date_formats)]
        fitting = [form for form in choices[0] if all(form in forms for forms in choices)] if choices else []
        # May is both the short name of its month and the long one.
        if len(fitting) == 1 or (fitting and "%m" not in fitting[0]):
            return fitting[0]
        if choices:
            either = " or ".join(f'date_format = "{form}"' for form in fitting or choices[0])
            self.draft.notes.append(
                f"The dates of {sheet.label} fit several forms, and stay text. State one: {either}."
            )
        return None

    def _add_columns(self, kind: str, nodes: NodeSheet) -> None:
        names = {ids: names for ids, names in roles.names_by_id(nodes.sheet).items() if ids is not nodes.id}
        # Columns such as actor_1 and actor_2 make one relation.
        groups: dict[tuple[str, ...], list[Field]] = defaultdict(list)
        for field in nodes.sheet.fields:
            form = "" if field in names.values() else self._form_of(field, kind, nodes, field in names)
            if form:
                numbered = form == "column" and nodes.sheet.has_headings
                groups[form, re.sub(r"_?\d+", "", field.name) if numbered else field.name].append(field)
        for (form, _), fields in groups.items():
            self._add_column_relation(kind, form, fields, names)
        if place := roles.coordinates_of(nodes.sheet):
            self._used(self.draft.relate("located_at", kind, "place", _place_keys(place)), *place)
        for field in nodes.sheet.fields:
            if not self.fates[field]:
                self.fates[field].append(
                    "an attribute alone, as it has one value" if field.constant else "an attribute"
                )

    def _form_of(self, field: Field, kind: str, nodes: NodeSheet, has_names: bool) -> str:
        """The key by which a column of a node table gives edges, "column" or "words", or else ""."""
        if field is nodes.name:
            return "words" if self.alone and field.is_prose and nodes.sheet.has_headings else ""
        if field is nodes.id or not len(field.filled):
            return ""
        if self._referred_type(field, kind):
            return "column"
        if field.constant or (field.measurement and not (field.named_as_id or field.separator)):
            return ""
        if field.name in roles.TEXTS and not field.holds_lists:
            return "words"
        if field.holds_lists or field.separator or field.repeats or has_names:
            return "column"
        if field.is_prose:
            return "words"
        # In a short table, a director may well come only once.
        hopeless = field.distinct == len(field.filled) and (field.distinct >= MANY_ROWS or field.name in roles.KEYS)
        numbered = re.search(r"\d", field.name) and field.kind in roles.THINGS
        of_its_own = field.named_as_id or "title" in field.name or field.name in (*roles.NAMES, "first_name", "email")
        return "column" if numbered or (self.alone and not (hopeless or of_its_own)) else ""

    def _add_column_relation(self, kind: str, form: str, fields: list[Field], names: dict[Field, Field]) -> None:
        field = fields[0]
        if form == "words":
            keys: Keys = {"words": field.column, "missing": field.placeholders or None}
            self._used(self.draft.relate(f"{field.name}_words", kind, "word", keys), field)
            return
        target = self._referred_type(field, kind) or (f"{kind}_{field.kind}" if field.kind == kind else field.kind)
        keys = {"column": _columns(fields), "split": next((each.separator for each in fields if each.separator), None)}
        name_fields = [names[each] for each in fields] if all(each in names for each in fields) else []
        keys |= {"target_name": _columns(name_fields), "missing": self._missing(fields, target) or None}
        relation = self.draft.relate(field.kind if target == kind else f"has_{field.kind}", kind, target, keys)
        self._used(relation, *fields)
        for each in name_fields:
            self.fates[each].append(f"the name of {target}")

    def _used(self, relation: str, *fields: Field) -> None:
        keys = self.draft.relations[relation]
        split = {None: "", BRACKETS: ", as lists", PERSONS: ", as lists of persons"}
        how = split.get(keys.get("split"), f", split at {keys.get('split')!r}")
        for field in fields:
            self.fates[field].append(f"{relation}, to {keys['to']}{how}")

    def _missing(self, fields: list[Field], kind: str) -> list[str]:
        """The placeholders in some columns and their lists. One that the table of `kind` lists is a real id."""
        found = {value for each in fields for value in each.items.placeholders}
        if kind in self.nodes and (ids := self.nodes[kind].id):
            found.difference_update(ids.values.filter(matches(ids.values, PLACEHOLDER)).to_pylist())
        return sorted(found)

    def _referred_type(self, field: Field, own: str) -> str | None:
        """The type with a table whose ids a column holds, as author_id, shipVia and reportsTo do."""
        if field.kind in self.nodes and field.kind != own:
            return field.kind
        for kind, nodes in self.nodes.items():
            if kind == own:
                suggested = bool(SUPERIORS.search(field.name)) or field.kind in ("friend", "follower", own)
            else:
                suggested = (field.kind in roles.ROLES and kind in roles.PEOPLE) or field.name[:4] == kind[:4]
            if suggested and nodes.id and nodes.id is not field and field.items.share_among(nodes.id) >= 0.9:
                return kind
        return None

    def _add_checkins(self, sheet: Sheet, user: Field, place: roles.Pair, unlisted_kind: str) -> None:
        keys = {**self._file(sheet), "source": user.column, **_place_keys(place)}
        kind = self._listed_type(user, sheet, 0) or unlisted_kind
        self.fates[user].append(f"the {kind} of each check-in")
        self._used(self.draft.relate(f"{sheet.stem}_places", kind, "place", keys), *place)
        if (time := sheet.named("time", "timestamp", "datetime")) and time.mostly(r"^(\d{4}-|\d{9,10}$)"):
            self._used(self.draft.relate(f"{sheet.stem}_moments", kind, "moment", keys | {"time": time.column}), time)

    def _add_edges(self, sheet: Sheet, source: Field, target: Field) -> None:
        keys = {**self._file(sheet), "source": source.column}
        if target.name in roles.TEXTS:
            kinds = self._listed_type(source, sheet, 0) or source.kind, "word"
            keys |= {"words": target.column, "missing": target.placeholders or None}
            relation = self.draft.relate(f"{sheet.stem}_words", *kinds, keys)
        else:
            kinds = self._end_types(sheet, source, target)
            keys["target" if target.full and not target.holds_lists else "column"] = target.column
            keys["split"] = target.separator if singular(target.name) != target.name else None
            names = roles.names_by_id(sheet)
            for key, end, kind in zip(("source_name", "target_name"), (source, target), kinds, strict=True):
                if end in names:
                    keys[key] = names[end].column
                    self.fates[names[end]].append(f"the name of {kind}")
            keys["weight"], missing = self._weight(sheet, (source, target))
            keys["missing"] = sorted({*missing, *self._missing_ends(source, target, kinds)}) or None
            directed = kinds[0] == kinds[1] and self._is_directed(sheet, source, target)
            relation = self.draft.relate(sheet.stem if len(sheet.stem) > 1 else "_".join(kinds), *kinds, keys, directed)
        self.fates[source].append(f"{relation}, from {kinds[0]}")
        self._used(relation, target)
        if (label := sheet.named("type", "relation", "label", "kind")) and not (self.fates[label] or label.constant):
            hint = "For a relation of each value, load the files with `format='triples'` and no schema."
            self.draft.notes.append(
                f"All edges of {sheet.label} became one relation, whatever their {label.column}. {hint}"
            )

    def _missing_ends(self, source: Field, target: Field, kinds: tuple[str, str]) -> set[str]:
        """An NA at both ends is a node. So is one that comes once among words, as it makes nothing alike."""
        missing = set() if source.full else {""}
        for end, other, kind in zip((source, target), (target, source), kinds, strict=True):
            for value in set(self._missing([end], kind)).difference(other.placeholders if len(set(kinds)) == 1 else ()):
                if end.numeric or kind in self.nodes or pc.equal(end.cells, value).true_count != 1:
                    missing.add(value)
        return missing

    def _weight(self, sheet: Sheet, ends: roles.Pair) -> tuple[str | int | None, list[str]]:
        """The column of the weights, and its values that are no numbers."""
        if not (weight := roles.weight_of(sheet, ends)):
            return None, []
        unreadable = weight.values.filter(~matches(weight.values, NUMBER)).to_pylist()
        negative = weight.values.filter(matches(weight.values, r"^-[0.,]*[1-9]")).to_pylist()
        if negative or len(unreadable) > MAX_MISSING:
            example = (negative or unreadable)[0]
            cause = (
                f"{sheet.label} has values such as {example!r} in its column {weight.column}, which no weight can be."
            )
            self.draft.notes.append(
                f"{cause} So all its edges count alike. To use the weights, delete or mend those rows."
            )
            return None, []
        self.fates[weight].append("the weight")
        return weight.column, unreadable + [""] * (not weight.full)

    def _is_directed(self, sheet: Sheet, source: Field, target: Field) -> bool:
        if stated := re.search(r"(?i)\b(un)?directed\b", sheet.comments):
            return not stated[1]
        directed = not any(word in sheet.stem for word in MUTUAL)
        if directed and "edge" in sheet.stem:
            directed = roles.has_some_edges_both_ways(source, target)
        found, other = ("directed", "undirected") if directed else ("undirected", "directed")
        hint = f"If they are {other}, write directed = {str(not directed).lower()}."
        self.draft.notes.append(f"The edges of {sheet.label} were read as {found}. {hint}")
        return directed

    def _end_types(self, sheet: Sheet, source: Field, target: Field) -> tuple[str, str]:
        # Headings such as citing and cited name two roles of one type.
        alike = source.kind[:3] == target.kind[:3] or (source.kind in roles.PEOPLE and target.kind in roles.ROLES[:3])
        one_type = alike and _type_by_heading(source, sheet) != UNTYPED
        kinds = [
            self._listed_type(end, sheet, side, trust_values=one_type) or _type_by_heading(end, sheet)
            for side, end in enumerate((source, target))
        ]
        listed = [kind for kind in kinds if kind in self.nodes]
        overlapping = not source.numeric and source.share_among(target) + target.share_among(source) > 0.6
        if len(listed) < 2 and (one_type or overlapping):
            kind = (listed or kinds)[0]
            return kind, kind
        if kinds == [UNTYPED, UNTYPED] and not listed:
            return self._unstated_types(sheet, source, target)
        if kinds.count(UNTYPED) == 1 and UNTYPED not in self.nodes:
            side = kinds.index(UNTYPED)
            kinds[side] = _type_by_file_name(sheet, side, other=kinds[1 - side])
        return kinds[0], kinds[1]

    def _unstated_types(self, sheet: Sheet, source: Field, target: Field) -> tuple[str, str]:
        parts = [singular(part) for part in sheet.stem.split("_")]
        if len(parts) == 2 and all(part in roles.THINGS and part not in roles.ROLES[:3] for part in parts):
            return parts[0], parts[1]
        ratings = not sheet.has_headings and roles.holds_ratings(sheet, (source, target))
        one, two = "one type of node", "two types, such as users and items"
        found, other, edit = (two, one, "the same type") if ratings else (one, two, "a type each")
        hint = f"If they are {other}, give from and to {edit}."
        self.draft.notes.append(f"The two ends in {sheet.label} were read as {found}. {hint}")
        return ("user", "item") if ratings else (UNTYPED, UNTYPED)

    def _listed_type(self, end: Field, sheet: Sheet, side: int, trust_values: bool = False) -> str | None:
        """The type with a table whose ids `end` holds: by its heading, its values, or the name of its file."""
        if end.kind in self.nodes:
            return end.kind
        ids = {kind: nodes.id for kind, nodes in self.nodes.items() if nodes.id}
        shares = {kind: end.share_among(ids[kind]) for kind in ids}
        fitting = [kind for kind in ids if shares[kind] >= 0.5]
        leading = [kind for kind in fitting if side == 0 and sheet.stem.startswith(kind)]
        # Small numbers fit any table, so a heading of its own counts for more.
        if end.numeric and not trust_values and _type_by_heading(end, sheet) != UNTYPED:
            fitting = [kind for kind in fitting if end.kind in kind or kind in end.kind or kind in leading]
        in_file_name = sorted((kind for kind in fitting if kind in sheet.stem), key=sheet.stem.index)
        if leading or len(in_file_name) > 1:
            return in_file_name[0] if side == 0 else in_file_name[-1]
        if len(fitting) > 1 and sorted(shares[kind] for kind in fitting)[-2] == max(shares.values()):
            hint = "Check from and to."
            self.draft.notes.append(
                f"The ids in column {end.column} of {sheet.label} fit {' and '.join(fitting)}. {hint}"
            )
        return max(fitting, key=lambda kind: (shares[kind], ids[kind].share_among(end)), default=None)


def _columns(fields: list[Field]) -> object:
    columns = [each.column for each in fields]
    return columns[0] if len(columns) == 1 else columns or None


def _place_keys(place: roles.Pair) -> Keys:
    return {"latitude": place[0].column, "longitude": place[1].column}


def _type_by_heading(end: Field, sheet: Sheet) -> str:
    if end.kind in ("name", "title"):
        return sheet.kind
    return UNTYPED if end.kind in HEADINGS_OF_NO_TYPE else end.kind


def _type_by_file_name(sheet: Sheet, side: int, other: str) -> str:
    """A name for one end: "paper" if the file is paper_author and the `other` end is "author"."""
    parts = [singular(part) for part in sheet.stem.split("_")]
    if len(parts) == 2 and parts[1 - side] == other:
        return parts[side]
    return f"{sheet.stem}_{('source', 'target')[side]}"
