"""What the help screen says of the search syntax and the signs, for entries and conversations."""

_WORDS = (
    ("two words", "Those with all, then with some"),
    ('"a phrase"', "Exactly these words"),
    ("pre*", "Words that start so"),
    ("a OR b  -c", "Also AND, NOT and parentheses"),
    ("file:src/api", "About that file or folder"),
    ("since:7d", "Or a date, as in since:2026-03-01"),
    ("before:3m", "Not changed for three months, or since a date"),
)
ENTRY_SYNTAX = {
    "What to search for": (
        *_WORDS,
        ("tag:api", "Also project: importance: category: agent: source:"),
        ("is:pinned", "Also stale, archived, conflict, new, instruction, learned, doubled, unused"),
        ("#12", "The entry with that id"),
    ),
    "Signs": (
        ("◆  ●  ○", "Strategic, operational, tactical"),
        ("★  ✓", "Pinned; marked"),
        ("!", "At odds with the code or an entry"),
        ("~", "Has only some of the words"),
        ("#api  ~api", "Your own tag; one that sync chose"),
    ),
}
CONVERSATION_SYNTAX = {
    "What to search for": (
        *_WORDS,
        ("agent:codex", "Also project:"),
        ("last week", "Or yesterday, 3 days ago; alone or in a question"),
    ),
    "Signs": (
        ("~", "Has only some of the words"),
        ("†", "No longer resumable: its transcript is gone"),
        ("±", "A file that it changed"),
    ),
}
