"""The ids and names of one type's nodes, laid out for lookups both ways without a call to SQLite."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
from zlib import crc32

import numpy as np

from hinsearch.engine.cache import Arrays, digest
from hinsearch.engine.network import Network, memoize
from hinsearch.support.progress import track
from hinsearch.support.text import without_accents

NODES_PER_READ = 10_000
# No UTF-8 holds this byte.
MARK = b"\xff"
SPACES = bytes(code for code in range(128) if chr(code).isspace())
# Letters that Unicode does not split into a base and an accent.
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def plain(text: str) -> str:
    """The text without accents. Case may remain."""
    return text if text.isascii() else without_accents(text.casefold()).translate(PLAIN_LETTERS)


def fold(text: str) -> str:
    """The text without case, accents or extra spaces."""
    return " ".join(plain(text).lower().split())


class Directory:
    def __init__(self, network: Network, kind: str) -> None:
        arrays = network.cache.arrays(digest("directory", network.node_version(kind)), lambda: _build(network, kind))
        # Memory views give Python integers several times faster than arrays do.
        self._text, self._starts = arrays["text"].data, arrays["starts"].data
        self._tables = {key: (arrays[f"{key} hashes"].data, arrays[f"{key} positions"].data) for key in ("id", "name")}
        # Each node's id and then its name, as UTF-8 after a MARK, and where each of those marks is.
        self.buffers = arrays["text"], arrays["starts"]

    def __len__(self) -> int:
        return len(self._starts) // 2

    def label(self, position: int) -> tuple[str, str]:
        """A node's id and name. One without a name shows its id."""
        _, node_id, name = self._text[self._starts[2 * position] : self._starts[2 * position + 2]].tobytes().split(MARK)
        return node_id.decode(), name.decode()

    def labels_at(self, positions: Iterable[int]) -> tuple[list[str], list[str]]:
        """The ids and the names of many nodes."""
        text, starts = self._text, self._starts
        return _split(b"".join([text[starts[2 * position] : starts[2 * position + 2]] for position in positions]))

    def names(self, first: int, end: int) -> list[str]:
        return _split(self._text[self._starts[2 * first] : self._starts[2 * min(end, len(self))]].tobytes())[1]

    def with_id(self, node_id: str) -> list[int]:
        text, starts, wanted = self._text, self._starts, node_id.encode(errors="replace")
        return [at for at in self._hashed("id", wanted) if text[starts[2 * at] + 1 : starts[2 * at + 1]] == wanted]

    def with_name(self, name: str) -> tuple[list[int], list[int]]:
        """The nodes with exactly this name, and those with it in any case and with any accents."""
        names = [(position, self.label(position)[1]) for position in self._hashed("name", _name_key(name))]
        exact = [position for position, found in names if found == name]
        return exact, exact or [position for position, found in names if fold(found) == fold(name)]

    def _hashed(self, column: str, text: bytes) -> list[int]:
        (hashes, positions), wanted = self._tables[column], crc32(text)
        first = end = bisect_left(hashes, wanted)
        while end < len(hashes) and hashes[end] == wanted:
            end += 1
        return positions[first:end].tolist()


@memoize
def directory_of(network: Network, kind: str) -> Directory:
    return Directory(network, kind)


def _split(marked: bytes) -> tuple[list[str], list[str]]:
    texts = list(map(bytes.decode, marked.split(MARK)))
    return texts[1::2], texts[2::2]


def _name_key(name: str) -> bytes:
    """What the names that fold alike have in common."""
    return fold(name).replace(" ", "").encode(errors="replace")


def _name_keys(marked: bytes) -> list[bytes]:
    """`_name_key` of each name among marked ids and names. For ASCII, one pass makes them all."""
    keys = marked.lower().translate(None, SPACES).split(MARK)[2::2]
    return [key if key.isascii() else _name_key(key.decode()) for key in keys]


def _build(network: Network, kind: str) -> Arrays:
    marked, keys = bytearray(), network.keys(kind)
    hashes = {"id": array("I"), "name": array("I")}
    for first in track(range(0, len(keys), NODES_PER_READ), f"Reading the names of {kind}"):
        marked += (part := network.snapshot.labels(kind, keys[first : first + NODES_PER_READ], MARK))
        hashes["id"].extend(map(crc32, part.split(MARK)[1::2]))
        hashes["name"].extend(map(crc32, _name_keys(part)))
    text = np.frombuffer(marked, np.uint8)
    arrays: Arrays = {"text": text, "starts": np.append(np.flatnonzero(text == ord(MARK)), len(text))}
    for column, values in hashes.items():
        # One sort of hashes and positions together is several times faster than sorting positions by hashes.
        pairs = np.sort(np.asarray(values, np.uint64) << 32 | np.arange(len(values), dtype=np.uint64))
        arrays |= {f"{column} hashes": (pairs >> 32).astype(np.uint32), f"{column} positions": pairs.astype(np.int32)}
    return arrays
