"""Running a plan: getting each module's prose, writing its pages, and reporting the result."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from recall.agents import command_line
from recall.agents.command_line import BUILTIN
from recall.codebase.modules import Module
from recall.codebase.paths import as_folder
from recall.guides.plan import MAX_PARALLEL, GuidePlan, describe_error
from recall.guides.prose import Prose, prompt_for, purposes_in, read_grounded_answer, source_digest
from recall.model.errors import Interrupted, RecallError, saying_what_was_done
from recall.model.progress import Progress
from recall.model.text import count, one_line
from recall.system import marked_blocks
from recall.system.files import write_atomically


@dataclass(frozen=True, slots=True)
class ModuleResult:
    """A finished module, and the files that changed."""

    module: str
    prose: Prose
    credit: str  # who wrote the prose, and why the tools before it did not
    written: tuple[str, ...] = ()


@dataclass(slots=True)
class GuideReport:
    """What a run did."""

    results: list[ModuleResult] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # the reason, by module or page
    left: int = 0  # the modules that were not reached before a cancel


def run_plan(plan: GuidePlan, progress: Progress) -> GuideReport:
    """Write the planned pages. `progress` counts modules; after a cancel, plan again to resume."""
    report = GuideReport(left=len(plan.jobs))
    prose = dict(plan.prose)
    progress.report(0, len(plan.jobs))

    def so_far() -> str:
        done = f"{len(report.results):,} of {count(len(plan.jobs), 'module')}"
        return f"It had written {done} by then: run it again for the rest."

    with saying_what_was_done(so_far), ThreadPoolExecutor(MAX_PARALLEL) as pool:
        try:
            for jobs in plan.batches():
                known = dict(prose)
                futures = [
                    pool.submit(_write_module, plan, job.module, known, progress) for job in jobs
                ]
                for job, future in zip(jobs, futures, strict=True):
                    _collect(report, prose, job.module, future)
                    with suppress(Interrupted):  # what the others have written is still reported
                        progress.report(len(plan.jobs) - report.left, len(plan.jobs))
        except BaseException:
            # Leaving the pool waits for its threads, so on Ctrl+C they must kill their tools.
            progress.cancel()
            raise
    if not progress.cancelled:
        _remove_obsolete(plan, report)
    return report


def _collect(
    report: GuideReport, prose: dict[str, Prose], module: Module, future: Future[ModuleResult]
) -> None:
    """Wait for a module, then add it to the report and its prose to `prose`."""
    # Wait in short steps, because on Windows Ctrl+C does not end a long wait.
    while not future.done():
        wait([future], timeout=0.2)
    try:
        report.results.append(future.result())
        prose[module.path] = future.result().prose
    except Interrupted:
        return
    except (RecallError, OSError) as error:
        report.failed[module.path] = describe_error(error)
    report.left -= 1


def _write_module(
    plan: GuidePlan, module: Module, known: Mapping[str, Prose], progress: Progress
) -> ModuleResult:
    progress.check()
    prose = plan.current_prose(module, known)
    credit = f"{prose.writer} (its earlier prose, with fresh facts)"
    if prose.writer == BUILTIN:
        prose, credit = _ask_tool(plan, module, known, progress, fallback=prose)
    pages = plan.pages.render(module, {**known, module.path: prose})
    written = [
        path
        for path, text in pages.items()
        if marked_blocks.write_block(plan.target(path), plan.pages.command, text)
    ]
    return ModuleResult(module.path, prose, credit, tuple(sorted(written)))


def _ask_tool(
    plan: GuidePlan, module: Module, known: Mapping[str, Prose], progress: Progress, fallback: Prose
) -> tuple[Prose, str]:
    """Return the requested tool's prose, or `fallback` if no tool answers, with the credit line."""
    request, purposes = plan.request, purposes_in(known)
    if not plan.needs_asking(module, known):
        return fallback, BUILTIN
    digest = source_digest(plan.index, module, purposes)
    children = {child: known[child] for child in module.children}
    facts = f"{fallback.purpose}\n\n{plan.pages.facts(module, purposes)}"
    prompt = prompt_for(plan.index, module, facts, children, request.kind == "guides")
    answer = command_line.ask(
        request.tool,
        prompt,
        partial(read_grounded_answer, prompt=prompt),
        timeout=request.timeout,
        progress=progress,
    )
    if answer.value is None:
        return fallback, answer.credit
    if not answer.value.purpose:
        with suppress(OSError):
            write_atomically(plan.silence_mark(module, known), b"")
        return fallback, f"{answer.credit}, which had nothing to add"
    stamped = replace(answer.value, writer=answer.writer, asked=request.tool, digest=digest)
    return stamped, answer.credit


def _remove_obsolete(plan: GuidePlan, report: GuideReport) -> None:
    # A tool may have found something to say where the plan had nothing.
    filled = {plan.pages.main_path(r.module) for r in report.results if r.prose.writer != BUILTIN}
    for path in (path for path in plan.obsolete if path not in filled):
        try:
            marked_blocks.remove_block(plan.target(path), plan.pages.command)
        except (RecallError, OSError) as error:
            report.failed[path] = describe_error(error)
        else:
            report.removed.append(path)


def describe_report(report: GuideReport) -> str:
    """Write who wrote what as plain text. The caller shows `failed`."""
    written = [(path, each.credit) for each in report.results for path in each.written]
    builtin_only = all(each.credit == BUILTIN for each in report.results)
    lines = []
    if not builtin_only:
        lines += [f"  wrote    {one_line(path)}  by {credit}" for path, credit in written]
        lines += [
            f"  kept     {one_line(as_folder(each.module))}  by {each.credit}"
            for each in report.results
            if not each.written and each.prose.writer == BUILTIN
        ]
    lines += [f"  removed  {one_line(path)}" for path in report.removed]
    credit = " (builtin)" if builtin_only and written else ""
    lines.append(f"Wrote {count(len(written), 'file')}{credit}.")
    if report.left:
        lines.append(f"Stopped with {count(report.left, 'module')} left: run it again to resume.")
    return "\n".join(lines)
