"""What the competition calls its files, and the score that it asks for."""

COMPETITION_FILES = ("train_examples.csv", "train_labels.csv", "test_examples.csv")
TEST_LABELS = "test_labels.csv"  # Only an instructor has this one.
PASS_MARK = 500.0
