-- An entry now has a vector for each passage of up to 500 characters. The one vector of a short
-- entry still serves, and a longer entry is embedded again in the background.
DELETE FROM recall_vectors WHERE (
    SELECT length(summary) + coalesce(length(details), 0) FROM memory_entries WHERE id = entry_id
) > 500;
