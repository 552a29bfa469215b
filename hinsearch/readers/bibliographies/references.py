"""Read the files of reference managers: BibTeX and RIS."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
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
from hinsearch.readers.names import listing
from hinsearch.store.batches import Batch

BIBTEX_ENTRY = re.compile(r"^[ \t]*@\w+\s*[{(][^\n=]*,\s*[\w-]+\s*=", re.MULTILINE)
# A field that Scopus wrote on one line: its start, and its text up to the last brace.
ONE_LINE_FIELD = re.compile(r"^([\w \t]+= ?\{)((?:(?!\}, *\w+ *=).)*)(?=\},\n[ \t]*(?:\w[\w ]*=|\}))", re.MULTILINE)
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
    return _told_apart(_ris_paper(record) for file in files for record in tagged_records(file, "TY", tags))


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
    return _told_apart(paper for stream in streams_of(files) for paper in library.papers(stream))


def _told_apart(papers: Iterable[Paper]) -> Iterator[Batch]:
    """Exports give several papers a key such as Wang2020, and the chapters of a book may share its DOI."""
    titles: dict[str, dict[str, int]] = defaultdict(dict)
    renamed = []

    def distinct(paper: Paper) -> Paper:
        own = titles[paper.id]
        if (number := own.setdefault(re.sub(r"\W", "", paper.title.casefold()) + paper.doi, len(own) + 1)) == 1:
            return paper
        renamed.append(f"{paper.id}#{number}")
        return paper._replace(id=renamed[-1])

    yield from paper_batches(map(distinct, papers))
    if renamed:
        yield f"Papers that share their id with one of another title or DOI, and so got a number: {listing(renamed)}."


def _with_balanced_braces(field: re.Match[str]) -> str:
    """Scopus does not escape the braces in a text. Where they do not pair off, they are dropped."""
    depths = list(accumulate(1 if brace == "{" else -1 for brace in re.findall(r"(?<!\\)[{}]", field[2])))
    if (depths and (depths[-1] or min(depths) < 0)) or field[2].endswith("\\"):
        return field[1] + re.sub(r"[{}\\]", "", field[2])
    return field[0]


class _Library:
    def __init__(self) -> None:
        from pylatexenc.latex2text import LatexNodes2Text

        self._latex = LatexNodes2Text()
        self._strings: dict[str, str] = {}

    def papers(self, stream: Stream) -> Iterator[Paper]:
        from bibtexparser.entrypoint import parse_string
        from bibtexparser.model import DuplicateBlockKeyBlock, DuplicateFieldKeyBlock, Entry, ParsingFailedBlock

        text = ONE_LINE_FIELD.sub(_with_balanced_braces, "".join(line for _, line in stream.lines()))
        parsed = parse_string(text, parse_stack=[])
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

        keywords = first("author_keywords", "keywords")
        authors = split_multiple_persons_names(tidy(fields.get("author", "")))
        return Paper(
            entry.key,
            first("title"),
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

    def _person(self, name: str) -> str:
        """Both "Ana Ruiz" and "Ruiz, Ana" become the latter."""
        from bibtexparser.middlewares.names import parse_single_name_into_parts

        # Scopus writes "Ruiz A.", whose last word is no surname.
        if "," in name or name.endswith("."):
            return self._text(name)
        parts = parse_single_name_into_parts(name, strict=False)
        return self._text(", ".join(filter(None, (" ".join(parts.von + parts.last), " ".join(parts.first)))))

    def _text(self, latex: str) -> str:
        if "\\" in latex:
            try:
                # Exports leave % and & bare, which LaTeX would take for a comment and a column.
                return without_markup(self._latex.latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", latex)))
            except (AttributeError, IndexError, KeyError, RecursionError, TypeError):
                # pylatexenc fails on some commands, such as \href. Their arguments are still text.
                latex = re.sub(r"\\[a-zA-Z]*", " ", latex).replace("}{", " ")
        return without_markup(re.sub(r"[{}]", "", latex).replace("~", " "))
