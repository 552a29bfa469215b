"""The engine: matrices derived from a store, plans for their products, and exact top-k search."""
