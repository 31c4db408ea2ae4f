"""Finding parts, checking their settings, running them and caching their results."""
