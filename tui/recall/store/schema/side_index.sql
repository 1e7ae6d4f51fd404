-- The search index of a file beside the store. It has the same tables as the store's, with a message
-- or a passage in the place of an entry.
CREATE TABLE recall_state (index_epoch INTEGER, index_slots INTEGER, changes INTEGER);
INSERT INTO recall_state VALUES (0, 0, 0);
CREATE TABLE recall_pending (entry_id INTEGER PRIMARY KEY, mark INTEGER NOT NULL DEFAULT 0);
CREATE TABLE recall_slots (first_slot INTEGER PRIMARY KEY, records BLOB NOT NULL);
CREATE TABLE recall_postings (
    block INTEGER NOT NULL, term TEXT NOT NULL, postings BLOB NOT NULL,
    UNIQUE (block, term)
);
CREATE TABLE recall_words (word TEXT PRIMARY KEY, term TEXT NOT NULL) WITHOUT ROWID;
CREATE VIRTUAL TABLE recall_phrases
USING fts5(terms, content='', columnsize=0, tokenize="ascii tokenchars '+#'");
