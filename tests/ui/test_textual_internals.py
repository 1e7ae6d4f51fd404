"""Textual's private names, which an upgrade may change without notice."""

import inspect
import re

from textual.app import App
from textual.widget import Widget
from textual.widgets import Label

from recall.ui import textual_internals
from recall.ui.app import all_node_types
from tests.support import ROOT

MEND = "Textual has changed {}: mend tui/recall/ui/textual_internals.py."


async def test_the_driver_still_takes_raw_output(monkeypatch):
    app, written = App(), []
    async with app.run_test():
        assert hasattr(getattr(app, "_driver", None), "write"), MEND.format("App._driver")
        monkeypatch.setattr(app._driver, "write", written.append)
        textual_internals.write_to_terminal(app, "sequence")
    assert "sequence" in written, MEND.format("App._driver")


async def test_a_refresh_still_sets_the_dirty_flag():
    message = MEND.format("Widget._dirty_regions")
    app, widget = App(), Widget()
    async with app.run_test():
        await app.mount(widget)
        assert hasattr(widget, "_dirty_regions"), message
        widget.refresh()
        assert textual_internals.take_dirty_flag(widget), message
        assert not textual_internals.take_dirty_flag(widget), message


def frames_of(app, monkeypatch):
    frames = []
    monkeypatch.setattr(app, "_display", lambda _screen, update: frames.append(update))
    return frames


async def test_a_widget_is_painted_at_once_unless_it_is_covered(monkeypatch):
    message = MEND.format("its compositor")
    app, label, cover = App(), Label("before"), Label("cover")
    async with app.run_test() as pilot:
        await app.mount(label)
        await pilot.pause()
        frames = frames_of(app, monkeypatch)
        label.update("after", layout=False)
        textual_internals.paint_now(label)
        assert ["after" in frame.render_segments(app.console) for frame in frames] == [True], (
            message
        )
        await pilot.pause()
        assert not any(frames[1:]), message

        cover.styles.position, cover.styles.layer = "absolute", "above"
        app.screen.styles.layers = ("default", "above")
        await app.mount(cover)
        await pilot.pause()
        frames.clear()
        label.update("hidden", layout=False)
        textual_internals.paint_now(label)
        assert frames == [], message


async def test_a_new_title_repaints_only_the_border(monkeypatch):
    app, label = App(), Label("inside")
    label.styles.border, label.styles.width = ("round", "red"), 20
    async with app.run_test() as pilot:
        await app.mount(label)
        await pilot.pause()
        frames = frames_of(app, monkeypatch)
        with textual_internals.changing_titles(label):
            label.border_title, label.border_subtitle = "upper", "lower"
        await pilot.pause()
    sent = "".join(frame.render_segments(app.console) for frame in frames if frame)
    shown = [word for word in ("upper", "inside", "lower") if word in sent]
    assert shown == ["upper", "lower"], MEND.format("Widget._repaint_regions")


def test_no_other_module_uses_a_private_name():
    private = re.compile(
        r"textual[\w.]*\._|from textual.* import .*\b_|\b(?:app|screen)\._[a-z]|-textual-"
    )
    folder = ROOT / "tui" / "recall" / "ui"
    paths = [*folder.rglob("*.py"), *folder.rglob("*.tcss")]
    users = [path.name for path in paths if private.search(path.read_text(encoding="utf-8"))]
    assert users == ["textual_internals.py"]


def private_names(node_type):
    return set(re.findall(r"(?:self\.|def |^    )(_[a-z]\w*)", inspect.getsource(node_type), re.M))


def test_no_class_uses_or_overrides_a_private_name_of_its_textual_bases():
    ours = list(all_node_types())
    bases = {base for own in ours for base in own.__mro__ if base.__module__.startswith("textual")}
    theirs = {base: private_names(base) for base in bases}
    for own in ours:
        inherited = set().union(*(theirs.get(base, ()) for base in own.__mro__))
        clashes = private_names(own) & inherited
        assert not clashes, f"Textual has {clashes} too: rename it in {own.__name__}."
