"""The server's start and searches against release 0.1.0, and reads against specwright's plain SQL.

    python -m tests.benchmarks.bench_speed ENTRIES | STORE | FOLDER

corpus.py explains the argument. Needs Linux.
"""

import json
import random
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path
from statistics import geometric_mean, mean, median

from recall.context.summary import summarize
from recall.model.view import EVERYTHING, Filters, Scope, View
from recall.store import entries, stats
from recall.store.opening import open_store
from recall.text.terms import STOP_WORDS
from tests.benchmarks import corpus
from tests.search.reference import Exhaustive
from tests.support import throwaway_home

# The baseline's time grows with the hits and ours hardly does, so the choice of words matters.
COMMONEST = (20, 50)
EACH_KIND = 20
ROUNDS = 5
STARTS = 7
MOST_RANKED_PLAINLY = 100_000  # the exhaustive ranking of a million takes gigabytes
SEARCH = """
    SELECT e.*, rank FROM memory_fts JOIN memory_entries e ON e.id = memory_fts.rowid
    WHERE memory_fts MATCH ? AND e.archived_at IS NULL ORDER BY rank LIMIT 20
"""
WITH_TAGS = """
    SELECT e.*, group_concat(t.name) FROM memory_entries e
    LEFT JOIN memory_entry_tags et ON et.entry_id = e.id LEFT JOIN memory_tags t ON t.id = et.tag_id
    WHERE e.archived_at IS NULL {scope} GROUP BY e.id ORDER BY {order}
"""
BY_IMPORTANCE = (
    "CASE importance WHEN 'strategic' THEN 0 WHEN 'operational' THEN 1 ELSE 2 END,"
    " updated_at DESC LIMIT 50"
)
TAGS = """
    SELECT t.*, count(e.id) FROM memory_tags t LEFT JOIN memory_entry_tags et ON et.tag_id = t.id
    LEFT JOIN memory_entries e ON e.id = et.entry_id GROUP BY t.id ORDER BY t.name
"""
STATS = (
    "SELECT archived_at IS NULL, count(*) FROM memory_entries GROUP BY 1",
    "SELECT importance, count(*) FROM memory_entries WHERE archived_at IS NULL GROUP BY 1",
    "SELECT id, topic FROM memory_entries WHERE archived_at IS NULL"
    " ORDER BY access_count DESC LIMIT 10",
    "SELECT count(*) FROM memory_entries WHERE archived_at IS NULL"
    " AND coalesce(last_accessed_at, created_at) < datetime('now', '-30 days')",
    TAGS,
)


class Server:
    """`recall mcp` behind a pipe. Plain JSON-RPC, so that no client library's time is counted."""

    def __init__(self, version):
        self.started = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 1 << 17}
        self.process = subprocess.Popen(version.command("mcp"), env=version.env, **pipes)
        client = {"name": "benchmark", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.first_answer = time.perf_counter() - self.started
        self._send({"method": "notifications/initialized"})
        self._ask("tools/list")
        self.listed = time.perf_counter() - self.started

    def search(self, query):
        """The whole reply, as it arrived."""
        return self._ask("tools/call", name="memory_search", arguments={"query": query})

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1000

    def close(self):
        self.process.communicate()

    def _ask(self, method, **params):
        self._send({"id": 1, "method": method, "params": params})
        return self.process.stdout.readline()

    def _send(self, message):
        self.process.stdin.write(json.dumps(message | {"jsonrpc": "2.0"}).encode() + b"\n")
        self.process.stdin.flush()


def ids_in(reply):
    return [hit["id"] for hit in json.loads(json.loads(reply)["result"]["content"][0]["text"])]


def timed(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return (time.perf_counter() - start) * 1000, result


def queries_for(plain, commonest=50):
    """Kind -> (our query, the same for FTS5). No query is asked twice."""
    plain.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, memory_fts, row)")
    ranked = [word for (word,) in plain.execute("SELECT term FROM temp.words ORDER BY doc DESC")]
    plain.execute("DROP TABLE temp.words")
    ranked = [word for word in ranked if word not in STOP_WORDS["english"]]
    chance = random.Random(1)
    common, rare = ranked[:commonest], ranked[len(ranked) // 10 : len(ranked) // 2]
    pairs = chance.sample([(a, b) for a in common for b in common if a < b], 2 * EACH_KIND)
    prefixes = sorted({word[:n] for word in common for n in (3, 4) if len(word) > n})
    return {
        "common word": [(word, word) for word in chance.sample(common, EACH_KIND)],
        "rare word": [(word, word) for word in chance.sample(rare, EACH_KIND)],
        "two words": [(f"{a} {b}",) * 2 for a, b in pairs[:EACH_KIND]],
        "prefix": [(start, f"{start}*") for start in chance.sample(prefixes, EACH_KIND)],
        "OR": [(f"{a} OR {b}",) * 2 for a, b in pairs[EACH_KIND:]],
    }


def row(what, baseline, ours, released=None):
    against_release = f"{released / ours:.2f}" if released else ""
    print(f"| {what} | {baseline:.2f} | {ours:.2f} | {baseline / ours:.2f} | {against_release} |")


def start_up(version):
    """Seconds from the start of the process to each of its first three answers."""
    with closing(Server(version)) as server:
        ids_in(server.search("rollback"))
        return server.first_answer, server.listed, time.perf_counter() - server.started


def measure_start(versions):
    rounds = [[start_up(version) for version in versions] for _ in range(STARTS)]
    for step, name in enumerate(("`initialize`", "`tools/list`", "the first `memory_search`")):
        old, new = (median(each[side][step] for each in rounds) for side in (0, 1))
        print(f"From the start to the answer of {name}: {new:.2f} s, {old / new:.2f} times faster")


def measure_search(plain, released, server, queries):
    """Returns the ids that each query found."""
    found, means = {}, []
    for kind, asked in queries.items():
        times = []
        for number, (query, for_fts) in enumerate(asked):
            baseline, _ = timed(lambda q: plain.execute(SEARCH, [q]).fetchall(), for_fts)
            order = (server, released) if number % 2 else (released, server)  # the first is slower
            answers = {each: timed(each.search, query) for each in order}
            (ours, reply), (old, _) = answers[server], answers[released]
            found[query] = ids_in(reply)
            times.append((baseline, ours, old))
        means.append([*map(geometric_mean, zip(*times, strict=True))])
        row(f"`memory_search`, {kind}", *means[-1])
    row("`memory_search`, geometric mean", *map(geometric_mean, zip(*means, strict=True)))
    return found


def measure_lists(plain, db):
    def compare(what, statements, ours):
        def baseline():
            return [plain.execute(sql).fetchall() for sql in statements]

        row(what, *(median(timed(work)[0] for _ in range(ROUNDS)) for work in (baseline, ours)))

    one_project = "AND (project_id = 'project-3' OR project_id IS NULL)"
    for scope, sql in ((EVERYTHING, ""), (Scope("project-3"), one_project)):
        view = View(filters=Filters(scope=scope))
        compare(
            f"context summary, {scope.label}",
            [WITH_TAGS.format(scope=sql, order=BY_IMPORTANCE)],
            lambda view=view: summarize(db, view, explain=False),
        )
    recent = WITH_TAGS.format(scope="", order="updated_at DESC LIMIT 20")
    compare("recent list", [recent], lambda: entries.listing(db, Filters()))
    compare("tag list", [TAGS], lambda: stats.all_tags(db))
    compare("stats", STATS, lambda: stats.stats_among(db, Filters()))


def measure(old, new):
    measure_start((old, new))
    with open_store(new.store) as db, closing(sqlite3.connect(new.store)) as plain:
        size = db.value("SELECT count(*) FROM recall_entries")
        print(f"\n| {size:,} entries | plain SQL, ms | recall, ms | times faster | than 0.1.0 |")
        print("|---|---|---|---|---|")
        found = {}
        for commonest in COMMONEST:
            print(f"| *from the {commonest} commonest words* |")
            with closing(Server(old)) as released, closing(Server(new)) as server:
                for each in (released, server):
                    each.search("warm up")
                found |= measure_search(plain, released, server, queries_for(plain, commonest))
                before, now = released.peak_megabytes(), server.peak_megabytes()
        measure_lists(plain, db)
        print(f"\nThe server's peak memory: {now:.0f} MB, and {before:.0f} MB for 0.1.0.")
        if size <= MOST_RANKED_PLAINLY:
            measure_agreement(db, found)


def measure_agreement(db, found):
    exhaustive = Exhaustive(db, found)
    agreement = mean(
        len(set(ids) & set(best)) / len(best)
        for query, ids in found.items()
        if (best := exhaustive.best(query))
    )
    print(f"Share of the top 20 that an exhaustive ranking agrees with: {agreement:.3f}")


if __name__ == "__main__":
    given = corpus.argument(__doc__)
    with throwaway_home() as home:
        measure(*corpus.both_versions(given, home))
