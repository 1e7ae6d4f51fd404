"""The screen on a real pseudo-terminal: first rows, typing, cursor moves and memory.

    python -m tests.benchmarks.bench_screen STORE
    python -m tests.benchmarks.bench_screen 1000000

STORE is one that make_corpus.py wrote, and is copied first. For a number, that script is run from
../shared/tools. Indexing comes first, and is most of the time. Needs Linux or macOS.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tests.support import RECALL, SHARED, throwaway_home
from tests.ui.terminal import Terminal

SIZE = (160, 45)
ROWS = (range(4, 21), range(25, 159))  # lines and columns of the table
DETAIL = (range(22, 43), range(25, 113))
STARTS = 7
MOVES = 100
QUERIES = (
    *("cache", "rollback", "webhook retry", "idempotent backoff", "session token timeout"),
    *("deploy OR migration", "queue tag:api", "how do we handle a payment error"),
)
EMPTY_APP = """
from textual.app import App
from textual.widgets import {widgets}

class Empty(App):
    def compose(self):
        yield Input(placeholder="Updated")
        for widget in ({widgets},)[1:]:
            yield widget()

Empty().run()
"""
BASELINES = {
    "empty app, stock widgets for each pane": "Input, OptionList, DataTable, Static, Footer",
    "empty app, one Input and nothing else": "Input",
}


def first_paints(commands):
    """Median seconds for each command, taken in turns so that load hits all alike."""
    times = {name: [] for name in commands}
    for _ in range(STARTS):
        for name, command in commands.items():
            with Terminal(command, SIZE) as terminal:
                times[name].append(terminal.until("Updated") - terminal.started)
    return {name: statistics.median(taken) for name, taken in times.items()}


def latency(terminal, key, area):
    """Seconds until the area was last repainted with a change; None if the key left it alone."""

    def shown():
        lines = [terminal.screen.buffer[y] for y in area[0]]
        return [[line[x] for x in area[1]] for line in lines]

    before, painted = shown(), None
    sent = terminal.send(key)
    while painted is None and time.perf_counter() < sent + 0.5:
        for moment in terminal.paints(quiet=0.1):
            if (now := shown()) != before:
                before, painted = now, moment
    return painted and painted - sent


def typing(terminal, queries=QUERIES):
    terminal.send("/")
    list(terminal.paints(0.2))
    for query in queries:
        yield from (latency(terminal, letter, ROWS) for letter in query)
        yield latency(terminal, "\x15", ROWS)  # ctrl+u empties the box
    terminal.send("\r")
    list(terminal.paints(0.2))


def report(name, times):
    taken = sorted(seconds * 1000 for seconds in times if seconds is not None)
    high = taken[int(len(taken) * 0.95)]
    print(
        f"{name}: median {statistics.median(taken):.1f} ms, 95th percentile {high:.1f} ms, "
        f"worst {taken[-1]:.1f} ms ({len(taken)} of {len(times)} keys changed it)"
    )


def resident_megabytes(pid):
    ps = shutil.which("ps", path="/bin:/usr/bin")
    if ps:
        return int(subprocess.check_output([ps, "-o", "rss=", "-p", str(pid)])) / 1024
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def measure(store):
    recall = [*RECALL, "--db", str(store)]
    build_index = [*recall, "search", "cache"]
    subprocess.run(build_index, check=True, capture_output=True)
    browse = [*recall, "browse", "--all"]
    empty = {
        name: [sys.executable, "-c", EMPTY_APP.format(widgets=w)] for name, w in BASELINES.items()
    }
    starts = first_paints({"recall": browse, **empty})
    print(f"first rows: {starts['recall']:.3f} s")
    for name in BASELINES:
        print(f"  {starts['recall'] / starts[name]:.2f} times the {name} ({starts[name]:.3f} s)")
    with Terminal(browse, SIZE) as terminal:
        terminal.until("context ━")  # the token meter, which is the last to fill
        list(terminal.paints(1))
        report("key press to painted rows", list(typing(terminal)))
        report(
            "cursor move to painted detail", [latency(terminal, "j", DETAIL) for _ in range(MOVES)]
        )
        print(f"resident memory: {resident_megabytes(terminal.process.pid):.0f} MB")


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    given = sys.argv[1]
    original = Path(given).absolute()
    with throwaway_home() as home:
        os.chdir(home)
        store = home / "store.db"
        if given.isdigit():
            make_corpus = [sys.executable, SHARED / "tools" / "make_corpus.py", store, given]
            subprocess.run(make_corpus, check=True)
        else:
            shutil.copyfile(original, store)
        measure(store)


if __name__ == "__main__":
    main()
