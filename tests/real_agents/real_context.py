"""What reaches the model at the start: the agent's own files, and our brief beside them."""

import pytest

from tests.support import add, write_files

PERSONAL = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md")
ABOVE = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
SHARED = ("shop/AGENTS.md", "shop/MEMORY.md", "shop/docs/imported.md", "shop/billing/AGENTS.md")
OWN = ("shop/CLAUDE.md", "shop/GEMINI.md", "shop/billing/CLAUDE.md", "shop/billing/GEMINI.md")
LAYOUTS = {
    "shared": (*PERSONAL, *SHARED, "GEMINI.md"),
    "all": (*PERSONAL, *ABOVE, *SHARED, *OWN, "shop/CLAUDE.local.md", "shop/.claude/rules/db.md"),
}
WORDS = (
    "alder birch cedar damson elder fir gorse hazel ivy juniper kauri larch maple nettle oak pine"
)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_brief_and_inspect_agree_with_what_arrives(agent, db, home, layout):
    marks = {
        name: f"{word}mark" for name, word in zip(LAYOUTS[layout], WORDS.split(), strict=False)
    }
    texts = {name: f"# On {mark[:-4]}\n\nAlways {mark}.\n" for name, mark in marks.items()}
    for name in ("shop/CLAUDE.md", "shop/GEMINI.md"):
        if name in texts:
            texts[name] += "\n@docs/imported.md\n"
    # Codex's limit holds for the project's files alone, however long the user's is.
    texts[".codex/AGENTS.md"] += f"\n<!-- {'padding ' * 5_000}-->\n"
    write_files(home, texts)
    add(db, "Deploys", "We deploy on Tuesdays.", project_id="shop")
    agent.recall("sync")
    agent.wire()
    outcome = agent.ask("Hello", agent.read("billing/refunds.py"))
    brief = agent.recall("hook", "--last").stdout

    assert outcome.last.count("# Memory Context") == outcome.last.count("on Tuesdays") == 1
    assert brief.strip().split("\n")[-1] in outcome.first.replace("&lt;", "<").replace("&gt;", ">")
    assert [name for name, mark in marks.items() if outcome.first.count(mark) > 1] == []

    def loaded(text):
        return {name for name, mark in marks.items() if text.count(mark) > brief.count(mark)}

    rows = agent.recall_json("inspect", agent.name)
    said = {
        when: {
            name
            for name in marks
            for row in rows
            if (row["path"], row["when"]) == (str(home / name), when)
        }
        for when in ("start", "on-demand")
    }
    assert loaded(outcome.first) == said["start"] != set()
    assert loaded(outcome.last) - loaded(outcome.first) == said["on-demand"]
    assert [row["when"] for row in rows if row["path"] is None].count("start") >= 1


def test_a_filed_tip_arrives_once(agent):
    said = agent.recall("tips", "Restart the zebra worker first", "--file").stderr
    agent.recall("sync")
    agent.wire()
    first = agent.ask("Hi").first
    is_loaded = agent.name in said.lower().rpartition(" too")[2]
    assert ("## Tips" in first) == is_loaded
    assert ("zebra" in agent.recall("hook", "--last").stdout) != is_loaded
