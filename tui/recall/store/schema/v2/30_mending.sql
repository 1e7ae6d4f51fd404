-- The files that a step wrote. Their former bytes may hold secrets, so they lie beside the store.
CREATE TABLE recall_written_files (
    step_id INTEGER NOT NULL,
    path TEXT NOT NULL,                     -- '' once a purge has erased the former bytes
    before TEXT,                            -- a hash of the bytes; NULL: there was no file
    after TEXT,
    mode INTEGER,
    refused INTEGER NOT NULL DEFAULT 0      -- an undo has said that it cannot restore them
);
CREATE INDEX recall_written_files_by_step ON recall_written_files(step_id);
