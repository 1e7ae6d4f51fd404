"""Reminding an agent in the middle of a conversation."""

from pathlib import Path

from recall.agents.agent import Agent, HookEvent
from recall.agents.hooks import conversation_key, event_folder, files_read, prompt_of, transcript_of
from recall.model import times
from recall.model.reminder import Reminder
from recall.model.view import Project
from recall.reminders.candidates import Candidate
from recall.store import index, reminders
from recall.store.connection import Database
from recall.store.projects import identify
from recall.text.file_mentions import path_from_root

MAX_ENTRIES = 3
_FILES_OF_ONE_TOOL = 5
_PROMPT_KEPT = 400


def remind(db: Database, agent: Agent, event: HookEvent) -> str:
    """Return the reminders for a prompt or a tool's use, which is mostly nothing.

    They are recorded first, or they would come again. So a locked store raises StoreBusy.
    """
    if index.has_backlog(db):
        return ""
    folder, conversation = event_folder(event), conversation_key(event)
    project = identify(db, folder)
    after_file = event.get("hook_event_name") == agent.hooks.tool_event
    found = (
        _for_files(db, project, files_read(event, agent, folder))
        if after_file
        else _for_prompt(db, project, prompt_of(event))
    )
    given = reminders.given_to(db, conversation) or reminders.Given()
    # The limit comes first: once the best have been given, the next best do not take their place.
    best = list(found.values())[:MAX_ENTRIES]
    candidates = [candidate for _, candidate in best if candidate.entry.id not in given.entry_ids]
    if not candidates:
        return ""

    from recall.model.secrets import masked_line
    from recall.reminders import reply
    from recall.reminders.screening import Seen

    seen = Seen(agent, folder, transcript_of(event), given.transcript_start)
    if not (chosen := reply.choose(db, project, candidates, seen)):
        return ""
    with db.transaction(derived=True):
        # The hooks of tools that ran side by side may have chosen the same entries.
        had = (reminders.given_to(db, conversation) or given).entry_ids
        chosen = [each for each in chosen if each.candidate.entry.id not in had]
        where = times.now(), project.name, agent.name, conversation
        records = [
            Reminder(
                *where,
                entry.id,
                after_file,
                masked_line(found[entry.id][0], _PROMPT_KEPT),
                reason,
                text,
            )
            for (entry, reason, _), text in chosen
        ]
        reminders.log(db, records)
        reminders.add_given(db, conversation, [record.entry_id for record in records])
    return reply.text_of(chosen) if chosen else ""


def _for_prompt(db: Database, project: Project, prompt: str) -> dict[int, tuple[str, Candidate]]:
    from recall.reminders.for_prompt import bearing_on

    return {each.entry.id: (prompt, each) for each in bearing_on(db, project.name, prompt)}


def _for_files(
    db: Database, project: Project, files: list[Path]
) -> dict[int, tuple[str, Candidate]]:
    from recall.reminders.for_file import naming

    found: dict[int, tuple[str, Candidate]] = {}
    read = {str(file.parent.resolve() / file.name) for file in files[:_FILES_OF_ONE_TOOL]}
    for file in sorted(read):
        path = path_from_root(file, "/", project.root)
        for each in naming(db, project, path) if Path(file).is_relative_to(project.root) else ():
            if not (each.entry.origin and each.entry.origin.path in read):
                found.setdefault(each.entry.id, (path, each))
    return found
