"""A file to be read: plain, compressed, a tar archive, a member of a zip archive, or a sheet of a workbook."""

import bz2
import codecs
import gzip
import io
import lzma
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Any
from zipfile import BadZipFile

import pyarrow as pa

from hinsearch.errors import InputError, unknown
from hinsearch.readers.archives import Member, sheets, zip_members
from hinsearch.store.batches import Advance

HEAD_BYTES = 2**15
SAMPLE_BYTES = 2**21
# From Python 3.14 the default is 128 KB, and what is read ahead would distort the estimates from a sample.
BUFFER_BYTES = 2**13
MAX_LINE = 2**24
DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pa.input_stream, compression="zstd"),
    ".lz4": partial(pa.input_stream, compression="lz4"),
}
WORKBOOKS = (".xlsx", ".xlsm")
STATE_ENCODING = (
    "Save it as UTF-8, or state its encoding, such as cp1252 or utf-16: `encoding=` for init and load, "
    'or encoding = "latin-1" in a schema.'
)
READ_ERRORS = (
    *(OSError, EOFError, NotImplementedError),
    *(zlib.error, lzma.LZMAError, tarfile.TarError, BadZipFile, pa.ArrowException),
)


def error_at(file: str, line: int | None, cause: str) -> InputError:
    return InputError(f"{file}, line {line}: {cause}")


@contextmanager
def read_errors(name: object, encoding: str = "utf-8") -> Iterator[None]:
    """Turn the errors of reading a file into one that names it."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"{name} is not {encoding} text ({error}). {STATE_ENCODING}") from error
    except READ_ERRORS as error:
        raise InputError(f"Cannot read {name}: {error}.") from error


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
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)
    return not hidden and name.stem.upper() not in ("README", "LICENSE", "MANIFEST") and name.suffix != ".dtd"


def _codec(encoding: str) -> str:
    """Python's name for an encoding, such that a byte-order mark is passed over."""
    try:
        "".encode(encoding)
    except (LookupError, TypeError) as error:
        raise InputError(f"Unknown encoding {encoding!r}. Give one such as latin-1, cp1252 or utf-16.") from error
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


class _Watched(io.RawIOBase):
    """A file that tells `advance` how much is read from it."""

    def __init__(self, file: Any, advance: Advance) -> None:
        self._file = file
        self._advance = advance

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer)
        self._advance(count)
        return count

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


@dataclass(frozen=True)
class Stream:
    """The bytes of a file, or of a member of a tar archive."""

    name: str
    data: IO[bytes]
    encoding: str

    def read(self, size: int) -> bytes:
        with read_errors(self.name):
            return self.data.read(size)

    @cached_property
    def _text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.data, _codec(self.encoding))

    def read_text(self, size: int) -> str:
        with read_errors(self.name, self.encoding):
            return self._text.read(size)

    def lines(self) -> Iterator[tuple[int, str]]:
        with read_errors(self.name, self.encoding):
            for number, line in enumerate(lines_of(self._text), 1):
                if len(line) == MAX_LINE:
                    raise self.error(number, f"a line may hold up to {MAX_LINE:,} characters.")
                yield number, line

    def error(self, line: int | None, cause: str) -> InputError:
        return error_at(self.name, line, cause)


@dataclass(eq=False)
class Input:
    """A file. The path of a `member` leads through its archive as through a folder.

    `advance` is told how many of its `size` bytes have been read.
    """

    path: Path
    advance: Advance = lambda amount: None
    encoding: str = "utf-8"
    member: Member | None = None

    @property
    def name(self) -> PurePath:
        """The file's name in lower case, without the suffix of its compression."""
        name = PurePath(self.path.name.lower().replace(".tgz", ".tar.gz"))
        return PurePath(name.stem) if name.suffix in DECOMPRESSORS else name

    def refuse_packed(self, tar_too: bool = False) -> None:
        if self.name.suffix in (".zip", ".7z", ".rar") or (tar_too and self.name.suffix == ".tar"):
            raise InputError(f"Cannot read inside the archive {self.path}. Unpack it first, and give what it holds.")
        if self.name.suffix in (".xls", ".ods"):
            raise InputError(f"Cannot read the workbook {self.path}. Save it as .xlsx or as CSV first.")

    def refuse_unless_text(self) -> None:
        self.refuse_packed()
        if not self.head:
            raise InputError(f"{self.path} is empty.")
        if "\0" in self.head:
            raise InputError(f"{self.path} is not {self.encoding} text. {STATE_ENCODING}")

    @cached_property
    def size(self) -> int:
        return self.member.size if self.member else self.path.stat().st_size

    @cached_property
    def head(self) -> str:
        """The start of the text, by which a format is known. Every line break is \\n."""
        for stream in replace(self, advance=lambda amount: None).streams():
            text = stream.read(HEAD_BYTES).decode(_codec(self.encoding), "replace")
            return text.lstrip().replace("\r\n", "\n").replace("\r", "\n")
        return ""

    @property
    def head_lines(self) -> list[str]:
        """The lines of the head that are not blank. The last of a full head is left out, as it may be cut short."""
        lines = [line for line in self.head.split("\n") if line.strip()]
        return lines if self.head.endswith("\n") or len(self.head) < HEAD_BYTES / 8 else lines[:-1] or lines

    def estimate_count(self, mark: bytes) -> float:
        """About how often `mark` occurs in the whole file, judged by its start."""
        self.refuse_packed()
        consumed: list[float] = []
        with replace(self, advance=consumed.append).open() as data:
            sample = data.read(SAMPLE_BYTES)
        return sample.count(mark) * self.size / max(sum(consumed), 1)

    def may_hold(self, sign: str) -> bool:
        """Whether an ASCII sign may occur in the text. In UTF-8 that is quickly told from the bytes."""
        if _codec(self.encoding) != "utf-8-sig":
            return True
        with self.open() as data:
            return any(sign.encode() in block for block in iter(partial(data.read, SAMPLE_BYTES), b""))

    def streams(self) -> Iterator[Stream]:
        """The file, or each member of a tar archive."""
        with self.open() as data:
            if self.name.suffix != ".tar":
                yield Stream(str(self.path), data, self.encoding)
                return
            with tarfile.open(fileobj=data, mode="r:") as archive:
                for member in archive:
                    if member.isfile() and is_data(PurePath(member.name)) and (file := archive.extractfile(member)):
                        yield Stream(f"{member.name} in {self.path}", file, self.encoding)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        decompress = DECOMPRESSORS.get(self.path.suffix.lower(), lambda file: file)
        with (
            read_errors(self.path, self.encoding),
            self.member.open() if self.member else self.path.open("rb", buffering=0) as raw,
            io.BufferedReader(_Watched(raw, self.advance), BUFFER_BYTES) as watched,
            decompress(watched) as data,
        ):
            yield data

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        self.refuse_packed(tar_too=True)
        with self.open() as data:
            yield io.TextIOWrapper(data, _codec(self.encoding))


def streams_of(files: list[Input]) -> Iterator[Stream]:
    for file in files:
        yield from file.streams()


def inputs_at(path: Path, encoding: str = "utf-8") -> list[Input]:
    """The file at a path, or all the files of a folder, a zip archive or a workbook."""
    if path.is_dir():
        paths = sorted(file for file in path.rglob("*") if file.is_file() and is_data(file.relative_to(path)))
        found = [each for file in paths for each in _unpacked(Input(file, encoding=encoding))]
    elif path.is_file():
        found = _unpacked(Input(path, encoding=encoding))
    elif archive := next((parent for parent in path.parents if parent.is_file()), None):
        members = inputs_at(archive, encoding)
        if not (found := [each for each in members if each.path.is_relative_to(path)]):
            names = [str(each.path.relative_to(archive)) for each in members]
            raise InputError(f"In {archive}: {unknown('file or sheet', str(path.relative_to(archive)), names)}")
    else:
        raise InputError(no_file(path))
    if not found:
        raise InputError(f"{path} holds no files to load.")
    return found


def input_at(path: Path, encoding: str = "utf-8") -> Input:
    """The one file that a path stands for."""
    if path.is_dir():
        raise InputError(no_file(path))
    first, *others = inputs_at(path, encoding)
    if others:
        raise InputError(f"{path} holds {len(others) + 1:,} files or sheets. Name one of them, such as {first.path}.")
    return first


def _unpacked(file: Input) -> list[Input]:
    label = str(file.path)
    suffix = file.path.suffix.lower()
    with read_errors(label):
        if suffix in WORKBOOKS:
            with file.open() as data:
                return [Input(file.path / sheet.name, member=sheet) for sheet in sheets(data, label)]
        if suffix == ".zip" and not file.member:
            members = {each.name.lstrip("/"): each for each in zip_members(file.path, label)}
            names = sorted(name for name in members if is_data(PurePath(name)))
            inside = (replace(file, path=file.path / name, member=members[name]) for name in names)
            return [each for member in inside for each in _unpacked(member)]
    return [file]
