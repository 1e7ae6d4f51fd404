"""Running a command in a new network namespace that holds the mock model and nothing else.

`python -m tests.real_agents.enclosure` checks that this machine can make one.
"""

import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

from tests.real_agents.mock_model import MockModel

_ROOT = Path(__file__).resolve().parents[2]
_SECONDS = 150
_SET_FLAGS, _UP = 0x8914, 1


class NoNamespace(Exception):
    pass


def run(command, folder, environment, steps=(), aside="A title", tokens=9):
    """Return the command's `code`, `stdout` and `stderr`, and the `requests` that the model got."""
    unshare = shutil.which("unshare", path=os.defpath)
    if unshare is None:
        raise NoNamespace("there is no unshare program")
    # With a namespace for processes too, whatever an agent leaves running ends with it.
    flags = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    flags += ["--map-root-user"] if os.geteuid() else []
    job = [list(map(str, command)), str(folder), environment, list(steps), aside, tokens]
    done = subprocess.run(
        [unshare, *flags, sys.executable, "-m", __spec__.name, "inside"],
        input=json.dumps(job),
        cwd=_ROOT,
        env={},
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode and done.stderr.startswith("unshare"):
        raise NoNamespace(done.stderr.strip())
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal():
    """Say why no agent can be run here, or return None."""
    try:
        run(["/bin/sh", "-c", ":"], _ROOT, {})
    except NoNamespace as error:
        return f"No agent was run, because a network namespace cannot be made here: {error}."
    return None


def _inside():
    import fcntl

    command, folder, environment, *script = json.load(sys.stdin)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    model = MockModel(*script)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    done = subprocess.run(
        ["/usr/bin/env", "-i", *(f"{name}={text}" for name, text in environment.items()), *command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=_SECONDS,
    )
    outcome = {"code": done.returncode, "stdout": done.stdout, "stderr": done.stderr}
    json.dump(outcome | {"requests": model.requests}, sys.stdout)


if __name__ == "__main__":
    sys.exit(_inside() if sys.argv[1:] == ["inside"] else refusal())
