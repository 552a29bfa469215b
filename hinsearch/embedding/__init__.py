"""Vectors for nodes: from their text by a sentence model, or from the user.

A node's text is its chosen columns, joined by full stops. A node without any text gets no vector. A vector takes four
bytes for each number, in the store and again in the cache: 1.5 KB for each node with the default model.
"""

from hinsearch.embedding.embed import Embedded, embed, embed_changed
from hinsearch.embedding.model import embed_text

__all__ = ["Embedded", "embed", "embed_changed", "embed_text"]
