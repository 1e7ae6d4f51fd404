-- The cache of one project's passages, described in docs/ask.md. It is never migrated.

-- What has been read: a file by its path, or a commit by its id. `stamp` changes with its text.
CREATE TABLE sources (
    is_commit INTEGER NOT NULL, place TEXT NOT NULL, stamp TEXT NOT NULL,
    PRIMARY KEY (is_commit, place)
) WITHOUT ROWID;

CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    is_commit INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    place TEXT NOT NULL,
    line INTEGER NOT NULL,
    time INTEGER NOT NULL,
    title TEXT NOT NULL,
    above TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX passages_by_source ON passages(is_commit, place);

CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO recall_pending(entry_id) VALUES (new.id);
END;
CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    INSERT INTO recall_pending(entry_id) VALUES (old.id)
    ON CONFLICT (entry_id) DO UPDATE SET mark = mark + 1;
END;

-- What git printed about one commit, or about the history up to `head`, masked.
CREATE TABLE git_outputs (key TEXT PRIMARY KEY, head TEXT NOT NULL, output TEXT NOT NULL);
