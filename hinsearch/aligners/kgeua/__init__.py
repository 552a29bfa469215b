"""KGEUA: user alignment by knowledge graph embedding."""

from hinsearch.aligners.kgeua.aligner import align

__all__ = ["align"]
