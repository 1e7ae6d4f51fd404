"""Masking: what it hides in real text, what it misses of invented secrets, and its speed.

    python -m tests.benchmarks.bench_secrets [--half tuned|held-out] [--show] SOURCE...

A SOURCE is a git repository, bare or not, whose Markdown files at HEAD are read; or a folder of
transcripts, of which messages, commands and errors are read. Its name puts it in one half.
`--show` lists the masks, to be labelled, and the misses. The release is the baseline.

Secrets are planted in the settings of invented_secrets.py, and wherever the repositories' own
Markdown has a placeholder such as `your-api-key`, which gives settings that others wrote.
"""

import argparse
import random
import re
import subprocess
import time
import types
import zlib
from contextlib import suppress
from pathlib import Path

from recall.agents.transcript import ToolCall, ToolResult
from recall.conversations.transcripts import open_transcript
from recall.model.errors import InvalidInput
from recall.model.secrets import mask
from tests import release
from tests.benchmarks import invented_secrets as invented
from tests.support import ROOT

CLEAN_LINE = "Webhooks are retried five times with backoff; see src/jobs/retry.py for the schedule."
# Each repeats the start of a match without ever finishing it.
WORST_CASES = (
    *("eyJ-", "://a:b", "://a1", "password=", 'token="', "sk-", "-----BEGIN PRIVATE KEY-----", "a"),
    *("curl -u ", "A_KEY=", "token_", "| password ", "|password|\n|-|\n", "cookie: a=", "key "),
)
PLACEHOLDER = re.compile(
    r"(?i)(?<![\w$<{-])<?your[_-](?:[a-z]+[_-]){0,4}(password|key|token|secret)(?:[_-]here)?>?(?![\w-])"
    r"|(?<![\w$])<(?:[a-z]+[_ -]){0,3}(password|api[_ -]key|token|secret)>(?![^\n]*</)"
)


def git(folder, *arguments, given=None):
    command = ["git", "-C", folder, *arguments]
    return subprocess.run(command, input=given, capture_output=True, check=False).stdout


def released_mask():
    module = types.ModuleType("released_secrets")
    exec(git(ROOT, "show", f"{release.COMMIT}:tui/recall/model/secrets.py"), module.__dict__)
    return module.mask


def notes(repository):
    rows = (row.split(None, 3) for row in git(repository, "ls-tree", "-r", "HEAD").splitlines())
    blobs = dict.fromkeys(row[2] for row in rows if row[3].endswith((b".md", b".mdc", b".mdx")))
    data, at = git(repository, "cat-file", "--batch", given=b"\n".join(blobs)), 0
    while (end := data.find(b"\n", at)) > 0:
        size = data[at:end].split()[-1]
        at = end + 1
        if size.isdigit():
            yield data[at : at + int(size)].decode("utf-8", "replace")
            at += int(size) + 1


def said(folder):
    for path in sorted(folder.rglob("*.jsonl")):
        with suppress(InvalidInput):
            for event in open_transcript(path).events:
                if isinstance(event, ToolCall):
                    yield event.proposal or event.command or event.subject
                elif isinstance(event, ToolResult):
                    yield event.output[:400] if event.ok is False else ""
                else:
                    yield getattr(event, "text", "")


def half_of(source):
    name = next((part for part in reversed(source.parts) if "+" in part), source.name)
    return "held-out" if zlib.crc32(name.encode()) % 2 else "tuned"


def changed_lines(masker, texts):
    """Return each distinct line that masking changes, with what it becomes if that is known."""
    found = {}
    for text in texts:
        if (masked := masker(text).text) != text:
            before, after = text.split("\n"), masked.split("\n")
            if len(before) == len(after):
                found |= {
                    a.strip(): b.strip() for a, b in zip(before, after, strict=True) if a != b
                }
            else:  # a block of several lines counts once
                first = next(a for a, b in zip(before, after, strict=False) if a != b)
                found[first.strip()] = ""
    return found


def planted(texts):
    """Yield each distinct line with a placeholder, under the lines above, with a secret in it."""
    rng, seen = random.Random(0), set()
    for text in texts:
        for found in PLACEHOLDER.finditer(text):
            above = "\n".join(text[max(found.start() - 400, 0) : found.start()].split("\n")[-3:])
            rest = text[found.end() : found.end() + 200].partition("\n")[0]
            if (line := above.rpartition("\n")[2].strip() + found[0] + rest) not in seen:
                seen.add(line)
                is_password = (found[1] or found[2]).lower() == "password"
                secret = rng.choice(invented.passwords(rng) if is_password else invented.keys(rng))
                yield line, above + secret + rest, secret


def is_missed(masked, secret):
    return any(secret[at : at + 6] in masked for at in range(len(secret) - 5))


def report_masks(label, texts, maskers, show):
    lines = sum(text.count("\n") + 1 for text in texts)
    print(f"{label}: {lines:,} lines")
    for name, masker in maskers.items():
        start = time.process_time()
        found = changed_lines(masker, texts)
        speed = sum(map(len, texts)) / (time.process_time() - start) / 1e6
        print(f"  {name}: {len(found)} distinct lines masked, {speed:.0f} MB/s")
        for before, after in found.items() if show else ():
            at = max(after.find("[masked "), 0)
            print(f"    {before[max(at - 40, 0) : at]}▶{before[at : at + 45]}")


def report_misses(label, cases, maskers, show):
    print(f"{label}: {len(cases)} secrets")
    for name, masker in maskers.items():
        missed = [line for line, text, secret in cases if is_missed(masker(text).text, secret)]
        print(f"  {name}: {len(missed)} missed")
        for line in dict.fromkeys(missed) if show and masker is mask else ():
            print(f"    {missed.count(line)} {line[:140]!r}")


def seconds_for(masker, text, repeats=1):
    start = time.process_time()
    for _ in range(repeats):
        masker(text)
    return (time.process_time() - start) / repeats


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("sources", nargs="*", type=Path)
    parser.add_argument("--half", choices=("tuned", "held-out"))
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    maskers = {"release": released_mask(), "now": mask}
    for half, settings in (("tuned", invented.TUNED), ("held-out", invented.HELD_OUT)):
        if options.half not in (None, half):
            continue
        sources = [source for source in options.sources if half_of(source) == half]
        repositories = [each for each in sources if git(each, "rev-parse", "--git-dir")]
        written = list({text: 0 for each in repositories for text in notes(each)})
        spoken = list(
            {text: 0 for each in sources if each not in repositories for text in said(each)}
        )
        if written:
            report_masks(
                f"{half}, {len(repositories)} repositories", written, maskers, options.show
            )
            report_misses(f"{half}, placeholders", list(planted(written)), maskers, options.show)
        if spoken:
            report_masks(f"{half}, conversations", spoken, maskers, options.show)
        report_misses(f"{half}, settings", list(invented.filled(settings)), maskers, options.show)
    for name, masker in maskers.items():
        print(f"a clean line, {name}: {seconds_for(masker, CLEAN_LINE, 50_000) * 1e6:.1f} µs")
    for piece in WORST_CASES:
        texts = (piece * (size // len(piece)) + ".eyJ@" for size in (2**16, 2**18))
        small, large = (seconds_for(mask, text) for text in texts)
        print(f"256 KiB of {piece!r}: {large * 1000:.0f} ms, {large / small:.1f} times a quarter")


if __name__ == "__main__":
    main()
