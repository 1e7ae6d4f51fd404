"""What the browser's keys do with the selected entries: copy, pin, archive and erase them."""

from functools import partial

from recall.model.entry_text import named, render_entry
from recall.model.errors import InvalidInput
from recall.model.text import count, estimate_tokens
from recall.ui.browser.results import ResultsPane
from recall.workspace import entries, mirrored


async def copy_summary(results: ResultsPane) -> None:
    """Copy the context summary of the marked entries, or else of the view."""
    from recall.workspace import context

    rows = await results.wait_for_rows()
    marked, session = tuple(results.table.marked), results.session

    async def copy() -> None:
        run = session.background if rows.by_meaning else session.read
        # Not waiting for the index, it holds what the table shows.
        summary = await run(context.summary, rows.view, marked, wait=rows.by_meaning)
        if not summary.included:
            raise InvalidInput(
                "Nothing was copied: no active entry is in view. Mark any to copy them anyway."
            )
        results.app.copy(summary.text, summary.size, [entry.id for entry in summary.included])

    results.run_worker(copy, group="copy")


async def copy_conversation_start(results: ResultsPane) -> None:
    """Copy what `recall load` prints."""
    from recall.workspace import context

    loaded = await results.session.read(context.load, results.view.filters)
    size = f"{count(len(loaded.entry_ids), 'entry')}, ~{estimate_tokens(loaded.text):,} tokens"
    results.app.copy(loaded.text, f"the start of a conversation ({size})", loaded.entry_ids)


async def copy_entry(results: ResultsPane) -> None:
    entry_id = (await results.shown_entry()).id
    text = render_entry(*await results.session.read(entries.with_related, entry_id))
    results.app.copy(text, f"entry #{entry_id} (~{estimate_tokens(text):,} tokens)", [entry_id])


async def toggle_pin(results: ResultsPane) -> None:
    selected = await results.selected_entries()
    ids, pin = [entry.id for entry in selected], not all(entry.pinned for entry in selected)
    step_id = await results.session.write(entries.set_pinned, ids, pin)
    results.app.did(step_id, f"{'Pinned' if pin else 'Unpinned'} {named(ids, selected[0].topic)}")
    results.reload()  # now, so that the next key waits for the new rows


async def toggle_archive(results: ResultsPane) -> None:
    selected = await results.selected_entries()
    ids, archive = [entry.id for entry in selected], not all(entry.archived for entry in selected)
    name, mirrors = named(ids, selected[0].topic), [entry.id for entry in selected if entry.origin]

    async def in_recall() -> None:
        step_id = await results.session.write(entries.set_archived, ids, archive)
        results.table.set_marks(())
        results.app.did(step_id, f"{'Archived' if archive else 'Restored'} {name}")
        results.reload()
        if mirrors and archive:
            await results.app.tell_files_unchanged(mirrors)
        elif mirrors:
            for text in await results.session.read(mirrored.left_their_files, mirrors):
                results.app.tell(text, "warning")

    if mirrors and archive:
        from recall.ui.screens.file_diff import offer
        from recall.workspace import mending_entries

        await results.session.write(mending_entries.refresh, ids)
        if await offer(
            results,
            f"Archive {name}",
            partial(mending_entries.archive, ids=ids),
            lambda: results.run_worker(in_recall, group="archive"),
            lambda: results.table.set_marks(()),
        ):
            return
    await in_recall()


async def confirm_and_purge(results: ResultsPane) -> None:
    from recall.ui.screens.dialogs import ConfirmDialog

    selected = await results.selected_entries()
    ids = [entry.id for entry in selected]
    name = named(ids, selected[0].topic)
    question = f"Erase {name} from the file and its history? Undo cannot reverse this."
    dialog = ConfirmDialog("Erase for good", question)
    dialog.ask(lambda _yes: results.run_worker(_purge(results, ids), group="purge"))


async def _purge(results: ResultsPane, ids: list[int]) -> None:
    results.table.set_marks(())
    warnings = await results.session.write(entries.erase, ids)
    results.app.note_purge()
    for warning in warnings:
        results.app.tell(warning, "warning")
    results.reload()
    await results.session.write(entries.scrub, ids)
    results.app.tell(f"Erased {count(len(ids), 'entry')}.")
