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

-- Agents read the file, so a conflict that lies in one outlives whatever is done to its mirror.
CREATE VIEW recall_close_conflicts(id, in_file) AS SELECT NULL, NULL WHERE 0;

CREATE TRIGGER recall_close_conflicts_call INSTEAD OF INSERT ON recall_close_conflicts BEGIN
    UPDATE recall_conflicts SET dismissed = 1, closed_by = (SELECT step FROM recall_state)
    WHERE (entry_id = new.id OR other_id = new.id) AND NOT dismissed AND (
        new.in_file
        OR json_extract(
            report, CASE entry_id WHEN new.id THEN '$.memory_path' ELSE '$.source_path' END
        ) LIKE 'recall:#%'
        OR EXISTS (
            SELECT 1 FROM recall_steps WHERE id = (SELECT step FROM recall_state) AND kind = 'sync'
        )
        OR NOT EXISTS (
            SELECT 1 FROM recall_mirrors m CROSS JOIN recall_sources s ON s.id = m.source
            WHERE m.entry_id = new.id AND m.body IS NOT NULL AND NOT m.retired AND s.accepted
        )
    );
END;

DROP TRIGGER recall_conflicts_outdated;
CREATE TRIGGER recall_conflicts_outdated
AFTER UPDATE OF project_id, topic, summary, details, archived_at ON memory_entries
WHEN (old.project_id, old.topic, old.summary, old.details, old.archived_at)
    IS NOT (new.project_id, new.topic, new.summary, new.details, new.archived_at)
BEGIN
    INSERT INTO recall_close_conflicts VALUES (new.id, 0);
END;

DROP TRIGGER recall_conflicts_superseded;
CREATE TRIGGER recall_conflicts_superseded AFTER UPDATE OF superseded ON recall_entries
WHEN new.superseded AND NOT old.superseded
BEGIN
    INSERT INTO recall_close_conflicts VALUES (new.id, 0);
END;

-- When the text leaves its file, a mirror that was hidden already does not change.
CREATE TRIGGER recall_conflicts_retired AFTER INSERT ON recall_mirrors WHEN new.retired BEGIN
    INSERT INTO recall_close_conflicts VALUES (new.entry_id, 1);
END;
