import json

import pytest

from recall.mcp import arguments
from recall.mcp.tools import TOOLS
from recall.model.errors import InvalidInput
from tests.mcp.serving import in_process

SAMPLES = {"string": "tactical", "integer": 500, "boolean": True}


async def test_tags_sent_as_json_text_are_stored_and_filtered_apart(db):
    async with in_process(db.path) as agent:
        await agent.call("store", topic="Pool", summary="Ten at most.", tags='["ops", "db"]')
        assert sorted(tag["name"] for tag in await agent.call("list_tags")) == ["db", "ops"]
        assert await agent.ids("search", query="pool", tags='["db", "web"]') == [1]
        assert await agent.ids("search", query="pool", tags='["web"]') == []


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_every_value_may_come_as_json_text(tool):
    fields = tool.arguments.input_schema()["properties"]
    given = {
        name: [SAMPLES[field["items"]["type"]]] * 2
        if field["type"] == "array"
        else field.get("enum", [SAMPLES[field["type"]]])[0]
        for name, field in fields.items()
    }
    as_text = {name: v if isinstance(v, str) else json.dumps(v) for name, v in given.items()}
    assert tool.arguments.parse(as_text) == tool.arguments.parse(given)


@pytest.mark.parametrize(
    "tags", ["ops, db", "['ops', 'db']", "[ops, db]", ['["ops","db"]'], json.dumps('["ops","db"]')]
)
def test_other_spellings_of_a_list(tags):
    assert arguments.SearchArguments.parse({"query": "", "tags": tags}).tags == ["ops", "db"]


def test_text_stays_text_and_half_a_list_is_refused():
    given = {"id": "3", "summary": '["a"]', "details": "null", "tags": "[wip]", "archived": "null"}
    asked = arguments.UpdateArguments.parse(given | {"related_to": "4, 5"})
    assert (asked.summary, asked.details, asked.tags) == ('["a"]', "null", ["[wip]"])
    assert (asked.archived, asked.related_to) == (None, [4, 5])
    for wrong in ({"tags": '["ops", "db"'}, {"related_to": "[true]"}, {"id": "true"}):
        with pytest.raises(InvalidInput, match=next(iter(wrong))):
            arguments.UpdateArguments.parse({"id": 3} | wrong)
