"""The bundled aligners. Each is found by its entry point, as one from another package would be."""
