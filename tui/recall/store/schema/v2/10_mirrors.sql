-- The globs or the folder that a mirrored rule is meant for.
ALTER TABLE recall_entries ADD COLUMN origin_scope TEXT;

-- When a note that git dates earlier came to this machine. It cannot have gone unused before that.
ALTER TABLE recall_entries ADD COLUMN found_at TEXT;

DROP VIEW recall_copies;
CREATE VIEW recall_copies AS
SELECT
    e.id,
    coalesce(CAST(e.project_id AS TEXT), '') AS project,
    CASE e.importance WHEN 'strategic' THEN 0 WHEN 'tactical' THEN 2 ELSE 1 END AS level,
    e.archived_at IS NOT NULL AS archived,
    EXISTS (
        SELECT 1 FROM memory_relations
        WHERE target_id = e.id AND relation_type = 'supersedes' AND source_id != e.id
            AND EXISTS (SELECT 1 FROM memory_entries WHERE id = source_id)
    ) OR EXISTS (
        SELECT 1 FROM recall_links WHERE target_id = e.id AND relation_type = 'supersedes'
    ) AS superseded,
    coalesce(datetime(e.updated_at), '') AS updated_at,
    coalesce(
        datetime(e.last_accessed_at),
        (SELECT found_at FROM recall_entries WHERE id = e.id),
        datetime(e.created_at),
        ''
    ) AS touched_at,
    coalesce(CAST(e.access_count AS INTEGER), 0) AS access_count
FROM memory_entries e;

CREATE TRIGGER recall_entry_found AFTER UPDATE OF found_at ON recall_entries BEGIN
    INSERT INTO recall_copy VALUES (new.id);
END;

-- Both are derived by sync. Within one importance, a lower `worth` enters the summary first;
-- `twin_of` is the entry of another file that says all that this one says.
ALTER TABLE recall_entries ADD COLUMN worth INTEGER NOT NULL DEFAULT 0;
ALTER TABLE recall_entries ADD COLUMN twin_of INTEGER;
CREATE INDEX recall_by_twin ON recall_entries(twin_of) WHERE twin_of IS NOT NULL;

DROP INDEX recall_by_importance;
CREATE INDEX recall_by_importance ON recall_entries(
    pinned DESC, level, worth, updated_at DESC, id DESC, archived, project, superseded
);

-- Sections that changed together are listed in the order of their file.
DROP INDEX recall_by_recency;
CREATE INDEX recall_by_recency ON recall_entries(
    updated_at, (CASE WHEN origin_line IS NULL THEN id ELSE -id END), archived, project, level
);

-- What sync worked out from a mirror's text, as JSON. The hook reads it in place of a parser.
CREATE TABLE recall_outlines (
    entry_id INTEGER PRIMARY KEY,
    layout TEXT NOT NULL,
    traits TEXT NOT NULL
);

CREATE VIEW recall_forget_outline(id) AS SELECT NULL WHERE 0;

CREATE TRIGGER recall_forget_outline_call INSTEAD OF INSERT ON recall_forget_outline BEGIN
    DELETE FROM recall_outlines WHERE entry_id = new.id;
    UPDATE recall_entries SET twin_of = NULL
    WHERE twin_of = new.id OR (id = new.id AND twin_of IS NOT NULL);
END;

CREATE TRIGGER recall_outline_rewritten
AFTER UPDATE OF topic, summary, details, project_id, archived_at ON memory_entries
WHEN (old.topic, old.summary, old.details, old.project_id, old.archived_at)
    IS NOT (new.topic, new.summary, new.details, new.project_id, new.archived_at)
BEGIN
    INSERT INTO recall_forget_outline VALUES (new.id);
END;

CREATE TRIGGER recall_outline_moved
AFTER UPDATE OF category, origin_path, origin_scope ON recall_entries
WHEN old.origin_path IS NOT NULL AND (old.category, old.origin_path, old.origin_scope)
    IS NOT (new.category, new.origin_path, new.origin_scope)
BEGIN
    INSERT INTO recall_forget_outline VALUES (new.id);
END;

CREATE TRIGGER recall_outline_orphaned AFTER DELETE ON memory_entries BEGIN
    INSERT INTO recall_forget_outline VALUES (old.id);
END;

-- The tags that sync gave. A row whose tag the entry lacks is one that the user took away.
CREATE TABLE recall_derived_tags (
    entry_id INTEGER NOT NULL,
    tag_id INTEGER NOT NULL,
    adopted INTEGER NOT NULL DEFAULT 0,     -- the user has since given it by hand
    PRIMARY KEY (entry_id, tag_id)
) WITHOUT ROWID;

-- Sync gives `new_id` in place of `tag_id`, or nothing if that is NULL, until the step is undone.
CREATE TABLE recall_tag_renames (
    tag_id INTEGER NOT NULL,
    new_id INTEGER,
    step_id INTEGER NOT NULL
);

DROP VIEW recall_rows;
CREATE VIEW recall_rows AS
SELECT
    r.id, r.uid, nullif(r.project, '') AS project_id,
    coalesce(CAST(e.topic AS TEXT), '') AS topic,
    coalesce(CAST(e.summary AS TEXT), '') AS summary,
    CAST(e.details AS TEXT) AS details,
    CAST(e.source AS TEXT) AS source,
    r.level,
    coalesce(CAST(e.created_at AS TEXT), '') AS created_at,
    coalesce(CAST(e.updated_at AS TEXT), '') AS updated_at,
    CAST(e.archived_at AS TEXT) AS archived_at,
    r.access_count,
    CAST(e.last_accessed_at AS TEXT) AS last_accessed_at,
    r.pinned, r.category, r.agent, r.origin_tool, r.origin_path, r.origin_line, r.origin_scope,
    r.detached, r.observed_at, r.found_at, r.revision, r.superseded,
    (
        SELECT json_group_array(CAST(t.name AS TEXT))
        FROM memory_entry_tags et CROSS JOIN memory_tags t ON t.id = et.tag_id
        WHERE et.entry_id = r.id
    ) AS tags,
    CASE WHEN r.origin_tool IS NOT NULL THEN (
        SELECT json_group_array(CAST(t.name AS TEXT))
        FROM recall_derived_tags d CROSS JOIN memory_tags t ON t.id = d.tag_id
        WHERE d.entry_id = r.id AND NOT adopted
    ) END AS derived_tags
FROM recall_entries r CROSS JOIN memory_entries e ON e.id = r.id;

DROP VIEW recall_states;
CREATE VIEW recall_states AS
SELECT id, json_object(
    'id', id, 'uid', uid, 'project_id', project_id, 'topic', topic, 'summary', summary,
    'details', details, 'source', source, 'level', level, 'created_at', created_at,
    'updated_at', updated_at, 'archived_at', archived_at, 'access_count', access_count,
    'last_accessed_at', last_accessed_at, 'pinned', pinned, 'category', category, 'agent', agent,
    'origin_tool', origin_tool, 'origin_path', origin_path, 'origin_line', origin_line,
    'origin_scope', origin_scope, 'detached', detached, 'observed_at', observed_at,
    'found_at', found_at, 'revision', revision, 'superseded', superseded, 'tags', json(tags),
    'derived_tags', json(derived_tags),
    'links', json((
        SELECT json_group_array(
            json_array(target_id, CAST(relation_type AS TEXT), CAST(created_at AS TEXT))
        )
        FROM (
            SELECT target_id, relation_type, created_at FROM memory_relations
            WHERE source_id = entry.id
            UNION ALL
            SELECT target_id, relation_type, created_at FROM recall_links
            WHERE source_id = entry.id
        )
        WHERE EXISTS (SELECT 1 FROM recall_entries WHERE id = target_id)
    ))
) AS state
FROM recall_rows entry;

CREATE INDEX recall_mirrors_gone ON recall_mirrors(source)
WHERE body IS NOT NULL AND retired AND version = '';
CREATE INDEX recall_mirrors_cut ON recall_mirrors(file) WHERE version GLOB 'cut*';

-- Hashes of each text that a purged note had, and of where it stood.
CREATE TABLE recall_traces (
    entry_id INTEGER NOT NULL,
    source TEXT NOT NULL,
    file TEXT NOT NULL,
    identity TEXT NOT NULL,
    changes INTEGER NOT NULL,               -- recall_state.changes at the purge
    tiles BLOB NOT NULL,
    blur BLOB NOT NULL,
    UNIQUE (entry_id, tiles)
);

-- A deleted note that was split has a row for each piece. When it is back, the others are new.
DROP TRIGGER recall_mirror_resumed;
CREATE TRIGGER recall_mirror_resumed AFTER UPDATE OF detached ON recall_entries
WHEN NOT new.detached AND (old.detached OR old.origin_tool IS NULL)
    AND EXISTS (SELECT 1 FROM recall_mirrors WHERE entry_id = new.id)
BEGIN
    UPDATE recall_mirrors SET version = '' WHERE entry_id = new.id;
    UPDATE recall_source_files SET signature = ''
    WHERE file IN (SELECT file FROM recall_mirrors WHERE entry_id = new.id);
    UPDATE recall_sources SET signature = ''
    WHERE id IN (SELECT source FROM recall_mirrors WHERE entry_id = new.id);
    DELETE FROM recall_mirrors WHERE entry_id = new.id AND body IS NOT NULL AND rowid != (
        SELECT rowid FROM recall_mirrors WHERE entry_id = new.id ORDER BY retired, line LIMIT 1
    );
END;

-- The next sync reads every file again, for its scopes, importance and dates.
UPDATE recall_mirrors SET version = '' WHERE NOT retired;
UPDATE recall_source_files SET signature = '';
UPDATE recall_sources SET signature = '';
UPDATE recall_entries SET worth = CASE category WHEN 'instruction' THEN 40000 ELSE 30000 END
WHERE origin_path IS NOT NULL;
