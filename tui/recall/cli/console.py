"""The standard streams: data goes to stdout; notices, questions and progress to stderr.

No other module of the commands may write to them, so that all output passes the gate out.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

import click

from recall.model.errors import InvalidInput
from recall.model.gates import AsStored, outgoing
from recall.model.progress import Progress
from recall.model.text import escape_controls

_REDRAW_SECONDS = 0.1  # so quick work draws nothing


def shown(text: str) -> str:
    return escape_controls(outgoing(text))


def print_json(value: object) -> None:
    value = outgoing(value)
    text = json.dumps(value, ensure_ascii=False, indent=2)
    # JSON escapes only the first 32 controls; terminals obey others too.
    if escape_controls(text) != text:
        text = json.dumps(value, indent=2).replace("\x7f", "\\u007f")
    click.echo(text)


def print_text(text: str) -> None:
    click.echo(shown(text))


def print_lines(lines: Sequence[str]) -> None:
    """Print styled lines whose text is escaped already. A pipe and NO_COLOR get no styles."""
    if lines:
        text = "\n".join(
            "\n".join(run) if as_stored else _masked_styled("\n".join(run))
            for as_stored, run in groupby(lines, lambda line: isinstance(line, AsStored))
        )
        click.echo(text, color=False if os.environ.get("NO_COLOR") else None)


def _masked_styled(text: str) -> str:
    """Mask a text whose styles may split a secret. A line that changes loses its styles."""
    plain = click.unstyle(text)
    if (masked := outgoing(plain)) == plain:
        return text
    styled = dict(zip(plain.split("\n"), text.split("\n"), strict=True))
    return "\n".join(styled.get(line, line) for line in masked.split("\n"))


def write_export(chunk: str) -> None:
    """Write a piece of an export, which has passed the gate in the way that its format needs."""
    sys.stdout.write(chunk)


def is_terminal() -> bool:
    return sys.stdout.isatty()


def notice(text: str) -> None:
    click.echo(shown(text), err=True)


def report_masked(kinds: Iterable[str]) -> None:
    if found := ", ".join(kinds):
        notice(f"Masked what looks like a secret ({found}); --allow-secret stores it as it is.")


def confirm(question: str, yes: bool) -> None:
    """Go on only if the user agrees, or has said --yes."""
    if yes:
        return
    click.echo(f"{shown(question)} [y/N]: ", err=True, nl=False)
    answer = sys.stdin.readline()
    if not answer.endswith("\n") or not sys.stdin.isatty():
        click.echo(err=True)
    if answer.strip().lower() not in ("y", "yes"):
        raise click.ClickException(f"Nothing was done{'' if answer else ': pass --yes to agree'}.")


def read_stdin(limit: int) -> str:
    """Read standard input as text, in any encoding. Refuse far more than `limit` bytes."""
    from recall.text.decoding import decode

    most = 2 * limit + 2  # the same text in UTF-16, with its mark
    data = sys.stdin.buffer.read(most + 1)
    if len(data) > most:
        raise InvalidInput(f"The input is over the limit of {limit:,} bytes: give less of it.")
    return decode(data)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Draw long work's progress on a terminal; elsewhere name each stage once."""
    width, due, announced = 24, time.monotonic() + _REDRAW_SECONDS, ""

    def show(progress: Progress) -> None:
        nonlocal due, announced
        done, total = progress.done, progress.total
        if time.monotonic() < due or (done >= total and not announced):
            return
        due = time.monotonic() + _REDRAW_SECONDS
        if sys.stderr.isatty():
            filled = width * min(done, total) // max(total, 1)
            bar = "━" * filled + "╌" * (width - filled)
            line = f"{shown(progress.label)} {bar} {done:,}/{total:,}"
            click.echo(f"\r\x1b[K{line}", err=True, nl=False)
        elif announced != progress.label:
            notice(f"{progress.label}…")
        announced = progress.label

    try:
        yield Progress(show)
    finally:
        if announced and sys.stderr.isatty():
            click.echo("\r\x1b[K", err=True, nl=False)
