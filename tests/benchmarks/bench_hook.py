"""The start hook against `python -c "import asyncio, aiosqlite, click"`, and reminders against it.

    python -m tests.benchmarks.bench_hook STORE

STORE is copied first. The hook runs in a git repository named after its largest project.
"""

import json
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from tests.support import RECALL, make_repository, throwaway_home

ROUNDS = 30
BASELINE = [sys.executable, "-c", "import asyncio, aiosqlite, click"]
LARGEST_PROJECT = """
    SELECT project_id, (SELECT count(*) FROM memory_entries) FROM memory_entries
    WHERE project_id IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC LIMIT 1
"""


def timed(command, event):
    start = time.perf_counter()
    done = subprocess.run(command, input=event, capture_output=True, encoding="utf-8", check=True)
    return time.perf_counter() - start, done


def measure(original, home):
    store = shutil.copyfile(original, home / "memory.db")
    with closing(sqlite3.connect(store)) as db:
        project, entries = db.execute(LARGEST_PROJECT).fetchone()
    folder = make_repository(home / project, {"CLAUDE.md": "See @AGENTS.md.", "AGENTS.md": "Text."})
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(folder)})
    hook = [*RECALL, "--db", str(store), "hook", "--agent", "claude"]

    first, done = timed(hook, event)
    context = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    print(f"{entries:,} entries; {context.count('- **')} injected in {len(context):,} characters")
    print(f"first run, which migrates another program's file: {first:.2f} s")

    rounds = [(timed(BASELINE, event)[0], timed(hook, event)[0]) for _ in range(ROUNDS)]
    for label, pick in (("median", statistics.median), ("fastest", min)):
        baseline, ours = map(pick, zip(*rounds, strict=True))
        print(
            f"{label} of {ROUNDS}: hook {ours * 1000:.0f} ms, baseline {baseline * 1000:.0f} ms, "
            f"{ours / baseline:.2f} times (at most 1.5)"
        )
    measure_reminders(hook, store, folder)


def measure_reminders(hook, store, folder):
    """Time each kind of reminder event against the start hook. Each is a new conversation."""
    lines = "\n".join(f"- Step {n} of a refund is in `billing/refunds.py`." for n in range(40))
    note = ("Refund webhooks", "Retry them with jittered backoff.", "--details", lines)
    for arguments in (("add", *note), ("search", "refund")):
        subprocess.run(
            [*RECALL, "--db", store, *arguments], cwd=folder, capture_output=True, check=True
        )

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


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with throwaway_home() as home:
        measure(Path(sys.argv[1]), home)


if __name__ == "__main__":
    main()
