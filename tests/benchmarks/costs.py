"""What a command costs: time, memory, and how long it keeps other writers waiting."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from typing import NamedTuple

from tests.support import isolated_environment


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    output: str


def measure(command, home, env=None, cwd=None):
    """Run a command. Its processor time includes that of the processes that it waited for."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd or home,
            env=isolated_environment(home) | (env or {}),
            stdout=output,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - started, status
        assert status == 0, command
        output.seek(0)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, output.read().strip())


def instructions(command, home, env=None):
    """Count a command's instructions, which a busy machine does not change. Needs valgrind."""
    valgrind = shutil.which("valgrind", path=os.defpath) or sys.exit("Install valgrind first.")
    options = "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null", "--log-fd=1"
    output = measure([valgrind, *options, *command], home, env).output
    return int(re.findall(r"I\s+refs:\s+([\d,]+)", output)[-1].replace(",", ""))


def longest_lock(store, work):
    """Run `work` while another connection tries for the write lock every millisecond."""
    longest, done = 0.0, threading.Event()

    def probe():
        nonlocal longest
        with closing(sqlite3.connect(store, timeout=0, isolation_level=None)) as other:
            free_at = time.perf_counter()
            while not done.wait(0.001):
                try:
                    other.executescript("BEGIN IMMEDIATE; ROLLBACK")
                    free_at = time.perf_counter()
                except sqlite3.OperationalError:
                    longest = max(longest, time.perf_counter() - free_at)

    thread = threading.Thread(target=probe)
    thread.start()
    try:
        return work(), longest
    finally:
        done.set()
        thread.join()
