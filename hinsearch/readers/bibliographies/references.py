"""Read the files of reference managers: BibTeX and RIS."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from hinsearch.errors import InputError
from hinsearch.readers.bibliographies.papers import (
    YEAR,
    Paper,
    by_name,
    doi_in,
    keywords_in,
    paper_batches,
    tidy,
    without_markup,
    without_volume,
)
from hinsearch.readers.inputs import Input, Stream, streams_of
from hinsearch.store.batches import Batch

BIBTEX_ENTRY = re.compile(r"^\s*@\w+\s*[{(][^\n=]*,\s*[\w-]+\s*=", re.MULTILINE)
RIS_RECORD = re.compile(r"^TY  - ", re.MULTILINE)
# For each part of a paper, the tags that may hold it. The first that a record has is used.
RIS_TAGS = {
    "title": ("TI", "T1"),
    "year": ("PY", "Y1", "DA"),
    "authors": ("AU", "A1"),
    "venue": ("T2", "JF", "JO", "BT", "JA", "J2"),
    "keywords": ("KW",),
    "doi": ("DO",),
}


def tagged_records(file: Input, start: str, tags: Iterable[str]) -> Iterator[dict[str, list[str]]]:
    """The lines under each of the `tags`, for each record of RIS, which `start` with TY, or of Web of Science."""
    import rispy

    wanted = list(tags)
    parser = rispy.RisParser if start == "TY" else rispy.WokParser
    mapping = {tag: tag for tag in (start, *wanted)}
    for stream in file.streams():
        starts: list[int] = []
        records = parser(mapping=mapping, list_tags=wanted, skip_unknown_tags=True).parse_lines(
            _tagged_lines(stream, start, starts)
        )
        # rispy passes over a record that does not end.
        if len(records) != len(starts):
            counts = f"{len(starts):,} records start with {start}, and {len(records):,} end with ER"
            raise InputError(f"{stream.name} is cut short or damaged: {counts}. Export it again.")
        yield from records


def _tagged_lines(stream: Stream, start: str, starts: list[int]) -> Iterator[str]:
    """The lines that are not blank. The numbers of those that start a record are added to `starts`."""
    for number, text in stream.lines():
        # Files that were joined have a byte-order mark at the start of each.
        if line := text.lstrip("\ufeff").rstrip():
            if line.startswith(f"{start} "):
                starts.append(number)
            yield line


def recognises_ris(file: Input) -> bool:
    return bool(RIS_RECORD.search(file.head))


def read_ris(files: list[Input]) -> Iterator[Batch]:
    tags = [tag for choices in RIS_TAGS.values() for tag in choices]
    return paper_batches(_ris_paper(record) for file in files for record in tagged_records(file, "TY", tags))


def _ris_paper(record: dict[str, list[str]]) -> Paper:
    parts = {
        part: next((record[tag] for tag in tags if any(record.get(tag, ()))), []) for part, tags in RIS_TAGS.items()
    }
    # The tag ID often only numbers the records of one file.
    return Paper(
        "",
        without_markup(" ".join(parts["title"])),
        _year_in(" ".join(parts["year"])),
        by_name(*parts["authors"]),
        by_name(without_volume(" ".join(dict.fromkeys(parts["venue"])))),
        keywords=keywords_in(*parts["keywords"]),
        doi=doi_in(" ".join(parts["doi"])),
    ).identified()


def _year_in(date: str) -> str:
    return year[0] if (year := YEAR.search(date)) else ""


def recognises_bibtex(file: Input) -> bool:
    return file.name.suffix == ".bib" or bool(BIBTEX_ENTRY.search(file.head))


def read_bibtex(files: list[Input]) -> Iterator[Batch]:
    library = _Library()
    yield from paper_batches(paper for stream in streams_of(files) for paper in library.papers(stream))
    if library.renamed:
        example = f"{len(library.renamed):,}, such as {library.renamed[0]}"
        yield f"Papers that share their key with another, and so got a number after it: {example}."


class _Library:
    def __init__(self) -> None:
        from pylatexenc.latex2text import LatexNodes2Text

        self._latex = LatexNodes2Text()
        # Exports make keys such as Wang2020, which several papers may get.
        self._titles: dict[str, dict[str, int]] = {}
        self._strings: dict[str, str] = {}
        self.renamed: list[str] = []

    def papers(self, stream: Stream) -> Iterator[Paper]:
        from bibtexparser.entrypoint import parse_string
        from bibtexparser.model import DuplicateBlockKeyBlock, DuplicateFieldKeyBlock, Entry, ParsingFailedBlock

        parsed = parse_string("".join(line for _, line in stream.lines()), parse_stack=[])
        self._strings |= {key.lower(): string.value for key, string in parsed.strings_dict.items()}
        entries = parsed.entries_dict
        for given in parsed.blocks:
            block = (
                given.ignore_error_block
                if isinstance(given, DuplicateBlockKeyBlock | DuplicateFieldKeyBlock)
                else given
            )
            if isinstance(block, ParsingFailedBlock):
                raise stream.error((block.start_line or 0) + 1, "the entry is broken. Check its braces and commas.")
            if isinstance(block, Entry) and block.entry_type.lower() != "proceedings":
                yield self._paper(block, entries)

    def _paper(self, entry: Any, entries: dict[str, Any]) -> Paper:
        from bibtexparser.middlewares.names import split_multiple_persons_names

        fields = self._fields(entry)
        # A paper takes what it lacks, such as its booktitle, from the proceedings that it refers to.
        if parent := entries.get(fields.get("crossref", "")):
            whole = self._fields(parent)
            fields = {
                "booktitle": whole.get("booktitle") or whole.get("title", ""),
                "year": whole.get("year", ""),
            } | fields

        def first(*names: str) -> str:
            return self._text(next((fields[name] for name in names if name in fields), ""))

        title = first("title")
        keywords = first("author_keywords", "keywords")
        authors = split_multiple_persons_names(tidy(fields.get("author", "")))
        return Paper(
            self._key(entry.key, title),
            title,
            _year_in(first("year", "date")),
            by_name(*(self._person(author) for author in authors if author != "others")),
            by_name(without_volume(first("journal", "journaltitle", "booktitle"))),
            keywords=keywords_in(keywords, separator=";" if ";" in keywords else ","),
            doi=doi_in(fields.get("doi", "").replace("\\", "")),
        ).identified()

    def _fields(self, entry: Any) -> dict[str, str]:
        """The values without their braces or quotation marks, and with what @string defines filled in."""
        values = {field.key.lower(): self._strings.get(field.value.lower(), field.value) for field in entry.fields}
        return {key: value[1:-1] if value.startswith(("{", '"')) else value for key, value in values.items()}

    def _key(self, key: str, title: str) -> str:
        titles = self._titles.setdefault(key, {})
        number = titles.setdefault(re.sub(r"\W", "", title.casefold()), len(titles) + 1)
        if number > 1 and key:
            self.renamed.append(key := f"{key}#{number}")
        return key

    def _person(self, name: str) -> str:
        """Both "Ana Ruiz" and "Ruiz, Ana" become the latter."""
        from bibtexparser.middlewares.names import parse_single_name_into_parts

        # Scopus writes "Ruiz A.", whose last word is no surname.
        if "," in name or name.endswith("."):
            return self._text(name)
        parts = parse_single_name_into_parts(name, strict=False)
        return self._text(", ".join(filter(None, (" ".join(parts.von + parts.last), " ".join(parts.first)))))

    def _text(self, latex: str) -> str:
        if "\\" not in latex:
            return without_markup(re.sub(r"[{}]", "", latex).replace("~", " "))
        # Exports leave % and & bare, which LaTeX would take for a comment and a column.
        return without_markup(self._latex.latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", latex)))
