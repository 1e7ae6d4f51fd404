"""Replaying the history of real instruction and memory files, with a sync after each commit.

python -m tests.benchmarks.bench_identity REPOSITORY... [--commits N] [--show]

`git blame -M -C` is the judge. A section *continues* where most of its text went, if that is also
most of the text there; it has *moved* if its file or topic is now another. An id is *misplaced*
if it is now on what continues another section, and on *unrelated* text if git traces no line of
that to it and under a fifth of the words are shared. The same topic makes that a *rewrite*.
"""

import argparse
import re
import subprocess
import time
from bisect import bisect_right
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from recall.model.view import Filters
from recall.sources.sync.run import sync
from recall.store import entries, projects
from recall.store.opening import open_store
from recall.system.config import Config
from tests.support import throwaway_home

_NAMES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules", ".clinerules", ".windsurfrules")
_FOLDERS = (".claude/rules", ".cursor/rules", ".clinerules", "memory-bank", ".serena/memories")
_PATHS = [
    *(f":(glob)**/{name}" for name in (*_NAMES, "copilot-instructions.md")),
    *(f":(glob)**/{folder}/**" for folder in _FOLDERS),
]
_COLUMNS = (
    "commits",
    "continue",
    "kept",
    "moved",
    "moved kept",
    "misplaced",
    "unrelated",
    "rewrite",
)
_BLAMED = re.compile(r"^([0-9a-f]{40}) (\d+) (\d+) (\d+)\n(?:.*\n)*?filename (.*)", re.MULTILINE)


class Section(NamedTuple):
    id: int
    file: str
    topic: str
    lines: dict[int, str]

    @property
    def size(self):
        return sum(map(len, self.lines.values()))

    @property
    def words(self):
        return set(re.findall(r"\w+", " ".join(self.lines.values()).lower()))


def git(*arguments):
    command = ["git", "-c", "core.quotepath=off", "-c", "gc.auto=0", *map(str, arguments)]
    return subprocess.run(command, capture_output=True).stdout


def check_out(repository, before, commit, root):
    """Bring the memory files from one commit to another. Return the paths of those that changed."""
    raw = git("-C", repository, "diff-tree", "-r", "-z", before, commit, "--", *_PATHS)
    fields = raw.decode().split("\0")
    changes = [(head.split(), name) for head, name in zip(fields[::2], fields[1::2], strict=False)]
    for (_, mode, _, blob, _), name in sorted(changes, key=lambda change: change[0][4] != "D"):
        path = root / name
        if path.is_dir() and not path.is_symlink():
            for empty in sorted((*path.rglob("*"), path), reverse=True):
                empty.rmdir()
        path.unlink(missing_ok=True)
        if mode.startswith("1") and mode != "160000":
            path.parent.mkdir(parents=True, exist_ok=True)
            content = git("-C", repository, "cat-file", "blob", blob)
            path.symlink_to(content.decode()) if mode == "120000" else path.write_bytes(content)
    return {name for _, name in changes}


def sections_in(db, root):
    by_file = defaultdict(list)
    for entry in entries.each(db, Filters()):
        by_file[entry.origin.path].append(entry)
    found = {}
    for path, own in by_file.items():
        if not (Path(path).is_relative_to(root) and Path(path).is_file()):
            continue
        name = Path(path).relative_to(root).as_posix()
        own.sort(key=lambda entry: entry.origin.line)
        starts = [entry.origin.line for entry in own]
        found |= {e.id: Section(e.id, name, e.topic, {}) for e in own}
        for number, line in enumerate(Path(path).read_text(errors="replace").split("\n"), 1):
            if (at := bisect_right(starts, number)) and re.search(r"\w", line) and line[0] != "#":
                found[own[at - 1].id].lines[number] = line.strip()
    return found


def traced(judge, old, new, changed):
    """Count the characters that git traces from each old section to each new one."""
    owner, heir = (
        {(s.file, number): s for s in side.values() for number in s.lines} for side in (old, new)
    )
    shared, parent = Counter(), git(*judge, "rev-parse", "HEAD^").decode().strip()
    for name in changed & {section.file for section in new.values()}:
        blame = git(*judge, "blame", "--incremental", "-w", "-M", "-C", "HEAD^..", "--", name)
        for commit, was, now, count, file in _BLAMED.findall(blame.decode()):
            for step in range(int(count)) if commit == parent else ():
                one, other = owner.get((file, int(was) + step)), heir.get((name, int(now) + step))
                if one and other:
                    shared[one.id, other.id] += len(other.lines[int(now) + step])
    return shared


def judged(old, new, shared, changed):
    """Yield a column for each thing to count, with the sections that it is about."""
    heirs = defaultdict(list)
    for (one, other), size in shared.items():
        if 2 * size > max(old[one].size, new[other].size):
            heirs[one].append(other)
    continuing = {other for others in heirs.values() for other in others}
    for id_, was in old.items():
        now = new.get(id_)
        if was.file not in changed:
            continue
        if id_ in heirs:
            places = [(new[other].file, new[other].topic) for other in heirs[id_]]
            kept = id_ in heirs[id_] or (now and [*now.lines.values()] == [*was.lines.values()])
            names = ["continue", "kept" if kept else "lost"]
            if (was.file, was.topic) not in places:
                names += ["moved", "moved kept"] if kept else ["moved"]
            yield from ((name, was, new[heirs[id_][0]]) for name in names)
        if now and not shared[id_, id_]:
            is_alike = 5 * len(was.words & now.words) >= min(len(was.words), len(now.words))
            if id_ in continuing and was.words != now.words:
                yield "misplaced", was, now
            elif not is_alike:
                yield "rewrite" if was.topic == now.topic else "unrelated", was, now


def replay(repository, limit, show):
    counts = Counter()
    with throwaway_home() as home:
        root = home / "project"
        root.mkdir()
        judge = ("-C", root, f"--git-dir={home / 'judge'}", f"--work-tree={root}")
        git("init", "--bare", home / "judge")
        log = git("-C", repository, "log", "--first-parent", "--format=%H", "--", *_PATHS)
        before, old = git(*judge, "hash-object", "-t", "tree", "/dev/null").decode().strip(), {}
        with open_store(home / "memory.db") as db:
            for commit in log.decode().split()[::-1][:limit]:
                changed = check_out(repository, before, commit, root)
                git(*judge, "add", "-Af")
                git(*judge, "commit", "--allow-empty", "-m", commit)
                started = time.process_time()
                sync(db, Config(), projects.identify(db, root))
                counts.update(commits=1, seconds=time.process_time() - started)
                new = sections_in(db, root)
                shared = traced(judge, old, new, changed) if old else Counter()
                for name, was, now in judged(old, new, shared, changed):
                    counts[name] += 1
                    if show and name in ("lost", "misplaced", "unrelated"):
                        print(f"  {commit[:8]} {name}: {was[:3]} -> {now[:3]}")
                before, old = commit, new
    return counts


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=60)
    parser.add_argument("--show", action="store_true")
    options, total = parser.parse_args(), Counter()

    def row(name, counts):
        cells = " | ".join(str(counts[column]) for column in _COLUMNS)
        print(f"| {name} | {cells} | {counts['seconds']:.1f} |", flush=True)

    print(f"| repository | {' | '.join(_COLUMNS)} | sync, s |")
    for repository in options.repositories:
        total += (counts := replay(repository.resolve(), options.commits, options.show))
        row(repository.name, counts)
    row("all", total)


if __name__ == "__main__":
    main()
