"""Size limits. Input past one of these is refused before any work is done on it."""

BYTES = 4 * 10**9  # This is for one file, unpacked.
CELLS = 200_000_000  # This is for one table.
COLUMNS = 50_000
SUBMISSION_BYTES = 100 * 10**6  # This is for all that one student's archives hold, unpacked.
SUBMISSION_FILES = 10_000
SHEET_BYTES = 5 * 10**6  # This is for an answer sheet, unpacked.
MAGNITUDE = 1e50  # The fourth power of a number must not overflow.
