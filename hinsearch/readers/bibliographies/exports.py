"""Read what Scopus, PubMed and Web of Science export: tables of papers, and Web of Science's tagged text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from hinsearch.model.placeholders import is_placeholder
from hinsearch.readers.bibliographies.papers import (
    Named,
    Paper,
    by_name,
    doi_in,
    keywords_in,
    named,
    paper_batches,
    tidy,
    without_markup,
)
from hinsearch.readers.bibliographies.references import tagged_records
from hinsearch.readers.columns import ExportRows, has_headings
from hinsearch.readers.inputs import Input
from hinsearch.readers.lists import split_persons
from hinsearch.store.batches import Aliases, Batch

Record = Mapping[str, str]

SCOPUS_COLUMNS = (
    *("EID", "Title", "Year", "Source title", "DOI", "Author Keywords"),
    *("Authors", "Author full names", "Author(s) ID", "Author Ids"),
)
NAME_WITH_ID = re.compile(r"(.*) \((\d+)\)")
# Each tag, and its heading in the export for spreadsheets.
WOS_COLUMNS = {
    "UT": "UT (Unique WOS ID)",
    "TI": "Article Title",
    "PY": "Publication Year",
    "SO": "Source Title",
    "AU": "Authors",
    "AF": "Author Full Names",
    "RI": "Researcher Ids",
    "OI": "ORCIDs",
    "DI": "DOI",
    "DE": "Author Keywords",
    "CR": "Cited References",
}
WOS_TEXT = re.compile(r"^PT \w+\s*\n[A-Z][A-Z\d] \S", re.MULTILINE)
# In the text, each line of these fields is an item. Other fields go on from line to line.
WOS_LISTS = ("AU", "AF", "CR")


def recognises_scopus(file: Input) -> bool:
    marks = ("EID", "Author(s) ID")
    return any(has_headings(file, "Title", "Authors", mark) for mark in marks) or has_headings(
        file, *SCOPUS_COLUMNS[:4]
    )


def read_scopus(files: list[Input]) -> Iterator[Batch]:
    rows = ExportRows(SCOPUS_COLUMNS)
    yield from paper_batches(_scopus_paper(record) for file in files for record in rows.of(file, ["Title"]))
    yield from rows.note()


def _scopus_paper(record: Record) -> Paper:
    return Paper(
        record["EID"],
        without_markup(record["Title"]),
        record["Year"],
        _scopus_authors(record),
        by_name(record["Source title"]),
        keywords=keywords_in(record["Author Keywords"]),
        doi=doi_in(record["DOI"]),
    ).identified()


def _scopus_authors(record: Record) -> list[Named]:
    if full := [
        found for name in record["Author full names"].split(";") if (found := NAME_WITH_ID.match(name.strip()))
    ]:
        return named((found[2], found[1]) for found in full)
    names = [name for name in split_persons(record["Authors"]) if name]
    ids = re.findall(r"[^;\s]+", record["Author(s) ID"] or record["Author Ids"])
    # A spreadsheet turns a lone id into 5.72E+10, which many authors would share.
    if not ids or not all(map(str.isdecimal, ids)):
        return by_name(*names)
    if len(names) != len(ids):
        # A group, which has no initials, has no id either.
        names = [name for name in names if "." in name]
    return named(zip(ids, names if len(names) == len(ids) else [""] * len(ids), strict=True))


def recognises_pubmed(file: Input) -> bool:
    return has_headings(file, "PMID", "Title", "Authors", "Journal/Book")


def read_pubmed(files: list[Input]) -> Iterator[Batch]:
    rows = ExportRows(("PMID", "Title", "Publication Year", "Authors", "Journal/Book", "DOI"))
    yield from paper_batches(_pubmed_paper(record) for file in files for record in rows.of(file, ["PMID"]))
    yield from rows.note()


def _pubmed_paper(record: Record) -> Paper:
    # The list of authors ends with a full stop, which is no part of the last name.
    authors = by_name(*re.split("[,;]", record["Authors"].removesuffix(".").removesuffix(", et al")))
    title = without_markup(record["Title"])
    venues = by_name(record["Journal/Book"])
    return Paper(
        record["PMID"], title, record["Publication Year"], authors, venues, doi=doi_in(record["DOI"])
    ).identified()


def recognises_wos(file: Input) -> bool:
    return bool(WOS_TEXT.search(file.head) or _wos_headings(file))


def _wos_headings(file: Input) -> Sequence[str]:
    choices = (("TI", "UT"), ("TI", "AU", "SO"), (WOS_COLUMNS["TI"], WOS_COLUMNS["UT"]))
    return next((headings for headings in choices if has_headings(file, *headings)), ())


def read_wos(files: list[Input]) -> Iterator[Batch]:
    export = _WebOfScience()
    rows = ExportRows([*WOS_COLUMNS, *WOS_COLUMNS.values()])
    yield from paper_batches(export.paper(record) for file in files for record in _wos_records(file, rows))
    yield from rows.note()
    yield Aliases("paper", export.papers_by_doi)
    yield Aliases("author", export.author_aliases())


def _wos_records(file: Input, rows: ExportRows) -> Iterator[Record]:
    if WOS_TEXT.search(file.head):
        for fields in tagged_records(file, "PT", WOS_COLUMNS):
            yield {tag: ("; " if tag in WOS_LISTS else " ").join(fields.get(tag, ())) for tag in WOS_COLUMNS}
        return
    for cells in rows.of(file, _wos_headings(file) or ["TI"]):
        yield {tag: cells[tag] or cells[heading] for tag, heading in WOS_COLUMNS.items()}


class _WebOfScience:
    """A record gives ids for only some of its authors, and names the papers that it cites by DOI."""

    def __init__(self) -> None:
        self.papers_by_doi: dict[str, str] = {}
        # A name without an id, or a ResearcherID, stands for the one id that it has in other records.
        self._author_ids: dict[str, set[str]] = defaultdict(set)

    def paper(self, record: Record) -> Paper:
        paper = Paper(
            record["UT"],
            without_markup(record["TI"]),
            record["PY"],
            list(self._authors(record)),
            by_name(record["SO"]),
            [doi_in(text) or tidy(text).upper() for text in record["CR"].split("; ") if _is_citable(text)],
            keywords_in(record["DE"]),
            doi_in(record["DI"]),
        ).identified()
        if paper.doi and paper.doi != paper.id:
            self.papers_by_doi[paper.doi] = paper.id
        return paper

    def author_aliases(self) -> dict[str, str]:
        known = self._author_ids
        best = {name: {min(known.get(key, [key])) for key in ids} for name, ids in known.items()}
        return {name: min(ids) for name, ids in best.items() if len(ids) == 1}

    def _authors(self, record: Record) -> Iterator[Named]:
        orcids, researcher_ids = (_ids_by_name(record[tag]) for tag in ("OI", "RI"))
        for name, _ in by_name(*(record["AF"] or record["AU"]).split(";")):
            orcid, researcher_id = (ids.get(_plain_name(name)) for ids in (orcids, researcher_ids))
            if orcid and researcher_id:
                self._author_ids[researcher_id].add(orcid)
            if key := orcid or researcher_id:
                self._author_ids[name].add(key)
            yield key or name, name


def _is_citable(reference: str) -> bool:
    """Works of which nothing is known, such as "[Anonymous], 2019", would make strangers alike."""
    parts = [part.strip() for part in reference.split(",")]
    return any(part and not part.isdecimal() and not is_placeholder(part) for part in parts)


def _ids_by_name(text: str) -> dict[str, str]:
    """A list such as "Ruiz, Ana/0000-0002-1825-0097; Okoro, Ben/…"."""
    entries = (entry.rpartition("/") for entry in text.split(";"))
    return {_plain_name(name): key.strip() for name, _, key in entries}


def _plain_name(name: str) -> str:
    return " ".join(re.findall(r"\w+", name.casefold()))
