import json
import re
from random import Random

import pytest

from recall.conversations.compact import compact_transcript
from recall.model.errors import InvalidInput
from recall.model.text import escape_controls
from recall.store.projects import identify
from recall.style_skill.page import render
from recall.style_skill.reference import read_reference
from tests.conversations import samples as talk
from tests.fuzzing import ROUNDS, with_odd_bytes, with_odd_values
from tests.style_skill import samples
from tests.support import zstd

pytestmark = pytest.mark.timeout(300 + ROUNDS)
TITLES = (
    "Objective,Pending,State,Later requests,Plan,Decisions,Constraints,Files changed,Files read"
)


def damaged_transcript(folder, random):
    records = with_odd_values(random.choice((talk.claude, talk.codex, talk.gemini))(folder), random)
    indent = random.choice((None, None, 1))
    data = "\n".join(json.dumps(record, indent=indent) for record in records).encode()
    return with_odd_bytes(zstd.compress(data) if random.random() < 0.1 else data, random)


def test_a_damaged_transcript_gives_a_whole_hand_off_or_a_refusal(db, home):
    project, path, stored = identify(db, home / "shop"), home / "transcript", 0
    with db.transaction():
        for seed in range(ROUNDS):
            path.write_bytes(damaged_transcript(project.root, Random(seed)))
            try:
                details = compact_transcript(db, path, project).written.entry.details
            except InvalidInput as refusal:
                assert "holds no" in str(refusal), seed
                continue
            stored += 1
            found = re.findall("^## (.*)", details, re.MULTILINE)
            assert found == [title for title in TITLES.split(",") if title in found], seed
            assert not re.search(r"^## .*\n(?:\n|\Z)", details, re.MULTILINE), seed
            assert escape_controls(details) == details, seed
    assert stored > ROUNDS / 2


def test_a_damaged_style_reference_gives_a_page_or_a_refusal(home):
    rendered = 0
    for seed in range(ROUNDS):
        random = Random(seed)
        if seed % 3:
            document = with_odd_values(random.choice((samples.TOKENS, samples.LAYOUTS)), random)
            path, data = home / "tokens.json", json.dumps(document).encode()
        else:
            path, data = home / "theme.css", with_odd_bytes(samples.CSS.encode(), random)
        path.write_bytes(data)
        try:
            page = render("brand", read_reference(path, home), path, home)
        except InvalidInput:
            continue
        rendered += 1
        assert page.count("\n## Source\n") == 1 and "\n## Plan" not in page, seed
        assert escape_controls(page) == page, seed
    assert rendered > ROUNDS / 2
