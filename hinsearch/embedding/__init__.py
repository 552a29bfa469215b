"""Vectors for nodes: from their text by a sentence model, or from the user."""

from hinsearch.embedding.embed import Embedded, embed, embed_changed
from hinsearch.embedding.model import embed_text

__all__ = ["Embedded", "embed", "embed_changed", "embed_text"]
