"""Measure rankings against judgements."""
