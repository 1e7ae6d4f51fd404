"""Planning the change of mirrored entries in their files. `mending.write` carries a plan out.

Each function returns None if no Markdown file is concerned, and the store alone is to change.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import cast

from recall.check.resolve import Remedy, resolve, with_fix
from recall.mend import rewording
from recall.mend.change import CannotMend
from recall.mend.masking import MARKER
from recall.mend.notes import Passage
from recall.mend.plan import Plan
from recall.mend.statements import cut_statements
from recall.model.conflict import Conflict, Fix, split_location
from recall.model.entry import Changes, Entry, check_limits, effective_changes
from recall.model.entry_text import named
from recall.model.secrets import mask
from recall.model.text import count, one_line
from recall.sources.merge import shareable, text_of
from recall.sources.sync.rewritten import MirroredFiles
from recall.store import conflicts, entries, mirrors, origins, writing
from recall.text.overlap import is_excerpt
from recall.workspace.core import Workspace
from recall.workspace.entries import TEXT_FIELDS, has_new_text
from recall.workspace.entries import edit as edit_in_store
from recall.workspace.mending import Mending
from recall.workspace.mirrored import in_files, in_other_tools


def refresh(workspace: Workspace, ids: Sequence[int]) -> None:
    """Sync the files of these entries, so that a plan starts from what they hold now."""
    if paths := {entry.origin.path for entry in in_files(workspace, ids) if entry.origin}:
        _files(workspace).sync(paths)


def archive(workspace: Workspace, ids: Sequence[int], *, twins: bool = True) -> Mending | None:
    """Plan to take these entries out of their files, and to archive those that are in none."""
    entries.require(workspace.db, ids)
    if not (chosen := in_files(workspace, ids)):
        return None
    plan = new_plan(workspace, twins)
    # From the end, so that a file's description comes after the sections that it describes.
    for entry in sorted(chosen, key=lambda e: -((e.origin and e.origin.line) or 0)):
        plan.remove(entry)
    others = set(ids) - {entry.id for entry in chosen}
    plan.notes += in_other_tools(workspace, list(others))
    done = list(dict.fromkeys((*(id_ for id_ in plan.entry_ids if id_ in ids), *others))) or ids
    topic = entries.get(workspace.db, done[0]).topic
    return finish(plan, f"Archived {named(done, topic)}", archived=[*plan.entry_ids, *others])


def edit(
    workspace: Workspace,
    entry: Entry,
    changes: Changes,
    add_tags: Sequence[str] = (),
    remove_tags: Sequence[str] = (),
    *,
    twins: bool = True,
) -> Mending | None:
    """Plan to write a new text for `entry`, as the user saw it. Other fields change in the store.

    What was edited in recall alone is written too, and the entry is a mirror again.
    """
    entry_id = entry.id
    texts = cast(Changes, {name: value for name, value in changes.items() if name in TEXT_FIELDS})
    check_limits(changes)
    is_bare = not (changes or add_tags or remove_tags)
    is_new = has_new_text(entry, changes) or (not entry.mirrored and (texts or is_bare))
    if not (is_new and mirrors.is_in_a_note(workspace.db, entry_id)):
        return None
    plan = new_plan(workspace, twins)
    with plan.trying(entry):
        passage = plan.passage(entry)
        plan.check_not_moved_on(entry, passage)
        in_file = replace(entry, **text_of(shareable(passage.draft)))
        wanted = effective_changes(in_file, text_of(entry) | texts)
        if "summary" in texts and "details" in wanted and not in_file.details:
            wanted["summary"] = texts["summary"]  # it is the text so far, and is meant to stay
        _reword(plan, entry, passage, wanted)
    if kinds := ", ".join(mask("\n".join(str(text or "") for text in texts.values())).kinds):
        plan.notes.append(f"What looks like a secret ({kinds}) goes to the file as you typed it.")

    def in_store(later: Workspace) -> None:
        # Sync brings the new text. A detached entry's own text must be in this step, for undo.
        own = {
            name: v for name, v in changes.items() if not (entry.mirrored and name in TEXT_FIELDS)
        }
        edit_in_store(
            later, entry_id, cast(Changes, own), add_tags=add_tags, remove_tags=remove_tags
        )
        _attach(later, entry)

    return finish(plan, f"Edited {named([entry_id], texts.get('topic', entry.topic))}", in_store)


def _reword(plan: Plan, entry: Entry, passage: Passage, wanted: Changes) -> None:
    old, new = mask(passage.text).text, rewording.reword(passage, wanted)
    # An index repeats a note's title as the text of its link, and its description after that.
    title, description = f"[{passage.draft.topic}", passage.description
    if "summary" in wanted and description and not MARKER.search(wanted["summary"]):
        plan.reword_index(passage, lambda s: s.replace(description, one_line(wanted["summary"])))
    if "topic" in wanted and not MARKER.search(wanted["topic"]):
        label = f"[{one_line(wanted['topic'])}"
        plan.reword_index(passage, lambda s: s[: -len(title)] + label if s.endswith(title) else s)
    for twin, other in plan.twins_of(entry, passage):
        with plan.trying(twin, is_twin=True):
            if old != new:
                rewording.carry_over(passage, new, other)
            if "topic" in wanted and passage.heading and other.heading:
                _retitle_twin(passage, other)


def _retitle_twin(passage: Passage, twin: Passage) -> None:
    assert passage.heading and twin.heading
    file, number = passage.note.file, passage.heading.line
    if file.lines[number - 1] == twin.note.file.lines[twin.heading.line - 1]:
        twin.note.file.replace(twin.heading.line, twin.heading.line, file.planned(number))


def remedy(
    workspace: Workspace,
    chosen: Sequence[Conflict],
    how: Remedy,
    swapped: Collection[str] = (),
    *,
    twins: bool = True,
) -> Mending | None:
    """Plan one remedy for each conflict. In the pairs whose keys are `swapped`, the other goes."""
    if how is Remedy.DISMISS:
        return None
    plan = new_plan(workspace, twins)
    if how in (Remedy.FIX, Remedy.CUT):
        return _mend_statements(workspace, plan, chosen, how, twins)
    settled, in_store = [], []
    for conflict in chosen:
        pair = [conflict.entry_id or 0, conflict.other_id or 0]
        loser_id, kept_id = reversed(pair) if conflict.key in swapped else pair
        losers = in_files(workspace, [loser_id])
        for loser in losers:
            plan.remove(loser, _spared(workspace, kept_id, how))
            if how is not Remedy.ARCHIVE and _says_more(loser, conflict, workspace, kept_id):
                plan.notes.append(f"#{loser.id} says other things too, and they go with it.")
        if not losers or loser_id in plan.entry_ids:
            settled.append(conflict)
            in_store += [] if losers and how is Remedy.ARCHIVE else [conflict]
    if not (plan.entry_ids or plan.refusals):
        return None
    done = f"{how.past} {count(len(settled), 'conflict')}"
    return finish(plan, done, partial(_resolve, in_store, how, swapped), plan.entry_ids)


def fix(
    workspace: Workspace,
    chosen: Sequence[Conflict],
    first: Callable[[Workspace], object],
    *,
    twins: bool = True,
) -> Mending | None:
    """Plan the fixes of these conflicts, in a step that begins with `first`."""
    if (planned := remedy(workspace, chosen, Remedy.FIX, twins=twins)) is None:
        return None
    steps = [first, *filter(None, [planned.in_store])]
    return replace(planned, in_store=lambda later: [step(later) for step in steps])


def _says_more(loser: Entry, conflict: Conflict, workspace: Workspace, kept_id: int) -> bool:
    """Tell whether an entry has words that are neither in a conflict nor in the one that stays."""
    kept = (f"{e.summary} {e.details or ''}" for e in entries.many(workspace.db, [kept_id]))
    known = " ".join((conflict.memory_says, conflict.source_shows, *kept))
    return not is_excerpt(f"{loser.details or loser.summary} end".lower(), known.lower())


def _spared(workspace: Workspace, kept_id: int, how: Remedy) -> Callable[[Entry], bool]:
    """Spare the entry that stays. A duplicate's twin goes only where that one's twin stays."""
    kept = entries.find(workspace.db, kept_id)
    if kept is None or how is not Remedy.MERGE:
        return lambda twin: twin.id == kept_id
    theirs = [kept, *origins.possible_twins(workspace.db, kept)]
    staying = {e.id: e.origin.path for e in theirs if e.origin and e.topic == kept.topic}
    return lambda twin: (
        twin.id in staying or not twin.origin or (twin.origin.path not in staying.values())
    )


def _mend_statements(
    workspace: Workspace, plan: Plan, chosen: Sequence[Conflict], how: Remedy, twins: bool
) -> Mending | None:
    in_store: list[Conflict] = []
    by_entry: dict[int, list[Conflict]] = {}
    for conflict in chosen:
        if conflict.in_file:
            for each in conflict.with_copies if twins else [conflict]:
                by_entry.setdefault(each.entry_id or 0, []).append(each)
        else:
            in_store.append(conflict)
    asked = {conflict.entry_id for conflict in chosen}
    healed: list[Entry] = []
    for entry_id, own in by_entry.items():
        entry = entries.find(workspace.db, entry_id) or plan.files.as_if_kept(entry_id)
        if entry is None or not mirrors.is_in_a_note(workspace.db, entry_id):
            plan.refusals += in_other_tools(workspace, [entry_id])
            continue
        with plan.trying(entry, is_twin=entry_id not in asked):
            passage = plan.passage(entry, as_seen=False)
            if how is Remedy.CUT:
                cut_statements(passage, ((c.name, _line_of(c), c.memory_says) for c in own))
            elif _fix(plan, passage, own) == text_of(entry) and not entry.mirrored:
                healed.append(entry)  # the fix was made in recall alone, and now the two agree
    if not any(mirrors.is_in_a_note(workspace.db, entry_id) for entry_id in by_entry):
        return None

    def settle(later: Workspace) -> None:
        _resolve(in_store, how, (), later)
        for entry in entries.many(later.db, [entry.id for entry in healed]):
            _attach(later, entry)

    mended = [
        c
        for c in chosen
        if not c.in_file or {e.entry_id for e in c.with_copies} & set(plan.entry_ids)
    ]
    only = mended[0].fix if len(mended) == 1 and how is Remedy.FIX else None
    noun = "conflict" if how is Remedy.FIX else "statement"
    done = f"Replaced {only}" if only else f"{how.past} {count(len(mended), noun)}"
    keys = {conflict.key for id_ in plan.entry_ids for conflict in by_entry[id_]}
    return replace(finish(plan, done, settle), settled=keys)


def _fix(plan: Plan, passage: Passage, found: Sequence[Conflict]) -> Changes:
    """Replace the old names throughout a passage. Return its masked texts as they will be."""
    note, file = passage.note, passage.note.file
    # A name in the topic may stand in a heading further up.
    above = [h.line for h in note.headings if h.line in map(_line_of, found)]
    every, fixes = {*passage.every_line, *above}, dict[Fix, set[int]]()
    for conflict in found:
        fix, own = cast(Fix, conflict.fix), every
        if conflict.name.endswith(f"/{fix.old}"):  # in a drawn tree, other folders have one too
            index = passage.index_of(fix.old, _line_of(conflict))
            own = {passage.numbers[index]} if index >= 0 else set()
        if all(with_fix(file.lines[n - 1], fix) == file.lines[n - 1] for n in own):
            raise CannotMend(f"{note.name} does not spell '{fix.old}' that way: edit it.")
        fixes.setdefault(fix, set()).update(own)

    def fixed(text: str, number: int = 0) -> str:
        return reduce(with_fix, (fix for fix in fixes if not number or number in fixes[fix]), text)

    lines = {number: note.reworded(number, partial(fixed, number=number)) for number in every}
    changed = [number for number, line in lines.items() if [line] != file.planned(number)]
    file.check_writable(changed)
    for number in changed:
        file.replace(number, number, [lines[number]])
    plan.reword_index(passage, fixed)
    texts = text_of(shareable(passage.draft))
    return cast(Changes, {name: text and fixed(str(text)) for name, text in texts.items()})


def _line_of(conflict: Conflict) -> int:
    return split_location(conflict.memory_path)[1] or 0


def _resolve(
    found: Iterable[Conflict], how: Remedy, swapped: Collection[str], workspace: Workspace
) -> None:
    for conflict in found:
        if conflicts.is_open(workspace.db, conflict):
            resolve(workspace.db, workspace.actor, conflict, how, conflict.key in swapped)


def _attach(workspace: Workspace, entry: Entry) -> None:
    if entry.origin and entry.origin.detached:
        origin = replace(entry.origin, detached=False)
        writing.update(workspace.db, workspace.actor, entry.id, {"origin": origin})


def _files(workspace: Workspace) -> MirroredFiles:
    return MirroredFiles(workspace.db, workspace.config, workspace.project)


def new_plan(workspace: Workspace, twins: bool) -> Plan:
    return Plan(workspace.db, _files(workspace), with_twins=twins)


def finish(
    plan: Plan,
    done: str,
    in_store: Callable[[Workspace], object] | None = None,
    archived: Sequence[int] = (),
) -> Mending:
    """Close a plan. `archived` are the entries that it does away with."""
    changes = plan.changes()
    notes, refusals = (list(dict.fromkeys(texts)) for texts in (plan.notes, plan.refusals))
    ids = list(dict.fromkeys(plan.entry_ids))
    return Mending(
        done, changes, ids, notes, in_store, refusals, archived, twins=plan.twins, read=plan.read
    )
