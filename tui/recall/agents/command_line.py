"""`--tool`: asking an agent's command line for prose, and falling back when it fails."""

import json
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from recall.agents.agent import NESTED_VARIABLE
from recall.agents.hooks import is_nested
from recall.agents.tools import FALLBACK_PROGRAMS, PROGRAMS
from recall.model.errors import InvalidInput
from recall.model.gates import outgoing
from recall.model.progress import Progress
from recall.model.secrets import mask, masked_line
from recall.model.text import storable
from recall.system.config import TOOLS, data_dir
from recall.system.process import ProcessLimitExceeded, ProcessResult, run_isolated
from recall.system.secret_paths import openable
from recall.text.decoding import decode

T = TypeVar("T")

BUILTIN = "builtin"
MAX_PROMPT_CHARACTERS = 1_000_000

# These would lead the tool back to the project, and so to its secret files.
_WITHHELD_VARIABLES = (
    *("OLDPWD", "GIT_DIR", "GIT_WORK_TREE"),
    *(name for program in PROGRAMS.values() for name in program.project_variables),
)
_FENCED = re.compile(r"(`{3,})(?:markdown|md|json)?\n(.*)\n\1", re.DOTALL)


class Unusable(Exception):
    """Raised by a caller's `accept`, with the reason in a few words: "has no objective"."""


class _NoAnswer(Exception):
    """The tool gave no answer."""


@dataclass(frozen=True, slots=True)
class ToolAnswer(Generic[T]):
    """`value` is what `accept` made of the answer; None when the built-in writer must do it."""

    value: T | None = None
    writer: str = BUILTIN
    failures: tuple[str, ...] = ()  # as "tool: reason"

    @property
    def credit(self) -> str:
        """The writer and the failures before it: `qwen (gemini: timed out after 300 s)`."""
        reasons = "; ".join(self.failures)
        return f"{self.writer} ({reasons})" if reasons else self.writer


def chain(tool: str) -> tuple[str, ...]:
    """List the programs to try, in order, before the built-in writer."""
    if tool not in TOOLS:
        raise InvalidInput(f"'{tool}' is not a tool: use one of {', '.join(TOOLS)}.")
    return () if tool == BUILTIN else tuple(dict.fromkeys((tool, *FALLBACK_PROGRAMS)))


def installed(tool: str) -> str | None:
    """Find the program. One in the current folder is the project's file, not the user's tool."""
    found = shutil.which(tool)
    return found if found and Path(found).is_absolute() else None


def ask(
    tool: str,
    prompt: str,
    accept: Callable[[str], T],
    *,
    timeout: float = 300,
    progress: Progress | None = None,
) -> ToolAnswer[T]:
    """Put a prompt to `tool`, then to the fallbacks, until `accept` takes an answer.

    Secrets are masked in the prompt and in the answer.
    """
    progress = progress or Progress()
    programs = chain(tool)
    if programs and is_nested():
        return ToolAnswer(failures=(f"{tool}: not started from inside another agent call",))
    prompt = outgoing(prompt)[:MAX_PROMPT_CHARACTERS]
    failures: list[str] = []
    for program in programs:
        progress.check()
        try:
            value = accept(_run_tool(program, prompt, timeout, progress))
            return ToolAnswer(value, program, tuple(failures))
        except (_NoAnswer, ProcessLimitExceeded, Unusable) as error:
            reason = f"the answer {error}" if isinstance(error, Unusable) else str(error)
            failures.append(f"{program}: {masked_line(reason[:5_000], 160)}")
    return ToolAnswer(failures=tuple(failures))


def json_object(answer: str) -> dict[str, Any]:
    """Find the JSON object in an answer, whatever is said around it, or raise Unusable."""
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(answer, answer.index("{"))[0]
    except (ValueError, RecursionError):
        raise Unusable("holds no JSON object") from None
    return found


def text_in(answer: dict[str, Any], key: str) -> str:
    value = answer.get(key)
    if not isinstance(value, str) or not value.strip():
        raise Unusable(f"has no {key}")
    return value


def texts_in(answer: dict[str, Any], key: str) -> list[str]:
    value = answer.get(key)
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise Unusable(f"has no list of {key}")
    return [item for item in value if item.strip()]


def file_excerpt(root: Path, path: str, limit: int) -> str | None:
    """Read a file's start for a prompt. A secret file, or one outside the project, gives None."""
    real = openable(root, path)
    if real is None:
        return None
    try:
        with real.open("rb") as file:
            text = decode(file.read(limit * 4 + 16_384))
    except OSError:
        return None
    # Masked before it is cut, since half a secret is no longer recognised.
    return None if "\0" in text else mask(text).text[:limit]


def _run_tool(tool: str, prompt: str, timeout: float, progress: Progress) -> str:
    program = installed(tool)
    if program is None:
        raise _NoAnswer("not installed")
    environment = {
        name: value for name, value in os.environ.items() if name not in _WITHHELD_VARIABLES
    }
    environment |= {NESTED_VARIABLE: "1", "NO_COLOR": "1", **PROGRAMS[tool].variables}
    command = [program, *PROGRAMS[tool].arguments, *PROGRAMS[tool].more_arguments()]
    try:
        if parent := data_dir() if PROGRAMS[tool].needs_private_folder else None:
            parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        done = run_isolated(command, prompt, environment, timeout, progress, parent)
    except OSError as error:
        raise _NoAnswer(f"could not start ({error.strerror})") from error
    if done.code:
        raise _NoAnswer(f"exit {done.code}, {_error_message(done)}".removesuffix(", "))
    text = (_answer_in(done.stdout) if PROGRAMS[tool].prints_json else done.stdout).strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[2].strip()
    if not text:
        raise _NoAnswer("gave no answer")
    return mask(storable(text)).text


def _envelope(output: str) -> dict[str, Any] | None:
    """Find the JSON around a tool's answer, after any notices. Of an array, take the last item."""
    for start in re.finditer(r"^[\[{]", output[:10_000], re.MULTILINE):
        try:
            value = json.JSONDecoder().raw_decode(output, start.start())[0]
        except (ValueError, RecursionError):
            continue
        last = value[-1] if isinstance(value, list) and value else value
        if isinstance(last, dict) and last.keys() & {"response", "result", "error", "is_error"}:
            return last
    return None


def _error_in(envelope: dict[str, Any]) -> str | None:
    error = envelope.get("error") or (
        envelope.get("is_error") and (envelope.get("result") or "no reason given")
    )
    if isinstance(error, dict):
        error = error.get("message", error)
    return str(error) if error else None


def _answer_in(output: str) -> str:
    envelope = _envelope(output)
    if envelope is None:
        return output
    if error := _error_in(envelope):
        raise _NoAnswer(f"reported an error, {error}")
    answer = envelope.get("response", envelope.get("result"))
    return answer if isinstance(answer, str) else ""


def _error_message(done: ProcessResult) -> str:
    envelope = _envelope(done.stdout) or _envelope(done.stderr) or {}
    return _error_in(envelope) or (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
