"""Queries after a few changes: cached matrices and indexes stay as they are, with the changed rows beside them."""
