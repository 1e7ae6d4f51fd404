"""The commands that write: add, edit, link, archive, restore and purge."""

from collections.abc import Callable
from typing import Any, cast

import click

from recall.cli.console import (
    confirm,
    notice,
    print_json,
    print_text,
    read_stdin,
    report_masked,
)
from recall.cli.mending import (
    WriteFlags,
    carry_out,
    refuse_other_tools,
    say_files_unchanged,
    write_options,
)
from recall.cli.options import (
    ENTRY_ID,
    IMPORTANCE,
    TextCommand,
    allow_secret_option,
    ids_argument,
    json_option,
    opened,
    yes_option,
)
from recall.model.entry import (
    MAX_DETAILS_BYTES,
    Changes,
    Draft,
    Entry,
    Importance,
    split_tags,
)
from recall.model.errors import RecallError
from recall.model.gates import own_text_as_stored
from recall.model.history import Written
from recall.model.links import RELATED, normalize_relation
from recall.model.text import count, one_line

_details_option = click.option(
    "--details", metavar="TEXT", help="Longer text, as Markdown; - reads it from standard input."
)
_category_option = click.option("--category", metavar="NAME", help="Such as decision or tip.")
_source_option = click.option("--source", metavar="TEXT", help="Where this was learned.")
_global_option = click.option("--global", "everywhere", is_flag=True, help="For every project.")


def _read_details(given: str | None) -> str | None:
    return read_stdin(MAX_DETAILS_BYTES) if given == "-" else given


def _refuse_both(project: str | None, everywhere: bool) -> None:
    if project and everywhere:
        raise click.UsageError("Use only one of --project and --global.")


def _report(written: Written, verb: str, as_json: bool) -> None:
    entry = written.entry
    report_masked(written.masked)
    if as_json:
        print_json(own_text_as_stored(entry.to_json()))
    elif written.step_id is None:
        notice(f"#{entry.id} is as it was.")
    else:
        print_text(one_line(f"{verb} #{entry.id} {entry.topic} ({entry.project_id or 'global'})"))


@click.command(
    "add",
    cls=TextCommand,
    epilog="""\b
Examples:
  recall add "Session storage" "Sessions live in Redis." --tag backend --importance strategic
  git log -1 | recall add "Release 2.0" "What went into it." --details -""",
)
@click.argument("topic")
@click.argument("summary")
@_details_option
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="A tag; repeatable.")
@click.option("--importance", type=IMPORTANCE, default="operational", help="Default: operational.")
@_category_option
@_source_option
@click.option("--project", metavar="NAME", help="For that project instead of this one.")
@_global_option
@click.option("--pin", is_flag=True, help="Put it first in the context summary.")
@allow_secret_option
@json_option
def add_command(
    topic: str,
    summary: str,
    details: str | None,
    tags: tuple[str, ...],
    importance: str,
    category: str | None,
    source: str | None,
    project: str | None,
    everywhere: bool,
    pin: bool,
    allow_secret: bool,
    as_json: bool,
) -> None:
    """Store a new entry."""
    from recall.workspace import entries

    _refuse_both(project, everywhere)
    details = _read_details(details)
    with opened() as workspace:
        draft = Draft(
            topic=topic,
            summary=summary,
            details=details,
            tags=split_tags(tags),
            importance=Importance.parse(importance),
            category=category,
            source=source,
            project_id=None if everywhere else project or workspace.project.name,
            pinned=pin,
        )
        _report(entries.add(workspace, draft, allow_secret=allow_secret), "Added", as_json)


@click.command(
    "edit",
    epilog="""\b
Examples:
  recall edit 12                    open it in $EDITOR
  recall edit 12 --summary "Retry 3 times." --add-tag jobs --pin
  recall edit 12 --write            and write the new text to the file that it mirrors""",
)
@click.argument("entry_id", metavar="ID", type=ENTRY_ID)
@click.option("--topic", metavar="TEXT", help="A new topic.")
@click.option("--summary", metavar="TEXT", help="A new summary.")
@_details_option
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Replace the tags; repeatable.")
@click.option("--add-tag", metavar="TAG", multiple=True, help="Add a tag; repeatable.")
@click.option("--remove-tag", metavar="TAG", multiple=True, help="Remove a tag; repeatable.")
@click.option("--importance", type=IMPORTANCE, help="A new importance.")
@_category_option
@_source_option
@click.option("--project", metavar="NAME", help="Move it to that project.")
@_global_option
@click.option("--pin/--unpin", "pinned", default=None, help="Pin it, or unpin it.")
@allow_secret_option
@json_option
@write_options
def edit_command(
    entry_id: int,
    tags: tuple[str, ...],
    add_tag: tuple[str, ...],
    remove_tag: tuple[str, ...],
    project: str | None,
    everywhere: bool,
    allow_secret: bool,
    as_json: bool,
    files: WriteFlags,
    **fields: Any,
) -> None:
    """Change an entry, by flags or in your editor."""
    from recall.workspace import entries

    _refuse_both(project, everywhere)
    fields["details"] = _read_details(fields["details"])
    fields["importance"] = fields["importance"] and Importance.parse(fields["importance"])
    changes = cast(Changes, {name: value for name, value in fields.items() if value is not None})
    if project or everywhere:
        changes["project_id"] = project
    if tags:
        changes["tags"] = split_tags(tags)
    added, removed = split_tags(add_tag), split_tags(remove_tag)
    with opened() as workspace:
        before = entries.get(workspace, entry_id)

        def save_to_file(changes: Changes) -> bool:
            from recall.workspace import mending_entries

            if changes.keys() & entries.TEXT_FIELDS:
                refuse_other_tools(workspace, [entry_id])
            planned = mending_entries.edit(
                workspace, before, changes, added, removed, twins=files.twins
            )
            if not (planned or files.dry_run):
                return False
            done = carry_out(workspace, planned, files)
            if as_json:
                print_json(own_text_as_stored(entries.get(workspace, entry_id).to_json()))
            elif done:
                print_text(done)
            elif not files.dry_run:
                notice(f"#{entry_id} is as it was.")
            return True

        def save(changes: Changes, revision: int | None = None) -> None:
            if files.wanted and save_to_file(changes):
                return
            written = entries.edit(
                workspace,
                entry_id,
                changes,
                add_tags=added,
                remove_tags=removed,
                expected_revision=revision,
                allow_secret=allow_secret,
            )
            _report(written, "Edited", as_json)
            if before.origin and written.step_id and entries.has_new_text(before, changes):
                say_files_unchanged(workspace, [entry_id])

        if changes or add_tag or remove_tag:
            save(changes)
        else:
            _through_editor(before, save)


def _through_editor(entry: Entry, save: Callable[[Changes, int], None]) -> None:
    from recall.model import entry_text
    from recall.system.config import data_dir
    from recall.system.editor import edit_text
    from recall.system.files import write_atomically

    edited = edit_text(entry_text.to_editor_text(entry))
    try:
        save(entry_text.changes_from_editor(edited, entry), entry.revision)
    except RecallError as error:
        kept = data_dir() / f"unsaved-{entry.id}.md"
        write_atomically(kept, edited, mode=0o600)
        raise RecallError(f"{error} Your text is kept in {kept}.") from error


@click.command(
    "link",
    epilog="""\b
Examples:
  recall link 212 97 --type supersedes    #212 supersedes #97
  recall link 212 97 --remove""",
)
@click.argument("source_id", metavar="ID", type=ENTRY_ID)
@click.argument("target_id", metavar="ID", type=ENTRY_ID)
@click.option(
    "--type",
    "relation_type",
    metavar="TYPE",
    help="related (the default), supersedes, depends_on, or any other word.",
)
@click.option("--remove", is_flag=True, help="Remove the link instead.")
def link_command(source_id: int, target_id: int, relation_type: str | None, remove: bool) -> None:
    """Relate one entry to another."""
    from recall.workspace import entries

    with opened() as workspace:
        if remove:
            done = entries.unlink(workspace, [(source_id, target_id)], relation_type)
            outcome = f"Unlinked #{source_id} from #{target_id}"
        else:
            kind = RELATED if relation_type is None else normalize_relation(relation_type)
            done = entries.link(workspace, [(source_id, target_id)], kind)
            outcome = f"Linked: #{source_id} {one_line(kind)} #{target_id}"
    if done:
        print_text(outcome)
    else:
        notice(
            f"There is no such link from #{source_id}." if remove else "They are linked already."
        )


@click.command(
    "archive",
    epilog="""\b
Examples:
  recall archive 12 97
  recall archive 12 --dry-run   print the lines that would leave its file
  recall archive 12 --write     take them out, so that no agent loads them""",
)
@ids_argument
@write_options
def archive_command(ids: tuple[int, ...], files: WriteFlags) -> None:
    """Put entries out of the way, keeping them."""
    if files.wanted:
        from recall.workspace import mending_entries

        with opened() as workspace:
            refuse_other_tools(workspace, ids)
            planned = mending_entries.archive(workspace, ids, twins=files.twins)
            if planned or files.dry_run:
                if done := carry_out(workspace, planned, files):
                    print_text(done)
                return
    _set_archived(ids, archived=True)


@click.command("restore", epilog="Example: recall restore 12")
@ids_argument
def restore_command(ids: tuple[int, ...]) -> None:
    """Bring archived entries back."""
    _set_archived(ids, archived=False)


def _set_archived(ids: tuple[int, ...], archived: bool) -> None:
    from recall.workspace import entries, mirrored

    with opened() as workspace:
        step_id = entries.set_archived(workspace, ids, archived)
        changed = entries.revisions_of_step(workspace, step_id)
        for revision in reversed(changed):
            print_text(
                f"{revision.action.capitalize()} #{revision.entry_id} {one_line(revision.topic)}"
            )
        if archived:
            say_files_unchanged(workspace, ids)
        for line in () if archived else mirrored.left_their_files(workspace, ids):
            notice(line)
    if same := len(set(ids)) - len(changed):
        notice(f"Left {count(same, 'entry')} {'archived' if archived else 'active'}, as before.")


@click.command(
    "purge",
    epilog="""\b
Examples:
  recall purge 12            ask, then erase #12 and its history
  recall purge 12 15 --yes
  recall purge --conversation 3f2a91c0
  recall archive 12          hide it instead, which can be undone""",
)
@click.argument("ids", metavar="ID...", nargs=-1, type=ENTRY_ID)
@click.option(
    "--conversation",
    "conversation_ids",
    metavar="ID",
    multiple=True,
    help="Erase this conversation instead; no sync brings it back. Repeatable.",
)
@yes_option
def purge_command(ids: tuple[int, ...], conversation_ids: tuple[str, ...], yes: bool) -> None:
    """Erase entries from the file, its indexes and its history, for good."""
    from recall.cli.conversations import purge_conversations
    from recall.workspace import entries

    if bool(ids) == bool(conversation_ids):
        raise click.UsageError("Give either the ids of entries, or --conversation ID.")
    if conversation_ids:
        purge_conversations(conversation_ids, yes)
        return
    ids = tuple(dict.fromkeys(ids))
    with opened(create=False) as workspace:
        known = {entry_id: entries.last_known(workspace, entry_id) for entry_id in ids}
        for entry_id, entry in known.items():
            notice(f"#{entry_id} {_purge_label(entry)}")
        confirm(f"Erase {count(len(ids), 'entry')} for good? Undo cannot reverse this.", yes)
        copies = entries.erase(workspace, ids)
        try:
            entries.scrub(workspace, ids)
            print_text(f"Erased {', '.join(f'#{entry_id}' for entry_id in ids)}.")
        finally:
            for line in copies:
                print_text(line)


def _purge_label(entry: Entry | None) -> str:
    from recall.model.secrets import masked_line

    return masked_line(entry.topic, 70) if entry else "(purged before)"
