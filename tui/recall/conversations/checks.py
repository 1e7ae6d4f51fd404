"""Telling which commands test, lint, build, commit or publish, and what their output concludes."""

import re

from recall.model.secrets import masked_line
from recall.text.cues import masked_lines

_CHECK_COMMAND = re.compile(
    r"(?:^|[;&|(] *)(?:\w+=\S+ +)*(?:time |timeout \w+ )?"
    r"(?:(?:uv|poetry|pdm|hatch) run |npx |bunx |python3? -m |(?:bundle|pnpm) exec |\S*/)?"
    r"(?:pytest|unittest|tox|nox|ruff check|mypy|pyright|jest|vitest|tsc|eslint|rspec|phpunit|ctest"
    r"|golangci-lint|rubocop|mvn|gradlew?"
    r"|(?:npm|pnpm|yarn|bun|deno|make|just|mise|task|rake|cargo|go|dotnet|mix|swift)(?: run)?"
    r" (?:test|check|build|lint|typecheck|clippy|vet)(?:[:-][\w:-]+)?)(?![\w./-])"
)
_COMMIT_COMMAND = re.compile(r"\bgit (?:-[Cc] \S+ )*commit\b")
_PUSH_COMMAND = re.compile(r"(?:^|[;&] *)git (?:-[Cc] \S+ )*push\b", re.MULTILINE)
_COMMIT = re.compile(r"\[\S+(?: HEAD| \(root-commit\))? ([0-9a-f]{7,40})\] (.*)")
_REQUEST_COMMAND = re.compile(r"\b(?:gh pr|glab mr) create\b")
_REQUEST = re.compile(r"https://\S+/(?:pull|merge_requests)/\d+$")
# A count of failures says most, then one failure, and a success counts only where there is neither.
_FAILURES = re.compile(r"\b[1-9]\d* (?:failed|failing|failures?|errors?|problems?|issues?)\b")
_FAILURE = re.compile(r"(?:--- FAIL:|FAIL\s|FAILED\s)\s*\S|\S+:\d+:\d+: \S|error(?:\[\w+\])?: ")
_SUCCESS = re.compile(r"\d+ (?:passed|passing|errors|tests?|problems|issues)|^ok\s|checks passed")
_LINES_READ = 2_000


def is_check(command: str) -> bool:
    """Tell whether a command runs tests, a linter or a build."""
    return bool(_CHECK_COMMAND.search(command[:500].partition("\n")[0]))


def is_push(command: str) -> bool:
    return "push" in command and bool(_PUSH_COMMAND.search(command))


def check_verdict(command: str, output: str) -> str:
    """Pick the masked lines of a command's output that a hand-off quotes. Most commands have none.

    They are how a check went, the commit that was made and the pull request that was opened.
    """
    wanted = [
        is_check(command) and _check_line,
        "commit" in command and _COMMIT_COMMAND.search(command) and _commit_line,
        "create" in command and _REQUEST_COMMAND.search(command) and _request_line,
    ]
    if not (output and any(wanted)):
        return ""
    lines = output.split("\n")
    lines = [line[:1_000] for line in (*lines[:_LINES_READ], *lines[_LINES_READ:][-_LINES_READ:])]
    if "\x1b" in output or "<private" in output:
        lines = masked_lines("\n".join(lines))
    found = (pick(lines[::-1]) for pick in wanted if pick)
    return "\n".join(masked_line(line, 160) for line in found if line)


def commit_in(verdict: str) -> tuple[str, str] | None:
    """Return the id and the subject of the commit that a verdict names."""
    found = _COMMIT.match(_commit_line(verdict.split("\n")))
    return (found[1], found[2]) if found else None


def request_in(verdict: str) -> str:
    return _request_line(verdict.split("\n"))


def outcome_in(verdict: str) -> str:
    """Return the line of a verdict that is about the check."""
    return _check_line(verdict.split("\n"))


def is_failure(line: str) -> bool:
    return bool(_FAILURES.search(line) or _FAILURE.match(line))


def _check_line(latest_first: list[str]) -> str:
    lines = [line[:150] for line in latest_first if not _COMMIT.match(line)]
    text = "\n".join(lines)
    for words, test in (
        (("fail", "error", "problem", "issue"), _FAILURES.search),
        (("FAIL", ": "), _FAILURE.match),
        (("",), _SUCCESS.search),
    ):
        if any(word in text for word in words) and (line := next(filter(test, lines), "")):
            whole = next(each for each in latest_first if each.startswith(line))
            return whole if whole.startswith("--- FAIL") else whole.strip("=- \r")
    return ""


def _commit_line(latest_first: list[str]) -> str:
    return next(filter(_COMMIT.match, latest_first), "")


def _request_line(latest_first: list[str]) -> str:
    return next((line for line in latest_first if _REQUEST.match(line.strip())), "")
