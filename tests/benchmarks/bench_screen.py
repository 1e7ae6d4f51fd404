"""The screen on a real pseudo-terminal, in turns with release 0.1.0 on the same entries.

    python -m tests.benchmarks.bench_screen ENTRIES | STORE | FOLDER

It times the first rows, typing, cursor moves and sorting. corpus.py explains the argument. Needs
Linux or macOS.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks import corpus
from tests.support import throwaway_home
from tests.ui.terminal import Terminal

SIZE = (160, 45)
# Lines and columns. The lines count from the panes' top border, which is higher in the release.
BOX = (range(1, 2), range(25, 159))
HEADING = 2
ROWS = (range(3, 19), range(25, 159))
DETAIL = (range(22, 40), range(25, 113))
STARTS = 5
MOVES = 60
TYPINGS = 2
ECHOES = 5
SORTS = ("Topic", "Tags", "Summary", "Project", "File")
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
STOCK_WIDGETS = "Input, OptionList, DataTable, Static, Footer"


def first_paints(commands):
    """Median seconds for each command and environment, in turns so that load hits all alike."""
    times = [[] for _ in commands]
    for _ in range(STARTS):
        for taken, (command, env) in zip(times, commands, strict=True):
            with Terminal(command, SIZE, env=env) as terminal:
                taken.append(terminal.until("Updated") - terminal.started)
    return [statistics.median(taken) for taken in times]


def top_border(terminal):
    return next(y for y in range(SIZE[1]) if terminal.screen.buffer[y][0].data == "╭")


def latency(terminal, key, area):
    """Seconds until the area was last repainted with a change; None if the key left it alone."""
    top = top_border(terminal)

    def shown():
        lines = [terminal.screen.buffer[top + y] for y in area[0]]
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
    return statistics.median(taken), high


def resident_megabytes(pid):
    ps = shutil.which("ps", path="/bin:/usr/bin")
    if ps:
        return int(subprocess.check_output([ps, "-o", "rss=", "-p", str(pid)])) / 1024
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def compare(name, old, new):
    """Report both versions' times of the same keys, and how many times faster this one is."""
    before, now = report(f"{name}, 0.1.0", old), report(f"{name}, now", new)
    ratios = [then / ours for then, ours in zip(before, now, strict=True)]
    print("  times faster: median {:.2f}, 95th percentile {:.2f}".format(*ratios), flush=True)


def next_sort(terminal):
    """Sort by the next column. Return the table's new heading, and the seconds until it came."""
    line = top_border(terminal) + HEADING
    before, sent = terminal.screen.display[line], terminal.send("o")
    while time.perf_counter() < sent + 60:
        shown = [(terminal.screen.display[line], moment - sent) for moment in terminal.paints()]
        if changed := [each for each in shown if each[0] != before]:
            return changed[0]
    raise AssertionError(f"no sort came:\n{terminal.text}")


def sorting(terminal, query):
    """Sort by each column in turn. Map the text columns to the seconds until the rows came."""
    terminal.send(f"/\x15{query}\r")
    list(terminal.paints(1))
    seconds, heading = {}, "▲"
    while {"▲", "▼"} & set(heading):
        heading, taken = next_sort(terminal)
        seconds |= {name: taken for name in SORTS if f"{name}▲" in heading}
    return seconds


def echo_while_sorting(terminal):
    """Seconds until a letter is echoed that is typed just after asking for a sort by topic."""
    terminal.send("\r/\x15\r")
    list(terminal.paints(2))
    while "Topic▲" not in next_sort(terminal)[0]:
        pass
    terminal.send("O/")
    list(terminal.paints(0.02))
    return latency(terminal, "c", BOX)


def measure(versions):
    browse = [(version.command("browse", "--all"), version.env) for version in versions]
    empty = [sys.executable, "-c", EMPTY_APP.format(widgets=STOCK_WIDGETS)], os.environ
    old, new, stock = first_paints([*browse, empty])
    print(f"first rows: {new:.3f} s, {old / new:.2f} times faster than 0.1.0,", end=" ")
    print(f"{new / stock:.2f} times the time of an empty app with a stock widget for each pane")
    with ExitStack() as stack:
        both = [stack.enter_context(Terminal(command, SIZE, env=env)) for command, env in browse]
        for terminal in both:
            terminal.until("context ━", seconds=120)  # the token meter, which is the last to fill
            list(terminal.paints(2))
        typed = [[], []]
        for query in QUERIES * TYPINGS:
            for times, terminal in zip(typed, both, strict=True):
                times += typing(terminal, [query])
        compare("key press to painted rows", *typed)
        moves = [[latency(terminal, "j", DETAIL) for terminal in both] for _ in range(MOVES)]
        compare("cursor move to painted detail", *zip(*moves, strict=True))
        old, new = (resident_megabytes(terminal.process.pid) for terminal in both)
        print(f"resident memory: {new:.0f} MB, and {old:.0f} MB for 0.1.0")
        for query in ("", "cache"):
            old, new = (sorting(terminal, query) for terminal in both)
            for name in new:
                faster = f"{old[name] / new[name]:.1f} times faster" if name in old else "new"
                print(f"sorting {query!r} by {name}: {new[name] * 1000:.0f} ms, {faster}")
        echoes = [[echo_while_sorting(terminal) for terminal in both] for _ in range(ECHOES)]
        compare("echo of a key during a sort", *zip(*echoes, strict=True))


if __name__ == "__main__":
    given = corpus.argument(__doc__)
    with throwaway_home() as home:
        os.chdir(home)
        measure(corpus.both_versions(given, home))
