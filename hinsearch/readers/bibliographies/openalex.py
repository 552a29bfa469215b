"""Read OpenAlex works: parts of the snapshot, single records, pages of the API, and the website's CSV."""

from collections.abc import Iterable, Iterator

from hinsearch.model.placeholders import is_placeholder
from hinsearch.readers.bibliographies.json_records import Record, has_keys, read_papers
from hinsearch.readers.bibliographies.papers import Named, Paper, doi_in, named, paper_batches, tidy, without_markup
from hinsearch.readers.columns import ExportRows, has_headings
from hinsearch.readers.inputs import Input
from hinsearch.store.batches import Batch

PREFIX = "https://openalex.org/"
# OpenAlex's own placeholders: the unknown author, and the deleted author, source and work.
NOBODY = ("A9999999999", "A5317838346", "S4317411217", "W4285719527")
# For each part of a work, its headings in the exports of the website, new and old.
COLUMNS = {
    "id": ("id",),
    "title": ("title", "display_name"),
    "year": ("publication_year",),
    "doi": ("doi",),
    "author_ids": ("authorships.author.id", "author_ids"),
    "authors": ("authorships.author.display_name", "author_names"),
    "venue_ids": ("primary_location.source.id", "primary_location_id", "host_venue_id"),
    "venues": ("primary_location.source.display_name", "primary_location_display_name", "host_venue_display_name"),
    "references": ("referenced_works",),
}


def recognises(file: Input) -> bool:
    return f"{PREFIX}W" in file.head.replace("\\/", "/") and (has_keys(file) or _is_table(file))


def _is_table(file: Input) -> bool:
    return any(has_headings(file, "id", heading) for heading in (*COLUMNS["author_ids"], *COLUMNS["authors"]))


def read(files: list[Input]) -> Iterator[Batch]:
    rows = ExportRows(heading for headings in COLUMNS.values() for heading in headings)
    yield from paper_batches(_row(cells) for file in files if _is_table(file) for cells in rows.of(file, ["id"]))
    yield from rows.note()
    records = [file for file in files if not _is_table(file)]
    yield from read_papers(records, "an OpenAlex work", lambda record: map(_paper, record.get("results", [record])))


def _paper(work: Record) -> Paper:
    source = (work.get("primary_location") or {}).get("source") or work.get("host_venue")
    authorships = work.get("authorships") or ()
    return Paper(
        _short(work["id"]),
        without_markup(work.get("title") or work.get("display_name")),
        tidy(work.get("publication_year")),
        _named(_entity(entry.get("author") or {}, entry.get("raw_author_name")) for entry in authorships),
        _named([_entity(source or {})]),
        _references(work.get("referenced_works") or ()),
    )


def _row(cells: dict[str, str]) -> Paper:
    row = {part: next(filter(None, map(cells.get, headings)), "") for part, headings in COLUMNS.items()}
    ids, names = row["author_ids"].split("|"), row["authors"].split("|")
    if len(ids) != len(names):
        ids, names = (ids, [""] * len(ids)) if row["author_ids"] else ([""] * len(names), names)
    return Paper(
        _short(row["id"]),
        without_markup(row["title"]),
        row["year"],
        _named(zip(ids, names, strict=True)),
        _named([(row["venue_ids"], row["venues"])]),
        _references(row["references"].split("|")),
        doi=doi_in(row["doi"]),
    ).identified()


def _entity(entity: Record, printed_name: str | None = None) -> tuple[str | None, str | None]:
    return entity.get("id"), entity.get("display_name") or printed_name


def _named(entities: Iterable[tuple[str | None, str | None]]) -> list[Named]:
    return [each for each in named((_short(key), name) for key, name in entities) if each[0] not in NOBODY]


def _references(addresses: Iterable[str | None]) -> list[str]:
    return [key for key in map(_short, addresses) if key and key not in NOBODY]


def _short(address: str | None) -> str:
    """The export writes None in a list where an author has no id."""
    return "" if is_placeholder(text := tidy(address)) else text.removeprefix(PREFIX)
