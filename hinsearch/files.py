"""Write a file so that it appears whole or not at all."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hinsearch.errors import HinsearchError


@contextmanager
def drafted(path: Path, publish: Callable[[Path, Path], object] = Path.replace) -> Iterator[Path]:
    """A temporary name beside `path`. What the block writes there is published if the block ends well."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        publish(draft, path)
    except OSError as error:
        raise HinsearchError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)
