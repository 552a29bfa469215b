"""Cross-network alignment: what an aligner is given and returns, and what is done with its scores."""
