"""Nodes as users name them: by id, by name or by part of a name, alone and in pairs."""
