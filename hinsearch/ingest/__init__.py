"""Getting data into a store: `init`, `load`, `add` and `remove`."""
