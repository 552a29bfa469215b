"""Guided search: examples choose the paths and their weights."""
