"""The defaults that Python, the command line and the server share."""

# How many results a ranking has, and how many instances of a path `explain` shows.
K = 10
INSTANCES = 3
# How many neighbours of each kind `show` names.
NEIGHBOURS = 5
# The longest path that is looked for where the user names none.
MAX_STEPS = 4
# The error that `simrank` and `ppr` may leave.
TOLERANCE = 0.001
# The features of the models that `train` makes.
PREDICTOR = "ranks"
# For `evaluate ranking`.
HIDDEN_SHARE = 0.3
GAIN = "linear"
# For `serve`.
HOST = "127.0.0.1"
PORT = 8000
