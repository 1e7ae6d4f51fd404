"""Which files each agent loads, when and why, and how the command prints that."""

import json

from recall.agents.claude import default_memory_folder
from recall.inspection.run import TOOL_TOKENS
from recall.model.text import estimate_tokens
from tests.cli.running import run
from tests.mcp.serving import in_process
from tests.support import write_files

FILES = {
    "CLAUDE.md": "Read @docs/style.md first.\n",
    "docs/style.md": "Use tabs.\n",
    "AGENTS.md": "See CLAUDE.md.\n",
    "web/CLAUDE.md": "Use the design tokens.\n",
    "web/AGENTS.md": "See CLAUDE.md.\n",
    ".claude/rules/py.md": '---\npaths: ["src/**"]\n---\nType everything.\n',
    ".cursor/rules/ask.mdc": "---\ndescription: Releases\n---\nTag first.\n",
    "MEMORY.md": "A tip.\n",
}


def test_claudes_files_come_in_order_with_their_reasons(home, shop):
    shop.write(FILES)
    write_files(home, {".claude/CLAUDE.md": "Be brief.\n"})
    assert list(shop.rows("claude").items()) == [
        ("~/.claude/CLAUDE.md", ("start", "your own, for every project")),
        ("CLAUDE.md", ("start", "the project's instructions")),
        ("docs/style.md", ("start", "imported by CLAUDE.md")),
        (".claude/rules/py.md", ("on-demand", "for src/**")),
        ("web/CLAUDE.md", ("on-demand", "once it reads a file in web/")),
        ("AGENTS.md", ("never", "it takes CLAUDE.md instead")),
        ("web/AGENTS.md", ("never", "it takes web/CLAUDE.md instead")),
        (".cursor/rules/ask.mdc", ("never", "Claude Code does not read .cursor/rules")),
        ("MEMORY.md", ("never", "no agent loads a MEMORY.md from a project's root")),
    ]
    assert shop.problems("claude") == []


def test_the_same_files_reach_the_other_agents_differently(shop):
    shop.write(FILES)
    assert shop.rows("codex")["web/AGENTS.md"] == ("never", "only when it is started in web/")
    assert shop.rows("codex", "web")["web/AGENTS.md"] == ("start", "the instructions for web/")
    assert shop.rows("opencode")["web/AGENTS.md"][0] == "on-demand"
    assert {when for when, _ in shop.rows("gemini").values()} == {"never"}
    on_request = ("on-demand", "when its description fits the task")
    assert shop.rows("cursor")[".cursor/rules/ask.mdc"] == on_request


def test_json_has_the_cut_and_our_own_brief_and_tools(shop):
    write_files(default_memory_folder(shop.root), {"MEMORY.md": "- A line.\n" * 230})
    run("add", "Retries", "Retry webhooks five times.")
    run("setup", "claude")
    index, brief, tools = json.loads(run("inspect", "claude", "--json").stdout)
    assert index == {
        "agent": "claude",
        "path": str(default_memory_folder(shop.root) / "MEMORY.md"),
        "when": "start",
        "reason": "the index of its own memory",
        "tokens": estimate_tokens("- A line.\n" * 200),
        "cut_after_line": 200,
        "problems": index["problems"],
    }
    (problem,) = index["problems"]
    assert problem.startswith("cut, line 201: the rest (30 lines, ~")
    given = json.loads(run("hook", "--agent", "claude", input="{}").stdout)
    text = given["hookSpecificOutput"]["additionalContext"]
    assert "Retry webhooks" in text
    assert (brief["path"], brief["when"], brief["tokens"]) == (None, "start", estimate_tokens(text))
    assert (tools["path"], tools["when"]) == (None, "on-demand")


def test_the_text_names_a_shared_problem_once_and_no_store_is_made(home, shop):
    shop.write({"AGENTS.md": "@docs/gone.md\n", "a\x1b[2J/AGENTS.md": "Text.\n"})
    printed = run("--db", home / "new.db", "inspect").stdout
    assert printed.count("@docs/gone.md leads nowhere") == 1
    assert "1 problem as under Claude Code" in printed
    assert "\x1b" not in printed
    assert not (home / "new.db").exists()


def test_a_secret_or_outside_file_is_named_but_not_opened(home, shop):
    write_files(home, {"private.md": "Private."})
    shop.write({"CLAUDE.md": "@.env\n@../private.md\n", ".env": "A=1"})
    rows = {row.name: row for row in shop.inspect("claude").rows}
    assert (rows[".env"].when, rows[".env"].text) == ("start", "")
    assert (rows["~/private.md"].when, rows["~/private.md"].text) == ("never", "")


async def test_the_stated_size_of_our_tools_is_near_the_truth(db):
    async with in_process(db.path) as agent:
        tools = (await agent.client.list_tools()).tools
    fields = {"name", "description", "input_schema"}
    size = sum(estimate_tokens(tool.model_dump_json(include=fields)) for tool in tools)
    assert 0.8 < TOOL_TOKENS / size < 1.25, f"set TOOL_TOKENS to about {size}"
