"""Input past these is refused before any work is done on it."""

BYTES = 4 * 10**9  # of one file, unpacked
CELLS = 200_000_000  # of one table
COLUMNS = 50_000
MAGNITUDE = 1e50  # of one number; fourth powers must not overflow
LAMBDAS = 10_000
CURVE_LAMBDAS = 4  # as many as a figure can tell apart
FOLDS = 1_000
REPEATS = 10_000
