import json
import re
from itertools import combinations, pairwise

import pytest

from recall.insight.graph import find_entity, flowchart, graph_of, neighbourhood
from recall.model.errors import InvalidInput, NotFound
from recall.model.history import USER
from recall.model.view import Filters, Scope
from recall.store import links
from recall.store.steps import step
from tests.support import add, recall

SHOP = Filters(scope=Scope("shop"))


@pytest.fixture
def ids(db):
    """api -> queue -> redis -> host, queue supersedes cron, and one link into another project."""
    kinds = {"Api": "service", "Queue": "service", "Redis": "tool", "Host": None, "Cron": None}
    ids = {name: add(db, name, category=kind, project_id="shop").id for name, kind in kinds.items()}
    ids["Mailer"] = add(db, "Mailer queue", category="Service", project_id="shop").id
    ids["Blog"] = add(db, "Blog", project_id="blog").id
    for source, relation, target in (
        ("Api", "USES", "Queue"),
        ("Api", "depends_on", "Queue"),
        ("Queue", "depends_on", "Redis"),
        ("Redis", "related", "Host"),
        ("Queue", "supersedes", "Cron"),
        ("Blog", "related", "Queue"),
    ):
        links.link(db, USER, ids[source], ids[target], relation)
    return ids


def topics(graph):
    return {node.topic for node in graph.nodes}


def test_entity_depth_and_type(db, ids):
    whole = graph_of(db, SHOP)
    assert topics(whole) == {"Api", "Queue", "Redis", "Host", "Cron"}
    text, note = flowchart(whole)
    assert note is None and text.count('|"') == 5
    assert f'e{ids["Queue"]} ==>|"supersedes"| e{ids["Cron"]}' in text

    assert topics(graph_of(db, SHOP, ids["Api"], depth=1)) == {"Api", "Queue"}
    assert topics(graph_of(db, SHOP, ids["Api"])) == {"Api", "Queue", "Redis", "Cron"}
    assert topics(graph_of(db, SHOP, ids["Blog"], depth=1)) == {"Blog", "Queue"}
    assert topics(graph_of(db, SHOP, depth=1)) == {"Api", "Queue", "Redis", "Cron"}
    assert topics(graph_of(db, SHOP, kind="SERVICE")) == {"Api", "Queue", "Mailer queue"}
    assert topics(graph_of(db, SHOP, kind="depends-on")) == {"Api", "Queue", "Redis"}
    with pytest.raises(NotFound, match="of the type 'nothing'"):
        graph_of(db, SHOP, kind="nothing")

    names = ("queue", f"#{ids['Host']}", "mail")
    assert [find_entity(db, name, SHOP) for name in names] == [
        ids[n] for n in ("Queue", "Host", "Mailer")
    ]
    with pytest.raises(InvalidInput, match="Several topics"):
        find_entity(db, "que", SHOP)
    with pytest.raises(NotFound, match="add --all"):
        find_entity(db, "Blog", SHOP)


def test_a_large_graph_is_cut_to_its_best_connected_part_within_mermaids_limits(db):
    with step(db, USER):
        chain = [add(db, "<&>" * 20).id for _ in range(200)]
        clique = [add(db, "core").id for _ in range(6)]
        for one, other in (*pairwise(chain), *combinations(clique, 2)):
            links.link(db, USER, one, other, "<" * 30)
    small = graph_of(db, SHOP, limit=6)
    assert {node.id for node in small.nodes} == set(clique)
    text, note = flowchart(small)
    assert note.startswith("Cut to the best-connected 6 of 206 entries and 15 of 214 links")
    assert f"%% {note}" in text
    text, note = flowchart(graph_of(db, SHOP, limit=200))
    drawn = text.count('["')
    assert len(text) < 50_000 and drawn < 200 and f"connected {drawn} of 206" in note


def test_a_neighbourhood_ignores_dangling_links_and_loops(db, ids):
    db.execute("PRAGMA foreign_keys = OFF")
    for target in (999, ids["Queue"]):
        db.execute(
            "INSERT INTO memory_relations(source_id, target_id) VALUES (?, ?)",
            (ids["Queue"], target),
        )
    around = neighbourhood(db, ids["Queue"])
    assert [(n.node.topic, n.wording, n.outgoing, n.further) for n in around.neighbours] == [
        ("Cron", "supersedes", True, 0),
        ("Api", "USES, depends on", False, 0),
        ("Redis", "depends on", True, 1),
        ("Blog", "related", False, 0),
    ]
    assert around.neighbours[2].beyond[0].topic == "Host"


def test_the_commands(db):
    empty = recall("viz")
    assert empty.stdout.startswith("flowchart LR\n") and "recall link ID ID" in empty.stderr

    old = add(db, 'say "hi"]\x1b[2J', created_at="2026-03-01 23:30:00")
    new = add(db, "缓存", created_at="2026-03-05 10:00:00")
    links.link(db, USER, new.id, old.id, "supersedes")
    assert 'e1["say #34;hi#34;#93;␛#91;2J"]' in recall("viz", "--entity", "缓存").stdout
    table = recall("history", env={"TZ": "Asia/Tokyo"}).stdout
    assert "\x1b" not in table and re.search(r"2026-03-02 +1 .* superseded by #2 缓存", table)
    (latest,) = json.loads(recall("history", "--json", "--since", "2026-03-03").stdout)
    assert (latest["id"], latest["supersedes"], latest["superseded_by"]) == (new.id, [old.id], [])
