"""`join`: the top k of many nodes, on threads or on a cluster."""
