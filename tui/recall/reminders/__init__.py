"""Reminders: the few learned memories that bear on a prompt, or on a file that was just read."""
