"""Stream the records of an XML file, without reading anything that the file points to."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from lxml import etree

from hinsearch.errors import InputError
from hinsearch.readers.inputs import Stream

BLOCK_BYTES = 2**16

Element = Any


class _Gate(etree.Resolver):  # type: ignore[misc]
    """Answers every request of the parser for another file, so that it opens none itself."""

    def __init__(self, stream: Stream, dtd: Callable[[str], bytes] | None) -> None:
        self.stream = stream
        self.dtd = dtd

    def resolve(self, address: str, public_id: str | None, context: object) -> object:
        dtd = self.dtd
        self.dtd = None
        if dtd is None or not address.endswith(".dtd"):
            raise InputError(f"{self.stream.name} refers to {address!r}, and no outside entity is read. Remove it.")
        return self.resolve_string(dtd(address), context)


def xml_records(stream: Stream, tags: Sequence[str], dtd: Callable[[str], bytes] | None = None) -> Iterator[Element]:
    """Each element with one of the `tags`, dropped once it is used. `dtd` gives the DTD of a given address.

    libxml2 bounds the expansion of entities, the depth of elements and the length of a text.
    """
    parser = etree.XMLPullParser(
        tag=tags,
        load_dtd=dtd is not None,
        resolve_entities=True,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    parser.resolvers.add(_Gate(stream, dtd))
    used = None
    try:
        while block := stream.read(BLOCK_BYTES):
            parser.feed(block)
            for _, element in parser.read_events():
                yield element
                # The parser may still append to the newest element's parent, so the one before it is removed.
                if used is not None and (parent := used.getparent()) is not None:
                    parent.remove(used)
                element.clear()
                used = element
        parser.close()
    except etree.XMLSyntaxError as error:
        raise stream.error(error.lineno or 1, _cause(error)) from error


def required(element: Element, attribute: str) -> str:
    if not (value := element.get(attribute)):
        raise InputError(f"the <{element.tag.rpartition('}')[2]}> needs the attribute {attribute!r}.")
    return value


def _cause(error: Any) -> str:
    if "amplification" in error.msg:
        return "its entities expand to many times the size of the file. Write them out, or remove them."
    if error.code in (etree.ErrorTypes.ERR_UNDECLARED_ENTITY, etree.ErrorTypes.WAR_UNDECLARED_ENTITY):
        return f'{error.msg}. Declare it; a dblp file needs <!DOCTYPE dblp SYSTEM "dblp.dtd"> before its first tag.'
    return f"the XML is broken or cut short: {error.msg}."
