"""The instruction files that a learned memory can move into, and its text there."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from recall.agents.registry import AGENTS
from recall.mend.change import CannotMend, path_from, read_if_there
from recall.mend.editing import EditedFile
from recall.mend.masking import MARKER
from recall.model.entry import Entry
from recall.model.entry_text import distinct_summary
from recall.model.errors import InvalidInput
from recall.model.secrets import mask
from recall.model.text import escape_controls, one_line
from recall.system.files import short_path
from recall.system.links import leaving_link
from recall.text.decoding import decode
from recall.text.markdown import sections
from recall.text.markdown_lines import heading_level, lines_with_code_flag, open_fence
from recall.text.markdown_writing import without_mentions
from recall.text.outline import main_text
from recall.text.overlap import SeenText, is_excerpt, is_qualifying_heading
from recall.text.rule_syntax import import_names

_SHARED, _CLAUDE = "AGENTS.md", "CLAUDE.md"
_CLAUDE_RULES, _CURSOR_RULES = ".claude/rules", ".cursor/rules"
_SECTION_LEVELS = 3  # a deeper heading does not open an entry of its own
_PATH = re.compile(r"[\w.@-]+(?:/[\w.@-]+)+", re.ASCII)


class Destination(NamedTuple):
    """Files that get the same new section or, for a `rule`, the folder of a new file."""

    label: str
    paths: tuple[Path, ...]
    help: str
    rule: bool = False


def in_project(root: Path) -> list[Destination]:
    """List a project's destinations, first the one that reaches the most agents."""
    shared, claude = root / _SHARED, root / _CLAUDE
    if not claude.exists() and (root / ".claude" / _CLAUDE).exists():
        claude = root / ".claude" / _CLAUDE
    theirs, own = (
        "" if leaving_link(root, path) else decode(read_if_there(path) or b"")
        for path in (shared, claude)
    )
    imports = {os.path.realpath(claude.parent / name) for name in import_names(own)}
    reaches_claude = not claude.exists() or (
        os.path.realpath(shared) in {*imports, os.path.realpath(claude)}
    )
    others = "Codex, OpenCode and Cursor"
    readers = f"Claude Code, {others}" if reaches_claude else others
    found = [
        Destination(_SHARED, (shared,), f"{readers} load it at every start."),
        Destination(path_from(root, claude), (claude,), "Claude Code loads it at every start."),
    ]
    if own and theirs and not reaches_claude:
        both = f"Claude Code loads the one, and {others} the other."
        found.insert(0, Destination(f"{_SHARED} and {_CLAUDE}", (shared, claude), both))
    elif own and not theirs:
        found.reverse()
    for folder, agent in ((_CLAUDE_RULES, "Claude Code"), (_CURSOR_RULES, "Cursor")):
        if folder == _CLAUDE_RULES or (root / folder).parent.is_dir():
            when = f"{agent} loads it only for the files that you name next."
            found.append(Destination(f"A scoped rule in {folder}", (root / folder,), when, True))
    return [each for each in found if not any(leaving_link(root, path) for path in each.paths)]


def for_every_project() -> list[Destination]:
    """List the user's own instruction files, those that exist first."""
    found = []
    for agent in AGENTS.values():
        own = [
            *agent.personal_agents_md(),
            *(agent.instructions.personal() if agent.instructions else ()),
        ]
        for path in own:
            if path.suffix == ".md" and (path.exists() or "override" not in path.name):
                when = f"{agent.title} loads it at every start, in every project."
                found.append(Destination(short_path(path), (path,), when))
    return sorted(
        found, key=lambda each: (not each.paths[0].exists(), not each.paths[0].parent.exists())
    )


def suggested_globs(moved: Sequence[Entry], root: Path) -> str:
    """Propose the project's folders that these entries name, as globs between commas."""
    folders: dict[str, None] = {}
    for name in _PATH.findall("\n".join(f"{e.summary}\n{e.details or ''}" for e in moved))[:200]:
        path = root / name.rstrip(".")
        if ".." not in path.parts and os.path.exists(path):  # noqa: PTH110 (never raises)
            folders[(path if path.is_dir() else path.parent).relative_to(root).as_posix()] = None
    widest = (f for f in folders if f != "." and not any(f.startswith(f"{o}/") for o in folders))
    return ", ".join(f"{folder}/**" for folder in list(widest)[:3])


def new_rule(folder: Path, topic: str) -> Path:
    """Pick an unused name for a rule."""
    stem = "-".join(re.findall(r"[^\W_]+", _title(topic).lower())[:6])[:60] or "rule"
    suffix = ".mdc" if folder.as_posix().endswith(_CURSOR_RULES) else ".md"
    paths = (folder / f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in range(1, 10**6))
    return next(path for path in paths if not os.path.lexists(path))


def open_rule(file: EditedFile, globs: str) -> None:
    """Give a new rule the front matter that limits it to these globs."""
    listed = [one_line(glob) for glob in re.findall(r"(?:\{[^{}]*\}|[^,])+", globs) if glob.strip()]
    if not listed:
        raise InvalidInput("A scoped rule needs a glob, such as src/db/**.")
    if file.path.suffix == ".mdc":  # Cursor takes quotes for a part of the glob
        keys = [f"globs: {','.join(listed)}", "alwaysApply: false"]
    else:
        keys = ["paths:", *(f"  - {json.dumps(glob, ensure_ascii=False)}" for glob in listed)]
    file.append(["---", *keys, "---"])


def open_instructions(file: EditedFile) -> None:
    """Have a new CLAUDE.md import AGENTS.md, which Claude Code would otherwise stop loading."""
    if file.before is None and file.path.name == _CLAUDE and file.path.with_name(_SHARED).exists():
        file.append([f"@{_SHARED}"])


def add_section(file: EditedFile, entry: Entry) -> None:
    """Append an entry as a section, unless the file says it already."""
    summary = distinct_summary(entry)
    if entry.origin and entry.details and is_excerpt(entry.summary, entry.details):
        summary = ""
    text = "\n\n".join(filter(None, (summary, entry.details)))
    if entry.origin and entry.origin.tool == "adr":  # its file stays, so the decision will do
        text = main_text(entry)[0]
    if MARKER.search(mask(f"{entry.topic}\n{text}").text):
        raise CannotMend(f"#{entry.id} holds a secret: take that out before you move it.")
    lines = _nested(escape_controls(text).strip())
    title = without_mentions(_title(entry.topic))
    for section in sections("\n".join(file.text_after), max_level=_SECTION_LEVELS):
        # Under "Never", the same words say something else.
        headings = {title, section.title, *section.parents}
        is_alike = title == section.title or not any(map(is_qualifying_heading, headings))
        if is_alike and "\n".join(lines) in SeenText(section.text):
            return
    if fence := open_fence(file.text_after):
        file.append([fence])
    file.append([f"## {title}", "", *lines], apart=True)


def _title(topic: str) -> str:
    """Drop the parent heading from a section's topic, unless the rest is too vague without."""
    heading = one_line(topic).partition(" · ")[0]
    return heading if " " in heading else one_line(topic)


def _nested(text: str) -> list[str]:
    """Make a text fit under a heading: its own go deeper, and no `@name` imports a file."""
    flagged = list(lines_with_code_flag(text))
    levels = [0 if is_code else heading_level(line) for line, is_code in flagged]
    deeper = max(_SECTION_LEVELS + 1 - min(filter(None, levels), default=6), 0)
    lines = []
    for (line, is_code), level in zip(flagged, levels, strict=True):
        marks = "#" * min(deeper, 6 - level) if level else ""
        lines.append(
            line if is_code else marks + without_mentions(line.lstrip() if level else line)
        )
    return [*lines, *filter(None, [open_fence(lines)])]
