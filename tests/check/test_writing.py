"""Instruction files as people write them: each kind of stale statement, and each look-alike."""

import pytest

from recall.model.conflict import ConflictKind, Severity
from recall.model.entry import Origin
from tests.check.histories import commit, package, py
from tests.support import write_files

HIGH, MEDIUM = Severity.HIGH, Severity.MEDIUM
FENCE = "```"


def java(name):
    return {f"app/{name}.java": f"public class {name} {{\n  int of{name} = 1;\n}}\n"}


def pom(**versions):
    listed = "".join(
        f"<dependency><artifactId>{name.replace('_', '-')}</artifactId>"
        f"<version>{version}</version></dependency>\n"
        for name, version in versions.items()
    )
    return f"<project>\n{listed}</project>\n"


def gradle(version, *lines):
    own = [*lines, f'val qv = "{version}"', 'implementation("org.q:quartzite:$qv")']
    return "\n".join(own) + "\n"


KEPT = {
    **java("SecretRedactor"),
    **java("SyncUsersJob"),
    **java("SendMailJob"),
    **java("UrlParser"),
    "cli/notes.py": py("fetch_note"),
    "server/notes.py": py("fetch_note"),
    "web/pages/+Layout.tsx": "export default 1\n",
    "tools/bun.lock": "{}\n",
    "pnpm-lock.yaml": "a: 1\n",
    "backend/pyproject.toml": '[project]\nname = "b"\nrequires-python = ">=3.12"\n',
    ".lefthook.yml": "a: 1\n",
    ".lint/rules.yml": "b: 2\n",
    "svc/main.py": "y = 2\n",
    "keys/package.json": package({"uuid": "^11"}),
}
GONE = {
    **java("OldPanel"),
    **java("OldService"),
    **java("PipeDto"),
    **java("UsersJob"),
    **java("UIShelfView"),
    "app/Start.storyboard": "<scene/>\n",
    "src/queue.py": "class JobQueue:\n    pass\n",
    "src/legacy.py": py("old_fn"),
    "lib/gone.py": "a = 1\n",
    "tests/repo/refs/origin/main": "0\n",
    "projects/readme.txt": "p\n",
    ".tools/lint/run.sh": "echo lint\n",
    "packages/svc/old/a.py": "b = 2\n",
    "one/conf/load.py": "c = 3\n",
    "two/conf/load.py": "d = 4\n",
    "src/word_stats/count.py": "e = 5\n",
    "docs/guide.md": "Read me.\n",
    "setup.ps1": "echo hi\n",
    ".env.example": "PORT=1\n",
    "backend/poetry.lock": "x\n",
    "package-lock.json": "{}\n",
}
BEFORE = {
    "mise.toml": '[tools]\nforge = "2.1.0"\nanvil = "0.4.0"\n',
    ".tool-versions": "kiln 1.0.3\n",
    "tests/t.py": py("test_old", "test_kept"),
    "src/events.py": 'send("cart_emptied")\nclient.listen_once(1)\n',
    "pom.xml": pom(maven_project="2.0", junit="4.11", junit_bom="5.11.0"),
    "build.gradle.kts": gradle("1.2.0", 'tasks.register("packDocs") {}', 'tasks.named("test") {}'),
    "package.json": package(
        {"zustand": "^4", "lefthook": "1", "react": "^19"}, {"dev": "vite"}, version="2.3.0"
    ),
}
AFTER = {
    "mise.toml": '[tools]\nforge = "2.6.1"\nanvil = "0.4.0"\n',
    ".tool-versions": "kiln 1.2.0\n",
    "tests/t.py": py("test_kept"),
    "src/events.py": "pass\n",
    "pom.xml": pom(junit="4.11", junit_bom="5.11.0"),
    "build.gradle.kts": gradle("1.8.1"),
    "package.json": package({"zustand": "^4", "react": "^19"}, {"dev": "vite"}, version="2.4.1"),
    "backend/uv.lock": "version = 1\n",
    "app/plugin.xml": "<li>We made the OldService much faster for you</li>\n",
}

STALE = [
    ("`OldPanel` shows the answer.", "OldPanel", HIGH),
    ("## COMPLETED: Sync\n\n`JobQueue` runs jobs.", "JobQueue", HIGH),
    ("| part | choice |\n|---|---|\n| State | Redux Toolkit |", "redux", HIGH),
    ("- **State:** Redux Toolkit", "redux", HIGH),
    ("## Tech stack\n\n- Redux for the cart", "redux", MEDIUM),
    ("- **Backend:** Poetry (packaging)", "poetry", HIGH),
    (f"{FENCE}js\n// see lib/gone.py\nrun()\n{FENCE}", "lib/gone.py", HIGH),
    (f"{FENCE}markdown\n# Notes\n\nStart at lib/gone.py.\n{FENCE}", "lib/gone.py", HIGH),
    (f"{FENCE}\nshop/\n├── src/\n│   └── word_stats/\n└── cli/\n{FENCE}", "src/word_stats", HIGH),
    ("Run `pytest tests/t.py::test_old` first.", "test_old", HIGH),
    (f"{FENCE}sh\n./gradlew packDocs\n./gradlew test\n{FENCE}", "./gradlew packDocs", MEDIUM),
    ("- **Python Version:** 3.9+", "python", MEDIUM),
    ("- Quartzite version: 1.2.0", "quartzite", MEDIUM),
    ("`OldService` sends the mail.", "OldService", HIGH),
    ("- Fetching users (`FetchUsersJob`)", "FetchUsersJob", MEDIUM),
    ("Use `URLParser` on input.", "URLParser", MEDIUM),
    ("Linters are under `.tools/lint/`.", ".tools/lint", HIGH),
    ("The adapters are in `svc/old/`.", "svc/old", HIGH),
    ("Settings come from `conf/load.py`.", "conf/load.py", HIGH),
    ("- `word_stats/` counts words", "word_stats", MEDIUM),
    ("A [guide.md](mdc:docs/guide.md) tells more.", "docs/guide.md", HIGH),
    ("Lint `packages/svc/old/**/*.py` too.", "packages/svc/old", HIGH),
    ("Start from `.env.example`.", ".env.example", HIGH),
    ("- `cli/` - commands\n- `server/` - the API\n- `widgets/` - parts", "widgets", MEDIUM),
    ("**Current version**: 2.3.0", "2.3.0", MEDIUM),
    ("## Tech stack\n\n- **HTTP client:** Axios", "axios", MEDIUM),
    ("Hooks: `.lint/rule.yml`", ".lint/rule.yml", MEDIUM),
    ("Steps: `start_app`, `stop_app` and `drain_app`.", "drain_app", MEDIUM),
    ("More: @docs/guide.md", "docs/guide.md", HIGH),
    ("Read [the tour](docs/tour.md).", "docs/tour.md", MEDIUM),
    ("Entry point: `/lib/gone.py`", "lib/gone.py", HIGH),
    ("On Windows run `./setup.ps1`.", "setup.ps1", HIGH),
    ("- `src/billing/tax.py` - tax rules", "src/billing/tax.py", MEDIUM),
    ("Then `pnpm test:e2e`.", "pnpm test:e2e", MEDIUM),
    ("Call `start_app` first.\n\n`warm_pool(size)`\n\nIt fills the pool.", "warm_pool", MEDIUM),
    ("Listen for `cart_emptied`.", "cart_emptied", MEDIUM),
    ("Before considering a task done:\n\n1. Run `lib/gone.py`.", "lib/gone.py", HIGH),
    ("It wraps tools (like git) with:\n\n- `JobQueue` for order", "JobQueue", HIGH),
    ("**Form → WebHook → TaskRunner → Mail**\n\n- `JobQueue` keeps order", "JobQueue", HIGH),
    ("`UIShelfView` lists the books.", "UIShelfView", HIGH),
    ("The screens are in `Start.storyboard`.", "Start.storyboard", HIGH),
    ("- **Forge**: 2.1.0 (builds the project)", "2.1.0", MEDIUM),
    ("Tools: `kiln 1.0.3`", "1.0.3", MEDIUM),
    (f"{FENCE}sh\ndocker compose -f compose.edge.yml up\n{FENCE}", "compose.edge.yml", MEDIUM),
]
# Their wording leaves doubt, which the history settles.
DOUBTED = [
    ("You will find the retries in lib/gone.py.", "lib/gone.py"),
    ("If `JobQueue` stalls, restart it.", "JobQueue"),
    ("We keep `setup.ps1` around. It needs to be removed.", "setup.ps1"),
]
FINE = [
    "Use `fetch_note` when you know the title.",
    "Recommended folders: `projects/`, `lib/gone.py`",
    "DTOs: `PipeDto` (need the Dto suffix)",
    "`old_fn` を修正",
    "修复了 `old_fn`",
    "A Maven project gets its own module.",
    "Examples\n--------\n\nStart at lib/gone.py.",
    "## Examples\n\nStart at lib/gone.py.",
    "`PascalCase` is for classes such as `OldPanel`.",
    "Stack: JUnit 5 and mocks.",
    "Hooks run through lefthook.",
    "We use React 18+.",
    "FastAPI is a framework for building APIs with Python 3.7+.",
    f"{FENCE}\nweb/\n└── pages/\n    └── +Layout.tsx\n{FENCE}",
    "`apply_patch` makes small edits.",
    "Put it in `src/your_feature.py`, next to `registerYourTool`.",
    "`GET /src/queue` lists the jobs.",
    "- `src/cache.py` caches\n- `src/app.py` starts\n- `src/reports/` - generated output",
    "❌ Redux and lib/gone.py",
    "Check with `npm run dev`.",
    "## Milestone 2\n\n`PlotUsersJob` draws them.",
    "Create reusable helpers in `gone.py`.",
    "Migration from `old_fn` is automatic.",
    "Test with `./cli/notes.py ./svc/main.py`.",
    "Each UsersJob has its own file.",
    f"{FENCE}\n├── cli/\n├── server/\n└── src/\n    └── types/  # empty\n{FENCE}",
    "Prefer `client.listen_once`.",
    "Read docs/guide.md if it is available.",
    "`UIShelfView` → `ShelfScreen`",
    "**First seen:** the spring review — `JobQueue` drops its last job.",
    "## Applied fixes\n\n- A lock around `JobQueue`",
    "Keys are UUID v4.",
    "`old_fn` を呼ばないでください。",
    "`src/billing/tax.py`の実装例",
    "Forbidden calls:\n\n- `old_fn()` leaks",
    "Removing `lib/gone.py` settles that.",
    "The check is in `src/cache.isWarm`.",
    "Compare with `origin/main` first.",
    f"{FENCE}\n├── cli/\n├── server/\n└── src/   ← kept by\n             hand.py\n{FENCE}",
    f"{FENCE}\npages/\n├── cli/notes.py\n└── svc/main.py\n{FENCE}",
    "Tools: anvil 0.4.0, forge 2.1.0 or later, kiln 1.1.9",
    f"{FENCE}sh\n./shop -f letter.md\npython your_script.py\n{FENCE}",
]


def rules(notes):
    return {f".cursor/rules/n{at}.mdc": f"{text}\n" for at, text in enumerate(notes)}


@pytest.fixture
def by_note(root, synced):
    """Write each note to a file of its own, before or after the commit that makes it false."""

    def run(notes, later=False):
        files = rules(notes)
        commit(root, "Build", KEPT | GONE | BEFORE | ({} if later else files))
        commit(root, "Tidy", AFTER, delete=list(GONE))
        if later:
            commit(root, "Write", files)
        places = [each for conflict in synced() for each in conflict.with_copies]
        return {
            text: [(c.name, c.severity) for c in places if c.memory_path.startswith(f"{path}:")]
            for path, text in zip(files, notes, strict=True)
        }

    return run


def test_each_kind_of_stale_statement_is_found(by_note):
    expected = {text: [(name, severity)] for text, name, severity in STALE}
    assert by_note(list(expected)) == expected


def test_no_look_alike_is_reported(by_note):
    assert by_note(FINE) == {text: [] for text in FINE}


@pytest.mark.parametrize("later", [False, True])
def test_doubtful_wording_counts_only_if_it_is_older_than_the_removal(by_note, later):
    expected = {text: [] if later else [(name, MEDIUM)] for text, name in DOUBTED}
    assert by_note(list(expected), later) == expected


def test_a_name_written_after_its_removal_is_not_high(by_note):
    found = by_note(["`JobQueue` runs jobs.", "Settings: `load.py`"], later=True)
    assert list(found.values()) == [[("JobQueue", MEDIUM)], []]


def test_a_note_may_shorten_a_path_that_moved_deeper_before_it(root, synced):
    commit(root, "Nest", move={"src": "shop/src"})
    commit(root, "Write", {"AGENTS.md": "Sessions are in `src/cache.py`.\n"})
    assert synced() == []


def test_a_bare_name_is_stale_if_its_file_left_a_drawn_place_or_went_to_an_archive(root, synced):
    tree = f"{FENCE}\n├── NOTES.md\n└── src/\n{FENCE}\n"
    files = {name: f"About {name}\n" for name in ("NOTES.md", "SETUP.md", "TOUR.md")}
    commit(root, "Write", files | {"AGENTS.md": f"Read SETUP.md and TOUR.md.\n\n{tree}"})
    moves = {"NOTES.md": "docs/NOTES.md", "SETUP.md": "archive/SETUP.md", "TOUR.md": "docs/TOUR.md"}
    commit(root, "Sort", move=moves)
    assert {conflict.name for conflict in synced()} == {"SETUP.md", "NOTES.md"}


def test_a_note_outside_the_project_names_its_files_and_links_to_its_own(root, note, found, home):
    commit(root, "Drop", {".gitignore": "made/\n"}, delete=["src/cache.py"])
    text = "See [style](style.md), `cache.py` and `src/made/api.py`."
    note(text, origin=Origin("claude-memory", str(home / ".claude/memory/MEMORY.md"), 1))
    assert [conflict.name for conflict in found()] == ["cache.py"]


def test_a_path_behind_a_link_does_not_hide_what_git_ignores(root, note, found):
    commit(root, "Add", {"kit/tools/old_tool.py": "a = 1\n", "src/made.py": "b = 2\n"})
    commit(root, "Drop", {".gitignore": "made.py\n"}, delete=["kit", "src/made.py"])
    (root / "kit").symlink_to("src")
    note("Run `tools/old_tool.py`, then read `src/made.py`.")
    assert [conflict.name for conflict in found()] == ["tools/old_tool.py"]


def test_another_package_manager_must_have_taken_over_the_same_folder(root, note, found):
    commit(root, "Lock", {"package-lock.json": "{}", "tools/bun.lock": "x", "pnpm-lock.yaml": "y"})
    commit(root, "Switch", delete=["package-lock.json"])
    note("Run `npm install` first.")
    assert [c.description for c in found()] == ["The project uses pnpm, no longer npm."]


def test_a_design_may_name_what_was_never_built(root, synced):
    text = "Taxes are in `src/tax.py`.\n"
    write_files(root, {"memory-bank/design/tax.md": text, "memory-bank/techContext.md": text})
    assert [(c.memory_path, c.copies) for c in synced()] == [("memory-bank/techContext.md:1", ())]


def test_archives_and_pasted_bundles_are_not_held_to_the_code(root, synced):
    commit(root, "Drop", delete=["src/cache.py"])
    text = "Sessions are in src/cache.py.\n"
    files = {"archive/v1/CLAUDE.md": text, "GEMINI.md": text + "\n" * 3_000 + "End.\n"}
    commit(root, "Write", files | {"AGENTS.md": text})
    assert [(c.memory_path, c.copies) for c in synced()] == [("AGENTS.md:1", ())]


def test_a_log_speaks_of_its_day_and_another_note_of_the_present(root, synced):
    text = "# Notes\n\n## 2025-03-04 Sessions\n\nSessions are in `src/cache.py`.\n"
    text += "\n## 2025-03-05 Mail\n\nMail goes out at night.\n"
    commit(root, "Write", {"memory-bank/audit-log.md": text, "memory-bank/techContext.md": text})
    commit(root, "Drop", delete=["src/cache.py"])
    assert [(c.memory_path, c.copies) for c in synced()] == [("memory-bank/techContext.md:5", ())]


def test_an_archived_namesake_makes_no_name_ambiguous(root, synced):
    files = {"web/urls.py": "a = 1\n", "archive/v1/urls.py": "b = 2\n"}
    commit(root, "Write", files | {"AGENTS.md": "For addresses see `urls.py`.\n"})
    assert synced() == []
    commit(root, "Add", {"admin/urls.py": "c = 3\n"})
    assert [conflict.description for conflict in synced()] == ["urls.py fits 2 places in the code."]


def test_a_name_listed_among_the_projects_own_may_be_written_after_its_last_use(root, synced):
    commit(root, "Add", {"src/steps.py": py("open_cart", "pay_cart") + "run(ship_cart)\n"})
    commit(root, "Drop", {"src/steps.py": py("open_cart", "pay_cart")})
    commit(root, "Write", {"AGENTS.md": "Steps: `open_cart`, `pay_cart` and `ship_cart`.\n"})
    assert [(c.name, c.severity) for c in synced()] == [("ship_cart", MEDIUM)]


def test_a_heading_above_several_sections_is_one_finding(root, synced):
    sections = "".join(f"### {name}\n\n{name} matters here.\n\n" for name in ("Reading", "Expiry"))
    commit(root, "Write", {"AGENTS.md": f"# Shop\n\n## Cache (`src/cache.py`)\n\n{sections}"})
    commit(root, "Drop", delete=["src/cache.py"])
    assert [(c.memory_path, c.other_places) for c in synced()] == [("AGENTS.md:3", [])]


def test_many_paths_that_never_existed_are_one_finding(root, synced):
    write_files(root, {"AGENTS.md": "".join(f"- `src/part{n}.py` does {n}\n" for n in range(10))})
    described = [conflict.description for conflict in synced()]
    assert described == ["src/part0.py, src/part1.py, src/part2.py and 7 more do not exist."]


def test_a_test_result_is_a_candidate_to_remove(root, note, found):
    moments = [
        "164 of 164 tests passed.",
        "Done: all 54 unit tests are passing.",
        "**Tests**: 217/217 passing",
        "pytest: 12 passed, 1 skipped",
    ]
    lasting = [
        "Make sure all 54 tests pass before a release.",
        'Never write "12 tests passed" without the output.',
        "After 3 failed logins the account is locked.",
        "Run the 20 tests in tests/slow nightly.",
    ]
    for number, text in enumerate([*moments, *lasting]):
        note(text, f"Note {number}")
    flagged = [c for c in found() if c.kind is ConflictKind.MOMENT]
    assert [(c.memory_says, c.severity) for c in flagged] == [(text, MEDIUM) for text in moments]
