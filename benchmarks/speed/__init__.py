"""Speed beside the peers, with equal results asserted. Run `python -m benchmarks.speed --help`."""
