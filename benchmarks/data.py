"""Where benchmarks find their graphs."""

import os
import tempfile
from pathlib import Path

import hinsearch
from benchmarks import make_bibliography

REAL = Path(os.environ.get("HINSEARCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
# Generated graphs and stores are kept here between runs.
WORK = Path(os.environ.get("HINSEARCH_BENCHMARKS", Path(tempfile.gettempdir(), "hinsearch-benchmarks")))


def generated_schema(scale: float = 1.0, seed: int = 0) -> Path:
    """The schema of a generated bibliography. Scale 1 is the large graph."""
    schema = WORK / f"bibliography-{scale:g}-{seed}" / "schema.toml"
    return schema if schema.exists() else make_bibliography.write(schema.parent, scale, seed)


def store_of(source: Path) -> Path:
    """The store of a schema, or of a folder of files."""
    store = WORK / f"{(source if source.is_dir() else source.parent).name}.hin"
    if not store.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        hinsearch.load(store, source)
    return store


def generated_store(scale: float = 1.0, seed: int = 0) -> Path:
    return store_of(generated_schema(scale, seed))


def real_store(name: str) -> Path:
    schema = REAL / name / "schema.toml"
    return store_of(schema if schema.exists() else schema.parent)
