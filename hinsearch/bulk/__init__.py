"""Bulk work: the top k of many nodes, on threads or on a cluster, streamed to a file."""
