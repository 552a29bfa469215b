"""Why two nodes are related: `explain`, and the reasons of `--why`."""
