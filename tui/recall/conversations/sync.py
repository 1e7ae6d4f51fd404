"""Finding the transcripts that are new, changed or gone, and updating the conversations file.

Most syncs find nothing new, so the parsers and the indexer are imported only when they are needed.
"""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from recall.agents.agent import Agent, TranscriptPlace
from recall.agents.registry import AGENTS
from recall.model.conversation import SOURCE_NAME, ReadState
from recall.model.errors import saying_what_was_done
from recall.model.progress import Progress
from recall.model.text import count, storable
from recall.sources.protocol import Problem, Source
from recall.sources.readers.foreign_db import query_foreign
from recall.sources.sync.report import SourceOutcome, SyncEffect
from recall.store import index
from recall.store.connection import Database, translate_errors
from recall.store.conversations import reading, writing
from recall.store.conversations.opening import existing_file, file_of, path_beside

if TYPE_CHECKING:
    from recall.conversations.news import DueTranscript, News

_BYTES_WORTH_A_PROCESS = 40_000_000
_CHARACTERS_IN_A_BATCH = 500_000


class FoundTranscript(NamedTuple):
    """`stamp` changes whenever the transcript does."""

    agent: Agent
    place: TranscriptPlace
    stamp: str
    size: int

    @property
    def key(self) -> tuple[str, str]:
        return storable(str(self.place.path)), self.place.session


def source_of(db: Database) -> Source:
    """Describe the conversations as a source of sync. Its path is the file that they go to."""
    return Source(SOURCE_NAME, path_beside(db.path))


def find_transcripts(root: Path) -> list[FoundTranscript]:
    """List every agent's transcripts on this machine."""
    found = []
    for agent in AGENTS.values():
        for place in agent.transcripts.find(root, query_foreign) if agent.transcripts else ():
            try:
                status = place.path.stat()
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode):
                stamp = place.stamp or f"{status.st_size} {status.st_mtime_ns}"
                found.append(FoundTranscript(agent, place, stamp, status.st_size))
    return found


def total_size(found: Iterable[FoundTranscript]) -> int:
    return sum({each.place.path: each.size for each in found}.values())


def sync_conversations(
    db: Database,
    found: list[FoundTranscript],
    progress: Progress,
    *,
    dry_run: bool = False,
    wait: float | None = None,
) -> SourceOutcome:
    """Take in what is new. A dry run reads nothing, and counts transcripts for conversations."""
    outcome, file = SourceOutcome(source_of(db)), existing_file(db)
    states = writing.read_states(file) if file else {}
    due = [each for each in found if each.stamp != states.get(each.key, ReadState()).stamp]
    if dry_run:
        outcome.effects.update(
            SyncEffect.UPDATED if each.key in states else SyncEffect.ADDED for each in due
        )
        known = reading.totals(file)[0] if file else 0
        outcome.entries = known + outcome.effects[SyncEffect.ADDED]
        return outcome
    if due:
        file = file_of(db)
        _take_in(db, due, states, outcome, progress, wait)
    if file:
        if gone := _gone(states, found):
            outcome.effects[SyncEffect.OUTLIVED] += writing.forget_transcripts(file, gone, wait)
        if index.state(file).has_pending:
            from recall.search.conversations import update_index

            update_index(file, progress, wait)
        outcome.entries = reading.totals(file)[0]
        touched = outcome.effects[SyncEffect.ADDED] + outcome.effects[SyncEffect.UPDATED]
        outcome.effects[SyncEffect.UNCHANGED] = max(outcome.entries - touched, 0)
    return outcome


def keep_transcript(db: Database, root: Path, transcript: Path, wait: float) -> None:
    """Take in one transcript, and leave the indexing to the next search."""
    found = [each for each in find_transcripts(root) if each.place.path == transcript]
    states = writing.read_states(file_of(db))
    _take_in(db, found, states, SourceOutcome(source_of(db)), Progress(), wait)


def is_purged(db: Database, conversation_id: str, transcript: Path) -> bool:
    """Tell whether the user erased the conversation that has this id, or else this transcript."""
    with translate_errors(path_beside(db.path)):
        file, names = existing_file(db), storable(f"{conversation_id} {transcript.name}")
        return bool(file and writing.names_a_purged(file, names))


def _gone(
    states: Mapping[tuple[str, str], ReadState], found: list[FoundTranscript]
) -> dict[tuple[str, str], ReadState]:
    """Pick the transcripts that were deleted, as opposed to just not looked for in this shell."""
    keys = {each.key for each in found}
    databases = {path for path, session in keys if session}
    return {
        key: state
        for key, state in states.items()
        if key not in keys and (key[0] in databases or not os.path.exists(key[0]))  # noqa: PTH110
    }


def _take_in(
    db: Database,
    found: list[FoundTranscript],
    states: Mapping[tuple[str, str], ReadState],
    outcome: SourceOutcome,
    progress: Progress,
    wait: float | None,
) -> None:
    from recall.conversations.intake import take_in
    from recall.conversations.locating import Locator
    from recall.conversations.news import DueTranscript, read_news
    from recall.system.side_process import map_aside

    due = [
        DueTranscript(each.agent.name, each.place, each.stamp, states.get(each.key, ReadState()))
        for each in found
    ]
    # A file that is not named after a conversation may add to one, which must then be there.
    due.sort(key=lambda each: not each.named_id)
    unread = total_size(found) - sum(each.before.offset for each in due)
    is_much = len(due) > 1 and unread > _BYTES_WORTH_A_PROCESS
    file, locate = file_of(db), Locator(db).locate
    progress.begin("Reading conversations", "Stopped.")
    load_indexer = partial(import_module, "recall.search.conversations")
    readings = (
        map_aside(read_news, due, load_indexer) if is_much else (read_news(each) for each in due)
    )
    saved = 0

    def so_far() -> str:
        done = f"{saved:,} of {count(len(due), 'transcript')}"
        return f"It had read {done} by then, and the next sync goes on from there."

    with saying_what_was_done(so_far), closing(readings):
        for batch in _batches(due, readings, progress):
            # An agent deletes a transcript only after days, so no fsync is needed here.
            with file.transaction(wait, derived=True):
                for each, news in batch:
                    if not news.failure and (effect := take_in(file, each, news, locate)):
                        outcome.effects[effect] += 1
                    for line, message in _problems(news):
                        outcome.note(Problem(storable(str(each.place.path)), line, message))
            saved += len(batch)
            if is_much:
                from recall.search.conversations import index_some

                index_some(file, wait, more_to_come=True)  # while the other process reads on


def _batches(
    due: list["DueTranscript"], readings: Iterable["News"], progress: Progress
) -> Iterator[list[tuple["DueTranscript", "News"]]]:
    batch, characters = [], 0
    for done, (each, news) in enumerate(zip(due, readings, strict=True), 1):
        progress.report(done, len(due))
        batch.append((each, news))
        characters += sum(len(message.text) for message in news.messages.values())
        if characters > _CHARACTERS_IN_A_BATCH or done == len(due):
            yield batch
            batch, characters = [], 0


def _problems(news: "News") -> Iterator[tuple[int | None, str]]:
    from recall.conversations.messages import MAX_MESSAGE

    if news.failure:
        yield None, news.failure
    if broken := news.gaps.broken_lines:
        skipped = f"{count(broken, 'line')} could not be read; the rest was taken in"
        yield news.gaps.first_broken_line, skipped
    if news.gaps.damaged_archive:
        yield None, "is damaged, and was read up to there"
    if news.cut:
        yield None, f"{count(news.cut, 'message')} cut to the limit of {MAX_MESSAGE:,} characters"
