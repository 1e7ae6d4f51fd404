"""The left pane: the tags, the projects and the files to narrow by, each largest first."""

from dataclasses import dataclass
from functools import partial

from textual import work
from textual.message import Message

from recall.model.entry_text import describe_retagging
from recall.model.errors import InvalidInput
from recall.model.stats import MAX_FILES, TagCount
from recall.model.view import Filters
from recall.ui import views
from recall.ui.base import RecallWidget
from recall.ui.keymap import key
from recall.ui.widgets.facets import FacetList, FacetPane, FacetRow
from recall.ui.widgets.theme_styles import PLAIN, fit_file_name, tag_label
from recall.workspace import browsing, entries
from recall.workspace.browsing import Facets


class TagList(FacetList, RecallWidget):
    """The tags, under a first row `all`."""

    BINDINGS = [
        key("tags.choose", "enter", "choose(True)", "Show only this tag, or all again", "choose"),
        key("tags.combine", "space", "choose(False)", "Add or drop this tag", "combine"),
        key("tags.rename", "M", "rename_tag", "Rename or merge this tag", "rename"),
        key("tags.remove", "x", "remove_tag", "Take this tag off every entry", "remove"),
    ]

    @dataclass
    class Renamed(Message):
        """A tag was renamed or, without `new`, removed."""

        old: str
        new: str | None

    def is_chosen(self, value: str | None) -> bool:
        return not self._chosen if value is None else value.casefold() in self._chosen

    def action_choose(self, alone: bool = True) -> None:
        self.post_message(self.Chosen(partial(views.toggle_tag, tag=self.value, alone=alone)))

    def action_rename_tag(self) -> None:
        from recall.ui.screens.dialogs import RenameTagDialog

        old = self._current_tag()
        RenameTagDialog(old).ask(lambda new: self._retag(old, new))

    def action_remove_tag(self) -> None:
        self._retag(self._current_tag(), None)

    def _current_tag(self) -> str:
        if self.value is None:
            raise InvalidInput("That row is not a tag: move to one first.")
        return self.value

    @work(group="retag")
    async def _retag(self, old: str, new: str | None) -> None:
        result = await self.session.write(entries.retag, old, new)
        self.post_message(self.Renamed(old, new))
        self.app.did(result.step_id, describe_retagging(old, new, result.entries, result.merged))


class ProjectList(FacetList):
    BINDINGS = [
        key("projects.choose", "enter", "choose", "Show only this project, or all again", "choose"),
    ]

    def action_choose(self) -> None:
        self.post_message(self.Chosen(partial(views.toggle_project, project=self.value)))


class FileList(FacetList):
    BINDINGS = [
        key("files.choose", "enter", "choose", "Show only this file, or all again", "choose"),
    ]

    def fit_label(self, label: str, room: int) -> str:
        return fit_file_name(label, room)

    def action_choose(self) -> None:
        self.post_message(self.Chosen(partial(views.toggle_file, path=self.value)))


class Sidebar(FacetPane):
    """The tags, projects and files. A list that offers no choice is hidden."""

    def __init__(self) -> None:
        self.tags, self.projects = TagList("tags"), ProjectList("projects")
        self.files = FileList("files")
        super().__init__(self.tags, self.projects, self.files)
        self._facets = Facets()
        self._counted_for: Filters | None = None
        self._show(self._facets)

    def is_outdated(self, filters: Filters) -> bool:
        return browsing.facet_filters(filters) != self._counted_for

    def mark_outdated(self) -> None:
        self._counted_for = None

    async def load(self, filters: Filters) -> Facets:
        """Count the facets under these filters, show them and return them."""
        self._counted_for = browsing.facet_filters(filters)
        self._facets = await self.session.read(browsing.facets, filters, self._facets)
        self._show(self._facets)
        return self._facets

    def _show(self, facets: Facets) -> None:
        filters = facets.filters
        tags = [_tag_row(tag, tag.id in facets.derived_tag_ids) for tag in facets.tags]
        self.tags.show([FacetRow(None, "all", facets.with_any_tag), *tags])
        self.projects.show([FacetRow(name, name or "(global)", n) for name, n in facets.projects])
        self.files.show([FacetRow(file.path, file.label, file.entries) for file in facets.files])
        titles = {
            self.tags: "Tags",
            self.projects: "Projects",
            self.files: "Files" if len(facets.files) < MAX_FILES else "Largest files",
        }
        useful = {
            self.tags: tags or filters.tags,
            self.projects: len(facets.projects) > 1 or (facets.projects and filters.within),
            self.files: facets.files,
        }
        shown = [each for each in useful if useful[each]] or [self.tags]
        self.show_lists({each: titles[each] for each in shown})

    def mark_chosen(self, filters: Filters) -> None:
        self.tags.set_chosen(tag.casefold() for tag in filters.tags)
        self.projects.set_chosen([filters.within.project or ""] if filters.within else [])
        self.files.set_chosen([filters.origin_path])


def _tag_row(tag: TagCount, derived: bool) -> FacetRow:
    label, style = tag_label(tag.name, derived)
    return FacetRow(tag.name, label, tag.count, style if derived else PLAIN)
