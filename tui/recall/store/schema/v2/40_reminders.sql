-- The latest reminders. They hold prompts and entries' text, so a purge empties this.
CREATE TABLE recall_reminders (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    conversation TEXT NOT NULL,
    entry_id INTEGER NOT NULL,
    after_file INTEGER NOT NULL,
    cue TEXT NOT NULL,
    reason TEXT NOT NULL,
    text TEXT NOT NULL
);

-- What the hook has given each conversation since it began or was last compacted.
CREATE TABLE recall_given (
    conversation TEXT PRIMARY KEY,
    at TEXT NOT NULL,
    entry_ids TEXT NOT NULL,                -- a JSON list
    transcript_start INTEGER NOT NULL       -- the size of its transcript when it was compacted
);
