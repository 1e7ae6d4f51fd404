"""Print the hooks that Codex finds, with its own keys and hashes: `codex_hooks.py PROGRAM`."""

import json
import subprocess
import sys
from pathlib import Path

_CALLS = (
    ("initialize", {"clientInfo": {"name": "test", "version": "1"}}),
    ("hooks/list", {"cwds": [str(Path.cwd())]}),
)

if __name__ == "__main__":
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.argv[1], "app-server"], **pipes) as codex:
        for method, params in _CALLS:
            call = {"id": method, "method": method, "params": params}
            print(json.dumps(call), file=codex.stdin, flush=True)
            reply = next(each for each in map(json.loads, codex.stdout) if each.get("id") == method)
        codex.communicate()
    print(json.dumps(reply["result"]["data"][0]["hooks"]))
