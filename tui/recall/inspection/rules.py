"""Finding the rules whose globs do not do what they seem to: they match nothing, or are unread."""

import re
from collections.abc import Iterator
from pathlib import Path

from recall.agents.loading import LoadedFile, When, is_rule
from recall.codebase.globs import expand_braces, matching
from recall.inspection.project_files import ProjectFiles
from recall.inspection.report import AgentReport, Edit, Flaw, FlawKind, Repair, Row
from recall.text.markdown_lines import split_raw_front_matter
from recall.text.rule_syntax import UNQUOTED_GLOB, listed_under, rule_globs


def find_flaws(report: AgentReport, files: ProjectFiles) -> Iterator[tuple[Row, Flaw]]:
    for row in report.rows:
        file, flaw = row.file, None
        if not file or not is_rule(file) or file.when is When.NEVER:
            continue
        # The user's own rules are for other projects too.
        if file.globs and file.folder.is_relative_to(files.root):
            flaw = _dead_globs(file, files)
        elif not file.globs and not report.agent.loading.rules_opt_in:
            flaw = _unread_globs(report.agent.title, file, files)
        if flaw:
            yield row, flaw


def _matches(glob: str, folder: Path, files: ProjectFiles) -> bool:
    """Tell whether a glob matches a file, from the rule's folder or from the root."""
    prefix = f"{folder.relative_to(files.root).as_posix()}/"
    below = [path.removeprefix(prefix) for path in files.tree if path.startswith(prefix)]
    # Claude Code drops a final `/**`, after which a folder of that name matches at any depth.
    # Case is ignored, since an agent or its file system may do so.
    if matching((glob.removesuffix("/**") or glob).lower(), map(str.lower, (*files.tree, *below))):
        return True
    examples = (re.sub(r"\*+|\?", "x", each).lstrip("/") for each in expand_braces(glob))
    return not glob.startswith("./") and files.is_ignored([folder / each for each in examples])


def _dead_globs(file: LoadedFile, files: ProjectFiles) -> Flaw | None:
    globs = [glob for glob in file.globs if not glob.startswith("!")]
    if not globs or any(_matches(glob, file.folder, files) for glob in globs):
        return None
    front = _front_matter_lines(file, files)
    naming = [(number, line) for number, line in front if any(glob in line for glob in globs)]
    meant = {glob: new for glob in globs if (new := _respelled(glob, file.folder, files))}
    edits = [Edit(number, number, [_replaced(line, meant)]) for number, line in naming]
    repair = Repair(
        f"Write {', '.join(meant.values())}", "Mended the globs", [files.edit(file.path, *edits)]
    )
    return Flaw(
        FlawKind.DEAD_GLOBS,
        f"no file matches {', '.join(globs)}",
        naming[0][0] if naming else None,
        "Point the rule at the files that it is about, or delete it if they are gone.",
        repairs=[repair] if meant and edits else [],
    )


def _respelled(glob: str, folder: Path, files: ProjectFiles) -> str:
    """Find a glob for the same files: without `./`, or in the one place where its folder is now."""
    bare = glob.removeprefix("./")
    if bare != glob and _matches(bare, folder, files):
        return bare
    fixed = re.split(r"[*?{\[]", bare)[0].rpartition("/")[0]
    found = matching(f"**/{bare}", files.tree) if fixed and folder == files.root else []
    parents = {path.partition(f"/{fixed}/")[0] for path in found}
    return f"{parents.pop()}/{bare}" if len(parents) == 1 else ""


def _replaced(line: str, new: dict[str, str]) -> str:
    longest_first = "|".join(map(re.escape, sorted(new, key=len, reverse=True)))
    return re.sub(longest_first, lambda old: new[old[0]], line) if new else line


def _unread_globs(title: str, file: LoadedFile, files: ProjectFiles) -> Flaw | None:
    """Explain why a rule that its author limited to some files is loaded whatever the file."""
    text = files.text(file.path)
    if not rule_globs(text):
        return None
    front = _front_matter_lines(file, files)
    edits = [
        Edit(number, number, [new])
        for number, line in front
        if (new := _readable(line, has_paths=bool(listed_under(text, "paths")))) != line
    ]
    if blank := text[: len(text) - len(text.lstrip())].count("\n"):
        edits.insert(0, Edit(1, blank))
    if not listed_under(text, "paths"):
        cause = f"{title} reads only the key paths"
    else:
        cause = "its front matter must open the file" if blank else "its globs need quotes"
    repair = Repair("Mend the front matter", "Limited the rule", [files.edit(file.path, *edits)])
    return Flaw(
        FlawKind.UNSCOPED,
        f"it is loaded whatever the file, because {cause}",
        edits[0].first if edits else None,
        repairs=[repair] if edits else [],
    )


def _readable(line: str, has_paths: bool) -> str:
    line = (
        line if has_paths else re.sub(r"(?i)^(?:globs|applyto|filematchpattern):", "paths:", line)
    )
    return re.sub(UNQUOTED_GLOB, r'\1"\2"', line)


def _front_matter_lines(file: LoadedFile, files: ProjectFiles) -> list[tuple[int, str]]:
    text = files.text(file.path)
    head = text.removesuffix(split_raw_front_matter(text)[1])
    return list(enumerate(head.removesuffix("\n").split("\n"), 1))
