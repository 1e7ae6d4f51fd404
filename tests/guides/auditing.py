"""Judging generated pages: by `recall check`, and by a reading that shares no code with ours."""

import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

from recall.check.run import check_unsaved
from recall.model.conflict import ConflictKind
from recall.model.entry import Entry, Origin
from recall.model.progress import Progress
from recall.store.integrity import blank_store

BLOCK = re.compile(r"(?s)<!-- recall:begin \w+ -->\n.*?\n(.*)<!-- recall:end -->")


def generated_pages(root):
    """Map each page that recall wrote to its part of the text."""
    pages = {}
    for path in sorted(filter(Path.is_file, root.rglob("*.md"))):
        text = path.read_text(encoding="utf-8", errors="replace")
        if path.match(".claude/skills/style-*/SKILL.md") and "recall style-skill" in text:
            pages[path] = text
        elif not path.is_symlink() and (block := BLOCK.search(text)):
            pages[path] = block[1]
    return pages


def findings(root, pages):
    """Check pages as if a person had written them. Sync skips our blocks, which proves nothing."""
    given = [
        Entry(
            id=-number,
            topic=path.stem,
            summary=path.stem,
            details=text,
            project_id=root.name,
            category="instruction",
            origin=Origin("claude", str(path), 1),
        )
        for number, (path, text) in enumerate(pages.items(), 1)
    ]
    with blank_store() as db:
        found = check_unsaved(db, given, root, Progress())
    # Pages of one kind are alike.
    return [each for each in found if each.kind is not ConflictKind.DUPLICATE]


def squeezed(text):
    return re.sub(r"[\s,;]", "", text)


@lru_cache(maxsize=4)
def with_and_without_comments(source):
    return squeezed(source), squeezed(re.sub(r"(?m)(?:^|\s)(?://|# ).*|/\*[\s\S]*?\*/", "", source))


def is_declared(signature, source):
    """Tell whether the source has a signature, apart from layout, comments and what we cut."""
    parts = re.split(r"(?:^| )(?=@|(?:async )?def |class |export |pub\b)", signature.rstrip("…"))
    texts = with_and_without_comments(source)
    parts = (re.sub(r"^(?:export |const |var |type )+", "", part) for part in parts)
    return all(any(squeezed(part) in text for text in texts) for part in parts)


def listed_claims(path, text):
    """Yield whether each link, signature and name in a list of files is true, with the claim."""
    source, tokens = None, MarkdownIt().parse(text)
    is_api = path.name.startswith("API")
    for before, token in pairwise(tokens):
        inner = token.children or []
        targets = [path.parent / unquote(t.attrs["href"]) for t in inner if t.type == "link_open"]
        targets = [target for target in targets if ":/" not in str(target)]
        yield from ((target.exists(), f"link {target.name}") for target in targets)
        spans = [each.content for each in inner if each.type == "code_inline"]
        files = [t for t in targets if t.suffix != ".md" and t.is_file()]
        own = files[0].read_text(encoding="utf-8", errors="replace") if files else None
        if before.type == "heading_open" and before.tag == "h2":
            source = own
        elif own and not is_api:
            words = set(re.findall(r"\w+", own))
            for span in spans[1:]:
                yield words.issuperset(re.findall(r"\w+", span)), f"{files[0].name}: {span}"
        elif source and is_api and token.type == "fence":
            for line in token.content.splitlines():
                yield is_declared(line, source), line
        elif source and is_api and before.hidden and spans and token.content.startswith("`"):
            yield is_declared(spans[0], source), spans[0]
