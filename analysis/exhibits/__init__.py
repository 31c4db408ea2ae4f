"""What a part can return: tables, figures, checks, cautions and marks."""
