"""Rankings that are learned from the graph itself: the default of `similar`, and `recommend`.

Both hide some of the graph's links, score the rest, and fit a softmax that would have found the hidden ones.
"""
