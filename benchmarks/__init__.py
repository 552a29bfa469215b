"""Scripts that measure hinsearch beside its peers. Run one with `python -m benchmarks.NAME`."""
