"""The Python API: the one door that the command line and the server use too."""
