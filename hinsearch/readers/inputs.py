"""A file to be read: plain, compressed, or a tar archive."""

import bz2
import gzip
import io
import lzma
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from hinsearch.errors import InputError
from hinsearch.store.batches import Advance

HEAD_BYTES = 2**15
SAMPLE_BYTES = 2**21
MAX_LINE = 2**24
DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pa.input_stream, compression="zstd"),
    ".lz4": partial(pa.input_stream, compression="lz4"),
}
ARCHIVES = (".zip", ".7z", ".rar")
WORKBOOKS = (".xlsx", ".xls", ".ods")
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, pa.ArrowException)


def error_at(file: str, line: int | None, cause: str) -> InputError:
    return InputError(f"{file}, line {line}: {cause}")


def no_file(path: Path) -> str:
    """Say that a file is missing, and name the nearest beside it."""
    if path.is_dir():
        return f"{path} is a folder, where a file is needed."
    beside = {file.name.lower(): file.name for file in path.parent.glob("*")}
    near = get_close_matches(path.name.lower(), beside, n=1, cutoff=0.8)
    return f"There is no file {path}." + (f" Did you mean {beside[near[0]]!r}?" if near else "")


def lines_of(text: IO[str]) -> Iterator[str]:
    """The lines, cut at the limit so that an endless one cannot fill the memory."""
    return iter(partial(text.readline, MAX_LINE), "")


def is_data(name: PurePath) -> bool:
    """Whether a file in a folder or an archive may hold data."""
    hidden = any(part.startswith(".") for part in name.parts)
    return not hidden and name.stem.upper() not in ("README", "LICENSE", "MANIFEST") and name.suffix != ".dtd"


class _Watched(io.FileIO):
    """A file that tells `advance` how much is read from it."""

    advance: Advance

    def readinto(self, buffer: Any) -> int | None:
        count = super().readinto(buffer)
        self.advance(count or 0)
        return count


@dataclass(frozen=True)
class Stream:
    """The bytes of a file, or of a member of an archive."""

    name: str
    data: IO[bytes]

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise InputError(f"{self.name} is not UTF-8 text ({error}). Save it as UTF-8.") from error
        except READ_ERRORS as error:
            raise InputError(f"Cannot read {self.name}: {error}.") from error

    def read(self, size: int) -> bytes:
        with self._faults():
            return self.data.read(size)

    @cached_property
    def _text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.data, "utf-8-sig")

    def read_text(self, size: int) -> str:
        with self._faults():
            return self._text.read(size)

    def lines(self) -> Iterator[tuple[int, str]]:
        with self._faults():
            for number, line in enumerate(lines_of(self._text), 1):
                if len(line) == MAX_LINE:
                    raise self.error(number, f"a line may hold up to {MAX_LINE:,} characters.")
                yield number, line

    def error(self, line: int | None, cause: str) -> InputError:
        return error_at(self.name, line, cause)


@dataclass
class Input:
    """A file on disk. `advance` is told how many of the bytes on disk have been read."""

    path: Path
    advance: Advance = lambda amount: None

    @property
    def name(self) -> PurePath:
        """The file's name in lower case, without the suffix of its compression."""
        name = PurePath(self.path.name.lower().replace(".tgz", ".tar.gz"))
        return PurePath(name.stem) if name.suffix in DECOMPRESSORS else name

    def refuse_packed(self, tar_too: bool = False) -> None:
        if self.name.suffix in ARCHIVES or (tar_too and self.name.suffix == ".tar"):
            raise InputError(f"Cannot read inside the archive {self.path}. Unpack it first, and give what it holds.")
        if self.name.suffix in WORKBOOKS:
            raise InputError(f"Cannot read the workbook {self.path}. Save the sheet as CSV first.")

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size

    @cached_property
    def head(self) -> str:
        """The start of the text, by which a format is known."""
        for stream in Input(self.path).streams():
            return stream.read(HEAD_BYTES).decode("utf-8-sig", "replace").lstrip()
        return ""

    def estimate_count(self, mark: bytes) -> float:
        """About how often `mark` occurs in the whole file, judged by its start."""
        self.refuse_packed()
        consumed: list[float] = []
        with Input(self.path, consumed.append)._open() as data:
            sample = data.read(SAMPLE_BYTES)
        return sample.count(mark) * self.size / max(sum(consumed), 1)

    def streams(self) -> Iterator[Stream]:
        """The file, or each member of an archive. Nothing is unpacked to disk."""
        with self._open() as data:
            if self.name.suffix != ".tar":
                yield Stream(str(self.path), data)
                return
            with tarfile.open(fileobj=data, mode="r:") as archive:
                for member in archive:
                    if member.isfile() and is_data(PurePath(member.name)) and (file := archive.extractfile(member)):
                        yield Stream(f"{member.name} in {self.path}", file)

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        decompress = DECOMPRESSORS.get(self.path.suffix.lower(), lambda file: file)
        try:
            with _Watched(self.path) as raw:
                raw.advance = self.advance
                with decompress(io.BufferedReader(raw)) as data:
                    yield data
        except READ_ERRORS as error:
            raise InputError(f"Cannot read {self.path}: {error}.") from error


def streams_of(files: list[Input]) -> Iterator[Stream]:
    for file in files:
        yield from file.streams()
