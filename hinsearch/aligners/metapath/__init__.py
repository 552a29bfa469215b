"""The default aligner: metapaths that cross the anchors, names and shared types, weighed by one learned ranker."""

from hinsearch.aligners.metapath.aligner import align, align_with

__all__ = ["align", "align_with"]
