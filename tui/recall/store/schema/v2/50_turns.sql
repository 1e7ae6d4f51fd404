-- A new spelling of a tag changes all of its entries at once. recall records their revisions
-- beforehand, in turns, and the index and the counters are blind to case.
DROP TRIGGER recall_tag_renaming;
CREATE TRIGGER recall_tag_renaming BEFORE UPDATE OF name ON memory_tags
WHEN old.name != new.name COLLATE BINARY
BEGIN
    INSERT INTO recall_retag SELECT entry_id, tag_id, 0 FROM memory_entry_tags t
    WHERE tag_id = old.id AND (
        (SELECT step FROM recall_state) IS NULL
        OR (SELECT step FROM recall_state) IS NOT (
            SELECT step_id FROM recall_revisions WHERE entry_id = t.entry_id
            ORDER BY id DESC LIMIT 1
        )
    );
    UPDATE recall_state SET changes = changes + 1;
END;

-- The index is written in turns, so an entry may be indexed and queued again while another process
-- holds its former text. A mark that counted from 0 each time would hide that.
DROP TRIGGER recall_reindex_call;
CREATE TRIGGER recall_reindex_call INSTEAD OF INSERT ON recall_reindex BEGIN
    INSERT INTO recall_pending VALUES (new.entry_id, random())
    ON CONFLICT (entry_id) DO UPDATE SET mark = excluded.mark;
END;
