"""Carrying a change of an entry's topic, summary or details over to the lines of its file."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import partial

from recall.mend.change import CannotMend
from recall.mend.masking import MARKER, secrets_in, unmasked
from recall.mend.notes import DESCRIPTION_KEYS, TITLE_KEYS, Passage
from recall.model.entry import Changes
from recall.model.errors import InvalidInput
from recall.model.secrets import mask
from recall.model.text import escape_controls, one_line
from recall.text.markdown import plain, prose
from recall.text.markdown_lines import LINE_PREFIX, drop_comments, open_fence
from recall.text.overlap import is_excerpt

_TOKEN = re.compile(r"[^\W\u2e80-\ud7ff]+|\S")  # in CJK each character is a word
_UNREAD_BYTE = re.compile("[\udc80-\udcff]")
_WORD = re.compile(r"\w")
_HEADING_MARKS = re.compile(r"(\s*#*\s*)(.*?)((?:\s+#+)?\s*)")


def reword(passage: Passage, changes: Changes) -> str:
    """Plan these changes, which are to the masked texts. Return the passage's new masked text."""
    text = shown = mask(passage.text).text
    old_summary = mask(passage.draft.summary).text
    summary = _tidy(changes.get("summary", old_summary))
    edits: list[Callable[[], None]] = []
    if "details" in changes:
        text = _tidy(changes["details"] or "") or ("" if passage.description else summary)
    if passage.description:
        if summary != old_summary:
            value = unmasked(summary, passage.description)
            edits.append(partial(passage.note.set_field, DESCRIPTION_KEYS, value))
    elif "summary" in changes and not shown and passage.heading and "details" not in changes:
        edits.append(_retitling(passage, summary))
    elif "summary" in changes:
        text = _with_summary(passage, shown, text, old_summary, summary)
    if "topic" in changes:
        edits.append(_retitling(passage, changes["topic"]))
    real = unmasked(text, passage.text)
    if _is_left_open(real) and not _is_left_open(passage.text):
        raise InvalidInput(
            f"The text leaves a code fence or a comment open, which would swallow the rest of "
            f"{passage.note.name}: close it."
        )
    passage.note.file.check_writable(passage.every_line if edits else ())
    put_text(passage, real)
    for edit in edits:
        edit()
    return text


def _is_left_open(text: str) -> bool:
    rest = drop_comments(text)
    return bool(open_fence(rest.split("\n")) or re.search(r"(?m)^ {0,3}<!--", prose(rest)))


def _tidy(text: str) -> str:
    """Leave the line endings, and the empty lines around a passage, to its file."""
    return re.sub(r"\r\n?", "\n", text).lstrip("\n").rstrip()


def _with_summary(passage: Passage, shown: str, text: str, old: str, new: str) -> str:
    """Change the opening of a text, which is what its summary was made from."""
    if text != shown and (is_excerpt(f"{new} end", text) or text == new):
        return text
    if text == old:
        return new
    if new != old and (patched := _patch(text, old, new)) is not None:
        return patched
    if text != shown:
        return f"{new}\n\n{text}"
    if _WORD.findall(plain(re.sub(f"(?m)^{LINE_PREFIX}", "", text))) == _WORD.findall(old):
        return new
    raise CannotMend(
        f"The summary is only made from the start of the text in {passage.note.name}: "
        "change the details instead."
    )


def _patch(marked_up: str, old: str, new: str) -> str | None:
    """Make the change from `old` to `new` in the Markdown that `old` is the plain start of."""
    own, before, after = (
        list(_TOKEN.finditer(text)) for text in (marked_up[: 4 * len(old) + 2_000], old, new)
    )
    words, old_words, new_words = ([each[0] for each in side] for side in (own, before, after))
    places = _places(old_words, words)
    for tag, a, a_end, b, b_end in reversed(_opcodes(old_words, new_words)):
        if tag == "equal":
            continue
        # From the end of the word before, so that the space between them is the new text's.
        wanted = [places.get(index, -2) for index in range(a - bool(a), max(a_end, 1))]
        joined = bool(a) and (a == a_end or wanted[0] + 1 == wanted[1])
        wanted = wanted if joined or not a else wanted[1:]
        if wanted[0] < 0 or wanted != list(range(wanted[0], wanted[0] + len(wanted))):
            return None
        start = own[wanted[0]].end() if joined else own[wanted[0]].start()
        end = own[wanted[-1]].end() if a_end else start
        words_now = new[after[b - 1].end() if b else 0 : after[b_end - 1].end() if b_end else 0]
        if not a_end:
            words_now = new[: after[b_end].start()]
        elif not joined:
            words_now = words_now.lstrip()
        elif words_now[:1].isspace() and (gap := re.match(r"\s+", marked_up[start:end])):
            words_now = gap[0] + words_now.lstrip()  # a line break stays where it is
        marked_up = marked_up[:start] + words_now + marked_up[end:]
    return marked_up.strip()


def _opcodes(old: Sequence[str], new: Sequence[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(None, old, new, autojunk=len(old) > 1_000).get_opcodes()


def _places(items: Sequence[str], among: Sequence[str]) -> dict[int, int]:
    """Map the index of each item to that of the same one in another sequence, keeping the order."""
    same = (opcode for opcode in _opcodes(items, among) if opcode[0] == "equal")
    return {a + step: b + step for _, a, a_end, b, _ in same for step in range(a_end - a)}


def _retitling(passage: Passage, topic: str) -> Callable[[], None]:
    note, heading, real = passage.note, passage.heading, passage.draft.topic
    topic = unmasked(one_line(topic), real)
    if passage.opening and note.field_lines(TITLE_KEYS):
        return partial(note.set_field, TITLE_KEYS, topic)
    if not heading or not real.startswith(heading.title):
        raise CannotMend(
            f"The topic is no heading in {note.name}, but comes from the file's name or place: "
            "leave it as it is, or give the file a title."
        )
    context = real.removeprefix(heading.title)
    title = topic.removesuffix(context)
    if context and title == topic and " · " in topic:
        raise CannotMend(
            f"'{context.removeprefix(' · ')}' is not part of this heading in {note.name}: "
            "change only what stands before the dot."
        )
    parts = _HEADING_MARKS.fullmatch(note.file.lines[heading.line - 1])
    assert parts
    line = parts[1] + (_patch(parts[2], heading.title, title) or title) + parts[3]
    own = note.heading_lines(heading)
    if own[1:] and not line[:1].isalnum():  # underlined, it would be read as text
        return partial(note.file.replace, own[0], own[-1], [f"{'#' * heading.level} {line}"])
    return partial(note.file.replace, heading.line, heading.line, [line])


def put_text(passage: Passage, text: str) -> None:
    """Give a passage a new text. The lines that are the same in it are not touched."""
    note, numbers, old = passage.note, passage.numbers, passage.lines
    new = text.split("\n") if text else []
    if not old and new:
        above = note.heading_lines(passage.heading)[-1] if passage.heading else note.body_line - 1
        is_tight = above < len(note.file.lines) and not note.is_blank(above + 1)
        note.file.insert_after(above, [*[""] * bool(above), *new, *[""] * is_tight])
        return
    changed = [op for op in _opcodes(_comparable(old), _comparable(new)) if op[0] != "equal"]
    replaced = [n for _, a, a_end, _, _ in changed for n in numbers[a:a_end] if n]
    note.file.check_writable(replaced)
    if any("\ufffd" in line for *_, b, b_end in changed for line in new[b:b_end]):
        for number in (n for n in replaced if _UNREAD_BYTE.search(note.file.lines[n - 1])):
            raise CannotMend(
                f"Line {number} of {note.name} has a byte that does not fit the file's encoding: "
                "replace the \ufffd too, or edit the file itself."
            )
    for _, a, a_end, b, b_end in changed:
        own, lines = list(filter(None, numbers[a:a_end])), new[b:b_end]
        if not own:
            above = max(numbers[:a], default=0) or min(filter(None, numbers)) - 1
            note.file.insert_after(above, lines)
        for index, number in enumerate(own):
            part = lines[index : None if number == own[-1] else index + 1]
            if comment := note.comment_before(number):
                part = [" ".join((comment, *part[:1])), *part[1:]]
            elif part and number == numbers[0] and not part[0][:1].isspace():
                line = note.file.lines[number - 1]  # a reader strips the first line's indent
                part[0] = line[: len(line) - len(line.lstrip())] + part[0]
            note.file.replace(number, number, part)


def _markers(lines: Sequence[str]) -> list[str]:
    return MARKER.findall("\n".join(lines))


def _comparable(lines: Sequence[str]) -> list[str]:
    """Level what a form or an editor changes by itself."""
    return [escape_controls(line).rstrip() for line in lines]


def carry_over(passage: Passage, new: str, twin: Passage) -> None:
    """Make a passage's change to the masked `new` in a twin, which may differ elsewhere."""
    old, has_own_secret = mask(passage.text).text, secrets_in(twin.text) - secrets_in(passage.text)
    before, after, own = (text.split("\n") for text in (old, new, mask(twin.text).text))
    places = _places([line.strip() for line in before], [line.strip() for line in own])
    for tag, a, a_end, b, b_end in reversed(_opcodes(_comparable(before), _comparable(after))):
        if tag == "equal":
            continue
        wanted = [places.get(index, -2) for index in range(a, a_end) or [max(a - 1, 0)]]
        if wanted[0] < 0 or wanted != list(range(wanted[0], wanted[0] + len(wanted))):
            raise CannotMend(f"{twin.note.name} words these lines differently, and is left.")
        if has_own_secret and _markers(before[a:a_end]) != _markers(after[b:b_end]):
            raise CannotMend(f"{twin.note.name} has another secret in these lines, and is left.")
        start = wanted[0] + (a == a_end > 0)
        own[start : start + a_end - a] = after[b:b_end]
    put_text(twin, unmasked("\n".join(own), twin.text))
