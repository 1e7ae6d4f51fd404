"""`recall guides`, `docs` and `style-skill`: their speed, or their output on real repositories.

    python -m tests.benchmarks.bench_guides             3,000 files, against parsing them
    python -m tests.benchmarks.bench_guides CLONE...    each is copied to a throwaway home

- guides, tokens, pages, longest: the size of the guides, and of the docs in pages and lines.
- listed, wrong: the docs' links, signatures and names, and those that the source does not have.
- new: what `check` and `inspect` report after the run and did not before.
- unmarked: what `check` finds in the guides and the skill when it takes them for a person's text.
"""

import json
import subprocess
import sys
import time
from itertools import chain
from pathlib import Path

from recall.codebase.languages import python
from recall.codebase.languages.base import SyntaxTree
from recall.guides.plan import GuideRequest, make_plan
from recall.guides.run import run_plan
from recall.model.progress import Progress
from recall.model.text import estimate_tokens
from recall.model.view import Project
from recall.store.integrity import blank_store
from tests.guides.auditing import findings, generated_pages, listed_claims
from tests.support import RECALL, git, make_repository, recall, throwaway_home

COLUMNS = ("guides", "tokens", "pages", "longest", "listed", "new", "unmarked", "wrong")
MODULES, FILES_EACH = 300, 10
FUNCTION = '''
def step_{name}(order: Order, retries: int = 3) -> bool:
    """Moves the order one step on."""
    for attempt in range(retries):
        if order.state in ("paid", "sent") and attempt:
            return order.advance(attempt * 2, reason="retry")
    return False
'''


def source(module, number):
    imports = f"from app.g{module // 2 % 20}.m{module // 2}.f{number} import step_{module // 2}_0\n"
    return imports + "".join(FUNCTION.format(name=f"{module}_{n}") for n in range(15))


def cpu_seconds(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def speed():
    files = {
        f"app/g{module % 20}/m{module}/f{number}.py": source(module, number)
        for module in range(MODULES)
        for number in range(FILES_EACH)
    }
    with throwaway_home() as home, blank_store() as db:
        project = Project("app", make_repository(home / "app", files), True)
        grammar, comments = python.SUPPORT.grammar_for("a.py"), python.SUPPORT.comment_pattern
        parsing, _ = cpu_seconds(
            lambda: all(SyntaxTree(grammar, text, comments) for text in files.values())
        )
        lines = sum(text.count("\n") for text in files.values())
        print(f"parsing {len(files):,} files, {lines:,} lines: {parsing:.1f} s")
        for kind in ("guides", "docs"):
            request = GuideRequest(kind=kind)
            took, report = cpu_seconds(
                lambda r=request: run_plan(make_plan(db, project, r, Progress()), Progress())
            )
            modules = len(report.results)
            print(f"{kind}, {modules} modules: {took:.1f} s, {took / parsing:.1f} times parsing")


def problems(root):
    """List what `check` and `inspect` report in a checkout, after a sync."""
    recall("sync", cwd=root)
    reports = (
        subprocess.run([*RECALL, name, "--json"], cwd=root, capture_output=True, check=False)
        for name in ("check", "inspect")
    )
    conflicts, rows = (json.loads(report.stdout) for report in reports)
    conflicts = conflicts["conflicts"] if isinstance(conflicts, dict) else conflicts
    found = {f"{each['memory_path']} {each['description']}" for each in conflicts}
    return found | {f"{row['agent']} {row['path']} {p}" for row in rows for p in row["problems"]}


def measure(clone, home):
    """Run the three commands in a copy of a clone, and judge what they wrote."""
    root = home / clone.name
    subprocess.run(["git", "clone", "-q", "--shared", "-n", clone, root], check=True)
    git(root, "reset", "-q")
    # A mirror may lack its largest files.
    subprocess.run(["git", "checkout-index", "-a"], cwd=root, capture_output=True, check=False)
    before = problems(root)
    sheets = sorted(root.rglob("*.css"), key=lambda path: -path.read_bytes().count(b"\n  --"))
    skill = [["style-skill", "brand", "--from", sheet] for sheet in sheets[:1]]
    for command in (["guides", "-y"], ["docs", "-y"], *skill):
        subprocess.run([*RECALL, *command], cwd=root, capture_output=True, check=False)
    pages = generated_pages(root)
    docs = {p: text for p, text in pages.items() if p.is_relative_to(root / "docs/generated")}
    for_agents = {path: text for path, text in pages.items() if path not in docs}
    guides = [text for path, text in for_agents.items() if path.name != "SKILL.md"]
    claims = [claim for path, text in docs.items() for claim in listed_claims(path, text)]
    faults = [
        sorted(problems(root) - before),
        [f"{each.memory_path}: {each.description}" for each in findings(root, for_agents)],
        [claim for is_true, claim in claims if not is_true],
    ]
    for fault in chain(*faults):
        print(f"{clone.name}: {fault[:200]}", file=sys.stderr)
    longest = max((text.count("\n") for text in docs.values()), default=0)
    sizes = (len(guides), sum(map(estimate_tokens, guides)), len(docs), longest, len(claims))
    return (*sizes, *map(len, faults))


def real(clones):
    print("repository", *COLUMNS, sep="\t")
    rows = []
    for clone in clones:
        with throwaway_home() as home:
            rows.append(measure(clone, home))
        print(clone.name, *rows[-1], sep="\t", flush=True)
    columns = zip(COLUMNS, zip(*rows, strict=True), strict=True)
    print("all", *(max(c) if name == "longest" else sum(c) for name, c in columns), sep="\t")


if __name__ == "__main__":
    real([Path(name).resolve() for name in sys.argv[1:]]) if sys.argv[1:] else speed()
