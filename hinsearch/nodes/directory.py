"""The ids and names of one type's nodes, laid out for lookups both ways without a call to SQLite."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from zlib import crc32

import numpy as np

from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import Arrays, cache_key
from hinsearch.engine.network import Network, memoize
from hinsearch.nodes.names import SEPARATORS, fold, same_but_for_separators, without_number
from hinsearch.results import Node
from hinsearch.store.reading import Keys
from hinsearch.support.progress import track

NODES_PER_READ = 10_000
# No UTF-8 holds this byte.
MARK = b"\xff"
IGNORED_IN_KEYS = SEPARATORS.encode() + bytes(code for code in range(128) if chr(code).isspace())
MAYBE_NUMBERED = re.compile(rb" 0\d{3}")


class Directory:
    def __init__(self, network: Network, kind: str) -> None:
        self.kind = kind
        arrays = _arrays(network, kind)
        # Each node's id and then its name, as UTF-8 after a MARK, and where each of those marks is.
        self.buffers = arrays["text"], arrays["starts"]
        # Memory views, since they are indexed one item at a time.
        self._arrays = {name: values.data for name, values in arrays.items()}
        self._text = self._arrays["text"]
        self._starts = self._arrays["starts"]

    def __len__(self) -> int:
        return len(self._starts) // 2

    def label(self, position: int) -> tuple[str, str]:
        """A node's id and name. One without a name shows its id."""
        _, node_id, name = self._marked(position, position + 1).split(MARK)
        return node_id.decode(), name.decode()

    def name(self, position: int) -> str:
        return self.label(position)[1]

    def labels_at(self, positions: Iterable[int]) -> tuple[list[str], list[str]]:
        """The ids and the names of many nodes."""
        text, starts = self._text, self._starts
        return _split(b"".join([text[starts[2 * position] : starts[2 * position + 2]] for position in positions]))

    def names(self, first: int, end: int) -> list[str]:
        return _split(self._marked(first, min(end, len(self))))[1]

    def with_id(self, node_id: str) -> list[int]:
        hashed = self._hashed("id", node_id.encode(errors="replace"))
        return [position for position in hashed if self.label(position)[0] == node_id]

    def with_key(self, key: str) -> tuple[int, Node] | None:
        """The node that is written exactly so as `type:id`, and its position."""
        kind, _, node_id = key.partition(":")
        for position in self._hashed("id", node_id.encode(errors="replace")) if kind == self.kind else ():
            if (node := Node(kind, *self.label(position))).id == node_id:
                return position, node
        return None

    def with_name(self, name: str) -> tuple[list[int], list[int]]:
        """The nodes with exactly this name, and those with it in any case and with any accents."""
        hashed = self._hashed("name", _key(name))
        exact = [position for position in hashed if self.name(position) == name]
        return exact, exact or [position for position in hashed if fold(self.name(position)) == fold(name)]

    def with_other_separators(self, name: str) -> list[int]:
        hashed = self._hashed("name", _key(name))
        return [position for position in hashed if same_but_for_separators(self.name(position), name)]

    def numbered(self, name: str) -> list[int]:
        """The nodes that have this name and then a homonym number."""
        hashed = self._hashed("unnumbered", _key(name)) if self._arrays["unnumbered hashes"] else []
        return [position for position in hashed if same_but_for_separators(without_number(self.name(position)), name)]

    def _marked(self, first: int, end: int) -> bytes:
        return self._text[self._starts[2 * first] : self._starts[2 * end]].tobytes()

    def _hashed(self, table: str, key: bytes) -> list[int]:
        """The nodes whose key in a table has the same hash as this one."""
        hashes = self._arrays[f"{table} hashes"]
        wanted = crc32(key)
        first = end = bisect_left(hashes, wanted)
        while end < len(hashes) and hashes[end] == wanted:
            end += 1
        return self._arrays[f"{table} positions"][first:end].tolist()


@memoize
def directory_of(network: Network, kind: str) -> Directory:
    return Directory(network, kind)


def _split(marked: bytes) -> tuple[list[str], list[str]]:
    texts = list(map(bytes.decode, marked.split(MARK)))
    return texts[1::2], texts[2::2]


def _key(name: str) -> bytes:
    """What all the spellings of a name have in common."""
    return fold(name).encode(errors="replace").translate(None, IGNORED_IN_KEYS)


def _keys(marked: bytes) -> list[bytes]:
    """`_key` of each name among marked ids and names. For ASCII, one pass makes them all."""
    keys = marked.lower().translate(None, IGNORED_IN_KEYS).split(MARK)[2::2]
    return [key if key.isascii() else _key(key.decode()) for key in keys]


def _arrays(network: Network, kind: str) -> Arrays:
    if earlier := network.before_additions(kind):
        return _joined(_arrays(earlier, kind), _build(network, kind, network.keys(kind)[earlier.size(kind) :]))
    key = cache_key("names", network.node_version(kind))
    return network.cache.arrays(key, lambda: _build(network, kind, network.keys(kind)))


def _joined(old: Arrays, new: Arrays) -> Arrays:
    """The directory of some nodes, and of a few that follow them."""
    if not len(new["text"]):
        return old
    arrays = {
        "text": np.append(old["text"], new["text"]),
        "starts": np.append(old["starts"][:-1], new["starts"] + len(old["text"])),
    }
    for table in ("id", "name", "unnumbered"):
        hashes, positions = f"{table} hashes", f"{table} positions"
        places = np.searchsorted(old[hashes], new[hashes], side="right")
        arrays[hashes] = np.insert(old[hashes], places, new[hashes])
        arrays[positions] = np.insert(old[positions], places, new[positions] + len(old["starts"]) // 2)
    return arrays


def _build(network: Network, kind: str, keys: Keys) -> Arrays:
    marked = bytearray()
    id_hashes = array("I")
    name_hashes = array("I")
    unnumbered_hashes = {}
    for first in track(range(0, len(keys), NODES_PER_READ), f"Reading the names of {kind}"):
        part = network.snapshot.labels(kind, keys[first : first + NODES_PER_READ], MARK)
        marked += part
        id_hashes.extend(map(crc32, part.split(MARK)[1::2]))
        name_hashes.extend(map(crc32, _keys(part)))
        if MAYBE_NUMBERED.search(part):
            for position, name in enumerate(_split(part)[1], first):
                if (bare := without_number(name)) != name.rstrip():
                    unnumbered_hashes[position] = crc32(_key(bare))
    text = np.frombuffer(marked, np.uint8)
    return {
        "text": text,
        "starts": np.append(np.flatnonzero(text == ord(MARK)), len(text)),
        **_table("id", np.asarray(id_hashes), np.arange(len(keys))),
        **_table("name", np.asarray(name_hashes), np.arange(len(keys))),
        **_table("unnumbered", np.array([*unnumbered_hashes.values()]), np.array([*unnumbered_hashes])),
    }


def _table(name: str, hashes: Integers, positions: Integers) -> Arrays:
    """Both in the order of the hashes. Sorting each pair as one number is several times faster than argsort."""
    pairs = np.sort(hashes.astype(np.uint64) << 32 | positions.astype(np.uint64))
    return {f"{name} hashes": (pairs >> 32).astype(np.uint32), f"{name} positions": pairs.astype(np.int32)}
