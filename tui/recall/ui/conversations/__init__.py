"""The screen for past conversations: their table, a reader, and what each touched."""
