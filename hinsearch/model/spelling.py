"""Write a metapath: in its shortest unambiguous spelling, and in words."""

from collections.abc import Sequence

from hinsearch.model.metapath import ANY, NEAR, Metapath, Step, Stop
from hinsearch.model.schema import Schema


def spell(path: Metapath, schema: Schema) -> str:
    """`APA` where letters suffice, else type names, with the relation on each step that could be another."""
    named = [_needs_name(step, schema) for step in path.steps]
    if not any(named) and _letters_suffice(path, schema):
        return "".join(_spell_stop(stop, schema.letters[stop.type]) for stop in path.stops)
    joints = [_arrow(step) if needed else "-" for step, needed in zip(path.steps, named, strict=True)]
    return "".join(joint + _spell_stop(stop, stop.type) for joint, stop in zip(["", *joints], path.stops, strict=True))


def _needs_name(step: Step, schema: Schema) -> bool:
    ends = {step.start.type, step.end.type}
    between = [relation for relation in schema.relations.values() if {relation.source, relation.target} == ends]
    one_way = len(ends) == 2 or step.relation.symmetric
    return bool(step.conditions) or between != [step.relation] or not one_way


def _letters_suffice(path: Metapath, schema: Schema) -> bool:
    if any(stop.type not in schema.letters for stop in path.stops):
        return False
    # Abbrevs can run together: with A, P and AP, the text AP has two readings.
    text = "".join(schema.letters[stop.type] for stop in path.stops).lower()
    readings = [1] + [0] * len(text)
    for end in range(1, len(text) + 1):
        readings[end] = sum(readings[end - len(a)] for a in schema.claims if text.endswith(a.lower(), 0, end))
    return readings[-1] == 1 and all(text != name.lower() for name in schema.types)


def _spell_stop(stop: Stop | Step, label: str) -> str:
    return f"{label}[{','.join(map(str, stop.conditions))}]" if stop.conditions else label


def _arrow(step: Step) -> str:
    name = _spell_stop(step, step.relation.name)
    if name == NEAR:
        return f" {NEAR} "
    return (
        f" -{name}- " if step.relation.symmetric or name == ANY else f" -{name}-> " if step.forward else f" <-{name}- "
    )


def in_words(path: Metapath) -> str:
    """What the path means, such as `authors that share venues, through their papers (writes, published in)`."""
    stops = path.stops
    results, this = _plural(stops[-1]), f"this {singular(path.source)}"
    if len(path) == 2 and path.symmetric and stops[1].type == path.source and not path.uses([NEAR]):
        return f"{results} that have {_common_links(path.steps[0], this)}"
    within = [step for step in path.steps if step.start.type == step.end.type and step.relation.name != NEAR]
    if len(within) > 1 or any(not step.relation.symmetric for step in within):
        # Types do not tell such steps apart, so the relations do.
        return f"{results} reached from {this} by {', then '.join(map(_leg, path.steps))}"
    if not path.symmetric or len(path) > 4 or path.uses([NEAR]):
        names = dict.fromkeys(_relation(step) for step in path.steps if step.start.type != step.end.type)
        return f"{_noun_phrase(path.steps, this)} ({', '.join(names)})".removesuffix(" ()")
    *between, middle = (step.end for step in path.half())
    through = f", through their {' and '.join(map(_plural, between))}" if between else ""
    verb = "linked to the same" if middle.type == path.source else "that share"
    return f"{results} {verb} {_plural(middle)}{through} ({', '.join(map(_relation, path.half()))})"


def _common_links(step: Step, this: str) -> str:
    if step.relation.name == ANY:
        return f"the same links as {this}, of any relation"
    way = "" if step.relation.symmetric else "outgoing " if step.forward else "incoming "
    return f"the same {way}“{_name(step)}” links as {this}"


def _noun_phrase(steps: Sequence[Step], this: str) -> str:
    """The nodes that some steps reach. A step followed by its reverse reads as sharing something."""
    if not steps:
        return this
    *before, last = steps
    nodes = _plural(last.end)
    if last.relation.name == NEAR:
        return f"{nodes} close in meaning to {_noun_phrase(before, this)}"
    if last.start.type == last.end.type:
        return f"{nodes} linked by {_relation(last)} to {_noun_phrase(before, this)}"
    if len(steps) >= 4 and (loop := Metapath(tuple(steps[-4:]))).symmetric and loop.stops[2].type != loop.source:
        return f"{nodes} that share {_plural(loop.stops[2])} with {_noun_phrase(steps[:-4], this)}"
    if before and before[-1].relation == last.relation:
        return f"{nodes} that share {_plural(last.start)} with {_noun_phrase(before[:-1], this)}"
    return f"the {nodes} of {_noun_phrase(before, this)}" if before else f"{this}'s {nodes}"


def _leg(step: Step) -> str:
    plain = step.start.type == step.end.type and not step.end.conditions
    return _relation(step) if plain else f"{_relation(step)} to {_plural(step.end)}"


def _relation(step: Step) -> str:
    if step.start.type != step.end.type or step.relation.name in (ANY, NEAR):
        return _name(step)
    return f"“{_name(step)}”" if step.forward else f"“{_name(step)}” backwards"


def _name(step: Step) -> str:
    name = step.relation.name
    name = {ANY: "any relation", NEAR: "closeness in meaning"}.get(name, name.replace("_", " "))
    return f"{name} with {' and '.join(map(str, step.conditions))}" if step.conditions else name


def singular(kind: str) -> str:
    name = kind.replace("_", " ")
    # GENE is a word in capitals, but RNA is not.
    return name.lower() if name.isupper() and len(name) > 3 else name


def _plural(stop: Stop) -> str:
    name = plural(stop.type)
    return f"{name} with {' and '.join(map(str, stop.conditions))}" if stop.conditions else name


def plural(kind: str) -> str:
    """What to call several nodes of a type."""
    name = singular(kind)
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        name = name[:-1] + "ies"
    elif name.endswith(("ss", "x", "ch", "sh")):
        name += "es"
    elif name[-1].isascii() and not name.endswith("s"):
        name += "s"
    return name
