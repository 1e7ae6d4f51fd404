"""Changing the files that agents read: planning a change byte for byte, and writing it."""
