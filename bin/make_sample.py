#!/usr/bin/env python3
"""Make the tables in data/ from DBLP.csv and ACM.csv of the Leipzig DBLP-ACM benchmark.

bin/make_sample.py FOLDER REPLIES

REPLIES is a folder of JSON replies of dblp's search API, which give the names their accented letters back.
"""

import csv
import html
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

DATA = Path(__file__).parents[1] / "data"
ANCHOR_EVERY = 5


def write(name: str, header: list[str], rows: list[tuple[object, ...]]) -> None:
    with (DATA / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *dict.fromkeys(rows)])


def authors_of(record: dict[str, str]) -> list[str]:
    names = html.unescape(record["authors"]).replace(", Jr.", " Jr.").split(",")
    return [name.strip() for name in names if name.strip() not in ("", "?")]


def terms_of(record: dict[str, str]) -> list[str]:
    return [word for word in re.findall(r"[a-z][a-z0-9]+", record["title"].lower()) if word not in ENGLISH_STOP_WORDS]


def authors_in(replies: Path) -> Iterator[tuple[str, str]]:
    """Each paper's key in dblp with each of its authors' names, less the number that tells namesakes apart."""
    for file in replies.rglob("*.json"):
        for hit in json.loads(file.read_bytes())["result"]["hits"].get("hit", []):
            authors = hit["info"].get("authors", {}).get("author", [])
            for author in authors if isinstance(authors, list) else [authors]:
                yield hit["info"]["key"], re.sub(r" \d{4}$", "", html.unescape(author["text"]))


def full_spellings(records: list[dict[str, str]], replies: Path) -> dict[str, str]:
    """The names that have lost their letters outside ASCII, each with the one spelling that dblp has on its papers."""
    authors = {record["id"]: authors_of(record) for record in records}
    spellings = defaultdict(set)
    for paper, name in authors_in(replies):
        stripped = name.encode("ascii", "ignore").decode().strip()
        if stripped in authors.get(paper, ()):
            spellings[stripped].add(name)
    return {name: found.pop() for name, found in spellings.items() if len(found) == 1 and name not in found}


def write_half(half: str, records: list[dict[str, str]], spellings: dict[str, str]) -> dict[str, int]:
    """Write one library's papers, authors and terms, and return the id of each author's name in the records."""
    names = dict.fromkeys(name for record in records for name in authors_of(record))
    ids = {name: number for number, name in enumerate(names, 1)}
    papers = [(record["id"], record["title"].strip(), record["year"].removesuffix(".0")) for record in records]
    write(f"{half}_papers", ["id", "name", "year"], papers)
    write(f"{half}_authors", ["id", "name"], [(number, spellings.get(name, name)) for name, number in ids.items()])
    write(f"{half}_writes", ["source", "target"], [(ids[name], r["id"]) for r in records for name in authors_of(r)])
    write(f"{half}_mentions", ["source", "target"], [(r["id"], term) for r in records for term in terms_of(r)])
    return ids


def coauthors_by_paper(records: list[dict[str, str]]) -> dict[tuple[str, str], set[str]]:
    """The authors of each paper that is alone with its title and year."""
    keys = [(record["title"].strip().lower(), record["year"].removesuffix(".0")) for record in records]
    counts = Counter(keys)
    return {key: set(authors_of(record)) for key, record in zip(keys, records, strict=True) if counts[key] == 1}


def same_people(dblp: list[dict[str, str]], acm: list[dict[str, str]]) -> set[tuple[str, str]]:
    """On a paper that both libraries list: the equal names, and the two that differ if they are the only ones."""
    left, right = coauthors_by_paper(dblp), coauthors_by_paper(acm)
    pairs = set()
    for paper in left.keys() & right.keys():
        pairs |= {(name, name) for name in left[paper] & right[paper]}
        ours, theirs = left[paper] - right[paper], right[paper] - left[paper]
        if len(ours) == len(theirs) == 1:
            pairs.add((*ours, *theirs))
    firsts, seconds = map(Counter, zip(*pairs, strict=True))
    return {(first, second) for first, second in pairs if firsts[first] == seconds[second] == 1}


def main(folder: Path, replies: Path) -> None:
    dblp, acm = (
        list(csv.DictReader((folder / name).read_text("utf-8").splitlines())) for name in ("DBLP.csv", "ACM.csv")
    )
    dblp_ids, acm_ids = write_half("dblp", dblp, full_spellings(dblp, replies)), write_half("acm", acm, {})
    write("dblp_published_in", ["source", "target"], [(r["id"], r["venue"]) for r in dblp if r["venue"]])
    pairs = sorted((dblp_ids[first], acm_ids[second]) for first, second in same_people(dblp, acm))
    write("same_as", ["source", "target"], list(pairs[::ANCHOR_EVERY]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
