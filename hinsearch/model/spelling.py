"""Write a metapath: in its shortest unambiguous spelling, and in words."""

from collections.abc import Sequence

from hinsearch.model.metapath import Metapath, Step, Stop, steps_from
from hinsearch.model.schema import Schema


def spell(path: Metapath, schema: Schema) -> str:
    """`APA` where letters suffice, else type names, with the relation on each step that could be another."""
    rivals = [sum(other.end.type == s.end.type for other in steps_from(schema, s.start.type)) for s in path.steps]
    if max(rivals) == 1 and _letters_suffice(path, schema):
        return "".join(_spell_stop(stop, schema.letters[stop.type]) for stop in path.stops)
    joints = ["-" if count == 1 else _arrow(step) for step, count in zip(path.steps, rivals, strict=True)]
    return "".join(joint + _spell_stop(stop, stop.type) for joint, stop in zip(["", *joints], path.stops, strict=True))


def _letters_suffice(path: Metapath, schema: Schema) -> bool:
    if any(stop.type not in schema.letters for stop in path.stops):
        return False
    # Abbrevs can run together: with A, P and AP, the text AP has two readings.
    text = "".join(schema.letters[stop.type] for stop in path.stops).lower()
    readings = [1] + [0] * len(text)
    for end in range(1, len(text) + 1):
        readings[end] = sum(readings[end - len(a)] for a in schema.claims if text.endswith(a.lower(), 0, end))
    return readings[-1] == 1 and all(text != name.lower() for name in schema.types)


def _spell_stop(stop: Stop, label: str) -> str:
    return f"{label}[{','.join(map(str, stop.conditions))}]" if stop.conditions else label


def _arrow(step: Step) -> str:
    name = step.relation.name
    return f" -{name}- " if step.relation.symmetric else f" -{name}-> " if step.forward else f" <-{name}- "


def in_words(path: Metapath) -> str:
    """What the path means, such as `authors that share venues, through their papers (writes, published in)`."""
    results = _plural(path.stops[-1])
    if path.symmetric:
        *between, middle = (step.end for step in path.half())
        through = f", through their {' and '.join(map(_plural, between))}" if between else ""
        verb = "linked to the same" if middle.type == path.source else "that share"
        meaning = f"{results} {verb} {_plural(middle)}{through}"
    elif len(path) == 1:
        meaning = f"{results} linked directly"
    else:
        meaning = " of ".join([*map(_plural, path.stops[:1:-1]), f"its {_plural(path.stops[1])}"])
    return f"{meaning} ({_relations(path.half() if path.symmetric else path.steps)})"


def _relations(steps: Sequence[Step]) -> str:
    def label(step: Step) -> str:
        backwards = not step.forward and step.start.type == step.end.type
        name = step.relation.name.replace("_", " ")
        return f"{name} in reverse" if backwards else name

    return ", ".join(map(label, steps))


def _plural(stop: Stop) -> str:
    name = plural(stop.type)
    return f"{name} with {' and '.join(map(str, stop.conditions))}" if stop.conditions else name


def plural(kind: str) -> str:
    """What to call several nodes of a type."""
    name = kind.replace("_", " ")
    # GENE is a word in capitals, but RNA is not.
    name = name.lower() if name.isupper() and len(name) > 3 else name
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        name = name[:-1] + "ies"
    elif name.endswith(("ss", "x", "ch", "sh")):
        name += "es"
    elif name[-1].isascii() and not name.endswith("s"):
        name += "s"
    return name
