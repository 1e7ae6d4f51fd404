"""The base classes of the application, its screens and the widgets that read the store.

A screen yields a `TitleBar` (full screens only), its widgets and a `HintLine`, and takes the
classes `pane`, `dialog`, `muted` and `empty` from app.tcss. It opens another screen by pushing it,
and sends the browser somewhere by dismissing with a `Jump`.
"""

import asyncio
import gc
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from textual import events, getters, work
from textual.app import App, SuspendNotSupported
from textual.binding import Binding
from textual.driver import Driver
from textual.geometry import Offset
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.screen import ModalScreen, Screen
from textual.widget import Widget
from textual.widgets import Input
from textual.worker import Worker, WorkerState

from recall.model.conversation import RelatedConversation
from recall.model.errors import Interrupted, RecallError, StoreError
from recall.model.gates import outgoing
from recall.model.text import escape_controls, without_terminal_codes
from recall.model.view import Jump
from recall.system.files import short_path
from recall.ui.keymap import bindings_of, keys_of
from recall.ui.textual_internals import sturdy_driver, write_to_terminal
from recall.workspace import browsing, entries, mirrored
from recall.workspace.core import Undo
from recall.workspace.session import Session

T = TypeVar("T")

# A TextArea wraps all of its text at once, which takes seconds for the largest details.
LONGEST_TEXT = 50_000
_LONGEST_LINE = 4_000  # the longest query, and the longest field of one line
_POLL_SECONDS = 0.4
_OBJECTS_WHILE_TYPING, _OBJECTS_IN_A_PAUSE = 20_000, 2_000  # new ones that start a collection
_NOTICE_SECONDS = {"information": 4, "warning": 8, "error": 10}
_UNDO = Binding("u", "app.undo", "Undo", id="app.undo", show=False, tooltip="Undo your last step")


class StoreChanged(Message, bubble=False):
    """Sent to every open screen after anyone's write, an undo included."""

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, StoreChanged)


class BaseApp(App[object]):
    """What the application offers its screens: the session, notices, undo and the clipboard.

    While `printing`, copying ends the program with the text as its result. In a `demo` the store
    is a throwaway.
    """

    # Work that the next key would make useless waits until the keys have paused this long.
    key_pause_seconds = 0.3

    def __init__(
        self, session: Session, keymap: dict[str, str], printing: bool, demo: bool
    ) -> None:
        super().__init__(ansi_color=True if os.environ.get("NO_COLOR") else None)
        self.session = session
        self.printing = printing
        self.demo = demo
        self.keymap = keymap
        self.set_keymap(keymap)
        self._undo_stack: list[tuple[Undo, str]] = []
        self._last_change: int | None = None
        self._replacements = session.replacements
        self._last_key_at = 0.0
        self.purges = 0  # a screen that was put aside before one may still show the words

    def conversation_screen(self, start_at: RelatedConversation) -> Screen[Jump | None]:
        """Make the screen that reads a conversation. The screens that it uses cannot import it."""
        raise NotImplementedError

    def on_mount(self) -> None:
        self.call_after_refresh(self._poll_store)
        self.set_interval(_POLL_SECONDS, self._poll_store)
        self.set_interval(_POLL_SECONDS, self._allow_collection)

    def _allow_collection(self) -> None:
        """Have garbage collected while the keys pause. It would hold up every fourth of them."""
        if self._last_key_at and not self.seconds_until_key_pause:
            gc.set_threshold(_OBJECTS_IN_A_PAUSE)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self._last_key_at = time.monotonic()
            gc.set_threshold(_OBJECTS_WHILE_TYPING)
            await self._finish_earlier_keys()
            if isinstance(event, events.Paste) and not self._fit_paste(event):
                return
        await super().on_event(event)

    def _fit_paste(self, paste: events.Paste) -> bool:
        """Make a paste into plain text for the focused box. Tell whether that has room for it."""
        from textual.widgets import TextArea  # slow to load

        box, text = self.focused, re.sub(r"\r\n?", "\n", without_terminal_codes(paste.text))
        if isinstance(box, Input):
            text = " ".join(filter(None, text.replace("\t", " ").splitlines()))
            held, limit = box.value, box.max_length or _LONGEST_LINE
        elif isinstance(box, TextArea):
            held, limit = box.text, LONGEST_TEXT
        else:
            self.tell("Nothing was pasted: no box for text has the focus.", "warning")
            return False
        size = len(held) - len(box.selected_text) + len(text)
        if size > limit:
            too_long = f"that makes {size:,} characters, and this box takes {limit:,}"
            self.tell(f"Nothing was pasted: {too_long}.", "warning")
        else:
            paste.text = escape_controls(text)
        return size <= limit

    def get_driver_class(self) -> type[Driver]:
        return sturdy_driver(super().get_driver_class())

    async def _finish_earlier_keys(self) -> None:
        """Wait until the keys so far have been handled, so that the next one finds their effect."""
        screen = self.screen
        # A screen that is just opening has no focus yet.
        for node in (screen.focused or screen).ancestors_with_self[:-1]:
            handled = asyncio.Event()
            if node.call_later(handled.set):
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await handled.wait()

    @property
    def seconds_until_key_pause(self) -> float:
        return max(self._last_key_at + self.key_pause_seconds - time.monotonic(), 0)

    async def wait_for_key_pause(self) -> None:
        while seconds := self.seconds_until_key_pause:
            await asyncio.sleep(seconds)

    async def run_action(self, *args: Any, **kwargs: Any) -> bool:
        try:
            return await super().run_action(*args, **kwargs)
        except RecallError as error:
            self.tell(str(error), "error")
            return True

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        """Show a notice. The text is never markup."""
        text = outgoing(text)
        timeout = _NOTICE_SECONDS[severity] + len(text) / 50
        self.notify(escape_controls(text), severity=severity, timeout=timeout, markup=False)

    def did(self, undo: Undo | None, text: str) -> None:
        """Say what was done, as in `Archived 3 entries`, and put it on the undo stack."""
        if undo is None:
            self.tell("Nothing changed.")
            return
        text = text.removesuffix(".")
        self.clear_notifications()  # in a quick run of steps they would pile up
        self._note_replacement()
        self._undo_stack.append((undo, text))
        self.tell(f"{text}. Press {keys_of(_UNDO, self.keymap)[0]} to undo.")
        self._announce_own_change()

    async def tell_files_unchanged(self, entry_ids: Sequence[int]) -> None:
        """After a change in recall alone, say which files and tools still hold these entries."""
        for text in await self.session.read(mirrored.left_unchanged, entry_ids):
            self.tell(text, "warning")

    def note_purge(self) -> None:
        """Have the next undo say that it cannot take this back, and leave the step before alone."""
        self.purges += 1
        self._undo_stack.append((entries.undo_purge, ""))

    async def action_undo(self) -> None:
        await self._poll_store()
        if not self._undo_stack:
            self.tell("Nothing to undo here. `recall undo` takes back earlier steps.")
            return
        undo, text = self._undo_stack[-1]
        try:
            if callable(undo):
                await self.session.write(undo)
            else:
                await self.session.write(entries.undo, undo)
        except RecallError as error:
            if not isinstance(error, StoreError):  # a locked store is worth another try
                del self._undo_stack[-1:]
            raise
        del self._undo_stack[-1:]
        self.clear_notifications()
        self.tell(f"Undid: {text}.")
        self._announce_own_change()

    async def _poll_store(self) -> None:
        with suppress(StoreError):  # whatever the user does next reports it, once
            seen = self._last_change
            self._last_change = await self.session.read(browsing.last_change)
            if self._note_replacement() or seen not in (None, self._last_change):
                self._announce_change()

    def _note_replacement(self) -> bool:
        """Say so if the store has been replaced since the last call, and tell whether it has."""
        if self._replacements == self.session.replacements:
            return False
        self._replacements = self.session.replacements
        self._undo_stack.clear()  # in another file, those numbers mean other steps
        gone = f"{short_path(self.session.path)} was deleted, moved or replaced"
        self.tell(f"{gone}. This is what is there now.", "warning")
        return True

    @work(group="changes")
    async def _announce_own_change(self) -> None:
        """Announce a write now, and keep the next poll from announcing it again."""
        self._last_change = None
        await self._poll_store()
        self._announce_change()

    def _announce_change(self) -> None:
        for screen in self.screen_stack:
            screen.post_message(StoreChanged())

    @work(group="copy")
    async def copy(self, text: str, what: str, entry_ids: Sequence[int] = ()) -> None:
        """Copy in the background, say which way `what` went, and count an access of each entry."""
        from recall.system import clipboard

        try:
            if not self.printing:
                send = partial(write_to_terminal, self)
                delivery = await asyncio.to_thread(clipboard.copy, text, send)
                self.clear_notifications()
                self.tell(delivery.sentence(what))
            await self.session.write(entries.count_accesses, entry_ids)
        except RecallError as error:
            self.tell(str(error), "error")
        if self.printing:
            self.exit(outgoing(text))

    def in_terminal(self, program: Callable[..., T], *arguments: object) -> T:
        """Hand the terminal to an editor, and take it back whatever happens."""
        try:
            with self.suspend():
                try:
                    return program(*arguments)
                except RecallError as error:
                    failure = error  # raised inside, it would leave the screen suspended
        except SuspendNotSupported:
            return program(*arguments)
        raise failure


class RecallWidget(Widget):
    """A mixin that gives a widget the session. A RecallError in its workers becomes a notice."""

    app = getters.app(BaseApp)

    @property
    def session(self) -> Session:
        return self.app.session

    def key_for(self, binding_id: str) -> str:
        """Return the label of one of the screen's keys, as the user has bound it."""
        binding = next(b for b in bindings_of(type(self.screen)) if b.id == binding_id)
        return keys_of(binding, self.app.keymap)[0]

    def run_worker(self, *args: Any, **kwargs: Any) -> Worker[Any]:
        worker: Worker[Any] = super().run_worker(*args, **kwargs)
        worker.exit_on_error = False
        return worker

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        error = event.worker.error
        if event.state is not WorkerState.ERROR or error is None or isinstance(error, Interrupted):
            return
        if not isinstance(error, RecallError):
            raise error
        self.app.tell(str(error), "error")


class RecallScreen(Screen[T], RecallWidget):
    """A full screen, with the keys that work everywhere."""

    BINDINGS = [
        _UNDO,
        Binding("escape", "back", "Back", id="app.back", tooltip="Go back one step"),
        Binding("q", "close", "Close", id="app.close", show=False, tooltip="Close, or quit"),
        Binding("question_mark,f1", "app.help", "Help", id="app.help", tooltip="List the keys"),
    ]

    @property
    def unsaved(self) -> bool:
        """Whether quitting would lose something, in which case it only goes back."""
        return False

    def hints_at(self, binding_id: str) -> bool:
        """Tell whether a key that has a hint matters now, and so belongs in the last line."""
        return True

    def get_widget_and_offset_at(self, x: int, y: int) -> tuple[Widget | None, Offset | None]:
        # A removed widget, such as a notice, keeps its place until the next frame. Textual would
        # crash on a click there.
        widget, offset = super().get_widget_and_offset_at(x, y)
        return (widget, offset) if widget and widget.is_attached else (None, None)

    def open_on_top(self: "RecallScreen[Jump | None]", screen: Screen[Jump | None]) -> None:
        """Open another screen. If that one closes with a Jump, close this one with it too."""

        def pass_on(jump: Jump | None) -> None:
            if jump:
                self.dismiss(jump)

        self.app.push_screen(screen, pass_on)

    def action_back(self) -> None:
        self.dismiss()

    def action_close(self) -> None:
        self.action_back()


class RecallModal(RecallScreen[T], ModalScreen[T]):
    """A box, of class `dialog`, over the dimmed screen below."""

    DEFAULT_CSS = """
    RecallModal { align: center middle; background: $background 60%; }
    """
