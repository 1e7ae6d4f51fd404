"""How long an agent's write waits while each large action runs in another process.

python -m tests.stress.waits [ENTRIES | STORE] [ACTION...]

STORE is one in specwright's format, and is copied first. The bulk actions take a fifth of it.
"""

import csv
import multiprocessing
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from recall import Memory, RecallError
from recall.model.progress import Progress
from recall.model.view import Filters
from recall.search import indexer
from recall.sources.transfer.importing import ImportOptions
from recall.store import index, vectors
from recall.system.config import Config
from recall.workspace import entries, find, sources, status
from recall.workspace.core import open_workspace
from tests.benchmarks.corpus import make_or_copy, notes
from tests.store.second_writer import faults
from tests.support import throwaway_home

LONGEST_TURN = 0.5
# SQLite can do these only in one piece: VACUUM, and rebuilding specwright's own index.
IN_ONE_PIECE = ("purge: rewrite the file", "repair")


def write_until(path, started, done, results):
    longest = failed = 0
    with Memory(path, agent="codex") as memory:
        started.set()
        while not done.wait(0.1):
            start = time.monotonic()
            try:
                memory.add("Meanwhile", "An agent goes on working.")
            except RecallError:
                failed += 1
            longest = max(longest, time.monotonic() - start)
    results.put((longest, failed))


def timed_transactions(db):
    """Collect each transaction's processor time, which other load on the machine leaves alone."""
    seconds, transaction = [], db.transaction

    @contextmanager
    def timed(*arguments, **options):
        with transaction(*arguments, **options):
            start = time.thread_time()
            yield
            seconds[:] = [max([*seconds, time.thread_time() - start])]

    db.transaction = timed
    return seconds


@contextmanager
def agent_writing(path, name, turns, too_long):
    spawn = multiprocessing.get_context("spawn")
    started, done, results = spawn.Event(), spawn.Event(), spawn.Queue()
    agent = spawn.Process(target=write_until, args=(path, started, done, results))
    agent.start()
    started.wait()
    start = time.process_time()
    try:
        yield
    finally:
        done.set()
    seconds, (longest, failed) = time.process_time() - start, results.get()
    agent.join()
    turn = turns.pop() if turns else 0
    figures = f"work {seconds:5.1f} s, longest turn {turn:5.2f} s, longest wait {longest:5.2f} s"
    print(f"{name:<26}{figures}, {failed} failed", flush=True)
    if failed or (turn > LONGEST_TURN and name not in IN_ONE_PIECE):
        too_long.append(name)


def actions(workspace, home):
    """Yield each action's name and work. What lies between them is not measured."""
    db, steps = workspace.db, []
    every = find.matching_ids(workspace, Filters())
    some = every[: len(every) // 5]
    with (home / "notes.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("topic", "summary", "details"), *notes(len(some), seed=2)])

    def import_notes():
        return sources.import_path(workspace, home / "notes.csv", ImportOptions(), Progress())

    def undo():
        entries.undo(workspace, steps.pop())

    yield "build the index", lambda: indexer.catch_up(db)
    yield "empty the index", lambda: index.reset(db)
    yield "import", lambda: steps.append(import_notes().step_id)
    yield "import: undo", undo
    yield "archive", lambda: steps.append(entries.set_archived(workspace, some, True))
    yield "archive: undo", undo
    yield "tag", lambda: entries.edit_many(workspace, some, {}, ["bulk"])
    yield "tag: rename", lambda: entries.retag(workspace, "bulk", "many")
    yield "tag: respell", lambda: steps.append(entries.retag(workspace, "many", "Many").step_id)
    yield "tag: undo the respelling", undo
    yield "delete", lambda: steps.append(entries.delete(workspace, some))
    yield "delete: undo", undo
    vectors.use_model(db, "any")
    with db.transaction():
        db.execute(
            "INSERT INTO recall_vectors(entry_id, vector)"
            " SELECT id, randomblob(512) FROM recall_entries"
        )
    yield "empty the vectors", lambda: vectors.use_model(db, None)
    yield "purge", lambda: entries.erase(workspace, every[-1:])
    yield "purge: rewrite the file", lambda: entries.scrub(workspace, every[-1:])
    yield "repair", lambda: status.discard_derived(workspace)


def main(home, given, chosen):
    path, too_long = home / "memory.db", []
    make_or_copy(given, path)
    with open_workspace(path, Config()) as workspace:
        turns = timed_transactions(workspace.db)
        for name, work in actions(workspace, home):
            if not chosen or name.startswith(tuple(chosen)):
                turns.clear()
                with agent_writing(path, name, turns, too_long):
                    work()
        assert faults(workspace.db) == []
    assert too_long == []


if __name__ == "__main__":
    given = sys.argv[1] if sys.argv[1:] else "100000"
    given = given if given.isdigit() else str(Path(given).resolve())
    with throwaway_home() as folder:
        main(folder, given, sys.argv[2:])
