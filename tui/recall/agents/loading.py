"""Working out which files an agent loads by itself, and when, with their imports and cuts."""

import os
from collections.abc import Callable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from recall.agents.agent import Agent, Loading, LoadStep, StartFolder
from recall.system.git import find_repository
from recall.system.links import leaving_link
from recall.system.secret_paths import has_secret_name, inside, is_secret_file, is_secret_path
from recall.text.decoding import decode_as_agents_do
from recall.text.markdown_lines import drop_comments, split_raw_front_matter
from recall.text.rule_syntax import ANY_IMPORT, import_names, is_always_on, listed_under

_MAX_READ = 1024 * 1024


class When(StrEnum):
    START = "start"
    ON_DEMAND = "on-demand"
    NEVER = "never"


class LoadedFile(NamedTuple):
    """A file that an agent comes across in a `step`, when it looks in `folder`.

    `path` is the real path, and `found_at` the one by which it was reached. `text` is what the
    agent gets of it. A `reason` is given where the file's place does not explain `when`.
    """

    path: Path
    found_at: Path
    folder: Path
    step: LoadStep
    when: When
    reason: str = ""
    text: str = ""
    # The number of lines that are whole in `text`, if the file is cut.
    cut_after_line: int | None = None
    globs: tuple[str, ...] = ()
    importer: Path | None = None
    # The file that the agent takes in its place.
    replaced_by: Path | None = None
    # It lies behind a committed link that leaves the repository, so recall has not read it.
    leaves: bool = False

    @property
    def whole(self) -> bool:
        return self.cut_after_line is None


def loaded_at_start(agent: Agent, folder: Path) -> list[LoadedFile]:
    """List what the agent has read when it starts in `folder`, in the order that it loads them."""
    files = _Walk(agent.loading, start_folder(folder), everything=False).files()
    return [file for file in files if file.when is When.START and file.text.strip()]


def files_met(agent: Agent, start: StartFolder) -> list[LoadedFile]:
    """List what the agent loads at its start, then on demand, then what it finds and passes by."""
    return _Walk(agent.loading, start, everything=True).files()


def start_folder(folder: Path) -> StartFolder:
    folder = folder.resolve()
    if repository := find_repository(folder):
        return StartFolder(folder, repository.root, repository.main_root)
    return StartFolder(folder, folder, folder)


class _Walk:
    """One pass over an agent's steps. Unless asked for `everything`, it keeps to the start."""

    def __init__(self, loading: Loading, start: StartFolder, everything: bool) -> None:
        self._loading, self._start, self._everything = loading, start, everything
        self._excludes = loading.excludes(start)
        # Keeps the user's file from counting again as a project's.
        self._seen: set[Path] = set()

    def files(self) -> list[LoadedFile]:
        """Take every step. A file that is met twice keeps the place where it is loaded first."""
        met = [file for step in self._loading.steps(self._start) for file in self._take(step)]
        first: dict[Path, LoadedFile] = {}
        for when in When:
            for file in met:
                if file.when is when:
                    first.setdefault(file.path, file)
        return list(first.values())

    def _take(self, step: LoadStep) -> Iterator[LoadedFile]:
        if not self._everything and (step.occasion or step.switched_off):
            return
        when = When.ON_DEMAND if step.occasion else When.START
        found = self._find(step, list(step.folders(self._start)), when, step.occasion)
        chosen = _first_main_file(found)
        yield from self._load(step, found)
        yield from self._fall_back(step, None, when, "", chosen)
        for folder in self._start.below if step.nested else ():
            place = folder.relative_to(self._start.root).as_posix()
            reason = f"once it reads a file in {place}/"
            found = self._find(step, [folder], When.ON_DEMAND, reason)
            yield from self._load(step, found)
            in_its_place = _first_main_file(found) or (chosen if step.decides_once else None)
            yield from self._fall_back(step, folder, When.ON_DEMAND, reason, in_its_place)

    def _fall_back(
        self, step: LoadStep, folder: Path | None, when: When, reason: str, chosen: Path | None
    ) -> Iterator[LoadedFile]:
        """Take the step's `otherwise`, whose files are passed by if another has been `chosen`."""
        if (other := step.otherwise) is None or (chosen and not self._everything):
            return
        folders = [folder] if folder else list(other.folders(self._start))
        for file in self._find(other, folders, when, reason):
            if chosen:
                yield file._replace(when=When.NEVER, reason="", replaced_by=chosen)
            else:
                yield from self._load(other, [file])

    def _find(
        self, step: LoadStep, folders: list[Path], when: When, reason: str
    ) -> list[LoadedFile]:
        """List a step's files in these folders, not yet read."""
        found = []
        for folder in folders:
            first = None
            for path in _existing_files(step, folder):
                if path in self._seen:
                    continue
                self._seen.add(path)
                file = LoadedFile(Path(os.path.realpath(path)), path, folder, step, when, reason)
                if file.path != path and self._leaves(file):
                    file = file._replace(path=path, leaves=True)
                if step.switched_off or self._is_excluded(file):
                    why = step.switched_off or "its settings exclude it"
                    file = file._replace(when=When.NEVER, reason=why)
                elif step.first_only and first:
                    file = file._replace(when=When.NEVER, reason="", replaced_by=first)
                first = first or path
                found.append(file)
        return found

    def _leaves(self, file: LoadedFile) -> bool:
        checkout = import_boundary(file, self._start)
        return bool(checkout and leaving_link(checkout, file.found_at))

    def _is_excluded(self, file: LoadedFile) -> bool:
        if not self._excludes:
            return False
        from recall.codebase.globs import matching  # seldom needed, and the start hook comes here

        paths = [file.path.as_posix(), file.found_at.as_posix()]
        return any(matching(glob, paths) for glob in self._excludes)

    def _load(self, step: LoadStep, found: list[LoadedFile]) -> Iterator[LoadedFile]:
        """Read the files, cut them at the step's limit, and follow their imports."""
        room = limit = _MAX_READ if step.max_bytes is None else step.max_bytes
        for file in found:
            if file.when is When.NEVER or file.leaves:
                yield file
                continue
            if room <= 0:
                reason = f"the files before it use up the limit of {limit:,} bytes"
                yield file._replace(when=When.NEVER, reason=reason, cut_after_line=0)
                continue
            data = read_file(file.found_at)
            kept = _cut(data, room, step.max_lines)
            room -= 0 if step.is_index or step.max_bytes is None else len(data)
            text = self._text_of(kept)
            cut = kept.count(b"\n") if len(kept) < len(data.rstrip()) else None
            file = file._replace(text=text, cut_after_line=cut)
            yield self._as_rule(file) if is_rule(file) else file
            # What a rule imports does not wait for the rule's globs.
            yield from self._imports(file)

    def _as_rule(self, file: LoadedFile) -> LoadedFile:
        """Let a rule's front matter decide when it is loaded."""
        text, opt_in = file.text, self._loading.rules_opt_in
        file = file._replace(text=split_raw_front_matter(text)[1])
        globs = self._loading.rule_globs(text)
        if is_always_on(text) if opt_in else not globs:
            return file
        if globs:
            reason = f"for {', '.join(globs)}"
        elif listed_under(text, "description"):
            reason = "when its description fits the task"
        else:
            reason = f"only when you mention @{file.found_at.stem}"
        return file._replace(when=When.ON_DEMAND, reason=reason, globs=globs)

    def _imports(self, file: LoadedFile) -> Iterator[LoadedFile]:
        def read(path: Path) -> str:
            return self._text_of(read_file(path))

        boundary = import_boundary(file, self._start)
        for path, text, importer in follow_imports(
            file.found_at, file.text, file.step.hops, boundary, read, self._loading.import_syntax
        ):
            cut = text.count("\n") if path.stat().st_size > _MAX_READ else None
            yield LoadedFile(
                path, path, file.folder, file.step, file.when, "", text, cut, importer=importer
            )

    def _text_of(self, data: bytes) -> str:
        text = decode_as_agents_do(data)
        return drop_comments(text) if self._loading.drops_comments else text


def is_rule(file: LoadedFile) -> bool:
    """Tell whether a file was found in a folder of rules, and not by its name."""
    folders = (name.partition("/*")[0] for name in file.step.names if "/*" in name)
    return not file.importer and any(file.found_at.is_relative_to(file.folder / f) for f in folders)


def import_boundary(file: LoadedFile, start: StartFolder) -> Path | None:
    """Return the folder that a file's imports must stay in. The user's own files have none."""
    if file.step.personal:
        return None
    return start.root if file.folder.is_relative_to(start.root) else file.folder


def _first_main_file(found: list[LoadedFile]) -> Path | None:
    return next((f.found_at for f in found if f.when is not When.NEVER and not is_rule(f)), None)


def _existing_files(step: LoadStep, folder: Path) -> Iterator[Path]:
    for name in step.names:
        relative, is_folder, suffix = name.partition("/*")
        path = os.path.join(folder, relative)  # noqa: PTH118 (Path is slower, and may raise)
        if is_folder and os.path.isdir(path):  # noqa: PTH112
            yield from filter(os.path.isfile, sorted(Path(path).rglob(f"*{suffix}")))
        elif not is_folder and os.path.isfile(path):  # noqa: PTH113
            yield Path(path)


def read_file(path: Path) -> bytes:
    """Read a file unless it may hold secrets, up to one byte more than is ever kept of it."""
    try:
        if not path.is_file() or is_secret_file(path):
            return b""
        with path.open("rb") as file:
            return file.read(_MAX_READ + 1)
    except OSError:
        return b""


def _cut(data: bytes, max_bytes: int, max_lines: int | None) -> bytes:
    if max_lines:
        data = b"".join(data.splitlines(keepends=True)[:max_lines])
    end = min(max_bytes, len(data))
    while 0 < end < len(data) and data[end] & 0xC0 == 0x80:  # not inside a character
        end -= 1
    return data[:end]


def follow_imports(
    file: Path,
    text: str,
    hops: int,
    boundary: Path | None,
    read: Callable[[Path], str],
    syntax: str = ANY_IMPORT,
) -> Iterator[tuple[Path, str, Path]]:
    """Yield the real path, text and importer of each imported file, then what that imports.

    Nothing outside `boundary` is opened; the user's own files have none. `read` gives a file's
    text, or nothing for a file to pass over.
    """
    hops_left = {Path(os.path.realpath(file)): hops}

    def follow(importer: Path, text: str, left: int) -> Iterator[tuple[Path, str, Path]]:
        for name in import_names(text, syntax) if left else ():
            target = _import_target(importer.parent, name, boundary)
            # A file met at the end of a long chain may be met again with hops to spare.
            if target and hops_left.get(target, -1) < left - 1 and (imported := read(target)):
                if target not in hops_left:
                    yield target, imported, importer
                hops_left[target] = left - 1
                yield from follow(target, imported, left - 1)

    return follow(file, text, hops)


def _import_target(folder: Path, name: str, boundary: Path | None) -> Path | None:
    """Resolve an `@name` import. One that is missing, out of bounds or secret gives None."""
    if name.startswith("~/"):
        if boundary:
            return None
        folder, name = Path.home(), name[2:]
    if not os.path.isfile(folder / name) or has_secret_name(name):  # noqa: PTH113 (never raises)
        return None
    real = inside(boundary or Path(folder.anchor), folder / name)
    if real is None or has_secret_name(real):
        return None
    start = (boundary or Path.home()).resolve()
    folders = real.parent.relative_to(start) if real.is_relative_to(start) else real.parent
    return None if is_secret_path(folders.as_posix()) else real
