"""Turn a project's notes, docs, manifests and commit messages into passages."""

import re
from collections.abc import Iterator
from pathlib import Path

from recall.ask.splitting import split_passages
from recall.check.entry_text import HEAD_LINES, NOT_IN_FORCE
from recall.codebase.files import FileTree, read_text
from recall.codebase.git_history import MAX_COMMITS, offline_git
from recall.codebase.manifests import (
    Dependency,
    DependencyRole,
    is_manifest,
    manifest_paths,
    parse_manifest,
)
from recall.codebase.paths import folder_of, is_vendored
from recall.mend.masking import masked_lines
from recall.model.passage import MAX_PASSAGE, Passage, PassageKind
from recall.model.secrets import mask
from recall.model.text import shorten, storable
from recall.text import markdown

BANK_FOLDER = "memory-bank"
MAX_DOC_BYTES = 512 * 1024
_OPENING = 5_000  # characters of a README
_MAX_DOCS, _MAX_MANIFESTS = 3_000, 30
_MAX_MESSAGE = 4_000  # characters; the rest of a long message lists changes and tests
_PROSE_ENDINGS = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc")
_PLAIN_NAMES = ("/readme", "/readme.txt", "/.cursorrules", "/.clinerules", "/.windsurfrules")
_LEGAL = re.compile(r"(?i)(?:^|/)(?:licen[cs]e|copying|notices?|code.of.conduct|third.party)[^/]*$")
# The first that matches a path gives its kind.
_KINDS = {
    PassageKind.DECISION: r"(?:^|/)(?:adrs?|decisions?)(?:/|\.)",
    PassageKind.RECORD: r"(?<![a-z])(?:archived?|changelogs?|changes|history|release.?notes|plans?"
    r"|specs|proposals?|rfcs?|reports?|backlog|tasks|todo|research|blog|_?posts|journals?)(?![a-z])"
    r"|20\d\d[-_]?[01]\d[-_]?[0-3]\d",
    PassageKind.MEMORY: r"(?:^|/)(?:(?:(?-i:CLAUDE|AGENTS|GEMINI|MEMORY)|copilot-instructions)\.md$"
    r"|\.\w+rules|(?:rules|memory|memories|memory.bank|steering)/)",
    PassageKind.ASIDE: r"(?:^|/)(?:\.(?!github/contributing)[^/]+|tests?|examples?|samples?"
    r"|templates?|prompts|skills)/",
    PassageKind.GUIDE: r"^[^/]*(?:readme|contributing|develop|build|install)[^/]*$",
}
_TRAILER = re.compile(
    r"(?im)^(?:[a-z]+(?:-[a-z]+)+: .*|\W*generated with \[.*|https?://\S+|-{5,}) *$\n?"
)
_RUNTIME_WORDS = "minimum oldest supported required needed version"


def readable_files(tree: FileTree) -> list[str]:
    """List the notes, docs and manifests. A memory bank is read by its own routing instead."""
    if Path.home().resolve().is_relative_to(tree.root):  # no project, and full of private files
        return []
    docs = [
        path
        for path in filter(is_prose, tree.files)
        if not (is_vendored(path) or _LEGAL.search(path) or is_in_bank(path) or is_manifest(path))
    ]
    if len(docs) > _MAX_DOCS:
        docs.sort(key=lambda path: path.count("/"))
    return [*docs[:_MAX_DOCS], *manifest_paths(tree)[:_MAX_MANIFESTS]]


def introduction(tree: FileTree) -> str:
    """Return the README's first statement that is more than a title or a row of links."""
    path = next((path for path in tree.files if path.lower() == "readme.md"), None)
    text = (path and read_text(tree.root, path, MAX_DOC_BYTES)) or ""
    body = markdown.without_comments(markdown.parse(mask(text).text[:_OPENING]).body)
    for section in markdown.sections(markdown.without_generated(body))[:3]:
        for each in markdown.statements(section.text):
            if len(each) > 30 and not re.search("[<|·•]|https?:|:$", each):
                return each
    return ""


def is_prose(path: str) -> bool:
    lower = f"/{path.lower()}"
    is_plain_doc = lower.startswith(("/doc/", "/docs/")) and lower.endswith(".txt")
    return is_plain_doc or lower.endswith(_PROSE_ENDINGS) or lower.endswith(_PLAIN_NAMES)


def is_in_bank(path: str) -> bool:
    return path.startswith(f"{BANK_FOLDER}/") or path == "MEMORY.md"


def kind_of(path: str) -> PassageKind:
    matching = (kind for kind, pattern in _KINDS.items() if re.search(f"(?i){pattern}", path))
    return next(matching, PassageKind.DOC)


def is_record(path: str) -> bool:
    """Tell whether a note is true only of its day. What was learned lasts, though it is dated."""
    return kind_of(path) is PassageKind.RECORD and not re.search("(?i)learn|lesson", path)


def file_passages(
    path: str, text: str, time: int, kind: PassageKind | None = None
) -> list[Passage]:
    text = "\n".join(masked_lines(storable(text)))
    if is_manifest(path):
        return list(_manifest_passages(path, text, time))
    from recall.sources.readers.shared_file import is_shared

    if is_shared(text):  # an exported entry, for which the store speaks
        return []
    document = markdown.parse(text)
    body = markdown.without_comments(markdown.without_generated(document.body))
    title = document.front.text("title", "name") or ""
    head = "\n".join(text.split("\n", HEAD_LINES)[:HEAD_LINES])
    kind = kind_of(path) if kind is None else kind
    kind = PassageKind.NOT_IN_FORCE if NOT_IN_FORCE.search(head) else kind
    source = Passage(kind, path, document.line, time, title, "", "")
    passages = list(split_passages(body, source))
    if passages and path.lower().startswith("readme"):  # which opens with what the project is
        passages[0] = passages[0]._replace(above=f"{passages[0].above}\npurpose overview")
    return passages


def _manifest_passages(path: str, text: str, time: int) -> Iterator[Passage]:
    """Yield a passage for each command and dependency, with the comment above it."""
    manifest, lines = parse_manifest(path, text), text.split("\n")

    def passage(title: str, above: str, line: int, with_body: bool = False) -> Passage:
        start, end = line - 1, line
        while 0 < start <= len(lines) and lines[start - 1].lstrip().startswith("#"):
            start -= 1
        while with_body and end < len(lines) and lines[end].startswith(("\t", " ")):
            end += 1
        title = shorten(title, 120)
        code = shorten("\n".join(lines[start:end]).strip(), MAX_PASSAGE - len(title) - 10)
        return Passage(PassageKind.MANIFEST, path, line, time, title, above, f"```\n{code}\n```")

    where = f" in {folder_of(path)}/" if "/" in path else ""
    for command in manifest.commands:
        has_recipe = command.runner in ("make", "just")
        yield passage(f"`{command.invocation}`{where}", "run command", command.line, has_recipe)
    for found in manifest.dependencies:
        if found.role is not DependencyRole.INDIRECT:
            is_runtime = found.role is DependencyRole.RUNTIME
            above = _RUNTIME_WORDS if is_runtime else "dependency library version"
            yield passage(dependency_title(found), above, found.line)


def dependency_title(found: Dependency) -> str:
    whose = folder_of(found.path) or "The project"
    if found.role is DependencyRole.RUNTIME:
        return f"{whose} requires {found.name} version {found.version}"
    return f"{whose} depends on {found.name} {found.version}".strip()


def head_of(root: Path) -> str:
    """Return what changes with the history: HEAD, and whether the clone is shallow."""
    return offline_git(root, "rev-parse", "HEAD", "--is-shallow-repository") or ""


def grown_from(root: Path, before: str | None, head: str) -> list[str]:
    """If the history has only grown since that head, return the argument that leaves it out."""
    if not (before and before.split()[1:] == head.split()[1:] == ["false"]):
        return []
    commit = before.split()[0]
    is_ancestor = offline_git(root, "merge-base", "--is-ancestor", commit, "HEAD") is not None
    return [f"^{commit}"] if is_ancestor else []


def commit_messages(root: Path, since: list[str]) -> dict[str, tuple[int, str]] | None:
    """Map each commit's id to its time and its message. Return None if git fails."""
    options = ("--no-merges", f"-{MAX_COMMITS}", "--abbrev=12", "--encoding=UTF-8", *since)
    log = offline_git(root, "log", "-z", *options, "--format=%h %at %B", "HEAD", "--", timeout=120)
    found = (
        re.match(r"(\w+) (\d{1,10}) (.*)", each, re.DOTALL) for each in (log or "").split("\0")
    )
    return None if log is None else {each[1]: (int(each[2]), each[3]) for each in found if each}


def commit_passages(commit: str, time: int, message: str) -> list[Passage]:
    subject, _, body = mask(message.replace("\r\n", "\n")).text.strip().partition("\n")
    title = shorten(subject := subject.strip(), 120)
    source = Passage(PassageKind.COMMIT, commit, 0, time, title, "", "")
    body = markdown.without_comments(_TRAILER.sub("", body[:_MAX_MESSAGE])).strip()
    if title != subject:
        body = f"…{subject[len(title) - 1 : _MAX_MESSAGE].strip()}\n\n{body}".strip()
    # Headings such as "Summary" would part the reason from the change, and hide the subject.
    body = re.sub(r"(?m)^#{1,6} +(.+?):? *$", r"**\1**", body)
    passages = [each._replace(title=source.title) for each in split_passages(body, source)]
    return passages or [source]
