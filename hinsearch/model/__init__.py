"""Schemas and metapaths: pure values, with no input or output."""
