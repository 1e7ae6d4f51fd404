"""Each kind of problem, what only looks like one, and the file after its fix."""

import os

import pytest

from recall.agents.claude import default_memory_folder
from recall.mend.change import CannotMend
from recall.model.errors import EditConflict
from tests.cli.running import run
from tests.support import git, write_files

TESTING = "Run the whole suite before you push, and never skip a failing test."
MONEY = "Amounts are integers in cents, and are rounded only when they are shown."
LOGGING = "Log the order's number with every message, and never the customer's address."
RELEASES = "Tag a release only from the main branch, after the smoke tests have passed."


def paragraphs(*texts):
    return "\n\n".join(texts) + "\n"


def test_codex_cuts_one_file_and_skips_the_next(shop):
    shop.write({"AGENTS.md": ("x" * 99 + "\n") * 400, "web/AGENTS.md": "Text.\n"})
    first, second = shop.problems("codex", "web")
    assert first.startswith("AGENTS.md: cut, line 328: the rest (73 lines,")
    assert first.endswith("past the limit of 32,768 bytes for these files together")
    assert second.startswith("web/AGENTS.md: cut, line 1: the rest (1 line,")
    assert shop.problems("opencode", "web") == []


def test_a_passed_over_agents_md_is_imported(shop):
    shop.write({"CLAUDE.md": paragraphs(TESTING), "AGENTS.md": paragraphs(MONEY)})
    assert shop.problems("claude") == [
        "AGENTS.md: not loaded: Claude Code misses these instructions"
    ]
    shop.fix("claude")
    assert shop.read("CLAUDE.md") == paragraphs(TESTING, "@AGENTS.md")
    assert shop.problems("claude") == []


def test_another_agents_file_is_missed_once_and_only_by_an_agent_in_use(home, shop):
    shop.write({"CLAUDE.md": paragraphs(TESTING), "GEMINI.md": paragraphs(MONEY)})
    assert shop.problems("codex") == []
    (home / ".codex").mkdir()
    assert shop.problems("codex") == ["CLAUDE.md: not loaded: Codex misses these instructions"]
    shop.fix("codex")
    assert (shop.read("AGENTS.md"), shop.read("CLAUDE.md")) == (f"{TESTING}\n", "@AGENTS.md\n")
    assert shop.problems("codex") == shop.problems("claude") == []


def test_files_that_an_agent_cannot_read(shop):
    shop.write({".cursor/rules/a.md": TESTING, ".cursor/rules/README.md": MONEY})
    (shop.root / ".cursorrules").symlink_to("gone.md")
    assert shop.problems("cursor") == [
        ".cursorrules: dead link: it links to gone.md, which does not exist",
        ".cursor/rules/a.md: not loaded: Cursor reads only .mdc files here",
    ]
    (shop.root / "GEMINI.md").write_text(LOGGING, encoding="utf-16")
    assert shop.problems("gemini") == [
        "GEMINI.md: unreadable: it is saved as UTF-16, and Gemini CLI reads it as UTF-8"
    ]


def test_a_dead_import_follows_its_file_or_goes(shop):
    shop.write({"CLAUDE.md": "See @docs/style.md now.\n- @./gone.md\n", "guide/style.md": "Tabs."})
    assert shop.problems("claude") == [
        "CLAUDE.md: dead import, line 1: @docs/style.md leads nowhere",
        "CLAUDE.md: dead import, line 2: @./gone.md leads nowhere",
    ]
    shop.fix("claude")
    shop.fix("claude")
    assert shop.read("CLAUDE.md") == "See @guide/style.md now.\n"


def test_what_only_looks_like_an_import_is_left_alone(shop):
    text = "Ask @alice. Use @types/node, @/lib/db.ts, `@a.md`, @path/to/file.md and @local.md.\n"
    shop.write({"CLAUDE.md": text + "<!-- @b.md -->\n```\n@c.md\n```\n", ".gitignore": "local.md"})
    assert shop.problems("claude") == []


def test_an_import_from_the_wrong_folder_matters_unless_the_file_is_loaded_anyway(shop):
    text = "@.claude/rules/a.md\n@docs/b.md\n"
    shop.write({".claude/CLAUDE.md": text, ".claude/rules/a.md": TESTING, "docs/b.md": MONEY})
    shop.fix("claude")
    assert shop.read(".claude/CLAUDE.md") == "@.claude/rules/a.md\n@../docs/b.md\n"
    assert shop.problems("claude") == []


def test_an_import_that_this_agent_does_not_follow(shop):
    shop.write({"AGENTS.md": "@style.md\n", "GEMINI.md": "See @style.md.\n", "style.md": "Tabs."})
    assert shop.problems("codex") == [
        "AGENTS.md: dead import, line 1: @style.md is not loaded: Codex does not follow @ imports"
    ]
    assert shop.problems("claude") == shop.problems("cursor") == []
    shop.fix("gemini")
    assert shop.rows("gemini")["style.md"] == ("start", "imported by GEMINI.md")


def test_an_index_and_its_notes_are_brought_together(shop):
    memory = default_memory_folder(shop.root)
    note = "---\nname: Retries\ndescription: Five times\n---\nRetry five times.\n"
    index = "- [Money](money.md)\n- [Gone](gone.md)\n"
    notes = {"money.md": "See [[tax]].", "tax.md": "19%.", "my retries.md": note}
    write_files(memory, {"MEMORY.md": index, **notes})
    assert [flaw.kind for flaw in shop.flaws("claude")] == ["dead link", "in no index"]
    shop.fix("claude")
    shop.fix("claude")
    mended = "- [Money](money.md)\n- [Retries](my%20retries.md) — Five times\n"
    assert (memory / "MEMORY.md").read_text(encoding="utf-8") == mended
    assert shop.problems("claude") == []


@pytest.mark.parametrize(
    ("front", "problem", "mended"),
    [
        (
            "paths: [api/*.py]",
            "dead globs, line 2: no file matches api/*.py",
            "paths: [app/api/*.py]",
        ),
        ("globs: src/**", "always on, line 2: it is loaded whatever", "paths: src/**"),
        ("paths:\n  - **/*.py", "always on, line 3: it is", 'paths:\n  - "**/*.py"'),
    ],
)
def test_a_rule_whose_globs_do_not_work(shop, front, problem, mended):
    shop.write({".claude/rules/a.md": f"---\n{front}\n---\nText.\n", "app/api/a.py": ""})
    (found,) = shop.problems("claude")
    assert found.startswith(f".claude/rules/a.md: {problem}")
    shop.fix("claude")
    assert shop.read(".claude/rules/a.md") == f"---\n{mended}\n---\nText.\n"
    assert shop.problems("claude") == []


def test_globs_for_ignored_files_other_projects_or_another_case_are_not_dead(home, shop):
    rule = "---\npaths: [{}]\n---\nText.\n"
    write_files(home, {".claude/rules/go.md": rule.format("cmd/**")})
    shop.write({".claude/rules/a.md": rule.format("dist/**"), ".gitignore": "dist/"})
    shop.write({".claude/rules/b.md": rule.format("cart/**"), "web/Cart/view.ts": ""})
    assert shop.problems("claude") == []


def test_text_that_is_loaded_twice_is_removed_with_its_heading(shop):
    rule = paragraphs("## Tests", TESTING, "## Money", MONEY)
    shop.write({"CLAUDE.md": paragraphs(TESTING, LOGGING), ".claude/rules/a.md": rule})
    (found,) = shop.problems("claude")
    assert found.startswith(".claude/rules/a.md: twice, line 3: 1 line (~")
    shop.fix("claude")
    assert shop.read(".claude/rules/a.md").strip() == f"## Money\n\n{MONEY}"


def test_a_whole_copy_is_deleted_unless_a_file_imports_it(shop):
    shop.write(dict.fromkeys(("CLAUDE.md", ".claude/rules/a.md"), paragraphs("# Tests", TESTING)))
    shop.fix("claude")
    assert not (shop.root / ".claude/rules/a.md").exists()
    shop.write({"CLAUDE.md": paragraphs(TESTING, "@a.md"), "a.md": paragraphs(TESTING)})
    shop.fix("claude")
    assert shop.read("a.md") == ""


def test_twins_may_differ_where_one_names_its_tool(shop):
    last = "Keep every rule short, and format it as {} says."
    shop.write({"CLAUDE.md": paragraphs(TESTING, MONEY, last.format(".claude/style.md"))})
    shop.write({"AGENTS.md": paragraphs(TESTING, MONEY, last.format("docs/style.md"))})
    assert shop.problems("claude") == shop.problems("codex") == []


def test_links_in_a_circle_and_pipes_are_survived(shop):
    shop.write({"CLAUDE.md": "@AGENTS.md\n@GEMINI.md\n@" + "x" * 280 + "\n"})
    (shop.root / "AGENTS.md").symlink_to("AGENTS.md")
    os.mkfifo(shop.root / "GEMINI.md")
    assert "dead link: it links to AGENTS.md" in run("inspect").stdout


def test_repeated_text_stays_where_another_agent_or_person_needs_it(home, shop):
    write_files(home, {".claude/CLAUDE.md": paragraphs(MONEY)})
    shop.write({"CLAUDE.md": paragraphs(MONEY, TESTING, "@AGENTS.md"), "AGENTS.md": TESTING})
    found = [(flaw.kind, flaw.repairs) for flaw in shop.flaws("claude") if flaw.kind == "twice"]
    assert found == [("twice", [])] * 2


@pytest.mark.parametrize(("choice", "rest"), [(0, [RELEASES]), (1, [])])
def test_drifted_twins_are_aligned_either_way(shop, choice, rest):
    common = (TESTING, MONEY, LOGGING)
    shop.write({"AGENTS.md": paragraphs("# Agents", *common)})
    shop.write({"CLAUDE.md": paragraphs("# Claude", "Claude: think first.", *common, RELEASES)})
    os.utime(shop.root / "AGENTS.md", (0, 0))
    assert shop.problems("codex") == [
        "AGENTS.md: drifted: its twin CLAUDE.md differs: 1 line only there"
    ]
    shop.fix("codex", repair=choice)
    assert shop.read("AGENTS.md") == paragraphs("# Agents", *common, *rest)
    assert shop.read("CLAUDE.md") == paragraphs("# Claude", "Claude: think first.", *common, *rest)


def test_a_fixture_has_no_problems(shop):
    shop.write({"tests/fixtures/app/CLAUDE.md": "@./gone.md\n"})
    assert shop.rows("claude")["tests/fixtures/app/CLAUDE.md"][0] == "on-demand"
    assert shop.problems("claude") == []


@pytest.fixture
def renamed(shop):
    text = "# Shop\n\nPrices are worked out in `src/prices.py`, and nowhere else.\n"
    shop.write({"CLAUDE.md": text, "AGENTS.md": text})
    git(shop.root, "mv", "src/prices.py", "src/pricing.py")
    git(shop.root, "commit", "-qm", "Rename")
    return shop


@pytest.mark.parametrize("synced", [False, True])
def test_a_false_statement_is_mended_in_both_twins_and_keeps_the_bytes(renamed, synced):
    path = renamed.root / "AGENTS.md"
    path.write_bytes(before := b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    if synced:
        run("sync")
    (found,) = renamed.problems("claude")
    assert found.startswith("CLAUDE.md: false, line 3: src/prices.py was renamed")
    renamed.fix("claude")
    assert not synced or "no conflicts" in run("check").stderr
    assert "`src/pricing.py`" in renamed.read("CLAUDE.md")
    assert path.read_bytes() == before.replace(b"prices.py", b"pricing.py")


def test_one_cause_is_one_problem_of_a_file_with_one_fix(renamed):
    renamed.write(
        {"web/CLAUDE.md": "## A\n\nSee `src/prices.py`.\n\n## B\n\nUse `src/prices.py`.\n"}
    )
    _, nested = renamed.problems("claude")
    assert nested.endswith("is now src/pricing.py (2 times)")
    renamed.fix("claude")
    assert renamed.read("web/CLAUDE.md").count("`src/pricing.py`") == 2


def test_a_dismissed_finding_is_not_shown(renamed):
    run("sync")
    assert renamed.problems("claude")
    run("check", "--dismiss", 1, "--dismiss", 2)
    assert renamed.problems("claude") == renamed.problems("codex") == []


def test_a_statement_is_cut_out_of_every_copy_that_can_be_written(shop):
    text = "## Layout\n\nKeep modules small. The rates are in `src/prices.py`.\n"
    copilot, generated = ".github/copilot-instructions.md", f"<!-- Do not edit. -->\n\n{text}"
    shop.write({"CLAUDE.md": text, copilot: text, "AGENTS.md": generated, "src/cart.py": "A = 1"})
    git(shop.root, "rm", "-q", "src/prices.py")
    git(shop.root, "commit", "-qm", "Drop prices")
    (flaw,) = shop.flaws("claude")
    (refusal,) = shop.plan(flaw.repairs[0]).refusals
    assert "AGENTS.md says" in refusal
    shop.fix("claude")
    assert shop.read("CLAUDE.md") == shop.read(copilot) == "## Layout\n\nKeep modules small.\n"
    assert shop.read("AGENTS.md") == generated


def test_a_changed_or_generated_file_is_not_written(shop):
    shop.write({"CLAUDE.md": "@./gone.md\n"})
    (flaw,) = shop.flaws("claude")
    shop.write({"CLAUDE.md": "<!-- Generated by a tool. Do not edit. -->\n@./gone.md\n"})
    with pytest.raises(EditConflict, match="changed since it was inspected"):
        shop.plan(flaw.repairs[0])
    with pytest.raises(CannotMend, match="generated from"):
        shop.fix("claude")
