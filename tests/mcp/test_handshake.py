"""The answers that are given before the SDK has loaded, against those of the SDK alone."""

import json
import subprocess
import sys

import pytest
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from recall.mcp.tools import TOOLS
from tests.mcp.test_server import HELLO, replies
from tests.support import recall

INITIALIZED = {"method": "notifications/initialized"}
NOTE = {"topic": "Queue", "summary": "Jobs run on Redis.", "tags": ["jobs"]}
# `recall mcp` whose SDK never finishes loading, and which ends with its input.
WITHOUT_SDK = """
import os, sys, threading
from recall.cli.main import main

class Stuck:
    def find_spec(self, name, *_):
        if name in ("mcp", "mcp_types", "asyncio"):
            for thread in set(threading.enumerate()) - {threading.current_thread()}:
                thread.join()
            os._exit(0)

sys.meta_path.insert(0, Stuck())
main()
"""


def hello(version, **more):
    return {"method": "initialize", "params": HELLO | {"protocolVersion": version} | more}


def stateless(method, version=MODERN_PROTOCOL_VERSIONS[-1], **params):
    meta = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": HELLO["clientInfo"]}
    meta = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
    return {"method": method, "params": {"_meta": meta, **params}}


def text_of(messages):
    numbered = (
        each if each is INITIALIZED else {"id": n} | each for n, each in enumerate(messages)
    )
    return "".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in numbered)


def early_answers(messages):
    command = [sys.executable, "-c", WITHOUT_SDK, "mcp"]
    return replies(
        subprocess.run(command, input=text_of(messages), capture_output=True, text=True, check=True)
    )


def sdk_answers(messages):
    """An empty line is no plain opening, and the SDK does not see it."""
    return replies(recall("mcp", stdin="\n" + text_of(messages)))


@pytest.mark.parametrize(
    "opening",
    [
        *([hello(v), INITIALIZED, {"method": "tools/list"}] for v in HANDSHAKE_PROTOCOL_VERSIONS),
        *(
            [stateless("server/discover", version), stateless("tools/list", version)]
            for version in MODERN_PROTOCOL_VERSIONS
        ),
    ],
)
def test_each_version_of_the_sdk_is_answered_without_it_as_it_would(opening):
    early = early_answers(opening)
    assert early == sdk_answers(opening)
    assert [tool["name"] for tool in early[len(opening) - 1]["result"]["tools"]] == list(TOOLS)


@pytest.mark.parametrize(
    ("opening", "answered"),
    [
        ([hello("1999-01-01")], []),
        ([hello("2025-06-18", clientInfo={"name": 5})], []),
        ([{"method": "tools/list"}], []),
        ([stateless("server/discover", "2099-01-01")], []),
        ([hello("2025-06-18"), hello("2025-06-18")], [0]),
        ([hello("2025-06-18"), stateless("tools/list")], [0]),
        ([hello("2025-06-18"), {"method": "tools/list", "params": {"cursor": 5}}], [0]),
        ([stateless("server/discover"), hello("2025-06-18")], [0]),
        ([stateless("server/discover"), {"method": "tools/list"}], [0]),
    ],
)
def test_any_other_opening_is_left_to_the_sdk(opening, answered):
    assert list(early_answers(opening)) == answered


def test_the_sdk_knows_the_client_and_the_protocol_and_answers_nothing_twice():
    call = {"method": "tools/call", "params": {"name": "memory_store", "arguments": NOTE}}
    sent = [hello("2025-06-18"), INITIALIZED, {"method": "tools/list"}, call]
    done = recall("mcp", stdin=text_of([*sent, stateless("tools/list")]))
    assert sorted(json.loads(line)["id"] for line in done.stdout.splitlines()) == [0, 2, 3, 4]
    assert "error" in replies(done)[4]
    assert json.loads(recall("show", 1, "--json").stdout)[0]["agent"] == "raw"
