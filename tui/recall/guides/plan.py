"""Planning which pages `recall guides` or `recall docs` would write. Nothing is written here."""

import os
import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal

from recall.agents.command_line import BUILTIN, chain, installed
from recall.codebase.analysis import Codebase
from recall.codebase.describe import stated_purpose
from recall.codebase.files import MAX_FILES, list_tree
from recall.codebase.git_history import changed_files
from recall.codebase.modules import Module, ModuleIndex, own_sources
from recall.codebase.paths import as_folder, folders_above, is_within, language_of, name_of
from recall.guides.doc_pages import DocPages
from recall.guides.guide_pages import GuidePages
from recall.guides.pages import PageSet
from recall.guides.prose import Prose, prose_in, purposes_in, source_digest
from recall.model.errors import InvalidInput, RecallError
from recall.model.progress import Progress
from recall.model.text import count, estimate_tokens, one_line
from recall.model.view import Project
from recall.store.connection import Database
from recall.system import marked_blocks
from recall.system.config import cache_dir
from recall.system.secret_paths import inside
from recall.text.markdown_writing import some

DEFAULT_OUTPUT = "docs/generated"
MAX_PARALLEL = 4
_MIN_JOBS_TO_BATCH, _MIN_CHANGED_JOBS_TO_BATCH = 20, 15
_MANY_MODULES, _FILES_FOR_A_PAGE = 30, 8
_GUIDE_NAMES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
_LAYERS = {3: "Layer 3 (depth 3 and more)", 2: "Layer 2 (depth 1 to 2)", 1: "Layer 1 (the root)"}


@dataclass(frozen=True, slots=True, kw_only=True)
class GuideRequest:
    """The options of one run. Relative paths start at the project's root."""

    kind: Literal["guides", "docs"]
    folder: Path = Path()  # only the modules in this folder
    changed: bool = False  # only the modules that git shows as changed, and their parents
    name: str = "CLAUDE.md"  # the file name of each guide
    output: Path = Path(DEFAULT_OUTPUT)  # the folder for docs
    tool: str = BUILTIN  # the agent program that writes the prose
    timeout: float = 300  # seconds for each answer of that program
    force: bool = False  # drop the prose that a tool wrote earlier

    def validate(self, root: Path) -> None:
        chain(self.tool)  # raises for an unknown tool
        if not re.fullmatch(r"[\w. -]{1,100}\.(?:mdc?|markdown|txt)", self.name, re.IGNORECASE):
            raise InvalidInput(
                f"'{self.name}' is not a Markdown file's name: use one like AGENTS.md."
            )
        if self.kind == "docs" and _relative(root, self.output).partition("/")[0] in ("", ".git"):
            raise InvalidInput("The docs need a folder of their own: choose one with --output.")


def _relative(root: Path, path: Path) -> str:
    real = inside(root, path)
    if real is None:
        raise InvalidInput(f"{path} is outside the project {root}: choose a folder inside it.")
    return "/".join(real.relative_to(root.resolve()).parts)


@dataclass(frozen=True, slots=True)
class ModuleJob:
    """A module to write, and the files that this would change.

    `tokens` is the size of its main page without a tool's new prose: 0 if there is none.
    """

    module: Module
    paths: tuple[str, ...]
    tokens: int


@dataclass(frozen=True, slots=True)
class GuidePlan:
    """What a run would do. Modules are given by path, and `jobs` are ordered deepest first."""

    request: GuideRequest
    pages: PageSet
    prose: dict[str, Prose] = field(default_factory=dict)  # of every module, before the run
    jobs: list[ModuleJob] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)  # with nothing to say, and so no page
    refused: dict[str, str] = field(default_factory=dict)  # why a module cannot be written
    obsolete: list[str] = field(default_factory=list)  # generated pages that are no longer wanted

    @property
    def index(self) -> ModuleIndex:
        return self.pages.index

    @property
    def root(self) -> Path:
        return self.index.codebase.tree.root

    @property
    def has_work(self) -> bool:
        return bool(self.jobs or self.obsolete)

    @property
    def batched(self) -> bool:
        """Whether a depth's jobs run in groups of MAX_PARALLEL, each awaited before the next."""
        least = _MIN_CHANGED_JOBS_TO_BATCH if self.request.changed else _MIN_JOBS_TO_BATCH
        return len(self.jobs) >= least

    def batches(self) -> Iterator[list[ModuleJob]]:
        """Group the jobs that may run together. A module's batch comes before its parent's."""
        for _, group in groupby(self.jobs, key=lambda job: job.module.depth):
            jobs = list(group)
            size = MAX_PARALLEL if self.batched else len(jobs)
            yield from (jobs[start : start + size] for start in range(0, len(jobs), size))

    def target(self, path: str) -> Path:
        """Return the file for a page, unless a link would take it out of the project."""
        if inside(self.root, path) is None:
            raise RecallError(f"{path} leads out of the project, by a link: remove the link.")
        return self.root / path

    def read_block(self, path: str) -> str | None:
        """Return our block in a page, or None if it is missing, damaged or unreadable."""
        try:
            return marked_blocks.read_block(self.target(path), self.pages.command)
        except (RecallError, OSError):
            return None

    def silence_mark(self, module: Module, prose: Mapping[str, Prose]) -> Path:
        """Name the file that records that the tool had nothing to add here: no page can say so."""
        digest = source_digest(self.index, module, purposes_in(prose))
        return cache_dir() / self.request.kind / f"{self.request.tool}-{digest}"

    def needs_asking(self, module: Module, prose: Mapping[str, Prose]) -> bool:
        if self.request.tool == BUILTIN:
            return False
        return self.request.force or not os.path.exists(self.silence_mark(module, prose))  # noqa: PTH110

    def current_prose(
        self, module: Module, prose: Mapping[str, Prose], *, selected: bool = True
    ) -> Prose:
        """Return the prose that a tool wrote earlier if it can be kept, else the built-in prose.

        It is never kept once its sources have changed. For a module that is `selected` for this
        run, it is also dropped by `force`, or by asking for another tool.
        """
        request, purposes = self.request, purposes_in(prose)
        if earlier := prose_in(self.read_block(self.pages.main_path(module.path)) or ""):
            other_tool = request.tool not in (BUILTIN, earlier.asked, earlier.writer)
            dropped = selected and (request.force or other_tool)
            if not dropped and earlier.digest == source_digest(self.index, module, purposes):
                return earlier
        return Prose(stated_purpose(self.index, module))


def make_plan(
    db: Database, project: Project, request: GuideRequest, progress: Progress
) -> GuidePlan:
    """Analyse the code and compare each page with its file. `progress` counts the files read."""
    request.validate(project.root)
    folder = _relative(project.root, request.folder)
    changed = _changed_files(project.root, request) if request.changed else None
    index = _index_modules(project, folder, progress)
    if request.kind == "docs" and len(index.modules) > _MANY_MODULES:
        index = ModuleIndex(index.name, index.codebase, index.files.values(), _FILES_FOR_A_PAGE)
    selected = {path for path in index.modules if is_within(path, folder)}
    selected = selected or {index.module_of(folder)}
    if changed is not None:
        selected &= {above for path in changed for above in folders_above(path)}
    if request.kind == "guides":
        plan = GuidePlan(request, GuidePages(index, request.name, db, progress))
    else:
        if selected:
            selected.add("")  # every page links to the root's overview and architecture
        plan = GuidePlan(
            request, DocPages(index, _relative(project.root, request.output), selected)
        )
    for path, module in index.modules.items():
        progress.check()
        plan.prose[path] = plan.current_prose(module, plan.prose, selected=path in selected)
        if path in selected:
            _plan_module(plan, module)
    plan.obsolete.extend(_obsolete_pages(plan, folder, selected))
    return plan


def _changed_files(root: Path, request: GuideRequest) -> list[str]:
    def is_input(path: str) -> bool:
        # If generated pages counted as changes, each run would give the next one work.
        is_guide = name_of(path) in (request.name, *_GUIDE_NAMES)
        return not (is_guide or is_within(path, _relative(root, request.output)))

    changed = changed_files(root, is_input)
    if changed is None:
        raise InvalidInput(f"git cannot say what changed in {root}: leave --changed out.")
    return changed


def _index_modules(project: Project, folder: str, progress: Progress) -> ModuleIndex:
    codebase = Codebase(list_tree(project.root))
    if not codebase.tree.complete:
        raise InvalidInput(
            f"{project.root} has over {MAX_FILES:,} files: ignore some in .gitignore."
        )
    paths = own_sources(codebase, folder)
    for done, path in enumerate(paths, 1):
        codebase.imports_of(path)  # parses and caches the file
        progress.report(done, len(paths))
    index = ModuleIndex(project.name, codebase, filter(None, map(codebase.source, paths)))
    if not any(module.files and is_within(path, folder) for path, module in index.modules.items()):
        raise InvalidInput(
            f"{project.root / folder} holds no module, only tests, ignored files or no code:"
            " choose a folder with source files."
        )
    return index


def _plan_module(plan: GuidePlan, module: Module) -> None:
    """Add a module to the plan's jobs, or to its unchanged or refused modules."""
    pages, main = plan.pages, plan.pages.main_path(module.path)
    try:
        texts = pages.render(module, plan.prose)
        paths = {
            path
            for path, text in texts.items()
            if not marked_blocks.block_reads(plan.target(path), pages.command, text)
        }
    except (RecallError, OSError) as error:
        plan.refused[module.path] = describe_error(error)
        return
    if plan.request.tool != BUILTIN:
        lacks_prose = plan.prose[module.path].writer == BUILTIN
        child_changes = any(job.module.path in module.children for job in plan.jobs)
        if child_changes or (lacks_prose and plan.needs_asking(module, plan.prose)):
            paths.add(main)
    if paths:
        tokens = estimate_tokens(texts[main]) if texts else 0
        plan.jobs.append(ModuleJob(module, tuple(sorted(paths)), tokens))
    elif module.path not in pages.withheld:
        (plan.unchanged if texts else plan.empty).append(module.path)


def _obsolete_pages(plan: GuidePlan, folder: str, selected: Set[str]) -> Iterator[str]:
    """Yield the pages that their module no longer has, and those of folders that are no module.

    A folder whose code is skipped keeps its pages: an earlier run may have named it.
    """
    pages, index, files = plan.pages, plan.index, plan.index.codebase.tree.files
    with_code = {above for path in filter(language_of, files) for above in folders_above(path)}
    skipped = with_code - {above for path in index.files for above in folders_above(path)}
    current = cache(lambda path: pages.render(index.modules[path], plan.prose))
    for path, described in sorted(pages.possible_pages().items()):
        if described in skipped or plan.read_block(path) is None:
            continue
        if described in selected - plan.refused.keys():
            if path not in current(described):
                yield path
        elif described not in index.modules and is_within(described, folder):
            yield path


def describe_plan(plan: GuidePlan) -> str:
    """Write a plan as plain text for the user to confirm. The caller shows `refused`."""
    unchanged = count(len(plan.unchanged), "module")
    if plan.has_work:
        lines = list(_describe_jobs(plan)) if plan.jobs else [f"Plan for {plan.root}:"]
    elif plan.unchanged:
        lines = [f"Nothing to write: {unchanged} unchanged."]
    elif plan.refused:
        lines = ["Nothing can be written."]
    else:
        lines = [f"Nothing to write{': no module has changed' * plan.request.changed}."]
    if plan.obsolete:
        lines.append("No longer wanted (only our block goes, and the file if that is all of it):")
        lines += [f"  remove  {one_line(path)}" for path in plan.obsolete]
    if plan.unchanged and plan.has_work:
        lines.append(f"Skipped as unchanged: {unchanged}.")
    if plan.empty:
        listed = some((one_line(as_folder(path)) for path in sorted(plan.empty)), 4)
        lines.append(
            f"No guide for {count(len(plan.empty), 'module')} with no command, rule or convention"
            f" to add: {listed}."
        )
    return "\n".join((*lines, *plan.pages.withheld.values(), *plan.pages.notes()))


def _describe_jobs(plan: GuidePlan) -> Iterator[str]:
    files = count(sum(len(job.paths) for job in plan.jobs), "file")
    most = "" if all(job.tokens for job in plan.jobs) else "up to "
    batches = count(len(list(plan.batches())), "batch", "batches")
    pace = f"in {batches} of up to {MAX_PARALLEL}" if plan.batched else f"{MAX_PARALLEL} at a time"
    yield f"Plan for {plan.root}: {most}{files} for {count(len(plan.jobs), 'module')}, {pace}."
    yield from _describe_tool(plan.request.tool)
    is_guides = plan.request.kind == "guides"
    for layer, jobs in groupby(plan.jobs, key=lambda job: job.module.layer):
        yield f"{_LAYERS[layer]}:"
        for job, path in ((each, path) for each in jobs for path in each.paths):
            action = "update" if (plan.root / path).exists() else "create"
            cost = f"~{job.tokens:,} tokens" if job.tokens else "only if the tool finds a pitfall"
            yield f"  {action}  {one_line(path)}" + (f"  ({cost})" if is_guides else "")
    if is_guides:
        total = sum(job.tokens for job in plan.jobs)
        start = sum(job.tokens for job in plan.jobs if not job.module.path)
        prose = "" if plan.request.tool == BUILTIN else ", before the tool's prose"
        parts = [f"~{start:,} in every conversation"] if start else []
        parts += [f"~{total - start:,} only for work in those folders"] if total > start else []
        yield f"Cost in tokens{prose}: {', and '.join(parts) or 'none'}."


def _describe_tool(tool: str) -> list[str]:
    programs = [name if installed(name) else f"{name} (not installed)" for name in chain(tool)]
    if not programs:
        return ["Tool: builtin (static analysis; nothing leaves this machine)."]
    return [
        f"Tool: {', then '.join((*programs, BUILTIN))}.",
        "It is sent each module's source and facts, with secrets masked.",
    ]


def describe_error(error: RecallError | OSError) -> str:
    return f"{error.filename}: {error.strerror}." if isinstance(error, OSError) else str(error)
