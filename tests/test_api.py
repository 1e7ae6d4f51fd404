import json
import re

import pytest

import recall
from tests import support


def test_the_offered_names():
    offered = {name: getattr(recall, name) for name in recall.__all__}
    assert set(offered) == {"Entry", "Hit", "Importance", "Memory", "RecallError", "__version__"}
    assert not hasattr(recall, "Draft")


def test_the_manuals_example_works_on_the_commands_store(capsys):
    manual = (support.ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert capsys.readouterr().out == (
        "1 Webhook retries\n"
        "# Memory Context\n\n## Operational\n- **Webhook retries** (api): Retry five times.\n"
    )
    (entry,) = json.loads(support.recall("search", "is:new", "--json").stdout)
    assert (entry["agent"], entry["project_id"]) == ("nightly-script", "shop")


def test_failures_are_recall_errors(home):
    with recall.Memory(home / "other.db") as memory:
        entry = memory.add("Topic", "Summary.", tags="one tag", importance="strategic")
        assert memory.get(entry.id).tags == ("one tag",)
        for call in (
            lambda: memory.get(99),
            lambda: memory.get(10**30),
            lambda: memory.add("Topic", "Summary.", importance="urgent"),
            lambda: memory.search("x" * 5000),
        ):
            with pytest.raises(recall.RecallError):
                call()
