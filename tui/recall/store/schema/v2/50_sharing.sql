-- Each shared entry's lineage, as of its last export or merge. `by_hand` is JSON: for each part
-- whose value came from a file that was edited by hand, the value that the edit replaced.
CREATE TABLE recall_lineages (
    entry_id INTEGER PRIMARY KEY,
    lineage TEXT NOT NULL,
    by_hand TEXT NOT NULL
);

-- The links that came from or went to another store. `target_id` is the entry to which the link
-- was made here. So a link whose target is yet to come, or was deleted, is not taken for removed.
CREATE TABLE recall_shared_links (
    entry_id INTEGER NOT NULL,
    relation_type TEXT NOT NULL,
    target TEXT NOT NULL,                   -- a uid
    created_at TEXT NOT NULL,
    target_id INTEGER,
    PRIMARY KEY (entry_id, relation_type, target)
) WITHOUT ROWID;
