"""Stand-ins for the agents' command lines. No test starts a real one."""

import json
import os
import shlex
import subprocess
import time
from pathlib import Path


def stand_in(home, name, script):
    """A shell script on PATH. Its last call is kept in `home` as NAME.args, .stdin and .env."""
    record = shlex.quote(str(home / name))
    program = home / "bin" / name
    program.write_text(
        f"#!/bin/sh\nprintf '%s\\n' \"$@\" > {record}.args\nenv > {record}.env\n"
        f"cat > {record}.stdin\necho >> {record}.calls\n{script}\n"
    )
    program.chmod(0o755)


def answering(home, name, answer):
    """A stand-in that gives `answer` in the envelope of the tool `name`."""
    output = {
        "gemini": json.dumps({"response": answer}, indent=2),
        "qwen": json.dumps([{"type": "system"}, {"result": answer, "is_error": False}]),
        "opencode": answer,
        "codex": answer,
        "claude": json.dumps({"result": answer, "is_error": False}),
    }[name]
    stand_in(home, name, f"printf '%s\\n' {shlex.quote(output)}")


def calls(home, name):
    record = home / f"{name}.calls"
    return len(record.read_text()) if record.exists() else 0


def wait_until(condition):
    for _ in range(1500):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("It never happened.")


def pids_in(path: Path):
    return [int(pid) for pid in path.read_text().split()] if path.exists() else []


def alive(pid):
    command = ["ps", "-o", "stat=", "-p", str(pid)]
    state = subprocess.run(command, env={"PATH": os.defpath}, capture_output=True).stdout.strip()
    return bool(state) and not state.startswith(b"Z")
