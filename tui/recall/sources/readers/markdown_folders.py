"""Reading folders of Markdown notes: those that the config names, and basic-memory's."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from recall.agents.variables import absolute_path
from recall.sources.protocol import Item, Places, Reader, Sample, Source, Unreadable
from recall.sources.readers.files import read_text
from recall.sources.readers.json_files import folders_named, settings_in
from recall.sources.readers.notes import MarkdownNote, NoteStyle, note_records
from recall.sources.readers.project_lookup import project_around
from recall.sources.readers.shared_file import is_shared
from recall.sources.readers.shared_folder import SharedFolder
from recall.system.config import setting_path
from recall.system.files import folder_from
from recall.text.json_values import as_table, as_text
from recall.text.markdown import parse

# What basic-memory leaves out when it has no .bmignore, besides what every source does.
_IGNORED = ("build", "dist", "env", "*.egg-info")


class MarkdownFolder(Reader):
    tool = "markdown"
    title = "Markdown notes"

    def discover(self, places: Places) -> Iterator[Source]:
        for path in map(setting_path, places.config.markdown_folders):
            project = project_around(path, places) if path.exists() else places.placed.get(path)
            yield Source(self.tool, path, project, listed=True)

    def read(self, file: Path, source: Source, places: Places) -> Iterator[Item]:
        text = read_text(file)
        if is_shared(text):
            return SharedFolder().read(file, source, places)
        note = MarkdownNote.read(file, source, text)
        if project := note.front.text("project").strip("[]"):
            note = replace(note, source=replace(source, project=places.project_named(project)))
        return note_records(note, NoteStyle(hashtags=True))

    def recognizes(self, sample: Sample) -> bool:
        suffix = sample.path.suffix.lower()
        return suffix in self.suffixes or sample.head.lstrip().startswith(("---\n", "# ", "## "))


class BasicMemory(MarkdownFolder):
    tool = "basic-memory"
    title = "basic-memory"

    def discover(self, places: Places) -> Iterator[Source]:
        for folder in _basic_memory_folders():
            projects = as_table(settings_in(folder / "config.json").get("projects"))
            for name, value in projects.items():
                entry = value if isinstance(value, dict) else {"path": value}
                # The path of a project in its cloud is only a name.
                local = entry.get("local_sync_path") or entry.get("cloud_sync_path")
                if path := absolute_path(as_text(local or entry.get("path"))):
                    project = places.project_named(name)
                    known = project in places.checkouts
                    yield Source(
                        self.tool, path, project if known else project_around(path, places)
                    )
        for path in folders_named("BASIC_MEMORY_HOME", places.home / "basic-memory"):
            yield Source(self.tool, path)

    def ignored(self, source: Source, files: Iterable[str]) -> Iterable[str]:
        from pathspec import GitIgnoreSpec  # slow to load

        own = (_patterns_in(folder / ".bmignore") for folder in _basic_memory_folders())
        spec = GitIgnoreSpec([])
        for line in (*next(filter(None, own), _IGNORED), *_patterns_in(source.path / ".gitignore")):
            with suppress(ValueError, re.error):  # as git, it passes over a pattern that is broken
                spec += GitIgnoreSpec.from_lines([line])
        start = len(str(source.path)) + 1
        return (file for file in files if spec.match_file(file[start:]))

    def recognizes(self, sample: Sample) -> bool:
        return bool(parse(sample.head).front.get("permalink"))


def _basic_memory_folders() -> list[Path]:
    """List where its settings may be, the likeliest first."""
    home = Path.home()
    usual = [
        home / ".basic-memory",
        folder_from("XDG_CONFIG_HOME", home / ".config") / "basic-memory",
    ]
    first, second = usual[::-1] if os.environ.get("XDG_CONFIG_HOME") else usual
    if os.environ.get("BASIC_MEMORY_CONFIG_DIR"):
        return folders_named("BASIC_MEMORY_CONFIG_DIR", first)
    return [*folders_named("BASIC_MEMORY_CONFIG_DIR", first), second]


def _patterns_in(file: Path) -> list[str]:
    """Read an ignore file as basic-memory does, for which `!` takes nothing back."""
    with suppress(OSError, Unreadable):
        return [
            line for line in map(str.strip, read_text(file).split("\n")) if line[:1] not in "#!"
        ]
    return []
