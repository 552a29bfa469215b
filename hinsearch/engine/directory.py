"""The ids and names of one type's nodes, laid out for lookups both ways without a call to SQLite."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from zlib import crc32

import numpy as np

from hinsearch.engine.cache import Arrays, digest
from hinsearch.engine.network import Network
from hinsearch.progress import working
from hinsearch.text import without_accents

NODES_PER_READ = 200_000
# Letters that Unicode does not split into a base and an accent.
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def fold(text: str) -> str:
    """The text without case, accents or extra spaces."""
    if not text.isascii():
        text = without_accents(text.casefold()).translate(PLAIN_LETTERS)
    return " ".join(text.lower().split())


class Directory:
    def __init__(self, network: Network, kind: str) -> None:
        arrays = network.cache.arrays(digest("directory", network.node_version(kind)), lambda: _build(network, kind))
        # Memory views give Python integers several times faster than arrays do.
        self._text, self._starts = arrays["text"].data, arrays["starts"].data
        self._tables = {key: (arrays[f"{key} hashes"].data, arrays[f"{key} positions"].data) for key in ("id", "name")}
        # Each node's id and then its name, as UTF-8, and where each of them starts.
        self.buffers = arrays["text"], arrays["starts"]

    def __len__(self) -> int:
        return len(self._starts) // 2

    def label(self, position: int) -> tuple[str, str]:
        """A node's id and name. One without a name shows its id."""
        text, starts, place = self._text, self._starts, 2 * position
        middle = starts[place + 1]
        node_id = str(text[starts[place] : middle], "utf-8")
        return node_id, str(text[middle : starts[place + 2]], "utf-8") or node_id

    def labels(self) -> Iterator[tuple[str, str]]:
        return map(self.label, range(len(self)))

    def with_id(self, node_id: str) -> list[int]:
        text, starts, wanted = self._text, self._starts, node_id.encode(errors="replace")
        return [at for at in self._hashed("id", wanted) if text[starts[2 * at] : starts[2 * at + 1]] == wanted]

    def with_name(self, name: str) -> tuple[list[int], list[int]]:
        """The nodes with exactly this name, and those with it in any case and with any accents."""
        folded = fold(name)
        names = [
            (position, self.label(position)[1]) for position in self._hashed("name", folded.encode(errors="replace"))
        ]
        exact = [position for position, found in names if found == name]
        return exact, exact or [position for position, found in names if fold(found) == folded]

    def _hashed(self, column: str, text: bytes) -> list[int]:
        (hashes, positions), wanted = self._tables[column], crc32(text)
        first = end = bisect_left(hashes, wanted)
        while end < len(hashes) and hashes[end] == wanted:
            end += 1
        return positions[first:end].tolist()


def directory_of(network: Network, kind: str) -> Directory:
    return network.memo.get(("directory", kind), lambda: Directory(network, kind))


def _build(network: Network, kind: str) -> Arrays:
    texts, lengths = [], [np.zeros(1, np.int64)]
    hashes: dict[str, list[np.ndarray]] = {"id": [_hashes(())], "name": [_hashes(())]}
    with working(f"Reading the names of {kind}", network.size(kind)) as advance:
        rows = network.snapshot.columns(kind, ["id", "name"])
        while part := [(str(node_id), str(name or "")) for node_id, name in islice(rows, NODES_PER_READ)]:
            encoded = [text.encode() for text in chain.from_iterable(part)]
            texts.append(b"".join(encoded))
            lengths.append(np.fromiter(map(len, encoded), np.int64, len(encoded)))
            hashes["id"].append(_hashes(node_id for node_id, _ in part))
            hashes["name"].append(_hashes(fold(name or node_id) for node_id, name in part))
            advance(len(part))
    arrays: Arrays = {"text": np.frombuffer(b"".join(texts), np.uint8), "starts": np.cumsum(np.concatenate(lengths))}
    for column, parts in hashes.items():
        values = np.concatenate(parts)
        order = np.argsort(values, kind="stable").astype(np.int32)
        arrays |= {f"{column} hashes": values[order], f"{column} positions": order}
    return arrays


def _hashes(texts: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(crc32, map(str.encode, texts)), np.uint32)
