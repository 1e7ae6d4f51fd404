"""What a module's authors say of it: its purpose, and the commands that build and test it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from markdown_it import MarkdownIt

from recall.codebase.languages.comments import first_sentence
from recall.codebase.manifests import ManifestCommand
from recall.codebase.modules import Module, ModuleIndex
from recall.codebase.paths import folder_of, folders_above, join, name_of
from recall.text.markdown_lines import split_raw_front_matter
from recall.text.markdown_writing import plain
from recall.text.marked_blocks import without_blocks

_NO_PURPOSE = re.compile(
    r"(?i)[!-~]+|(?:\S+ ){1,2}(?:package|module)\.|Add your description here\."
    r"|This (?:document|guide|page|readme|file is auto).*"
)
_README = re.compile(r"readme(?:\.md|\.markdown|\.txt|\.rst)?", re.IGNORECASE)
# What is kept of a README's inline Markdown. Badges and HTML are not.
_INLINE_TEXT = {"text": "{}", "code_inline": "`{}`", "softbreak": " "}
_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}


def stated_purpose(index: ModuleIndex, module: Module) -> str:
    """Return, in Markdown, what a module's authors say it is for. It may be empty."""
    for stated in filter(None, _authors_descriptions(index, module)):
        sentence = first_sentence(stated, 240).rstrip(";:,")
        sentence += "" if sentence.endswith((".", "!", "?", "…", "。")) else "."
        if not _NO_PURPOSE.fullmatch(sentence):
            return plain(sentence)
    return ""


def _authors_descriptions(index: ModuleIndex, module: Module) -> Iterator[str]:
    """Yield what manifests, index files, the README and a lone file say, the best source first."""
    yield from (manifest.description for manifest in index.manifests_in(module))
    # Rust's `db.rs` speaks for `db/` from the folder above.
    siblings = index.modules[index.module_of(module.path)].files
    yield from (file.doc for file in (*module.files, *siblings) if file.index_of == module.path)
    for path in index.other_files(module):
        if _README.fullmatch(module.relative(path)):
            yield _readme_introduction(index.codebase.text(path) or "", name_of(module.path))
    non_empty = [file for file in module.files if file.lines]
    if len(non_empty) == 1 and not module.children:
        yield non_empty[0].doc


def _readme_introduction(readme: str, folder: str) -> str:
    """Return the first paragraph of prose, unless a section has begun or it leads into a list.

    A subfolder's README whose title does not name the folder may be about one thing in it.
    """
    _, text = split_raw_front_matter(without_blocks(readme)[:10_000])
    headings = 0
    for opener, inline in pairwise(MarkdownIt().parse(text)):
        if opener.type == "heading_open":
            headings += 1
            names_folder = _letters(folder) in _letters(inline.content)
            is_title = headings == 1 and opener.tag == "h1" and names_folder
            if not (is_title or re.search(r"(?i)overview|about|introduction", inline.content)):
                break
        if opener.type == "paragraph_open" and opener.level == 0:
            parts = inline.children or ()
            words = "".join(_INLINE_TEXT.get(p.type, "").format(p.content) for p in parts).strip()
            if len(words) >= 12 and not re.match(r"\.\. |See ", words) and " | " not in words:
                return "" if first_sentence(words).endswith(":") else words
    return ""


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def commands(index: ModuleIndex, module: Module) -> list[ManifestCommand]:
    """List the commands that can be run in a module's folder, as they are typed there."""
    found: dict[str, ManifestCommand] = {}
    for manifest in index.manifests_in(module):
        npm = _package_manager(index, manifest.path) if manifest.ecosystem == "npm" else ""
        # make reads a .mk file only if it is included.
        for each in () if manifest.path.endswith(".mk") else manifest.commands:
            typed = replace(each, runner=each.runner.replace("npm", npm))
            if each.offered and (each.description or typed.invocation not in found):
                found[typed.invocation] = typed
    return list(found.values())


def _package_manager(index: ModuleIndex, package_json: str) -> str:
    """Find the one that the nearest package.json asks for, or whose lock file is nearest."""
    tree, manifests = index.codebase.tree, index.codebase.manifests
    asked = {folder_of(m.path): m.package_manager for m in manifests if m.package_manager}
    for folder in folders_above(package_json):
        locked = (
            tool for name, tool in _LOCK_FILES.items() if (tree.root / join(folder, name)).exists()
        )
        if tool := asked[folder] if asked.get(folder) in _LOCK_FILES.values() else next(locked, ""):
            return tool
    return "npm"
