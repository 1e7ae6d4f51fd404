"""Bad bytes, huge pastes and a terminal that goes away."""

import sys

import pytest
from textual import events

from recall.store import entries
from recall.ui.terminal_input import InputSplitter
from tests.support import RECALL, add
from tests.ui.driving import browsing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

MEGABYTE = b"lorem ipsum dolor\n" * 58_255


def pasted(data):
    return b"\x1b[200~" + data + b"\x1b[201~"


@pytest.fixture
def terminal(db):
    from tests.ui.terminal import Terminal

    add(db, "Webhook retries")
    with Terminal(RECALL, (120, 30)) as terminal:
        terminal.until("Webhook retries")
        yield terminal


def test_a_paste_is_whole_wherever_the_bytes_are_cut():
    data = b"a\xff" + pasted("缓\x1b[31m存".encode() + b"\xe9") + b"\x1b[Ab\x1b"
    for cut in range(len(data)):
        splitter = InputSplitter()
        pieces = [*splitter.feed(data[:cut]), *splitter.feed(data[cut:]), *splitter.pause()]
        seen = "".join(f"<{text}>" if is_paste else text for text, is_paste in pieces)
        assert seen == "a\ufffd<缓\x1b[31m存\ufffd>\x1b[Ab\x1b"


def test_a_paste_whose_end_never_comes_ends_at_a_pause():
    splitter = InputSplitter()
    pieces = [*splitter.feed(b"\x1b[200~text"), *splitter.pause(), *splitter.feed(b"q")]
    assert [piece for piece in pieces if piece.text] == [("text", True), ("q", False)]


def test_bad_bytes_as_keys_and_in_a_paste(terminal):
    terminal.pour(b"\xff\x1b[99999999999u")
    terminal.until("Webhook retries")
    terminal.pour(b"/\xfeone" + pasted(b" caf\xe9\r\x1b[1mau\x07lait") + b" two")
    terminal.until("\ufffdone caf\ufffd au\u2407lait two")


@pytest.mark.parametrize("data", [pasted(MEGABYTE), MEGABYTE], ids=["marked", "unmarked"])
def test_a_megabyte_is_refused_and_the_box_shows_what_is_typed_next(terminal, data):
    terminal.send("/kept")
    terminal.until("kept")
    terminal.pour(data)
    terminal.until("Nothing was pasted")
    terminal.send("next")
    terminal.until("keptnext")


@pytest.mark.parametrize("keys", ["n", "n\t", "n" + "\t" * 7, ":", "l", "h/", ":import\r"])
async def test_every_box_refuses_a_megabyte(db, keys):
    add(db, "Webhook retries")
    async with browsing(db.path) as ui:
        await ui.burst(*({"\t": "tab", "\r": "enter"}.get(key, key) for key in keys))
        ui.app.post_message(events.Paste(MEGABYTE.decode()))
        ui.app.post_message(events.Paste("then\rthis"))
        await ui.type("typed")
        assert "this box takes" in ui.notices[-1]
        assert "thistyped" in ui.text


@pytest.mark.parametrize("with_signal", [False, True])
def test_it_exits_when_the_terminal_goes_and_keeps_what_was_done(db, with_signal):
    from tests.ui.terminal import Terminal

    add(db, "Webhook retries")
    with Terminal(RECALL, (120, 30), controlling=with_signal) as terminal:
        terminal.until("Webhook retries")
        terminal.send("*")
        terminal.until("Pinned")
        terminal.hang_up()
        assert terminal.process.wait(60) == 129
    assert entries.get(db, 1).pinned


async def test_a_click_on_a_widget_that_has_just_been_removed(db):
    add(db, "Webhook retries")
    async with browsing(db.path, toasts=True) as ui:
        ui.app.tell("A notice.")
        await ui.until("A notice.")
        toast = ui.app.screen.query_one("Toast")
        x, y = toast.content_region.offset
        with ui.app.batch_update():  # no new frame yet
            await toast.remove()
            await ui.app.on_event(events.MouseDown(None, x, y, 0, 0, 1, False, False, False))
        await ui.press("*")
        assert entries.get(db, 1).pinned
