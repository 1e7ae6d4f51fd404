"""Background work while browsing: indexing, refreshing the sources and checking against code."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial

from recall.model.errors import Interrupted, RecallError, StoreBusy
from recall.model.progress import Progress
from recall.model.view import Scope
from recall.ui.browser.results import ResultsPane
from recall.workspace import browsing, find
from recall.workspace.core import Workspace

_SYNC_SECONDS = 60
_CHECK_DELAY_SECONDS = 3.0
_CHECK_SHARE_OF_PROCESSOR = 0.05
_RESULTS_EVERY_SECONDS = 1.5

Job = Callable[[], Awaitable[None]]


class BackgroundJobs:
    """Queues of jobs. Checks have their own, so that indexing never waits for one."""

    def __init__(self, results: ResultsPane) -> None:
        self._results = results
        self._scope = results.view.filters.scope
        self._sync_progress = Progress()
        self._check_progress = Progress(
            background=True, busy_for=lambda: results.app.seconds_until_key_pause
        )
        self._queues: defaultdict[str, dict[Job, None]] = defaultdict(dict)  # ordered sets
        self._running: set[str] = set()
        self._check_due = False
        self._check_delay = _CHECK_DELAY_SECONDS
        self._warned: set[str] = set()

    def start(self) -> None:
        self._enqueue("index", self._index, self._sync, self._enqueue_check)
        self.look_for_sources()
        self._results.set_interval(_SYNC_SECONDS, self.refresh_sources)

    def look_for_sources(self) -> None:
        if not (self._results.app.demo or self._results.session.read_only):
            self._enqueue("sources", self._count_sources)

    def stop(self) -> None:
        self._sync_progress.cancel()
        self._check_progress.cancel()

    def store_changed(self) -> None:
        self._enqueue("index", self._index)
        # A check reads many files, so one serves a whole run of changes.
        if not self._check_due:
            self._check_due = True
            self._results.set_timer(self._check_delay, self._enqueue_check)

    def set_scope(self, scope: Scope) -> None:
        if scope != self._scope:
            self._scope = scope
            self.store_changed()

    def refresh_sources(self) -> None:
        self._enqueue("index", self._sync)
        self.store_changed()

    def _enqueue(self, queue: str, *jobs: Job) -> None:
        self._queues[queue] |= dict.fromkeys(jobs)
        if queue not in self._running:
            self._running.add(queue)
            self._results.run_worker(partial(self._run_queue, queue), group=queue)

    async def _run_queue(self, queue: str) -> None:
        while waiting := self._queues[queue]:
            job = next(iter(waiting))
            del waiting[job]
            try:
                await job()
            except (StoreBusy, Interrupted):
                pass  # another program is writing, and its change queues the jobs again
            except Exception as error:  # jobs read other people's files; browsing must go on
                self._warn_once(str(error) if isinstance(error, RecallError) else f"{error!r}.")
        self._running.remove(queue)

    def _warn_once(self, cause: str) -> None:
        if cause not in self._warned:
            self._warned.add(cause)
            self._results.app.tell(f"Work in the background stopped: {cause}", "warning")

    async def _index(self) -> None:
        """Index in short batches between the keys, and repeat the search as more can be found."""
        results, background = self._results, self._results.session.background
        total = await background(browsing.unindexed_count)
        searched_at = time.monotonic()
        try:
            while pending := await background(find.index_some):
                total = max(total, pending)
                results.show_job_status(f"indexing {1 - pending / total:.0%}")
                if time.monotonic() - searched_at > _RESULTS_EVERY_SECONDS:
                    searched_at = time.monotonic()
                    self._search_again()
                await results.app.wait_for_key_pause()
        finally:
            results.show_job_status("")
        if total:
            self._search_again()

    def _search_again(self) -> None:
        if self._results.view.query:
            self._results.reload()

    async def _sync(self) -> None:
        session = self._results.session
        if not session.read_only:
            await session.background(_refresh_sources, self._sync_progress)

    async def _count_sources(self) -> None:
        await self._results.app.wait_for_key_pause()
        self._results.offer_sources(await self._results.session.apart(_undecided_sources))

    async def _enqueue_check(self) -> None:
        self._enqueue("check", self._check)

    async def _check(self) -> None:
        self._check_due = False
        session = self._results.session
        if not session.read_only:
            seconds = await session.apart(_timed_check, self._scope, self._check_progress)
            self._check_delay = max(seconds / _CHECK_SHARE_OF_PROCESSOR, _CHECK_DELAY_SECONDS)


# These import their modules on the worker's thread, where that holds up no key.


def _refresh_sources(workspace: Workspace, progress: Progress) -> None:
    from recall.workspace import conversation_sync, sources

    sources.refresh(workspace, progress)
    conversation_sync.refresh(workspace, progress)


def _undecided_sources(workspace: Workspace) -> int:
    from recall.workspace import sources

    return sources.undecided_here(workspace)


def _timed_check(workspace: Workspace, scope: Scope, progress: Progress) -> float:
    """Check the recent entries, and return the seconds of processor time that it took."""
    from recall.workspace import reports

    started = time.thread_time()
    reports.check_recent(workspace, scope, progress)
    return time.thread_time() - started
