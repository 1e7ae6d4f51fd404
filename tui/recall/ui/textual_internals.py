"""Every use of Textual's private names. tests/ui/test_textual_internals.py guards each one."""

import os
import select
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import Any, TextIO, cast

from textual import events
from textual._compositor import LayoutUpdate
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.geometry import Region
from textual.message import Message
from textual.widget import Widget

from recall.ui.terminal_input import InputSplitter


def write_to_terminal(app: App[Any], sequence: str) -> None:
    """Send an escape sequence through the driver, so that it cannot land inside a frame."""
    if app._driver is not None:
        app._driver.write(sequence)


def take_dirty_flag(widget: Widget) -> bool:
    """Tell whether a widget needs repainting, and mark it as painted.

    Overriding `refresh` would not do: a resize or a style update sets the flag without calling it.
    """
    dirty = bool(widget._dirty_regions)
    widget._dirty_regions.clear()
    return dirty


def paint_now(widget: Widget) -> None:
    """Send a changed widget to the terminal, ahead of all that waits in the loop.

    One that is covered, if only by a notice, is left to the next frame.
    """
    app, screen = widget.app, widget.screen
    placed = screen._compositor.visible_widgets  # the frontmost first
    is_settled = screen is app.screen and not (app._batch_count or screen._layout_required)
    if not (is_settled and widget._repaint_regions and widget in placed):
        return
    region, clip = placed[widget]
    in_front = takewhile(lambda other: other is not widget, placed)
    if clip.contains_region(region) and not any(
        placed[other][0].overlaps(region) for other in in_front
    ):
        widget._repaint_regions.clear()
        lines = widget.render_lines(region.reset_offset)
        app._display(screen, LayoutUpdate([[line] for line in lines], region))
        time.sleep(0.0001)  # or the writing thread would wait a millisecond for its turn


@contextmanager
def changing_titles(widget: Widget) -> Iterator[None]:
    """Repaint only the border's first and last line. Textual would send all that lies between."""
    earlier = set(widget._repaint_regions)
    yield
    width, height = widget.outer_size
    widget._repaint_regions = {*earlier, Region(0, 0, width, 1), Region(0, height - 1, width, 1)}


def sturdy_driver(usual: type[Driver]) -> type[Driver]:
    """Replace the Unix driver, which dies of a byte that is not UTF-8 and spins on a hang-up."""
    if sys.platform == "win32":
        return usual
    from textual.drivers.linux_driver import LinuxDriver

    class SturdyDriver(LinuxDriver):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs)
            self._file = cast(Any, _ForgivingOutput(cast(TextIO, self._file)))

        def run_input_thread(self) -> None:
            parser, splitter = XTermParser(), InputSplitter()
            while not self.exit_event.is_set():
                if not select.select([self.fileno], [], [], splitter.patience)[0]:
                    pieces, has_waited = splitter.pause(), True
                elif data := _read(self.fileno):
                    pieces, has_waited = splitter.feed(data), False
                else:
                    self._app.call_later(self._app.exit, return_code=128 + signal.SIGHUP)
                    return
                for text, is_paste in (piece for piece in pieces if piece.text):
                    found: Iterable[Message]
                    if is_paste:
                        found = [events.Paste(text)]
                    elif has_waited and text == "\x1b":  # or it would wait a second time
                        found = [events.Key("escape", text)]
                    else:
                        found = parser.feed(text)
                    try:
                        for message in found:
                            self.process_message(message)
                    except (ValueError, ArithmeticError):  # a sequence with an impossible number
                        parser = XTermParser()
                for message in parser.tick():
                    self.process_message(message)

    return SturdyDriver if usual is LinuxDriver else usual


def _read(terminal: int) -> bytes:
    try:
        return os.read(terminal, 1 << 16)
    except OSError:
        return b""


class _ForgivingOutput:
    """Textual's writing thread would die of an error, and the next frames wait for it for ever."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()
