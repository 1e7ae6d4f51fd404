"""What each key that filters or sorts does to a view, as pure functions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from recall.model.entry import LEVELS, tidy_tags
from recall.model.view import Archived, Filters, Scope, Sort, SortKey, View

T = TypeVar("T")


def _next_in_cycle(current: T, choices: Sequence[T]) -> T:
    return (
        choices[(choices.index(current) + 1) % len(choices)] if current in choices else choices[0]
    )


def _with_filters(view: View, **changes: Any) -> View:
    return replace(view, filters=replace(view.filters, **changes))


def toggle_scope(view: View, project: str) -> View:
    return _with_filters(
        view, scope=view.filters.scope.toggled(project), within=None, origin_path=None
    )


def next_importance(view: View) -> View:
    choices = [(), *((level,) for level in LEVELS)]
    return _with_filters(view, importance=_next_in_cycle(view.filters.importance, choices))


def next_archived(view: View) -> View:
    return _with_filters(view, archived=_next_in_cycle(view.filters.archived, list(Archived)))


def toggle_tag(view: View, tag: str | None, alone: bool) -> View:
    """Choose a tag or drop it; None drops all. With `alone`, it replaces the chosen tags."""
    chosen = view.filters.tags
    others = tuple(name for name in chosen if tag and name.casefold() != tag.casefold())
    if tag is None or (alone and not others and chosen):
        return _with_filters(view, tags=())
    if alone:
        return _with_filters(view, tags=(tag,))
    return _with_filters(view, tags=(*chosen, tag) if others == chosen else others)


def retag(view: View, old: str, new: str | None) -> View:
    """Follow a chosen tag to its new name, or drop one that was removed."""
    names = (new if tag.casefold() == old.casefold() else tag for tag in view.filters.tags)
    return _with_filters(view, tags=tidy_tags(filter(None, names)))


def toggle_project(view: View, project: str | None) -> View:
    within = Scope.only(project)
    return _with_filters(
        view, within=None if within == view.filters.within else within, origin_path=None
    )


def toggle_file(view: View, path: str | None) -> View:
    return _with_filters(view, origin_path=None if path == view.filters.origin_path else path)


def next_sort(view: View, keys: Sequence[SortKey]) -> View:
    key = _next_in_cycle(view.sort and view.sort.key, [None, *keys])
    return replace(view, sort=Sort(key) if key else None)


def reverse_sort(view: View) -> View:
    sort = view.listing_order or Sort(SortKey.UPDATED)
    return replace(view, sort=Sort(sort.key, not sort.reverse))


def sort_by(view: View, key: SortKey) -> View:
    """Cycle through sorting by a column, by it in reverse, and the default order."""
    return replace(view, sort=_next_in_cycle(view.sort, [Sort(key), Sort(key, reverse=True), None]))


def unfiltered(view: View) -> View:
    return View(filters=Filters(scope=view.filters.scope))
