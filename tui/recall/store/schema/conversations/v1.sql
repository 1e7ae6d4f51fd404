-- The conversations file, described in docs/conversations.md. Paths in one value are one to a line.

CREATE TABLE conversations (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    project TEXT NOT NULL,
    folder TEXT NOT NULL,
    root TEXT NOT NULL,
    branch TEXT NOT NULL,
    title TEXT NOT NULL,
    given_title TEXT NOT NULL,
    named_by_hand INTEGER NOT NULL,
    started_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    messages INTEGER NOT NULL,
    transcript TEXT NOT NULL,
    UNIQUE (id, agent)
);

-- `key` is a hash of what was said and when, so reading a transcript again adds nothing twice.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL,
    key INTEGER NOT NULL,
    kind TEXT NOT NULL,
    at TEXT NOT NULL,
    tool TEXT NOT NULL,
    by_subagent INTEGER NOT NULL,
    ok INTEGER,
    changed TEXT NOT NULL,
    deleted TEXT NOT NULL,
    read TEXT NOT NULL,
    output TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (conversation, key)
);

-- The calls that may have written an entry.
CREATE INDEX messages_storing ON messages(at) WHERE tool LIKE '%memory_store';

CREATE TABLE files (
    conversation INTEGER NOT NULL,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    changed INTEGER NOT NULL,
    PRIMARY KEY (conversation, path)
) WITHOUT ROWID;
CREATE INDEX files_by_path ON files(path);
CREATE INDEX files_by_name ON files(name);

-- How far each transcript has been read. `session` names a conversation in an agent's database.
CREATE TABLE transcripts (
    path TEXT NOT NULL,
    session TEXT NOT NULL,
    stamp TEXT NOT NULL,
    conversation_id TEXT NOT NULL,
    modified INTEGER NOT NULL,
    offset INTEGER NOT NULL,
    line INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (path, session)
) WITHOUT ROWID;

CREATE TABLE purged (agent TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (id, agent)) WITHOUT ROWID;

CREATE VIEW searchable AS SELECT * FROM messages
WHERE kind NOT IN ('plan', 'step') AND (kind != 'use' OR changed != '' OR output != '');

-- New messages are queued by their writer, all at once, which a trigger would do row by row.
CREATE TRIGGER message_changed AFTER UPDATE ON messages BEGIN
    INSERT INTO recall_pending(entry_id) SELECT id FROM searchable WHERE id = new.id
    ON CONFLICT (entry_id) DO UPDATE SET mark = mark + 1;
END;
