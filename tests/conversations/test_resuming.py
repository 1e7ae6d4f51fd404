"""Going on with a conversation, through stand-ins for the agents' programs."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.conversations.homes import AGENTS, agent, person, put
from tests.support import recall

HOSTILE = "Fix $(touch pwned) and `touch pwned`; it's urgent"


def stand_in(home, name, code=0):
    """Make a program that records its folder and arguments, and return a reader of those."""
    record = home / f"{name}.json"
    (program := home / "bin" / name).write_text(
        f"#!{sys.executable}\nimport json, os, sys\n"
        f"json.dump([os.getcwd(), *sys.argv[1:]], open({str(record)!r}, 'w'))\nsys.exit({code})\n"
    )
    program.chmod(0o755)
    return lambda: json.loads(record.read_text())


@pytest.mark.parametrize(
    ("name", "flag"), [*zip(AGENTS, ("--resume", "resume", "--resume", "--session"), strict=True)]
)
def test_it_resumes_in_its_own_agent_and_folder(kept, home, name, flag):
    (folder := home / "it's; a $folder").mkdir()
    kept.put([person("Hello")], name=name, folder=folder)
    kept.sync()
    started = stand_in(home, name, code=3)
    recall("resume", "0000", code=3)
    assert started() == [str(folder), flag, kept.id(1)]


def test_another_agent_gets_the_hand_off_as_one_argument_also_when_printed(kept, home):
    kept.put([person(HOSTILE), agent("Done.")])
    kept.sync()
    started = stand_in(home, "codex")
    recall("resume", "0000", "--in", "codex")
    folder, *_, prompt = given = started()
    assert folder == str(kept.folder) and HOSTILE in prompt
    line = recall("resume", "0000", "--in", "codex", "--print").stdout
    subprocess.run(line, shell=True, check=True, cwd=home)
    assert started() == given and shlex.split(line)[-1] == prompt
    assert not list(home.rglob("pwned"))


def test_what_cannot_be_resumed_says_why_and_what_to_do(kept, home):
    path = kept.put([person("Hello")])
    kept.put([person("Hello")], 2, folder=home / "gone")
    put(home, "opencode", kept.folder, [person("Hello")], session="--yolo")
    kept.sync()

    def refusal(start):
        return recall("resume", "--", start, code=1).stderr

    assert "'claude' is not installed" in refusal("00000001")
    assert "its folder is not here" in refusal("00000002")
    assert "no agent gives such an id" in refusal("--yolo")
    path.unlink()
    assert "recall resume 00000001 --in claude" in refusal("00000001")
