"""The screen as a process: in tmux, between pipes, and without a terminal."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time

import pytest

from recall.model.entry import Importance
from recall.system.config import data_dir
from tests.support import RECALL, add

if sys.platform == "win32":
    pytest.skip("needs a pseudo-terminal", allow_module_level=True)

from tests.ui.terminal import Terminal


@pytest.fixture
def shop(db):
    add(db, "Webhook retries", "Retry 5 times.", importance=Importance.STRATEGIC, tags=["api"])
    add(db, "Money", "Integer cents.")
    return db


SUMMARY = "# Memory Context\n\n## Strategic\n- **Webhook retries** (api): Retry 5 times."


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_typing_a_few_letters_and_copying_in_tmux(shop, monkeypatch):
    monkeypatch.setenv("SSH_TTY", "/dev/pts/0")  # so that no test touches a real clipboard
    with tempfile.TemporaryDirectory() as folder:  # short enough for a socket's name

        def tmux(*arguments):
            command = ["tmux", "-u", "-S", f"{folder}/tmux", *arguments]
            return subprocess.run(command, capture_output=True, encoding="utf-8").stdout

        def until(text):
            deadline = time.monotonic() + 30
            while text not in (screen := tmux("capture-pane", "-p")):
                assert time.monotonic() < deadline, screen
                time.sleep(0.05)

        tmux("new-session", "-d", "-x80", "-y24", f"{shlex.join(RECALL)}; echo ended $?; sleep 60")
        try:
            until("#2 Money")
            tmux("send-keys", "/webx", "BSpace", "h", "Enter", "c")  # all in one burst
            until("sent to the terminal")
            assert tmux("show-buffer").strip() == SUMMARY
            tmux("send-keys", "q")
            until("ended 0")
        finally:
            tmux("kill-server")


def test_print_picks_on_the_terminal_and_writes_to_the_pipe(shop):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with Terminal([*RECALL, "browse", "webhook", "--print"], (132, 40), **pipes) as terminal:
        terminal.until("#1 Webhook retries")
        assert terminal.screen.display[2].endswith("╮")
        terminal.send("c")
        assert terminal.wait() == 0
        with terminal.process.stdout as printed:
            assert printed.read().decode() == SUMMARY + "\n"


def test_the_demo_keeps_nothing_and_no_color_sends_no_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    with Terminal([*RECALL, "demo"], (100, 30)) as terminal:
        terminal.until("supersedes")
        cursor_row = terminal.screen.buffer[5]
        assert cursor_row[30].reverse
        terminal.send("q")
        assert terminal.wait() == 0
    assert not re.search(rb"\x1b\[(\d+;)*([34][0-8]|9[0-7]|10[0-7])(;\d+)*m", terminal.raw)
    assert not (data_dir() / "memory.db").exists()


def test_asked_to_end_it_gives_the_terminal_back(shop):
    with Terminal(RECALL, (80, 24)) as terminal:
        terminal.until("#2 Money")
        terminal.process.terminate()
        assert terminal.wait() == 143
    assert b"\x1b[?1049l" in terminal.raw


def test_without_a_terminal_it_says_what_to_use():
    done = subprocess.run(RECALL, input="", capture_output=True, text=True, start_new_session=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "The screen needs a terminal" in done.stderr
