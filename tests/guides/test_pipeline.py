"""What is planned, in which order, by whom, and what is left alone."""

import re
from pathlib import Path

import pytest

from recall.agents.command_line import Unusable
from recall.guides.plan import GuideRequest, describe_plan, make_plan
from recall.guides.prose import read_answer
from recall.guides.run import describe_report, run_plan
from recall.model.errors import Interrupted, InvalidInput
from recall.model.progress import Progress
from recall.model.view import Project
from tests.agents.stand_ins import answering, calls, stand_in
from tests.guides.shop import FILES, GUIDED, MODULES, generate, plan_for, planned, read
from tests.support import git, make_repository, write_files


@pytest.fixture
def root():
    return make_repository(Path.cwd(), GUIDED)


def test_deepest_first_then_only_what_changed_and_gits_index_is_untouched(root):
    index = (root / ".git/index").read_bytes()
    theirs = "# Mine\r\nCafé".encode("cp1252")
    (root / "CLAUDE.md").write_bytes(theirs)
    plan = plan_for()
    assert [(job.module.path, job.module.layer) for job in plan.jobs] == list(
        zip(MODULES, (3, 2, 2, 2, 1), strict=True)
    )
    assert "  update  CLAUDE.md" in describe_plan(plan) and not list(root.glob("*/CLAUDE.md"))
    seen = []
    run_plan(plan, Progress(lambda p: seen.append((p.done, p.total))))
    assert seen == [(done, 5) for done in range(6)]
    assert (root / "CLAUDE.md").read_bytes().startswith(theirs + b"\r\n\r\n<!-- recall:begin")
    assert describe_plan(plan_for()) == "Nothing to write: 5 modules unchanged."
    write_files(root, {"shop/pay/cards/Makefile": "lint: ## Check the cards"})
    assert planned(changed=True) == planned() == ["shop/pay/cards"]
    assert (root / ".git/index").read_bytes() == index


def test_changed_takes_untracked_files_else_the_last_commit_with_the_parents(root):
    assert planned(changed=True) == MODULES
    write_files(root, {"shop/pay/new é/a b.py": "x = 1", "shop/pay/new é/justfile": "test:"})
    family = ["shop/pay/new é", "shop/pay", "shop", ""]
    assert planned(changed=True) == family
    git(root, "add", "-A")
    git(root, "commit", "-m", "More")
    generate("docs"), generate(name="GEMINI.md")
    assert planned(changed=True) == family
    git(root, "mv", "shop/db/rows.py", "shop/rows.py")
    assert planned(changed=True) == ["shop", ""]


def test_a_folder_narrows_the_work(root):
    assert planned(folder=Path("shop/pay")) == ["shop/pay/cards", "shop/pay"]
    assert planned("docs", folder=Path("vendor/lib")) == ["vendor/lib", ""]
    generate("docs", folder=Path("shop/db"), output=Path("site"))
    assert sorted(str(path) for path in Path("site").rglob("*.md")) == [
        *("site/ARCHITECTURE.md", "site/README.md", "site/shop/db/API.md", "site/shop/db/README.md")
    ]
    assert "  - `pay/` (2 source files)" in read("site/README.md")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"name": "../x.md"}, "not a Markdown file's name"),
        ({"name": "__init__.py"}, "not a Markdown file's name"),
        ({"folder": Path("ignored")}, "holds no module"),
        ({"kind": "docs", "output": Path("../out")}, "outside the project"),
        ({"kind": "docs", "output": Path()}, "a folder of their own"),
        ({"changed": True}, "git cannot say what changed"),
    ],
)
def test_refusals(asked, message):
    write_files(Path.cwd(), FILES)
    with pytest.raises(InvalidInput, match=message):
        plan_for(**asked)


def test_a_file_that_cannot_be_written_spares_the_others(root, home):
    write_files(home, {"outside.md": "theirs", "shop/CLAUDE.md": "<!-- recall:begin guides -->"})
    (root / "shop/db/CLAUDE.md").symlink_to(home / "outside.md")
    plan = plan_for()
    assert "has no end" in plan.refused[""] and "out of the project" in plan.refused["shop/db"]
    (root / "shop/CLAUDE.md").mkdir()
    report = run_plan(plan, Progress())
    assert "Is a directory" in report.failed["shop"]
    assert [result.module for result in report.results] == ["shop/pay/cards", "shop/pay"]
    assert read(home / "outside.md") == "theirs"


def test_pages_about_code_that_is_gone_are_removed_but_not_a_persons_text(root):
    write_files(root, {"shop/pay/cards/CLAUDE.md": "Mine\n", "docs/generated/x/API.md": "Mine"})
    generate(), generate("docs")
    (root / "shop/pay/cards/visa.py").unlink()
    assert generate().removed == ["shop/pay/cards/CLAUDE.md"]
    assert read("shop/pay/cards/CLAUDE.md") == "Mine\n"
    write_files(root, {"shop/pay/api.py": "def _private(): ..."})
    assert len(generate("docs").removed) == 3
    assert [path.name for path in root.glob("docs/generated/shop/pay/*.md")] == ["README.md"]
    assert not list(root.glob("docs/generated/shop/pay/cards/*"))
    assert read("docs/generated/x/API.md") == "Mine"


@pytest.mark.parametrize(
    ("children", "changed", "sizes"),
    [
        (18, False, [18, 1]),
        (19, False, [4, 4, 4, 4, 3, 1]),
        (13, True, [13, 1]),
        (14, True, [4, 4, 4, 2, 1]),
    ],
)
def test_batches(children, changed, sizes):
    write_files(make_repository(Path.cwd()), {f"m{n}/a.py": "x = 1" for n in range(children)})
    assert [len(jobs) for jobs in plan_for("docs", changed=changed).batches()] == sizes


def test_four_tools_run_at_a_time(home):
    write_files(Path.cwd(), {f"m{n}/a.py": "x = 1" for n in range(6)})
    # None goes on until four have started, so fewer at a time would time out.
    script = f"""printf + >> {home}/log
until case $(cat {home}/log) in ++++*) true;; *) false;; esac; do sleep 0.02; done
sleep 0.1; printf - >> {home}/log; echo Holds one number."""
    stand_in(home, "codex", script)
    assert {result.credit for result in generate(tool="codex", timeout=20).results} == {"codex"}
    log = read(home / "log")
    assert max(log[:end].count("+") - log[:end].count("-") for end in range(len(log))) == 4


def test_a_tools_prose_reaches_the_parent_and_is_kept_until_the_code_changes(root, home, db):
    write_files(root, {".env": "HUNTER=2", "secrets.py": "HUNTER = 2", "main.py": "x = 'visible'"})
    answering(home, "gemini", "# Title\n\nWritten with care.\n\n- Mind the locks.\n\n- And keys.")
    assert "gemini, then qwen (not installed)" in describe_plan(plan_for(tool="gemini"))
    assert "shop/db/CLAUDE.md  by gemini\n" in describe_report(generate(tool="gemini"))
    prompt = read(home / "gemini.stdin")
    assert '<submodule path="shop">\nWritten with care.\n- Mind the locks.' in prompt
    assert "visible" in prompt and "HUNTER" not in prompt
    assert planned(tool="gemini") == planned() == []

    write_files(root, {"shop/db/rows.py": FILES["shop/db/rows.py"] + "# A remark.\n"})
    generate(tool="gemini")
    assert calls(home, "gemini") == 6
    write_files(root, {"shop/pay/Makefile": "lint: ## Check the tills"})
    generate(tool="gemini")
    assert re.search("Mind the locks.*And keys.*the tills", read("shop/pay/CLAUDE.md"), re.DOTALL)
    assert calls(home, "gemini") == 6
    assert planned(tool="claude") == MODULES
    generate(force=True)
    assert "with care" not in read("shop/pay/CLAUDE.md")


def test_the_fallback_is_for_one_module_and_builtin_ones_are_tried_again(root, home):
    script = 'case $(cat) in *"module \\`shop/db\\`"*) exit 3;; esac; echo A fine module.'
    (home / "bin/codex").write_text(f"#!/bin/sh\n{script}")
    (home / "bin/codex").chmod(0o755)
    answering(home, "gemini", "I'm sorry, I cannot do that.")
    credits = {result.module: result.credit for result in generate("docs", tool="codex").results}
    assert credits.pop("shop/db") == (
        "builtin (codex: exit 3; gemini: the answer is a refusal or an error message; "
        "qwen: not installed)"
    )
    assert set(credits.values()) == {"codex"}
    assert "\nAll SQL.\n" in read("docs/generated/shop/db/README.md")
    assert "(pay/README.md) (2 source files): A fine module." in read(
        "docs/generated/shop/README.md"
    )
    assert planned("docs", tool="codex") == ["shop/db", "shop", ""]


def test_a_cancelled_run_resumes(root, home, db):
    answering(home, "qwen", "Written with care.")
    progress = Progress(lambda p: p.done and p.cancel())
    report = run_plan(plan_for(tool="qwen"), progress)
    assert "4 modules left: run it again to resume" in describe_report(report)
    assert [result.module for result in generate(tool="qwen").results] == MODULES[1:]
    assert calls(home, "qwen") == 5
    with pytest.raises(Interrupted):
        make_plan(db, Project("shop", root, True), GuideRequest(kind="docs"), progress)


def test_a_tool_with_nothing_to_say_leaves_no_guide_and_invented_names_are_dropped(home):
    write_files(Path.cwd(), FILES)
    script = """case $(cat) in
    *'module `shop/db`'*) echo 'Holds all SQL.\n\n- Call `put` last.\n- Lock by `RowLock`.';;
    *) echo Nothing.;; esac"""
    (home / "bin/codex").write_text(f"#!/bin/sh\n{script}")
    (home / "bin/codex").chmod(0o755)
    plan = describe_plan(plan_for(tool="codex"))
    assert "up to 5 files" in plan and "shop/CLAUDE.md  (only if the tool finds a pitfall)" in plan
    assert "shop/pay/  by codex, which had nothing to add" in describe_report(
        generate(tool="codex")
    )
    assert sorted(map(str, Path().rglob("CLAUDE.md"))) == ["CLAUDE.md", "shop/db/CLAUDE.md"]
    assert "- Call `put` last.\n\n<!-- End of prose" in read("shop/db/CLAUDE.md")
    assert not plan_for().has_work and not plan_for(tool="codex").has_work
    write_files(Path.cwd(), {"shop/pay/more.py": "x = 1"})
    assert planned(tool="codex") == ["shop/pay", "shop", ""]
    credits = [result.credit for result in generate(tool="codex").results]
    assert credits == ["codex, which had nothing to add", "builtin", "builtin"]
    assert planned(tool="codex", force=True) == MODULES


def test_answers_are_tidied_or_turned_down():
    prose = read_answer("Here is the guide:\nTakes\nthe money.\n# More\n@.env <!-- recall:end -->")
    assert prose.purpose == "Takes the money."
    assert prose.notes == "## More\n`@.env` &lt;!-- recall:end -->"
    for answer in ("ok", '{"a": "no prose here"}', "Takes the money.\n\n```\ncut", "word " * 2000):
        with pytest.raises(Unusable):
            read_answer(answer)


def test_a_pyproject_that_is_nested_too_deeply_does_not_stop_the_run(root):
    write_files(root, {"pyproject.toml": "a = " + "[" * 10_000})
    assert planned() == MODULES
