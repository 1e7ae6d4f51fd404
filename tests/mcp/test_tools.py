import json
import sqlite3
from contextlib import closing

from recall.mcp.replies import MAX_BYTES
from recall.model.history import USER
from recall.store import entries, history, links, metadata
from recall.store.projects import identify
from recall.store.undo import undo
from tests.mcp.serving import in_process
from tests.support import add, make_repository

TOKEN = "ghp_" + "q7Rw2Zk9Lm4V" * 3


async def test_the_listing_suits_every_host(db):
    async with in_process(db.path) as agent:
        tools = {tool.name: tool for tool in (await agent.client.list_tools()).tools}
        assert '"shop"' in agent.client.instructions
    reading = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
    destructive = {name for name, tool in tools.items() if tool.annotations.destructive_hint}
    assert reading == {
        *(f"memory_{name}" for name in ("search", "recall", "ask", "list_tags", "stats")),
        *("conversation_search", "conversation_read"),
    }
    assert destructive == {"memory_update", "memory_delete"}
    assert tools.keys() - reading - destructive == {"memory_store", "memory_link"}
    assert tools["memory_store"].input_schema["required"] == ["topic", "summary", "tags"]
    for tool in tools.values():
        assert len(tool.description.encode()) < 2_048
        assert all(
            isinstance(field["type"], str) for field in tool.input_schema["properties"].values()
        )
    assert tools["memory_recall"].input_schema["properties"]["id"]["minimum"] == 0


async def test_searching_and_listing_narrow_as_asked(db):
    async with in_process(db.path) as agent:
        await agent.store("Cache", "Redis cache.", ["api"], project_id="shop", category="decision")
        await agent.store("Cache keys", "Prefix cache keys.", ["ops"], project_id="billing")
        await agent.store("Warm", "Warm the cache.", ["docs"], importance="Tactical")

        assert sorted(await agent.ids("search", query="cache")) == [1, 2, 3]
        assert sorted(await agent.ids("search", query="cache", project_id="shop")) == [1, 3]
        assert sorted(await agent.ids("search", query="cache", tags=["API", "ops"])) == [1, 2]
        assert await agent.ids("search", query="cache", category="decision") == [1]
        assert await agent.ids("recall", importance="tactical", topic=None) == [3]
        assert await agent.ids("recall", id="2") == [2]
        assert await agent.ids("search", query='"unclosed AND (') == []
        assert (await agent.call("search", query="redsi"))[0]["searched_for"] == "redis"
        assert (await agent.call("stats", project_id="billing"))["total_entries"] == 2

        result = await agent.result("search", query="cache", limit=2)
        assert result.structured_content == {
            "entries": json.loads(result.content[0].text),
            "total": 3,
        }
        context = await agent.result("recall", format="context", project_id="shop", limit=1)
        assert context.structured_content["entry_ids"] == [1]
        assert context.structured_content["left_out"] == 1

        answer = await agent.result("ask", question="Which cache do we use?")
        assert "## Structured Data" in answer.content[0].text
        assert {item["path"] for item in answer.structured_content["evidence"]} <= {
            "recall:#1",
            "recall:#3",
        }
        assert answer.structured_content["evidence"]


async def test_an_agents_changes_are_signed_and_can_be_undone(db):
    async with in_process(db.path, "claude-code") as agent:
        old, new = await agent.store("Old"), await agent.store("New", details="Why.")
        assert new["agent"] == "claude"
        linked = await agent.call("link", source_id=2, target_id=1, relation_type="supersedes")
        assert linked["related_entries"][0]["relation_type"] == "supersedes"
        assert "**Old**" not in await agent.text("recall", format="context")

        await agent.call("delete", id=old["id"])
        restored = await agent.call("update", id=1, archived=False, project_id="billing")
        assert (restored["archived_at"], restored["project_id"]) == (None, "billing")

        await agent.call("update", id=2, summary="Overwritten.", details="", tags="a, b")
        await agent.call("delete", id=2, permanent=True)
        assert await agent.ids("recall", include_archived=True) == [1]

    log = [(r.action, r.actor.name, r.unreviewed) for r in history.revisions(db, 2, limit=2)]
    assert log == [("deleted", "claude", True), ("edited", "claude", True)]
    undo(db, USER)
    assert (entries.get(db, 2).details, entries.get(db, 2).tags) == (None, ("a", "b"))
    undo(db, USER)
    assert (entries.get(db, 2).details, entries.get(db, 2).tags) == ("Why.", ("api",))
    assert [link.target_id for link in links.links_from(db, 2)] == [1]


async def test_a_bad_call_says_why_and_changes_nothing(db):
    add(db, "Kept")
    before = metadata.last_change(db)
    note = {"topic": "T", "summary": "S", "tags": ["a"]}
    async with in_process(db.path) as agent:
        for tool, arguments, reason in [
            ("store", note | {"tags": [" "]}, "at least one tag"),
            ("store", {"topic": "T"}, "summary: Field required"),
            ("store", note | {"topic": "x" * 501}, "limit is 500"),
            ("store", note | {"importance": "urgent"}, "'strategic'"),
            ("update", {"id": 1, "text": "x"}, "Nothing to change"),
            ("update", {"id": 1, "summary": "New", "related_to": [9]}, "no entry #9"),
            ("link", {"source_id": 1, "target_id": 1}, "itself"),
            ("delete", {"id": True}, "should be a number"),
            ("recall", {"id": 2**70}, "less than"),
            ("search", {"query": "a", "limit": 0}, "limit"),
            ("search", {"query": "a" * 4_001}, "4,000"),
        ]:
            assert reason in await agent.refusal(tool, **arguments)
    assert metadata.last_change(db) == before


async def test_secrets_are_masked_on_the_way_in_and_on_every_way_out(db):
    with closing(sqlite3.connect(db.path)) as other, other:
        sql = "INSERT INTO memory_entries(topic, summary, details, source) VALUES (?1, ?1, ?1, ?1)"
        other.execute(sql, (f"deploy {TOKEN}",))
        other.execute("INSERT INTO memory_tags(name, description) VALUES (?1, ?1)", (TOKEN,))
        other.execute("INSERT INTO memory_entry_tags VALUES (1, 1)")
    async with in_process(db.path) as agent:
        stored = await agent.store("Mine", f"Use {TOKEN}.")
        assert stored["masked"] == ["GitHub token"]
        assert entries.get(db, 2).summary == "Use [masked GitHub token]."
        for tool, arguments in [
            ("search", {"query": "deploy"}),
            ("recall", {"id": 1, "details_offset": 9}),
            ("recall", {"format": "context"}),
            ("update", {"id": 2, "related_to": [1]}),
            ("ask", {"question": "How do we deploy?"}),
            ("list_tags", {}),
            ("stats", {}),
        ]:
            whole = (await agent.result(tool, **arguments)).model_dump_json()
            assert "GitHub token]" in whole
            assert TOKEN[8:] not in whole


async def test_a_large_reply_keeps_every_hit(db):
    long_text = '缓存 "quoted"\n' * 20_000
    for number in range(40):
        add(db, f"Cache {number}", "cache " * 1_500, details=long_text if number == 1 else "Short.")
    add(db, "Cache plan", details=long_text)
    async with in_process(db.path) as agent:
        text = await agent.text("recall", limit=3)
        assert MAX_BYTES * 0.95 < len(text.encode()) <= MAX_BYTES
        assert [hit.get("truncated") for hit in json.loads(text)] == [True, None, None]

        text = await agent.text("search", query="cache", limit=50)
        assert len(json.loads(text)) == 41
        assert len(text.encode()) <= MAX_BYTES

        read = ""
        while True:
            (entry,) = await agent.call("recall", id=41, details_offset=len(read))
            read += entry["details"].removesuffix("…")
            if not entry.get("truncated"):
                break
        assert read == long_text


async def test_accesses_are_counted_but_a_lock_holds_up_no_reply(db):
    for topic in ("Redis", "Postgres"):
        add(db, topic)
    async with in_process(db.path) as agent:
        await agent.call("search", query="redis")
        with db.transaction():
            assert await agent.ids("search", query="redis") == [1]
            assert await agent.ids("recall", id=1) == [1]
        await agent.text("recall", format="context")
        await agent.call("list_tags")
    assert [entry.access_count for entry in entries.many(db, [1, 2])] == [4, 1]


async def test_the_folders_name_means_its_project(db, home, monkeypatch):
    identify(db, make_repository(home / "acme" / "api"))
    (make_repository(home / "globex" / "api") / "src").mkdir()
    add(db, "Acme's", project_id="api")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(home / "globex" / "api" / "src"))
    async with in_process(db.path) as agent:
        for name in ("api", "src"):
            assert (await agent.store(name, project_id=name))["project_id"] == "globex/api"
        assert await agent.ids("recall", project_id="api") == [3, 2]


async def test_an_agent_that_recall_started_can_only_read(db, monkeypatch):
    add(db, "Kept")
    monkeypatch.setenv("RECALL_NESTED", "1")
    async with in_process(db.path) as agent:
        assert "read-only" in await agent.refusal("store", topic="T", summary="S", tags=["a"])
        assert "read-only" in await agent.refusal("delete", id=1)
        assert await agent.ids("recall") == [1]
