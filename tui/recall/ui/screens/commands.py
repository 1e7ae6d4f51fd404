"""The shell commands that the palette offers as forms: the fields of each, and what it runs.

`CommandScreen` shows a form, and calls its runner off the event loop. A runner imports heavy
packages itself, so that opening the palette stays quick.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from recall.model.entry import split_tags
from recall.model.errors import InvalidInput, RecallError
from recall.model.progress import Progress
from recall.model.view import Archived, Filters, Scope
from recall.sources.transfer.importing import ImportOptions
from recall.system.config import Config
from recall.system.files import expanded, short_path
from recall.workspace import context, entries, generate, sources, tips
from recall.workspace.core import Done, Workspace

_SHOWN_PROBLEMS = 200

Runner = Callable[[Workspace, "FilledForm", Progress], "CommandResult"]


@dataclass(frozen=True, slots=True)
class CommandField:
    """`hint` is an input's placeholder, or the words beside a switch, which starts as `default`."""

    name: str
    label: str
    hint: str = ""
    kind: Literal["line", "text", "switch", "tool"] = "line"
    default: Callable[[Config], bool] = lambda _config: False


@dataclass(frozen=True, slots=True)
class Command:
    title: str
    help: str
    fields: tuple[CommandField, ...]
    run: Runner


@dataclass(frozen=True, slots=True)
class FilledForm:
    """What the user entered, by the names of the fields."""

    texts: Mapping[str, str]
    switched_on: Collection[str]

    def path(self, name: str, workspace: Workspace) -> Path | None:
        """Return the path to read that a field names, relative to the project's root."""
        typed = self.texts[name].strip()
        return expanded(typed, workspace.project.root) if typed else None

    def destination(self, name: str, workspace: Workspace) -> Path | None:
        """Return the path to write that a field names, relative to the project's root."""
        typed = self.texts[name].strip()
        return sources.destination(typed, workspace.project.root) if typed else None


@dataclass(frozen=True, slots=True)
class CommandResult:
    """What to show after a command. Without `text`, the dialog closes and shows `entry_id`.

    A plan has `proceed`, which runs when the user confirms it.
    """

    text: str = ""
    title: str = "Result"
    problems: tuple[str, ...] = ()
    done: Done | None = None
    entry_id: int | None = None
    copyable: bool = False
    proceed: Runner | None = None


def _save_tip(workspace: Workspace, form: FilledForm, _progress: Progress) -> CommandResult:
    texts, project = form.texts, workspace.project.name
    tags = split_tags([texts["tags"]])
    tip = tips.save_tip(workspace, texts["text"], project, tags, texts["context"])
    entry, done = tip.written.entry, Done(tip.written.step_id, tip.sentence)
    problems = [f"Masked what looks like a secret ({kind})." for kind in tip.written.masked]
    if "file" in form.switched_on:
        try:
            tips.append_to_file(workspace, entry)
        except RecallError as error:
            problems.append(str(error))
    return CommandResult(problems=tuple(problems), done=done, entry_id=entry.id)


def _compact(workspace: Workspace, form: FilledForm, progress: Progress) -> CommandResult:
    from recall.conversations.compact import as_markdown

    transcript = form.path("transcript", workspace) or generate.newest_transcript(workspace)
    description, tool = form.texts["description"], form.texts["tool"]
    compacted = generate.compact(workspace, transcript, description, tool, progress)
    entry, done = compacted.written.entry, Done(compacted.written.step_id, compacted.sentence)
    text = as_markdown(entry)
    return CommandResult(text, "Hand-off", compacted.notes, done, entry.id, copyable=True)


def _package_task(workspace: Workspace, form: FilledForm, progress: Progress) -> CommandResult:
    filters = Filters(scope=Scope(workspace.project.name))
    task, tool = form.texts["task"], form.texts["tool"]
    package = context.task_package(workspace, task, filters, tool, progress)
    return CommandResult(package, "Package", copyable=True)


def _plan_guides(
    kind: Literal["guides", "docs"], workspace: Workspace, form: FilledForm, progress: Progress
) -> CommandResult:
    from recall.guides.plan import DEFAULT_OUTPUT, GuideRequest, describe_plan
    from recall.guides.run import describe_report

    request = GuideRequest(
        kind=kind,
        folder=form.path("folder", workspace) or Path(),
        changed="changed" in form.switched_on,
        name=form.texts.get("name", "").strip() or "CLAUDE.md",
        output=Path(form.texts.get("output", "").strip() or DEFAULT_OUTPUT),
        tool=form.texts["tool"],
    )
    plan = generate.plan_guides(workspace, request, progress)

    def write(_workspace: Workspace, _form: FilledForm, progress: Progress) -> CommandResult:
        report = generate.write_guides(plan, progress)
        return CommandResult(describe_report(report), "Report", tuple(report.failed.values()))

    proceed = write if plan.has_work else None
    return CommandResult(describe_plan(plan), "Plan", tuple(plan.refused.values()), proceed=proceed)


def _write_style_skill(
    workspace: Workspace, form: FilledForm, _progress: Progress
) -> CommandResult:
    name, source = form.texts["name"].strip(), form.path("source", workspace)
    skill = generate.style_skill(workspace, name, source, "regenerate" in form.switched_on)
    done = Done(skill.written.step_id, skill.sentence)
    return CommandResult(skill.text, skill.path, done=done, entry_id=skill.written.entry.id)


def _import(workspace: Workspace, form: FilledForm, progress: Progress) -> CommandResult:
    if (path := form.path("path", workspace)) is None:
        raise InvalidInput("Name the file or folder to import.")
    options = ImportOptions(place="global" in form.switched_on)
    report = sources.import_path(workspace, path, options, progress)
    sentence = f"Imported {path.name}: {report.summary}"
    problems = tuple(map(str, report.problems[:_SHOWN_PROBLEMS]))
    last = entries.revisions(workspace, None, limit=1) if report.step_id else []
    return CommandResult(
        text=f"{sentence}." if problems or not last else "",
        problems=problems,
        done=Done(report.step_id, sentence) if last else None,
        entry_id=last[0].entry_id if last else None,
    )


def _export(workspace: Workspace, form: FilledForm, progress: Progress) -> CommandResult:
    if (path := form.destination("path", workspace)) is None:
        raise InvalidInput("Name the file or folder to export to.")
    name = short_path(path)
    if path.is_file() and "replace" not in form.switched_on:
        raise InvalidInput(f"{name} exists: choose another name, or allow replacing it.")
    only_here = Filters(scope=Scope(workspace.project.name, include_global=False))
    filters = only_here if "project" in form.switched_on else Filters(archived=Archived.INCLUDE)
    mirrors = "no_mirrors" not in form.switched_on
    exported = sources.export(workspace, path, filters, progress, mirrors=mirrors)
    problems = (*exported.notices, *map(str, exported.problems))[:_SHOWN_PROBLEMS]
    return CommandResult(f"Exported {exported.summary} to {name}.", "Export", problems)


def _back_up(workspace: Workspace, form: FilledForm, _progress: Progress) -> CommandResult:
    copies = sources.back_up(workspace, form.destination("path", workspace))
    return CommandResult(f"Backed up to {' and '.join(map(short_path, copies))}.", "Backup")


_TOOL = CommandField("tool", "Writer", kind="tool")
_FOLDER = CommandField("folder", "Folder", "Empty for the whole project")
_CHANGED = CommandField("changed", "", "Only modules that changed in git", "switch")

GENERATE_COMMANDS = (
    Command(
        "Keep a tip",
        "A quick note for this project (recall tips)",
        (
            CommandField("text", "Tip", "What is worth remembering", "text"),
            CommandField("tags", "Tags", "Between commas"),
            CommandField("context", "Context", "Where or when it applies"),
            CommandField("file", "", "Add it to a file too", "switch", lambda c: c.tips_to_file),
        ),
        _save_tip,
    ),
    Command(
        "Compact a conversation",
        "Turn a transcript into a hand-off for the next one (recall compact)",
        (
            CommandField("description", "Topic", "Empty for the conversation's own"),
            CommandField("transcript", "Transcript", "Empty for this project's newest"),
            _TOOL,
        ),
        _compact,
    ),
    Command(
        "Load context for a task",
        "The files, rules and memories that bear on it, as JSON (recall load)",
        (CommandField("task", "Task", "Add refunds to the checkout"), _TOOL),
        _package_task,
    ),
    Command(
        "Write module guides",
        "Commands and rules for agents, planned first (recall guides)",
        (_FOLDER, CommandField("name", "File name", "CLAUDE.md"), _TOOL, _CHANGED),
        partial(_plan_guides, "guides"),
    ),
    Command(
        "Write docs",
        "Module, API and architecture pages, planned first (recall docs)",
        (_FOLDER, CommandField("output", "Output", "docs/generated"), _TOOL, _CHANGED),
        partial(_plan_guides, "docs"),
    ),
    Command(
        "Write a style skill",
        "Design tokens or CSS variables as a skill for agents (recall style-skill)",
        (
            CommandField("name", "Name", "brand"),
            CommandField(
                "source", "From", "A folder or file; empty for .workflow/reference_style/NAME"
            ),
            CommandField("regenerate", "", "Replace the skill if it exists", "switch"),
        ),
        _write_style_skill,
    ),
)

TRANSFER_COMMANDS = (
    Command(
        "Import a file or folder",
        "An export, CSV, Markdown, an MCP graph or another tool's database (recall import)",
        (
            CommandField("path", "Path", "~/notes.csv, or a path from the project's root"),
            CommandField("global", "", "Make everything global", "switch"),
        ),
        _import,
    ),
    Command(
        "Export entries",
        "To .json without loss, .jsonl as an MCP graph, or a folder of Markdown (recall export)",
        (
            CommandField("path", "Path", "~/memory.json, or a folder such as .memory or notes/"),
            CommandField("project", "", "Only this project's entries", "switch"),
            CommandField("replace", "", "Replace the file if it exists", "switch"),
            CommandField("no_mirrors", "", "Leave out the mirrors of other tools' files", "switch"),
        ),
        _export,
    ),
    Command(
        "Back up the store",
        "A full copy with the history, even while others write (recall backup)",
        (CommandField("path", "Path", "A file or folder; empty for beside the store"),),
        _back_up,
    ),
)
