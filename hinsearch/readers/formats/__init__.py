"""Readers of known file formats. `catalogue` lists them."""
