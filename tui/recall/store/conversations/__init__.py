"""The conversations file beside the store: opening, writing and reading it."""
