"""What each tool does. All of it is synchronous, and runs on one of the session's threads.

A tool imports the slow modules that only it needs, so that the first search does not wait for them.
"""

from dataclasses import replace
from typing import cast

from recall.mcp import arguments, replies
from recall.mcp.replies import Json, Reply
from recall.model import times
from recall.model.entry import Changes, Draft, Entry, Importance, tidy_tags
from recall.model.errors import InvalidInput
from recall.model.history import Written
from recall.model.secrets import mask
from recall.model.view import Archived, Filters, Scope, View
from recall.workspace import entries, find, mirrored
from recall.workspace.core import Workspace
from recall.workspace.remembering import remember

_LISTED = 20


def search(workspace: Workspace, asked: arguments.SearchArguments) -> Reply:
    filters = replace(_filters(workspace, asked), any_tags=tidy_tags(asked.tags))
    results = find.search(workspace, View(asked.query, filters), limit=asked.limit)
    return replies.entries_reply([hit.to_json() for hit in results.hits], total=results.total)


def recall(workspace: Workspace, asked: arguments.RecallArguments) -> Reply:
    filters = replace(
        _filters(workspace, asked), topic=asked.topic, tags=tidy_tags([asked.tag or ""])
    )
    if asked.format == "context":
        return _context(workspace, asked, filters)
    if asked.id is None:
        found = find.listing(workspace, filters, limit=asked.limit or _LISTED)
        return replies.entries_reply([entry.to_json() for entry in found])
    found = [_from_offset(e, asked.details_offset) for e in entries.many(workspace, [asked.id])]
    return replies.entries_reply([_with_related(workspace, entry) for entry in found])


def ask(workspace: Workspace, asked: arguments.AskArguments) -> Reply:
    from recall.workspace import context

    scope = Scope(_project(workspace, asked.project_id) or workspace.project.name)
    answer = context.ask(workspace, asked.question, Filters(scope=scope))
    return Reply(answer.text, answer.to_json(), answer.entry_ids)


def list_tags(workspace: Workspace, asked: arguments.ScopedArguments) -> Reply:
    tags = find.all_tags(workspace, Scope(_project(workspace, asked.project_id)))
    return replies.array_reply("tags", [tag.to_json() for tag in tags])


def statistics(workspace: Workspace, asked: arguments.ScopedArguments) -> Reply:
    from recall.workspace import reports

    scope = Scope(_project(workspace, asked.project_id))
    return replies.object_reply(reports.stats(workspace, Filters(scope=scope)).to_json())


def store(workspace: Workspace, asked: arguments.StoreArguments) -> Reply:
    draft = Draft(
        topic=asked.topic,
        summary=asked.summary,
        details=asked.details,
        tags=_required_tags(asked.tags),
        project_id=_project(workspace, asked.project_id),
        source=asked.source,
        importance=Importance(asked.importance or Importance.OPERATIONAL),
        category=asked.category,
    )
    saved = remember(workspace, draft, keep_importance=asked.importance is None)
    written = saved.written
    return replies.entry_reply(
        written.entry.to_json() | {"merged": saved.merged} | _masking_notice(written)
    )


def update(workspace: Workspace, asked: arguments.UpdateArguments) -> Reply:
    if asked.model_fields_set == {"id"}:
        raise InvalidInput("Nothing to change was given: name a field, such as summary.")
    changes = _changes(workspace, asked)
    written = entries.edit(workspace, asked.id, changes, link_to=asked.related_to)
    notices = _masking_notice(written)
    if changes.keys() & entries.TEXT_FIELDS:
        notices |= _file_notice(workspace, asked.id)
    return replies.entry_reply(_with_related(workspace, written.entry) | notices)


def link(workspace: Workspace, asked: arguments.LinkArguments) -> Reply:
    change = entries.unlink if asked.remove else entries.link
    change(workspace, [(asked.source_id, asked.target_id)], asked.relation_type)
    return replies.entry_reply(_with_related(workspace, entries.get(workspace, asked.source_id)))


def delete(workspace: Workspace, asked: arguments.DeleteArguments) -> Reply:
    notice = _file_notice(workspace, asked.id)
    if asked.permanent:
        entries.delete(workspace, [asked.id])
    else:
        entries.set_archived(workspace, [asked.id], True)
    action = "deleted" if asked.permanent else "archived"
    return replies.object_reply({"success": True, "action": action} | notice)


def _project(workspace: Workspace, name: str | None) -> str | None:
    return entries.project_name(workspace, name) if name and name.strip() else None


def _filters(workspace: Workspace, asked: arguments.ListingArguments) -> Filters:
    return Filters(
        scope=Scope(_project(workspace, asked.project_id)),
        importance=asked.levels,
        category=asked.category,
        archived=Archived.INCLUDE if asked.include_archived else Archived.EXCLUDE,
    )


def _context(workspace: Workspace, asked: arguments.RecallArguments, filters: Filters) -> Reply:
    from recall.workspace import context

    summary = context.summary(
        workspace,
        View(filters=filters if asked.id is None else Filters(ids=(asked.id,))),
        marked=() if asked.id is None else (asked.id,),
        # A token counts for at most four bytes, and the rest is room for the JSON around them.
        budget=min(asked.budget or workspace.config.budget, replies.MAX_BYTES // 5),
        limit=asked.limit,
    )
    ids = [entry.id for entry in summary.included]
    structured = {"context": summary.text, "entry_ids": ids, "left_out": summary.left_out_count}
    return Reply(summary.text, structured, ids)


def _from_offset(entry: Entry, offset: int) -> Entry:
    # Masked first: offsets count in the text that the agent saw, and none can split a secret.
    if offset and entry.details:
        return replace(entry, details=mask(entry.details).text[offset:])
    return entry


def _with_related(workspace: Workspace, entry: Entry) -> Json:
    related = [other.to_json() for other in entries.related(workspace, entry.id)]
    return entry.to_json() | {"related_entries": related}


def _required_tags(given: list[str]) -> tuple[str, ...]:
    if tags := tidy_tags(given):
        return tags
    raise InvalidInput("An entry needs at least one tag: memory_list_tags shows those in use.")


def _changes(workspace: Workspace, asked: arguments.UpdateArguments) -> Changes:
    texts = {"topic", "summary", "details", "source", "category"}
    changes = cast(Changes, asked.model_dump(include=texts, exclude_unset=True))
    if asked.tags is not None:
        changes["tags"] = _required_tags(asked.tags)
    if asked.project_id is not None:
        changes["project_id"] = _project(workspace, asked.project_id)
    if asked.importance:
        changes["importance"] = Importance(asked.importance)
    if asked.archived is not None:
        changes["archived_at"] = times.now() if asked.archived else None
    return changes


def _file_notice(workspace: Workspace, entry_id: int) -> Json:
    """Keep an agent from believing that it has changed the file that an entry mirrors."""
    said = mirrored.left_unchanged(workspace, [entry_id])
    return {"source_unchanged": said[0]} if said else {}


def _masking_notice(written: Written) -> Json:
    if not written.masked:
        return {}
    notice = "What looked like a secret was masked. Store where a secret is kept, never its value."
    return {"masked": list(written.masked), "notice": notice}
