"""Parses Markdown and TeX into syntax trees. Nothing here knows what a symbol means."""
