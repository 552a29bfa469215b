"""Sentence models, by way of sentence-transformers. Only `embed` may download one."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from hinsearch.engine.network import Network, memoize
from hinsearch.errors import HinsearchError, import_extra
from hinsearch.store.vectors import Embedding, Vectors, embedding_of, node_vectors
from hinsearch.support.progress import working

TEXTS_PER_CALL = 1024
# One model gives slightly different vectors on different hardware.
SAME_MODEL_COSINE = 0.99


class SentenceModel:
    def __init__(self, name: str, download: bool = False) -> None:
        # A tokenizer cannot serve two threads at once.
        self._lock = threading.Lock()
        with working("Loading the model"):
            self._model = _load(name, download)
        self.width = self.encode(["text"]).shape[1]

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text."""
        with self._lock:
            return self._model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False).astype(
                np.float32
            )

    def encode_many(self, texts: Sequence[str]) -> Vectors:
        vectors = np.empty((len(texts), self.width), np.float32)
        with working("Embedding", len(texts)) as advance:
            for first in range(0, len(texts), TEXTS_PER_CALL):
                part = texts[first : first + TEXTS_PER_CALL]
                vectors[first : first + len(part)] = self.encode(part)
                advance(len(part))
        return vectors

    def reproduces(self, network: Network, kind: str, embedding: Embedding) -> bool:
        """Whether this gives the stored vectors. A name may come to stand for other weights."""
        if self.width != embedding.width:
            return False
        with closing(node_vectors(network.snapshot, kind, embedding)) as nodes:
            text, vector = next(((node.text, node.vector) for node in nodes if node.vector is not None), ("", None))
        return vector is None or bool(self.encode([text])[0] @ vector > SAME_MODEL_COSINE * np.linalg.norm(vector))


local_model = lru_cache(maxsize=2)(SentenceModel)


@memoize
def recorded_model(network: Network, kind: str) -> SentenceModel | None:
    """The model that made a type's vectors, from local files."""
    embedding = embedding_of(network.snapshot, kind)
    if embedding is None or embedding.model is None:
        return None
    model = local_model(embedding.model)
    if not model.reproduces(network, kind, embedding):
        hint = "Run `hinsearch embed` on that type again."
        raise HinsearchError(f"The model {embedding.model} has changed since it made the vectors of {kind}. {hint}")
    return model


def embed_text(network: Network, kind: str, text: str) -> Vectors | None:
    """The unit vector of a text, by the model that made the vectors of `kind`. None if no model did."""
    model = recorded_model(network, kind)
    return model.encode([text])[0] if model else None


def _load(name: str, download: bool) -> Any:
    library = import_extra("sentence_transformers", "text", "A sentence model")
    try:
        with _without_library_bars():
            return library.SentenceTransformer(name, local_files_only=not download)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        if download:
            hint = "Give a model's folder, or its name on the Hugging Face hub, which must be within reach."
            raise HinsearchError(f"Cannot load the model {name} ({cause}). {hint}") from error
        hint = "Run `hinsearch embed` on the type again, which downloads it, or name another with `model=`."
        raise HinsearchError(f"The model {name}, which made the vectors, is not on this machine. {hint}") from error


@contextmanager
def _without_library_bars() -> Iterator[None]:
    """transformers draws a bar at each load, even where the output is no terminal."""
    from transformers.utils import logging

    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()
