"""Cutting single false statements out of a passage."""

import re
from collections.abc import Iterable

from recall.mend.change import CannotMend
from recall.mend.notes import Passage
from recall.mend.rewording import put_text
from recall.model.secrets import mask
from recall.text.markdown import Block, BlockKind, blocks
from recall.text.markdown_lines import LINE_PREFIX
from recall.text.sentences import sentence_spans

_BRANCH = re.compile(r"[\s│|]*(?:[├└]─|[|`+]--)")
_CODE_SPAN = re.compile(r"`[^`]*`")


def cut_statements(passage: Passage, wanted: Iterable[tuple[str, int, str]]) -> None:
    """Remove the sentence, list item, table row or line of code that each finding is about.

    A finding has a name, a line and the words that were read there. The file may have changed
    since, so a line with other words is never taken for it.
    """
    lines, numbers = passage.lines, passage.numbers
    chosen: dict[Block, list[tuple[int, str]]] = {}
    for name, near, says in wanted:
        index = passage.index_of(name.rstrip("/").rpartition("/")[2], near)
        block = next((b for b in blocks(passage.text) if b.start <= index < b.end), None)
        if block is None or block.kind in (BlockKind.HEADING, BlockKind.HEADER_ROW):
            raise CannotMend(
                f"This is no statement of its own in {passage.note.name}: edit the entry."
            )
        if 2 * len(_words(says) - _words("\n".join(lines[block.start : block.end]))) > len(
            _words(says)
        ):
            raise CannotMend(f"{passage.note.name} has changed since it was checked: check again.")
        chosen.setdefault(block, []).append((index, says))
    reworded, dropped = list(lines), list[int]()
    for block in sorted(chosen, key=lambda block: -block.start):
        if block.kind is BlockKind.CODE:
            dropped += _commands(lines, block, [index for index, _ in chosen[block]])
        elif rest := _other_sentences(lines, block, chosen[block]):
            reworded[block.start : block.end] = rest.split("\n")
        else:
            dropped += range(block.start, _end_of_item(lines, block))
    put_text(passage, "\n".join(reworded))
    passage.note.drop(filter(None, (numbers[index] for index in dropped)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", mask(text).text.lower()))


def _indent(line: str) -> int:
    prefix = re.match(LINE_PREFIX, line)
    return prefix.end() if prefix else 0


def _commands(lines: list[str], block: Block, indexes: list[int]) -> Iterable[int]:
    """List these lines of code with those that continue them, or the block if that is all of it."""
    found: set[int] = set()
    for index in indexes:
        start, end = index, index + 1
        while lines[start - 1].endswith("\\"):
            start -= 1
        while end < block.end and lines[end - 1].endswith("\\"):
            end += 1
        depth = _BRANCH.match(lines[index])  # what a folder holds in a drawn tree goes with it
        while depth and end < block.end and (below := _BRANCH.match(lines[end])):
            if below.end() <= depth.end():
                break
            end += 1
        is_explained = lines[start - 1].lstrip().startswith("# ")
        is_last = end + 1 >= block.end or lines[end].lstrip()[:1] in ("", "#")
        found.update(range(start - (is_explained and is_last), end))
    inside = range(block.start + 1, block.end - 1)
    is_all = not any(lines[index].strip() for index in inside if index not in found)
    return range(block.start, block.end) if is_all else found


def _other_sentences(lines: list[str], block: Block, wanted: list[tuple[int, str]]) -> str:
    """Return a paragraph without the sentence on each line that is closest to these words."""
    if block.kind is not BlockKind.PARAGRAPH:
        return ""
    source, indent = "\n".join(lines[block.start : block.end]), _indent(lines[block.start])
    spans, false = list(sentence_spans(text := source[indent:])), set()
    for index, says in wanted:
        row, words = index - block.start, _words(says)
        on_the_line = (
            s for s in spans if text.count("\n", 0, s[0]) <= row <= text.count("\n", 0, s[1])
        )
        false.add(
            min(on_the_line, key=lambda s: len(words ^ _words(text[s[0] : s[1]])), default=None)
        )
    kept, last_end, opening = "", indent, ""
    for start, end in spans:
        if (start, end) not in false:
            gap = source[last_end : indent + start] if kept else ""
            kept, opening = kept + gap + opening + source[indent + start : indent + end], ""
        elif _CODE_SPAN.sub("", source[last_end : indent + end]).count("**") % 2:
            # Bold that runs over several sentences now ends earlier, or starts later.
            if _CODE_SPAN.sub("", kept).count("**") % 2:
                kept += "**"
            else:
                opening = "" if opening else "**"
        last_end = indent + end
    return source[:indent] + kept if kept else ""


def _end_of_item(lines: list[str], block: Block) -> int:
    """Find where a block ends. What is nested under a list item goes with it."""
    first, end = lines[block.start], block.end
    margin = len(first) - len(first.lstrip())
    while _indent(first) > margin and end < len(lines) and not lines[end][: margin + 1].strip():
        end += 1
    return end
