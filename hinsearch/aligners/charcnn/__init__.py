"""A character CNN that tells whether two names belong to one person. Only its use needs PyTorch, not this import."""

from hinsearch.aligners.charcnn.aligner import align

__all__ = ["align"]
