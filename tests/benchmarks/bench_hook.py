"""The start hook and `recall context` against release 0.1.0, and reminders against the hook.

    python -m tests.benchmarks.bench_hook ENTRIES | STORE | FOLDER

corpus.py explains the argument. The hook runs in a git repository named after the largest project.
"""

import json
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

from tests.benchmarks import corpus
from tests.support import make_repository, throwaway_home

ROUNDS = 30
BASELINE = [sys.executable, "-c", "import asyncio, aiosqlite, click"]
LARGEST_PROJECT = """
    SELECT project_id, (SELECT count(*) FROM memory_entries) FROM memory_entries
    WHERE project_id IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC LIMIT 1
"""


def timed(command, event, env=None):
    start = time.perf_counter()
    done = subprocess.run(
        command, input=event, capture_output=True, encoding="utf-8", check=True, env=env
    )
    return time.perf_counter() - start, done


def measure(old, new, home):
    with closing(sqlite3.connect(new.store)) as db:
        project, entries = db.execute(LARGEST_PROJECT).fetchone()
    folder = make_repository(home / project, {"CLAUDE.md": "See @AGENTS.md.", "AGENTS.md": "Text."})
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(folder)})
    released, hook = (version.command("hook", "--agent", "claude") for version in (old, new))

    _, done = timed(hook, event)
    context = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    print(f"{entries:,} entries; {context.count('- **')} injected in {len(context):,} characters")

    commands = (BASELINE, None), (released, old.env), (hook, None)
    rounds = [[timed(command, event, env)[0] for command, env in commands] for _ in range(ROUNDS)]
    for label, pick in (("median", statistics.median), ("fastest", min)):
        baseline, before, ours = map(pick, zip(*rounds, strict=True))
        print(
            f"{label} of {ROUNDS}: hook {ours * 1000:.0f} ms, {before / ours:.2f} times faster "
            f"than 0.1.0, {ours / baseline:.2f} times the time of {BASELINE[-1]!r} (at most 1.5)"
        )
    commands = [(each.command("context", "--project", project), each.env) for each in (old, new)]
    rounds = [[timed(command, "", env)[0] for command, env in commands] for _ in range(ROUNDS)]
    before, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"`recall context`: {ours * 1000:.0f} ms, {before / ours:.2f} times faster than 0.1.0")
    # It adds an entry, so a prepared folder's store is copied.
    measure_reminders(replace(new, store=shutil.copyfile(new.store, home / "copy.db")), folder)


def measure_reminders(version, folder):
    """Time each kind of reminder event against the start hook. Each is a new conversation."""
    lines = "\n".join(f"- Step {n} of a refund is in `billing/refunds.py`." for n in range(40))
    note = ("Refund webhooks", "Retry them with jittered backoff.", "--details", lines)
    for arguments in (("add", *note), ("search", "refund")):
        version.run(*arguments, cwd=folder)
    hook = version.command("hook", "--agent", "claude")

    def prompt(text):
        return {"hook_event_name": "UserPromptSubmit", "prompt": text}

    def read(path):
        tool = {"tool_name": "Read", "tool_input": {"file_path": str(folder / path)}}
        return {"hook_event_name": "PostToolUse"} | tool

    events = {
        "start": {"hook_event_name": "SessionStart"},
        "a prompt, silent": prompt("now the cache fails in the release build too, have a look"),
        "a prompt, reminded": prompt("why do refund webhooks retry with jittered backoff?"),
        "a file, silent": read("cart/totals.py"),
        "a file, reminded": read("billing/refunds.py"),
    }
    seconds = {name: [] for name in events}
    for _ in range(ROUNDS):
        for name, event in events.items():
            took, done = timed(hook, json.dumps(event | {"cwd": str(folder)}))
            assert bool(done.stdout) != name.endswith("silent"), (name, done)
            seconds[name].append(took)
    start = statistics.median(seconds.pop("start"))
    for name, took in seconds.items():
        print(f"{name}: {statistics.median(took) / start:.2f} times the start hook (at most 2)")


if __name__ == "__main__":
    given = corpus.argument(__doc__)
    with throwaway_home() as home:
        measure(*corpus.both_versions(given, home), home)
