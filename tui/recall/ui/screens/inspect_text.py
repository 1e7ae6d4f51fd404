"""What the inspect screen says about the file or the problem under its cursor."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from recall.agents.loading import When
from recall.inspection.report import WHEN_WORDS, Flaw, Row
from recall.mend.masking import masked_lines
from recall.model.text import count, one_line
from recall.ui.screens.inspect_panes import flaw_style
from recall.ui.widgets.text_pane import BLANK, Line, context_lines, prose, split_lines
from recall.ui.widgets.theme_styles import MUTED, PLAIN

if TYPE_CHECKING:
    from recall.inspection.project_files import ProjectFiles

_LINES_SHOWN = 40


def row_lines(row: Row, files: "ProjectFiles") -> list[Line]:
    when = "Never loaded" if row.when is When.NEVER else f"Loaded {WHEN_WORDS[row.when]}"
    lines = [Line([(when, f"bold {PLAIN}"), (f": {one_line(row.reason)}", PLAIN)])]
    if row.path is None:
        return [*lines, BLANK, *context_lines("\n".join(masked_lines(row.text)))]
    text = _text_of(row, files)
    sizes = (count(len(text), "line") if text else "", f"~{row.tokens:,} tokens")
    note = f", cut after line {row.cut_after_line:,}" if row.cut_after_line is not None else ""
    lines += prose(", ".join(filter(None, sizes)) + note, MUTED)
    return [*lines, BLANK, *_numbered(row, text, 1, len(text), row.flaws)]


def flaw_lines(row: Row, flaw: Flaw, files: "ProjectFiles", keys: Sequence[str]) -> list[Line]:
    """Say what is wrong, what each of the `keys` would do about it, and show the place."""
    lines = prose(one_line(f"{flaw.kind.capitalize()}: {flaw.text}"), f"bold {flaw_style(flaw)}")
    lines += prose(one_line(flaw.advice), MUTED) if flaw.advice else []
    for key, repair in zip(keys, flaw.repairs, strict=False):
        lines.append(Line([(one_line(repair.title), PLAIN)], (f"{key}  ", "bold $text-primary")))
    lines.append(BLANK)
    for label, text in flaw.evidence:
        lead = (f"{label:>5}  " if label else "", MUTED)
        lines += (
            Line([(part, PLAIN if label else f"bold {PLAIN}")], lead) for part in split_lines(text)
        )
    if not any(label.isdigit() for label, _ in flaw.evidence):
        lines += [BLANK] if flaw.evidence else []
        first = flaw.line or 1  # so that a low pane shows that very line
        lines += _numbered(row, _text_of(row, files), first, first + _LINES_SHOWN, [flaw])
    return lines


def _text_of(row: Row, files: "ProjectFiles") -> list[str]:
    """Return a file's lines, unless only an import leads there, and out of bounds."""
    path = row.real_path
    return files.shown(path) if row.text or files.may_open(path) or row.file else []


def _numbered(
    row: Row, text: Sequence[str], first: int, last: int, flaws: Sequence[Flaw]
) -> Iterator[Line]:
    flagged, end = {flaw.line: flaw_style(flaw) for flaw in flaws}, row.cut_after_line
    for number, line in enumerate(text[first - 1 : last], first):
        if end is not None and number == end + 1:
            yield Line(
                [("──── The agent reads nothing below ────", "bold $text-warning")],
                (" " * 7, PLAIN),
            )
        is_lost = end is not None and number > end
        style = MUTED if is_lost else f"bold {PLAIN}" if line.startswith("#") else PLAIN
        lead = (f"{number:>5}{'!' if number in flagged else ' '} ", flagged.get(number, MUTED))
        yield from (Line([(part, flagged.get(number, style))], lead) for part in split_lines(line))
