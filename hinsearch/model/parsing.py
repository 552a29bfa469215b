"""Read a metapath: `APVPA`, `author-paper-author`, or `paper -cites-> paper <-cites- paper`.

Names may hold hyphens and letters may clash, so the text is matched against the schema's own names, and every
reading that the schema allows is followed. Exactly one must reach the end.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from hinsearch.errors import QueryError, unknown
from hinsearch.model.conditions import MAX_CHARACTERS, Condition, as_number, parse_conditions
from hinsearch.model.metapath import ANY, NEAR, Metapath, Step, Stop, check_length, pair_wildcards, steps_from
from hinsearch.model.schema import Relation, Schema
from hinsearch.model.spelling import spell

BRACKETS = re.compile(r"""\s*\[((?:"[^"]*"|'[^']*'|[^\]])*+)\]""")
HYPHEN = re.compile(r"\s*-\s*")
TILDE = re.compile(r"\s*~\s*")
STAR = re.compile(r"\s*-\s*\*\s*-(?!>)\s*")
ARROW = re.compile(r"\s*(?:<-\s*(?P<back>[\w .&/+*-]+?)\s*-|-\s*(?P<ahead>[\w .&/+*-]+?)\s*->)\s*")
WEIGHT = re.compile(r"\s*weight\s*(?P<operator>==|[!<>]=|[=<>])\s*(?P<value>\S+)\s*", re.IGNORECASE)
MAX_READINGS_SHOWN = 4
MAX_ATTEMPTS = 20_000
ONE_TYPE = "The step ~ joins nodes of one type, as in paper ~ paper-author."


def parse_path(text: str, schema: Schema) -> Metapath:
    if len(text) > MAX_CHARACTERS:
        raise QueryError(f"A path may have up to {MAX_CHARACTERS} characters, and this has {len(text)}.")
    text = text.strip()
    parser = _Parser(text, schema)
    readings = list(dict.fromkeys(islice(parser.readings(), MAX_READINGS_SHOWN)))
    if not readings:
        raise QueryError(f"Cannot read the path {text!r}. {parser.obstacle}")
    if len(readings) > 1:
        spellings = " or ".join(repr(spell(path, schema)) for path in readings)
        more = ", and perhaps more" if len(readings) == MAX_READINGS_SHOWN else ""
        raise QueryError(
            f"The path {text!r} is ambiguous: it could mean {spellings}{more}. Spell out the one you want."
        )
    return readings[0]


def _on_weights(text: str | None, relation: Relation) -> tuple[Condition, ...]:
    """Read the conditions in a relation's brackets, such as `weight>=4, weight<5`."""
    if text is None:
        return ()
    if not relation.weighted:
        raise QueryError(f"The relation {relation.name} has no weights, so its edges cannot meet [{text}].")
    conditions = set()
    for part in re.split(r",|\sand\s", text):
        match = WEIGHT.fullmatch(part)
        if not match or as_number(match["value"]) is None:
            raise QueryError(f"Cannot read {part!r}. An edge has only its weight, a number: write it like weight>=4.")
        conditions.add(Condition("weight", match["operator"].replace("==", "="), match["value"]))
    return tuple(sorted(conditions))


class _Parser:
    def __init__(self, text: str, schema: Schema) -> None:
        self.text = text
        self.schema = schema
        self.by_letters = not re.search(f"[-{NEAR}]", BRACKETS.sub("", text))
        self.labels = list(schema.claims.items())
        if not self.by_letters:
            self.labels += [(name, [name]) for name in schema.types]
        self.attempts = 0
        # Why the reading that came furthest failed.
        self.furthest = -1
        self.obstacle = ""

    def readings(self) -> Iterator[Metapath]:
        for stop, position in self._stops(0):
            if position == len(self.text):
                self._fail(position, "A path needs at least two types.")
            else:
                yield from self._continue((), stop, position)

    def _continue(self, steps: tuple[Step, ...], start: Stop, position: int) -> Iterator[Metapath]:
        if position == len(self.text):
            yield pair_wildcards(steps)
            return
        check_length(len(steps) + 1)
        self.attempts += 1
        if self.attempts > MAX_ATTEMPTS:
            raise QueryError(f"The path {self.text!r} has too many readings. Name the relation of each step.")
        for options, after_joint in self._joints(start.type, position):
            for end, after_stop in self._stops(after_joint):
                fitting = [step for step in options if step.end.type == end.type]
                if not fitting:
                    near = any(step.relation.name == NEAR for step in options)
                    self._fail(after_stop, ONE_TYPE if near else self._no_step(start.type, end.type))
                for step in fitting:
                    yield from self._continue((*steps, replace(step, start=start, end=end)), end, after_stop)

    def _stops(self, position: int) -> Iterator[tuple[Stop, int]]:
        """The types that could be written at `position`, each with its conditions and the position after them."""
        found: dict[tuple[str, int], None] = {}
        for label, kinds in self.labels:
            end = position + len(label)
            whole_word = self.by_letters or not re.match(r"\w", self.text[end : end + 1])
            if whole_word and self.text[position:end].lower() == label.lower():
                found |= dict.fromkeys((kind, end) for kind in kinds)
        if not found:
            self._fail(position, self._no_type(position))
        for kind, end in found:
            if not (brackets := BRACKETS.match(self.text, end)):
                yield Stop(kind), end
                continue
            try:
                conditions = parse_conditions(brackets[1], kind, self.schema)
            except QueryError as error:
                self._fail(brackets.end(), str(error))
            else:
                yield Stop(kind, conditions), brackets.end()

    def _joints(self, kind: str, position: int) -> Iterator[tuple[list[Step], int]]:
        """The steps that the text at `position` could stand for, and the position after it."""
        leaving = steps_from(self.schema, kind)
        if self.by_letters:
            yield leaving, position
            return
        if near := TILDE.match(self.text, position):
            yield [Step.built_in(NEAR, kind, kind)], near.end()
            return
        if star := STAR.match(self.text, position):
            yield [Step.built_in(ANY, kind, end) for end in dict.fromkeys(s.end.type for s in leaving)], star.end()
            return
        for step in (step for step in leaving if step.relation.name.lower() in self.text.lower()):
            name = rf"\s*{re.escape(step.relation.name)}(?:{BRACKETS.pattern})?\s*"
            ahead, back = f"-{name}->", f"<-{name}-"
            arrows = f"{ahead}|{back}" if step.relation.symmetric else ahead if step.forward else back
            joint = re.compile(rf"\s*(?:{arrows}|-{name}-(?!>))\s*", re.IGNORECASE)
            if match := joint.match(self.text, position):
                brackets = match[match.lastindex] if match.lastindex else None
                yield [replace(step, conditions=_on_weights(brackets, step.relation))], match.end()
        if arrow := ARROW.match(self.text, position):
            self._fail(position + 1, self._wrong_arrow(arrow["back"] or arrow["ahead"], kind))
        if hyphen := HYPHEN.match(self.text, position):
            if not arrow or "-" in (arrow["ahead"] or ""):
                yield leaving, hyphen.end()
        else:
            self._fail(position, f"Expected - or a relation before {self.text[position:]!r}.")

    def _fail(self, position: int, obstacle: str) -> None:
        if position > self.furthest:
            self.furthest, self.obstacle = position, obstacle

    def _no_type(self, position: int) -> str:
        rest = self.text[position:]
        if not rest:
            return "It must end with a type."
        if rest[0] == ",":
            return "To mix several paths, give them to `path=` one by one, not as one text."
        if not self.by_letters:
            return unknown("type", re.split(r"\s*[-<\[]", rest)[0] or rest, self.schema.types)
        letters = ", ".join(f"{letter} ({' or '.join(kinds)})" for letter, kinds in self.schema.claims.items())
        return f"No type has the letter {rest[0]!r}. Use the letters {letters}, or type names joined by hyphens."

    def _no_step(self, start: str, end: str) -> str:
        steps = [spell(Metapath((step,)), self.schema) for step in steps_from(self.schema, start)]
        return f"No such step leads from {start} to {end}. The steps from {start} are: {', '.join(steps) or 'none'}."

    def _wrong_arrow(self, name: str, kind: str) -> str:
        if name == ANY:
            return "The step * has no direction. Write it as -*-."
        relation = self.schema.relations.get(name)
        if relation is None:
            return unknown("relation", name, self.schema.relations)
        source, target = relation.source, relation.target
        ways = f"{source} -{name}-> {target}, or {target} <-{name}- {source}"
        return f"From {kind}, {name} does not run that way. Write {ways}."
