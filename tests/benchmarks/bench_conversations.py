"""Conversations on real transcripts: taking them in, the screen, and `file:`.

    python -m tests.benchmarks.bench_conversations HOME [--fast-resume PROGRAM] [--times 10]

HOME is one that ../shared/tools/make_home.py built from entireio/cli, and is only read. Its clone
holds the published metadata.json files. PROGRAM is fast-resume's `fr`, which is run without a
network. With --times, the peak memory is also measured on that many copies of the transcripts.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path

from tests.benchmarks import bench_screen
from tests.support import RECALL, git, throwaway_home
from tests.ui.terminal import Terminal

RUNS = 5
BRANCH = "origin/entire/checkpoints/v1"
SYNC = [*RECALL, "sync", "--only", "conversations"]
UNSHARE = shutil.which("unshare", path=os.defpath)
QUERIES = (
    *("checkpoint", "shadow branch", "rebase conflict", "flaky test hook", "session OR commit"),
    *("gemini transcript", "how do we condense a session", "git hooks strategy"),
)


def measured(command):
    """Return a command's seconds, seconds of processor time and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(commands, before_each=lambda: None):
    """Print the medians, taken in turns, and the last command's ratios to the first."""
    taken = defaultdict(list)
    for _ in range(RUNS):
        for name, command in commands.items():
            before_each()
            taken[name].append(measured(command))
    medians = {name: [*map(statistics.median, zip(*taken[name], strict=True))] for name in taken}
    base = next(iter(medians.values()))
    for name, (seconds, processor, peak) in medians.items():
        print(
            f"{name}: {seconds:.2f} s ({seconds / base[0]:.2f} times), {processor:.2f} s of"
            f" processor time ({processor / base[1]:.2f} times), {peak:.0f} MB"
        )


def forget(home):
    for folder in (".local/share/recall", ".cache/fast-resume"):
        shutil.rmtree(home / folder, ignore_errors=True)


def type_queries(keys, ready):
    with Terminal([*RECALL, "browse", "--all"], bench_screen.SIZE) as terminal:
        terminal.until("context ━")
        list(terminal.paints(2))
        terminal.send(keys)
        terminal.until(ready)
        list(terminal.paints(1))
        return [each for each in bench_screen.typing(terminal, QUERIES) if each]


def screen():
    subprocess.run([*RECALL, "sync"], check=True, capture_output=True)
    entries, conversations = [], []
    for _ in range(2):
        entries += type_queries("", "entries")
        conversations += type_queries("h", "Messages")
    bench_screen.report("key press to rows, entries", entries)
    bench_screen.report("key press to rows, conversations", conversations)
    print(f"  {statistics.median(conversations) / statistics.median(entries):.2f} times")
    with Terminal([*RECALL, "browse", "--all"], bench_screen.SIZE) as terminal:
        terminal.until("context ━")
        terminal.send("h")
        terminal.until("Messages")
        list(terminal.paints(1))
        moves = [bench_screen.latency(terminal, "j", bench_screen.DETAIL) for _ in range(272)]
        bench_screen.report("cursor move to the reader, over every conversation", moves)


def published_files(clone):
    """Map each conversation's id to the files listed beside the fullest copy of its transcript."""
    rows = [line.split(None, 4) for line in git(clone, "ls-tree", "-rl", BRANCH).splitlines()]
    names, listed = {row[4] for row in rows}, {}
    copies = [(int(row[3]), row[4]) for row in rows if row[3].isdigit()]
    for _, name in sorted(copies):
        beside = name.replace("/full.jsonl", "/metadata.json")
        if beside != name and beside in names:
            about = json.loads(git(clone, "show", f"{BRANCH}:{beside}"))
            listed[about.get("session_id", "")[-36:]] = about.get("files_touched") or ()
    return listed


def files(clone, transcripts):
    from recall.model.view import View
    from recall.system.config import load_config
    from recall.workspace import conversations
    from recall.workspace.core import open_workspace

    tally, shares_found = Counter(), []
    with open_workspace(Path.home() / ".local/share/recall/memory.db", load_config()) as workspace:
        for session, paths in published_files(clone).items():
            if not (transcript := transcripts / f"{session}.jsonl").exists():
                continue
            number, text = conversations.get(workspace, session).number, transcript.read_text()
            before = tally["found"]
            for path in paths:
                if number in conversations.search(workspace, View(f'file:"{path}"')).numbers:
                    tally["found"] += 1
                else:
                    named = path in text
                    tally["only named in it" if named else "not in the transcript at all"] += 1
            shares_found += [(tally["found"] - before) / len(paths)] if paths else []
    shares = (f"{kind} {n:,} ({n / tally.total():.3f})" for kind, n in tally.most_common())
    print(f"published files, by file:: {', '.join(shares)}")
    whole = f"all of them for {shares_found.count(1)} of {len(shares_found)}"
    print(f"  {statistics.mean(shares_found):.3f} of a conversation's on average; {whole}")


def multiply(transcripts, home, times):
    """Put copies under other ids in the place of the transcripts."""
    (home / ".claude").unlink()
    for copy in range(times):
        folder = home / ".claude/projects" / f"{transcripts.name}-{copy}"
        folder.mkdir(parents=True)
        for path in transcripts.glob("*.jsonl"):
            other = re.sub("^..", f"{copy:02x}", path.stem)
            text = path.read_bytes().replace(path.stem.encode(), other.encode())
            (folder / f"{other}.jsonl").write_bytes(text)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("home", type=lambda text: Path(text).resolve())
    parser.add_argument("--fast-resume", type=lambda text: Path(text).absolute())
    parser.add_argument("--times", type=int, default=0)
    given = parser.parse_args()
    (transcripts,), clone = (given.home / ".claude/projects").iterdir(), given.home / "code/cli"
    with throwaway_home() as home:
        (home / ".claude").symlink_to(given.home / ".claude")
        os.chdir(clone)
        peer = [UNSHARE, "-n", given.fast_resume, "--rebuild", "--json", "--limit", "1"]
        first = {"fast-resume": peer} if given.fast_resume else {}
        compare(first | {"first index": SYNC}, lambda: forget(home))
        compare({"start-up (recall tags)": [*RECALL, "tags"], "nothing new": SYNC})
        files(clone, transcripts)
        screen()
        if given.times:
            forget(home)
            multiply(transcripts, home, given.times)
            seconds, _, peak = measured(SYNC)
            print(f"{given.times} times the data: {seconds:.1f} s, {peak:.0f} MB")
            seconds, _, peak = measured([*RECALL, "conversations", "--all", "shadow branch"])
            print(f"  a search from the shell: {seconds:.2f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
