"""What holds for every command: help, exit codes, hostile text, pipes and what gets loaded."""

import json
import os
import shlex
import subprocess

import pytest

from recall import __version__
from recall.cli.main import COMMANDS
from recall.system.config import config_path
from tests.cli.running import run
from tests.support import RECALL, add, recall, write_files

NAMES = [name for group in COMMANDS.values() for name in group]


def test_version_and_help():
    assert recall("--version").stdout == f"recall {__version__}\n"
    short, page = run("--help").stdout, run("--help-all").stdout
    assert set(NAMES) <= set(short.split()) and len(short.splitlines()) <= 30
    assert "Start with:\n  sync " in short
    assert all(f"\n{title}:\n" in page for title in COMMANDS) and "...\n  " not in page
    for name in NAMES:
        assert f"\n  {name} " in page
        assert run(name, "-h").stdout.startswith(f"Usage: recall {name} "), name


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("serach x", 2, "Did you mean 'search'?"),
        ("search --jsno", 2, "Did you mean '--json'?"),
        ("context --hard", 2, "put -- first"),
        ("search --limit 0", 2, "--limit"),
        ("search --since soon", 2, "use a span such as 7d"),
        ("search --all --global", 2, "only one of"),
        ("context --budget 5", 2, "--budget"),
        ("show twelve", 2, "not an entry's id"),
        ("show 99999999999999999999", 2, "not an entry's id"),
        ("search --db x", 2, "--db goes before the command"),
        ("show 1 --db=x", 2, "recall --db PATH show"),
        ("add -t Topic", 2, "No such option '-t'"),
        ("add Topic", 2, "SUMMARY"),
        ("add a b --importance urgent", 2, "strategic"),
        ("add a b --project p --global", 2, "only one of"),
        ("add ' ' b", 1, "topic is empty"),
        pytest.param("search " + "x" * 4001, 1, "4,000", id="long query"),
        *(
            (f"{name} 7", 1, "no entry #7")
            for name in ("show", "edit", "archive", "restore", "log")
        ),
        ("link 7 8", 1, "no entry #7"),
        ("undo", 1, "nothing to undo"),
    ],
)
def test_a_failure_names_its_cause_on_stderr(db, arguments, code, cause):
    done = run(*shlex.split(arguments), code=code)
    assert (done.stdout, cause in done.stderr.splitlines()[-1]) == ("", True)


@pytest.mark.parametrize(
    "text", ["see [/api/users]", "list[str] and app/[id]/page.tsx", "[/", "a\x1b[2Jb\x9b2J\x07"]
)
def test_stored_text_is_shown_literally_and_never_steers_the_terminal(db, text):
    shown = text.replace("\x1b", "␛").replace("\x9b", "\ufffd").replace("\x07", "␇")
    commands = [("add", text, text, "--tag", text, "--project", text), ("archive", 1), ("undo",)]
    commands += [(name, "--project", text) for name in ("search", "tags", "context", "stats")]
    for arguments in (*commands, ("show", 1), ("log",), ("search", text, "--project", "x" + text)):
        output = run(*arguments, color=True).output
        assert shown in output
        assert not any(control in output for control in ("\x1b[2J", "\x9b", "\x07"))
    printed = run("show", 1, "--json").stdout
    assert printed.isascii() and json.loads(printed)[0]["topic"] == text


def test_colour_is_for_terminals_and_obeys_no_color(db):
    add(db, "Topic")
    assert "\x1b[" in run("search", color=True).stdout
    assert "\x1b[" not in run("search", color=True, env={"NO_COLOR": "1"}).stdout


def test_any_locale_and_undecodable_arguments():
    ascii_only = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    assert "缓存 \ufffd" in recall("add", "缓存 \udcff", "Summary", env=ascii_only).stdout


def test_a_closed_pipe_is_no_failure_but_a_full_device_is(db):
    add(db, "Topic")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*RECALL, "context"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    if os.path.exists("/dev/full"):  # noqa: PTH110
        done = subprocess.run(
            f"{shlex.join(RECALL)} context > /dev/full", shell=True, capture_output=True
        )
        assert (done.returncode, done.stderr) == (1, b"Error: No space left on device.\n")


def test_a_deleted_current_folder(db, home):
    (home / "shop").rmdir()
    assert "current folder has been deleted" in run("search", code=1).stderr


def test_a_bad_config_is_named_and_the_command_still_works(db):
    write_files(config_path().parent, {"config.toml": "budget = 300\ntheme = 3\n"})
    done = run("context", "--json")
    assert json.loads(done.stdout)["budget"] == 300
    assert done.stderr == f"{config_path()}: 'theme' must be text in quotes; it is ignored.\n"


def test_a_real_shell_completes_commands_and_values(home):
    (home / "bin/recall").write_text(f'#!/bin/sh\nexec {shlex.join(RECALL)} "$@"\n')
    (home / "bin/recall").chmod(0o755)
    script = """
        eval "$(recall completion bash)"
        COMP_WORDS=(recall arc) COMP_CWORD=1; _recall_completion recall
        COMP_WORDS=(recall search --importance t) COMP_CWORD=3; _recall_completion recall
        echo "${COMPREPLY[@]}"
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert done.stdout == "archive tactical\n"
    assert "#compdef recall" in run("completion", "zsh").stdout
    assert "--command recall" in run("completion", "fish").stdout


SLOW = {"textual", "mcp", "asyncio", "aiosqlite", "onnxruntime", "tree_sitter", "yaml", "tomlkit"}


@pytest.mark.parametrize(
    ("arguments", "also_unused"),
    [
        ("--help", {"sqlite3", "numpy", "rich"}),
        ("add Topic Summary", {"numpy", "rich", "recall.search", "recall.sources"}),
        ("context", {"numpy", "rich", "recall.search", "recall.sources"}),
        ("search topic --json", {"rich", "recall.sources", "recall.ask"}),
    ],
)
def test_a_command_loads_only_what_it_uses(db, arguments, also_unused):
    report = recall(*arguments.split(), env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "click" in loaded
    assert loaded & (SLOW | also_unused) == set()
