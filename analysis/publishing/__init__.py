"""From results to what a reader gets: figures, Markdown, the report and its side files."""
