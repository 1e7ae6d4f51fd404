"""Reading the instruction and memory files of agents and editors: a reader for each `FileSet`."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from recall.agents.agent import FileSet, Lesson
from recall.agents.tools import FILE_SETS
from recall.codebase.files import find_nested
from recall.model.entry import INSTRUCTION
from recall.model.gates import incoming
from recall.sources.protocol import Places, Problem, Reader, Record, Sample, Source
from recall.sources.readers.files import read_text
from recall.sources.readers.notes import MarkdownNote, NoteStyle, note_records
from recall.sources.readers.project_lookup import project_of_folder, project_of_slug
from recall.system.git import find_repository
from recall.text.markdown import parse
from recall.text.markdown_lines import lines_with_code_flag
from recall.text.rule_syntax import ON_REQUEST, is_on_request, rule_globs

_TOPIC_FILE_LENGTH = 4_000
# These tools write the other instruction files from theirs, which would be one more copy.
_GENERATORS = frozenset({".ruler", ".rulesync"})
_NAMES = [name for files in FILE_SETS for name in files.names]
_ANY_NAME = re.compile(f"(?:^|/)({'|'.join(map(re.escape, _NAMES))})(?=/|$)")
# People have git ignore these because they are personal, not because they are not meant.
_PERSONAL = [name for name in _NAMES if name.startswith(".") or name.count(".") > 1]
_SAYS_NOTHING = re.compile(r"@\S+[ \t]*|This file provides guidance to .{0,60} when working with.*")


class AgentFiles(Reader):
    """The reader of one file set."""

    def __init__(self, files: FileSet) -> None:
        self.files = files
        self.tool, self.title, self.suffixes = files.tool, files.title, files.suffixes

    def discover(self, places: Places) -> Iterator[Source]:
        for folder in self.files.folders(_Projects(places)) if self.files.folders else ():
            yield Source(self.tool, folder.path, folder.project, folder.anchor)
        for path in self.files.personal():
            yield Source(self.tool, path, None, path.parent)
        roots, names = places.project_roots(), self.files.names
        _search_subfolders([root for root in roots.values() if root not in places.nested], places)
        for project, root in roots.items():
            nested = (path for path, name in places.nested[root] if name in names)
            for relative in (*names, *nested):
                if os.path.exists(f"{root}/{relative}"):  # noqa: PTH110 (Path is slower)
                    yield Source(self.tool, root / relative, project, root, in_project=True)

    def read(self, file: Path, source: Source, places: Places) -> Iterator[Record | Problem]:
        folder = self.subfolder(source)
        if self.files.author:
            items = self._memory_records(file, source, places)
        else:
            items = _instruction_records(file, source)
        for item in items:
            if isinstance(item, Problem):
                yield item
                continue
            if source.in_project or source.below is None:
                yield replace(item, scope=within(folder, item.scope) or source.scope)
            yield from (_copy_for(project, item) for project in source.below or ())

    def recognizes(self, sample: Sample) -> bool:
        if self.files.recognizes:
            return self.files.recognizes(sample.path, parse(sample.head).front)
        return sample.path.name in self.files.names

    def ignored(self, source: Source, files: Iterable[str]) -> Iterable[str]:
        # claude-mem repeats its database in a rule file for each editor.
        return (file for file in files if Path(file).stem == "claude-mem-context")

    def subfolder(self, source: Source) -> str:
        """Find the folder that a source is meant for: `web` for `web/.claude/rules`."""
        relative, names = f"/{source.path_in_project}", self.files.names
        folders = (relative[1 : -len(name)] for name in names if relative.endswith(f"/{name}"))
        return min(folders, key=len, default="").rstrip("/")

    def _memory_records(
        self, file: Path, source: Source, places: Places
    ) -> Iterator[Record | Problem]:
        """Read a file of lessons, an index of notes, or one note."""
        note, author = MarkdownNote.read(file, source), self.files.author
        if self.files.lessons:
            lessons = self.files.lessons(note.document.body, note.document.line)
            return self._lesson_records(lessons, note, places)
        if source.path.name in self.files.subagent_folders and len(note.relative) > 1:
            author = note.relative[0]
        if file.name == "MEMORY.md":
            style = NoteStyle(split_over=0, agent=author, title="Memory")
            return note_records(note.without_index(), style)
        return note_records(note, NoteStyle(split_over=_TOPIC_FILE_LENGTH, agent=author))

    def _lesson_records(
        self, lessons: Iterable[Lesson], note: MarkdownNote, places: Places
    ) -> Iterator[Record]:
        """Turn each lesson into a record of the project that it applies to."""
        seen = Counter[str]()
        for title, kind, text, line, folder in lessons:
            seen[title] += 1
            source = note.source
            if folder:
                source = replace(source, project=_Projects(places).by_folder(folder))
            style = NoteStyle(kind, split_over=sys.maxsize, agent=self.files.author, title=title)
            for item in note_records(MarkdownNote.read(note.file, source, text), style):
                if isinstance(item, Record):
                    key = f"{title.casefold()}\n{seen[title]}\n{item.key}"
                    yield replace(item, key=key, line=line, names=(), formerly=())


AGENT_FILES = {files.tool: AgentFiles(files) for files in FILE_SETS}


@dataclass(frozen=True, slots=True)
class _Projects:
    """The `ProjectFinder` through which agents name the projects of their memory folders."""

    places: Places

    @property
    def checkouts(self) -> Mapping[str, Path]:
        return self.places.checkouts

    def by_folder(self, folder: str) -> str | None:
        """Name the project of a folder, also of one that was deleted. Home is no project."""
        home = self.places.home
        if os.path.isabs(folder) and "\0" not in folder:  # noqa: PTH117
            if home.is_relative_to(folder):
                return None
            found = find_repository(Path(os.path.realpath(folder)))
            if found and not home.resolve().is_relative_to(found.root):
                return self.places.project_at(found.root)
        return project_of_folder(folder, self.places)

    def by_slug(self, memory: Path, slug: str, encode: Callable[[Path], str]) -> str:
        return project_of_slug(slug, encode, memory, self.places)

    def by_name(self, memory: Path, name: str | None) -> str:
        places = self.places
        return places.placed.get(memory) or (places.project_named(name) if name else places.current)


def _search_subfolders(roots: list[Path], places: Places) -> None:
    """Search these projects' subfolders once for all file sets, and keep the finds in `places`."""

    def search(root: Path) -> list[tuple[str, str]]:
        files = find_nested(root, _NAMES, _PERSONAL, checkouts)
        matches = (_ANY_NAME.search(f) for f in files if _GENERATORS.isdisjoint(f.split("/")))
        return sorted({(m.string[: m.end()], m[1]) for m in matches if m and m.start()})

    checkouts = set(places.checkouts.values())
    with ThreadPoolExecutor(4) as pool:  # the time goes in waiting for git
        places.nested.update(zip(roots, pool.map(search, roots), strict=True))


def _copy_for(project: str, record: Record) -> Record:
    """Copy a record of a file above a project into it, since an entry has only one project."""

    def own(name: str) -> str:
        return f"{project}\0{name}"

    return replace(
        record,
        key=own(record.key),
        draft=replace(record.draft, project_id=project),
        names=tuple(map(own, record.names)),
        pointers=tuple(link._replace(name=own(link.name)) for link in record.pointers),
        formerly=tuple(map(own, record.formerly)),
    )


def _instruction_records(file: Path, source: Source) -> Iterator[Record | Problem]:
    text = read_text(file)
    lines = (
        "" if not code and _SAYS_NOTHING.fullmatch(line) else line
        for line, code in lines_with_code_flag(text)
    )
    note = MarkdownNote.read(file, source, "\n".join(lines))
    globs = rule_globs(text)
    if is_on_request(text):
        occasion = note.front.text("description")
        globs = (f"{ON_REQUEST} ({occasion})" if occasion else ON_REQUEST,)
    style = NoteStyle(INSTRUCTION, split_over=0, title=_title(file, source))
    for item in note_records(note, style):
        if isinstance(item, Record):
            item = replace(item, draft=replace(item.draft, category=INSTRUCTION), scope=globs)
        yield item


def within(folder: str, globs: tuple[str, ...]) -> tuple[str, ...]:
    """Write the globs of a rule in a subfolder from the project's root."""

    def rooted(glob: str) -> str:
        if glob.startswith("!"):
            return f"!{rooted(glob[1:])}"
        if glob.startswith(ON_REQUEST):
            return f"{glob} in {folder}/"
        start = "" if glob.startswith(f"{folder}/") else f"{folder}/{'' if '/' in glob else '**/'}"
        return start + glob

    return (tuple(map(rooted, globs)) or (f"{folder}/**",)) if folder else globs


def _title(file: Path, source: Source) -> str:
    """Name a file such as CLAUDE.md by its folder. A rule's own file name says enough."""
    if not (file.name.partition(".")[0].isupper() or file.name.startswith(".")):
        name = file.name.removesuffix(".instructions.md")
        return "" if name == file.name else re.sub("[-_]+", " ", incoming(name).text).capitalize()
    folders = (source.path_in_project or "").split("/")[:-1] if file == source.path else []
    return "/".join((*[name for name in folders if name != ".claude"][-1:], file.name))
